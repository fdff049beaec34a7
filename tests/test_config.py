"""Settings, rule selection and waivers."""

import re
from datetime import date
from pathlib import Path

import pytest

from conftest import FIXTURES, demo, wireproof
from wireproof.config import load_settings
from wireproof.errors import InputError
from wireproof.waivers import Waiver

LATER, EARLIER = date(2999, 1, 1), date(2001, 1, 1)


def test_options_win_over_the_environment_and_that_over_the_file(monkeypatch):
    text = 'profile = "subq"\ntimeout = 1\nseed = 1\nconcurrency = 1\n[targets.live]\nconcurrency = 4\nmodels = ["a"]'
    Path("wireproof.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    monkeypatch.setenv("WIREPROOF_TIMEOUT", "2")
    monkeypatch.setenv("WIREPROOF_SEED", "2")
    settings = load_settings({"seed": 0, "profile": None, "models": ()}, target="live")
    assert (settings.profile, settings.timeout, settings.seed, settings.concurrency, settings.models) == (
        "subq",
        2,
        0,
        4,
        ("a",),
    )


def test_pyproject_and_paths_beside_the_file():
    Path("project").mkdir()
    Path("project/pyproject.toml").write_text('[tool.wireproof]\nprofile = "openai"\nspec = "api.yaml"')
    assert Path(load_settings({}, Path("project/pyproject.toml")).spec) == Path("project/api.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("timout = 3", "unknown key 'timout'; did you mean 'timeout'?"),
        ("[targets.a]\nbase-url = ''", "[targets.a]: unknown key 'base-url'; did you mean 'base_url'?"),
        ("[[waivers]]\nrul = 'x'", "did you mean 'rule'?"),
        ("[[waivers]]\nrule = 'x'\nreason = 'y'", "missing required field `expires`"),
        ("timeout = -1", "`timeout`"),
        ("features = {tool = true}", "did you mean 'tools'?"),
        ("timeout = ", "invalid TOML"),
    ],
)
def test_a_slip_in_the_file_is_named(text, message):
    Path("wireproof.toml").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        load_settings({"profile": "openai"})


async def test_rule_selection_narrows_the_claim():
    report = await demo("no-done", ignore=("stream.*",))
    assert (report.verdict, report.scope) == ("conformant", "partial run")
    with pytest.raises(InputError, match=r"did you mean 'stream\.done'"):
        await demo(select=("stream.don",))


async def test_warnings_can_fail_the_gate_but_not_the_verdict():
    report = await demo("done-twice", level="quick", fail_on_warnings=True)
    assert (report.verdict, report.gate.exit_code) == ("conformant", 1)


@pytest.mark.parametrize(
    ("waivers", "code", "problem"),
    [
        ([Waiver("errors.code-status", "known", LATER)], 0, ""),
        (
            [
                Waiver("errors.*", "known", LATER, case="errors.*"),
                Waiver("errors.code-status", "known", LATER, case="byok.*"),
            ],
            0,
            "",
        ),
        ([Waiver("errors.code-status", "known", LATER, case="byok.malformed")], 1, ""),
        ([Waiver("errors.code-status", "known", LATER, model="other")], 1, ""),
        ([Waiver("errors.code-status", "known", EARLIER)], 1, "expired on 2001-01-01"),
        (
            [Waiver("errors.code-status", "known", LATER), Waiver("stream.done", "old", LATER)],
            1,
            "stream.done is stale",
        ),
    ],
)
async def test_waivers_change_the_exit_code_and_never_the_verdict(waivers, code, problem):
    report = await demo("model-404", waivers=tuple(waivers))
    assert (report.verdict, report.gate.exit_code, bool(report.gate.problems)) == ("nonconformant", code, bool(problem))
    assert problem in "".join(report.gate.problems)


def test_one_command_writes_waivers_from_a_run():
    replay = ("replay", FIXTURES / "square1/failing", "--profile", "square1", "--out", "out")
    Path("wireproof-waivers.toml").write_text("# ours\n")
    assert wireproof(*replay).returncode == 1
    assert "Added 6" in wireproof("waive", "out", "--reason", 'see "ticket" 7').text
    assert "Added 0" in wireproof("waive", "out", "--reason", "again").text
    assert (wireproof(*replay).returncode, wireproof("verify", "out").returncode) == (0, 0)
    assert Path("wireproof-waivers.toml").read_text().startswith("# ours\n")
