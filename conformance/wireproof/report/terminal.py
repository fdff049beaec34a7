"""The report for a person at a terminal. click drops the colours where there is none."""

from collections import defaultdict
from collections.abc import Iterator
from textwrap import fill

from click import style

from wireproof.report.result import Example, Report, RuleResult
from wireproof.report.text import line

SHOWN = 2  # findings for one rule
COLOURS = {"conformant": "green", "nonconformant": "red", "incomplete": "yellow", "fail": "red", "warn": "yellow"}


def finding_lines(example: Example) -> Iterator[str]:
    where = ", ".join(filter(None, [example.model, example.case, example.source]))
    yield line(f"  at        {example.at}" + (f"  ({where})" if where else ""))
    yield line(f"  expected  {example.expected}")
    yield line(f"  actual    {example.actual}")


def rule_lines(report: Report, rule: RuleResult) -> Iterator[str]:
    """A failed rule: its clause, a few findings, and a curl line for the first."""
    waiver = report.gate.waived.get(rule.id)
    label = style("WAIVED" if waiver else rule.status.upper(), fg=COLOURS[rule.status], bold=True)
    yield f"{label} {style(rule.id, bold=True)}  ({rule.failed} of {rule.failed + rule.passed + rule.undecided})"
    yield line(f"  {rule.says}")
    yield style(line(f"  {rule.level}: {rule.cites}" + (f"; waived: {waiver}" if waiver else "")), dim=True)

    def curl(example: Example) -> str:
        return "" if example.exhibit is None else report.exhibits[example.exhibit].curl

    distinct: dict[tuple[str, str], Example] = {}
    for example in sorted(rule.findings, key=lambda example: len(curl(example))):  # the simplest request first
        distinct.setdefault((example.expected, example.actual), example)
    for number, example in enumerate(list(distinct.values())[:SHOWN]):
        yield from finding_lines(example)
        if number == 0 and (command := curl(example)):
            yield f"  {command}" if len(command) < 1500 else "  (the curl line is long: see report.html)"


def render(report: Report, folder: str = "") -> str:
    lines = []
    for rule in report.with_status("warn", "fail"):  # the worst ends up nearest the verdict
        lines += [*rule_lines(report, rule), ""]
    if report.client_faults:
        lines.append(f"{report.client_faults} of the recorded requests break the contract. That is the client's fault:")
        lines += [*(text for example in report.client_examples[:1] for text in finding_lines(example)), ""]
    if report.run.mode == "run" and report.run.features and not report.run.narrowed and not report.run.stopped:
        lines += _untested(report)
    if report.spend and report.spend.spent_on_reasoning:
        lines.append(
            f"{report.spend.spent_on_reasoning} completions spent their whole cap on reasoning, which is legal."
        )
    lines += [style(line(f"unreadable: {problem}"), fg="red") for problem in report.unreadable]
    lines += [style(line(f"incomplete: {problem}"), fg="yellow") for problem in report.incomplete]
    lines += [style(line(f"waiver: {problem}"), fg="red") for problem in report.gate.problems]
    if len(report.models) > 1:
        lines += [f"{line(model.model)}: {style(model.verdict, fg=COLOURS[model.verdict])}" for model in report.models]
    verdict = style(report.verdict.upper(), fg=COLOURS[report.verdict], bold=True)
    lines.append(
        f"{verdict}  {line(report.run.profile)}, {report.scope}" + (f": {report.tally}" if report.exchanges else "")
    )
    lines.append(", ".join(figures(report)) + (f". Report: {line(folder)}" if folder else ""))
    return "\n".join(lines)


def figures(report: Report) -> Iterator[str]:
    yield f"{report.exchanges} exchanges judged"
    if report.passed_over:
        yield f"{report.passed_over} passed over"
    if spend := report.spend:
        yield f"{spend.completions} completions"
        yield f"{spend.prompt_tokens} prompt and {spend.output_tokens} output tokens"


def _untested(report: Report) -> list[str]:
    by_reason = defaultdict(list)
    for rule in report.with_status("untested"):
        by_reason[rule.reason].append(rule.id)
    lacking = [reason.removeprefix("needs ") for reason in by_reason if reason.startswith("needs ")]
    if not lacking:
        return []
    return [style(fill(f"Not tested without: {'; '.join(lacking)}.", 110, subsequent_indent="  "), dim=True), ""]
