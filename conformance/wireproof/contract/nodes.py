"""Walking the objects of an OpenAPI document, without those that are data, such as examples."""

from collections.abc import Iterator
from typing import Any

from wireproof.contract.schema import escape
from wireproof.wire.exchange import Json

# The keys of these objects are names that the author chose, so none of them is a keyword.
_BY_NAME = {
    *("paths", "webhooks", "responses", "content", "headers", "parameters", "requestBodies", "pathItems"),
    *("schemas", "properties", "patternProperties", "dependentSchemas", "$defs", "definitions"),
}
_DATA = {"example", "examples", "default", "const", "enum"}


def children(node: Any) -> Iterator[tuple[str, Json]]:
    """The objects directly within an object, each with its JSON pointer from there."""
    if not isinstance(node, dict):
        return
    for key, value in node.items():
        if not isinstance(value, dict | list) or key in _DATA or key.startswith("x-"):
            continue
        if isinstance(value, list):
            members = {f"/{index}": item for index, item in enumerate(value)}
        elif key in _BY_NAME:
            members = {f"/{escape(name)}": item for name, item in value.items()}
        else:
            members = {"": value}
        for pointer, member in members.items():
            if isinstance(member, dict):
                yield f"/{escape(key)}{pointer}", member


def descendants(node: Json, pointer: str = "") -> Iterator[tuple[str, Json]]:
    """An object and every object within it, each with its JSON pointer."""
    yield pointer, node
    for step, child in children(node):
        yield from descendants(child, pointer + step)
