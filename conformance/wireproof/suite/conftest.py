"""Collects the live cases, or the recordings, whichever the options ask for."""

from pathlib import Path

import pytest

from wireproof.recordings import sources
from wireproof.suite.plugin import live_runner, option, replay_runner


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    unwanted = "test_live.py" if option(config, "replay") else "test_recordings.py"
    return collection_path.name == unwanted or None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "case" in metafunc.fixturenames:
        cases = live_runner(metafunc.config).cases
        metafunc.parametrize("case", cases, ids=[case.id for case in cases])
    if "recording" in metafunc.fixturenames:
        files = sources.find_files(replay_runner(metafunc.config).recordings)
        metafunc.parametrize("recording", files, ids=[name for name, _ in files])
