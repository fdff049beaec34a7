"""Header values as the types that a document gives them."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from wireproof.contract.references import json_schema, parts_of
from wireproof.contract.schema import Schema
from wireproof.wire.exchange import Json
from wireproof.wire.values import parse_json

T = TypeVar("T")
MOST_CACHED = 2048  # values of one header
_NUMBER = re.compile(r"-?\d{1,30}(\.\d+)?([eE][-+]?\d{1,2})?", re.ASCII)
_BOOLEANS = {"true": True, "false": False}
_TYPE_NAMES = {str: "string", int: "integer", float: "number", bool: "boolean"}


class Parsed(dict[str | None, T]):
    """Parsed values by their text. Header values repeat, and a lookup costs a third of what a cached call does."""

    def __init__(self, parse: Callable[[str], T]) -> None:
        self._parse = parse

    def __missing__(self, text: str | None) -> T:
        if len(self) >= MOST_CACHED:
            self.clear()
        value = self[text] = self._parse(text or "")
        return value


def _number(text: str) -> float | None:
    """An int or a float, if the text is written as one."""
    if not (found := _NUMBER.fullmatch(text.strip())):
        return None
    return float(found[0]) if found.lastindex else int(found[0])


NUMBERS = Parsed(_number)


def schema_of(header: Json) -> Any:
    """A Header Object's schema, which is under `content` if the value has a media type."""
    for entry in header.get("content", {}).values():
        return entry.get("schema", {})
    return header.get("schema", {})


def reader_of(document: Json, header: Json) -> Parsed[object] | None:
    """What turns a header's text into the value that its schema describes. None if that is the text itself."""
    if any(media.endswith("json") for media in header.get("content", ())):
        return Parsed(_json_or_text)
    reader = _Reader(document, schema_of(header), explodes=header.get("explode") is True)
    return None if reader.types <= {"string", "null"} else Parsed(reader.read)


def _json_or_text(text: str) -> object:
    value, problem = parse_json(text)
    return text if problem else value


class _Reader:
    """Reads text in OpenAPI's `simple` style, as any type that a schema allows."""

    def __init__(self, document: Json, schema: Any, *, explodes: bool = False) -> None:
        self._document, self._explodes = document, explodes
        self._parts = list(parts_of(document, schema))
        self._schema = Schema(json_schema(document, schema))
        self.types = {name for part in self._parts for name in _types_named(part)}

    def read(self, text: str) -> object:
        """The first reading that fits the schema. If none does, one for the schema to refuse."""
        readings = self._scalars(text)
        if readings and self._schema.accepts(readings[0]):  # as most values are
            return readings[0]
        if "array" in self.types:
            readings.append(self._array(text))
        if "object" in self.types and (fields := self._object(text)) is not None:
            readings.append(fields)
        readings.append(text)
        return next(filter(self._schema.accepts, readings), readings[0])

    def _scalars(self, text: str) -> list[object]:
        number = NUMBERS[text]
        # JSON Schema would take "60.0" for an integer, but a client's int() does not.
        is_integer = "integer" in self.types and type(number) is int
        if is_integer or ("number" in self.types and number is not None):
            return [number]
        if "boolean" in self.types and text in _BOOLEANS:
            return [_BOOLEANS[text]]
        return []

    def _array(self, text: str) -> list[object]:
        reader = self._member_reader([part["items"] for part in self._parts if "items" in part])
        return [reader(item.strip()) for item in text.split(",")]

    def _object(self, text: str) -> Json | None:
        words = [word.strip() for word in re.split("[,=]" if self._explodes else ",", text)]
        if len(words) % 2:
            return None
        fields = {}
        for name, value in zip(words[::2], words[1::2], strict=True):
            schemas = [part["properties"][name] for part in self._parts if name in part.get("properties", ())]
            fields[name] = self._member_reader(schemas)(value)
        return fields

    def _member_reader(self, schemas: list[Any]) -> Callable[[str], object]:
        reader = _Reader(self._document, {"anyOf": schemas} if schemas else {})
        reader.types -= {"array", "object"}  # the style has no way to nest them
        return reader.read


def _types_named(schema: Json) -> set[str]:
    declared = schema.get("type", [])
    if declared:
        return {declared} if isinstance(declared, str) else set(declared)
    values = [schema.get("const"), *schema.get("enum", ())]
    return {_TYPE_NAMES[type(value)] for value in values if type(value) in _TYPE_NAMES}
