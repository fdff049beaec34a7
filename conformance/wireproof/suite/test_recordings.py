"""One item for each recording."""

import pytest

from wireproof.suite.plugin import replay_runner


def test_recording(recording: tuple[str, bool], pytestconfig: pytest.Config) -> None:
    replay_runner(pytestconfig).judge_file(*recording)
