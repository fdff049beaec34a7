"""The pytest suite, the `gateway` fixture and the Python API."""

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path

import httpx
import pytest

import samples
from conftest import FIXTURES, KEY, demo, evidence, failing, failing_in, in_thread, python, read_report, wireproof
from wireproof import judge
from wireproof.contract import load_contracts
from wireproof.engine import embedded

SUITE = ("-m", "pytest", "--pyargs", "wireproof.suite", "--wireproof-profile", "square1", "--wireproof-out", "out")


async def suite(*arguments, faults=(), start=SUITE, gateway=None, **how):
    async with embedded.reference(load_contracts("square1"), faults, **(gateway or {})) as url:
        return await in_thread(python, *start, "--wireproof-base-url", url, *arguments, **how)


@pytest.mark.parametrize(("faults", "workers"), [((), "0"), (("no-done", "wrong-401-code", "created-changes"), "2")])
async def test_pytest_and_xdist_agree_with_the_command(faults, workers):
    done, ran = await suite("-n", workers, faults=faults), await demo(*faults, out="command")
    assert done.returncode == ran.gate.exit_code
    assert failing_in() == failing(ran)
    assert read_report()["verdict"] == ran.verdict
    assert read_report()["run"]["narrowed"] == []
    assert "DeprecationWarning" not in done.text
    assert wireproof("verify", "out").returncode == 0


@pytest.mark.parametrize(("budget", "code"), [(10, 3), (300, 0)])
async def test_xdist_workers_share_one_budget_and_one_rate_limit(budget, code):
    done = await suite("-n", "2", "--wireproof-max-requests", budget, gateway={"rpm": 45, "window": 0.9})
    statuses = [line["response"]["status"] for line in evidence()]
    assert done.returncode == code
    assert len(statuses) <= budget
    assert 429 not in statuses


async def test_k_sends_only_what_it_selects():
    done = await suite("-k", "unicode")
    assert done.returncode == 0
    assert {line["intent"]["case"] for line in evidence()} == {"preflight", "chat.unicode"}
    assert read_report()["run"]["narrowed"]


async def test_a_stream_that_we_drop_ourselves_leaves_no_case_incomplete():
    start = (*SUITE, "--wireproof-profile", "subq")
    async with embedded.reference(load_contracts("subq"), ["always-reasons", "cap-past-window"], per_token=0.05) as url:
        done = await in_thread(python, *start, "--wireproof-base-url", url, "-k", "window")
    assert "refuses.huge-cap" in done.text
    assert "arrived whole" not in done.text


async def test_x_stops_sending_at_the_first_failure():
    done = await suite("-x", "-k", "modes or unicode", faults=["no-done"])
    assert done.returncode == 1
    assert "1 failed" in done.text
    assert all(line["intent"]["case"] != "chat.unicode" for line in evidence())


@pytest.mark.parametrize("option", ["--collect-only", "--setup-only"])
def test_looking_sends_nothing(option, spare_port):
    done = python(*SUITE, "--wireproof-base-url", f"http://127.0.0.1:{spare_port()}", option)
    assert done.returncode == 0
    assert not Path("out").exists()


async def test_no_url_or_a_wrong_key_is_never_green():
    assert python(*SUITE).returncode == pytest.ExitCode.USAGE_ERROR
    done = await suite(env={"WIREPROOF_API_KEY": "sq-arca-wrong-key-1"})
    assert done.returncode == 3
    assert "refused the key" in done.text
    assert len(evidence()) == 1


async def test_sigterm_leaves_an_incomplete_report():
    async with embedded.reference(load_contracts("square1"), first_token=0.3) as url:
        arguments, env = [*SUITE, "--wireproof-base-url", url, "-v"], os.environ | {"WIREPROOF_API_KEY": KEY}
        process = await asyncio.create_subprocess_exec(sys.executable, *arguments, env=env, stdout=-1, stderr=-3)
        await process.stdout.readuntil(b"PASSED")
        process.terminate()
        await process.communicate()
    assert process.returncode == 3
    assert read_report()["incomplete"] == ["the run was interrupted"]


async def test_rules_are_allure_steps_with_the_exchange_attached():
    await suite("-k", "modes", "--alluredir", "allure", faults=["no-done"])
    [result] = [json.loads(path.read_text()) for path in Path("allure").glob("*-result.json")]
    [failed] = [step for step in result["steps"] if step["status"] == "failed"]
    assert failed["name"].split()[0] == "stream.done"
    assert len(result["steps"]) > 30
    assert "curl" in Path("allure", failed["attachments"][0]["source"]).read_text()


def test_one_item_for_each_recording():
    done = python(*SUITE, "--wireproof-replay", FIXTURES / "square1", "-n", "2")
    assert done.returncode == 1
    assert "6 failed, 5 passed" in done.text
    assert len(failing_in()) >= 6


