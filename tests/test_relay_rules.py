"""Where each relay rule draws its line, on exchanges written by hand."""

import json

import pytest
from msgspec.structs import replace

from samples import ASK, exchange
from test_rule_edges import (
    CUT,
    FAIL,
    GONE,
    LATE,
    OPEN,
    PARTIAL,
    PASS,
    SKIP,
    called,
    ended,
    outcome,
    paced,
    probe,
    refused,
    said,
    streamed,
)
from wireproof.conversation import Image, Message, Prompt, Reasoning, Text, Tool, ToolCall, ToolChoice, ToolResult
from wireproof.protocols import PROTOCOLS
from wireproof.wire.exchange import Request

HI, KIND = Message.of("user", "Hi"), Message.of("system", "Be kind.")
PICTURE = Image("data:image/png;base64,AAAA")
SCHEMA = {"type": "object", "properties": {"a": {"type": "integer", "minimum": 0}}}
INTACT = "relay.request-intact"


def relayed(seen, upstream, cause="intact", **known):
    return replace(probe(seen, cause, "scripted", **known), upstream=(upstream,))


def asked(*messages, to="chat", text="Hi", **options):
    """One side of an exchange, of which only the request is in the named protocol."""
    protocol = PROTOCOLS[to]
    body = protocol.write_request(Prompt(model="m", messages=messages or [HI], **options))
    return replace(said(text), request=Request("POST", f"/v1{protocol.path}", {}, json.dumps(body).encode()))


def loop(first="a", second="b", answered=("a", "b"), result="mild"):
    calls = [ToolCall(first, "f", '{"a": 1}'), ToolCall(second, "f", '{"a":2}')]
    results = [ToolResult(call_id, [Text(text)]) for call_id, text in zip(answered, [result, "cold"], strict=True)]
    return HI, Message("assistant", calls), Message("tool", results)


def thought(*parts):
    return HI, Message("assistant", [*parts, Text("Yes.")]), HI


def texts(*parts):
    return Message("user", [Text(part) if isinstance(part, str) else part for part in parts])


