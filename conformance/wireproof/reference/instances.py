"""A small value that fits a JSON Schema, for the stand-in model's arguments and JSON output."""

import math
from typing import Any
from urllib.parse import unquote

from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, as_int, as_list, as_number, as_text

DEEPEST = 12  # steps into a schema, since one may refer to itself
MOST_VALUES = 2000
LONGEST = 256  # items or characters that a minimum can ask for
_WORD = "Oslo"
_FORMATS = {
    "date": "2026-01-01",
    "date-time": "2026-01-01T12:00:00Z",
    "time": "12:00:00Z",
    "email": "ada@example.com",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


def object_for(schema: Any) -> Json:
    """An object with the schema's required properties. Patterns are not followed."""
    return as_dict(_Builder(as_dict(schema)).value(schema, DEEPEST))


class _Builder:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._values = 0

    def value(self, schema: Any, depth: int) -> Any:
        self._values += 1
        if not depth or self._values > MOST_VALUES:
            return None
        schema = self._flattened(as_dict(schema), depth)
        if "const" in schema:
            return schema["const"]
        if members := as_list(schema.get("enum")):
            return members[0]
        match _type_of(schema):
            case "object":
                return self._object(schema, depth - 1)
            case "array":
                return self._array(schema, depth - 1)
            case "integer" | "number" as kind:
                return _number(schema, is_integer=kind == "integer")
            case "boolean":
                return True
            case "null":
                return None
        return _string(schema)

    def _flattened(self, schema: Json, depth: int) -> Json:
        """The schema with its reference, all of `allOf` and one alternative merged into it."""
        self._values += 1
        if not depth or self._values > MOST_VALUES:
            return schema
        parts = list(as_list(schema.get("allOf")))
        if "$ref" in schema:
            parts.append(self._referenced(as_text(schema["$ref"])))
        if alternatives := as_list(schema.get("anyOf") or schema.get("oneOf")):
            parts.append(_preferred(alternatives, may_nest=depth > DEEPEST // 2))
        for part in parts:
            schema = _merged(self._flattened(as_dict(part), depth - 1), schema)
        return schema

    def _referenced(self, reference: str) -> Any:
        target: Any = self._root
        for step in unquote(reference).split("/")[1:]:
            target = as_dict(target).get(step.replace("~1", "/").replace("~0", "~"))
        return target

    def _object(self, schema: Json, depth: int) -> Json:
        properties = as_dict(schema.get("properties"))
        names = [as_text(name) for name in as_list(schema.get("required"))]
        return {name: self.value(properties.get(name), depth) for name in names}

    def _array(self, schema: Json, depth: int) -> list[Any]:
        leading = as_list(schema.get("prefixItems") or schema.get("items"))
        usual = 1 if depth > DEEPEST // 2 and not leading and schema.get("maxItems") != 0 else 0
        length = min(as_int(schema.get("minItems")) or usual, LONGEST)
        schemas = leading + [schema.get("items")] * (length - len(leading))
        return [self.value(item, depth) for item in schemas]


def _preferred(alternatives: list[Any], *, may_nest: bool) -> Any:
    """Null ends a schema that refers to itself, so it is taken only when deep."""
    nulls = [one for one in alternatives if as_dict(one).get("type") == "null"]
    others = [one for one in alternatives if one not in nulls]
    return (others + nulls if may_nest else nulls + others)[0]


def _merged(base: Json, over: Json) -> Json:
    merged = base | over
    merged["properties"] = as_dict(base.get("properties")) | as_dict(over.get("properties"))
    merged["required"] = as_list(base.get("required")) + as_list(over.get("required"))
    return merged


def _type_of(schema: Json) -> Any:
    declared = schema.get("type")
    if isinstance(declared, list):
        return next((kind for kind in declared if kind != "null"), "null")
    if declared is None and (schema.get("properties") or schema.get("required")):
        return "object"
    return declared


def _number(schema: Json, *, is_integer: bool) -> float:
    step = 1 if is_integer else 0.5
    value: float = 1 if is_integer else 1.5
    if (least := as_number(schema.get("minimum"))) is not None:
        value = max(value, least)
    if (floor := as_number(schema.get("exclusiveMinimum"))) is not None:
        value = max(value, floor + step)
    if (most := as_number(schema.get("maximum"))) is not None:
        value = min(value, most)
    if (ceiling := as_number(schema.get("exclusiveMaximum"))) is not None:
        value = min(value, ceiling - step)
    if multiple := as_number(schema.get("multipleOf")):
        value = math.ceil(value / multiple) * multiple
    return math.ceil(value) if is_integer else value


def _string(schema: Json) -> str:
    if formatted := _FORMATS.get(as_text(schema.get("format"))):
        return formatted
    shortest = min(as_int(schema.get("minLength")) or 0, LONGEST)
    return _WORD.ljust(shortest, "o")[: as_int(schema.get("maxLength"))]
