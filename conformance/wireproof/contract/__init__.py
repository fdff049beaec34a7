"""A profile's OpenAPI document and ledger for each protocol, compiled once."""

import copy
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from wireproof.contract.bundle import load_bundled
from wireproof.contract.definition import Definition, Plugin, PluginCode, matches_any, merge
from wireproof.contract.document import Operation, operations, placed
from wireproof.contract.events import TypedEvents, event_schema
from wireproof.contract.folders import BUILT_IN
from wireproof.contract.profile import load_profile
from wireproof.contract.references import json_schema
from wireproof.contract.schema import Schema
from wireproof.errors import InputError
from wireproof.protocols import PROTOCOLS
from wireproof.protocols.base import path_of
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict

MOST_CACHED = 1024  # routes, and model names


class Contract:
    """One profile on one protocol. A vendor's document stands in for the profile's, which supplies what it lacks."""

    def __init__(self, definition: Definition, plugin_code: Iterable[PluginCode] = ()) -> None:
        self.definition = definition
        self.name = definition.name
        self.protocol = PROTOCOLS[definition.protocol]
        self.profile = definition.profile
        self.rules = {row.id: row for row in definition.ledger if row.is_rule}
        self.clauses = {name: rules for overlay in definition.overlays for name, rules in overlay.clauses.items()}
        self._plugin_code = {code.plugin: code for code in plugin_code}

        self.protocol_operations = (self.protocol.operation, *self.protocol.other_operations)
        self.own_operations = operations(definition.document, self.protocol_operations)
        self.operations = self.own_operations
        if definition.vendor_document:
            vendor = operations(definition.vendor_document, self.protocol_operations)
            self.operations = vendor | {name: own for name, own in self.own_operations.items() if name not in vendor}
        if self.protocol.operation not in self.operations:
            raise InputError(f"#/paths: no POST operation ends in {self.protocol.path}")
        self.generation = self.operations[self.protocol.operation]
        if self._vendor_defines_typed_events():
            self.generation.allow_streams()

        self.depends_on_model = bool(self.profile.models) or any(row.model_scope for row in self.rules.values())
        self._variants: dict[tuple[tuple[str, ...], ...], Contract] = {}
        self.route = lru_cache(MOST_CACHED)(self._route)
        self.for_model = lru_cache(MOST_CACHED)(self._for_model)

    def _route(self, method: str, url: str) -> Operation | None:
        """The operation that a request is for. The host and any prefix before the API's paths are free."""
        method, path = method.strip().upper(), path_of(url)
        for name in self.protocol_operations:
            own_method, own_path = name.split()
            if method == own_method and path.endswith(own_path):
                return self.operations.get(name)
        if method == "POST" and path.endswith(self.protocol.other_paths):
            return self.generation
        return next((operation for operation in self.operations.values() if operation.matches(method, path)), None)

    def _for_model(self, model: str) -> "Contract":
        """This contract with the facts and the rules that hold for one model."""
        if not self.depends_on_model:
            return self
        globs = tuple(glob for glob in self.profile.models if matches_any(model, [glob]))
        names = tuple(name for name, row in self.rules.items() if row.is_for(model))
        if (globs, names) not in self._variants:
            variant = copy.copy(self)
            variant.rules = {name: self.rules[name] for name in names}
            for glob in globs:
                variant.profile = variant.profile.with_facts(self.profile.models[glob])
            self._variants[globs, names] = variant
        return self._variants[globs, names]

    @property
    def plugin_code(self) -> list[PluginCode]:
        """The code of this contract's plugins. A contract that was read from an output folder has none."""
        for plugin in self.definition.plugins:
            if plugin not in self._plugin_code:
                raise InputError(
                    f"the profile {self.name} needs the plugin {plugin.name} with SHA-256 {plugin.sha256}; "
                    "give your own copy of the profile with --profile"
                )
        return [self._plugin_code[plugin] for plugin in self.definition.plugins]

    @cached_property
    def event(self) -> Schema | TypedEvents:
        """The schema of one stream frame."""
        reference = f"#/components/schemas/{self.protocol.event_schema}"
        documented = self.generation.event(self.protocol.event_key)
        with placed("the schema of a stream frame" if documented else reference):
            return event_schema(documented or json_schema(self._combined_components(), {"$ref": reference}))

    @property
    def has_documented_events(self) -> bool:
        """Whether the schema of a stream frame comes from the vendor's document, and not from the profile's."""
        vendor = self.definition.vendor_document
        if not vendor:
            return False
        return self.protocol.event_schema in _schemas(vendor) or bool(self.generation.event(self.protocol.event_key))

    def _combined_components(self) -> Json:
        """The profile's document, with a vendor's schemas in place of those of the same name."""
        own, vendor = self.definition.document, self.definition.vendor_document or {}
        combined: Json = merge(own, {key: value for key, value in vendor.items() if key not in ("paths", "openapi")})
        components = as_dict(combined.get("components")) | {"schemas": _schemas(own) | _schemas(vendor)}
        return combined | {"components": components}

    def _vendor_defines_typed_events(self) -> bool:
        """A document from which SDKs are generated may define the events, yet list no streamed response."""
        events = as_dict(_schemas(self.definition.vendor_document or {}).get(self.protocol.event_schema))
        return "oneOf" in events or "anyOf" in events

    def answer_rule(self, kind: str, cause: str) -> str | None:
        """The rule that says which status and code this request must get."""
        label = f"{kind} {cause}"
        for rule, expected in self.profile.answers.items():
            if rule in self.rules and expected.is_for(label):
                return rule
        return None

    def claimant(self, pointer: str) -> str | None:
        """The rule that reports schema violations at this place, if it is not the general one."""
        for row in self.rules.values():
            if row.claims and row.id not in self.clauses and matches_any(pointer, row.claims):
                return row.id
        return None

    def compile(self, *, everything: bool = False) -> None:
        """Compile now, so that a broken document is refused before any work starts."""
        for name, operation in self.operations.items():
            if everything or name in self.protocol_operations:
                _ = operation.request, [operation.documented(key) for key in operation.statuses]
        events = self.event.source
        with placed("the schema of a stream frame"):
            Schema(events)  # typed events would otherwise compile one branch at a time


