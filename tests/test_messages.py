"""The Messages codec and its rules, on exchanges built here and on recordings."""

import json
import sys

import anthropic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import SHARED, failing, needs_shared
from wireproof import Exchange, Request, Response, judge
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
from wireproof.engine.output import Output
from wireproof.engine.replay import replay
from wireproof.protocols import identify
from wireproof.protocols.messages import PROTOCOL, grammar
from wireproof.reference import admission
from wireproof.reference.gateway import Reference
from wireproof.reply import Reply
from wireproof.serving import serve

URL = "https://gateway.example/v1/messages"
ASK = {"model": "m", "max_tokens": 50, "messages": [{"role": "user", "content": "Hi"}]}
HEAD = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m"}
TEXT = {"type": "text", "text": ""}
THINKING = {"type": "thinking", "thinking": "", "signature": ""}
CALL = {"type": "tool_use", "id": "toolu_1", "name": "f", "input": {}}
FROM_CODE = {"caller": {"type": "code_execution_20250825", "tool_id": "srvtoolu_1"}}
STOP = {"type": "message_stop"}
PING = {"type": "ping"}


def message(**fields):
    ending = {"stop_reason": "end_turn", "stop_sequence": None}
    usage = {"input_tokens": 9, "output_tokens": 2}
    return HEAD | {"content": [TEXT | {"text": "Hello"}], "usage": usage} | ending | fields


def start(**fields):
    empty = {"content": [], "stop_reason": None, "usage": {"input_tokens": 9, "output_tokens": 1}}
    return {"type": "message_start", "message": message(**empty | fields)}


def begin(index, block=TEXT):
    return {"type": "content_block_start", "index": index, "content_block": block}


def delta(index, kind="text_delta", value="Hi"):
    field = grammar.DELTA_TYPES[kind].field if kind in grammar.DELTA_TYPES else "value"
    return {"type": "content_block_delta", "index": index, "delta": {"type": kind, field: value}}


def arguments(index, text):
    return delta(index, "input_json_delta", text)


def end(index):
    return {"type": "content_block_stop", "index": index}


def finish(reason="end_turn", **usage):
    ending = {"stop_reason": reason, "stop_sequence": None}
    return {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 5} | usage}


def text_block(index):
    return [begin(index), delta(index), end(index)]


def around(*events, reason="end_turn"):
    return [start(), *events, finish(reason), STOP]


def exchange(body, status=200, url=URL, **asked):
    """A list is a stream of events, in which a string is sent as it is."""
    is_stream = isinstance(body, list)
    if is_stream:
        text = "".join(e if isinstance(e, str) else f"event: {e.get('type')}\ndata: {json.dumps(e)}\n\n" for e in body)
    else:
        text = json.dumps(body)
    request = Request("POST", url, {}, json.dumps(ASK | {"stream": is_stream} | asked).encode())
    media = "text/event-stream" if is_stream else "application/json"
    return Exchange(request, Response(status, {"content-type": media}, text.encode()))


def findings(body, **how):
    """The place of each rule's first finding."""
    judgement = judge(exchange(body, **how))
    assert judgement.problem == ""
    return {found.rule: found.at for found in reversed(judgement.failures + judgement.warnings)}


