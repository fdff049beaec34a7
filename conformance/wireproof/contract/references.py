"""Loading an OpenAPI file as one self-contained document, and cutting JSON Schemas out of it."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from wireproof import documents
from wireproof.errors import InputError
from wireproof.wire.exchange import Json

FILES = "x-files"  # where the files that a document refers to are kept
_ONE = ("items", "additionalProperties", "propertyNames", "not", "if", "then", "else", "contains")
_MANY = ("allOf", "anyOf", "oneOf", "prefixItems")
_NAMED = ("properties", "patternProperties", "dependentSchemas")
_PLAIN = {
    *("type", "enum", "const", "required", "dependentRequired", "pattern", "multipleOf", "uniqueItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minContains", "maxContains"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
    *("unevaluatedProperties", "unevaluatedItems"),
}


def escape(step: str) -> str:
    return step.replace("~", "~0").replace("/", "~1")


def load_bundled(path: Path) -> Json:
    """Read a document, with the local files that it refers to. References to the network are refused."""
    files: Json = {}

    def visit(node: Any, file: Path, place: str) -> None:
        if isinstance(node, list):
            for index, item in enumerate(node):
                visit(item, file, f"{place}/{index}")
        elif isinstance(node, dict):
            if isinstance(node.get("$ref"), str):
                node["$ref"] = localise(node["$ref"], file, place)
            for key, value in node.items():
                if place.endswith(("/properties", "/headers")) or not key.startswith(("example", "x-")):
                    visit(value, file, f"{place}/{escape(key)}")

    def localise(reference: str, file: Path, place: str) -> str:
        target, _, pointer = reference.partition("#")
        if urlsplit(target).scheme or target.startswith("//"):
            raise InputError(f"{file}#{place}: {reference} refers to the network; save it beside the document")
        other = (file.parent / unquote(target)).resolve() if target else file.resolve()
        if other == path.resolve():
            return f"#{pointer}"
        name = f"{other.parent.name}.{other.name}"
        if name not in files:
            files[name] = documents.load(other)
            visit(files[name], other, "")
        return f"#/{FILES}/{name}{pointer}"

    document = documents.load(path)
    if not isinstance(document, dict):
        raise InputError(f"{path}: not an OpenAPI document")
    visit(document, path, "")
    return document | {FILES: document.get(FILES, {}) | files}


def lookup(document: Json, reference: str) -> Any:
    node: Any = document
    try:
        for step in unquote(reference).removeprefix("#").split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            node = node[int(key) if isinstance(node, list) else key]
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{reference} refers to nothing") from None
    return node


def follow(document: Json, node: Any) -> Json:
    """The object that a node is, or refers to."""
    for _ in range(documents.MAX_DEPTH):
        if not isinstance(node, dict):
            raise InputError(f"expected an object, not {node!r:.40}")
        if "$ref" not in node:
            return node
        node = lookup(document, str(node["$ref"]))
    raise InputError(f"{node['$ref']} refers to itself")


def json_schema(document: Json, root: Any, unsent: str = "writeOnly") -> Json:
    """One OpenAPI 3.0 or 3.1 schema as JSON Schema 2020-12, with all that it refers to in `$defs`.

    A property that is marked `unsent` belongs to the other direction, so it is not required.
    """
    definitions: Json = {}
    names: dict[str, str] = {}

    def convert(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        schema = {key: value for key, value in node.items() if key in _PLAIN}
        schema |= {key: convert(node[key]) for key in _ONE if key in node}
        schema |= {key: [convert(item) for item in node[key]] for key in _MANY if key in node}
        schema |= {key: {name: convert(sub) for name, sub in node[key].items()} for key in _NAMED if key in node}
        if "discriminator" in node and "oneOf" in schema and "anyOf" not in schema:
            schema["anyOf"] = schema.pop("oneOf")  # the tag chooses the branch, so a value may fit others too
        if node.get("format") == "date-time":  # other formats are hints, which real traffic ignores
            schema["format"] = "date-time"
        if isinstance(schema.get("required"), bool):  # a common slip: `required: true` on a property
            del schema["required"]
        elif isinstance(schema.get("required"), list):
            properties = {name: sub for name, sub in node.get("properties", {}).items() if isinstance(sub, dict)}
            schema["required"] = [name for name in schema["required"] if not properties.get(name, {}).get(unsent)]
        for exclusive, bound in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")]:
            if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
                schema[exclusive] = schema.pop(bound)
        if reference := node.get("$ref"):
            if reference not in names:
                follow(document, node)
                label = re.sub(r"[^A-Za-z\d_-]", "_", reference.rpartition("/")[2])  # for error messages
                name = names[reference] = f"{label}.{len(names)}"
                definitions[name] = convert(lookup(document, reference))
            schema["$ref"] = f"#/$defs/{names[reference]}"
        parts = [node, *node.get("allOf", ())]
        if any(isinstance(part, dict) and part.get("nullable") is True for part in parts if _loose(part, node)):
            return {"anyOf": [schema, {"type": "null"}]} if schema else {}
        return schema

    try:
        return {"allOf": [convert(root)], "$defs": definitions}
    except (TypeError, AttributeError):
        raise InputError("a schema keyword holds the wrong kind of value") from None


def _loose(part: Any, node: Json) -> bool:
    """`nullable` counts on a schema itself, and as an entry of allOf that says nothing else."""
    return part is node or (isinstance(part, dict) and part.keys() <= {"nullable", "description"})
