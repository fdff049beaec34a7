"""What a run learns of a model, and what it must never excuse."""

from pathlib import Path

import pytest

from conftest import KEY, demo, evidence, failing, run_against
from test_live import reference
from wireproof.config import ModelFacts, Settings, load_settings
from wireproof.contract import load_contracts
from wireproof.engine import embedded, live
from wireproof.engine.output import Output
from wireproof.errors import InputError
from wireproof.reference import admission
from wireproof.reference.turn import ErrorReply

STOP = ("limits.stop",)
UNSUPPORTED_STOP = ErrorReply(400, "unsupported_parameter", "'stop' is not supported.", {"param": "stop"})


def learned(report, protocol="chat"):
    return report.run.facts.get(protocol, {}).get(admission.CHAT_MODEL, [])


def refusing(field, refusal):
    def change(turn):
        if turn.is_completion and field in turn.fields:
            turn.refusal = refusal

    return change


async def test_a_reasoning_model_is_learned_and_what_it_cost_is_named():
    report = await demo("service-openai-reasoning", profile="openai", cases=("chat.modes", *STOP))
    assert report.verdict == "conformant"
    assert "takes its cap as max_completion_tokens" in learned(report)
    assert "needs a cap of at least 16" in learned(report)
    assert "takes the efforts low, medium, high" in learned(report)
    assert report.run.lost["chat"][admission.CHAT_MODEL]["limits.stop"] == "the model refuses stop"


@pytest.mark.parametrize(
    ("service", "path"),
    [
        ("service-azure", "/openai/deployments/reference-chat/chat/completions?api-version=2024-10-21"),
        ("service-gemini", "/v1beta/openai/"),
        ("service-groq", ""),
    ],
)
async def test_a_pasted_url_and_a_key_are_enough(service, path):
    cases = ("chat.modes", "auth.*", "errors.unknown-model", "models.list", "embeddings.inputs")
    async with embedded.reference(load_contracts("openai"), [service]) as url:
        output = Output("run", Settings(profile="openai", base_url=url + path, out="out", cases=cases))
        await live.run(output, KEY)
    report = output.close()
    assert report.verdict == "conformant"
    assert failing(report) == set()
    assert list(report.run.features) == [admission.CHAT_MODEL]


@pytest.mark.parametrize(
    "refusal",
    [
        ErrorReply(400, "invalid_request", "Something is not supported."),
        ErrorReply(400, "invalid_request", "'stop' must be an array.", {"param": "stop"}),
        ErrorReply(400, "unsupported_parameter", "Not with 'stop'.", {"param": "messages"}),
        ErrorReply(422, "unsupported_parameter", "'stop' is not supported.", {"param": "stop"}),
    ],
    ids=["unnamed", "not called unsupported", "another parameter", "not a 400"],
)
async def test_only_a_clean_refusal_is_excused(refusal):
    report = await run_against(reference("openai", refusing("stop", refusal)), "openai", cases=STOP)
    assert failing(report) == {"accepts.valid-requests"}


@pytest.mark.parametrize(("profile", "verdict"), [("openai", "conformant"), ("square1", "nonconformant")])
async def test_a_field_that_the_vendor_documents_is_never_excused(profile, verdict):
    report = await run_against(reference(profile, refusing("stop", UNSUPPORTED_STOP)), profile, cases=STOP)
    assert report.verdict == verdict


async def test_a_parameter_that_the_model_has_taken_is_not_excused_later():
    def refuses_stop_when_streamed(turn):
        if turn.streams and "stop" in turn.fields:
            turn.refusal = UNSUPPORTED_STOP

    report = await run_against(reference("openai", refuses_stop_when_streamed), "openai", cases=STOP, concurrency=1)
    assert failing(report) == {"accepts.valid-requests"}


@pytest.mark.parametrize("message", ["A tool call id has to be 9 letters or digits.", "No thought_signature."])
async def test_a_gateway_must_take_back_its_own_calls(message):
    def refuses_results(turn):
        if any(each.role == "tool" for each in turn.prompt.messages):
            turn.refusal = ErrorReply(400, "invalid_request", message)

    report = await run_against(reference("openai", refuses_results), "openai", cases=("tools.round-trip",))
    assert failing(report) == {"accepts.tools"}


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ("responses", "Unsupported parameter: 'temperature' is not supported with this model."),
        ("messages", "`temperature` is deprecated for this model."),
    ],
)
async def test_a_refused_parameter_is_learned_on_the_other_protocols(protocol, message):
    gateway = reference("openai", refusing("temperature", ErrorReply(400, "invalid_request", message)))
    report = await run_against(gateway, "openai", protocols=(protocol,), cases=("generated.valid",))
    assert failing(report) == set()
    assert learned(report, protocol) == [f'refuses temperature: "{message}"']


async def test_facts_in_the_settings_spare_the_refusals():
    facts = ModelFacts(cap_field="max_completion_tokens", least_cap=16, effort="low", refuses=("stop",))
    report = await demo(
        "service-openai-reasoning", profile="openai", cases=("chat.modes", *STOP), facts={"reference-*": facts}
    )
    assert report.verdict == "conformant"
    assert {line["response"]["status"] for line in evidence()} == {200}


async def test_facts_in_the_settings_are_not_overruled():
    gateway = reference("openai", refusing("stop", UNSUPPORTED_STOP))
    report = await run_against(gateway, "openai", cases=STOP, facts={"*": ModelFacts(refuses=())})
    assert failing(report) == {"accepts.valid-requests"}


def test_a_later_table_of_facts_wins():
    Path("wireproof.toml").write_text('[facts."*"]\nleast_cap = 8\nrefuses = ["n"]\n[facts."o*"]\nleast_cap = 16')
    settings = load_settings({"profile": "openai"})
    assert settings.facts_for("o3") == ModelFacts(least_cap=16, refuses=("n",))
    assert settings.facts_for("gpt") == ModelFacts(least_cap=8, refuses=("n",))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("least_cpa = 3", "least_cpa"),
        ('cap_field = "max_completion_token"', "did you mean 'max_completion_tokens'"),
        ('refuses = ["temprature"]', "did you mean 'temperature'"),
        ('effort = "lw"', "did you mean 'low'"),
    ],
)
async def test_a_mistyped_fact_is_an_error(line, message):
    Path("wireproof.toml").write_text(f'[facts."*"]\n{line}')
    with pytest.raises(InputError, match=message):
        await live.run(Output("run", load_settings({"profile": "openai", "base_url": "http://127.0.0.1:1"})))


@pytest.mark.parametrize(("protocol", "least"), [("messages", 16), ("responses", 32)])
async def test_a_refusal_of_the_protocols_least_cap_is_a_finding_and_not_the_end_of_the_run(protocol, least):
    def refuses_small_caps(turn):
        if turn.is_completion and (turn.prompt.cap or least) < least:
            turn.refusal = ErrorReply(400, "invalid_request", "No.")

    report = await run_against(reference("openai", refuses_small_caps), "openai", protocols=(protocol,))
    assert report.verdict == "nonconformant"
    assert failing(report) == {"accepts.valid-requests"}


async def test_a_rule_that_lacks_its_probe_is_not_said_to_be_lost_to_a_refusal():
    report = await demo("service-openai-reasoning", profile="openai")
    [rule] = [rule for rule in report.rules if rule.id == "refuses.long-input"]
    assert rule.reason == "needs --probe long-input"