EDGES = {
    "an added instruction": (INTACT, PASS, relayed(asked(), asked(KIND, HI))),
    "a default filled in": (INTACT, PASS, relayed(asked(), asked(temperature=1))),
    "a hoisted instruction": (INTACT, PASS, relayed(asked(HI, KIND), asked(KIND, HI, to="messages"))),
    "a lost instruction": (INTACT, FAIL, relayed(asked(KIND, HI), asked())),
    "an instruction given to the user": (INTACT, FAIL, relayed(asked(KIND, HI), asked(texts("Be kind.", "Hi")))),
    "joined parts": (INTACT, PASS, relayed(asked(texts("a", "b")), asked(texts("a\nb")))),
    "swapped parts": (INTACT, FAIL, relayed(asked(texts("a", "b")), asked(texts("b", "a")))),
    "a repeated message": (INTACT, FAIL, relayed(asked(HI), asked(HI, HI))),
    "a translated image": (INTACT, PASS, relayed(asked(texts(PICTURE)), asked(texts(PICTURE), to="messages"))),
    "a lost image": (INTACT, FAIL, relayed(asked(texts("a", PICTURE)), asked(texts("a")))),
    "new ids that pair": (INTACT, PASS, relayed(asked(*loop()), asked(*loop("x", "y", "xy"), to="responses"))),
    "crossed results": (INTACT, FAIL, relayed(asked(*loop()), asked(*loop(answered="ba"), to="messages"))),
    "a word for an empty result": (INTACT, PASS, relayed(asked(*loop(result="")), asked(*loop(result="(none)")))),
    "an added stop": (INTACT, FAIL, relayed(asked(), asked(stops=("\n",)))),
    "a stop that the gateway applies": (INTACT, PASS, relayed(asked(stops=("!",)), asked(text="Hi! Bye"))),
    "a lost stop": (INTACT, FAIL, relayed(asked(stops=("!",), text="Hi! Bye"), asked(text="Hi! Bye"))),
    "a lost cap": (INTACT, FAIL, relayed(asked(cap=5), asked())),
    "the cap's other name": (INTACT, PASS, relayed(asked(cap=5), said(ask=ASK | {"max_completion_tokens": 5}))),
    "a cap raised to the minimum": (INTACT, PASS, relayed(asked(cap=5), asked(cap=16, to="responses"))),
    "a cap raised for no reason": (INTACT, FAIL, relayed(asked(cap=5), asked(cap=16, to="messages"))),
    "an empty schema filled in": (
        INTACT,
        PASS,
        relayed(*(asked(tools=[Tool("f")], to=to) for to in ("chat", "messages"))),
    ),
    "a thinned schema": (INTACT, FAIL, relayed(asked(tools=[Tool("f", SCHEMA)]), asked(tools=[Tool("f")]))),
    "auto left out": (
        INTACT,
        PASS,
        relayed(asked(tools=[Tool("f")], tool_choice=ToolChoice("auto")), asked(tools=[Tool("f")])),
    ),
    "reasoning with no place": (
        "relay.past-reasoning",
        SKIP,
        relayed(asked(*thought(Reasoning("Hm"))), asked(*thought(), to="messages")),
    ),
    "reasoning left out": ("relay.past-reasoning", FAIL, relayed(asked(*thought(Reasoning("Hm"))), asked(*thought()))),
    "a penalty filled in": (
        "relay.options-forwarded",
        PASS,
        relayed(asked(native={"seed": 1}), asked(native={"seed": 1, "presence_penalty": 0})),
    ),
    "a seed with no place": ("relay.options-forwarded", FAIL, relayed(asked(native={"seed": 1}), asked(to="messages"))),
    "a tag that changes no answer": (
        "relay.options-forwarded",
        SKIP,
        relayed(asked(native={"user": "u"}), asked()),
    ),
    "any lower cap": ("relay.cap-clamped", PASS, relayed(asked(cap=99), asked(cap=98), "clamp")),
    "a cap past the listed one": ("relay.cap-clamped", FAIL, relayed(asked(cap=99), asked(cap=9), "clamp", ceiling=8)),
    "respelled arguments": ("relay.answer-intact", PASS, relayed(called('{"a": 1}'), called('{"a":1}'))),
    "a stream made of a body": ("relay.answer-intact", PASS, relayed(streamed("Hi"), said())),
    "changed arguments": ("relay.answer-intact", FAIL, relayed(called('{"a":2}'), called('{"a":1}'))),
    "a changed count": ("relay.answer-intact", FAIL, relayed(said(output=1), said())),
    "an error for an answer": ("relay.answer-intact", FAIL, relayed(refused(500), said())),
    "a rate limit": ("relay.answer-intact", OPEN, relayed(refused(429), said())),
    "our own deadline": ("relay.answer-intact", OPEN, relayed(LATE, said())),
    "no credential": ("relay.credential-hidden", OPEN, relayed(refused(500), refused(401), "status-401")),
    "a hidden credential": (
        "relay.credential-hidden",
        PASS,
        relayed(refused(500), refused(401, message="[redacted]"), "status-401"),
    ),
    "half the spread": ("relay.frames-as-they-come", PASS, relayed(paced(1, 1), paced(0, 2), "paced")),
    "less than half": ("relay.frames-as-they-come", FAIL, relayed(paced(1, 0.95), paced(0, 2), "paced")),
    "a plain upstream": ("relay.frames-as-they-come", OPEN, relayed(paced(1, 1), said("abcdefgh"), "paced")),
    "a cut passed on": ("relay.failure-visible", PASS, relayed(CUT, CUT, fails=True)),
    "a cut that hangs": ("relay.failure-visible", FAIL, relayed(LATE, CUT, fails=True)),
    "a cut that ends quietly": ("relay.failure-visible", FAIL, relayed(exchange(PARTIAL), CUT, fails=True)),
    "a status that became a cut": ("relay.failure-visible", FAIL, relayed(CUT, refused(500), fails=True)),
    "a 429 that became a 503": (
        "relay.failure-retryable",
        PASS,
        relayed(refused(503), refused(429), "status-429", fails=True),
    ),
    "a failure with no status": ("relay.failure-status", OPEN, relayed(said(), refused(500), "status-500", fails=True)),
    "a late hang-up": ("relay.disconnect-passed-on", OPEN, relayed(GONE, ended(streamed("Hi"), at=2.4), "disconnect")),
    "an ignored hang-up": (
        "relay.disconnect-passed-on",
        FAIL,
        relayed(GONE, ended(streamed("Hi"), at=2.5), "disconnect"),
    ),
}


@pytest.mark.parametrize(("rule", "due", "case"), EDGES.values(), ids=EDGES)
def test_a_relay_rule_draws_its_line(rule, due, case):
    assert outcome(rule, case) == due
