"""One item's result: its rules as Allure steps, and a failure for each broken one."""

from collections.abc import Iterable
from contextlib import suppress

import allure
import click
import pytest
from msgspec.structs import replace

from wireproof.engine import gate, verdict
from wireproof.engine.judge import Judge
from wireproof.engine.output import Output
from wireproof.reply import Reply
from wireproof.report import terminal
from wireproof.report.allure import transcript
from wireproof.report.exhibits import exhibit
from wireproof.report.result import Report
from wireproof.report.text import line
from wireproof.wire.exchange import Exchange

MOST_ATTACHED = 20  # exchanges for one item


def only_looks(config: pytest.Config) -> bool:
    """Whether pytest was asked to list or set up the tests, but not to run them."""
    return bool(config.option.collectonly or config.option.setuponly or config.option.setupplan)


def writes_allure(config: pytest.Config) -> bool:
    return bool(config.getoption("allure_report_dir", None))


def new_judge(output: Output) -> Judge:
    return Judge(output.contracts, output.run.rules_left_out)


def report_of(judge: Judge, output: Output) -> Report:
    """A report on one item alone. As in a replay, no rule is required of it."""
    run = replace(output.run, mode="replay", features={}, features_by_protocol={}, protocols=[], stopped=[])
    report = verdict.conclude(judge, run)
    report.gate = gate.decide(report, output.settings)
    return report


def report_on(output: Output, exchanges: Iterable[Exchange]) -> Report:
    judge = new_judge(output)
    for number, exchange in enumerate(exchanges, 1):
        judge.add(replace(exchange, source=f"exchange {number}"))
    return report_of(judge, output)


def attach(exchanges: list[Exchange], config: pytest.Config) -> None:
    if not writes_allure(config):
        return
    for exchange in exchanges[:MOST_ATTACHED]:
        shown = exhibit(Reply(exchange))
        allure.attach(transcript(shown), line(shown.cause or shown.source), allure.attachment_type.TEXT)


def _add_allure_steps(report: Report) -> None:
    for rule in report.with_status("fail", "warn", "pass"):
        with suppress(AssertionError), allure.step(f"{rule.name} ({rule.level}): {rule.says}"):
            for index in dict.fromkeys(found.exhibit for found in rule.findings if found.exhibit is not None):
                allure.attach(transcript(report.exhibits[index]), "exchange", allure.attachment_type.TEXT)
            if rule.outcome == "fail":
                raise AssertionError(click.unstyle("\n".join(terminal.rule_lines(report, rule))))


def _broken_rules(report: Report, config: pytest.Config) -> list[str]:
    """The lines that describe each rule that fails the gate."""
    if writes_allure(config):
        _add_allure_steps(report)
    failing = gate.blocking(report, report.gate)
    return [click.unstyle(text) for rule in failing for text in terminal.rule_lines(report, rule)]


def failures_in(output: Output, exchanges: list[Exchange], config: pytest.Config) -> str:
    """What fails the gate in these exchanges, or "". One that was not read to its end fails nothing."""
    return "\n".join(_broken_rules(report_on(output, exchanges), config)) if exchanges else ""


def conclude(report: Report, config: pytest.Config) -> None:
    """Fail the item if a rule fails the gate, or if its evidence is damaged or incomplete."""
    problems = report.unreadable + (report.incomplete if report.exchanges else [])
    if lines := _broken_rules(report, config) + [line(problem) for problem in problems]:
        pytest.fail("\n".join(lines), pytrace=False)


def summarise(report: Report, output: Output, reporter: pytest.TerminalReporter) -> None:
    reporter.section("wireproof")
    text = terminal.render(report, str(output.folder / "report.html"))
    reporter.write_line(text if reporter.hasmarkup else click.unstyle(text))
