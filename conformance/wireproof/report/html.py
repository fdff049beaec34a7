"""The pages, each one offline file. Jinja escapes everything, and a CSP allows only our own script."""

import base64
import hashlib
import re
from collections import Counter
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, get_args

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from wireproof.errors import InputError
from wireproof.report import cards, compare, coverage, notes, panes, summary
from wireproof.report.cards import FindingView
from wireproof.report.matrix import Matrix, column_of
from wireproof.report.result import FULL_RUN, MarkKind, Report, qualified
from wireproof.report.speed import duration, in_words
from wireproof.report.text import block

TEMPLATES = Path(__file__).parent / "templates"
ROOM = 3_400_000  # bytes of a page for its failing files and then for evidence
KEPT_FOR_EXCERPTS = 400_000  # the last bytes of that room take no whole exchange
WORDS = {
    "fail": "Failed",
    "warn": "Warning",
    "waived": "Waived",
    "inconclusive": "Inconclusive",
    "partly": "Partly tested",
    "untested": "Not tested",
    "pass": "Passed",
    "at_risk": "At risk",
    "unbroken": "Nothing broken",
}
_COMPARISON = b'<section class="panel" id="runs">'
KIND_NAMES = {"done": "end", "other": "structure"}


def _inert(value: Any) -> Any:
    return block(value) if type(value) is str else value


def _sentence(text: str) -> Markup:
    """A ledger's sentence, with what it puts between backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(block(text)))))


def _verdict_within(verdict: str, report: Report) -> str:
    """Only a full run can show that a gateway conforms."""
    return "unbroken" if verdict == "conformant" and report.scope != FULL_RUN else verdict


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # a template is compiled for one use, which the optimiser only makes slower
    )
    script, style = ((TEMPLATES / name).read_text(encoding="utf-8") for name in ("report.js", "report.css"))
    environment.filters |= {
        "sentence": _sentence,
        "duration": duration,
        "counted": summary.counted,
        "in_words": in_words,
        "within": _verdict_within,
        "kind_name": lambda kind: KIND_NAMES.get(kind, kind),
        "word": lambda status: WORDS.get(status, status.capitalize()),
    }
    environment.globals.update(
        script=Markup(script),
        style=Markup(style),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        summary=summary,
        coverage=coverage,
        notes=notes,
        kinds=get_args(MarkKind),
        qualified=qualified,
        ticks=panes.ticks,
        file_anchor=cards.file_anchor,
        sources_that_fit=cards.sources_that_fit,
    )
    return environment


def _add_evidence(groups: list[list[FindingView]], room: int) -> None:
    """Every rule's first finding gets its evidence before any rule's second, for as long as there is room."""
    for finding in chain.from_iterable(zip_longest(*groups)):
        if finding and finding.sides and room > 0:
            template = _environment().get_template("evidence.html")
            markup = template.render(finding=finding, has_room=room > KEPT_FOR_EXCERPTS)
            finding.evidence = Markup(markup)
            room -= len(markup.encode())


def render(report: Report) -> str:
    rule_cards, client_findings = cards.cards_of(report), cards.client_findings(report)
    files = list(cards.files_that_fit(report))
    room = ROOM - sum(cards.cost_of_file(*file) for file in files)
    _add_evidence([*(card.findings for card in rule_cards), client_findings], room)
    statuses = {rule.name: coverage.overall_status(report, rule) for rule in report.rules}
    counts = Counter(statuses.values())
    template = _environment().get_template("report.html")
    return template.render(
        report=report,
        headline=summary.headline(report),
        cards=rule_cards,
        broken=rule_cards[: len(notes.rules_to_show(report))],
        client_findings=client_findings,
        files=files,
        gaps=coverage.gaps_of(report),
        statuses=statuses,
        counts={status: counts[status] for status in WORDS if counts[status]},
    )


def render_matrix(table: Matrix) -> str:
    return _environment().get_template("matrix.html").render(table=table)


def render_diff(changes: compare.Diff) -> str:
    sections = {}
    for title, some in changes.sections.items():
        report = changes.new if title in compare.OF_NEW_RUN else changes.old
        sections[title] = [_card_of_change(report, title, change) for change in some]
    table = Matrix([column_of(changes.old, "Old"), column_of(changes.new, "New")], [])
    _add_evidence([card.findings for some in sections.values() for card in some], ROOM)
    return _environment().get_template("diff.html").render(diff=changes, sections=sections, table=table)


def _card_of_change(report: Report, section: str, change: compare.Change) -> cards.Card:
    anchor = "/".join(filter(None, [section.lower(), change.rule.name, change.model])).replace(" ", "-")
    card = cards.card_of(report, change.rule, anchor, [example for example in change.examples if example.at])
    card.status, card.model = compare.STATUSES[section], change.model
    return card


def write(path: Path, page: str) -> None:
    """Write a comparison. It may replace an earlier one, but no other file."""
    if path.is_file() and path.stat().st_size and _COMPARISON not in path.read_bytes():
        raise InputError(f"{path} is not an earlier comparison, and would be overwritten; give another --html")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(page.encode())
