"""What one pytest process does for the suite: play cases, keep evidence, and write the report."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Generator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import click
import pytest
from msgspec.structs import replace

from wireproof.config import load_settings
from wireproof.contract import Contract
from wireproof.engine import live, replay
from wireproof.engine.output import Output
from wireproof.engine.verdict import contracts_under_test
from wireproof.errors import IncompleteError, InputError, interrupt_on_signals
from wireproof.live.accounts import own_books, shared_books
from wireproof.live.gateway import Facts, Gateway
from wireproof.live.session import Session
from wireproof.live.target import Target
from wireproof.recordings import evidence
from wireproof.report import terminal
from wireproof.report.result import Report
from wireproof.report.text import line
from wireproof.rules import Outcomes
from wireproof.scenarios import plan
from wireproof.scenarios.registry import Scenario
from wireproof.suite import items
from wireproof.suite.plugin import SINGLE
from wireproof.wire.exchange import Exchange


class Runner:
    """Under xdist each worker has one, which appends to the same evidence; the controller's judges it all."""

    def __init__(self, config: pytest.Config, *, suite: bool) -> None:
        self.recordings: list[str] = config.getoption("wireproof_replay")
        self._config, self._suite = config, suite
        self._is_worker = hasattr(config, "workerinput")
        names = [name.replace("-", "_") for name in SINGLE]
        self._given = given = {name: config.getoption(f"wireproof_{name}") for name in names}
        try:
            options = {name: value for name, value in given.items() if name not in ("config", "target")}
            path = given["config"] and config.invocation_params.dir / given["config"]
            settings = load_settings(
                options | {"models": tuple(config.getoption("wireproof_model"))}, path, given["target"]
            )
            self.output = Output("replay" if self.recordings else "run", settings)
            self.cases = (
                [] if self.recordings else plan(contracts_under_test(self.output.contracts, settings), settings)
            )
            self._target = None if self.recordings else Target(settings)
            if settings.upstream_port and getattr(config.option, "numprocesses", None):
                raise InputError("the scripted upstream has one port, so it cannot be used with xdist")
        except InputError as error:
            raise pytest.UsageError(line(f"wireproof: {error}".replace("give --", "give --wireproof-"))) from None
        self.settings, self._books = settings, own_books()
        if worker := getattr(config, "workerinput", None):
            self.settings = replace(settings, concurrency=max(settings.concurrency // worker["workercount"], 1))
            self.output.folder = Path(worker.get("wireproof_folder", settings.out))
            shared = Path(config.option.basetemp).parent if config.option.basetemp else Path(tempfile.gettempdir())
            self._books = shared_books(shared / f"wireproof-{worker['testrunuid']}")
        self.exchanges: dict[str, list[Exchange]] = defaultdict(list)  # by case
        self._played: set[str] = set()
        self._learned: tuple[Contract, str, Facts] | None = None
        self._session: Session | None = None
        self._report: Report | None = None
        self._any_ran = False
        for name in ("httpx", "httpcore"):  # pytest shows their logs, which hold URLs and headers
            logging.getLogger(name).setLevel(logging.WARNING)

    def __repr__(self) -> str:
        return "<wireproof runner>"

    @property
    def _only_looks(self) -> bool:
        option = self._config.option
        return bool(option.collectonly or option.setuponly or option.setupplan)

    @property
    def _keeps_evidence(self) -> bool:
        return self._suite and not self.recordings and not self._only_looks

    def _observe(self, exchange: Exchange) -> Outcomes:
        if self._keeps_evidence:
            evidence.append(self.output.evidence, exchange)
        self.exchanges[exchange.intent.case if exchange.intent else ""].append(exchange)
        examined = self.output.judge.examiner.examine(exchange)
        return examined[1] if examined else Outcomes()

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[live.Live]:
        assert self._target
        async with live.connect(
            self.settings, self.output.contracts, self._target, self._observe, self._books
        ) as session:
            self.output.run.features |= session.features
            self.output.run.features_by_protocol |= session.features_by_protocol
            self.output.run.unavailable |= session.unavailable
            try:
                yield session
            finally:
                self.output.run.stopped += session.stopped

    async def play(self, session: live.Live, case: Scenario, selected: list[Scenario]) -> None:
        """The first item plays every selected case at once, unless pytest may stop early or shares them out."""
        if case.id not in self._played:
            batch = [case] if self._is_worker or self._config.option.maxfail else selected
            self._played |= {each.id for each in batch}
            await session.play_all(batch)

    @asynccontextmanager
    async def own_test(self, item: pytest.Item) -> AsyncIterator[Gateway]:
        """For a user's test, in that test's event loop. The preflight and the budget serve all such tests."""
        if not self._target:
            pytest.fail("the gateway fixture needs --wireproof-base-url, not --wireproof-replay", pytrace=False)
        async with self._target.client() as client:
            if not self._session:
                try:
                    async with self.connect() as first:
                        self._session, self._learned = (
                            first.session,
                            (first.gateways[0].contract, first.gateways[0].model, first.gateways[0].facts),
                        )
                except IncompleteError as error:
                    pytest.exit(line(f"wireproof: {error}"), returncode=3)
            assert self._learned
            self._session.client = client
            yield Gateway(self._session, *self._learned).for_case(item.nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        yield
        if sent := self.exchanges.pop(item.nodeid, None):
            items.conclude(items.report_on(self.output, sent), self.settings, self._config)

    def pytest_sessionstart(self) -> None:
        if self._keeps_evidence and not self._is_worker:
            self.output.open()
            interrupt_on_signals()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._any_ran |= report.when == "call" and not report.skipped

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["wireproof_folder"] = str(self.output.folder)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        run, told = self.output.run, getattr(node, "workeroutput", {}).get("wireproof")
        features, unavailable, stopped, played = told or ({}, {}, ["a worker crashed"], [])
        run.features |= features
        run.unavailable |= unavailable
        run.stopped += stopped
        self._played.update(played)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        run = self.output.run
        if self._is_worker:
            told = (run.features, run.unavailable, run.stopped, sorted(self._played))
            self._config.workeroutput["wireproof"] = told  # type: ignore[attr-defined]
        elif self._keeps_evidence and self._target and session.exitstatus != pytest.ExitCode.NO_TESTS_COLLECTED:
            gave_up = 0 < (self._config.option.maxfail or 0) <= session.testsfailed  # xdist calls that an interrupt too
            if session.exitstatus == pytest.ExitCode.INTERRUPTED and not (run.stopped or gave_up):
                run.stopped.append("the run was interrupted")
            if len(self._played) < len(self.cases):
                run.narrowed.append(f"{len(self._played)} of {len(self.cases)} cases")
            run.target, run.stopped = self._target.name, list(dict.fromkeys(run.stopped))
            replay.judge_evidence(self.output.judge, self.output.evidence)
            self._report = self.output.close()
            session.exitstatus = self._report.gate.exit_code or session.exitstatus
        elif self.recordings and not self._only_looks:
            self._conclude_replay(session)

    def _conclude_replay(self, session: pytest.Session) -> None:
        """Waivers and the rules that compare recordings are judged on the whole, not item by item."""
        if self._given["out"] or self.settings.waivers or self.settings.fail_on_warnings:
            self._report = replay.replay(self.recordings, self.output)
            session.exitstatus = session.exitstatus or self._report.gate.exit_code
        elif not (self._any_ran or session.exitstatus):
            session.exitstatus = 3  # there was nothing to judge

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._report:
            terminalreporter.section("wireproof")
            text = terminal.render(self._report, str(self.output.folder / "report.html"))
            terminalreporter.write_line(text if terminalreporter.hasmarkup else click.unstyle(text))
