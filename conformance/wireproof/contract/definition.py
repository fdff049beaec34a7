"""A profile as plain data, resolved so that it can be hashed and stored with a run."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any, Literal

import msgspec
from msgspec import Struct

from wireproof.protocols import DEFAULT
from wireproof.wire.exchange import Json

Level = Literal["must", "should"]


def matches_any(name: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def merge(base: Any, over: Any) -> Any:
    """Merge objects key by key. Any other value is replaced."""
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: merge(base.get(key), value) for key, value in over.items()}
    return over


def merge_facts(base: Json, over: Json) -> Json:
    """Merge two profiles' facts. The first entry of `answers` that matches wins, so those of `over` go first."""
    if isinstance(over.get("answers"), dict) and isinstance(base.get("answers"), dict):
        base = base | {"answers": dict.fromkeys(over["answers"]) | base["answers"]}
    merged: Json = merge(base, over)
    return merged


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
    claims: tuple[str, ...] = ()  # globs over the places whose schema violations this rule reports
    rules: tuple[str, ...] = ()
    unseen: str = ""  # why it cannot be seen from outside
    models: tuple[str, ...] = ()  # globs over the models that it is for; empty for all
    except_models: tuple[str, ...] = ()

    @property
    def is_rule(self) -> bool:
        return not (self.rules or self.unseen)

    @property
    def model_scope(self) -> str:
        """The models that the row is for, in words. Empty if it is for all."""
        parts = []
        if self.models:
            parts.append(f"only for {' or '.join(self.models)}")
        if self.except_models:
            parts.append(f"not for {' or '.join(self.except_models)}")
        return ", and ".join(parts)

    def is_for(self, model: str) -> bool:
        is_included = not self.models or matches_any(model, self.models)
        return is_included and not matches_any(model, self.except_models)


class Expected(Struct, frozen=True, forbid_unknown_fields=True):
    """The answer due to requests whose "kind cause" matches one of the globs in `to`."""

    to: tuple[str, ...]
    status: tuple[str, ...]  # such as "400" or "4XX"
    code: str = ""
    unless: tuple[str, ...] = ()  # codes which show that the request did not try what it was meant to

    def allows(self, status: int) -> bool:
        return str(status) in self.status or f"{status // 100}XX" in self.status

    def is_for(self, label: str) -> bool:
        """Whether a request's "kind cause" matches. A `*` stays within one step of a pointer."""
        return any(label.count("/") == glob.count("/") and fnmatchcase(label, glob) for glob in self.to)


class Profile(Struct, frozen=True, forbid_unknown_fields=True):
    """What a contract says in prose. docs/profiles.md describes each field."""

    answers: dict[str, Expected] = {}
    finish_reasons: tuple[str, ...] = ()
    codes: dict[str, int] = {}
    exhausted: tuple[str, ...] = ()
    efforts: tuple[str, ...] = ()
    limits: dict[str, Json] = {}
    hold_back: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    validated: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    key_prefix: str = ""
    key_required: bool = False
    tool_id: str = ""
    resetting: tuple[str, ...] = ()
    request_id_header: str = ""
    unmetered_prefix: str = ""
    receipt_field: str = ""  # a field of a stream's frame that timelines mark as the receipt
    skip_cases: tuple[str, ...] = ()  # globs over the cases that are never played
    reference: Json = {}  # the dialect in which the reference gateway plays this profile
    models: dict[str, Json] = {}  # the facts that differ, by a glob over model names

    def with_facts(self, facts: Json) -> "Profile":
        return msgspec.convert(merge_facts(msgspec.to_builtins(self), facts), Profile)

    def meters(self, model: str) -> bool:
        """Whether answers carry quota fields. Those on the user's own provider key do not."""
        return not (self.unmetered_prefix and model.startswith(self.unmetered_prefix))

    def efforts_in(self, message: str) -> list[str]:
        """The reasoning efforts that a refusal's message names, in whatever language."""
        words = re.findall(r"[a-z_]+", message.lower())
        return [effort for effort in self.efforts if effort in words]


class Plugin(Struct, frozen=True):
    """A Python file that a profile names. Only its name and hash are stored, so a stored contract cannot run it."""

    name: str
    sha256: str


class PluginCode(Struct, frozen=True):
    """A plugin as it was read from a profile folder that the user named."""

    plugin: Plugin
    path: str
    source: bytes


class Overlay(Struct, frozen=True):
    """A custom profile's overlay. A finding that the document before it does not give is the overlay's."""

    document_before: Json
    clauses: dict[str, tuple[str, ...]]  # for each row that takes such findings, the rules that it takes them from


class Definition(Struct, frozen=True):
    """All that a contract is compiled from."""

    name: str
    profile: Profile
    ledger: tuple[Requirement, ...]
    document: Json
    vendor_document: Json | None = None
    protocol: str = DEFAULT.name
    others: "tuple[Definition, ...]" = ()  # the same profile on the other protocols
    extends: str = ""  # the nearest built-in ancestor of a custom profile
    dropped: tuple[str, ...] = ()
    overlays: tuple[Overlay, ...] = ()  # the oldest first
    plugins: tuple[Plugin, ...] = ()
