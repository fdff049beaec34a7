"""A run's folder, from the first exchange to the last report."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from wireproof.config import Settings
from wireproof.contract import Contracts, load_contracts
from wireproof.engine import gate, seal
from wireproof.engine.judge import Judge
from wireproof.engine.verdict import conclude, describe_run
from wireproof.errors import InputError
from wireproof.recordings import evidence
from wireproof.report import folder
from wireproof.report.result import Mode, Report
from wireproof.rules import Outcomes
from wireproof.wire.exchange import Exchange

Watcher = Callable[[Exchange, Outcomes], None]


def contracts_for(settings: Settings) -> Contracts:
    return load_contracts(settings.profile, Path(settings.spec) if settings.spec else None)


class Output:
    """Checks the settings when made, and touches the disk only from `open` on."""

    def __init__(self, mode: Mode, settings: Settings, watch: Watcher | None = None) -> None:
        self.settings, self._watch = settings, watch
        self.contracts = contracts_for(settings)
        self.run = describe_run(mode, self.contracts, settings)
        self.judge = Judge(self.contracts, self.run.rules_left_out)
        self.folder = Path(settings.out)
        self._claim = ExitStack()
        self._lines = 0

    @property
    def evidence(self) -> Path:
        return self.folder / evidence.FILE

    def open(self, inputs: Iterable[str] = ()) -> None:
        is_default = self.settings.out == Settings().out
        self.folder = self._claim.enter_context(folder.claimed(self.folder, or_beside=is_default))
        try:
            folder.prepare(self.folder, self.contracts.stored, inputs, keeps_evidence=self.run.mode != "replay")
        except InputError:
            self._claim.close()
            raise
        if self.run.mode != "replay":
            self.evidence.touch()

    def observe(self, exchange: Exchange) -> Outcomes:
        """Store a redacted exchange, and then judge it."""
        evidence.append(self.evidence, exchange)
        self._lines += 1
        exchange = replace(exchange, source=f"{evidence.FILE}:{self._lines}")
        outcomes = self.judge.add(exchange)
        if self._watch:
            self._watch(exchange, outcomes)
        return outcomes

    def close(self) -> Report:
        """Conclude, and write every report."""
        if self.run.mode == "run":
            seal.seal(self.evidence, self.run)
        if self.run.mode != "replay":
            self.run.evidence = {evidence.FILE: folder.sha256(self.evidence)}
        report = conclude(self.judge, self.run)
        report.gate = gate.decide(report, self.settings)
        with self._claim:
            folder.write(report, self.folder, self.judge.failing.lines())
        if self.settings.alluredir:
            from wireproof.report import allure

            allure.write(report, self.settings.alluredir)
        return report
