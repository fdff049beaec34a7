"""One item's result: its rules as Allure steps, and a failure for each broken one."""

from collections.abc import Iterable
from contextlib import suppress

import allure
import click
import pytest
from msgspec.structs import replace

from wireproof.config import Settings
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

ATTACHED = 20  # exchanges for one item


def report_on(output: Output, exchanges: Iterable[Exchange], judge: Judge | None = None) -> Report:
    """A report on one item's exchanges alone, or on what `judge` has already seen."""
    judge = judge or Judge(output.contracts, output.run.rules_left_out)
    for number, exchange in enumerate(exchanges, 1):
        judge.add(replace(exchange, source=f"exchange {number}"))
    return verdict.conclude(
        judge, replace(output.run, mode="replay", features={}, features_by_protocol={}, protocols=[], stopped=[])
    )


def attach(exchanges: list[Exchange], config: pytest.Config) -> None:
    for exchange in exchanges[:ATTACHED] if config.getoption("allure_report_dir", None) else ():
        shown = exhibit(Reply(exchange), set())
        allure.attach(transcript(shown), line(shown.cause or shown.source), allure.attachment_type.TEXT)


def conclude(report: Report, settings: Settings, config: pytest.Config) -> None:
    report.gate = gate.decide(report, settings)
    for rule in report.with_status("fail", "warn", "pass") if config.getoption("allure_report_dir", None) else ():
        with suppress(AssertionError), allure.step(f"{rule.id} ({rule.level}): {rule.says}"):
            for index in dict.fromkeys(found.exhibit for found in rule.findings if found.exhibit is not None):
                allure.attach(transcript(report.exhibits[index]), "exchange", allure.attachment_type.TEXT)
            if rule.outcome == "fail":
                raise AssertionError(click.unstyle("\n".join(terminal.rule_lines(report, rule))))
    lines = [text for rule in gate.blocking(report, report.gate) for text in terminal.rule_lines(report, rule)]
    problems = report.unreadable + (report.incomplete if report.exchanges else [])
    if lines or problems:
        pytest.fail(click.unstyle("\n".join([*lines, *map(line, problems)])), pytrace=False)
