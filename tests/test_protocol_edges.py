"""Where the rules of Responses, Messages and the relay draw their lines, beyond what their faults show."""

import json

import pytest
from msgspec.structs import replace

import samples
import test_messages as messages
import test_responses as responses
from test_relay_rules import HI, PICTURE, SCHEMA, asked, thought
from test_rule_edges import FAIL, OPEN, PASS, SKIP, called, examiner, probe, refused, said
from wireproof.conversation import Message, OutputFormat, Text, Tool, ToolCall, ToolResult
from wireproof.protocols import identify
from wireproof.rules.messages.usage import SamePrompt, ShorterCount
from wireproof.rules.relay.scope import InRelayRun, Scripted
from wireproof.rules.relay.survival import survivals
from wireproof.rules.responses.state import Continued, Fetched
from wireproof.wire.exchange import Leak, Request


def outcomes_of(exchange):
    _, outcomes = examiner("openai").examine(exchange)
    assert outcomes.crashed == {}
    return outcomes


def outcome(rule, exchange):
    outcomes = outcomes_of(exchange)
    if rule in outcomes.masked:
        return outcomes.undecided[rule]
    if rule in outcomes.undecided:
        return OPEN
    if rule in outcomes.failed:
        return FAIL
    return PASS if rule in outcomes.passed else SKIP


def ours(exchange, cause="plain", kind="valid", **known):
    """The exchange as one that a run sent."""
    intent = probe(exchange, cause, kind, **known).intent
    return replace(exchange, intent=replace(intent, protocol=identify(exchange).name))


def relayed(client, upstream, cause="intact", **known):
    return replace(ours(client, cause, "scripted", **known), upstream=(upstream,))


def knowing(exchange, details):
    """The same request of ours, with more in its context."""
    intent = exchange.intent or ours(exchange).intent
    return replace(exchange, intent=replace(intent, context=intent.context.with_details(details)))


def with_status(exchange, status):
    return replace(exchange, response=replace(exchange.response, status=status))


def response(status="completed", output=None, ask=None, **fields):
    output = [responses.message("Hi")] if output is None else output
    body = responses.response(status, output, **{"usage": responses.USAGE} | fields)
    exchange = responses.exchange_of(json.dumps(body))
    sent = json.dumps({"model": "m", "input": "Hi"} | (ask or {})).encode()
    return replace(exchange, request=Request("POST", exchange.request.url, {}, sent))


def counted(input_tokens, output_tokens):
    counts = {"input_tokens": input_tokens, "output_tokens": output_tokens}
    return response(usage=responses.USAGE | counts | {"total_tokens": input_tokens + output_tokens})


def text_stream(*positions):
    """These events of a correct stream: 0 created, 1 and 2 added, 3 a delta, 4 to 6 done, 7 completed."""
    events = responses.text_events("Hi")
    return responses.stream_of([events[position] for position in positions])


def call_stream(**changed_at_the_end):
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_a", "name": "f", "arguments": "{}"}
    final = responses.response("completed", [call | changed_at_the_end], usage=responses.USAGE)
    return responses.stream_of(
        [
            {"type": "response.created", "response": responses.response("in_progress")},
            {"type": "response.output_item.added", "output_index": 0, "item": call | {"arguments": ""}},
            {"type": "response.output_item.done", "output_index": 0, "item": call},
            {"type": "response.completed", "response": final},
        ]
    )


SERVER_ERROR = {"code": "server_error", "message": "No."}
RESPONSES = {
    "a failure with its error": ("status.details", PASS, response("failed", error=SERVER_ERROR)),
    "a failure without one": ("status.details", FAIL, response("failed")),
    "a success with a reason to be incomplete": (
        "status.details",
        FAIL,
        response(incomplete_details={"reason": "max_output_tokens"}),
    ),
    "no input counted": ("usage.both-counted", FAIL, counted(0, 2)),
    "no output counted": ("usage.both-counted", FAIL, counted(3, 0)),
    "nothing counted": ("usage.both-counted", PASS, counted(0, 0)),
    "no input in a bad request": ("usage.both-counted", PASS, ours(counted(0, 2), kind="invalid")),
    "a stream that was cut": ("items.added", SKIP, replace(text_stream(0, 3), ending="cut")),
    "a call as it was done": ("sums.final-output", PASS, call_stream(status="completed")),
    "a call with other arguments": ("sums.final-output", FAIL, call_stream(arguments='{"a":1}')),
    "a call with another id": ("sums.final-output", FAIL, call_stream(call_id="call_b")),
    "a text done before its part": ("parts.added", FAIL, text_stream(0, 1, 4, 5, 6, 7)),
    "a part done and never added": ("parts.added", FAIL, text_stream(0, 1, 5, 6, 7)),
    "a part added twice": ("parts.added", FAIL, text_stream(0, 1, 2, 2, 3, 4, 5, 6, 7)),
    "a part added after its text": ("parts.added", FAIL, text_stream(0, 1, 2, 3, 4, 2, 5, 6, 7)),
    "an item done and never added": ("items.added", FAIL, text_stream(0, 6, 7)),
    "an item added twice": ("items.added", FAIL, text_stream(0, 1, 1, 2, 3, 4, 5, 6, 7)),
    "created twice": ("lifecycle.created-first", FAIL, text_stream(0, 0, 1, 2, 3, 4, 5, 6, 7)),
    "only the end": ("lifecycle.created-first", FAIL, text_stream(7)),
    "a continuation that grew": ("state.previous-used", PASS, knowing(counted(4, 2), Continued(3))),
    "one that did not": ("state.previous-used", FAIL, knowing(counted(3, 2), Continued(3))),
    "one that failed": ("state.previous-used", OPEN, knowing(with_status(response(), 500), Continued(3))),
    "a fetch that failed": ("state.fetched", OPEN, knowing(with_status(response(), 500), Fetched("resp_1", "Hi"))),
    "a fetch of another id": ("state.fetched", FAIL, knowing(response(), Fetched("resp_2", "Hi"))),
    "a fetch with another text": ("state.fetched", FAIL, knowing(response(), Fetched("resp_1", "Ho"))),
}


