"""The examples in the first release's manual, as it gave them. test_released.py has the files that it stored."""

import json
from pathlib import Path

import httpx
import pytest

import samples
from conftest import FIXTURES, KEY, demo, failing, listening, python, read_report, wireproof
from wireproof import Exchange, Request, Response, judge
from wireproof.cli import main
from wireproof.config import load_settings
from wireproof.reference.faults import FAULTS

OPTIONS = {
    "run": """--base-url --profile --spec --model --key-env --keyless --feature --no-feature --embedding-model --probe
        --byok-model --file-id --dry-run --max-requests --max-output-tokens --max-seconds --seed --timeout --wait
        --quick --case --select --ignore --allow-insecure-http --upstream-port --upstream-host --config --target
        --waivers --fail-on-warnings --out --alluredir""",
    "demo": "--out --relay --fault",
    "fuzz": "--base-url --profile --seed",
    "resend": "--base-url --profile",
    "replay": "--profile --spec --jobs --waivers",
    "proxy": "--base-url --profile --port --host --out",
    "serve": "--profile --port --fault --from --first-token --per-token --rpm --upstream",
    "verify": "--certificate",
    "waive": "--reason --expires",
}
FAULT_NAMES = """no-done relay-hides-cut pings ping-inside-event slow-with-pings bare-receipt receipt-in-own-frame
    usage-with-finish"""
SETTINGS = """
profile = "square1"
max_output_tokens = 3000
ignore = ["identity.unique"]

[targets.staging]
base_url = "https://staging.gateway.example"
key_env = "STAGING_KEY"
models = ["small", "large"]
features = { images = false }
headers = { X-Tenant = "env:STAGING_TENANT" }
ca_bundle = "certs/internal.pem"

[[waivers]]
rule = "errors.envelope"
case = "errors.*"
model = "small"
reason = "Numeric codes, tracked in GW-112"
expires = 2027-06-30
"""
ACME = {
    "profile.yaml": """
extends: openai
drops: [features.logprobs]
limits:
  /temperature: {maximum: 1}
answers:
  refuses.hot-sampling: {to: [invalid bound /temperature], status: ["400"], code: temperature_too_high}
""",
    "ledger.yaml": """
source: Acme API guide
requirements:
  - id: refuses.hot-sampling
    says: A temperature outside 0 to 1 gets 400 `temperature_too_high`.
    level: must
    basis: stated
    place: Sampling
    why: Clients lower the temperature when they see this code.
    fix: Check the range before routing.
  - {id: chunks.role, level: must, place: Streaming}
""",
    "overlay.yaml": """
components:
  schemas:
    ChatCompletion:
      required: [id, object, created, model, choices, region]
      properties:
        region: {type: string}
""",
}
OWN_TEST = """
import pytest


@pytest.mark.asyncio
async def test_the_answer_is_not_empty(gateway):
    reply = await gateway.send(gateway.ask("Name a colour.", max_tokens=8, stream=True))
    assert reply.text


@pytest.mark.asyncio
async def test_both_modes(gateway):
    plain, streamed = await gateway.both(gateway.ask([{"role": "user", "content": "Hi"}], temperature=0))
    assert plain.json["object"] == "chat.completion"
    assert plain.calls == []
    assert streamed.headers["content-type"].startswith("text/event-stream")
    assert streamed.exchange.response.body


@pytest.mark.asyncio
async def test_a_refusal(gateway):
    reply = await gateway.send(gateway.ask("Hi", temperature="hot"), kind="invalid")
    assert reply.status == 400
    assert reply.error["message"]
"""


@pytest.fixture(scope="module")
def url():
    with listening("serve", "--profile", "square1") as server:
        yield server.url


@pytest.mark.parametrize("command", OPTIONS)
def test_every_option_is_still_there(command):
    options = {name for option in main.commands[command].params for name in option.opts}
    assert set(OPTIONS[command].split()) <= options


