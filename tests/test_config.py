"""Settings from options, the environment and files."""

import re
from pathlib import Path

import pytest

from wireproof.config import load_settings
from wireproof.errors import InputError


def test_options_win_over_the_environment_and_that_over_the_file(monkeypatch):
    text = 'profile = "subq"\ntimeout = 1\nseed = 1\nconcurrency = 1\n[targets.live]\nconcurrency = 4\nmodels = ["a"]'
    Path("wireproof.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    monkeypatch.setenv("WIREPROOF_TIMEOUT", "2")
    monkeypatch.setenv("WIREPROOF_SEED", "2")
    settings = load_settings({"seed": 0, "profile": None, "models": ()}, target="live")
    assert settings.profile == "subq"
    assert settings.timeout == 2
    assert settings.seed == 0
    assert settings.concurrency == 4
    assert settings.models == ("a",)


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
