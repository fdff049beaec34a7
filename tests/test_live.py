"""The preflight of a live run: the URL, the key, the models, their features, and the protocols."""

import json
from pathlib import Path

import anyio
import pytest

from conftest import KEY, demo, evidence, failing, run_against, wireproof
from wireproof.config import Settings
from wireproof.contract import load_contracts
from wireproof.live.target import Target
from wireproof.reference import admission
from wireproof.reference.gateway import Reference
from wireproof.reference.turn import ErrorReply
from wireproof.serving import AbortError, Outgoing, play

MODES = ("chat.unicode",)  # one request, plain and streamed, on every protocol


def reference(profile="square1", change=None, **options):
    """The reference gateway, with a change to each turn after it has been admitted."""
    gateway = Reference(load_contracts(profile), **options)

    async def handler(request):
        turn = gateway.admit(request)
        if change:
            change(turn)
        return gateway.respond(turn)

    return handler


def statuses():
    return [line["response"]["status"] for line in evidence()]


@pytest.mark.parametrize(
    ("key", "model", "message"),
    [
        ("sq-arca-wrong-key-1", admission.CHAT_MODEL, "refused the key"),
        ("", admission.CHAT_MODEL, "WIREPROOF_API_KEY is not set"),
        (KEY, "typo", "model_not_found"),
    ],
)
async def test_a_wrong_key_or_model_ends_the_run_at_once(key, model, message):
    report = await run_against(reference(), key=key, models=(model,))
    assert report.gate.exit_code == 3
    assert len(evidence()) == 1
    assert failing(report) == set()
    [problem] = report.incomplete
    assert message in problem


def test_a_wrong_url_ends_the_run_at_once(spare_port):
    done = wireproof("run", "--base-url", f"http://127.0.0.1:{spare_port()}", "--profile", "openai", "--out", "out")
    assert done.returncode == 3
    assert done.text.count("cannot reach") == 1
    assert len(evidence()) == 1


@pytest.mark.parametrize(
    "arguments",
    [[], ["--base-url", "gateway.example"], ["--base-url", "http://127.0.0.1:1", "--protocol", "mesages"]],
)
def test_wrong_usage_writes_nothing(arguments):
    assert wireproof("run", "--profile", "openai", *arguments).returncode == 2
    assert not Path("reports").exists()


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("", "/v1"),
        ("/v1/", "/v1"),
        ("/v1/chat/completions", "/v1"),
        ("/v1/responses", "/v1"),
        ("/anthropic/v1/messages", "/anthropic/v1"),
        ("/api", "/api/v1"),
        ("/v1beta/openai", "/v1beta/openai"),
    ],
)
def test_the_url_may_be_a_base_or_an_endpoint(given, used):
    target = Target(Settings(base_url=f"https://gateway.example{given}"))
    assert target.url("/models") == f"https://gateway.example{used}/models"


@pytest.mark.parametrize("ending", ["", "/chat/completions"])
def test_a_deployments_url_is_used_as_pasted(ending):
    root, version = "https://gateway.example/openai", "?api-version=2024-10-21"
    target = Target(Settings(base_url=f"{root}/deployments/prod{ending}{version}"))
    assert target.url("/chat/completions") == f"{root}/deployments/prod/chat/completions{version}"
    assert target.url("/embeddings", "vectors") == f"{root}/deployments/vectors/embeddings{version}"
    assert target.url("/models") == f"{root}/models{version}"


@pytest.mark.parametrize("models", [(), (admission.CHAT_MODEL,)])
async def test_a_reset_on_the_first_request_is_retried(models):
    gateway, requests = reference(), []

    async def resets_once(request):
        requests.append(request)
        outgoing = await gateway(request)
        return Outgoing(200, outgoing.headers, play([b"{", AbortError])) if len(requests) == 1 else outgoing

    report = await run_against(resets_once, models=models, cases=MODES)
    assert report.gate.exit_code == 0


async def test_a_reset_while_connecting_is_retried(monkeypatch):
    connect, attempts = anyio.connect_tcp, []

    async def resets_once(*arguments, **options):
        attempts.append(arguments)
        if len(attempts) == 1:
            raise OSError("All connection attempts failed") from ConnectionResetError()
        return await connect(*arguments, **options)

    monkeypatch.setattr(anyio, "connect_tcp", resets_once)
    report = await run_against(reference(), cases=MODES)
    assert report.gate.exit_code == 0


async def test_each_model_gets_a_result_of_its_own():
    def mini_refuses_streams(turn):
        if turn.streams and turn.fields["model"] == admission.TOOLLESS_MODEL:
            turn.refusal = ErrorReply(400, "invalid_request", "No.")

    report = await run_against(reference(change=mini_refuses_streams), models=("all",), cases=(*MODES, "tools.none"))
    assert [each.model for each in report.models] == ["reference-chat", "reference-mini"]
    assert [each.verdict for each in report.models] == ["conformant", "nonconformant"]
    assert [each.outcomes["tools.choice"] for each in report.models] == ["pass", "not_applicable"]


@pytest.mark.parametrize("models", [(), ("all",)])
async def test_a_listed_model_that_does_not_chat_is_passed_by(models):
    def first_is_not_chat(turn):
        if turn.fields.get("model") == admission.CHAT_MODEL:
            turn.refusal = ErrorReply(400, "model_not_chat", "No.")

    report = await run_against(reference(change=first_is_not_chat), models=models, cases=MODES)
    assert report.verdict == "conformant"
    assert list(report.run.features) == [admission.TOOLLESS_MODEL]


