"""Header values as the types that a document gives them."""

import re
from collections.abc import Callable
from typing import TypeVar

from wireproof.contract.references import follow
from wireproof.wire.exchange import Json

T = TypeVar("T")
_NUMBER = re.compile(r"-?\d{1,30}(\.\d+)?([eE][-+]?\d{1,2})?", re.ASCII)


class Parsed(dict[str | None, T]):
    """Header values repeat, and looking one up here costs a third of what a cached call does."""

    def __init__(self, parse: Callable[[str], T]) -> None:
        self._parse = parse

    def __missing__(self, text: str | None) -> T:
        if len(self) >= 2048:
            self.clear()
        value = self[text] = self._parse(text or "")
        return value


def _number(text: str) -> float | None:
    """An int or a float, if the text is written as one."""
    if not (found := _NUMBER.fullmatch(text.strip())):
        return None
    return float(found[0]) if found.lastindex else int(found[0])


NUMBERS = Parsed(_number)


def values_of(document: Json, schema: Json) -> Parsed[object]:
    """Text that does not read as the schema's type stays text, for the schema to refuse."""
    kind = str(schema.get("type"))
    if "array" in kind:
        items = values_of(document, follow(document, schema.get("items", {})) | {"items": {}})
        return Parsed(lambda text: [items[item.strip()] for item in text.split(",")])

    def cast(text: str) -> object:
        if "boolean" in kind:
            return {"true": True, "false": False}.get(text, text)
        value = None if "string" in kind else NUMBERS[text]
        # JSON Schema would take "60.0" for an integer, but a client's int() does not.
        return text if value is None or ("integer" in kind and type(value) is float) else value

    return Parsed(cast)
