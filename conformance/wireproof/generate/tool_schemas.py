"""Tools whose schemas are written as pydantic, zod and MCP servers write them. Each has one feature."""

from collections.abc import Iterator

from wireproof.conversation import Tool
from wireproof.generate.traits import Trait, Writer
from wireproof.wire.exchange import Json

TEXT = {"type": "string"}
LONGEST_NAME = 64  # that every protocol takes
LARGEST_SAFE_INTEGER = 2**53 - 1  # zod's bound on every integer


def object_of(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


# The schemas of single properties. `fuzz` also nests them.
PROPERTIES: dict[str, Json] = {
    "any-of-null": {"anyOf": [TEXT, {"type": "null"}], "default": None, "title": "Value"},
    "type-list": {"type": ["string", "null"]},
    "enum": {"type": "string", "enum": ["a", "b c"], "default": "a"},
    "integer-enum": {"type": "integer", "enum": [1, 2]},
    "const": {"type": "string", "const": "a"},
    "unanchored-pattern": {"type": "string", "pattern": "[a-z]+"},
    "pattern-classes": {"type": "string", "pattern": r"^\d{4}-\w+$"},
    "format": {"type": "string", "format": "uri"},
    "number-bounds": {"type": "integer", "exclusiveMinimum": 0, "maximum": LARGEST_SAFE_INTEGER},
    "length-bounds": {"type": "string", "minLength": 1, "maxLength": 10_000},
    "any-value": {"title": "Value"},
    "map": {"type": "object", "propertyNames": TEXT, "additionalProperties": TEXT},
    "nested-objects": {"type": "array", "minItems": 1, "items": object_of(place=object_of(city=TEXT))},
    "any-items": {"type": "array", "items": {}, "uniqueItems": True},
    "tuple": {"type": "array", "prefixItems": [TEXT, {"type": "number"}], "items": {}, "maxItems": 2},
    "null-in-enum": {"type": ["string", "null"], "enum": ["é", "", None]},
    "fraction-bounds": {"type": "number", "minimum": -0.5, "exclusiveMaximum": 1.5, "multipleOf": 0.25},
    "annotations": {"type": "string", "description": 'A "größe"\n', "examples": ["a"], "deprecated": True, "x-ui": {}},
    "all-of": {"allOf": [object_of(city=TEXT)], "default": {"city": "Oslo"}},
    "one-of": {"oneOf": [object_of(city=TEXT), object_of(code={"type": "integer"})]},
}

_NODE = {"$ref": "#/$defs/Node"}
_SCHEMAS: dict[str, Json] = {name: object_of(value=schema) for name, schema in PROPERTIES.items()} | {
    "optional-fields": {"type": "object", "properties": {"city": TEXT, "days": {"type": "number"}}},
    "empty-properties": {"type": "object", "properties": {}, "required": []},
    "no-properties": {"type": "object", "additionalProperties": True},
    "keyword-names": object_of(type=TEXT, properties=TEXT, required={"type": "boolean"}),
    "dashed-names": {"type": "object", "properties": {"-i": {"type": "boolean"}, "file.path": TEXT}},
    "definitions": object_of(value={"$ref": "#/definitions/Name"}) | {"definitions": {"Name": TEXT}},
    "dialect": object_of(city=TEXT) | {"$schema": "http://json-schema.org/draft-07/schema#"},
    "defs": object_of(value=_NODE) | {"$defs": {"Node": object_of(city=TEXT)}, "title": "Arguments"},
    "recursive-defs": object_of(value=_NODE) | {"$defs": {"Node": object_of(next={"type": "array", "items": _NODE})}},
}
_SIMPLER = {"recursive-defs": "defs", "definitions": "defs", "null-in-enum": "type-list"}
_LONG_DESCRIPTION = "Reads a file.\n" + "-" * 1024  # longer than some servers allow, in few tokens


def tool_traits(writer: Writer, tool: Trait) -> Iterator[Trait]:
    longest_name = "Get-Weather_2".ljust(LONGEST_NAME, "x")
    yield Trait("tool-without-parameters", tools=writer.tools(Tool("get_time")), requires=(tool,))
    yield Trait("longest-tool-name", tools=writer.tools(Tool(longest_name, object_of(city=TEXT))), requires=(tool,))
    for name, schema in _SCHEMAS.items():
        tools = writer.tools(Tool(name.replace("-", "_"), schema))
        yield Trait(name, "tool-schema", tools=tools, requires=(tool,), variant_of=_SIMPLER.get(name, ""))
    described = Tool("read_file", object_of(path=TEXT), _LONG_DESCRIPTION)
    yield Trait("long-description", "tool-schema", tools=writer.tools(described), requires=(tool,))