def test_a_recording_with_nothing_whole_is_skipped_and_never_green_alone():
    Path("cut.jsonl").write_text(samples.jsonl(samples.line("data: {") | {"ending": "abandoned"}))
    alone = (*SUITE[:-2], "--wireproof-profile", "openai", "--wireproof-replay", "cut.jsonl")
    assert python(*alone).returncode == 3
    assert python(*alone, "--wireproof-replay", FIXTURES / "openai/passing").returncode == 0


def test_an_expired_waiver_fails_a_replay():
    Path("wireproof-waivers.toml").write_text('[[waivers]]\nrule = "stream.done"\nreason = "r"\nexpires = 2020-01-01\n')
    done = python(*SUITE[:-2], "--wireproof-replay", FIXTURES / "square1/passing")
    assert done.returncode == 1
    assert "expired on 2020-01-01" in done.text


@pytest.mark.parametrize(("faults", "summary"), [((), "2 passed"), (("no-done",), "1 failed, 1 passed")])
async def test_the_gateway_fixture_judges_what_a_users_test_sends(faults, summary):
    source = """
import pytest

@pytest.mark.asyncio
@pytest.mark.parametrize("stream", [False, True])
async def test_own(gateway, stream):
    reply = await gateway.send(gateway.ask("Repeat exactly: tide", stream=stream))
    assert reply.text == "tide"
"""
    Path("test_own.py").write_text(source)
    start = ("-m", "pytest", "test_own.py", "--wireproof-profile", "square1")
    done = await suite(faults=faults, start=start, gateway={"rpm": 1, "window": 0.2})  # each test waits in its own loop
    assert summary in done.text


def test_the_idle_plugin_imports_nothing_else():
    Path("test_other.py").write_text(
        "import sys\ndef test():\n    print(sorted(m for m in sys.modules if 'wireproof' in m))"
    )
    assert "['wireproof', 'wireproof.suite', 'wireproof.suite.plugin']" in python("-m", "pytest", "-s").text


def test_judging_an_httpx_response():
    request = httpx.Request("POST", samples.URL, json=samples.ASK | {"max_tokens": 1})
    assert judge(httpx.Response(200, json=samples.completion())).ok
    result = judge(httpx.Response(200, json=samples.completion(created=1), request=request))
    assert [found.rule for found in result.failures] == ["limits.cap"]
    assert [found.rule for found in result.warnings] == ["identity.created"]
    with pytest.raises(AssertionError, match=r"limits\.cap at /usage/completion_tokens: expected at most 1, got 2"):
        result.assert_conformant()
    assert not judge(httpx.Response(200, json={}, request=httpx.Request("GET", "https://gateway.example/health")))


def workers_elsewhere(*names):
    """Options for xdist workers that each have a working directory of their own, as on another machine."""
    for name in names:
        Path(name).mkdir(exist_ok=True)
    return ["--dist", "load", *(f"--tx=popen//chdir={Path(name).resolve()}" for name in names)]


def test_a_replay_spreads_over_workers_that_share_no_folder():
    for home in (".", "one", "two"):
        shutil.copytree(FIXTURES / "square1", Path(home, "recordings"))
    done = python(*SUITE, "--wireproof-replay", "recordings", *workers_elsewhere("one", "two"))
    assert done.returncode == 1
    assert "6 failed, 5 passed" in done.text
    assert "stream.done" in failing_in()
    assert wireproof("verify", "out").returncode == 0


async def test_a_live_run_spreads_over_workers_that_share_no_folder():
    done = await suite("--wireproof-level", "quick", *workers_elsewhere("one", "two"), faults=["no-done"])
    assert done.returncode == 1
    assert failing_in() == {"stream.done"}
    assert wireproof("verify", "out").returncode == 0


async def test_the_gateway_fixture_works_with_the_scripted_upstream(spare_port):
    port = spare_port()
    Path("test_own.py").write_text("""
import pytest

@pytest.mark.asyncio
@pytest.mark.parametrize("stream", [False, True])
async def test_own(gateway, stream):
    assert (await gateway.send(gateway.ask(stream=stream))).text
""")
    start = ("-m", "pytest", "--wireproof-profile", "square1", "--wireproof-upstream-port", port)
    done = await suite(start=start, gateway={"upstream": f"http://127.0.0.1:{port}/v1"})
    assert "2 passed" in done.text


async def test_the_suite_runs_every_protocol():
    done = await suite("--wireproof-protocol", "all", "--wireproof-level", "quick", faults=["no-done"])
    assert done.returncode == 1
    assert {rule["protocol"] for rule in read_report()["rules"]} == {"chat", "responses", "messages"}
