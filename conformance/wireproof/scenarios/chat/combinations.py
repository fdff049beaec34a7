"""Optional fields together, and at the values that mean "not used". Many clients send those with every request."""

import re

from wireproof.conversation import Tool, ToolChoice
from wireproof.live.gateway import Gateway, together
from wireproof.reply import Reply
from wireproof.scenarios.chat.features import JSON_OBJECT, QUESTION, YES_OR_NO
from wireproof.scenarios.common.text import LONG
from wireproof.scenarios.common.tools import CLOCK, ROOM, WEATHER, coached, terse
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json

WITH_USAGE: Json = {"stream": True, "stream_options": {"include_usage": True}}
STRICT_WEATHER = Tool(WEATHER.name, WEATHER.schema | {"additionalProperties": False}, strict=True)
DATE = Tool("get_date", {"type": "object", "properties": {}})
NESTED_SCHEMA = {  # as pydantic writes one model within another
    "type": "object",
    "properties": {"answer": {"$ref": "#/$defs/Answer"}},
    "required": ["answer"],
    "additionalProperties": False,
    "$defs": {"Answer": YES_OR_NO},
}
# By field: the value that changes nothing, and one that uses the field, or None if we never use it here.
DEFAULTS: dict[str, tuple[object, object]] = {
    "n": (1, 2),
    "stop": ([], ["zq!"]),
    "logprobs": (False, True),
    "top_logprobs": (None, None),
    "logit_bias": ({}, {"11": -1}),
    "response_format": ({"type": "text"}, JSON_OBJECT),
    "stream_options": ({"include_usage": False}, {"include_usage": True}),
    "max_completion_tokens": (None, None),
    "store": (False, None),
}


@scenario("features.together", serves="features.stream-usage", protocol="chat")
async def pairs(gateway: Gateway) -> None:
    """Options that servers handle on separate paths, in one request. A gateway may refuse each combination."""
    requests = {"n with stop and usage": gateway.ask(LONG, max_tokens=8, n=2, stop=["e"], **WITH_USAGE)}
    if "tools" in gateway.facts.features:
        requests |= _with_tools(gateway)
    await together(gateway.send(request, cause, kind="optional") for cause, request in requests.items())


def _with_tools(gateway: Gateway) -> dict[str, Json]:
    forced = gateway.write(terse(), cap=ROOM, tools=[STRICT_WEATHER], tool_choice=ToolChoice("required"))
    nested = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": NESTED_SCHEMA}}
    allowed = ToolChoice("required", (CLOCK.name, DATE.name))
    return {
        "strict call with usage": forced | WITH_USAGE,
        "response_format beside tools": gateway.write(QUESTION, cap=20, tools=[STRICT_WEATHER])
        | {"response_format": nested},
        "allowed_tools": gateway.write(
            coached("What is the weather in Oslo?"), cap=ROOM, tools=[WEATHER, CLOCK, DATE], tool_choice=allowed
        ),
    }


@scenario("features.defaults", serves="accepts.defaults", protocol="chat")
async def defaults(gateway: Gateway) -> None:
    """Every optional field at its default. A field that is refused is dropped, and the others are sent again."""
    fields = {name: default for name, (default, _) in DEFAULTS.items() if name not in gateway.facts.refused}
    request = gateway.ask(QUESTION, stream=True)
    while fields:
        reply = await gateway.send(request | fields, "defaults trial", kind="optional", context=Context(trial=True))
        if reply.failure:
            await together(_try_alone(gateway, request, name) for name in fields)
        if not reply.refused or reply.failure:
            return
        named = _named_in(reply, fields)
        await together(_try_if_supported(gateway, request, name) for name in named or fields)
        fields = {name: value for name, value in fields.items() if named and name not in named}


def _named_in(refusal: Reply, fields: Json) -> list[str]:
    words = re.findall(r"\w+", refusal.body.decode(errors="replace"))
    return [name for name in fields if name in words]


async def _try_alone(gateway: Gateway, request: Json, name: str) -> Reply:
    """Only a crash counts against the gateway here."""
    return await gateway.send(request | {name: DEFAULTS[name][0]}, f"unused {name}", kind="optional")


async def _try_if_supported(gateway: Gateway, request: Json, name: str) -> None:
    """A gateway may refuse a field altogether, but one that takes it in use should take its default too."""
    default, in_use = DEFAULTS[name]
    if in_use is None or (await _try_alone(gateway, request, name)).ok:
        return
    if (await gateway.send(request | {name: in_use}, name, kind="optional")).ok:
        await gateway.send(request | {name: default}, f"defaults {name}", kind="optional")
