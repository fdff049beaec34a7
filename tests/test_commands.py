"""Exit codes in bad surroundings, `resend`, `fuzz`'s seed, the Action and `./run`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from conftest import FIXTURES, KEY, ROOT, demo, evidence, failing_in, in_thread, read_report, wireproof
from wireproof import cli
from wireproof.config import Settings
from wireproof.contract import load_contracts
from wireproof.engine import embedded, play
from wireproof.errors import InputError
from wireproof.live.target import Target
from wireproof.reference import admission

REMOTE = Settings(base_url="https://gateway.example")  # only a client is built for it; nothing is sent


@pytest.fixture
def no_proxy_settings(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(("recordings", "code"), [("passing", 0), ("failing", 1)])
def test_a_closed_pipe_changes_no_exit_code(recordings, code):
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    arguments = ["replay", FIXTURES / "subq" / recordings, "--profile", "subq", "--out", "out"]
    done = subprocess.run([sys.executable, "-m", "wireproof", *arguments], stdout=writing_end, stderr=writing_end)
    os.close(writing_end)
    assert done.returncode == code
    assert Path("out/report.json").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_under_standard_output_is_one_line_and_exit_2():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([sys.executable, "-m", "wireproof", "faults"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr == b"Error: cannot write the output: No space left on device\n"


@pytest.mark.usefixtures("no_proxy_settings")
@pytest.mark.parametrize(("name", "value"), [("ALL_PROXY", "socks5://127.0.0.1:1"), ("NO_PROXY", "localhost,[::1]")])
async def test_usual_proxy_settings_are_taken(name, value, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "127.0.0.1:1")
    monkeypatch.setenv(name, value)
    async with Target(REMOTE).client() as client:
        assert not client.is_closed


@pytest.mark.usefixtures("no_proxy_settings")
def test_a_bad_proxy_setting_is_named_without_its_value(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "ftp://user:secret@127.0.0.1:1")
    with pytest.raises(InputError, match=r"^HTTPS_PROXY must be an http, https or socks5 URL$"):
        Target(REMOTE).client()


async def test_a_bug_in_a_run_leaves_an_incomplete_report(monkeypatch):
    monkeypatch.setattr(play.Live, "play_suite", lambda live, cases: 1 / 0)
    report = await demo()
    assert report.gate.exit_code == 3
    assert "a bug in wireproof, not in the gateway: the run raised ZeroDivisionError" in report.incomplete[0]


def test_a_bug_in_a_command_is_not_exit_1(monkeypatch):
    monkeypatch.setattr(cli, "interrupt_on_signals", lambda: None)
    monkeypatch.setattr(cli.options, "settings_from", lambda given: 1 / 0)
    result = CliRunner().invoke(cli.main, ["run"])
    assert result.exit_code == 3
    assert "a bug in wireproof" in result.output


async def against_reference(faults, *arguments, env=None):
    async with embedded.reference(load_contracts("square1"), faults) as url:
        options = ("--base-url", url, "--profile", "square1", "--out", "again")
        return await in_thread(wireproof, *arguments, *options, env=env)


async def test_resend_keeps_each_requests_path_and_key(monkeypatch):
    monkeypatch.setenv("WIREPROOF_LEGACY_KEY", admission.LEGACY_KEY)
    await demo("refuses-legacy-key", cases=("auth.legacy-key", "errors.unknown-path", "models.list"))
    done = await against_reference(["refuses-legacy-key"], "resend", "out/exchanges.jsonl")
    paths = {line["intent"]["cause"]: line["request"]["url"].partition("/v1")[2] for line in evidence("again")}
    assert done.returncode == 1
    assert failing_in("again") == {"accepts.legacy-key"}
    assert paths["unknown-path"] == "/wireproof-no-such-path"
    assert paths["catalog"] == "/models"


async def test_resend_takes_its_protocols_from_the_file():
    await demo(protocols=("messages",), cases=("chat.unicode",))
    done = await against_reference([], "resend", "out/exchanges.jsonl")
    assert done.returncode == 0
    assert read_report("again")["run"]["protocols"] == ["messages"]


async def test_fuzz_takes_its_seed_from_the_environment():
    await against_reference([], "fuzz", "--max-requests", "5", env={"WIREPROOF_SEED": "41"})
    assert read_report("again")["run"]["seed"] == 41


def executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def run_action(args):
    """The Action's last step, with a command that prints its arguments in place of wireproof."""
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    executable(
        Path("wireproof/bin/wireproof"), f"#!{sys.executable}\nimport json, sys; print(json.dumps(sys.argv[1:]))"
    )
    env = os.environ | {"RUNNER_TEMP": str(Path.cwd()), "WIREPROOF_OUT": "out", "ARGS": args, "WIREPROOF_API_KEY": KEY}
    return subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("", []),
        ("--wait 5\n--quick \\\n  --seed 2\n", ["--wait", "5", "--quick", "--seed", "2"]),
        ("--header 'X-Team: a b' --case \"tools.*\"", ["--header", "X-Team: a b", "--case", "tools.*"]),
        ("--model $(id) --case *", ["--model", "$(id)", "--case", "*"]),
    ],
)
def test_the_action_splits_args_and_expands_nothing(args, words):
    assert json.loads(run_action(args).stdout) == ["run", *words]


def test_the_action_refuses_an_open_quote():
    assert run_action("--header 'X-Team: a").returncode == 2


def run_script(python):
    """`./run` beside an environment that too old a Python built."""
    shutil.copy(ROOT / "run", "run")
    executable(Path(".venv/bin/python"), "#!/bin/sh\nexit 1")
    executable(Path(".venv/bin/pip"), "#!/bin/sh\nexit 1")
    executable(Path("python"), python)
    return subprocess.run(["./run"], env=os.environ | {"PYTHON": "./python"}, capture_output=True, text=True)


def test_the_script_rebuilds_an_environment_that_is_too_old():
    run_script('#!/bin/sh\necho "$@" >> calls')
    assert f"-m venv --clear {Path.cwd()}/.venv" in Path("calls").read_text()


def test_the_script_names_a_python_that_is_too_old():
    done = run_script("#!/bin/sh\nexit 1")
    assert done.returncode == 2
    assert "needs Python 3.11 or newer" in done.stderr