async def test_a_gateway_that_streams_for_no_model_is_not_excused():
    def refuses_streams_and_tools(turn):
        if turn.streams or turn.prompt.tools:
            turn.refusal = ErrorReply(400, "invalid_request", "Streaming is not supported.")

    report = await run_against(reference("openai", refuses_streams_and_tools), "openai", cases=MODES)
    assert failing(report) == {"accepts.valid-requests"}


@pytest.mark.parametrize(("named", "code"), [("", 0), (admission.EMBEDDING_MODEL, 3)])
async def test_another_models_outage_matters_only_if_it_was_named(named, code):
    report = await demo("other-models-disabled", cases=("embeddings.inputs",), embedding_model=named)
    assert report.gate.exit_code == code
    assert failing(report) == set()


async def test_a_model_that_does_not_answer_spoils_no_other():
    report = await demo(models=(admission.CHAT_MODEL, "typo"), cases=MODES)
    assert report.gate.exit_code == 3
    assert [each.verdict for each in report.models] == ["conformant", "incomplete"]
    assert wireproof("verify", "out").returncode == 0


async def test_a_selection_that_cannot_run_is_never_green():
    report = await demo(cases=("byok.named",))
    assert report.gate.exit_code == 3
    assert report.incomplete == ["no selected case can run without --byok-model"]


async def test_a_feature_that_is_turned_off_is_reported_as_untested():
    report = await demo(features={"tools": False}, level="quick")
    [rule] = [rule for rule in report.rules if rule.id == "tools.choice"]
    assert report.scope == "partial run"
    assert rule.reason == "needs a model with tools"


async def test_an_open_gateway_passes_only_where_no_key_is_due():
    cases = (*MODES, "auth.*")
    needs_key = await run_against(reference(keys=()), key="", cases=cases)
    declared_keyless = await run_against(reference(keys=()), keyless=True, cases=cases)
    needs_none = await run_against(reference("openai", keys=()), "openai", key="", cases=cases)
    assert failing(needs_key) == {"auth.key-required", "auth.catalog-needs-key"}
    assert declared_keyless.verdict == "conformant"
    assert needs_none.verdict == "conformant"


@pytest.mark.parametrize("profile", ["square1", "subq", "openai", "anthropic"])
async def test_the_quick_level_is_a_smoke_test(profile):
    report = await demo(profile=profile, level="quick")
    assert report.gate.exit_code == 0
    assert report.scope == "partial run"
    assert report.spend.completions <= 15


async def test_wait_outlasts_a_slow_start():
    turns = []

    def starting(turn):
        turns.append(turn)
        if len(turns) < 3:
            turn.refusal = ErrorReply(503, "maintenance", "Starting.")

    report = await run_against(reference(change=starting), wait=20, cases=MODES)
    assert report.verdict == "conformant"
    assert 503 not in statuses()


async def test_an_upstream_that_nothing_reaches_is_incomplete(spare_port):
    report = await run_against(reference(), upstream_port=spare_port())
    assert report.gate.exit_code == 3
    assert "nothing reached the scripted upstream" in report.incomplete[0]


@pytest.mark.parametrize("status", [404, 403])
async def test_all_tests_the_protocols_that_are_served_and_lists_the_others(status):
    def refuse_unknown_paths(turn):
        if turn.operation == "unknown":
            turn.refusal = ErrorReply(status, "no_route", f"There is no {turn.path}.")

    gateway = reference("openai", refuse_unknown_paths, protocols=("chat", "messages"))
    report = await run_against(gateway, "openai", protocols=("all",), cases=MODES)
    assert report.gate.exit_code == 0
    assert [each.protocol for each in report.models] == ["chat", "messages"]
    assert list(report.run.not_served) == ["responses"]


@pytest.mark.parametrize("protocols", [("messages",), ("chat", "messages")])
async def test_a_named_protocol_that_is_not_served_is_incomplete(protocols):
    report = await run_against(reference("openai", protocols=("chat",)), "openai", protocols=protocols, cases=MODES)
    assert report.gate.exit_code == 3
    assert failing(report) == set()
    assert "messages is not served" in report.incomplete[0]


async def test_a_protocol_that_is_served_and_down_spoils_no_other():
    def responses_is_closed(turn):
        if turn.endpoint.name == "responses" and turn.is_completion:
            turn.refusal = ErrorReply(403, "forbidden", "No.")

    report = await run_against(reference("openai", responses_is_closed), "openai", protocols=("all",), cases=MODES)
    verdicts = {(each.protocol, each.verdict) for each in report.models}
    assert report.gate.exit_code == 3
    assert verdicts == {("chat", "conformant"), ("responses", "incomplete"), ("messages", "conformant")}


async def test_a_default_run_names_the_other_protocols_at_no_cost():
    report = await run_against(reference("openai", protocols=("chat", "messages")), "openai")
    asked = {line["request"]["body"] for line in evidence() if line["request"]["url"].endswith("/messages")}
    assert report.run.also_served == ["messages"]
    assert asked == {"{}"}


@pytest.mark.parametrize("budget", [{}, {"max_requests": 12}])
async def test_what_a_run_stored_is_deleted_even_if_it_stops_early(budget):
    def always_stores(turn):
        if turn.is_completion:
            turn.fields["store"] = True

    gateway = reference("openai", always_stores)
    await run_against(gateway, "openai", protocols=("responses",), cases=("chat.*", "responses.stored"), **budget)
    plain = [line for line in evidence() if line["request"]["method"] == "POST" and line["response"]["status"] == 200]
    stored = {json.loads(line["response"]["body"])["id"] for line in plain if line["response"]["body"][0] == "{"}
    deleted = {
        line["request"]["url"].rpartition("/")[2] for line in evidence() if line["request"]["method"] == "DELETE"
    }
    assert stored
    assert stored <= deleted
    assert len(evidence()) <= budget.get("max_requests", 100)
