"""Requests that differ in the length of their parts, to see that none is dropped or left out of a cache's key."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from wireproof.conversation import Message, Text, Tool, ToolCall, ToolResult
from wireproof.generate.histories import call_id
from wireproof.live.gateway import ONE_WORD, Gateway, together
from wireproof.reply import Reply
from wireproof.rules.common.prompts import ShorterPrompt
from wireproof.scenarios.common.tools import RESULT, WEATHER, weather_turns
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json

FILLER = "This sentence only makes the request longer, by some twenty words that any tokenizer is bound to count. " * 2
BRIEF = "Be brief."

Part = Callable[[str, str], str]  # given a part's name and its short text, the text to send
Write = Callable[[Gateway, Part], Json]  # a request, whose first part is the one least likely to be dropped


@dataclass
class Shortest:
    """A request that was accepted with every part short."""

    write: Write
    request: Json
    parts: list[str]
    input_tokens: int


def rich_turns(gateway: Gateway, part: Part) -> list[Message]:
    """A history with text in each place from which gateways are known to drop it."""

    def texts(owner: str) -> list[Text]:
        return [Text(part(f"{which} part of {owner}", "Yes.")) for which in ("first", "last")]

    turns = [Message("user", texts("a user's turn")), Message("assistant", texts("an assistant's turn"))]
    if "tools" in gateway.facts.features:
        first, second = (ToolCall(call_id(city), WEATHER.name, f'{{"city": "{city}"}}') for city in ("Oslo", "Rome"))
        results = [ToolResult(first.id, [Text(part("tool result", RESULT))]), ToolResult(second.id, texts("a result"))]
        turns += [
            Message.of("user", "Weather in Oslo and Rome?"),
            Message("assistant", [Text(part("text beside a call", "I will look.")), first, second]),
            Message("tool", results),
            Message.of("assistant", part("assistant's turn", "Mild.")),
        ]
    return [*turns, Message.of("user", ONE_WORD)]


def write_with_tools(gateway: Gateway, messages: list[Message]) -> Json:
    tools = [_place_tool({}, {})] if "tools" in gateway.facts.features else []
    return gateway.write(messages, cap=2, tools=tools)


def write_rich(gateway: Gateway, part: Part) -> Json:
    return write_with_tools(gateway, [Message.of("system", part("system prompt", BRIEF)), *rich_turns(gateway, part)])


def _write_with_two_prompts(gateway: Gateway, part: Part) -> Json:
    prompts = [Message.of("system", part(name, BRIEF)) for name in ("system prompt", "second system prompt")]
    return write_with_tools(gateway, [*prompts, *rich_turns(gateway, part)])


def write_simple(gateway: Gateway, part: Part) -> Json:
    """What any chat template takes."""
    messages = [Message.of("system", part("system prompt", BRIEF)), Message.of("user", ONE_WORD)]
    if "tools" in gateway.facts.features:
        call = ToolCall(call_id("Oslo"), WEATHER.name, '{"city": "Oslo"}')
        result = ToolResult(call.id, [Text(part("tool result", RESULT))])
        messages += [Message("assistant", [call]), Message("tool", [result])]
    return write_with_tools(gateway, messages)


async def send_longer(gateway: Gateway, request: Json, shorter: ShorterPrompt | None = None) -> Reply:
    """A refusal of these shapes is another case's to report."""
    context = Context().with_details(shorter) if shorter else Context()
    return await gateway.send(request, "longer prompt", kind="optional", context=context)


async def send_shortest(gateway: Gateway, *writers: Write) -> Shortest | None:
    """The first of these requests that is accepted, unless the gateway does not count its input."""
    for write in writers:
        request, parts = _with_longer(gateway, write, ())
        reply = await send_longer(gateway, request)
        if reply.ok:
            return Shortest(write, request, parts, reply.input_tokens) if reply.input_tokens else None
    return None


def _with_longer(gateway: Gateway, write: Write, longer: Collection[str]) -> tuple[Json, list[str]]:
    """A request in which these parts are longer, and the names of all its parts."""
    names = []

    def part(name: str, text: str) -> str:
        names.append(name)
        return f"{text} {FILLER.strip()}" if name in longer else text

    return write(gateway, part), names


async def lengthen_parts(gateway: Gateway, shortest: Shortest) -> None:
    """Lengthen the first part, and then all at once. Only if those do not add up is each part tried alone."""

    async def added_tokens(parts: list[str]) -> int:
        request, _ = _with_longer(gateway, shortest.write, parts)
        what = f"a longer {parts[0]}" if len(parts) == 1 else "longer text in every turn"
        reply = await send_longer(gateway, request, ShorterPrompt(what, shortest.input_tokens))
        return reply.input_tokens - shortest.input_tokens

    first, *others = shortest.parts
    by_one, by_all = await together([added_tokens([first]), added_tokens(shortest.parts)])
    if by_one > 0 and by_all > 0 and round(by_all / by_one) < len(shortest.parts):
        await together(added_tokens([part]) for part in others)


@scenario("prompt.parts", serves="prompt.all-used")
async def longer_parts(gateway: Gateway) -> None:
    """One request, and then the same with longer instructions, longer turns, a longer tool schema, and a result."""
    if shortest := await send_shortest(gateway, _write_with_two_prompts, write_rich, write_simple):
        await together(
            [lengthen_parts(gateway, shortest), _lengthen_tool(gateway, shortest), _add_result(gateway, shortest)]
        )


async def _add_result(gateway: Gateway, shortest: Shortest) -> None:
    """An agent's next request has the same last question, so a cache keyed on that would answer with the same call."""
    if "tools" not in gateway.facts.features:
        return
    history = gateway.protocol.history_field
    request = shortest.request | {history: shortest.request[history] + gateway.write(weather_turns())[history]}
    await send_longer(gateway, request, ShorterPrompt("a call and its result", shortest.input_tokens))


def _place_tool(outer: Json, inner: Json) -> Tool:
    """The weather tool with an object as its parameter. `outer` and `inner` are more properties for each level."""
    place = {"type": "object", "properties": {"country": {"type": "string"}} | inner}
    return Tool(WEATHER.name, WEATHER.schema | {"properties": WEATHER.schema["properties"] | {"place": place} | outer})


async def _lengthen_tool(gateway: Gateway, shortest: Shortest) -> None:
    """A gateway need not count tool schemas, so a nested property is tried only if a top-level one is counted."""

    def with_tool(tool: Tool) -> Json:
        return shortest.request | {"tools": gateway.write(tools=[tool])["tools"]}

    if "tools" not in gateway.facts.features:
        return
    note = {"note": {"type": "string", "description": FILLER}}
    outer = await send_longer(gateway, with_tool(_place_tool(note, {})))
    if outer.input_tokens > shortest.input_tokens:
        shorter = ShorterPrompt("one more nested property in a tool's schema", shortest.input_tokens)
        await send_longer(gateway, with_tool(_place_tool({}, note)), shorter)
