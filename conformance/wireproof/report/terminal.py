"""The report for a person at a terminal. click drops the colours where there is none."""

from collections import defaultdict
from collections.abc import Iterator
from textwrap import fill

from click import style

from wireproof.report.notes import PASSES_ALONE, leading_examples, notes_of, rules_to_show, verdicts_of_parts
from wireproof.report.result import Example, Report, RuleResult, Translation
from wireproof.report.text import line

SHOWN = 2  # findings for one rule
MOST_NOTES = 50  # under one label
LONGEST_CURL = 1500  # characters
TONES = {"error": "red", "warning": "yellow", "info": None}
COLOURS = {"conformant": "green", "nonconformant": "red", "incomplete": "yellow", "fail": "red", "warn": "yellow"}


def finding_lines(example: Example) -> Iterator[str]:
    where = ", ".join(filter(None, [example.model, example.case, example.caller, example.source]))
    alike = f" and {example.count - 1} more like it" if example.count > 1 else ""
    yield line(f"  at        {example.at}" + (f"  ({where}{alike})" if where else ""))
    yield line(f"  expected  {example.expected}")
    yield line(f"  actual    {example.actual}")


def rule_lines(report: Report, rule: RuleResult) -> Iterator[str]:
    """A failed rule: its clause, a few findings, and a curl line for the first."""
    is_waived = rule.name in report.gate.waived and rule.name not in report.gate.failing
    severity = "fail" if rule.level == "must" else "warn"
    label = style("WAIVED" if is_waived else severity.upper(), fg=COLOURS[severity], bold=True)
    share = f"{rule.failed} of {rule.failed + rule.passed + rule.undecided}"
    yield f"{label} {style(rule.name, bold=True)}  ({share if rule.failed else rule.reason})"
    yield line(f"  {rule.says}")
    waiver = f"; waived: {report.gate.waived[rule.name]}" if is_waived else ""
    yield style(line(f"  {rule.level}: {rule.cites}{waiver}"), dim=True)
    examples = leading_examples(report, rule)
    for number, example in enumerate(examples[:SHOWN]):
        yield from finding_lines(example)
        if example.blocked_by:
            yield f"  This may be only a symptom of {', '.join(example.blocked_by)}, which is waived or ignored."
        if number == 0:
            yield from _how_to_repeat(report, rule, example)
    if len(examples) > SHOWN:
        yield f"  {len(examples) - SHOWN} more kinds of finding are in the report."


def _how_to_repeat(report: Report, rule: RuleResult, example: Example) -> Iterator[str]:
    if rule.id in report.run.passes_alone.get(rule.protocol, ()):
        yield f"  It {PASSES_ALONE}."
    elif example.exhibit is not None and (command := report.exhibits[example.exhibit].curl):
        yield f"  {command}" if len(command) < LONGEST_CURL else "  (the curl line is long: see report.html)"


def render(report: Report, folder: str = "") -> str:
    lines = []
    for rule in reversed(rules_to_show(report)):  # the worst ends up nearest the verdict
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
    lines += [line(_translation_line(each)) for each in report.translations]
    lines += [style(line(str(note)), fg=TONES[note.tone]) for note in notes_of(report, MOST_NOTES)]
    lines += [f"{line(name)}: {style(verdict, fg=COLOURS[verdict])}" for name, verdict in verdicts_of_parts(report)]
    verdict = style(report.verdict.upper(), fg=COLOURS[report.verdict], bold=True)
    lines.append(
        f"{verdict}  {line(report.run.profile)}, {report.scope}" + (f": {report.tally}" if report.exchanges else "")
    )
    lines.append(", ".join(figures(report)) + (f". Report: {line(folder)}" if folder else ""))
    return "\n".join(lines)


def _translation_line(translation: Translation) -> str:
    parts = []
    for outcome in ("lost", "refused"):
        if subjects := [subject for subject, own in translation.subjects.items() if own == outcome]:
            parts.append(f"{outcome} {', '.join(subjects)}")
    return f"From {translation.name}: {'; '.join(parts) or 'all that was tried is kept'}"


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
