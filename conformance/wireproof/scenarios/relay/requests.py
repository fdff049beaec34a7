"""What goes up. Each request adds one thing to a plain one, since a gateway may refuse what it cannot carry."""

from collections.abc import Iterator
from typing import Any

from wireproof.conversation import Image, Message, OutputFormat, Text, Tool, ToolCall, ToolChoice, ToolResult
from wireproof.generate import samples
from wireproof.live.gateway import Gateway, together
from wireproof.reference.upstream import scripts
from wireproof.rules.relay.scope import Scripted
from wireproof.scenarios.common.limits import HUGE
from wireproof.scenarios.registry import scenario
from wireproof.scenarios.relay.sending import CLOCK, ROOM, WEATHER, has_tools, send, write
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_int

SENT_WHOLE = ["relay.request-*", "relay.details-forwarded", "relay.metadata-withheld", "relay.caller-key-withheld"]
PRIVATE_TAG = {"run": "wireproof-private-tag"}
# Each is sent alone. The rule knows which of them change an answer.
OTHER_FIELDS: dict[str, Json] = {
    "chat": {"seed": 7, "presence_penalty": 0.5, "frequency_penalty": -0.5, "logit_bias": {"11": -1}},
    "responses": {"truncation": "auto", "max_tool_calls": 3},
    "messages": {"top_k": 7},
}
_CLOSED = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]} | {
    "additionalProperties": False
}
_PLAN = Tool(
    "plan-trip_2",
    {
        "type": "object",
        "title": "Trip",
        "properties": {
            "stops": {"type": "array", "items": {"$ref": "#/$defs/Stop"}, "minItems": 1},
            "mode": {"type": "string", "enum": ["rail", "sea"], "default": "rail"},
            "note": {"anyOf": [{"type": "string", "maxLength": 80}, {"type": "null"}], "default": None},
            "budget": {"type": ["number", "null"], "minimum": 0},
            "title": {"type": "string", "pattern": "^[A-Z]", "description": "A property named like a keyword."},
        },
        "required": ["stops"],
        "additionalProperties": False,
        "$defs": {"Stop": {"type": "object", "properties": {"on": {"type": "string", "format": "date"}}}},
    },
    "Plans a trip.\nIt books nothing.",
)
_UNBOUNDED = ("stops", "caps", "no cap")  # a request without its usual cap is given a stop when it is sent
Probe = tuple[str, Json]  # its subject in the table of what survives, and the request


@scenario("relay.requests", serves=SENT_WHOLE)
async def requests(gateway: Gateway) -> None:
    """Every kind of message, tool and option, with values that are easy to lose."""
    probes = [probe for stream in (False, True) for probe in _in_both_modes(gateway, stream)]
    probes += _conversations(gateway)
    if has_tools(gateway):
        probes += _tool_options(gateway)
    await _send_all(gateway, probes)


async def _send_all(gateway: Gateway, probes: list[Probe], cause: str = "intact") -> None:
    """A stop or a missing cap may leave the answer unbounded, which is for the relay rules alone to judge."""
    schema = gateway.contract.generation.request
    await together(
        send(gateway, request, f"{cause} {subject}", Scripted(subject, is_out_of_bounds=subject in _UNBOUNDED))
        for subject, request in probes
        if schema is None or schema.accepts(request)
    )


def _in_both_modes(gateway: Gateway, stream: bool) -> Iterator[Probe]:
    history = [
        Message.of("system", " Be brief. "),
        Message("user", [Text(text) for text in samples.AWKWARD[:2]]),
        Message.of("assistant", "It is mild."),
        Message.of("user", "And tomorrow?\n"),
    ]
    private = {"metadata": PRIVATE_TAG} if "relay.metadata-withheld" in gateway.contract.rules else {}
    yield "sampling values", write(gateway, "intact", history, stream=stream, temperature=0, native=private)
    if gateway.protocol.has_stops:
        yield "stops", write(gateway, "stops", stream=stream, stops=scripts.STOPS)
    if has_tools(gateway):
        tools: dict[str, Any] = {"tools": [WEATHER, CLOCK, _PLAN], "tool_choice": ToolChoice("none")}
        yield "past calls and results", write(gateway, "intact", _tool_turns(), stream=stream, **tools)


def _tool_turns(*last_result: Text | Image, is_error: bool = False) -> list[Message]:
    """Text beside three calls, with an empty result among their results."""
    ids = [f"{samples.CALL_ID[:-1]}{number}" for number in range(3)]
    calls = [
        ToolCall(ids[0], WEATHER.name, '{"city": "Oslo", "days": 2, "exact": false}'),
        ToolCall(ids[1], CLOCK.name, "{}"),
        ToolCall(ids[2], WEATHER.name, '{"city": "서울"}'),
    ]
    results = [
        ToolResult(ids[0], [Text('{"degrees": 12}')]),
        ToolResult(ids[1], [Text("")]),
        ToolResult(ids[2], last_result or [Text("It rains,"), Text("and is cold.")], is_error),
    ]
    question = Message.of("user", "How are Oslo and Seoul?")
    return [question, Message("assistant", [Text("I will look."), *calls]), Message("tool", results)]


