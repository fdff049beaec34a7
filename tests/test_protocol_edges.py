"""Where the rules of Responses, Messages and the relay draw their lines, beyond what their faults show."""

import json

import pytest
from msgspec.structs import replace

import samples
import test_messages as messages
import test_responses as responses
from test_relay_rules import HI, KIND, PICTURE, SCHEMA, asked, thought
from test_rule_edges import (
    FAIL,
    OPEN,
    PASS,
    SKIP,
    TOOLS,
    called,
    examiner,
    paced,
    probe,
    refused,
    said,
    usage,
    with_call_id,
)
from wireproof.conversation import (
    NO_CAP,
    Message,
    OutputFormat,
    Reasoning,
    Text,
    Tool,
    ToolCall,
    ToolChoice,
    ToolResult,
)
from wireproof.protocols import identify
from wireproof.rules.common.prompts import ShorterPrompt
from wireproof.rules.messages.usage import SamePrompt, ShorterCount
from wireproof.rules.relay.scope import InRelayRun, Scripted
from wireproof.rules.relay.survival import survivals
from wireproof.rules.responses.state import Continued, Fetched
from wireproof.wire.exchange import Leak, Request, Response


def outcomes_of(exchange):
    _, outcomes = examiner("openai").examine(exchange)
    assert outcomes.crashed == {}
    return outcomes


def outcome(rule, exchange):
    assert rule in examiner("openai").contracts[identify(exchange).name].rules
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


def with_names(exchange, unnamed=""):
    """The stream with its headers and `event:` lines, and an event without such a line after its first."""
    frames = exchange.response.body.decode().split("\n\n")[:-1]
    named = [f"event: {json.loads(frame.removeprefix('data: '))['type']}\n{frame}\n\n" for frame in frames]
    named.insert(1, f"data: {json.dumps({'type': unnamed})}\n\n")
    return replace(exchange, response=Response(200, {"content-type": "text/event-stream"}, "".join(named).encode()))


def reasoning(**fields):
    item = {"type": "reasoning", "id": "rs_1", "summary": []} | fields
    return response(output=[item, responses.message("Hi")], ask={"include": ["reasoning.encrypted_content"]})


def error_event(*following):
    created = responses.text_events()[0]
    return responses.stream_of([created, {"type": "error", "code": "server_error", "message": "No."}, *following])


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
    "a success with an error object": ("body.no-error", FAIL, response(error=SERVER_ERROR)),
    "a text that came without deltas": ("sums.text", PASS, text_stream(0, 1, 2, 4, 5, 6, 7)),
    "a stream with no final object": ("status.details", SKIP, text_stream(0, 1, 2, 3)),
    "raw reasoning": ("reasoning.encrypted", SKIP, reasoning(content=[{"type": "reasoning_text", "text": "Hm."}])),
    "hidden reasoning": ("reasoning.encrypted", FAIL, reasoning()),
    "encrypted reasoning": ("reasoning.encrypted", PASS, reasoning(encrypted_content="sealed")),
    "an error and no more": ("lifecycle.error-then-failed", FAIL, error_event()),
    "an error and a cut": ("lifecycle.error-then-failed", SKIP, replace(error_event(), ending="cut")),
    "an unknown event, unnamed": ("events.named", PASS, with_names(text_stream(*range(8)), "vendor.note")),
    "a store that was forbidden": ("echo.state", FAIL, response(store=True, ask={"store": False})),
    "a store that is not offered": ("echo.state", SKIP, response(store=False, ask={"store": True})),
    "an error and a success": ("lifecycle.error-then-failed", FAIL, error_event(responses.text_events()[-1])),
    "an error and no output": ("sums.final-not-empty", SKIP, error_event(responses.text_events()[-1])),
    "two items with an id each": ("items.ids-distinct", PASS, reasoning(encrypted_content="sealed")),
    "a continuation without a count": ("state.previous-used", OPEN, knowing(counted(0, 0), Continued(3))),
    "reasoning that no one asked for": ("reasoning.encrypted", SKIP, replace(reasoning(), request=response().request)),
    "a fetch as it was answered": ("state.fetched", PASS, knowing(response(), Fetched("resp_1", "Hi"))),
}


