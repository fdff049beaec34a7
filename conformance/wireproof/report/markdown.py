"""report.md, for a pull request or a job summary. The answers come first, and details fill the room that is left."""

from collections.abc import Iterable, Iterator

from wireproof.report import coverage, notes, speed, summary
from wireproof.report.result import Example, Report, RuleResult
from wireproof.report.terminal import some_of
from wireproof.report.text import code, prose

LIMIT = 60_000  # characters; GitHub refuses longer comments
SHOWN = 2  # findings for one rule
MOST_NOTES = 10  # under one label, and of causes
LONGEST_REASON = 200  # characters
ICONS = {"pass": "✅", "fail": "❌", "warn": "⚠️", "waived": "☑️", "neutral": "🔵"}
CUT = "Some details did not fit here. They are in report.html."


def render(report: Report) -> str:
    blocks = [_answer(report), _broken(report), _clients(report), _gaps(report), _background(report)]
    blocks += [_failure(report, rule) for rule in notes.rules_to_show(report)]
    blocks += [_translations(report), _undecided(report)]
    texts = [text for block in blocks if (text := "\n".join(block).strip())]
    kept, room = texts[:1], LIMIT - len(texts[0]) - len(CUT)
    for text in texts[1:]:
        if len(text) + len("\n\n") < room:
            kept.append(text)
            room -= len(text) + len("\n\n")
    return "\n\n".join(kept if kept == texts else [*kept, CUT]) + "\n"


def _table(title: str, headings: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
    """Nothing if there are no rows. The cells are Markdown already."""
    if lines := [f"| {' | '.join(row)} |" for row in rows]:
        yield from (f"{title}\n", f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *lines)


def _note(note: notes.Note) -> str:
    return f"- **{prose(note.label)}:** {prose(note.text)}"


def _answer(report: Report) -> Iterator[str]:
    headline = summary.headline(report)
    yield f"## {ICONS[headline.tone]} {headline.title}\n"
    yield f"**wireproof: {report.verdict}**, {report.scope}. {code(report.title)} against {code(report.run.profile)},"
    yield f"{prose(report.run.date)}. Rules: {report.tally}. {', '.join(summary.figures(report))}.\n"
    yield from map(_note, headline.causes[:MOST_NOTES])
    if more := headline.causes[MOST_NOTES:]:
        yield f"- and {len(more)} more, in report.html"
    yield from (f"- {code(name)}: {verdict}" for name, verdict in notes.verdicts_of_parts(report))
    if files := [code(file) for file, _ in summary.worst_files(report)]:
        yield f"- **{summary.files_label(report)}:** {some_of(files, ', ')}"
    if report.client_faults:
        yield f"- **The client's faults:** {summary.counted(report.client_faults, 'recorded request')}"


def _broken(report: Report) -> Iterator[str]:
    rows = []
    for rule in notes.rules_to_show(report):
        status, clients = summary.status_of(report, rule), ", ".join(summary.broken_clients(rule))
        rows.append([f"{ICONS[status]} {status}", code(rule.name), prose(summary.share_of(rule)), prose(clients)])
    return _table("### What is broken", ["Result", "Rule", "Exchanges", "Breaks"], rows)


def _clients(report: Report) -> Iterator[str]:
    rows = (
        [prose(coverage.client_name(report, each)), each.outcome.replace("_", " "), prose(some_of(each.reasons))]
        for each in coverage.tested_clients(report)
    )
    return _table("### Clients", ["Client", "Result", "Why"], rows)


def _gaps(report: Report) -> Iterator[str]:
    rows = (
        [prose(gap.reason[:LONGEST_REASON]), some_of([code(rule.name) for rule in gap.rules], ", ")]
        for gap in coverage.gaps_of(report)
    )
    return _table("### Must rules that were not decided", ["Why", "Rules"], rows)


def _background(report: Report) -> Iterator[str]:
    yield from map(_note, notes.background_of(report, MOST_NOTES))
    for each in report.speeds:
        yield _note(notes.Note(f"Speed of {notes.model_name(report, each.protocol, each.model)}", speed.in_words(each)))


def _failure(report: Report, rule: RuleResult) -> Iterator[str]:
    waiver = report.gate.waived.get(rule.name)
    yield f"### {ICONS[summary.status_of(report, rule)]} {code(rule.name)} ({rule.level}, {rule.failed} failed)\n"
    yield f"{rule.says} ({prose(rule.cites)})" + (f" **Waived:** {prose(waiver)}" if waiver else "") + "\n"
    for example in notes.leading_examples(report, rule)[:SHOWN]:
        yield from _finding(rule, example)
    if rule.id in report.run.passes_alone.get(rule.protocol, ()):
        yield f"- It {notes.PASSES_ALONE}."
    yield f"\nFix: {rule.fix}"


def _finding(rule: RuleResult, example: Example) -> Iterator[str]:
    place = f"{code(example.at)} in {code(example.source or 'the run')}"
    if example.caller:
        place += f", from {code(example.caller)}"
    if example.count > 1:
        place += f", and {example.count - 1} more like it"
    yield f"- At {place}: expected {code(example.expected)}, got {code(example.actual)}"
    if causes := summary.other_causes(rule, example):
        yield f"  - Also for: {prose(some_of(causes))}"
    for outcome, words in summary.harms_of(example):
        yield f"  - {outcome.replace('_', ' ').capitalize()}: {prose(words)}"


def _translations(report: Report) -> Iterator[str]:
    if table := [list(map(prose, row)) for row in notes.translation_table(report)]:
        yield from _table("### What survives translation", table[0], table[1:])


def _undecided(report: Report) -> Iterator[str]:
    if undecided := report.with_status("inconclusive", "untested"):
        rows = ([code(rule.name), rule.level, prose(rule.reason[:LONGEST_REASON])] for rule in undecided)
        title = f"<details><summary>Every rule that was not decided ({len(undecided)})</summary>"
        yield from _table(title, ["Rule", "Level", "Why"], rows)
        yield "\n</details>"
