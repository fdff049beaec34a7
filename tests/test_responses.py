"""The Responses codec, its grammar, its stored state, and real traffic."""

import json
from copy import deepcopy
from itertools import product

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wireproof
from conftest import KEY, SHARED, demo, evidence, needs_shared, run_against
from wireproof.config import Settings
from wireproof.contract import load_contracts
from wireproof.conversation import (
    Image,
    Message,
    OutputFormat,
    Prompt,
    Reasoning,
    Text,
    Tool,
    ToolCall,
    ToolChoice,
    ToolResult,
)
from wireproof.engine.examine import Examiner
from wireproof.engine.output import Output
from wireproof.engine.replay import replay
from wireproof.protocols import PROTOCOLS
from wireproof.protocols.responses.events import EVENT_TYPES, Scope, Step
from wireproof.protocols.responses.grammar import TRANSITIONS, State
from wireproof.reference.admission import CHAT_MODEL
from wireproof.reference.gateway import Reference
from wireproof.reply import Reply
from wireproof.serving import serve
from wireproof.wire.exchange import Exchange, Request, Response

RESPONSES = PROTOCOLS["responses"]
EXAMINER = Examiner(load_contracts("openai"))
USAGE = {
    "input_tokens": 3,
    "input_tokens_details": {"cached_tokens": 0},
    "output_tokens": 2,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 5,
}


def response(status, output=(), **fields):
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m"}
    return head | {"status": status, "output": [*output]} | fields


def text_part(text):
    return {"type": "output_text", "text": text, "annotations": []}


def message(*texts):
    return {"type": "message", "id": "msg_1", "role": "assistant", "content": [text_part(text) for text in texts]}


