"""`pytest --wireproof-watch`: judging every call that a project's own tests make."""

from collections import deque
from collections.abc import Generator

import pytest
from msgspec.structs import replace

from wireproof import protocols
from wireproof.engine import gate
from wireproof.engine.output import Output
from wireproof.redaction import Redactor
from wireproof.redaction.credentials import exported_keys, sent_credentials
from wireproof.report.result import Report
from wireproof.report.summary import counted
from wireproof.suite import delivery, items
from wireproof.suite.capture import Call, capture_calls
from wireproof.suite.plugin import EXCUSE
from wireproof.suite.settings import as_usage_error, settings_from
from wireproof.wire.exchange import Exchange

Phase = Generator[None, object, object]
EXCUSED_CALLS = "wireproof_excused_calls"  # an attribute of a test's report
NO_FAILURE = "wireproof: tests were excused or stopped reading early, so pytest does not fail on the incomplete report."


class Watcher:
    """Each process judges its own tests' calls. The one that started the run also writes the report on them all."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._writes_report = not (hasattr(config, "workerinput") or items.only_looks(config))
        with as_usage_error():
            self._output = Output("proxy", settings_from(config, default_profile=protocols.DEFAULT.conventions))
        self._redactor = Redactor()
        self._calls: deque[Call] = deque()  # a test's threads may add to it
        self._judged: list[Exchange] = []  # in the current phase of the current test
        self._excused = self._excused_in_all = 0
        self._has_stopped_early = self._has_crashed = False
        self._report: Report | None = None
        patch = pytest.MonkeyPatch()
        capture_calls(patch, self._calls.append)
        config.add_cleanup(patch.undo)

    def pytest_sessionstart(self) -> None:
        if self._writes_report:
            with as_usage_error():
                self._output.open()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Phase:
        return (yield from self._judge_phase(item, is_last=False))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Phase:
        return (yield from self._judge_phase(item, is_last=False))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Phase:
        return (yield from self._judge_phase(item, is_last=True))

    def _judge_phase(self, item: pytest.Item, *, is_last: bool) -> Phase:
        __tracebackhide__ = True
        try:
            result = yield
        except BaseException as error:  # the test's own failure stands, and ours may explain it
            if failure := self._judge_calls(item, is_last=is_last):
                error.add_note(f"wireproof:\n{failure}")
            raise
        if failure := self._judge_calls(item, is_last=is_last):
            pytest.fail(failure, pytrace=False)
        return result

    def _judge_calls(self, item: pytest.Item, *, is_last: bool) -> str:
        """Judge the calls that have ended, and describe what fails the gate."""
        calls = self._take_calls(open_ones_too=is_last)
        if item.get_closest_marker(EXCUSE):
            self._excused += len(calls)
            return ""
        self._judged = self._redacted([replace(call.exchange(), caller=item.nodeid) for call in calls])
        return items.failures_in(self._output, self._judged, self._config)

    def _take_calls(self, *, open_ones_too: bool) -> list[Call]:
        """A fixture may open a stream that its test goes on reading, so an open call waits for the test's end."""
        calls = [self._calls.popleft() for _ in range(len(self._calls))]
        ended = [call for call in calls if open_ones_too or not call.is_open]
        self._calls.extend(call for call in calls if call not in ended)
        return ended

    def _redacted(self, exchanges: list[Exchange]) -> list[Exchange]:
        if exchanges:  # a test may export a key of its own
            self._redactor.learn([*exported_keys(self._output.settings.key_env), *sent_credentials(exchanges)])
        return [self._redactor.scrub(exchange) for exchange in exchanges]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        delivery.attach(report, self._judged)
        setattr(report, EXCUSED_CALLS, self._excused)
        self._judged, self._excused = [], 0
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._writes_report:
            self._excused_in_all += getattr(report, EXCUSED_CALLS, 0)
            for exchange in delivery.detach(report):
                self._has_crashed |= bool(self._output.observe(exchange).crashed)
                self._has_stopped_early |= exchange.ending == "abandoned"

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._writes_report:
            return
        if self._excused_in_all:
            self._output.run.narrowed.append(f"{counted(self._excused_in_all, 'call')} of excused tests left out")
        self._report = self._output.close()
        # An expired waiver, an untested client or a lack of evidence fails no single test.
        if session.exitstatus == pytest.ExitCode.OK and not self._is_incomplete_by_choice(self._report):
            session.exitstatus = self._report.gate.exit_code

    def _is_incomplete_by_choice(self, report: Report) -> bool:
        """Whether evidence is lacking only because tests were excused or stopped reading."""
        if report.gate.exit_code != gate.INCOMPLETE or report.gate.client_problems or self._has_crashed:
            return False
        return self._has_stopped_early or self._excused_in_all > 0

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not self._report:
            return
        items.summarise(self._report, self._output, terminalreporter)
        if self._is_incomplete_by_choice(self._report):
            terminalreporter.write_line(NO_FAILURE)