def test_every_fault_is_still_there():
    assert set(FAULT_NAMES.split()) <= FAULTS.keys()


@pytest.mark.parametrize("file", ["wireproof.toml", "pyproject.toml"])
def test_the_settings(file):
    in_project = "[tool.wireproof]" + SETTINGS.replace("[targets", "[tool.wireproof.targets")
    in_project = in_project.replace("[[waivers", "[[tool.wireproof.waivers")
    Path(file).write_text(in_project if file == "pyproject.toml" else SETTINGS)
    settings = load_settings({}, target="staging")
    assert settings.models == ("small", "large")
    assert [waiver.rule for waiver in settings.waivers] == ["errors.envelope"]


async def test_the_custom_profile():
    Path("acme").mkdir()
    for name, text in ACME.items():
        Path("acme", name).write_text(text)
    report = await demo(profile="./acme", cases=("generated.invalid", "chat.modes"))
    assert report.run.profile == "acme (custom)"
    assert failing(report) == {"body.schema", "refuses.hot-sampling"}


def test_adopting_the_gate():
    with listening("serve", "--fault", "no-done") as server:
        run = ("run", "--base-url", server.url, "--profile", "square1", "--wait", 30, "--quick", "--out", "report")
        assert wireproof(*run).returncode == 1
        assert wireproof("waive", "report", "--reason", "Tracked in GW-112").returncode == 0
        assert wireproof(*run).returncode == 0
    [earlier] = Path("report/earlier").iterdir()
    assert wireproof("diff", earlier, "report").returncode == 0
    assert "stream.done" in wireproof("matrix", earlier, "report").text


def test_certifying(url):
    run = ("run", "--base-url", url, "--profile", "square1", "--model", "all", "--out", "certificate")
    assert wireproof(*run).returncode == 0
    assert wireproof("verify", "certificate", "--certificate").returncode == 0


@pytest.mark.parametrize(("folder", "exit_code"), [("passing", 0), ("failing", 1)])
def test_replaying_the_fixtures(folder, exit_code):
    assert wireproof("replay", FIXTURES / "square1" / folder, "--profile", "square1").returncode == exit_code
    assert read_report("reports/latest")["exchanges"] > 0


def test_the_gateway_fixture(url):
    Path("test_own.py").write_text(OWN_TEST)
    done = python("-m", "pytest", "--wireproof-base-url", url, "--wireproof-profile", "square1")
    assert "3 passed" in done.text
    assert done.returncode == 0


def test_judging_an_httpx_response(url):
    request = samples.ASK | {"model": "reference-chat", "max_tokens": 4}
    response = httpx.post(f"{url}/chat/completions", json=request, headers={"authorization": f"Bearer {KEY}"})
    result = judge(response, profile="square1")
    result.assert_conformant()
    assert "body.schema" in result.passed


def test_judging_an_exchange():
    body = samples.completion(usage=samples.USAGE | {"total_tokens": 99})
    headers = {"content-type": "application/json"}
    request = Request("POST", samples.URL, headers, json.dumps(samples.ASK).encode())
    result = judge(Exchange(request, Response(200, headers, json.dumps(body).encode())), profile="openai")
    assert not result.ok
    assert [(found.rule, found.at, found.actual) for found in result.failures] == [
        ("usage.total-is-sum", "/usage/total_tokens", "99")
    ]


def test_recording_and_playing_back(url):
    request = samples.ASK | {"model": "reference-chat", "max_tokens": 4}
    headers = {"authorization": f"Bearer {KEY}"}
    with listening("proxy", "--base-url", url, "--profile", "openai", "--out", "recorded") as proxy:
        recorded = httpx.post(f"{proxy.url}/chat/completions", json=request, headers=headers)
    with listening("serve", "--from", "recorded") as playback:
        played = httpx.post(f"{playback.url}/chat/completions", json=request)
    assert played.status_code == 200
    assert played.content == recorded.content