def text_events(*deltas):
    """A correct stream with one message, without its sequence numbers."""
    text, address = "".join(deltas), {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    return [
        {"type": "response.created", "response": response("in_progress")},
        {"type": "response.output_item.added", "output_index": 0, "item": message()},
        {"type": "response.content_part.added", "part": text_part("")} | address,
        *({"type": "response.output_text.delta", "delta": delta} | address for delta in deltas),
        {"type": "response.output_text.done", "text": text} | address,
        {"type": "response.content_part.done", "part": text_part(text)} | address,
        {"type": "response.output_item.done", "output_index": 0, "item": message(text)},
        {"type": "response.completed", "response": response("completed", [message(text)], usage=USAGE)},
    ]


def exchange_of(body):
    return Exchange(Request("POST", "https://example.com/v1/responses"), Response(200, None, body.encode()))


def stream_of(events):
    numbered = [{"sequence_number": number} | event for number, event in enumerate(events)]
    return exchange_of("".join(f"data: {json.dumps(event)}\n\n" for event in numbered))


def outcomes_of(exchange):
    _, outcomes = EXAMINER.examine(exchange)
    assert outcomes.crashed == {}
    return outcomes


def test_a_prompt_is_read_as_it_was_written():
    call = ToolCall("call_1", "look", '{"at": "sea"}')
    prompt = Prompt(
        model="m",
        messages=[
            Message.of("system", "Be brief."),
            Message("user", [Text("What is this?"), Image("data:image/png;base64,AA==")]),
            Message("assistant", [Reasoning("I should look.", "sealed"), Text("Looking."), call]),
            Message("tool", [ToolResult("call_1", [Text("Water"), Text(" and salt")])]),
        ],
        stream=True,
        cap=16,
        choices=1,
        tools=[Tool("look", {"type": "object"}, "Look at something.", True), Tool("wait")],
        tool_choice=ToolChoice("auto", ("look",)),
        parallel_calls=False,
        temperature=0,
        top_p=0.5,
        effort="low",
        output_format=OutputFormat({"type": "object"}, "sight"),
    )
    written = RESPONSES.write_request(prompt)
    assert EXAMINER.contracts["responses"].generation.request.violations(written) == []
    read = RESPONSES.read_request(written)
    read.native = {}
    assert read == prompt


@pytest.mark.parametrize(
    ("url", "sent", "is_ours"),
    [
        ("https://example.com/api/survey/responses", b'{"answer": "hi"}', False),
        ("https://example.com/responses", b'{"model": "m", "input": "hi"}', True),
        ("https://example.com/v1/responses", b"not JSON", True),
        ("https://example.com/v1/responses/compact", b'{"model": "m", "input": "hi"}', False),
    ],
)
def test_other_apis_with_such_a_path_are_not_taken_for_responses(url, sent, is_ours):
    exchange = Exchange(Request("POST", url, {}, sent), Response(200, {}, b'{"id": 1}'))
    assert RESPONSES.recognises(exchange) is is_ours


def test_reasoning_that_cannot_be_looked_up_is_not_sent_back():
    bare = {"type": "reasoning", "id": "rs_1", "summary": []}
    unstored = RESPONSES.read_body(response("completed", [bare, message("Hi")], store=False))
    stored = RESPONSES.read_body(response("completed", [bare, message("Hi")], store=True))
    assert RESPONSES.write_follow_up(unstored, []) == [
        {"type": "message", "role": "assistant", "content": [text_part("Hi")]}
    ]
    assert RESPONSES.write_follow_up(stored, []) == [bare, message("Hi")]


@pytest.mark.parametrize("scope", Scope)
def test_every_reachable_state_has_a_transition_for_every_step(scope):
    table = TRANSITIONS[scope]
    states = {State.UNSEEN} | {transition.state for transition in table.values()}
    steps = {kind.step for kind in EVENT_TYPES.values() if kind.scope is scope} | {Step.CONTINUE}
    assert set(table) == set(product(states, steps))


@pytest.mark.parametrize(
    ("lost", "rule", "at"),
    [
        (0, "lifecycle.created-first", "frame 1"),
        (1, "items.added", "frame 2"),
        (2, "parts.added", "frame 3"),
        (3, "sums.text", "frame 5 /text"),
        (5, "parts.closed", "frame 7"),
        (6, "parts.closed", "frame 7"),
        (7, "items.closed", "frame 8"),
        (8, "stream.done", "end of stream"),
    ],
)
def test_one_lost_event_trips_one_rule_though_it_leaves_a_gap(lost, rule, at):
    events = [event | {"sequence_number": number} for number, event in enumerate(text_events("Hel", "lo"))]
    del events[lost]
    failed = outcomes_of(stream_of(events)).failed
    assert list(failed) == [rule]
    assert failed[rule][0].at == at


def test_reading_goes_on_after_an_error():
    events = text_events("Hel", "lo")
    events[3]["item_id"] = "other"
    events[-1]["response"]["id"] = "resp_2"
    exchange = stream_of(events[1:2] + events[:1] + events[2:])
    assert set(outcomes_of(exchange).failed) == {"lifecycle.created-first", "items.steady"}
    assert Reply(exchange).text == "Hello"


def test_a_difference_late_in_a_long_text_is_shown():
    events = text_events("word " * 200, "end")
    events[-4]["text"] = "word " * 200 + "END"
    [finding] = outcomes_of(stream_of(events)).failed["sums.text"]
    assert "end" in finding.expected
    assert "END" in finding.actual


def test_a_refusal_before_the_first_event_breaks_no_must():
    judgement = wireproof.judge(stream_of([{"type": "error", "code": "insufficient_quota", "message": "No."}]))
    assert judgement.failures == ()


def test_a_queued_response_is_legal_only_in_the_background():
    queued = response("queued", usage=None)
    assert list(outcomes_of(exchange_of(json.dumps(queued))).failed) == ["status.finished"]
    assert list(outcomes_of(exchange_of(json.dumps(queued | {"background": True}))).failed) == []


ODD_VALUES = st.sampled_from(
    [None, True, -1, 1, 2.5, "", "message", "function_call", [], [None], [{}], {}, {"type": []}]
)


def _holders(node):
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _holders(child)


@given(st.data())
def test_no_order_of_events_and_no_odd_value_crashes_a_rule(data):
    events = deepcopy(text_events("Hel", "lo"))
    for _ in range(3):
        holder = data.draw(st.sampled_from([holder for holder in _holders(events) if holder]))
        holder[data.draw(st.sampled_from(sorted(holder)))] = deepcopy(data.draw(ODD_VALUES))
    events += data.draw(st.lists(st.sampled_from(sorted(EVENT_TYPES)).map(lambda name: {"type": name}), max_size=3))
    outcomes_of(stream_of(events))
    outcomes_of(stream_of(data.draw(st.permutations(events))))


async def test_a_default_run_keeps_to_its_cost_and_leaves_nothing_stored():
    gateway = Reference(load_contracts("openai"))
    report = await run_against(gateway, "openai", protocols=("responses",), models=(CHAT_MODEL,))
    assert report.verdict == "conformant"
    assert report.spend.completions <= 60
    assert report.spend.output_tokens <= 1750
    assert "DELETE" in {exchange["request"]["method"] for exchange in evidence()}
    assert gateway.endpoints["responses"].store.responses == {}


async def test_a_stateless_gateway_is_asked_to_delete_nothing():
    await demo("responses-stateless", profile="openai", protocols=("responses",), cases=("responses.*stored",))
    assert "DELETE" not in {exchange["request"]["method"] for exchange in evidence()}


async def test_the_official_sdk_finishes_a_tool_loop_on_the_reference_gateway():
    tools = [{"type": "function", "name": "get_weather", "parameters": {"type": "object", "properties": {}}}]
    async with serve(Reference(load_contracts("openai"))) as url, openai.AsyncOpenAI(base_url=url, api_key=KEY) as sdk:
        asked = {"model": CHAT_MODEL, "input": "How is the weather?", "tools": tools, "reasoning": {"effort": "low"}}
        async with sdk.responses.stream(**asked) as stream:
            first = await stream.get_final_response()
        result = {"type": "function_call_output", "call_id": first.output[-1].call_id, "output": "Sunny"}
        second = await sdk.responses.create(model=CHAT_MODEL, input=[result], previous_response_id=first.id)
        fetched = await sdk.responses.retrieve(second.id)
    assert [item.type for item in first.output] == ["reasoning", "function_call"]
    assert fetched.output_text == second.output_text == "OK, here it is."


def _labelled():
    folder = SHARED / "protocols"
    if not folder.is_dir():
        return []
    rows = map(json.loads, (folder / "recordings" / "manifest.jsonl").read_text(encoding="utf-8").splitlines())
    labels = {f"recordings/{row['file']}": row["expect"] for row in rows if row["protocol"] == "responses"}
    captures = json.loads((folder / "captures" / "expect.json").read_text(encoding="utf-8"))
    labels |= {f"captures/{name}": label for name, label in captures.items() if "/responses_" in name}
    # Those without a label break only shoulds.
    return [pytest.param(folder / name, label or "conformant", id=name) for name, label in labels.items()]


@needs_shared
@pytest.mark.parametrize(("path", "label"), _labelled())
def test_real_traffic_gets_its_verdict(path, label):
    report = replay([str(path)], Output("replay", Settings(profile="openai", out="out")), 1)
    assert report.verdict == label
