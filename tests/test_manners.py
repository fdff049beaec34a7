"""Pacing, retries and load, against a gateway that is limited, flaky or out of service."""

import asyncio
from collections import Counter

import pytest

from conftest import KEY, demo, evidence, failing, run_against
from test_live import reference, statuses
from wireproof.contract import load_contract
from wireproof.live.session import Session
from wireproof.reference import admission
from wireproof.reference.turn import ErrorReply

OUT = ErrorReply(500, "upstream_error", "Out.")
FEW_CASES = ("chat.modes", "limits.cap")  # with caps of 12 and 7
MORE_CASES = ("chat.*", "limits.*", "concurrency.streams", "errors.*", "embeddings.inputs")


async def test_a_burst_of_failures_does_not_cut_any_requests_attempts_short():
    seen = Counter()

    def streams_fail_thrice(turn):
        seen[turn.request.body] += 1
        if turn.streams and seen[turn.request.body] <= 3:
            turn.refusal = OUT

    report = await run_against(reference(change=streams_fail_thrice), cases=("chat.*", "concurrency.streams"))
    assert failing(report) == set()


async def test_a_flaky_gateway_gets_more_attempts_before_it_is_blamed():
    failures_due = {12: 1, 7: 7}  # by the request's cap

    def unlucky(turn):
        if turn.streams and failures_due.get(turn.prompt.cap):
            failures_due[turn.prompt.cap] -= 1
            turn.refusal = OUT

    report = await run_against(reference(change=unlucky), cases=FEW_CASES)
    assert report.verdict == "conformant"
    assert failing(report) == set()
    assert failures_due == {12: 0, 7: 0}


async def test_one_control_request_ends_an_outage_for_all():
    controls = []

    def out_until_a_control(turn):
        if turn.is_completion and turn.prompt.cap == 4:
            controls.append(turn)
        if turn.prompt.cap in (7, 12) and len(controls) < 2:
            turn.refusal = OUT

    report = await run_against(reference(change=out_until_a_control), cases=FEW_CASES)
    assert report.verdict == "conformant"
    assert [line["intent"]["case"] for line in evidence()].count("control") == 1


async def test_pacing_earns_no_429_and_takes_no_other_models_headroom_for_ours():
    def others_have_room(turn):
        if turn.fields.get("model") != admission.CHAT_MODEL:
            turn.headers |= {f"x-ratelimit-{name}-requests": "3000" for name in ("limit", "remaining")}

    report = await run_against(reference(change=others_have_room, rpm=25, window=0.9), cases=MORE_CASES)
    assert report.verdict == "conformant"
    assert len(statuses()) > 25
    assert 429 not in statuses()


async def test_models_that_share_one_rate_limit_earn_no_429():
    await demo(models=("all",), cases=("chat.*", "limits.cap"), gateway={"rpm": 14, "window": 2.9})
    assert len(statuses()) > 14
    assert 429 not in statuses()


@pytest.mark.parametrize(("status", "code"), [(401, "invalid_api_key"), (403, "guest_expired")])
async def test_a_key_that_stops_working_ends_the_run_soon_and_blames_no_one(status, code):
    turns = []

    def revoked(turn):
        turns.append(turn)
        if len(turns) > 10 and KEY in str(turn.request.headers):
            turn.refusal = ErrorReply(status, code, "No.")

    report = await run_against(reference(change=revoked))
    assert report.gate.exit_code == 3
    assert failing(report) == set()
    assert len(turns) < 80


async def test_429s_that_never_end_stop_the_run(monkeypatch):
    monkeypatch.setattr(Session, "patience", 2.5)

    def streams_are_limited(turn):
        if turn.streams:
            turn.refusal = ErrorReply(429, "rate_limited", "No.")
            turn.headers["retry-after"] = "1"

    report = await run_against(reference(change=streams_are_limited))
    assert report.gate.exit_code == 3
    assert statuses().count(429) < 25


async def test_the_rate_limit_is_provoked_only_on_request():
    report = await demo(cases=("errors.rate-limit",), probes=("rate-limit",), gateway={"rpm": 12})
    assert report.verdict == "conformant"
    assert statuses()[-1] == 429


@pytest.mark.parametrize("code", load_contract("square1").profile.exhausted)
async def test_a_spent_quota_stops_the_run_with_its_reset_time(code):
    report = await demo(f"passing-{code}", concurrency=1, cases=MORE_CASES)
    assert report.gate.exit_code == 3
    assert failing(report) == set()
    assert statuses()[-1] == 429
    assert f"({code}); it resets at 20" in report.incomplete[0]


async def test_a_retry_waits_as_told_and_keeps_each_attempt():
    await demo("passing-model_overloaded", cases=MORE_CASES)
    first, second = [line for line in evidence() if line["response"]["status"] == 529 or line["intent"].get("attempt")]
    assert second["request"]["body"] == first["request"]["body"]
    assert second["timing"]["started"] - first["timing"]["started"] >= 1


def with_overlap(change):
    """A gateway that changes a completion if another is being answered."""
    in_flight = []

    def note_overlap(turn):
        if turn.is_completion and len(in_flight) > 1:
            change(turn)

    gateway = reference(change=note_overlap)

    async def handler(request):
        in_flight.append(request)
        await asyncio.sleep(0.02)
        try:
            return await gateway(request)
        finally:
            in_flight.pop()

    return handler


async def test_a_limit_on_requests_in_flight_is_met_by_slowing_down():
    def overloaded(turn):
        turn.refusal = ErrorReply(529, "model_overloaded", "Retry in 0.05 s.")

    report = await run_against(with_overlap(overloaded), cases=MORE_CASES)
    assert report.verdict == "conformant"
    assert failing(report) == set()


async def test_a_rule_that_breaks_only_under_load_says_so():
    def refuse(turn):
        turn.refusal = ErrorReply(400, "invalid_request", "No.")

    report = await run_against(with_overlap(refuse), cases=("concurrency.streams",))
    assert failing(report) == {"accepts.valid-requests"}
    assert report.run.passes_alone == {"chat": ["accepts.valid-requests"]}


async def test_a_rule_that_breaks_alone_too_is_not_put_down_to_load():
    report = await demo("no-done", cases=("concurrency.streams",))
    assert failing(report) == {"stream.done"}
    assert report.run.passes_alone == {}
