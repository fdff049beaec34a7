"""Finding the folders that make up a profile, and reading their files."""

from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from wireproof import documents
from wireproof.errors import InputError, unknown
from wireproof.protocols import DEFAULT, PROTOCOLS
from wireproof.wire.exchange import Json

T = TypeVar("T")
FACTS = "profile.yaml"
DEEPEST_LINEAGE = 8
_PACKAGE = Path(__file__).resolve().parents[1]
DATA = _PACKAGE if (_PACKAGE / "spec").is_dir() else _PACKAGE.parents[1]  # in the wheel, or in a checkout
_SPEC = DATA / "spec"
_COMMON = _SPEC / "common"
BUILT_IN = tuple(sorted(path.parent.name for path in _SPEC.glob(f"*/{FACTS}") if path.parent != _COMMON))
_CONVENTIONS = {protocol.conventions for protocol in PROTOCOLS.values()}
_TYPO_LIKENESS = 0.8  # of a subfolder's name to a protocol's, from 0 to 1

_load_once = cache(documents.load_trusted)


def is_built_in(path: Path) -> bool:
    return path.is_relative_to(_SPEC)


def read(path: Path) -> Any:
    """A file's data, which the caller must not change. wireproof's own files are parsed once in a process."""
    return _load_once(path) if is_built_in(path) else documents.load(path)


def convert(data: Any, kind: type[T], where: Path | str) -> T:
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {error}") from None


def read_facts(folder: Path) -> Json:
    path = folder / FACTS
    return convert(read(path), dict[str, Any], path) if path.is_file() else {}


class Ancestor(Struct):
    """A profile's folder. Its files are for its own protocol, and a subfolder's are for the protocol of that name."""

    name: str
    folder: Path
    protocol: str

    def folders_for(self, protocol: str) -> list[Path]:
        subfolder = self.folder / protocol
        return [self.folder, subfolder] if protocol == self.protocol else [subfolder]


class _Parentage(Struct):
    extends: str = DEFAULT.conventions
    protocol: str = ""


def lineage(profile: str, beside: Path = Path(), depth: int = DEEPEST_LINEAGE) -> list[Ancestor]:
    """A profile and those that it extends, the oldest first."""
    folder = _SPEC / profile if profile in BUILT_IN else beside / profile
    if not (folder / FACTS).is_file():
        raise InputError(f"{unknown('profile', profile, BUILT_IN)} (or give a folder with a {FACTS})")
    parentage = convert(read_facts(folder), _Parentage, folder / FACTS)
    if parentage.protocol and parentage.protocol not in PROTOCOLS:
        raise InputError(f"{folder / FACTS}: {unknown('protocol', parentage.protocol, PROTOCOLS)}")
    if profile in _CONVENTIONS:
        return [Ancestor(profile, folder, parentage.protocol)]
    if not depth:
        raise InputError(f"{folder / FACTS}: `extends` goes round in a circle")
    _check_subfolders(folder)
    ancestors = lineage(parentage.extends, folder, depth - 1)
    return [*ancestors, Ancestor(profile, folder, parentage.protocol or ancestors[-1].protocol)]


def _check_subfolders(folder: Path) -> None:
    """Refuse a mistyped protocol as a subfolder's name, since its clauses would never be tested."""
    for path in folder.glob("*/*.yaml"):
        name = path.parent.name
        if name not in PROTOCOLS and get_close_matches(name.lower(), PROTOCOLS, cutoff=_TYPO_LIKENESS):
            is_profile_file = path.name in (FACTS, "overlay.yaml") or path.name.endswith("ledger.yaml")
            if is_profile_file:
                raise InputError(f"{path.parent}: {unknown('protocol', name, PROTOCOLS)}")


def folders_for(ancestors: list[Ancestor], protocol: str) -> list[Path]:
    """What is common to all protocols, then this one's conventions, then each vendor's clauses for it."""
    [conventions] = lineage(PROTOCOLS[protocol].conventions)
    folders = [folder for ancestor in [conventions, *ancestors[1:]] for folder in ancestor.folders_for(protocol)]
    return [folder for folder in [_COMMON, *folders] if folder.is_dir()]
