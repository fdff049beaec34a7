"""The preflight, models, budgets and manners of a live run."""

import asyncio
import json
from collections import Counter
from pathlib import Path

import pytest

from conftest import KEY, demo, evidence, failing, in_thread, run_against, wireproof
from wireproof.config import Settings
from wireproof.contract import load_contract, load_contracts
from wireproof.live.session import Session
from wireproof.live.target import Target
from wireproof.live.waits import duration
from wireproof.reference import admission
from wireproof.reference.gateway import Reference
from wireproof.reference.turn import Refusal


def square1(**options):
    return Reference(load_contracts("square1"), **options)


@pytest.mark.parametrize(
    ("key", "model", "message"),
    [
        ("sq-arca-wrong-key-1", admission.CHAT_MODEL, "refused the key"),
        ("", admission.CHAT_MODEL, "WIREPROOF_API_KEY is not set"),
        (KEY, "typo", "model_not_found"),
    ],
)
async def test_a_wrong_key_or_model_ends_the_run_at_once(key, model, message):
    report = await run_against(square1(), key=key, models=(model,))
    assert (report.gate.exit_code, len(evidence()), failing(report)) == (3, 1, set())
    [problem] = report.incomplete
    assert message in problem


def test_a_wrong_url_ends_the_run_at_once(spare_port):
    done = wireproof("run", "--base-url", f"http://127.0.0.1:{spare_port()}", "--profile", "openai", "--out", "out")
    assert (done.returncode, done.text.count("cannot reach"), len(evidence())) == (3, 1, 1)


@pytest.mark.parametrize("arguments", [[], ["--base-url", ""], ["--base-url", "gateway.example"]])
def test_run_has_no_default_url(arguments):
    assert wireproof("run", "--profile", "openai", *arguments).returncode == 2
    assert not Path("reports").exists()


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("", "/v1"),
        ("/v1/", "/v1"),
        ("/v1/chat/completions", "/v1"),
        ("/api", "/api/v1"),
        ("/v1beta/openai", "/v1beta/openai"),
    ],
)
def test_the_url_may_be_given_with_or_without_v1(given, used):
    assert (
        Target(Settings(base_url=f"https://gateway.example{given}")).url("/models")
        == f"https://gateway.example{used}/models"
    )


async def test_each_model_gets_a_result_of_its_own():
    gateway = square1()

    async def mini_is_broken(request):
        turn = gateway.admit(request)
        if turn.is_completion and turn.fields["model"] == admission.TOOLLESS_MODEL and "top_p" in turn.fields:
            turn.refusal = Refusal(400, "invalid_request", "No.")
        return gateway.respond(turn)

    report = await run_against(mini_is_broken, models=("all",))
    assert [(each.model, each.verdict) for each in report.models] == [
        ("reference-chat", "conformant"),
        ("reference-mini", "nonconformant"),
    ]
    assert [each.outcomes["tools.choice"] for each in report.models] == ["pass", "not_applicable"]


@pytest.mark.parametrize("models", [(), ("all",)])
async def test_a_listed_model_that_does_not_chat_is_passed_by(models):
    gateway = square1()

    async def first_is_not_chat(request):
        turn = gateway.admit(request)
        if turn.fields.get("model") == admission.CHAT_MODEL:
            turn.refusal = Refusal(400, "model_not_chat", "No.")
        return gateway.respond(turn)

    report = await run_against(first_is_not_chat, models=models, level="quick")
    assert (report.verdict, list(report.run.features)) == ("conformant", [admission.TOOLLESS_MODEL])


async def test_a_model_that_always_reasons_is_never_left_to_run_without_a_cap():
    await demo("always-reasons", "cap-past-window", profile="subq", cases=("limits.window",))
    [sent] = [line["request"]["body"] for line in evidence() if line["intent"]["cause"] == "huge-cap"]
    assert json.loads(sent)["stream"]


async def test_a_burst_of_failures_does_not_cut_any_requests_attempts_short():
    gateway, seen = square1(), Counter()

    async def streams_fail_thrice(request):
        turn = gateway.admit(request)
        seen[request.body] += 1
        if turn.streams and seen[request.body] <= 3:
            turn.refusal = Refusal(500, "upstream_error", "Out.")
        return gateway.respond(turn)

    assert failing(await run_against(streams_fail_thrice, cases=("chat.*", "limits.*", "concurrency.streams"))) == set()


@pytest.mark.parametrize(("named", "code"), [("", 0), (admission.EMBEDDING_MODEL, 3)])
async def test_another_models_outage_matters_only_if_it_was_named(named, code):
    report = await demo("other-models-disabled", cases=("embeddings.inputs",), embedding_model=named)
    assert (report.gate.exit_code, failing(report)) == (code, set())