def _schemas(document: Json) -> Json:
    return as_dict(as_dict(document.get("components")).get("schemas"))


class Contracts:
    """One profile on every protocol. `own` is its contract on the protocol that it tests by default."""

    def __init__(self, definition: Definition, plugin_code: Iterable[PluginCode] = ()) -> None:
        self.definition = definition
        self.name = definition.name
        self.plugin_code = tuple(plugin_code)
        definitions = {each.protocol: each for each in (definition, *definition.others)}
        self.by_protocol = {
            name: Contract(definitions[name], self.plugin_code) for name in PROTOCOLS if name in definitions
        }
        self.own = self.by_protocol[definition.protocol]

    def __getitem__(self, protocol: str) -> Contract:
        return self.by_protocol[protocol]

    def __reduce__(self) -> tuple[Any, ...]:
        """Send only data to a worker process, which compiles it again."""
        return Contracts, (self.definition, self.plugin_code)

    @property
    def plugins(self) -> tuple[Plugin, ...]:
        return tuple(dict.fromkeys(plugin for each in self.by_protocol.values() for plugin in each.definition.plugins))

    @cached_property
    def stored(self) -> bytes:
        return msgspec.json.encode(self.definition)


def load_contracts(profile: str, spec: Path | None = None) -> Contracts:
    """A vendor's document stands in for the profile's own on each protocol that it describes."""
    if profile in BUILT_IN and spec is None:
        return _built_in(profile)
    definitions, plugin_code = _load_every_protocol(profile)
    vendor_document = load_bundled(spec) if spec else None
    try:
        if vendor_document is not None:
            definitions = _with_vendor_document(definitions, vendor_document)
        contracts = Contracts(_joined(definitions), plugin_code)
        for contract in contracts.by_protocol.values():
            if contract.definition.vendor_document or profile not in BUILT_IN:
                contract.compile()
    except InputError as error:
        separator = "" if str(error).startswith("#") else ": "
        raise InputError(f"{spec or profile}{separator}{error}") from None
    return contracts


def load_contract(profile: str, spec: Path | None = None, protocol: str = "") -> Contract:
    """A profile's contract on one protocol, by default its own."""
    contracts = load_contracts(profile, spec)
    return contracts[protocol] if protocol else contracts.own


@cache
def _built_in(profile: str) -> Contracts:
    definitions, plugin_code = _load_every_protocol(profile)
    return Contracts(_joined(definitions), plugin_code)


def _load_every_protocol(profile: str) -> tuple[list[Definition], list[PluginCode]]:
    """The profile's own protocol comes first."""
    own, plugin_code = load_profile(profile)
    definitions = [own]
    for protocol in PROTOCOLS:
        if protocol != own.protocol:
            definition, more_code = load_profile(profile, protocol)
            definitions.append(definition)
            plugin_code += more_code
    return definitions, plugin_code


def _joined(definitions: list[Definition]) -> Definition:
    return replace(definitions[0], others=tuple(definitions[1:]))


def _with_vendor_document(definitions: list[Definition], document: Json) -> list[Definition]:
    described = [name for name, each in PROTOCOLS.items() if each.operation in operations(document, (each.operation,))]
    if not described:
        paths = " or ".join(protocol.path for protocol in PROTOCOLS.values())
        raise InputError(f"#/paths: no POST operation ends in {paths}")
    return [replace(each, vendor_document=document) if each.protocol in described else each for each in definitions]
