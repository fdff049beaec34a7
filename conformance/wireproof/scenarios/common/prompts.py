"""Requests that differ in one part only, to see that the part is neither dropped nor left out of a cache's key."""

from collections.abc import Sequence

from wireproof.conversation import Message, Tool
from wireproof.live.gateway import ONE_WORD, Gateway, together
from wireproof.reply import Reply
from wireproof.rules.common.prompts import ShorterPrompt
from wireproof.scenarios.common.tools import WEATHER, weather_turns
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json

FILLER = "This sentence only makes the request longer, by some twenty words that any tokenizer is bound to count."
INSTRUCTIONS, QUESTION = Message.of("system", "Be brief."), Message.of("user", ONE_WORD)


def _place_tool(outer: Json, inner: Json) -> Tool:
    """The weather tool with an object as its parameter. `outer` and `inner` are more properties for each level."""
    place = {"type": "object", "properties": {"country": {"type": "string"}} | inner}
    return Tool(WEATHER.name, WEATHER.schema | {"properties": WEATHER.schema["properties"] | {"place": place} | outer})


async def _send(gateway: Gateway, messages: Sequence[Message], tool: Tool, shorter: ShorterPrompt | None) -> Reply:
    tools = [tool] if "tools" in gateway.facts.features else []
    context = Context().with_details(shorter) if shorter else Context()
    # A refusal of these shapes is another case's to report.
    request = gateway.write(messages, cap=2, tools=tools)
    return await gateway.send(request, "longer prompt", kind="optional", context=context)


@scenario("prompt.parts", serves="prompt.all-used")
async def longer_parts(gateway: Gateway) -> None:
    """One request, and then the same with longer instructions, with a tool's result, and with a longer tool schema."""
    tool = _place_tool({}, {})
    first = await _send(gateway, [INSTRUCTIONS, QUESTION], tool, None)
    if not (first.ok and (counted := first.input_tokens)):
        return
    instructions = Message.of("system", f"{INSTRUCTIONS.text} {FILLER}")
    sends = [_send(gateway, [instructions, QUESTION], tool, ShorterPrompt("longer instructions", counted))]
    if "tools" in gateway.facts.features:
        history = [INSTRUCTIONS, QUESTION, *weather_turns()]
        sends.append(_send(gateway, history, tool, ShorterPrompt("a call and its result", counted)))
        sends.append(_send_nested_property(gateway, counted))
    await together(sends)


async def _send_nested_property(gateway: Gateway, counted: int) -> Reply:
    """A gateway need not count tool schemas, so a nested property is tried only if a top-level one is counted."""
    note = {"note": {"type": "string", "description": FILLER}}
    outer = await _send(gateway, [INSTRUCTIONS, QUESTION], _place_tool(note, {}), None)
    if outer.input_tokens <= counted:
        return outer
    shorter = ShorterPrompt("one more nested property in a tool's schema", counted)
    return await _send(gateway, [INSTRUCTIONS, QUESTION], _place_tool({}, note), shorter)
