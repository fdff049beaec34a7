"""report.md, for a pull request or a job summary."""

from collections.abc import Iterator

from wireproof.report.result import Report, RuleResult
from wireproof.report.terminal import figures
from wireproof.report.text import code, prose

LIMIT = 60_000  # GitHub refuses longer comments
ICONS = {"conformant": "✅", "nonconformant": "❌", "incomplete": "⚠️", "fail": "❌", "warn": "⚠️"}


def _failure(report: Report, rule: RuleResult) -> Iterator[str]:
    waiver = report.gate.waived.get(rule.id)
    yield f"\n### {ICONS[rule.status]} {code(rule.id)} ({rule.level}, {rule.failed} failed)\n"
    yield f"{rule.says} ({prose(rule.cites)})" + (f" **Waived:** {prose(waiver)}" if waiver else "") + "\n"
    for example in rule.findings[:2]:
        place = f"{code(example.at)} in {code(example.source or 'the run')}"
        yield f"- At {place}: expected {code(example.expected)}, got {code(example.actual)}"
    yield f"\nFix: {rule.fix}"


def render(report: Report) -> str:
    lines = [
        f"## {ICONS[report.verdict]} wireproof: {report.verdict}\n",
        f"{code(report.title)} against {code(report.run.profile)}, {report.scope}, {prose(report.run.date)}.\n",
        f"Rules: {report.tally}. {', '.join(figures(report))}.\n",
    ]
    lines += [f"- {code(model.model)}: {model.verdict}" for model in report.models if len(report.models) > 1]
    notes = {
        "Narrowed": report.run.narrowed,
        "Unreadable": report.unreadable,
        "Incomplete": report.incomplete,
        "Waiver": report.gate.problems,
    }
    lines += [f"- **{label}:** {prose(note)}" for label, some in notes.items() for note in some[:10]]
    if report.client_faults:
        lines.append(f"- {report.client_faults} recorded requests break the contract, which is the client's fault.")
    for rule in report.with_status("fail", "warn"):
        fits = sum(map(len, lines)) < LIMIT - 20_000
        lines += _failure(report, rule) if fits else [f"\n{ICONS[rule.status]} {code(rule.id)}: see report.html"]
    if undecided := report.with_status("inconclusive", "untested"):
        lines += [
            f"\n<details><summary>Not decided ({len(undecided)})</summary>\n",
            "| Rule | Level | Why |",
            "|---|---|---|",
        ]
        lines += [f"| {code(rule.id)} | {rule.level} | {prose(rule.reason[:100])} |" for rule in undecided]
        lines.append("\n</details>")
    return "\n".join(lines) + "\n"
