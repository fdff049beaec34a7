"""The ledgers for a reader: `wireproof rules`, `wireproof explain` and docs/rules.md."""

import re
from collections.abc import Iterable
from itertools import groupby
from textwrap import fill
from typing import NamedTuple

from wireproof.clients.catalog import clients_on
from wireproof.clients.forecast import forecast_for_rule, was_measured
from wireproof.contract.definition import Requirement
from wireproof.contract.folders import BUILT_IN, lineage
from wireproof.contract.profile import load_definition
from wireproof.protocols import PROTOCOLS
from wireproof.report.text import line

WIDTH = 100
_INTRODUCTION = """\
# Rules

`wireproof rules --markdown` writes this page from the ledgers in `spec/`.
A broken **must** fails the run and a broken **should** warns. `wireproof explain RULE` gives the source.
A level by itself holds for every profile and protocol. Otherwise the brackets say where it holds."""
_STATES = {"breaks": "breaks", "at_risk": "is at risk"}
_TABLE_HEAD = "| Rule | Level | Requirement | Why clients care | Fix |\n|---|---|---|---|---|"


class Scope(NamedTuple):
    """One profile on one protocol."""

    profile: str
    protocol: str


class Ledgers(NamedTuple):
    scopes: list[Scope]
    rows: dict[str, dict[Scope, Requirement]]  # by id


def load(profile: str | None, protocols: Iterable[str] = ()) -> Ledgers:
    """One profile's rows, or else those of each built-in profile on the protocols that it has clauses for."""
    wanted = [name for name in PROTOCOLS if name in protocols] or list(PROTOCOLS)
    if profile:
        definitions = [load_definition(profile, protocol) for protocol in wanted]
    else:
        definitions = [load_definition(name, protocol) for protocol in wanted for name in _profiles_for(protocol)]
    ledgers = Ledgers([], {})
    for definition in definitions:
        scope = Scope(definition.name, definition.protocol)
        ledgers.scopes.append(scope)
        for row in definition.ledger:
            ledgers.rows.setdefault(row.id, {})[scope] = row
    return Ledgers(ledgers.scopes, dict(sorted(ledgers.rows.items())))


def _profiles_for(protocol: str) -> list[str]:
    """The protocol's conventions, and then each vendor with a folder for it."""
    names = [name for name in BUILT_IN if any(folder.is_dir() for folder in lineage(name)[-1].folders_for(protocol))]
    return list(dict.fromkeys([PROTOCOLS[protocol].conventions, *names]))


def _where(scopes: list[Scope], every: list[Scope]) -> str:
    """A list of protocols, and of "PROFILE on PROTOCOL" where it holds for only some of a protocol's profiles."""
    whole, partial = [], []
    for protocol, group in groupby(scopes, key=lambda scope: scope.protocol):
        profiles = [scope.profile for scope in group]
        if len(profiles) == sum(scope.protocol == protocol for scope in every):
            whole.append(protocol)
        else:
            partial.append(f"{' and '.join(profiles)} on {protocol}")
    return ", ".join(whole + partial)


def _scopes_by(field: str, rows: dict[Scope, Requirement]) -> dict[str, list[Scope]]:
    """The scopes that have each value of one of a row's fields."""
    scopes: dict[str, list[Scope]] = {}
    for scope, row in rows.items():
        scopes.setdefault(getattr(row, field), []).append(scope)
    return scopes


def _levels(rows: dict[Scope, Requirement], every: list[Scope]) -> str:
    by_level = _scopes_by("level", rows)
    if list(by_level.values()) == [every]:
        return next(iter(by_level))
    return ", ".join(f"{level} ({_where(scopes, every)})" for level, scopes in by_level.items())


def listing(ledgers: Ledgers) -> str:
    lines = []
    for name, rows in ledgers.rows.items():
        if rules := {scope: row for scope, row in rows.items() if row.is_rule}:
            says = next(iter(rules.values())).says
            lines.append(line(f"{name:<33} {_levels(rules, ledgers.scopes)}: {says}"))
    return "\n".join(lines)