BROKEN_STREAMS = {
    "no start": ([*text_block(0), finish(), STOP], "events.start-first", "frame 1"),
    "late start": ([begin(0), start(), delta(0), end(0), finish(), STOP], "events.start-first", "frame 1"),
    "restart": (around(*text_block(0), start(), *text_block(0)), "events.start-once", "frame 5"),
    "from one": (around(*text_block(1), *text_block(2)), "blocks.indexed", "frame 2 /index"),
    "gap": (around(*text_block(0), *text_block(2)), "blocks.indexed", "frame 5 /index"),
    "reused": (around(*text_block(0), *text_block(0)), "blocks.indexed", "frame 5 /index"),
    "start for each delta": (around(begin(0), delta(0), *text_block(0)), "blocks.indexed", "frame 4 /index"),
    "unframed": (around(delta(0), delta(0)), "blocks.open", "frame 2 /index"),
    "stray delta": (around(begin(0), delta(1), end(0), *text_block(1)), "blocks.open", "frame 3 /index"),
    "stray stop": (around(begin(0), delta(0), end(1), *text_block(1)), "blocks.open", "frame 4 /index"),
    "stopped twice": (around(*text_block(0), end(0)), "blocks.open", "frame 5 /index"),
    "delta after stop": (around(*text_block(0), delta(0)), "blocks.open", "frame 5 /index"),
    "thinking as text": (
        around(begin(0), delta(0), delta(0, "thinking_delta"), end(0)),
        "blocks.delta-fits",
        "frame 4 /delta/type",
    ),
    "never stopped": (around(begin(0), delta(0), *text_block(1)), "blocks.stopped", "frame 7"),
    "stopped late": ([start(), begin(0), finish(), end(0), STOP], "blocks.stopped", "frame 3"),
    "overlap": (around(begin(0), begin(1), delta(0), end(0), end(1)), "blocks.one-at-a-time", "frame 3"),
    "no finish": ([start(), *text_block(0), STOP], "finish.reached", "frame 5"),
    "null reason": (around(reason=None), "finish.reached", "frame 2 /delta/stop_reason"),
    "early finish": ([start(), finish(), *text_block(0), STOP], "finish.is-last", "frame 3"),
    "two finishes": ([start(), finish(), finish(None), STOP], "finish.once", "frame 3"),
    "no stop": ([start(), begin(0), delta(0)], "stream.done", "end of stream"),
    "marker for stop": ([start(), finish(), "data: [DONE]\n\n"], "stream.done", "end of stream"),
    "marker after stop": ([*around(), "data: [DONE]\n\n"], "stream.no-done-marker", "frame 4"),
    "finish after stop": ([start(), STOP, finish()], "stream.done-is-last", "frame 3"),
    "no event line": (around(f"data: {json.dumps(PING)}\n\n"), "events.named", "frame 2"),
    "unnamed error": (
        [start(), 'data: {"type": "error", "error": {"type": "api_error", "message": "Failed."}}\n\n'],
        "events.named",
        "frame 2",
    ),
    "no index": (around(begin(0), {"type": "content_block_stop"}), "events.schema", "frame 3 /index"),
    "no initial text": (around(begin(0, {"type": "text"}), end(0)), "events.schema", "frame 2 /content_block/text"),
    "start without counts": ([start(usage={"output_tokens": 1}), finish(), STOP], "usage.schema", None),
    "output falls": (
        [start(usage={"input_tokens": 9, "output_tokens": 7}), finish(), STOP],
        "usage.output-never-falls",
        None,
    ),
    "input changes": ([start(), finish(input_tokens=12), STOP], "usage.start-input", None),
    "unsigned": (around(begin(0, THINKING), delta(0, "thinking_delta"), end(0)), "thinking.signed", None),
    "broken input": (
        around(begin(0, CALL), arguments(0, '{"a":'), end(0), reason="tool_use"),
        "tools.arguments-json",
        "frame 3 /delta/partial_json",
    ),
    "call ends the turn": (around(begin(0, CALL), end(0)), "tools.finish", "frame 4 /delta/stop_reason"),
}


@pytest.mark.parametrize("name", BROKEN_STREAMS)
def test_one_defect_in_a_stream_trips_one_rule_at_its_place(name):
    events, rule, at = BROKEN_STREAMS[name]
    found = findings(events)
    assert list(found) == [rule]
    assert at in (None, found[rule])


def test_a_stream_is_judged_past_its_first_error():
    events = [start(), begin(0), begin(1), end(0), end(1), finish("stop"), finish("stop"), STOP]
    assert findings(events).keys() == {"blocks.one-at-a-time", "finish.once", "finish.not-chat"}


SEARCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}
LEGAL_STREAMS = {
    "pings anywhere": [PING, start(), PING, begin(0), PING, delta(0), end(0), finish(), PING, STOP, PING],
    "no blocks": around(),
    "unknown types": around({"type": "new"}, begin(0, {"type": "new"}), delta(0), delta(0, "new_delta"), end(0)),
    "citations": around(begin(0), delta(0, "citations_delta", {"type": "char_location"}), delta(0), end(0)),
    "whole input": around(begin(0, CALL | {"input": {"a": 1}}), arguments(0, ""), end(0), reason="tool_use"),
    "call cut by the cap": around(begin(0, CALL), arguments(0, '{"a'), end(0), reason="max_tokens"),
    "thinking cut by the cap": around(begin(0, THINKING), delta(0, "thinking_delta"), end(0), reason="max_tokens"),
    "signature alone": around(begin(0, THINKING), delta(0, "signature_delta", ""), end(0)),
    "server tool": [start(), begin(0, SEARCH), arguments(0, "{}"), end(0), finish(input_tokens=900), STOP],
    "cache counted at the end": [start(), finish(input_tokens=2, cache_read_input_tokens=7), STOP],
    "null counts at the end": [start(), finish(input_tokens=None, cache_read_input_tokens=None), STOP],
    "whole message in the start": [
        start(content=[CALL | FROM_CODE], stop_reason="tool_use", usage={"input_tokens": 0, "output_tokens": 0}),
        STOP,
    ],
}


@pytest.mark.parametrize("name", LEGAL_STREAMS)
def test_legal_streams_trip_nothing(name):
    assert findings(LEGAL_STREAMS[name]) == {}


@pytest.mark.parametrize(
    ("reason", "named", "rules"),
    [
        ("stop_sequence", "END", []),
        ("stop_sequence", None, ["limits.stop-named"]),
        ("stop_sequence", "other", ["limits.stop-named"]),
        ("end_turn", "END", ["limits.stop-named"]),
        ("stop", "END", ["finish.not-chat"]),
        ("eos", None, ["finish.known"]),
        ("tool_use", None, ["tools.finish"]),
    ],
)
def test_the_reason_agrees_with_the_rest_of_the_message(reason, named, rules):
    assert list(findings(message(stop_reason=reason, stop_sequence=named), stop_sequences=["END"])) == rules


def test_a_hosted_tool_may_meet_a_named_choice_and_pass_the_cap():
    search = {"type": "web_search_20250305", "name": "web_search"}
    body = message(content=[SEARCH], usage={"input_tokens": 9, "output_tokens": 99})
    assert findings(body, tools=[search], tool_choice={"type": "tool", "name": "web_search"}) == {}


def test_a_tool_that_the_gateway_adds_by_itself_may_pass_the_cap():
    assert findings(message(content=[SEARCH], usage={"input_tokens": 9, "output_tokens": 99})) == {}


def test_a_tool_that_the_client_runs_does_not_excuse_passing_the_cap():
    body = message(usage={"input_tokens": 9, "output_tokens": 99})
    assert list(findings(body, tools=[{"type": "bash_20250124", "name": "bash"}])) == ["limits.cap"]


def test_cache_counts_do_not_hide_a_negative_input():
    usage = {"input_tokens": -4, "cache_read_input_tokens": 20, "output_tokens": 1}
    assert findings(message(usage=usage)) == {"usage.not-negative": "/usage/input_tokens"}


def test_an_error_may_have_fields_that_we_do_not_know():
    error = {"type": "error", "error": {"type": "authentication_error", "message": "No.", "code": 401}}
    assert findings(error, status=401) == {}


def test_count_tokens_may_be_left_to_the_frameworks_404():
    assert findings({"detail": "Not Found"}, status=404, url=f"{URL}/count_tokens") == {}