def events(*between, **how):
    return messages.exchange(messages.around(*between), **how)


def message(**fields):
    return messages.exchange(messages.message(**fields))


def stopped_unnamed():
    """An answer that ends where the stop stood, and does not say so."""
    return ours(messages.exchange(messages.message(), stop_sequences=["!"]), unstopped="Hello! Bye")


def model_list(**page):
    exchange = messages.exchange(page)
    headers = {"anthropic-version": "2023-06-01"}
    return replace(exchange, request=Request("GET", "https://gateway.example/v1/models", headers))


def token_count(count):
    return messages.exchange({"input_tokens": count}, url=f"{messages.URL}/count_tokens")


def thinking(**start):
    return events(messages.begin(0, {"type": "thinking", "thinking": "Hm."} | start), messages.end(0))


MESSAGES = {
    "thinking that came whole": ("thinking.signed", PASS, thinking(signature="sealed")),
    "a stop and no block": ("blocks.open", FAIL, events(messages.end(0))),
    "a list that breaks its schema": ("models.page", SKIP, model_list(data="none")),
    "a list without its paging": ("models.page", FAIL, model_list(data=[])),
    "tools that were not called": (
        "tools.finish",
        PASS,
        messages.exchange(messages.message(), tools=[{"name": "f", "input_schema": {"type": "object"}}]),
    ),
    "a stop that is not reported": ("limits.stop-reported", FAIL, stopped_unnamed()),
    "the same through a relay": ("limits.stop-reported", SKIP, knowing(stopped_unnamed(), InRelayRun())),
    "the highest near count": ("count.near", PASS, knowing(message(), SamePrompt(counted=16))),
    "a count too high": ("count.near", FAIL, knowing(message(), SamePrompt(counted=17))),
    "the lowest near count": ("count.near", PASS, knowing(message(), SamePrompt(counted=5))),
    "a count too low": ("count.near", FAIL, knowing(message(), SamePrompt(counted=4))),
    "a count of one": ("count.positive", PASS, token_count(1)),
    "a count of none": ("count.positive", FAIL, token_count(0)),
    "a count that stays": ("count.grows", FAIL, knowing(token_count(5), ShorterCount("tools", 5))),
}


def with_result(*parts, to):
    turns = Message("assistant", [ToolCall("a", "f", "{}")]), Message("tool", [ToolResult("a", parts)])
    return asked(HI, *turns, to=to)


def with_fields(exchange, **fields):
    body = json.dumps(json.loads(exchange.request.body) | fields).encode()
    return replace(exchange, request=replace(exchange.request, body=body))


def failed(got, due):
    return relayed(refused(got), refused(due), f"status-{due}", fails=True)


def cited(url):
    return said(message={"annotations": [{"type": "url_citation", "url_citation": {"url": url}}]})


def refusing(text, finish):
    return said(None, finish, message={"refusal": text})


def with_thought():
    exchange = asked()
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes.", "reasoning_content": "Hm."}]
    return with_fields(exchange, messages=[*history, history[0]])


def reasoned(tokens):
    counts = samples.USAGE | {"completion_tokens_details": {"reasoning_tokens": tokens}}
    return said(usage=counts)


def reasoned_in_messages(tokens):
    return message(usage={"input_tokens": 9, "output_tokens": 2, "output_tokens_details": {"thinking_tokens": tokens}})


def irregular(client):
    return knowing(relayed(client, said()), Scripted(is_irregular=True))


