"""Reading a TOML file into typed values, with errors that name the key."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

import msgspec
from msgspec import Struct

from wireproof import documents
from wireproof.errors import InputError, unknown

T = TypeVar("T", bound=Struct)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(documents.read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: invalid TOML: {error}") from None


def convert(data: dict[str, Any], kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(data, kind, strict=False)
    except msgspec.ValidationError as error:
        if found := re.search(r"unknown field `(.*?)`( - at .*)?$", str(error)):
            fields = _table_at(kind, found[2] or "").__struct_fields__
            raise InputError(f"{where}: {unknown('key', found[1], fields)}") from None
        raise InputError(f"{where}: {str(error).replace('`$.', '`')}") from None


def _table_at(kind: type[Struct], place: str) -> type[Struct]:
    """The type of the table that a msgspec error names, such as `$.waivers[0]`."""
    for name in re.findall(r"\.(\w+)", place):
        hint = get_type_hints(kind).get(name)
        inner = [each for each in (hint, *get_args(hint)) if isinstance(each, type) and issubclass(each, Struct)]
        kind = inner[0] if inner else kind
    return kind
