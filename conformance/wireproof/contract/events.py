"""The schema of a stream's events, where each kind of event is a branch of a union with its own `type`."""

from collections.abc import Callable
from typing import Any

from wireproof.contract.schema import Schema, Violation
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict

TAG = "type"
_UNIONS = ("anyOf", "oneOf")
_UNTAGGED = Schema({"type": "object", "required": [TAG], "properties": {TAG: {"type": "string"}}})


class TypedEvents:
    """Checks each event against the branch that its `type` names. A type that no branch names is legal."""

    def __init__(self, source: Json) -> None:
        self.source = source
        self.types = _types(source, source["$defs"])
        self._by_type: dict[str, Schema] = {}
        self._accepts_by_type: dict[str, Callable[[Any], bool]] = {}

    def accepts(self, value: Any) -> bool:
        try:
            accepts = self._accepts_by_type[value[TAG]]
        except (KeyError, TypeError):  # the first event of its type, or one with no known type
            accepts = self._schema_for(value).accepts
        return accepts(value)

    def violations(self, value: Any) -> list[Violation]:
        return self._schema_for(value).violations(value)

    def _schema_for(self, value: Any) -> Schema:
        name = value.get(TAG) if type(value) is dict else None
        if type(name) is not str or name not in self.types:
            return _UNTAGGED
        if name not in self._by_type:
            definitions = self.source["$defs"]
            branch = _narrowed({"allOf": self.source["allOf"]}, name, definitions)
            self._by_type[name] = Schema(branch | {"$defs": _reachable(branch, definitions)})
            self._accepts_by_type[name] = self._by_type[name].accepts
        return self._by_type[name]


def event_schema(source: Json) -> Schema | TypedEvents:
    """Compile the schema of one frame, as `json_schema` gives it."""
    typed = TypedEvents(source)
    return typed if len(typed.types) > 1 else Schema(source)


def _target(node: Json, definitions: Json) -> Any:
    return definitions[node["$ref"].rpartition("/")[2]]


def _parts(node: Json, definitions: Json) -> list[Json]:
    """The schemas that apply to the same value as this one: its reference and its branches."""
    parts = [part for keyword in ("allOf", *_UNIONS) for part in node.get(keyword, ())]
    if "$ref" in node:
        parts.append(_target(node, definitions))
    return [part for part in parts if isinstance(part, dict)]


def _fixed_strings(node: Json, definitions: Json) -> set[str]:
    values = [node.get("const"), *node.get("enum", ())]
    own = {value for value in values if isinstance(value, str)}
    return own.union(*(_fixed_strings(part, definitions) for part in _parts(node, definitions)))


def _types(node: Json, definitions: Json) -> set[str]:
    """The values of `type` that a schema names, itself or else in its parts."""
    own = _fixed_strings(as_dict(node.get("properties", {}).get(TAG)), definitions)
    return own or own.union(*(_types(part, definitions) for part in _parts(node, definitions)))


def _narrowed(node: Any, name: str, definitions: Json) -> Any:
    """A schema whose unions of typed events keep only the branches for this type."""
    if not isinstance(node, dict):
        return node
    schema = {keyword: value for keyword, value in node.items() if keyword != "$ref"}
    parts = list(node.get("allOf", ()))
    if "$ref" in node:
        parts.append(_target(node, definitions))
    schema["allOf"] = [_narrowed(part, name, definitions) for part in parts] or [True]
    for keyword in _UNIONS:
        meant = [branch for branch in node.get(keyword, ()) if name in _types(as_dict(branch), definitions)]
        if meant:
            del schema[keyword]
            schema["allOf"].append({"anyOf": [_narrowed(branch, name, definitions) for branch in meant]})
    return schema


def _reachable(root: Json, definitions: Json) -> Json:
    """The definitions that a schema refers to. Compiling takes time for each one, used or not."""
    found: Json = {}
    pending: list[Any] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict):
            pending += node.values()
        elif isinstance(node, str) and node.startswith("#/$defs/"):
            name = node.rpartition("/")[2]
            if name in definitions and name not in found:
                found[name] = definitions[name]
                pending.append(found[name])
    return found
