"""What one pytest process does for a live run: play cases, keep evidence, and write the report."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Generator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import msgspec
import pytest
from msgspec.structs import replace

from wireproof.engine import gate, live, replay
from wireproof.engine.output import Output
from wireproof.engine.verdict import contracts_under_test
from wireproof.errors import IncompleteError, InputError, interrupt_on_signals
from wireproof.live.gateway import Gateway
from wireproof.live.target import Target
from wireproof.live.usage import UsageStore, local_store, shared_store
from wireproof.recordings import evidence
from wireproof.report.result import Report
from wireproof.report.text import line
from wireproof.rules import Outcomes
from wireproof.scenarios import plan
from wireproof.scenarios.registry import Scenario
from wireproof.suite import delivery, items
from wireproof.suite.settings import as_usage_error, settings_from
from wireproof.wire.exchange import Exchange


class LiveRunner:
    """Under xdist each worker has one, which sends its evidence to the controller's. That one judges it all."""

    def __init__(self, config: pytest.Config, *, is_suite: bool) -> None:
        self._config = config
        self._worker: dict[str, Any] | None = getattr(config, "workerinput", None)
        self._keeps_evidence = is_suite and not items.only_looks(config)
        with as_usage_error():
            self._settings = settings = settings_from(config)
            self.output = Output("run", settings)
            self.cases = plan(contracts_under_test(self.output.contracts, settings), settings)
            self._target = Target(settings)
            if settings.upstream_port and getattr(config.option, "dist", "no") != "no":
                raise InputError("the scripted upstream has one port, so it cannot be used with xdist")
        self._usage = local_store()
        if self._worker:
            self._settings = replace(settings, concurrency=max(settings.concurrency // self._worker["workercount"], 1))
            self._usage = _store_of_this_machine(config, self._worker["testrunuid"])
        self.exchanges: dict[str, list[Exchange]] = defaultdict(list)  # by case
        self._unsent: list[Exchange] = []  # of a worker
        self._run_at_start = msgspec.to_builtins(self.output.run)
        self._played: set[str] = set()
        self._own_tests_gateway: Gateway | None = None
        self._report: Report | None = None
        for name in ("httpx", "httpcore"):  # pytest shows their logs, which hold URLs and headers
            logging.getLogger(name).setLevel(logging.WARNING)

    def __repr__(self) -> str:
        return "<wireproof runner>"

    def _observe(self, exchange: Exchange) -> Outcomes:
        if self._keeps_evidence and self._worker:
            self._unsent.append(exchange)
        elif self._keeps_evidence:
            evidence.append(self.output.evidence, exchange)
        self.exchanges[exchange.intent.case if exchange.intent else ""].append(exchange)
        examined = self.output.judge.examiner.examine(exchange)
        return examined[1] if examined else Outcomes()

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[live.Live]:
        contracts = self.output.contracts
        async with live.connect(self._settings, contracts, self._target, self._observe, self._usage) as session:
            try:
                yield session
            finally:
                session.describe(self.output.run)
                self.output.run.stopped += session.stopped

    async def play(self, session: live.Live, case: Scenario, selected: list[Scenario]) -> None:
        """The first item plays every selected case at once, unless pytest may stop early or shares them out."""
        if case.id in self._played:
            return
        batch = [case] if self._worker or self._config.option.maxfail else selected
        self._played |= {each.id for each in batch}
        await (session.play_suite(batch) if batch == self.cases else session.play_all(batch))

    @asynccontextmanager
    async def own_test(self, item: pytest.Item) -> AsyncIterator[Gateway]:
        """A gateway for a user's test, in that test's event loop. One budget serves all such tests."""
        if self._own_tests_gateway:
            session = self._own_tests_gateway.session
            async with self._target.client() as session.client:
                yield self._own_tests_gateway.for_case(item.nodeid)
                await session.clean_up()
            return
        try:
            async with self.connect() as connected:
                if not self._settings.upstream_port:  # the upstream ends with its event loop, so it starts afresh
                    self._own_tests_gateway = connected.gateways[0]
                yield connected.gateways[0].for_case(item.nodeid)
        except IncompleteError as error:
            pytest.exit(line(f"wireproof: {error}"), returncode=gate.INCOMPLETE)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        yield
        if sent := self.exchanges.pop(item.nodeid, None):
            items.conclude(items.report_on(self.output, sent), self._config)

    def pytest_sessionstart(self) -> None:
        if self._keeps_evidence and not self._worker:
            with as_usage_error():
                self.output.open()
            interrupt_on_signals()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._unsent:
            delivery.attach(report, self._unsent)
            self._unsent = []
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._keeps_evidence and not self._worker:
            self._store(delivery.detach(report))

    def _store(self, exchanges: list[Exchange]) -> None:
        for exchange in exchanges:
            evidence.append(self.output.evidence, exchange)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if not self._keeps_evidence:
            return
        if told := getattr(node, "workeroutput", {}).get("wireproof"):
            result = msgspec.convert(told, delivery.WorkerResult)
            self._store(delivery.read_lines(result.evidence))
            self._played.update(result.played)
            self.output.run = result.merged_into(self.output.run)
        else:
            self.output.run.stopped.append("a worker crashed")

    @pytest.hookimpl(trylast=True)  # after the session's fixtures have ended
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._worker:
            run = msgspec.to_builtins(self.output.run)
            learned = {name: value for name, value in run.items() if value != self._run_at_start[name]}
            result = delivery.WorkerResult(learned, sorted(self._played), delivery.write_lines(self._unsent))
            self._config.workeroutput["wireproof"] = msgspec.to_builtins(result)  # type: ignore[attr-defined]
        elif self._keeps_evidence and session.exitstatus != pytest.ExitCode.NO_TESTS_COLLECTED:
            self._describe_the_end(session)
            replay.judge_evidence(self.output.judge, self.output.evidence)
            self._report = self.output.close()
            session.exitstatus = self._report.gate.exit_code or session.exitstatus

    def _describe_the_end(self, session: pytest.Session) -> None:
        run = self.output.run
        gave_up = 0 < (self._config.option.maxfail or 0) <= session.testsfailed  # xdist calls that an interrupt too
        if session.exitstatus == pytest.ExitCode.INTERRUPTED and not (run.stopped or gave_up):
            run.stopped.append("the run was interrupted")
        if len(self._played) < len(self.cases):
            run.narrowed.append(f"{len(self._played)} of {len(self.cases)} cases")
        run.target = self._target.name
        run.stopped = list(dict.fromkeys(run.stopped))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._report:
            items.summarise(self._report, self.output, terminalreporter)


def _store_of_this_machine(config: pytest.Config, run_id: str) -> UsageStore:
    """The budget and rate limit that xdist's workers on one machine share."""
    folder = Path(config.option.basetemp).parent if config.option.basetemp else Path(tempfile.gettempdir())
    return shared_store(folder / f"wireproof-{run_id}")
