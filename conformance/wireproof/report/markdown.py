"""report.md, for a pull request or a job summary."""

from collections.abc import Iterator

from wireproof.report.notes import (
    PASSES_ALONE,
    leading_examples,
    notes_of,
    rules_to_show,
    translation_table,
    verdicts_of_parts,
)
from wireproof.report.result import Report, RuleResult
from wireproof.report.terminal import figures
from wireproof.report.text import code, prose

LIMIT = 60_000  # GitHub refuses longer comments
SHOWN = 2  # findings for one rule
MOST_NOTES = 10  # under one label
ICONS = {"conformant": "✅", "nonconformant": "❌", "incomplete": "⚠️", "must": "❌", "should": "⚠️"}


def _failure(report: Report, rule: RuleResult) -> Iterator[str]:
    waiver = report.gate.waived.get(rule.name)
    yield f"\n### {ICONS[rule.level]} {code(rule.name)} ({rule.level}, {rule.failed} failed)\n"
    yield f"{rule.says} ({prose(rule.cites)})" + (f" **Waived:** {prose(waiver)}" if waiver else "") + "\n"
    for example in leading_examples(report, rule)[:SHOWN]:
        place = f"{code(example.at)} in {code(example.source or 'the run')}"
        if example.caller:
            place += f", from {code(example.caller)}"
        yield f"- At {place}: expected {code(example.expected)}, got {code(example.actual)}"
    if rule.id in report.run.passes_alone.get(rule.protocol, ()):
        yield f"- It {PASSES_ALONE}."
    yield f"\nFix: {rule.fix}"


def _translations(report: Report) -> list[str]:
    if not (table := translation_table(report)):
        return []
    headings, *rows = (f"| {' | '.join(map(prose, row))} |" for row in table)
    return ["\n### What survives translation\n", headings, "|---" * len(table[0]) + "|", *rows]


def render(report: Report) -> str:
    lines = [
        f"## {ICONS[report.verdict]} wireproof: {report.verdict}\n",
        f"{code(report.title)} against {code(report.run.profile)}, {report.scope}, {prose(report.run.date)}.\n",
        f"Rules: {report.tally}. {', '.join(figures(report))}.\n",
    ]
    lines += [f"- {code(name)}: {verdict}" for name, verdict in verdicts_of_parts(report)]
    lines += [f"- **{prose(note.label)}:** {prose(note.text)}" for note in notes_of(report, MOST_NOTES)]
    if report.client_faults:
        lines.append(f"- {report.client_faults} recorded requests break the contract, which is the client's fault.")
    for rule in rules_to_show(report):
        fits = sum(map(len, lines)) < LIMIT - 20_000
        lines += _failure(report, rule) if fits else [f"\n{ICONS[rule.level]} {code(rule.name)}: see report.html"]
    lines += _translations(report)
    if undecided := report.with_status("inconclusive", "untested"):
        lines += [
            f"\n<details><summary>Not decided ({len(undecided)})</summary>\n",
            "| Rule | Level | Why |",
            "|---|---|---|",
        ]
        lines += [f"| {code(rule.name)} | {rule.level} | {prose(rule.reason[:100])} |" for rule in undecided]
        lines.append("\n</details>")
    return "\n".join(lines) + "\n"