NO_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": False}
AS_SCHEMA = {"output_format": OutputFormat(SCHEMA)}
RELAY = {
    "a result's image": (
        "relay.request-intact",
        PASS,
        relayed(with_result(Text("a"), PICTURE, to="messages"), with_result(Text("a"), PICTURE, to="responses")),
    ),
    "a result without its image": (
        "relay.request-intact",
        FAIL,
        relayed(with_result(Text("a"), PICTURE, to="messages"), with_result(Text("a"), to="responses")),
    ),
    "no arguments, spelled out": (
        "relay.request-intact",
        PASS,
        relayed(asked(tools=[Tool("f")]), asked(tools=[Tool("f", NO_ARGUMENTS)])),
    ),
    "an output format": ("relay.details-forwarded", PASS, relayed(asked(**AS_SCHEMA), asked(**AS_SCHEMA))),
    "a lost output format": ("relay.details-forwarded", FAIL, relayed(asked(**AS_SCHEMA), asked())),
    "unsigned reasoning on Chat": ("relay.past-reasoning", PASS, relayed(with_thought(), with_thought())),
    "lost reasoning on Chat": ("relay.past-reasoning", FAIL, relayed(with_thought(), asked(*thought()))),
    "a 500 that became a 400": ("relay.failure-retryable", FAIL, failed(400, 500)),
    "a 500 that stayed": ("relay.failure-retryable", PASS, failed(500, 500)),
    "a 400 that became a 500": ("relay.bad-request-kept", FAIL, failed(500, 400)),
    "a 400 that became a 429": ("relay.bad-request-kept", FAIL, failed(429, 400)),
    "a citation": ("relay.details-returned", PASS, relayed(cited("https://a.example/"), cited("https://a.example/"))),
    "a lost citation": ("relay.details-returned", FAIL, relayed(said(), cited("https://a.example/"))),
    "filtered text as a refusal": (
        "relay.answer-intact",
        PASS,
        relayed(refusing("Hi", "content_filter"), said("Hi", "content_filter")),
    ),
    "plain text as a refusal": ("relay.answer-intact", FAIL, relayed(refusing("Hi", "stop"), said("Hi"))),
    "lost reasoning tokens": ("relay.usage-details", FAIL, relayed(reasoned(0), reasoned(1))),
    "none on a translated Messages": ("relay.usage-details", SKIP, relayed(message(), reasoned(1))),
    "none on a relayed Messages": ("relay.usage-details", FAIL, relayed(message(), reasoned_in_messages(1))),
    "a bad body in a relay's run": ("body.schema", FAIL, relayed(said(object="other"), said())),
    "one that the upstream gave": ("body.schema", SKIP, irregular(said(object="other"))),
}


def cut_call(**ask):
    call = {"id": "call_a", "type": "function", "function": {"name": "f", "arguments": ""}}
    return said(None, "tool_calls", 8, message={"tool_calls": [call]}, ask={"max_tokens": 8} | ask)


def denied(status):
    return probe(refused(status), "not-object list", "invalid", confirming=True)


NEEDS_A = {"tools": [{"type": "function", "function": {"name": "f", "parameters": {"required": ["a"]}}}]}
COMMON = {
    "no input": ("usage.not-negative", PASS, said(usage=dict.fromkeys(samples.USAGE, 0))),
    "a short key, perhaps by chance": (
        "auth.key-not-echoed",
        OPEN,
        replace(probe(said()), leaks=(Leak("possible key", "body"),)),
    ),
    "a comment": ("stream.no-stray-lines", PASS, samples.exchange(samples.stream("Hi") + ": keep alive\n\n")),
    "one call of one": ("tools.single", PASS, called("{}", parallel_tool_calls=False)),
    "no arguments for an unknown tool": ("tools.cut-reports-cap", PASS, cut_call()),
    "no arguments where some are due": ("tools.cut-reports-cap", FAIL, cut_call(**NEEDS_A)),
    "a bad request that is denied": ("refuses.malformed", FAIL, denied(403)),
    "a bad request that crashes": ("refuses.malformed", OPEN, denied(500)),
}
EDGES = RESPONSES | MESSAGES | RELAY | COMMON


@pytest.mark.parametrize(("rule", "due", "case"), EDGES.values(), ids=EDGES)
def test_a_rule_draws_its_line(rule, due, case):
    assert outcome(rule, case) == due


@pytest.mark.parametrize(("after", "repeated"), [(after, each) for after in (4, 5, 6) for each in range(3, after + 1)])
def test_nothing_of_a_text_may_follow_its_done_events(after, repeated):
    order = [*range(after + 1), repeated, *range(after + 1, 8)]
    assert outcome("items.done-is-last", text_stream(*order)) == FAIL


@pytest.mark.parametrize("first", [messages.begin(0), messages.delta(0), messages.end(0), messages.finish()])
def test_no_event_may_come_before_message_start(first):
    assert outcome("events.start-first", messages.exchange([first, messages.STOP])) == FAIL


def test_a_relays_finding_quotes_what_became_of_a_field():
    exchange = relayed(with_fields(asked(), seed=1), with_fields(asked(), seed=2))
    [finding] = outcomes_of(exchange).failed["relay.options-forwarded"]
    assert finding.actual == "2"


def test_calls_that_came_through_are_listed_as_kept():
    reply, _ = examiner("openai").examine(relayed(called("{}"), called("{}")))
    found = survivals(reply, examiner("openai").contracts["chat"])
    assert ("tool calls", "kept") in [(each.subject, each.outcome) for each in found]


def test_an_end_that_only_its_event_line_names_still_ends_the_stream():
    odd_end = 'event: message_stop\ndata: {"type": [null]}\n\n'
    exchange = messages.exchange([messages.start(), messages.finish(), odd_end, messages.STOP])
    assert "stream.done-is-last" in outcomes_of(exchange).failed
