"""The answers that every report leads with: the gate's result and its cause, and what is broken for whom."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from wireproof.report.notes import Note, causes_of
from wireproof.report.result import FULL_RUN, Example, Report, RuleResult
from wireproof.report.text import plural

Tone = Literal["pass", "fail", "warn", "neutral"]
BROKEN = 1  # the exit code
FEW_CAUSES, GENERAL_SHARE = 3, 0.4


class Headline(NamedTuple):
    """Its tone is `pass` only for a certificate."""

    tone: Tone
    title: str
    causes: list[Note]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {plural(noun, count)}"


def headline(report: Report) -> Headline:
    causes = causes_of(report)
    if report.gate.exit_code:
        tone: Tone = "fail" if report.gate.exit_code == BROKEN else "warn"
        return Headline(tone, f"Gate failed: {', and '.join(_why_gate_failed(report))}", causes)
    if report.verdict == "nonconformant":
        return Headline("warn", "Gate passed: nonconformant, but every failure is waived", causes)
    if report.scope != FULL_RUN:
        return Headline("neutral", f"Gate passed: no must rule is broken in this {report.scope}", causes)
    if report.run.weakened:
        return Headline("neutral", "Gate passed: conformant with a profile that drops or lowers rules", causes)
    return Headline("pass", "Gate passed: conformant in a full run", causes)


def _why_gate_failed(report: Report) -> Iterator[str]:
    gate = report.gate
    levels = [rule.level for rule in report.rules if rule.name in gate.failing]
    if musts := levels.count("must"):
        yield f"{counted(musts, 'must rule')} {_is(musts)} broken"
    if shoulds := levels.count("should"):
        yield f"{counted(shoulds, 'should rule')} {_is(shoulds)} broken while warnings count as failures"
    if gate.problems:
        yield f"{counted(len(gate.problems), 'waiver')} {_is(len(gate.problems))} expired or stale"
    if unready := len(gate.client_problems):
        yield f"{counted(unready, 'required client')} {_is(unready)} not shown to work"
    if report.unreadable:
        yield "some input could not be read"
    elif report.incomplete:
        yield "the run is incomplete"


def _is(count: int) -> str:
    return "is" if count == 1 else "are"


def status_of(report: Report, rule: RuleResult) -> str:
    """As `rule.status`, after the gate: `waived`, or `fail` for whatever fails it."""
    if rule.name in report.gate.failing:
        return "fail"
    return "waived" if rule.name in report.gate.waived else rule.status


def share_of(rule: RuleResult) -> str:
    """On how many exchanges it failed, or why that is not known."""
    return f"{rule.failed} of {rule.failed + rule.passed + rule.undecided}" if rule.failed else rule.reason


def in_one_line(example: Example) -> str:
    return f"At {example.at}: expected {example.expected}; actual: {example.actual}"


def other_causes(rule: RuleResult, example: Example) -> list[str]:
    """What the other requests with a like finding tried. These may be separate faults.

    There are none to name if many kinds of request fail, and these are a large part of all.
    """
    alike = [each for each in rule.sightings if (each.place, each.kind) == (example.place, example.kind)]
    causes = dict.fromkeys(each.request.cause for each in alike if each.blocked_by == example.blocked_by)
    others = [cause for cause in causes if cause and cause != example.cause]
    is_general = len(others) > FEW_CAUSES and example.count > GENERAL_SHARE * (rule.failed + rule.passed)
    return [] if is_general else others


def harms_of(example: Example) -> list[tuple[str, str]]:
    """`breaks` or `at_risk`, with a phrase for the clients that suffer alike. Those that break come first."""
    clients: dict[tuple[str, str], list[str]] = {}
    for harm in sorted(example.harms, key=lambda harm: harm.outcome != "breaks"):
        clients.setdefault((harm.outcome, harm.how), []).append(harm.client)
    return [(outcome, f"{', '.join(names)}: {how}") for (outcome, how), names in clients.items()]


def broken_clients(rule: RuleResult) -> list[str]:
    harms = (harm for example in rule.findings for harm in example.harms)
    return list(dict.fromkeys(harm.client for harm in harms if harm.outcome == "breaks"))


def worst_files(report: Report) -> list[tuple[str, dict[str, int]]]:
    """The failing files with their counts by rule: first those that break the most must rules."""
    musts = {rule.name for rule in report.with_status("fail")}
    return sorted(report.failing_files.items(), key=lambda entry: -len(musts.intersection(entry[1])))


def files_label(report: Report) -> str:
    return "Failing files" if report.gate.failing else "Files with findings"


def figures(report: Report) -> Iterator[str]:
    """Scripts read these, so the numbers have no commas."""
    yield f"{report.exchanges} {plural('exchange', report.exchanges)} judged"
    if report.passed_over:
        yield f"{report.passed_over} passed over"
    if spend := report.spend:
        yield f"{spend.completions} {plural('completion', spend.completions)}"
        yield f"{spend.prompt_tokens} prompt and {spend.output_tokens} output tokens"
