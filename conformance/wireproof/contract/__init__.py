"""A profile's OpenAPI document and ledger for each protocol, compiled once."""

from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path

import msgspec

from wireproof.contract.document import Operation, operations, placed
from wireproof.contract.events import TypedEvents, event_schema
from wireproof.contract.profile import Definition, load_definition, merge
from wireproof.contract.references import json_schema, load_bundled
from wireproof.contract.schema import Schema
from wireproof.errors import InputError
from wireproof.protocols import PROTOCOLS
from wireproof.protocols.base import path_of


class Contract:
    """One profile on one protocol. A vendor's document stands in for the profile's, which supplies what it lacks."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.name = definition.name
        self.protocol = PROTOCOLS[definition.protocol]
        self.profile = definition.profile
        self.rules = {row.id: row for row in definition.ledger if row.is_rule}
        self.protocol_operations = (self.protocol.operation, *self.protocol.other_operations)
        self.own_operations = operations(definition.document, self.protocol_operations)
        self.operations = self.own_operations
        if definition.vendor_document:
            vendor = operations(definition.vendor_document, self.protocol_operations)
            self.operations = vendor | {name: op for name, op in self.own_operations.items() if name not in vendor}
        self.generation = self.operations[self.protocol.operation]
        self.route = lru_cache(maxsize=1024)(self._route)

    def _route(self, method: str, url: str) -> Operation | None:
        """The operation that a request is for. The host and any prefix before the API's paths are free."""
        method, path = method.strip().upper(), path_of(url)
        for name in self.protocol_operations:
            own_method, own_path = name.split()
            if method == own_method and path.endswith(own_path):
                return self.operations.get(name)
        return next((op for op in self.operations.values() if op.matches(method, path)), None)

    @cached_property
    def event(self) -> Schema | TypedEvents:
        """The schema of a stream frame. Ours refers by name to the loaded document's other schemas."""
        if documented := self.generation.event(self.protocol.event_key):
            return event_schema(documented)
        own, vendor = self.definition.document, self.definition.vendor_document or {}
        document = merge(own, {key: value for key, value in vendor.items() if key != "paths"})
        schemas = own.get("components", {}).get("schemas", {}) | vendor.get("components", {}).get("schemas", {})
        reference = f"#/components/schemas/{self.protocol.event_schema}"
        with placed(reference):
            return event_schema(json_schema(document | {"components": {"schemas": schemas}}, {"$ref": reference}))

    def answer_rule(self, kind: str, cause: str) -> str | None:
        """The rule that says which status and code this request must get."""
        label = f"{kind} {cause}"
        for rule, expected in self.profile.answers.items():
            if rule in self.rules and any(_matches(label, glob) for glob in expected.to):
                return rule
        return None

    def claimant(self, pointer: str) -> str | None:
        """The rule that reports schema violations at this place, if it is not the general one."""
        for row in self.rules.values():
            if any(fnmatchcase(pointer, glob) for glob in row.claims):
                return row.id
        return None

    def compile(self, *, everything: bool = False) -> None:
        """Compile now, so that a broken document is refused before any work starts."""
        for name, operation in self.operations.items():
            if everything or name in self.protocol_operations:
                _ = operation.request, [operation.documented(key) for key in operation.statuses]
        with placed("#/paths"):
            Schema(self.event.source)


class Contracts:
    """One profile on every protocol. `own` is its contract on the protocol that it tests by default."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.name = definition.name
        self.own = Contract(definition)
        others = {other.protocol: Contract(other) for other in definition.others}
        self.by_protocol = {
            name: others.get(name, self.own) for name in PROTOCOLS if name in {*others, definition.protocol}
        }

    def __getitem__(self, protocol: str) -> Contract:
        return self.by_protocol[protocol]

    @cached_property
    def stored(self) -> bytes:
        return msgspec.json.encode(self.definition)


def _matches(label: str, glob: str) -> bool:
    """A `*` stays within one step of a pointer."""
    return label.count("/") == glob.count("/") and fnmatchcase(label, glob)


def load_contracts(profile: str, spec: Path | None = None) -> Contracts:
    """A vendor's document stands in for the profile's own on each protocol that it describes."""
    own = load_definition(profile)
    definitions = [own, *(load_definition(profile, name) for name in PROTOCOLS if name != own.protocol)]
    vendor_document = load_bundled(spec) if spec else None
    try:
        if vendor_document is not None:
            definitions = [_with_vendor_document(definition, vendor_document) for definition in definitions]
            if not any(definition.vendor_document for definition in definitions):
                paths = " or ".join(protocol.path for protocol in PROTOCOLS.values())
                raise InputError(f"#/paths: no POST operation ends in {paths}")
        contracts = Contracts(msgspec.structs.replace(definitions[0], others=tuple(definitions[1:])))
        if spec or own.name != profile:
            for contract in contracts.by_protocol.values():
                contract.compile()
    except InputError as error:
        raise InputError(f"{spec or profile}{error}") from None
    return contracts


def _with_vendor_document(definition: Definition, document: dict[str, object]) -> Definition:
    generation = PROTOCOLS[definition.protocol].operation
    if generation not in operations(document, (generation,)):
        return definition
    return msgspec.structs.replace(definition, vendor_document=document)


def load_contract(profile: str, spec: Path | None = None, protocol: str = "") -> Contract:
    """A profile's contract on one protocol, by default its own."""
    contracts = load_contracts(profile, spec)
    return contracts[protocol] if protocol else contracts.own
