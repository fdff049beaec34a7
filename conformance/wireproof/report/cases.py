"""The report as test cases, for junit.xml and Allure: one for each rule, and one for the run itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from click import unstyle

from wireproof.report.notes import notes_of
from wireproof.report.result import Report, RuleResult
from wireproof.report.terminal import rule_lines
from wireproof.report.text import line

PROBLEMS_NAMED = 3  # in the one-line message


@dataclass(frozen=True)
class Case:
    name: str
    status: Literal["passed", "failed", "broken", "skipped"]
    message: str = ""
    details: str = ""
    rule: RuleResult | None = None

    @property
    def group(self) -> str:
        """The subject, such as `stream`, or `responses:stream` on another protocol than the default."""
        return self.name.partition(".")[0]


def cases_of(report: Report) -> Iterator[Case]:
    """They agree with the gate: a waived rule is skipped, and a warning fails only where the gate does."""
    yield _case_of_run(report)
    for rule in report.rules:
        yield _case_of_rule(report, rule)


def _case_of_run(report: Report) -> Case:
    gate = report.gate
    problems = [
        line(problem) for problem in report.unreadable + report.incomplete + gate.problems + gate.client_problems
    ]
    details = "\n".join(line(str(note)) for note in notes_of(report))
    return Case("run.complete", "broken" if problems else "passed", "; ".join(problems[:PROBLEMS_NAMED]), details)


def _case_of_rule(report: Report, rule: RuleResult) -> Case:
    fails_gate = rule.name in report.gate.failing
    if not (fails_gate or rule.outcome == "fail"):
        return Case(rule.name, "passed" if rule.outcome == "pass" else "skipped", line(rule.reason), rule=rule)
    details = unstyle("\n".join(rule_lines(report, rule)))
    if fails_gate:
        return Case(rule.name, "failed", line(rule.says), details, rule)
    if reason := report.gate.waived.get(rule.name):
        return Case(rule.name, "skipped", line(f"waived: {reason}"), details, rule)
    return Case(rule.name, "passed", line(rule.says), details, rule)