async def test_a_flaky_gateway_gets_more_attempts_before_it_is_blamed():
    gateway, due = square1(), {12: 1, 7: 7}  # failures, by the request's cap

    async def unlucky(request):
        turn = gateway.admit(request)
        cap = turn.fields.get("max_tokens")
        if due.get(cap) and turn.streams:
            turn.refusal, due[cap] = Refusal(500, "upstream_error", "Out."), due[cap] - 1
        return gateway.respond(turn)

    report = await run_against(unlucky, cases=("chat.modes", "limits.cap"))
    assert (report.verdict, failing(report), due) == ("conformant", set(), {12: 0, 7: 0})


async def test_one_control_request_ends_an_outage_for_all():
    gateway, controls = square1(), []

    async def out_until_a_control(request):
        turn = gateway.admit(request)
        controls.extend([turn] * (turn.fields.get("max_tokens") == 4 and turn.is_completion))
        if turn.fields.get("max_tokens") in (7, 12) and len(controls) < 2:
            turn.refusal = Refusal(500, "upstream_error", "Out.")
        return gateway.respond(turn)

    report = await run_against(out_until_a_control, cases=("chat.modes", "limits.cap"))
    assert (report.verdict, [line["intent"]["case"] for line in evidence()].count("control")) == ("conformant", 1)


async def test_a_model_that_does_not_answer_spoils_no_other():
    report = await demo(models=(admission.CHAT_MODEL, "typo"), level="quick")
    assert (report.gate.exit_code, [each.verdict for each in report.models]) == (3, ["conformant", "incomplete"])
    assert wireproof("verify", "out").returncode == 0


async def test_a_selection_that_cannot_run_is_never_green():
    report = await demo(cases=("byok.named",))
    assert (report.gate.exit_code, report.incomplete) == (3, ["no selected case can run without --byok-model"])


async def test_a_feature_that_is_turned_off_is_reported_as_untested():
    report = await demo(features={"tools": False})
    [rule] = [rule for rule in report.rules if rule.id == "tools.choice"]
    assert (report.verdict, report.scope, rule.reason) == ("conformant", "partial run", "needs a model with tools")


async def test_an_open_gateway_passes_only_where_no_key_is_due():
    assert failing(await run_against(square1(keys=()), key="")) == {"auth.key-required", "auth.catalog-needs-key"}
    assert (await run_against(square1(keys=()), keyless=True)).verdict == "conformant"
    assert (await run_against(Reference(load_contracts("openai"), keys=()), "openai", key="")).verdict == "conformant"


@pytest.mark.parametrize("profile", ["square1", "subq", "openai"])
async def test_the_quick_level_is_a_smoke_test(profile):
    report = await demo(profile=profile, level="quick")
    assert (report.gate.exit_code, report.scope, report.spend.completions <= 15) == (0, "partial run", True)


async def test_budgets_are_reserved_before_sending():
    report = await demo("every-seventh-fails", max_requests=10)
    assert (report.gate.exit_code, len(evidence())) == (3, 10)
    report = await demo(max_output_tokens=60)
    assert (report.gate.exit_code, report.spend.output_tokens <= 60) == (3, True)
    report = await demo(max_seconds=0.3, gateway={"first_token": 0.1})
    assert (report.gate.exit_code, report.incomplete) == (3, ["the budget of 0.3 s is spent"])


async def test_a_dry_run_sends_nothing_and_bounds_the_real_one():
    gateway = square1()
    done = await in_thread(wireproof, "run", "--profile", "square1", "--base-url", "http://127.0.0.1:1", "--dry-run")
    requests, tokens = map(int, next(text for text in done.text.splitlines() if text.startswith("total")).split()[-2:])
    report = await run_against(gateway)
    assert (done.returncode, report.spend.requests, report.spend.output_tokens < tokens) == (0, requests, True)


async def test_every_valid_request_but_the_clamp_probe_has_a_small_cap():
    await demo()
    valid = [line for line in evidence() if line["intent"]["kind"] != "invalid" and "chat" in line["request"]["url"]]
    uncapped = {line["intent"]["case"] for line in valid if json.loads(line["request"]["body"])["max_tokens"] > 64}
    assert uncapped == {"limits.huge-cap"}


async def test_pacing_earns_no_429():
    report = await demo(gateway={"rpm": 45, "window": 0.9})
    assert report.verdict == "conformant"
    assert 429 not in {line["response"]["status"] for line in evidence()}


