"""The report as test cases, for junit.xml and Allure: one for each rule, and one for the run itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from click import unstyle

from wireproof.report.result import Report, RuleResult
from wireproof.report.terminal import rule_lines
from wireproof.report.text import line


@dataclass(frozen=True)
class Case:
    name: str
    status: Literal["passed", "failed", "broken", "skipped"]
    message: str = ""
    details: str = ""
    rule: RuleResult | None = None


def cases_of(report: Report) -> Iterator[Case]:
    """They agree with the gate: a waived rule is skipped, and a warning fails only where the gate does."""
    problems = [line(problem) for problem in report.unreadable + report.incomplete + report.gate.problems]
    yield Case("run.complete", "broken" if problems else "passed", "; ".join(problems[:3]), "\n".join(problems))
    for rule in report.rules:
        if rule.outcome != "fail":
            yield Case(rule.id, "passed" if rule.outcome == "pass" else "skipped", line(rule.reason), rule=rule)
            continue
        details = unstyle("\n".join(rule_lines(report, rule)))
        if waiver := report.gate.waived.get(rule.id):
            yield Case(rule.id, "skipped", line(f"waived: {waiver}"), details, rule)
        else:
            gated = rule.level == "must" or report.gate.fail_on_warnings
            yield Case(rule.id, "failed" if gated else "passed", line(rule.says), details, rule)
