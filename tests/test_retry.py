"""The retry policy, as a table, and the waits that a refusal asks for."""

import json
import time
from email.utils import formatdate

import pytest

from wireproof.live.retry import Conditions, RetryState, first_stage_alone, is_unanswered, next_step
from wireproof.live.waits import advised_wait, duration
from wireproof.reply import Reply
from wireproof.rules import Outcomes
from wireproof.rules.common.answers import Excused
from wireproof.wire.exchange import Context, Exchange, Intent, Request, Response

REQUEST = Request("POST", "http://gateway.example/v1/chat/completions", {}, b'{"model": "m"}')


def answer(status, code="", message="No.", headers=None, **why):
    body = {"error": {"code": code, "message": message}} if status >= 400 else {"choices": []}
    response = Response(status, headers or {}, json.dumps(body).encode())
    return Reply(Exchange(REQUEST, response, intent=Intent("valid", "chat", model="m", **why)))


def no_answer(ending, detail):
    return Reply(Exchange(REQUEST, None, ending, detail, Intent("valid", "chat", model="m")))


def at(stage, failures=0, waited=0, backoff=0, **conditions):
    conditions = Conditions(patience=80, quota_codes=("insufficient_quota",), **conditions)
    return RetryState(stage=stage, failures=failures, waited=waited, backoff=backoff, conditions=conditions)


OK, REFUSED, DENIED, LIMITED, CRASHED, BUSY = map(answer, (200, 400, 401, 429, 500, 503))
TIMED_OUT = no_answer("timeout", "no end within 60 s")
RESET = no_answer("cut", "ReadError")
RESET_IN_TLS = no_answer("cut", "ConnectError: [Errno 104] Connection reset by peer")
UNREACHABLE = no_answer("cut", "ConnectError: All connection attempts failed")

RETRIES = {
    "a crash": (CRASHED, at("shared"), "shared", 0.1),
    "the wait doubles": (CRASHED, at("shared", 1, backoff=0.1), "shared", 0.2),
    "the wait has a limit": (LIMITED, at("shared", backoff=16), "shared", 16),
    "a busy gateway": (BUSY, at("shared"), "shared", 0.5),
    "a first timeout": (TIMED_OUT, at("shared"), "shared", 0.5),
    "an advised wait": (answer(429, headers={"retry-after": "7"}), at("shared"), "shared", 7),
    "a third failure": (CRASHED, at("shared", 2), "alone", 0.1),
    "a 429 is no failure of the request": (LIMITED, at("shared", 2), "shared", 1),
    "a failure alone": (CRASHED, at("alone"), "after control", 0),
    "a failure after the control": (CRASHED, at("after control"), "confirming", 0),
    "the same on a flaky gateway": (CRASHED, at("after control", is_flaky=True), "after control", 0),
    "its sixth on a flaky gateway": (CRASHED, at("after control", 5, is_flaky=True), "confirming", 0),
    "a 429 while confirming": (LIMITED, at("confirming"), "shared", 1),
    "a reset on the first request": (RESET, at("first control"), "first control", 0.25),
    "a reset in its handshake": (RESET_IN_TLS, at("first control"), "first control", 0.25),
    "a reset on the model list": (RESET, at("model list"), "model list", 0.5),
    "a refused control": (REFUSED, at("control"), "control", 0.25),
    "a limited control": (LIMITED, at("control", 10), "control", 0.25),
    "a crash after a hang-up": (CRASHED, at("after hang-up", 1), "after hang-up", 2),
    "a 429 after a hang-up": (LIMITED, at("after hang-up"), "shared", 1),
    "the same with headroom": (LIMITED, at("after hang-up", has_headroom=True), "after hang-up", 1),
}
FINISHES = {
    "an answer": (OK, at("shared")),
    "a refusal": (REFUSED, at("shared")),
    "a request that goes once": (CRASHED, at("once")),
    "a second timeout": (TIMED_OUT, at("shared", 1)),
    "a confirmed failure": (CRASHED, at("confirming")),
    "a trial's second failure": (answer(500, context=Context(trial=True)), at("shared", 1)),
    "another model that is out of service": (answer(503, other_model=True), at("shared", 1)),
    "another model's quota": (answer(429, "insufficient_quota", other_model=True), at("shared")),
    "a control whose cap ran out": (answer(400, context=Context().with_details(Excused("the cap"))), at("control")),
    "a wrong key": (DENIED, at("first control")),
    "a wrong URL": (UNREACHABLE, at("first control")),
    "a wrong model": (REFUSED, at("first control")),
    "a first control that keeps failing": (CRASHED, at("first control", 5)),
    "a model list that keeps failing": (CRASHED, at("model list", 2)),
    "the last round after a hang-up": (CRASHED, at("after hang-up", 2)),
}
STOPS = {
    "the quota for m is spent": (answer(429, "insufficient_quota"), at("once")),
    "waiting too long": (answer(429, headers={"retry-after": "81"}), at("shared")),
    "would keep us waiting": (LIMITED, at("shared", limited_for=80)),
    "keep us waiting": (CRASHED, at("shared", waited=80)),
    "the control request stopped working: 500": (CRASHED, at("control", 5)),
    "the control request stopped working: 401": (DENIED, at("control", 1)),
    "14 requests never ended": (TIMED_OUT, at("shared", endless=14)),
}


