"""A JSON Schema as a list of forms: alternatives that each have one type, and no reference or combinator."""

from typing import Any

from wireproof.wire.exchange import Json

MOST_FORMS = 64  # of one schema; a product of several unions could have thousands
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_COMBINATORS = ("$ref", "$defs", "allOf", "anyOf", "oneOf")


def type_of(value: Any) -> str:
    return _TYPES.get(type(value), "null")


def has_type(form: Json, value: Any) -> bool:
    """Whether a value has this form's type."""
    wanted, actual = form.get("type"), type_of(value)
    return wanted in (None, actual) or (wanted, actual) == ("number", "integer")


class Flattener:
    """Turns the nodes of one self-contained schema into forms, each node once."""

    def __init__(self, root: Json) -> None:
        self._definitions = root.get("$defs", {})
        self._known: dict[int, tuple[Json, list[Json]]] = {}  # holds each node too, so that its id is not reused

    def forms(self, node: Any) -> list[Json]:
        if not isinstance(node, dict):
            return [{}]
        if id(node) not in self._known:
            self._known[id(node)] = node, [{}]  # what a schema that contains itself finds
            self._known[id(node)] = node, self._flatten(node) or [{}]
        return self._known[id(node)][1]

    def _flatten(self, node: Json) -> list[Json]:
        unions = [[part] for part in node.get("allOf", ())]
        unions += [node[keyword] for keyword in ("anyOf", "oneOf") if keyword in node]
        if "$ref" in node:
            unions.append([self._definitions[node["$ref"].rpartition("/")[2]]])
        forms = _own_forms(node)
        for union in unions:
            others = [form for part in union for form in self.forms(part)]
            forms = [_merged(form, other) for form in forms for other in others if _can_merge(form, other)]
            forms = forms[:MOST_FORMS]
        return forms


def _own_forms(node: Json) -> list[Json]:
    """A schema's own keywords, once for each type that it allows."""
    own = {keyword: value for keyword, value in node.items() if keyword not in _COMBINATORS}
    if "const" in own:
        own["enum"] = [own.pop("const")]
    types = own.get("type") or list(dict.fromkeys(map(type_of, own.get("enum", ()))))
    if isinstance(types, str):
        types = [types]
    return [own | {"type": name} for name in types] or [own]


def _can_merge(one: Json, other: Json) -> bool:
    return "type" not in one or "type" not in other or one["type"] == other["type"]


def _merged(one: Json, other: Json) -> Json:
    both = one | other
    if "properties" in both:
        both["properties"] = one.get("properties", {}) | other.get("properties", {})
    if "required" in both:
        both["required"] = [*one.get("required", ()), *other.get("required", ())]
    return both