def _conversations(gateway: Gateway) -> Iterator[Probe]:
    question, answer = Message.of("user", "Is it cold?"), Message.of("assistant", "Not very.")
    two_parts = Message("system", [Text("Answer in English."), Text("Use metric units.")])
    yield "system prompt", write(gateway, "intact", [two_parts, Message.of("system", "Never guess.")])
    yield "system prompt", write(gateway, "intact", [Message.of("developer", "Keep to the facts.")])
    yield "system prompt", write(gateway, "intact", [question, answer, Message.of("system", "Now be formal.")])
    picture = Message("user", [Text("Look at this:"), Image(samples.IMAGE_URL), Text("What colour is it?")])
    yield "images", write(gateway, "intact", [picture])
    yield "sampling values", write(gateway, "intact", top_p=0.5)
    yield "sampling values", write(gateway, "intact", temperature=0.7, top_p=0)
    yield "output format", write(gateway, "json", output_format=OutputFormat(_CLOSED))
    if gateway.protocol.has_stops:
        yield "stops", write(gateway, "stops", stops=scripts.STOPS[:1])
    uncapped = {name: value for name, value in write(gateway, "stops").items() if name != gateway.protocol.cap_field}
    yield "no cap", uncapped
    if gateway.protocol.name == "responses":
        yield "system prompt", write(gateway, "intact", [two_parts], native={"instructions": "Stay calm."})
    if gateway.protocol.name == "chat":
        yield from _chat_spellings(gateway)


def _chat_spellings(gateway: Gateway) -> Iterator[Probe]:
    yield "stops", write(gateway, "stops", native={"stop": scripts.STOPS[0]})
    if "features.max-completion-tokens" in gateway.contract.rules:
        request = write(gateway, "stops", native={"max_completion_tokens": ROOM + 1})
        yield "caps", {name: value for name, value in request.items() if name != "max_tokens"}


def _tool_options(gateway: Gateway) -> Iterator[Probe]:
    tools = [CLOCK, WEATHER]
    yield "tool choice", write(gateway, "call", tools=tools, tool_choice=ToolChoice("required"))
    yield "tool choice", write(gateway, "named-call", tools=tools, tool_choice=ToolChoice("required", (WEATHER.name,)))
    yield "single-call limit", write(gateway, "call", tools=tools, parallel_calls=False)
    yield "strict tools", write(gateway, "call", tools=[Tool(WEATHER.name, _CLOSED, strict=True)])
    if gateway.protocol.name != "chat":
        shown = _tool_turns(Text("Here is the map."), Image(samples.IMAGE_URL))
        yield "images in results", write(gateway, "intact", shown, tools=tools)
    if gateway.protocol.name != "messages":
        yield "past calls and results", write(gateway, "intact", _turns_that_messages_refuses(), tools=tools)
    if gateway.protocol.name == "messages":
        yield "past calls and results", _with_text_after_results(write(gateway, "intact", _tool_turns(), tools=tools))
        yield "failed results", write(gateway, "intact", _tool_turns(Text("No such city."), is_error=True), tools=tools)


def _turns_that_messages_refuses() -> list[Message]:
    """Empty text beside a call, and an id with punctuation, as other providers write them."""
    call = ToolCall("functions.get_weather:0", WEATHER.name, '{"city": "Oslo"}')
    result = ToolResult(call.id, [Text("12 degrees")])
    return [Message.of("user", "How is Oslo?"), Message("assistant", [Text(""), call]), Message("tool", [result])]


def _with_text_after_results(request: Json) -> Json:
    """Agents put the user's next words in the turn that holds the results."""
    *earlier, results, words = request["messages"]
    content = [*results["content"], {"type": "text", "text": words["content"]}]
    return request | {"messages": [*earlier, {"role": "user", "content": content}]}


@scenario("relay.options", serves="relay.options-forwarded")
async def other_fields(gateway: Gateway) -> None:
    """Fields that a gateway may refuse, but should not drop."""
    fields = OTHER_FIELDS[gateway.protocol.name].items()
    requests = [write(gateway, "options", native={name: value}) for name, value in fields]
    requests.append(write(gateway, "options", stream=True, native=dict(fields)))
    if gateway.protocol.name == "chat":
        image = {"type": "image_url", "image_url": {"url": samples.IMAGE_URL, "detail": "low"}}
        for message in ({"content": "Hello.", "name": "ada"}, {"content": [image]}):
            requests.append(request := write(gateway, "options"))
            request["messages"].insert(0, {"role": "user"} | message)
    await _send_all(gateway, [("other fields", request) for request in requests], "options")


@scenario("relay.clamp", serves="relay.cap-clamped")
async def clamp(gateway: Gateway) -> None:
    """A huge cap, as the upstream receives it."""
    ceiling = as_int(gateway.facts.entry.get("max_output_tokens"))
    requests = [write(gateway, "clamp", cap=HUGE, stream=stream) for stream in (False, True)]
    await together(send(gateway, request, "clamp", ceiling=ceiling) for request in requests)
