"""A budget is a ceiling, whatever the gateway and the model do."""

import asyncio
import json

import pytest

from conftest import demo, evidence, failing, run_against
from wireproof.config import Settings
from wireproof.contract import load_contracts
from wireproof.engine.embedded import rehearse
from wireproof.reference.faults.registry import Fault
from wireproof.reference.gateway import Reference

CAP_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
UNCAPPED_CASES = ("limits.huge-cap", "generated.invalid")


class Biller:
    """The reference gateway with some changes. It bills a plain answer whole, and a stream as far as it was read."""

    def __init__(self, profile, **changes):
        faults = [
            Fault(stage, "", stage, change, {}, protocol, profile, "", ())
            for stage, change in changes.items()
            for protocol in ("chat", "responses", "messages")
        ]
        self._gateway = Reference(load_contracts(profile), faults)
        self._plain_tokens = 0

    async def __call__(self, request):
        turn = self._gateway.admit(request)
        outgoing = self._gateway.respond(turn)
        if turn.is_completion and not turn.streams:
            self._plain_tokens += turn.answer.output_tokens
        return outgoing

    @property
    def tokens(self):
        streams = [line["response"]["body"] for line in evidence() if "data:" in line["response"].get("body", "")]
        return self._plain_tokens + sum(body.count(" hmm") for body in streams)


def think_at_length(turn):
    turn.thoughts = 400


def pace_frames(turn):
    """Leave time to hang up between frames."""
    turn.wire = [piece for part in turn.wire for piece in (part, 0.002)]


def hide_reasoning(turn):
    answer = turn.answer
    answer.counted_output = answer.output_tokens
    answer.hidden_tokens, answer.reasoning = len(answer.reasoning), []


def ignore_cap(turn):
    turn.prompt.cap = None


def ignore_cap_when_plain(turn):
    if not turn.streams:
        ignore_cap(turn)


def answered_requests():
    return [json.loads(line["request"]["body"]) for line in evidence() if is_answered(line)]


def is_answered(line):
    return line["request"]["method"] == "POST" and line["response"]["status"] == 200


def is_uncapped(request):
    return not any(type(request.get(name)) is int and 0 < request[name] < 10_000 for name in CAP_FIELDS)


async def test_a_request_budget_counts_retries():
    report = await demo("every-seventh-fails", max_requests=10)
    assert report.gate.exit_code == 3
    assert len(evidence()) == 10


@pytest.mark.parametrize("protocol", ["chat", "responses", "messages"])
async def test_a_token_budget_holds_on_every_protocol(protocol):
    report = await demo(profile="openai", protocols=(protocol,), max_output_tokens=120)
    assert report.incomplete == ["the budget of 120 output tokens is spent"]
    assert 0 < report.spend.output_tokens <= 120


async def test_a_time_budget_ends_the_run():
    report = await demo(max_seconds=0.3, gateway={"first_token": 0.1})
    assert report.gate.exit_code == 3
    assert report.incomplete == ["the budget of 0.3 s is spent"]


async def test_a_budget_that_is_large_enough_changes_no_verdict():
    report = await demo(max_output_tokens=1500)
    assert report.verdict == "conformant"
    assert failing(report) == set()


@pytest.mark.parametrize("budget", [{}, {"max_output_tokens": 400}])
async def test_a_model_that_reasons_despite_the_effort_is_streamed_and_dropped(budget):
    gateway = Biller("square1", admit=think_at_length, wire=pace_frames)
    await run_against(gateway, cases=UNCAPPED_CASES, **budget)
    uncapped = [request for request in answered_requests() if is_uncapped(request)]
    assert uncapped
    assert all(request.get("stream") for request in uncapped)
    assert gateway.tokens <= 400


async def test_hidden_reasoning_gets_no_request_without_a_cap_under_a_budget():
    gateway = Biller("square1", admit=think_at_length, answer=hide_reasoning)
    report = await run_against(gateway, cases=("limits.huge-cap",), max_output_tokens=200)
    assert not any(map(is_uncapped, answered_requests()))
    assert "--max-output-tokens" in report.run.lost["chat"]["reference-chat"]["accepts.huge-cap"]


@pytest.mark.parametrize("change", [ignore_cap, ignore_cap_when_plain])
async def test_a_gateway_that_ignores_caps_is_caught_before_it_can_overspend(change):
    report = await run_against(Biller("openai", prompt=change), "openai", max_output_tokens=200)
    assert report.gate.exit_code == 1
    assert "--max-output-tokens cannot be kept" in report.incomplete[0]
    assert report.spend.output_tokens <= 30


async def test_a_model_that_reasons_past_its_cap_is_dropped_on_the_first_request():
    gateway = Biller("openai", admit=think_at_length, prompt=ignore_cap, wire=pace_frames)
    report = await run_against(gateway, "openai", max_output_tokens=200)
    assert report.gate.exit_code == 3
    assert len(answered_requests()) == 1
    assert evidence()[-1]["ending"] == "abandoned"


async def test_a_dry_run_bounds_the_real_one():
    plan = await asyncio.to_thread(rehearse, Settings(profile="square1", base_url="http://127.0.0.1:1"))
    report = await demo()
    assert plan.requests.total() == report.spend.requests
    assert report.spend.output_tokens < plan.tokens.total()
