"""Collects the live cases, or the recordings, whichever the options ask for."""

from pathlib import Path

import pytest

from wireproof.recordings import sources
from wireproof.suite.plugin import runner_of


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    unwanted = "test_live.py" if runner_of(config).recordings else "test_recordings.py"
    return collection_path.name == unwanted or None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    runner = runner_of(metafunc.config)
    if "case" in metafunc.fixturenames:
        metafunc.parametrize("case", runner.cases, ids=[case.id for case in runner.cases])
    if "recording" in metafunc.fixturenames:
        files = sources.find_files(runner.recordings)
        metafunc.parametrize("recording", files, ids=[name for name, _ in files])