@pytest.mark.parametrize(
    ("url", "sent", "answered", "is_ours"),
    [
        ("https://gateway.example/anthropic/v1/messages?beta=true", ASK, {}, True),
        ("https://gateway.example/messages", ASK, {}, True),
        ("https://gateway.example/v1/messages/count_tokens", {"messages": []}, {}, True),
        ("https://aws.example/model/m/invoke", {"anthropic_version": "v"}, message(), True),
        ("https://aws.example/model/m/invoke", {"anthropic_version": "v"}, {"message": "Denied"}, False),
        ("https://aws.example/model/m/invoke", {"prompt": "Hi"}, {"stop_reason": "stop"}, False),
        ("https://api.example/v1/threads/t/messages", {"role": "user", "content": "Hi"}, {}, False),
        ("https://sms.example/v1/messages", {"to": "1", "text": "Hi"}, {"message_uuid": "u"}, False),
        ("https://line.example/v2/bot/messages", {"messages": [{"text": "Hi"}]}, {}, False),
    ],
)
def test_other_apis_paths_are_told_apart(url, sent, answered, is_ours):
    request = Request("POST", url, {}, json.dumps(sent).encode())
    found = identify(Exchange(request, Response(200, {}, json.dumps(answered).encode())))
    assert (found is PROTOCOL) == is_ours


@pytest.mark.parametrize(
    "body",
    [message(), around(), {"input_tokens": 3}, {"error": {"type": "t", "message": "m"}, "type": "error"}],
)
def test_a_response_is_recognised_without_its_request(body):
    assert identify(Exchange(None, exchange(body).response)) is PROTOCOL


def test_a_whole_prompt_is_read_as_it_was_written():
    image = Image("data:image/png;base64,AAAA")
    messages = [
        Message.of("system", "Be brief."),
        Message("user", [Text("Look."), image, Image("https://example.com/a.png")]),
        Message("assistant", [Reasoning("Hm.", "sig"), Text("Wait."), ToolCall("a", "f", '{"x":1}')]),
        Message("tool", [ToolResult("a", [Text("No."), image], is_error=True)]),
        Message.of("system", "Be briefer."),
    ]
    prompt = Prompt(
        model="m",
        messages=messages,
        stream=True,
        cap=9,
        choices=1,
        stops=("END",),
        tools=[Tool("f", {"type": "object"}, "Does it.", strict=True)],
        tool_choice=ToolChoice("required", ("f",)),
        parallel_calls=False,
        temperature=0,
        top_p=0.5,
        effort="low",
        output_format=OutputFormat({"type": "object"}),
    )
    read = PROTOCOL.read_request(PROTOCOL.write_request(prompt))
    read.native = {}
    assert read == prompt


def test_a_streamed_turn_is_sent_back_whole_but_for_blank_text():
    thought = [begin(0, THINKING), delta(0, "thinking_delta", "Hm"), delta(0, "signature_delta", "sig"), end(0)]
    call = [begin(2, CALL | {"new": 1}), arguments(2, '{"a"'), arguments(2, ": 1}"), end(2)]
    reply = Reply(exchange(around(*thought, begin(1), end(1), *call, reason="tool_use")))
    turn, results = PROTOCOL.write_follow_up(reply.answer, [ToolResult("toolu_1", [Text("2")])])
    assert turn["content"] == [THINKING | {"thinking": "Hm", "signature": "sig"}, CALL | {"new": 1, "input": {"a": 1}}]
    assert results == {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "2"}]}


ODD = st.sampled_from([None, True, -1, 0, 1, 2.5, "", "text", "tool_use", [], [[]], {}, {"type": []}, {"type": "text"}])
EVENTS = [start(), begin(0), begin(1, CALL), begin(0, THINKING), delta(0), arguments(1, "{"), end(0), finish(), STOP]


