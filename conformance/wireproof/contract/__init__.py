"""An OpenAPI document and a profile, compiled once."""

import re
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path

import msgspec

from wireproof.contract.document import CHAT, EMBEDDINGS, MODELS, Operation, operations, placed
from wireproof.contract.profile import Definition, load_definition, merge
from wireproof.contract.references import json_schema
from wireproof.contract.schema import Schema
from wireproof.errors import InputError

_CHUNK = {"$ref": "#/components/schemas/ChatCompletionChunk"}


class Contract:
    """A vendor's document stands in for the profile's own, which still supplies what the vendor's lacks."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.name = definition.name
        self.profile = definition.profile
        self.rules = {row.id: row for row in definition.ledger if row.is_rule}
        self.own_operations = operations(definition.document)
        self.operations = self.own_operations
        if definition.vendor_document:
            vendor = operations(definition.vendor_document)
            if CHAT not in vendor:
                raise InputError("#/paths: no POST operation ends in /chat/completions")
            self.operations = vendor | {name: op for name, op in self.own_operations.items() if name not in vendor}
        self.chat = self.operations[CHAT]
        self.route = lru_cache(maxsize=1024)(self._route)

    def _route(self, method: str, url: str) -> Operation | None:
        """The operation that a request is for. The host and any prefix before the API's paths are free."""
        method, path = method.strip().upper(), re.sub(r"^\w+://[^/]*|[?#].*", "", url.strip()).rstrip("/")
        if method == "POST" and path.endswith("/chat/completions"):
            return self.chat
        if method == "POST" and path.endswith("/embeddings") and not path.endswith("/api/embeddings"):
            return self.operations.get(EMBEDDINGS)
        return next((op for op in self.operations.values() if op.matches(method, path)), None)

    @cached_property
    def chunk(self) -> Schema:
        """The schema of a stream frame. Ours refers by name to the loaded document's usage and receipt."""
        if self.chat.chunk:
            return self.chat.chunk
        own, vendor = self.definition.document, self.definition.vendor_document or {}
        document = merge(own, {key: value for key, value in vendor.items() if key != "paths"})
        schemas = own.get("components", {}).get("schemas", {}) | vendor.get("components", {}).get("schemas", {})
        with placed(_CHUNK["$ref"]):
            return Schema(json_schema(document | {"components": {"schemas": schemas}}, _CHUNK))

    def answer_rule(self, kind: str, cause: str) -> str | None:
        """The rule that says which status and code this request must get."""
        label = f"{kind} {cause}"
        for rule, expected in self.profile.answers.items():
            if rule in self.rules and any(_matches(label, glob) for glob in expected.to):
                return rule
        return None

    @cached_property
    def stored(self) -> bytes:
        return msgspec.json.encode(self.definition)

    def compile(self, *, everything: bool = False) -> None:
        """Compile now, so that a broken document is refused before any work starts."""
        for name, operation in self.operations.items():
            if everything or name in (CHAT, MODELS, EMBEDDINGS):
                _ = operation.request, [operation.documented(key) for key in operation.statuses]
        _ = self.chunk


def _matches(label: str, glob: str) -> bool:
    """A `*` stays within one step of a pointer."""
    return label.count("/") == glob.count("/") and fnmatchcase(label, glob)


def load_contract(profile: str, spec: Path | None = None) -> Contract:
    definition = load_definition(profile, spec)
    try:
        contract = Contract(definition)
        if spec or definition.name != profile:
            contract.compile()
    except InputError as error:
        raise InputError(f"{spec or profile}{error}") from None
    return contract
