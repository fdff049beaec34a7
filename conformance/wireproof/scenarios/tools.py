"""Tool calls: each `tool_choice`, several calls, a round trip, and the limits."""

from wireproof.exchange import Json
from wireproof.generate import samples
from wireproof.generate.shape import Shape
from wireproof.live.gateway import ONE_WORD, Gateway, together
from wireproof.reply import Reply
from wireproof.scenarios.registry import scenario

WEATHER, CLOCK = samples.tool("get_weather"), samples.tool("get_time", parameters=False)
ROOM = 48  # tokens for one small call


def _coached(question: str) -> list[Json]:
    """Three example calls first, so that even a tiny model would call get_weather if it were let."""
    messages: list[Json] = []
    for number, city in enumerate(["Rome", "Lima", "Cairo"]):
        messages.append({"role": "user", "content": f"What is the weather in {city}?"})
        messages += samples.tool_turn("get_weather", city, f"call_{number:032x}")
        messages.append({"role": "assistant", "content": "It is 12 degrees."})
    return [*messages, {"role": "user", "content": question}]


def _terse() -> list[Json]:
    """A conversation that any model would carry on with one word, and no call."""
    turn = [{"role": "user", "content": ONE_WORD}, {"role": "assistant", "content": "OK"}]
    return [*turn, *turn, *turn, turn[0]]


async def _force(gateway: Gateway, ask: Json, cause: str, modes: tuple[bool, ...] = (False, True)) -> list[Reply]:
    """Demand a call. Prose that runs into the cap decides nothing, so it gets one more try, with room to end."""

    async def force(request: Json) -> Reply:
        reply = await gateway.send(request, cause)
        if reply.ok and reply.text and not reply.calls and reply.choices[0].reason == "length":
            return await gateway.send(request | {"max_tokens": 4 * ROOM}, cause)
        return reply

    return await together(force(ask | ({"stream": True} if stream else {})) for stream in modes)


async def offer_tools(gateway: Gateway) -> bool:
    """Whether a model that nobody has described takes tools at all."""
    return (await gateway.send(gateway.ask(tools=[WEATHER], max_tokens=24), "tools", kind="optional")).ok


@scenario("tools.round-trip", serves="tools.choice", quick=True)
async def round_trip(gateway: Gateway) -> None:
    """A call is required where none is needed, and its result is accepted as the next turn."""
    ask = gateway.ask(_terse(), max_tokens=ROOM, tools=[WEATHER], tool_choice="required")
    replies = await _force(gateway, ask, "tools required")
    call = next((call for reply in replies for call in reply.calls if call.id), None)
    turn = samples.tool_turn("get_weather", call_id=call.id if call else samples.CALL_ID)
    await gateway.both(gateway.ask(ask["messages"] + turn, max_tokens=16, tools=[WEATHER]), "tools result")


@scenario("tools.named", serves="tools.choice")
async def named(gateway: Gateway) -> None:
    """The choice names the tool that the model would not pick, which has no parameters."""
    choice = {"type": "function", "function": {"name": "get_time"}}
    ask = gateway.ask(_terse(), max_tokens=ROOM, tools=[WEATHER, CLOCK], tool_choice=choice)
    coached = ask | {"messages": _coached("What is the weather in Oslo?")}
    await together([_force(gateway, coached, "tools named"), _force(gateway, ask, "tools named", (True,))])


@scenario("tools.none", serves="tools.choice")
async def none(gateway: Gateway) -> None:
    """No call is allowed where one is wanted."""
    ask = gateway.ask(_coached("What is the weather in Oslo?"), max_tokens=32, tools=[WEATHER], tool_choice="none")
    await gateway.both(ask, "tools none")


@scenario("tools.parallel", serves="tools.choice")
async def parallel(gateway: Gateway) -> None:
    """A question that needs two calls, left to the model, and then with one call at most."""
    question = _coached("What is the weather in Oslo and in Seoul? Call get_weather for both, and get_time.")
    ask = gateway.ask(question, max_tokens=64, tools=[WEATHER, CLOCK])
    asks = [ask | {"tool_choice": "auto"}]
    if "parallel_tool_calls" in Shape(gateway.contract).fields:
        asks.append(ask | {"tool_choice": "required", "parallel_tool_calls": False, "max_tokens": ROOM})
    await together(gateway.both(ask, "tools parallel") for ask in asks)


@scenario("tools.limits", serves="accepts.tool-limits")
async def limits(gateway: Gateway) -> None:
    """As many tools as the contract allows, one with the longest name."""
    longest = gateway.contract.profile.limits["/tools/*/function/name"]["maxLength"]
    names = [f"t{index}" for index in range(1, Shape(gateway.contract).limit("tools", "maxItems") or 2)]
    tools = [samples.tool(name, parameters=False) for name in [*names, "Az09_-".ljust(longest, "x")]]
    await gateway.both(gateway.ask(tools=tools, tool_choice="none", max_tokens=2), "tool-limits")


@scenario("tools.unsupported", serves="refuses.unsupported-tools")
async def unsupported(gateway: Gateway) -> None:
    """Tools for a model that lists no support for them."""
    ask = gateway.bare(gateway.facts.toolless_model)
    await gateway.both(ask | {"tools": [WEATHER]}, "unsupported-tools", kind="invalid", other_model=True)
