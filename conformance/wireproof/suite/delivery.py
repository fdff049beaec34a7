"""Bringing evidence from a test to the process that writes the report. Under xdist that may be another machine."""

import msgspec
import pytest
from msgspec import Struct

from wireproof.contract.definition import merge
from wireproof.recordings import evidence
from wireproof.report.result import Run
from wireproof.wire.exchange import Exchange, Json

FIELD = "wireproof_evidence"  # xdist sends every attribute of a test's report to its controller


class WorkerResult(Struct):
    """What a worker of a live run tells the controller when it ends."""

    learned: Json  # the fields of its `Run` that have changed
    played: list[str]
    evidence: list[str]  # lines that no test's report has carried

    def merged_into(self, run: Run) -> Run:
        stopped = run.stopped + self.learned.get("stopped", [])
        return msgspec.convert(merge(msgspec.to_builtins(run), self.learned | {"stopped": stopped}), Run)


def write_lines(exchanges: list[Exchange]) -> list[str]:
    return [evidence.write_line(exchange).decode() for exchange in exchanges]


def read_lines(lines: list[str]) -> list[Exchange]:
    return [evidence.read_line(line.encode(), "") for line in lines]


def attach(report: pytest.TestReport, exchanges: list[Exchange]) -> None:
    setattr(report, FIELD, write_lines(exchanges))


def detach(report: pytest.TestReport) -> list[Exchange]:
    """Take the evidence off a report, since pytest keeps every report until the end."""
    return read_lines(vars(report).pop(FIELD, []))