def events(*between):
    return messages.exchange(messages.around(*between))


def message(**fields):
    return messages.exchange(messages.message(**fields))


def model_list(**page):
    exchange = messages.exchange(page)
    headers = {"anthropic-version": "2023-06-01"}
    return replace(exchange, request=Request("GET", "https://gateway.example/v1/models", headers))


def token_count(count):
    return messages.exchange({"input_tokens": count}, url=f"{messages.URL}/count_tokens")


def thinking(**start):
    return events(messages.begin(0, {"type": "thinking", "thinking": "Hm."} | start), messages.end(0))


def stopped(text="Hello", reason="stop_sequence", named=None, output=2, **known):
    """An answer to a request with two stops, of which "!" comes first in the answer without stops."""
    counts = {"input_tokens": 9, "output_tokens": output}
    body = messages.message(content=[messages.TEXT | {"text": text}], stop_reason=reason, usage=counts)
    exchange = messages.exchange(body | {"stop_sequence": named}, stop_sequences=["!", "?"])
    return ours(exchange, unstopped="Hello! Bye?", **known)


def cached(uncached, **earlier):
    counts = {"input_tokens": uncached, "cache_read_input_tokens": 16, "output_tokens": 2}
    return knowing(message(usage=counts), SamePrompt(**earlier))


def signed(*signatures, after=()):
    deltas = [messages.delta(0, "signature_delta", signature) for signature in signatures]
    return events(messages.begin(0, messages.THINKING), *deltas, messages.end(0), *after)


ENDING_WITHOUT_STOP = messages.finish() | {"delta": {"stop_reason": "end_turn"}}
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
    "a stop that is not reported": ("limits.stop-reported", FAIL, stopped(reason="end_turn")),
    "the same through a relay": ("limits.stop-reported", SKIP, knowing(stopped(reason="end_turn"), InRelayRun())),
    "the highest near count": ("count.near", PASS, knowing(message(), SamePrompt(counted=16))),
    "a count too high": ("count.near", FAIL, knowing(message(), SamePrompt(counted=17))),
    "the lowest near count": ("count.near", PASS, knowing(message(), SamePrompt(counted=5))),
    "a count too low": ("count.near", FAIL, knowing(message(), SamePrompt(counted=4))),
    "a count of one": ("count.positive", PASS, token_count(1)),
    "a count of none": ("count.positive", FAIL, token_count(0)),
    "a count that stays": ("count.grows", FAIL, knowing(token_count(5), ShorterCount("tools", 5))),
    "the stop that was met": ("limits.stop-reported", PASS, stopped(named="!")),
    "another stop in its place": ("limits.stop-reported", FAIL, stopped(named="?")),
    "another answer and stop": ("limits.stop-reported", PASS, stopped("Why", named="?")),
    "another answer and no stop": ("limits.stop-reported", OPEN, stopped("Why", "end_turn")),
    "no stop, twice": ("limits.stop-reported", FAIL, stopped("Why", "end_turn", second=True)),
    "an end just at the cap": ("limits.stop-reported", FAIL, stopped(reason="end_turn", output=50)),
    "the cap before the stop": ("limits.stop-reported", OPEN, stopped(reason="max_tokens", output=50)),
    "no word of stops": ("limits.stop-named", SKIP, message()),
    "a stop that no one set": ("limits.stop-named", FAIL, message(stop_reason="stop_sequence")),
    "input that stays as the cache grows": (
        "usage.cache-once",
        FAIL,
        cached(20, earlier_uncached=20, earlier_total=20),
    ),
    "input that moves to the cache": ("usage.cache-once", PASS, cached(4, earlier_uncached=20, earlier_total=20)),
    "input beside a new cache": ("usage.cache-once", PASS, cached(9, earlier_uncached=8, earlier_total=8)),
    "two signatures": ("thinking.signed", FAIL, signed("a", "b")),
    "text after signed thinking": ("thinking.signed", PASS, signed("a", after=messages.text_block(1))),
    "the stop's key in the start alone": (
        "finish.sequence-key",
        PASS,
        messages.exchange([messages.start(), ENDING_WITHOUT_STOP, messages.STOP]),
    ),
    "a 500 of the wrong type": (
        "errors.type-status",
        FAIL,
        messages.exchange({"type": "error", "error": {"type": "not_found_error", "message": "No."}}, status=500),
    ),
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