def explanation(name: str, ledgers: Ledgers) -> str:
    """Each version of a row with its source, and then the details, each once."""
    rows, lines = ledgers.rows[name], [name]
    versions: dict[tuple[str, str, str], list[Scope]] = {}
    for scope, row in rows.items():
        versions.setdefault((row.level, row.says, f"{row.source}: {row.place} ({row.basis})"), []).append(scope)
    for (level, says, source), scopes in versions.items():
        lines += ["", f"{level} in {_where(scopes, ledgers.scopes)}: {says}", f"Source: {source}"]
    details: dict[tuple[str, str], list[Scope]] = {}
    for scope, row in rows.items():
        for label, text in _details(row).items():
            details.setdefault((label, text), []).append(scope)
    lines.append("")
    for (label, text), scopes in details.items():
        limit = "" if len(scopes) == len(rows) else f" ({_where(scopes, ledgers.scopes)})"
        lines.append(f"{label}{limit}: {text}")
    for protocol in dict.fromkeys(scope.protocol for scope, row in rows.items() if row.is_rule):
        lines += ["", *_harms(name, protocol)]
    return "\n".join(fill(line(text), WIDTH, subsequent_indent="  ") for text in lines)


def _harms(rule: str, protocol: str) -> list[str]:
    """What a breach of the rule does to each client. The effect of one finding may be milder, or surer."""
    lines, unharmed = [], []
    for client in clients_on(protocol):
        if forecast := forecast_for_rule(protocol, client, rule):
            source = ", by its documentation" if client.basis == "documented" else ""
            lines.append(f"- {client.id} {_STATES[forecast.outcome]}{source}: it {forecast.how}")
        elif was_measured(protocol, client, rule):
            unharmed.append(client.id)
    if unharmed:
        lines.append(f"- no harm was seen in {', '.join(unharmed)}")
    if not lines:
        return [f"Real clients on {protocol}: none of the measured requests met a breach."]
    return [f"Real clients on {protocol}:", *lines]


def _details(row: Requirement) -> dict[str, str]:
    details = {
        "Why clients care": row.why,
        "How to fix it": row.fix,
        "Needs": row.needs,
        "Models": row.model_scope,
        "Judged only when": row.when,
        "Checked by": ", ".join(row.rules),
        "Not checked": row.unseen,
    }
    return {label: text for label, text in details.items() if text}


def reference(ledgers: Ledgers) -> str:
    """A Markdown table for each subject, which is the part of an id before the first dot."""
    sections = [_INTRODUCTION]
    for subject, names in groupby(ledgers.rows, key=lambda name: name.partition(".")[0]):
        rows = [_table_row(name, ledgers) for name in names]
        sections += [f"## {_cell(subject)}", "\n".join([_TABLE_HEAD, *rows])]
    return "\n\n".join(sections)


def _table_row(name: str, ledgers: Ledgers) -> str:
    rows = ledgers.rows[name]
    first = next(iter(rows.values()))
    _, *rewordings = _scopes_by("says", rows).items()
    says = [first.says, *(f"In {_where(scopes, ledgers.scopes)}: {text}" for text, scopes in rewordings)]
    says += [
        f"In {_where(scopes, ledgers.scopes)}, it is {_as_code(limit)}."
        for limit, scopes in _scopes_by("model_scope", rows).items()
        if limit
    ]
    cells = [f"`{name}`", _levels(rows, ledgers.scopes), " ".join(says), _reason(first), first.fix]
    return f"| {' | '.join(map(_cell, cells))} |"


def _as_code(text: str) -> str:
    """Markdown would read the stars of a glob as emphasis."""
    return re.sub(r"[^\s,]*\*[^\s,]*", r"`\g<0>`", text)


def _reason(row: Requirement) -> str:
    if row.unseen:
        return f"Not checked. {row.unseen}"
    if row.rules and not row.why:
        return f"Checked by {', '.join(row.rules)}."
    return row.why


def _cell(markdown: str) -> str:
    """A ledger's text may have code spans, but it cannot end a cell or open a tag."""
    parts = re.split(r"(`[^`]*`)", line(markdown).replace("|", "\\|"))
    return "".join(part if re.fullmatch("`.*`", part) else part.replace("<", "&lt;") for part in parts)
