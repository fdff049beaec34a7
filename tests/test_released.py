"""Folders, settings, waivers and a profile from the first release still open and work."""

import shutil
from datetime import date
from pathlib import Path

import pytest

from conftest import ROOT, demo, failing
from wireproof.config import Settings, load_settings
from wireproof.engine import gate
from wireproof.engine.output import Output
from wireproof.engine.replay import replay
from wireproof.engine.verify import verify
from wireproof.report.compare import diff
from wireproof.report.matrix import as_markdown, matrix
from wireproof.report.stored import read_report
from wireproof.waivers import read_waivers


@pytest.fixture(autouse=True)
def released(isolated):
    shutil.copytree(ROOT / "tests/released", ".", dirs_exist_ok=True)


def replay_of(path, settings):
    return replay([path], Output("replay", settings))


@pytest.mark.parametrize("folder", ["run", "replay"])
def test_a_folder_verifies_but_is_no_certificate(folder):
    result = verify(Path(folder))
    assert result.mismatches == []
    assert "earlier release" in result.unchecked[0]


def test_its_evidence_gives_the_same_failure():
    report = replay_of("run", Settings(profile="square1"))
    assert report.exchanges == read_report(Path("run")).exchanges
    assert failing(report) == {"stream.done"}


def test_its_settings_and_waivers_work():
    settings = load_settings({}, Path("settings.toml"), "staging")
    assert settings.models == ("small", "large")
    assert replay_of("run", settings).gate.exit_code == 0


def test_its_custom_profile_works():
    report = replay_of("log.jsonl", Settings(profile="./acme"))
    [rule] = report.with_status("fail")
    assert [(example.at, example.source) for example in rule.findings] == [("/region", "log.jsonl:2")]


async def test_diff_and_matrix_compare_it_with_a_new_run():
    old = read_report(Path("run"))
    same, other = await demo("no-done", cases=("chat.modes",)), await demo("wrong-total", cases=("chat.modes",))
    assert not diff(old, same).is_worse
    assert not diff(same, old).is_worse
    assert [change.name for change in diff(old, other).regressions] == ["usage.total-is-sum"]
    assert [change.name for change in diff(old, other).fixes] == ["stream.done"]
    assert "FAIL" in as_markdown(matrix([old, same]))


async def test_waive_works_from_it():
    gate.write_waivers(read_report(Path("run")), Path("new.toml"), "known", date(2999, 1, 1))
    report = await demo("no-done", cases=("chat.modes",), waivers=read_waivers(Path("new.toml")))
    assert report.gate.exit_code == 0


@pytest.mark.parametrize("folder", ["run", "replay"])
async def test_a_new_run_into_it_keeps_it_whole(folder):
    files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    await demo(cases=("chat.modes",), out=folder)
    assert {path.name: path.read_bytes() for path in Path(folder).glob("earlier/*/*")} == files
