"""One item for each recording."""

import pytest

from wireproof.engine.judge import Judge
from wireproof.engine.replay import judge_batches
from wireproof.engine.verdict import NONE_WHOLE
from wireproof.recordings import sources
from wireproof.suite import items
from wireproof.suite.plugin import runner_of


def test_recording(recording: tuple[str, bool], request: pytest.FixtureRequest) -> None:
    runner = runner_of(request.config)
    judge = Judge(runner.output.contracts, runner.output.run.rules_left_out)
    list(judge_batches(judge, sources.batches(*recording, {}), jobs=1))
    report = items.report_on(runner.output, (), judge)
    report.incomplete = [problem for problem in report.incomplete if problem != NONE_WHOLE]  # another file may have one
    items.conclude(report, runner.settings, request.config)
    if not judge.whole:
        pytest.skip(NONE_WHOLE if judge.exchanges else "it holds no traffic that the contract describes")