@pytest.mark.parametrize(("reply", "state", "stage", "wait"), RETRIES.values(), ids=RETRIES)
def test_what_is_retried(reply, state, stage, wait):
    step = next_step(reply, state)
    assert step.action == "retry"
    assert step.state.stage == stage
    assert step.wait == wait


@pytest.mark.parametrize(("reply", "state"), FINISHES.values(), ids=FINISHES)
def test_what_is_final(reply, state):
    assert next_step(reply, state).action == "finish"


@pytest.mark.parametrize("reason", STOPS)
def test_what_stops_the_run(reason):
    step = next_step(*STOPS[reason])
    assert step.action == "stop the run"
    assert reason in step.reason


@pytest.mark.parametrize(("reply", "slows"), [(LIMITED, True), (BUSY, True), (TIMED_OUT, True), (CRASHED, False)])
def test_only_overload_lowers_the_concurrency(reply, slows):
    assert next_step(reply, at("shared")).slow_down == slows


@pytest.mark.parametrize(
    ("is_known_broken", "has_worked", "stage"),
    [(True, True, "confirming"), (False, True, "alone"), (False, False, "after control")],
)
def test_where_a_turn_alone_starts(is_known_broken, has_worked, stage):
    assert first_stage_alone(is_known_broken=is_known_broken, control_has_worked_since=has_worked) == stage


@pytest.mark.parametrize(
    ("reply", "failed", "is_owed"),
    [
        (OK, {}, False),
        (CRASHED, {}, True),
        (CRASHED, {"errors.envelope": []}, True),
        (answer(500, dispensable=True), {}, False),
        (answer(500, confirming=True), {"errors.no-repeated-failure": []}, False),
        (answer(503, other_model=True), {}, False),
        (answer(503, other_model=True, context=Context(named=True)), {}, True),
    ],
)
def test_which_last_attempts_leave_a_run_incomplete(reply, failed, is_owed):
    assert is_unanswered(reply, Outcomes(failed=failed)) == is_owed


@pytest.mark.parametrize(
    ("text", "seconds"), [("12", 12), ("6m0s", 360), ("20ms", 0.02), ("1.5s", 1.5), ("-1", None), ("", None)]
)
def test_durations(text, seconds):
    assert duration(text) == seconds


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, None),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"x-ratelimit-reset-requests": "3s"}, 3.5),
        ({"x-ratelimit-reset-requests": "3s", "x-ratelimit-remaining-requests": "9"}, None),
        (
            {
                "x-ratelimit-reset-requests": "50s",
                "x-ratelimit-remaining-requests": "9",
                "x-ratelimit-reset-tokens": "2s",
                "x-ratelimit-remaining-tokens": "3",
            },
            2.5,
        ),
        ({"x-ratelimit-reset-requests": "9h"}, None),
    ],
)
def test_waits_in_headers(headers, seconds):
    assert advised_wait(answer(429, headers=headers)) == seconds


@pytest.mark.parametrize("zone", [" GMT", " -0000", ""])
def test_a_date_without_a_zone_is_in_gmt(zone, monkeypatch):
    date = formatdate(time.time() + 1000, usegmt=True).removesuffix(" GMT") + zone
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "KST-9")
        time.tzset()
        wait = advised_wait(answer(429, headers={"retry-after": date}))
    time.tzset()
    assert wait == pytest.approx(1000, abs=100)
