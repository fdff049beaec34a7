"""What one pytest process does for a replay: judge each recording as an item, and then all of them together."""

from collections.abc import Iterable
from functools import cached_property

import pytest

from wireproof.engine import gate, replay
from wireproof.engine.judge import Judge
from wireproof.engine.output import Output
from wireproof.recordings import sources
from wireproof.report.result import Report
from wireproof.suite import items
from wireproof.suite.plugin import option
from wireproof.suite.settings import as_usage_error, settings_from


class ReplayRunner:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self.recordings: list[str] = option(config, "replay")
        with as_usage_error():
            self.output = Output("replay", settings_from(config))
        self._report: Report | None = None
        self._any_judged = False

    def __repr__(self) -> str:
        return "<wireproof runner>"

    @cached_property
    def _credentials(self) -> Iterable[str]:
        """A failure in one file may quote a key from another."""
        return replay.credentials_of(self.recordings, self.output.settings.key_env)

    def judge_file(self, name: str, named: bool) -> None:
        """Fail or skip the current item, unless the file holds a whole exchange and breaks nothing."""
        judge = Judge(self.output.contracts, self.output.run.rules_left_out, self.output.judge.examiner)
        for _ in replay.judge_batches(judge, sources.batches(name, named, {}), jobs=1):
            pass
        has_findings = judge.damaged or any(judge.kept_exchanges())
        if has_findings:
            judge.examiner.redactor.learn(self._credentials)
        if has_findings or judge.crashes or items.writes_allure(self._config):
            report = items.report_of(judge, self.output)
            if not judge.crashes:  # what this file lacks, another may hold
                report.incomplete = []
            items.conclude(report, self._config)
        if not judge.whole:
            pytest.skip("no response arrived whole" if judge.exchanges else "it holds no traffic that can be judged")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._any_judged |= report.when == "call" and not report.skipped

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Waivers and the rules that compare recordings are judged on the whole, not item by item."""
        if hasattr(self._config, "workerinput") or items.only_looks(self._config):
            return
        settings = self.output.settings
        if option(self._config, "out") or settings.waivers or settings.fail_on_warnings or settings.clients:
            self._report = replay.replay(self.recordings, self.output)
            session.exitstatus = session.exitstatus or self._report.gate.exit_code
        elif not (self._any_judged or session.exitstatus):
            session.exitstatus = gate.INCOMPLETE

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._report:
            items.summarise(self._report, self.output, terminalreporter)
