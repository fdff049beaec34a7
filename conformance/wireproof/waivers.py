"""Waivers: known failures that do not fail the gate."""

from datetime import date
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from wireproof.toml_files import convert, read_toml


class Waiver(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    rule: str
    reason: Annotated[str, Meta(min_length=1)]
    expires: date
    case: str = ""
    model: str = ""


class _WaiversFile(Struct, forbid_unknown_fields=True):
    waivers: tuple[Waiver, ...] = ()


def read_waivers(path: Path) -> tuple[Waiver, ...]:
    return convert(read_toml(path), _WaiversFile, str(path)).waivers