async def test_another_models_headroom_is_not_taken_for_ours():
    gateway = square1(rpm=45, window=0.9)

    async def others_have_room(request):
        turn = gateway.admit(request)
        if turn.fields.get("model") != admission.CHAT_MODEL:
            turn.headers |= {f"x-ratelimit-{name}-requests": "3000" for name in ("limit", "remaining")}
        return gateway.respond(turn)

    assert (await run_against(others_have_room)).verdict == "conformant"
    assert 429 not in {line["response"]["status"] for line in evidence()}


async def test_models_that_share_one_rate_limit_earn_no_429():
    await demo(models=("all",), level="quick", gateway={"rpm": 14, "window": 2.9})
    assert 429 not in {line["response"]["status"] for line in evidence()}


@pytest.mark.parametrize(("status", "code"), [(401, "invalid_api_key"), (403, "guest_expired")])
async def test_a_key_that_stops_working_ends_the_run_soon_and_blames_no_one(status, code):
    gateway, calls = square1(), []

    async def revoked(request):
        turn = gateway.admit(request)
        calls.append(turn)
        turn.refusal = Refusal(status, code, "No.") if len(calls) > 10 and KEY in str(request.headers) else turn.refusal
        return gateway.respond(turn)

    report = await run_against(revoked)
    assert (report.gate.exit_code, failing(report), len(calls) < 80) == (3, set(), True)


async def test_429s_that_never_end_stop_the_run(monkeypatch):
    monkeypatch.setattr(Session, "patience", 2.5)
    gateway = square1()

    async def streams_are_limited(request):
        turn = gateway.admit(request)
        if turn.streams:
            turn.refusal, turn.headers["retry-after"] = Refusal(429, "rate_limited", "No."), "1"
        return gateway.respond(turn)

    report = await run_against(streams_are_limited)
    assert (report.gate.exit_code, sum(line["response"]["status"] == 429 for line in evidence()) < 25) == (3, True)


async def test_the_rate_limit_is_provoked_only_on_request():
    report = await demo(cases=("errors.rate-limit",), probes=("rate-limit",), gateway={"rpm": 12})
    assert (report.verdict, evidence()[-1]["response"]["status"]) == ("conformant", 429)


@pytest.mark.parametrize("code", load_contract("square1").profile.exhausted)
async def test_a_spent_quota_stops_the_run_with_its_reset_time(code):
    report = await demo(f"passing-{code}", concurrency=1)
    assert (report.gate.exit_code, failing(report), evidence()[-1]["response"]["status"]) == (3, set(), 429)
    assert f"({code}); it resets at 20" in report.incomplete[0]


async def test_a_retry_waits_as_told_and_keeps_each_attempt():
    await demo("passing-model_overloaded")
    first, second = [line for line in evidence() if line["response"]["status"] == 529 or line["intent"].get("attempt")]
    assert second["request"]["body"] == first["request"]["body"]
    assert second["timing"]["started"] - first["timing"]["started"] >= 1


async def test_a_cap_on_requests_in_flight_is_met_by_slowing_down():
    gateway, flying = square1(), []

    async def two_at_once(request):
        turn = gateway.admit(request)
        if turn.is_completion and len(flying) >= 2:
            turn.refusal = Refusal(529, "model_overloaded", "Retry in 0.05 s.")
        elif turn.is_completion:
            flying.append(turn)
            await asyncio.sleep(0.01)
            flying.pop()
        return gateway.respond(turn)

    report = await run_against(two_at_once)
    assert (report.verdict, failing(report)) == ("conformant", set())


async def test_wait_outlasts_a_slow_start():
    gateway, calls = square1(), []

    async def starting(request):
        turn = gateway.admit(request)
        calls.append(request.url)
        turn.refusal = Refusal(503, "maintenance", "Starting.") if len(calls) < 3 else turn.refusal
        return gateway.respond(turn)

    assert (await run_against(starting, wait=20, level="quick")).verdict == "conformant"
    assert 503 not in {line["response"]["status"] for line in evidence()}


async def test_an_upstream_that_nothing_reaches_is_incomplete(spare_port):
    report = await run_against(square1(), upstream_port=spare_port())
    assert (report.gate.exit_code, "nothing reached the scripted upstream" in report.incomplete[0]) == (3, True)


@pytest.mark.parametrize(
    ("text", "seconds"), [("12", 12), ("6m0s", 360), ("20ms", 0.02), ("1.5s", 1.5), ("-1", None), ("", None)]
)
def test_durations(text, seconds):
    assert duration(text) == seconds
