"""The report for a person at a terminal, who sees its last lines first. click drops the colours where there is none."""

from collections.abc import Iterator
from textwrap import shorten

from click import style

from wireproof.report import coverage, notes, speed, summary
from wireproof.report.result import Example, Report, RuleResult, Translation
from wireproof.report.text import line

SHOWN = 2  # findings for one rule
MOST_NOTES = 50  # under one label
MOST_NAMED = 3  # causes, files or reasons in one line
LONGEST_CURL, LONGEST_SENTENCE = 1500, 80  # characters
TONES = {"error": "red", "warning": "yellow", "info": None}
COLOURS = {
    **dict.fromkeys(["pass", "conformant", "works"], "green"),
    **dict.fromkeys(["fail", "nonconformant", "breaks"], "red"),
    **dict.fromkeys(["warn", "incomplete", "at_risk"], "yellow"),
    "waived": "magenta",
    "neutral": "blue",
}


def some_of(names: list[str], separator: str = "; ") -> str:
    more = [f"and {len(names) - MOST_NAMED} more"] if len(names) > MOST_NAMED else []
    return separator.join(names[:MOST_NAMED] + more)


def finding_lines(example: Example) -> Iterator[str]:
    where = ", ".join(filter(None, [example.model, example.case, example.caller, example.source]))
    alike = f" and {example.count - 1} more like it" if example.count > 1 else ""
    yield line(f"  at        {example.at}" + (f"  ({where}{alike})" if where else ""))
    yield line(f"  expected  {example.expected}")
    yield line(f"  actual    {example.actual}")
    harms = summary.harms_of(example)
    for outcome in dict.fromkeys(outcome for outcome, _ in harms):
        yield line(f"  {outcome.replace('_', ' '):<10}{some_of([words for own, words in harms if own == outcome])}")


def _label(report: Report, rule: RuleResult) -> str:
    status = summary.status_of(report, rule)
    return f"{style(status.upper(), fg=COLOURS[status], bold=True)} {style(rule.name, bold=True)}"


def rule_lines(report: Report, rule: RuleResult) -> Iterator[str]:
    """A failed rule: its clause, a few findings, and a curl line for the first."""
    yield f"{_label(report, rule)}  ({line(summary.share_of(rule))})"
    yield line(f"  {rule.says}")
    waiver = f"; waived: {report.gate.waived[rule.name]}" if summary.status_of(report, rule) == "waived" else ""
    yield style(line(f"  {rule.level}: {rule.cites}{waiver}"), dim=True)
    examples = notes.leading_examples(report, rule)
    for number, example in enumerate(examples[:SHOWN]):
        yield from finding_lines(example)
        if causes := summary.other_causes(rule, example):
            yield line(f"  also for  {some_of(causes)}")
        if example.blocked_by:
            yield f"  This may be only a symptom of {', '.join(example.blocked_by)}, which is waived or ignored."
        if number == 0:
            yield from _how_to_repeat(report, rule, example)
    if len(examples) > SHOWN:
        yield f"  {len(examples) - SHOWN} more kinds of finding are in the report."


def _how_to_repeat(report: Report, rule: RuleResult, example: Example) -> Iterator[str]:
    if rule.id in report.run.passes_alone.get(rule.protocol, ()):
        yield f"  It {notes.PASSES_ALONE}."
    elif example.exhibit is not None and (shown := report.exhibits[example.exhibit]).curl:
        is_long = shown.long_request or len(shown.curl) > LONGEST_CURL
        yield "  (the curl line is long: see report.html)" if is_long else f"  {shown.curl}"


def render(report: Report, folder: str = "") -> str:
    headline = summary.headline(report)
    blocks = [list(rule_lines(report, rule)) for rule in reversed(notes.rules_to_show(report))]
    blocks += [list(_client_faults(report)), list(_background(report))]
    blocks.append([*_broken(report), *_clients(report), *_answer(report, headline, folder)])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _client_faults(report: Report) -> Iterator[str]:
    if report.client_faults:
        yield f"{report.client_faults} of the recorded requests break the contract. That is the client's fault:"
        yield from (text for example in report.client_examples[:1] for text in finding_lines(example))


def _background(report: Report) -> Iterator[str]:
    yield from (style(line(str(note)), fg=TONES[note.tone]) for note in notes.background_of(report, MOST_NOTES))
    yield from (line(_translation_line(each)) for each in report.translations)
    for each in report.speeds:
        yield line(f"Speed of {notes.model_name(report, each.protocol, each.model)}: {speed.in_words(each)}")
    for client in coverage.tested_clients(report):
        if client.outcome in ("breaks", "at_risk") and not client.rules:  # no finding above explains it
            yield line(f"Client {coverage.client_name(report, client)}: {some_of(client.reasons)}")
    if gaps := coverage.gaps_of(report):
        yield f"{summary.counted(coverage.count_rules(gaps), 'must rule')} not decided:"
        yield from (style(line(f"  {len(gap.rules):>3}  {gap.reason}"), dim=True) for gap in gaps[:MOST_NAMED])
        if rest := gaps[MOST_NAMED:]:
            yield style(f"  {coverage.count_rules(rest):>3}  for other reasons, which the report gives", dim=True)


def _translation_line(translation: Translation) -> str:
    parts = []
    for outcome in ("lost", "refused"):
        if subjects := [subject for subject, own in translation.subjects.items() if own == outcome]:
            parts.append(f"{outcome} {', '.join(subjects)}")
    return f"From {translation.name}: {'; '.join(parts) or 'all that was tried is kept'}"


def _clients(report: Report) -> Iterator[str]:
    for outcome, label in coverage.CLIENT_LABELS.items():
        if names := coverage.client_names(report, outcome):
            yield f"{style(label, fg=COLOURS.get(outcome))}: {line(', '.join(names))}"


def _broken(report: Report) -> Iterator[str]:
    for rule in reversed(notes.rules_to_show(report)):
        yield f"{_label(report, rule)}  {shorten(line(rule.says), LONGEST_SENTENCE, placeholder='…')}"
    if files := [file for file, _ in summary.worst_files(report)]:
        yield line(f"{summary.files_label(report)}: {some_of(files, ', ')}")
    if report.client_faults:
        yield f"The client's faults: {summary.counted(report.client_faults, 'recorded request')}"


def _answer(report: Report, headline: summary.Headline, folder: str) -> Iterator[str]:
    colours = COLOURS | {"conformant": COLOURS["pass" if headline.tone == "pass" else "neutral"]}
    yield from (f"{line(name)}: {style(own, fg=colours[own])}" for name, own in notes.verdicts_of_parts(report))
    yield from (style(line(str(note)), fg=TONES[note.tone]) for note in reversed(headline.causes))
    yield style(f"{headline.title} (exit code {report.gate.exit_code})", fg=COLOURS[headline.tone], bold=True)
    verdict = style(report.verdict.upper(), fg=colours[report.verdict], bold=True)
    tally = f": {report.tally}" if report.exchanges else ""
    yield f"{verdict}  {line(report.run.profile)}, {report.scope}{tally}"
    yield ", ".join(summary.figures(report)) + (f". Report: {line(folder)}" if folder else "")