def thinks(budget):
    return with_fields(asked(to="messages", **LOW), thinking={"type": "enabled", "budget_tokens": budget})


def with_signature(signature):
    return asked(*thought(Reasoning("Hm.", signature)), to="responses")


def issued(client, upstream):
    return knowing(relayed(client, upstream), Scripted(issued_signatures=("sealed",)))


def signed_answer(signature):
    return message(content=[{"type": "thinking", "thinking": "Hm.", "signature": signature}])


def in_responses(reasoning_tokens):
    return response(usage=responses.USAGE | {"output_tokens_details": {"reasoning_tokens": reasoning_tokens}})


LOW = {"effort": "low"}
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
    "an effort": ("relay.details-forwarded", PASS, relayed(asked(**LOW), asked(**LOW))),
    "an effort as a budget": ("relay.details-forwarded", PASS, relayed(asked(**LOW), thinks(1024))),
    "an effort lost in translation": ("relay.details-forwarded", FAIL, relayed(asked(**LOW), asked(to="responses"))),
    "a budget": ("relay.details-forwarded", PASS, relayed(thinks(1024), thinks(1024))),
    "a lost budget": ("relay.details-forwarded", FAIL, relayed(thinks(1024), with_fields(thinks(1024), thinking=None))),
    "the upstream's signature": ("relay.past-reasoning", PASS, issued(*[with_signature("sealed")] * 2)),
    "a signature made up": ("relay.past-reasoning", FAIL, issued(with_thought(), with_signature("forged"))),
    "reasoning lost on the way to Chat": ("relay.past-reasoning", FAIL, issued(with_signature("x"), asked(*thought()))),
    "a signature that came back": ("relay.reasoning-returned", PASS, relayed(*[signed_answer("sealed")] * 2)),
    "a changed signature": ("relay.reasoning-returned", FAIL, relayed(signed_answer("other"), signed_answer("sealed"))),
    "a late instruction as the user's": (
        "relay.request-intact",
        PASS,
        relayed(asked(HI, KIND), asked(HI, Message.of("user", "Be kind."))),
    ),
    "a late instruction, lost": ("relay.request-intact", FAIL, relayed(asked(HI, KIND), asked(HI))),
    "reasoning tokens lost on Responses": ("relay.usage-details", FAIL, relayed(in_responses(0), reasoned(1))),
    "a client that got no stream": ("relay.frames-as-they-come", OPEN, relayed(said("abcdefgh"), paced(0, 2), "paced")),
    "one that never reached it": ("body.schema", FAIL, replace(irregular(said(object="other")), upstream=())),
    "a lost tool": ("relay.request-intact", FAIL, relayed(asked(tools=[Tool("f")]), asked())),
    "a tool's description": ("relay.request-intact", PASS, relayed(*[asked(tools=[Tool("f", SCHEMA, "Finds.")])] * 2)),
    "auto, spelled out": (
        "relay.request-intact",
        PASS,
        relayed(asked(tools=[Tool("f")]), asked(tools=[Tool("f")], tool_choice=ToolChoice("auto"))),
    ),
    "a changed temperature": ("relay.request-intact", FAIL, relayed(asked(temperature=0), asked(temperature=1))),
    "a tool that is not strict": ("relay.details-forwarded", SKIP, relayed(*[asked(tools=[Tool("f", SCHEMA)])] * 2)),
    "a budget as an effort": ("relay.details-forwarded", PASS, relayed(thinks(1024), asked(**LOW))),
    "a lost call": ("relay.answer-intact", FAIL, relayed(said(None, "tool_calls"), with_call_id("call_a"))),
    "a filter that is hidden": ("relay.refusal-returned", FAIL, relayed(said(), said("Hi", "content_filter"))),
    "a refusal as such": ("relay.refusal-returned", PASS, relayed(*[refusing("No.", "stop")] * 2)),
    "an answer meant to be out of bounds": (
        "body.schema",
        SKIP,
        knowing(relayed(said(object="other"), said()), Scripted(is_out_of_bounds=True)),
    ),
    "a text cut short of its cap": ("relay.answer-intact", FAIL, relayed(said("Hi", "length"), said("Hi there"))),
}


