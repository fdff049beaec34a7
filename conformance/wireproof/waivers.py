"""Waivers: known failures that do not fail the gate, and the file that holds them."""

import codecs
import json
import re
import tomllib
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from wireproof.errors import InputError
from wireproof.toml_files import convert, read_toml

_EMPTY_LIST = re.compile(r"^[ \t]*waivers[ \t]*=[ \t]*\[\s*\][ \t]*", re.MULTILINE)


class Waiver(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Each field that is given narrows it. docs/waivers.md describes them."""

    rule: str
    reason: Annotated[str, Meta(min_length=1)]
    expires: date
    case: str = ""
    model: str | tuple[str, ...] = ""
    protocol: str = ""
    mode: Literal["plain", "streamed", ""] = ""
    findings: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()
    except_requests: tuple[str, ...] = ()
    intermittent: bool = False

    @property
    def models(self) -> tuple[str, ...]:
        """Empty if it is for every model."""
        if isinstance(self.model, tuple):
            return self.model
        return (self.model,) if self.model else ()

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.rule, self.case, *self.models]))


class _WaiversFile(Struct, forbid_unknown_fields=True):
    waivers: tuple[Waiver, ...] = ()


def read_waivers(path: Path) -> tuple[Waiver, ...]:
    return convert(read_toml(path), _WaiversFile, str(path)).waivers


def append_waivers(path: Path, waivers: list[Waiver]) -> None:
    """Add to a file, keeping its text, encoding and line endings. It is changed whole or not at all."""
    data = path.read_bytes() if path.exists() else b""
    encoding = _encoding_of(data)
    text = data.decode(encoding)
    tables = "".join(map(_table, waivers))
    if "\r\n" in text:
        tables = tables.replace("\n", "\r\n")
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    text = _EMPTY_LIST.sub("", text.removeprefix(mark)) + tables
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise InputError(
            f"{path}: nothing was added, since `waivers` is an inline list; write each as a [[waivers]] table"
        ) from None
    _replace_content(path.resolve(), (mark + text).encode(encoding))


def _encoding_of(data: bytes) -> str:
    """A codec that reads a byte order mark as a character, so that writing gives the same bytes back."""
    detected = json.detect_encoding(data)
    if detected in ("utf-16", "utf-32"):
        return f"{detected}-le" if data.startswith(codecs.BOM_UTF16_LE) else f"{detected}-be"
    return detected.removesuffix("-sig")


def _table(waiver: Waiver) -> str:
    import tomli_w

    return "\n[[waivers]]\n" + tomli_w.dumps(msgspec.to_builtins(waiver, builtin_types=[date]))


def _replace_content(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_bytes(data)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
