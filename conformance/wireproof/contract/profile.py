"""A profile as data: a folder with its facts, its ledger and its OpenAPI document."""

import re
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from wireproof import documents
from wireproof.contract.references import load_bundled
from wireproof.errors import InputError, unknown
from wireproof.protocols import DEFAULT, PROTOCOLS
from wireproof.wire.exchange import Json

Level = Literal["must", "should"]
T = TypeVar("T")
_PACKAGE = Path(__file__).parents[1]
DATA = _PACKAGE if (_PACKAGE / "spec").is_dir() else _PACKAGE.parents[1]  # in the wheel, or in a checkout
BUILT_IN = tuple(
    sorted(path.parent.name for path in (DATA / "spec").glob("*/profile.yaml") if path.parent.name != "common")
)
DEEPEST_LINEAGE = 8


class Requirement(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A row of the ledger. Unless it names `rules` or is `unseen`, the rule with its id checks it."""

    id: str
    says: str
    level: Level
    basis: Literal["stated", "inferred"]
    source: str
    place: str
    why: str = ""
    fix: str = ""
    needs: str = ""  # the feature without which it is not tested
    when: str = ""  # the occasion that a default run may never get
    claims: tuple[str, ...] = ()  # globs over the JSON pointers whose schema violations this rule reports
    rules: tuple[str, ...] = ()
    unseen: str = ""  # why it cannot be seen from outside

    @property
    def is_rule(self) -> bool:
        return not (self.rules or self.unseen)


class Expected(Struct, frozen=True, forbid_unknown_fields=True):
    """The answer due to requests whose "kind cause" matches one of the globs in `to`."""

    to: tuple[str, ...]
    status: tuple[str, ...]  # such as "400" or "4XX"
    code: str = ""
    unless: tuple[str, ...] = ()  # codes which show that the request did not try what it was meant to

    def allows(self, status: int) -> bool:
        return str(status) in self.status or f"{status // 100}XX" in self.status


class Profile(Struct, frozen=True, forbid_unknown_fields=True):
    """What a contract says in prose. docs/profiles.md describes each field."""

    answers: dict[str, Expected]
    finish_reasons: tuple[str, ...]
    codes: dict[str, int]
    exhausted: tuple[str, ...]
    efforts: tuple[str, ...]
    limits: dict[str, Json]
    hold_back: tuple[str, ...]
    optional: tuple[str, ...]
    validated: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    key_prefix: str = ""
    key_required: bool = False
    tool_id: str = ""
    resetting: tuple[str, ...] = ()
    request_id_header: str = ""
    unmetered_prefix: str = ""
    reference: Json = {}  # the dialect in which the reference gateway plays this profile

    def meters(self, model: str) -> bool:
        """A request on the user's own provider key needs no quota fields."""
        return not (self.unmetered_prefix and model.startswith(self.unmetered_prefix))

    def efforts_in(self, message: str) -> list[str]:
        """The reasoning efforts that a refusal's message names, in whatever language."""
        words = re.findall(r"[a-z_]+", message.lower())
        return [effort for effort in self.efforts if effort in words]


class Definition(Struct, frozen=True):
    """All that a contract is compiled from, resolved, so that it can be hashed and stored with a run."""

    name: str
    profile: Profile
    ledger: tuple[Requirement, ...]
    document: Json
    vendor_document: Json | None = None
    protocol: str = DEFAULT.name
    others: "tuple[Definition, ...]" = ()  # the same profile on the other protocols


def load_definition(profile: str, protocol: str = "") -> Definition:
    """Read a built-in profile by name, or a vendor's by its folder, on one protocol or else on its own."""
    lineage = _lineage(profile, Path())
    protocol = protocol or lineage[-1].protocol
    facts: Json = {}
    rows: dict[str, Json] = {}
    document: Json = {}
    for folder in _folders(lineage, protocol):
        own = _read_facts(folder)
        for rule in own.pop("drops", ()):
            if rows.pop(rule, None) is None:
                raise InputError(f"{folder / 'profile.yaml'}: {unknown('requirement', rule, rows)}")
        if isinstance(answers := own.get("answers"), dict):  # a child's own entries match first
            facts["answers"] = dict.fromkeys(answers) | facts.get("answers", {})
        facts = merge(facts, {name: value for name, value in own.items() if name not in ("extends", "protocol")})
        for path in sorted(folder.glob("*ledger.yaml")):
            _add_rows(rows, _convert(documents.load(path), _Ledger, path))
        if (folder / "openapi.yaml").exists():
            document = load_bundled(folder / "openapi.yaml")
        if (folder / "overlay.yaml").exists():
            document = merge(document, load_bundled(folder / "overlay.yaml"))
    folder = lineage[-1].folder
    return Definition(
        profile if profile in BUILT_IN else f"{folder.resolve().name} (custom)",
        _convert(facts, Profile, folder / "profile.yaml"),
        tuple(_convert(row, Requirement, f"{folder / 'ledger.yaml'}: {name}") for name, row in rows.items()),
        document,
        protocol=protocol,
    )


def merge(base: Any, over: Any) -> Any:
    """Objects merge key by key; anything else is replaced."""
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: merge(base.get(key), value) for key, value in over.items()}
    return over


class _Ledger(Struct, forbid_unknown_fields=True):
    requirements: list[Json]
    source: str = ""  # the common rows have none, and take that of the protocol's conventions


def _add_rows(rows: dict[str, Json], ledger: _Ledger) -> None:
    for row in rows.values():
        row["source"] = row["source"] or ledger.source
    for row in ledger.requirements:
        name = str(row.get("id"))
        rows[name] = rows.get(name, {}) | {"source": ledger.source} | row


class _Ancestor(Struct):
    """A profile's folder. Its files are for its own protocol, and a subfolder for each other one."""

    folder: Path
    protocol: str

    def folder_for(self, protocol: str) -> Path:
        return self.folder if protocol == self.protocol else self.folder / protocol


def _read_facts(folder: Path) -> Json:
    path = folder / "profile.yaml"
    return _convert(documents.load(path), dict[str, Any], path) if path.is_file() else {}


def _lineage(profile: str, beside: Path, depth: int = DEEPEST_LINEAGE) -> list[_Ancestor]:
    """A profile and those that it extends, the oldest first."""
    folder = DATA / "spec" / profile if profile in BUILT_IN else beside / profile
    if not (folder / "profile.yaml").is_file():
        raise InputError(f"{unknown('profile', profile, BUILT_IN)} (or give a folder with a profile.yaml)")
    facts = _read_facts(folder)
    if any(protocol.conventions == profile for protocol in PROTOCOLS.values()):
        return [_Ancestor(folder, facts["protocol"])]
    if not depth:
        raise InputError(f"{folder / 'profile.yaml'}: `extends` goes round in a circle")
    ancestors = _lineage(str(facts.get("extends", DEFAULT.conventions)), folder, depth - 1)
    return [*ancestors, _Ancestor(folder, facts.get("protocol", ancestors[-1].protocol))]


def _folders(lineage: list[_Ancestor], protocol: str) -> list[Path]:
    """What is common to all protocols, then this one's conventions, then each vendor's clauses for it."""
    [conventions] = _lineage(PROTOCOLS[protocol].conventions, Path())
    return [DATA / "spec" / "common", *(ancestor.folder_for(protocol) for ancestor in [conventions, *lineage[1:]])]


def _convert(data: Any, kind: type[T], where: Path | str) -> T:
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {error}") from None
