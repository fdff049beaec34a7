"""One item for each recording."""

import pytest

from wireproof.engine.judge import Judge
from wireproof.engine.replay import judge_batches
from wireproof.recordings import sources
from wireproof.suite import items
from wireproof.suite.plugin import runner_of


def test_recording(recording: tuple[str, bool], request: pytest.FixtureRequest) -> None:
    runner = runner_of(request.config)
    judge = Judge(runner.output.contract)
    list(judge_batches(judge, sources.batches(*recording, {}), jobs=1))
    items.conclude(items.report_on(runner.output, (), judge), runner.settings, request.config)
    if not judge.exchanges:
        pytest.skip("it holds no traffic that the contract describes")
