"""Reading a profile's folders, each with its facts, ledger, OpenAPI document and plugins, into one definition."""

import hashlib
import re
from pathlib import Path

import msgspec
from msgspec import Struct

from wireproof.contract.bundle import load_bundled
from wireproof.contract.definition import (
    Definition,
    Expected,
    Level,
    Overlay,
    Plugin,
    PluginCode,
    Profile,
    Requirement,
    merge,
    merge_facts,
)
from wireproof.contract.features import check_feature
from wireproof.contract.folders import (
    BUILT_IN,
    DATA,
    FACTS,
    convert,
    folders_for,
    is_built_in,
    lineage,
    read,
    read_facts,
)
from wireproof.contract.overlays import check_paths, is_clause
from wireproof.errors import InputError, unknown
from wireproof.wire.exchange import Json

__all__ = [
    "BUILT_IN",
    "DATA",
    "Definition",
    "Expected",
    "Level",
    "Plugin",
    "Profile",
    "Requirement",
    "load_definition",
    "load_profile",
]

_NOT_FACTS = ("extends", "protocol", "drops", "plugins")


def load_definition(profile: str, protocol: str = "") -> Definition:
    """Read a built-in profile by name, or a vendor's by its folder, on one protocol or else on its own."""
    return load_profile(profile, protocol)[0]


def load_profile(profile: str, protocol: str = "") -> tuple[Definition, list[PluginCode]]:
    """As `load_definition`, with the source of its plugins. None of them is run."""
    ancestors = lineage(profile)
    protocol = protocol or ancestors[-1].protocol
    layers = _Layers()
    for folder in folders_for(ancestors, protocol):
        layers.add(folder)
    is_custom = profile not in BUILT_IN
    built_in = [ancestor.name for ancestor in ancestors if ancestor.name in BUILT_IN]
    definition = Definition(
        name=f"{ancestors[-1].folder.resolve().name} (custom)" if is_custom else profile,
        profile=layers.profile(),
        ledger=layers.ledger(),
        document=layers.document,
        protocol=protocol,
        extends=built_in[-1] if is_custom else "",
        dropped=tuple(name for name in layers.dropped if name not in layers.rows),
        overlays=tuple(layers.overlays),
        plugins=tuple(layers.plugins),
    )
    return definition, list(layers.plugins.values())


class _Ledger(Struct, forbid_unknown_fields=True):
    requirements: list[Json]
    source: str = ""  # the common rows have none, and take that of the protocol's conventions


class _Directives(Struct):
    drops: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()


class _Layers:
    """The folders that have been read so far, each laid over those before it."""

    def __init__(self) -> None:
        self.facts: Json = {}
        self.facts_file = Path(FACTS)  # the last that was read, for error messages
        self.rows: dict[str, Json] = {}
        self.row_files: dict[str, Path] = {}
        self.dropped: list[str] = []
        self.document: Json = {}
        self.overlays: list[Overlay] = []
        self.plugins: dict[Plugin, PluginCode] = {}

    def add(self, folder: Path) -> None:
        self._add_facts(folder)
        own_rows = self._add_ledgers(folder)
        if (folder / "openapi.yaml").exists():
            self.document = load_bundled(folder / "openapi.yaml", "document")
        if (folder / "overlay.yaml").exists():
            self._add_overlay(folder / "overlay.yaml", own_rows)

    def _add_facts(self, folder: Path) -> None:
        facts, path = read_facts(folder), folder / FACTS
        if not facts:
            return
        directives = convert(facts, _Directives, path)
        for name in directives.drops:
            if name not in self.rows:
                raise InputError(f"{path}: {unknown('requirement', name, self.rows)}")
            del self.rows[name]
            self.dropped.append(name)
        for name in directives.plugins:
            code = _read_plugin(folder / name)
            self.plugins[code.plugin] = code
        self.facts = merge_facts(self.facts, {name: value for name, value in facts.items() if name not in _NOT_FACTS})
        self.facts_file = path

    def _add_ledgers(self, folder: Path) -> list[str]:
        """Returns the ids of the folder's rows."""
        own: list[str] = []
        for path in sorted(folder.glob("*ledger.yaml")):
            ledger = convert(read(path), _Ledger, path)
            for row in self.rows.values():
                row["source"] = row["source"] or ledger.source
            for row in ledger.requirements:
                name = str(row.get("id"))
                if name in own:
                    raise InputError(f"{path}: the id {name} is used twice in this folder")
                own.append(name)
                self.rows[name] = self.rows.get(name, {}) | {"source": ledger.source} | row
                self.row_files[name] = path
        return own

    def _add_overlay(self, path: Path, own_rows: list[str]) -> None:
        """In a custom profile, a row that the overlay checks becomes a rule of its own."""
        is_custom = not is_built_in(path)
        position = len(self.overlays) + 1 if is_custom else len(self.overlays)
        overlay = load_bundled(path, f"overlay{position}")
        if is_custom:
            named = {name: self._row(name).rules for name in own_rows}
            clauses = {name: rules for name, rules in named.items() if is_clause(rules, overlay)}
            if clauses:
                check_paths(overlay, self.document, path)
            for name in clauses:
                del self.rows[name]["rules"]
            self.overlays.append(Overlay(self.document, clauses))
        self.document = merge(self.document, overlay)

    def _row(self, name: str) -> Requirement:
        row = convert(self.rows[name], Requirement, self._place_of(name))
        check_feature(row.needs, self._place_of(name))
        for other in row.rules:
            self._check_listed(other, self._place_of(name))
        return row

    def _place_of(self, name: str) -> str:
        return f"{self.row_files[name]}: {name}"

    def _check_listed(self, name: str, where: str) -> None:
        if name not in self.rows and name not in self.dropped:
            raise InputError(f"{where}: {unknown('rule', name, self.rows)}")

    def ledger(self) -> tuple[Requirement, ...]:
        return tuple(self._row(name) for name in self.rows)

    def profile(self) -> Profile:
        profile = convert(self.facts, Profile, self.facts_file)
        self._check_facts(profile, str(self.facts_file))
        for glob, facts in profile.models.items():
            where = f"{self.facts_file}: models: {glob}"
            self._check_facts(convert(merge_facts(msgspec.to_builtins(profile), facts), Profile, where), where)
        return profile

    def _check_facts(self, profile: Profile, where: str) -> None:
        for feature in profile.features:
            check_feature(feature, where)
        for name in profile.answers:
            self._check_listed(name, f"{where}: each entry of `answers` needs a ledger row")
        try:
            re.compile(profile.tool_id)
        except re.error as error:
            raise InputError(f"{where}: `tool_id` is not a regular expression: {error}") from None


def _read_plugin(path: Path) -> PluginCode:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: the plugin cannot be read: {error.strerror}") from None
    return PluginCode(Plugin(path.name, hashlib.sha256(source).hexdigest()), str(path), source)
