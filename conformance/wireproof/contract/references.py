"""Following references in a self-contained OpenAPI document, and cutting JSON Schemas out of it."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from wireproof.errors import InputError
from wireproof.wire.exchange import Json

_ONE_SCHEMA = {
    *("items", "additionalProperties", "propertyNames", "not", "if", "then", "else", "contains"),
    *("unevaluatedProperties", "unevaluatedItems"),
}
_LISTS_OF_SCHEMAS = {"allOf", "anyOf", "oneOf", "prefixItems"}
_NAMED_SCHEMAS = {"properties", "patternProperties", "dependentSchemas"}
_PLAIN = {
    *("type", "enum", "const", "required", "dependentRequired", "pattern", "multipleOf", "uniqueItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minContains", "maxContains"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
}
_BOUNDS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}


def lookup(document: Json, reference: str) -> Any:
    """The value at a JSON pointer. Every other kind of reference became one when the document was loaded."""
    start, *steps = unquote(reference).split("/")
    node: Any = document if start == "#" else None
    try:
        for step in steps:
            key = step.replace("~1", "/").replace("~0", "~")
            node = node[int(key) if isinstance(node, list) else key]
    except (LookupError, TypeError, ValueError):
        node = None
    if node is None:
        raise InputError(f"{reference} refers to nothing")
    return node


def _dereference(document: Json, node: Any) -> Any:
    followed = set()
    while isinstance(node, dict) and "$ref" in node:
        reference = str(node["$ref"])
        if reference in followed:
            raise InputError(f"{reference} refers to itself")
        followed.add(reference)
        node = lookup(document, reference)
    return node


def follow(document: Json, node: Any) -> Json:
    """The object that a node is, or refers to."""
    target = _dereference(document, node)
    if not isinstance(target, dict):
        raise InputError(f"expected an object, not {target!r:.40}")
    return target


def parts_of(document: Json, schema: Any, keywords: tuple[str, ...] = ("allOf", "anyOf", "oneOf")) -> Iterator[Json]:
    """A schema, and each one that applies to the same value through `$ref` or one of these keywords."""
    pending, seen = [schema], set()
    while pending:
        node = pending.pop()
        if not isinstance(node, dict) or id(node) in seen:
            continue
        seen.add(id(node))
        yield node
        pending += [part for keyword in keywords for part in node.get(keyword, ())]
        if "$ref" in node:
            pending.append(lookup(document, str(node["$ref"])))


def json_schema(document: Json, root: Any, unsent: str = "writeOnly") -> Json:
    """One OpenAPI 3.0 or 3.1 schema as JSON Schema 2020-12, with all that it refers to in `$defs`.

    A property that is marked `unsent` belongs to the other direction, so it is not required.
    """
    converter = _Converter(document, unsent)
    try:
        return {"allOf": [converter.convert(root)], "$defs": converter.definitions}
    except (TypeError, AttributeError):
        raise InputError("a schema keyword holds the wrong kind of value") from None


class _Converter:
    def __init__(self, document: Json, unsent: str) -> None:
        self._document, self._unsent = document, unsent
        self._is_version_30 = str(document.get("openapi")).startswith("3.0")
        self._names: dict[str, str] = {}  # in `definitions`, by reference
        self.definitions: Json = {}

    def convert(self, node: Any, unsent_outside: frozenset[str] = frozenset()) -> Any:
        """`unsent_outside` holds the unsent properties of the schema whose allOf this one is in."""
        if not isinstance(node, dict):
            return node
        ignores_siblings = self._is_version_30 and "$ref" in node
        schema = {} if ignores_siblings else self._keywords(node, unsent_outside)
        if "$ref" in node:
            schema["$ref"] = f"#/$defs/{self._define(node['$ref'])}"
        if schema and _is_nullable(node):
            return {"anyOf": [schema, {"type": "null"}]}
        return schema

    def _keywords(self, node: Json, unsent_outside: frozenset[str]) -> Json:
        unsent = unsent_outside
        if "required" in node or "allOf" in node:
            unsent |= self._unsent_properties(node)
        schema: Json = {}
        for keyword, value in node.items():
            if keyword in _PLAIN:
                schema[keyword] = value
            elif keyword in _ONE_SCHEMA:
                schema[keyword] = self.convert(value)
            elif keyword in _LISTS_OF_SCHEMAS:
                schema[keyword] = [self.convert(part, unsent) for part in value]
            elif keyword in _NAMED_SCHEMAS:
                schema[keyword] = {name: self.convert(part) for name, part in value.items()}
        if node.get("format") == "date-time":  # other formats are hints, which real traffic ignores
            schema["format"] = "date-time"
        if "discriminator" in node and "oneOf" in schema and "anyOf" not in schema:
            schema["anyOf"] = schema.pop("oneOf")  # the tag chooses the branch, so a value may fit others too
        _convert_required(schema, unsent)
        _convert_exclusive_bounds(schema)
        return schema

    def _unsent_properties(self, node: Json) -> set[str]:
        parts = parts_of(self._document, node, ("allOf",))
        return {name for part in parts for name, own in part.get("properties", {}).items() if self._is_unsent(own)}

    def _is_unsent(self, schema: Any) -> bool:
        return any(part.get(self._unsent) is True for part in parts_of(self._document, schema, ("allOf",)))

    def _define(self, reference: str) -> str:
        """Convert what a reference leads to, once. Returns its name, which error messages show."""
        if reference not in self._names:
            _dereference(self._document, {"$ref": reference})  # refuses a circle of bare references
            label = re.sub(r"[^A-Za-z\d_-]", "_", reference.rpartition("/")[2])
            name = self._names[reference] = f"{label}.{len(self._names)}"
            self.definitions[name] = self.convert(lookup(self._document, reference))
        return self._names[reference]


def _convert_required(schema: Json, unsent: frozenset[str]) -> None:
    required = schema.get("required")
    if isinstance(required, bool):  # a common slip: `required: true` on a property
        del schema["required"]
    elif isinstance(required, list):
        schema["required"] = [name for name in required if name not in unsent]


def _convert_exclusive_bounds(schema: Json) -> None:
    """In OpenAPI 3.0, `exclusiveMinimum` is a flag on `minimum`. In JSON Schema it is the bound itself."""
    for exclusive, bound in _BOUNDS.items():
        if not isinstance(schema.get(exclusive), bool):
            continue
        is_exclusive = schema.pop(exclusive)
        if is_exclusive and bound in schema:
            schema[exclusive] = schema.pop(bound)


def _is_nullable(node: Json) -> bool:
    """`nullable` counts on a schema itself, and in an entry of allOf that says nothing else."""
    entries = [part for part in node.get("allOf", ()) if isinstance(part, dict)]
    flags = [part for part in entries if part.keys() <= {"nullable", "description"}]
    return any(part.get("nullable") is True for part in [node, *flags])