@st.composite
def bent(draw, value):
    """The value with a few of its parts, at any depth, replaced by odd ones."""
    if draw(st.integers(0, 11)) == 0:
        return draw(ODD)
    if isinstance(value, dict):
        return {name: draw(bent(inner)) for name, inner in value.items()}
    return [draw(bent(inner)) for inner in value] if isinstance(value, list) else value


@given(st.lists(st.sampled_from(EVENTS).flatmap(bent), max_size=8))
def test_no_order_or_shape_of_events_crashes_a_rule(events):
    frames = [f"data: {json.dumps(event)}\n\n" for event in events]
    assert judge(exchange([*frames, STOP])).problem == ""


@given(bent([THINKING, TEXT, CALL]), bent(message()["usage"]), bent([{"name": "f"}]), bent({"type": "any"}))
def test_no_shape_of_body_or_request_crashes_a_rule(content, usage, tools, choice):
    assert judge(exchange(message(content=content, usage=usage), tools=tools, tool_choice=choice)).problem == ""


def count_calls(events):
    """Python calls stand in for time, which a loaded machine does not measure."""
    subject, calls = exchange(events), 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        judge(subject)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize("events_of", [text_block, lambda index: [begin(index)], lambda index: [delta(index)]])
def test_work_grows_in_step_with_the_stream(events_of):
    judge(exchange(around()))
    short, long = (count_calls(around(*(e for n in range(size) for e in events_of(n)))) for size in (300, 1200))
    assert long < 4.2 * short


def replayed(*paths):
    return replay(map(str, paths), Output("replay", Settings(profile="anthropic", out="out")), 1)


def recordings():
    folder = SHARED / "protocols/recordings"
    entries = map(json.loads, (folder / "manifest.jsonl").read_text().splitlines())
    return {folder / entry["file"]: entry for entry in entries if entry["protocol"] == "messages"}


@needs_shared
def test_every_labelled_recording_and_capture_gets_its_verdict():
    captures = SHARED / "protocols/captures"
    labels = json.loads((captures / "expect.json").read_text())
    due = {captures / name: verdict for name, verdict in labels.items() if "/messages_" in name}
    due |= {path: entry["expect"] for path, entry in recordings().items()}
    for path, verdict in due.items():
        if verdict == "nonconformant":
            assert replayed(path).verdict == verdict, path
    assert replayed(*(path for path, verdict in due.items() if verdict != "nonconformant")).verdict == "conformant"


@needs_shared
def test_anthropics_own_traffic_gives_no_warning():
    report = replayed(*(path for path, entry in recordings().items() if entry["origin"] == "api.anthropic.com"))
    assert failing(report) <= {"identity.unique"}  # one source replaces its ids with the same placeholder


async def test_the_official_sdk_works_against_the_reference_gateway():
    tool = {"name": "get_weather", "input_schema": {"type": "object", "properties": {"city": {"type": "string"}}}}
    asked = {"model": admission.CHAT_MODEL, "tools": [tool], "thinking": {"type": "adaptive"}}
    history = [{"role": "user", "content": "How is the weather?"}]
    async with (
        serve(Reference(load_contracts("anthropic"))) as url,
        anthropic.AsyncAnthropic(api_key=admission.KEY, base_url=url.removesuffix("/v1")) as client,
    ):
        counted = await client.messages.count_tokens(messages=history, **asked)
        async with client.messages.stream(messages=history, max_tokens=50, **asked) as stream:
            first = await stream.get_final_message()
        result = {"type": "tool_result", "tool_use_id": first.content[-1].id, "content": "Cold."}
        history += [{"role": "assistant", "content": first.content}, {"role": "user", "content": [result]}]
        second = await client.messages.create(messages=history, max_tokens=50, **asked)
        models = [model.id async for model in client.models.list()]
    assert [block.type for block in first.content] == ["thinking", "tool_use"]
    assert counted.input_tokens == first.usage.input_tokens
    assert second.stop_reason == "end_turn"
    assert admission.CHAT_MODEL in models