def cut_call(**ask):
    call = {"id": "call_a", "type": "function", "function": {"name": "f", "arguments": ""}}
    return said(None, "tool_calls", 8, message={"tool_calls": [call]}, ask={"max_tokens": 8} | ask)


def denied(status):
    return probe(refused(status), "not-object list", "invalid", confirming=True)


def two_calls(*ids):
    calls = [{"id": each, "type": "function", "function": {"name": "f", "arguments": "{}"}} for each in ids]
    return said(None, "tool_calls", message={"tool_calls": calls}, ask=TOOLS)


def allowing(name):
    allowed = {"mode": "auto", "tools": [{"type": "function", "function": {"name": name}}]}
    return called("{}", tool_choice={"type": "allowed_tools", "allowed_tools": allowed})


def as_json(text, schema):
    return said(text, ask={"response_format": {"type": "json_schema", "json_schema": {"name": "s", "schema": schema}}})


def oversize(cap):
    return replace(probe(said(ask={"max_tokens": cap})), ending="oversize")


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
    "two ids": ("tools.ids-distinct", PASS, two_calls("call_a", "call_b")),
    "a declared tool": ("tools.declared", PASS, called("{}")),
    "an allowed tool": ("tools.choice", PASS, allowing("f")),
    "a tool that is not allowed": ("tools.choice", FAIL, allowing("g")),
    "a call and no output counted": ("usage.not-zero", FAIL, with_call_id("call_a", **usage(output=0))),
    "an array that the schema wants": ("features.response-format", PASS, as_json("[]", {"type": "array"})),
    "a huge answer without a cap": ("response.bounded", OPEN, oversize(NO_CAP)),
    "a huge answer with one": ("response.bounded", FAIL, oversize(NO_CAP - 1)),
    "a prompt that was not counted": ("prompt.all-used", OPEN, knowing(counted(0, 0), ShorterPrompt("tools", 3))),
    "a stream without an error": ("errors.event-envelope", SKIP, samples.exchange(samples.stream("Hi"))),
    "a failure after a hang-up": (
        "errors.no-repeated-failure",
        SKIP,
        probe(refused(500), "after-abandon", confirming=True),
    ),
    "a trial that keeps failing": (
        "errors.no-repeated-failure",
        OPEN,
        probe(refused(500), confirming=True, trial=True),
    ),
    "a request that does": ("errors.no-repeated-failure", FAIL, probe(refused(500), confirming=True)),
    "a refusal with any code": ("refuses.malformed", PASS, denied(400)),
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


def test_a_relays_finding_points_at_the_text_that_was_lost():
    [finding] = outcomes_of(relayed(asked(KIND, HI), asked(HI))).failed["relay.request-intact"]
    assert finding.other_at == "request /messages/0/content"


def test_a_bare_response_with_the_wrong_object_is_still_judged_as_one():
    exchange = replace(response(object="Response", error=None), request=None)
    assert list(outcomes_of(exchange).failed) == ["response.schema"]


def test_an_item_that_is_done_twice_is_reported():
    item = {"type": "reasoning", "id": "rs_1", "summary": []}
    created, *_, completed = responses.text_events()
    steps = [
        {"type": f"response.output_item.{step}", "output_index": 0, "item": item} for step in ("added", "done", "done")
    ]
    assert outcome("items.done-is-last", responses.stream_of([created, *steps, completed])) == FAIL


def test_message_stop_alone_is_no_message():
    assert outcome("events.start-first", messages.exchange([messages.STOP])) == FAIL
