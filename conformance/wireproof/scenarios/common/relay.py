"""Cases for the scripted upstream. A marker in the prompt picks the script and ties the two sides together."""

from collections.abc import Awaitable
from typing import Any

from wireproof.generate import samples
from wireproof.generate.shape import Shape
from wireproof.live.gateway import Gateway, together
from wireproof.live.session import ONCE, SendOptions
from wireproof.reference import scripts
from wireproof.rules.common.relay import OPTIONS
from wireproof.scenarios.common.limits import HUGE
from wireproof.scenarios.common.text import ask_after
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json
from wireproof.wire.values import as_int

WEATHER, CLOCK = samples.tool("get_weather"), samples.tool("get_time", parameters=False)


def _ask(gateway: Gateway, script: str, **fields: Any) -> Json:
    return gateway.ask(f"Say hello. {scripts.marker(script)}", **({"max_tokens": 200} | fields))


def _play(
    gateway: Gateway, script: str, options: SendOptions = ONCE, ceiling: int | None = None, **fields: Any
) -> Awaitable[object]:
    context = Context(ceiling=ceiling, fails=script in scripts.FAILURES)
    request = _ask(gateway, script, **fields)
    return gateway.send(
        request,
        script,
        kind="scripted",
        options=options,
        deniable=True,
        context=context,
        dispensable=script == "disconnect",
    )


async def _play_both(gateway: Gateway, script: str, **how: Any) -> None:
    await together([_play(gateway, script, **how), _play(gateway, script, stream=True, **how)])


@scenario("relay.requests", serves="relay.request-intact", protocol="chat")
async def requests(gateway: Gateway) -> None:
    """Every kind of message, with tools and sampling fields whose values are easy to lose."""
    fields: Json = {
        "temperature": 0,
        "top_p": 0.5,
        "stop": ["END", "끝!"],
        "metadata": {"run": "wireproof-private-tag"},
    }
    parts = [samples.text_part(text) for text in samples.AWKWARD[:2]]
    parts += [samples.image_part()] if "images" in gateway.facts.features else []
    history: list[Json] = [{"role": "system", "content": " Be brief. "}, {"role": "user", "content": parts}]
    if "tools" in gateway.facts.features:
        described = WEATHER | {"function": WEATHER["function"] | {"description": "The weather, now."}}
        fields |= {"tools": [described, CLOCK], "tool_choice": "none", "parallel_tool_calls": False}
        history += samples.tool_turn("get_weather")
    history.append({"role": "assistant", "content": "It is mild."})
    listed = Shape(gateway.contract).fields
    fields = {name: value for name, value in fields.items() if name in listed}
    if "relay.metadata-withheld" not in gateway.contract.rules:
        fields.pop("metadata", None)
    asks = [_ask(gateway, "intact", stream=stream, **fields) for stream in (False, True)]
    await together(
        gateway.send(ask | {"messages": history + ask["messages"]}, "intact", kind="scripted", options=ONCE)
        for ask in asks
    )


@scenario("relay.options", serves="relay.options-forwarded", protocol="chat")
async def options(gateway: Gateway) -> None:
    """Sampling fields that a gateway may refuse, but should not drop."""
    if fields := {name: value for name, value in OPTIONS.items() if name in Shape(gateway.contract).fields}:
        await _play_both(gateway, "options", **fields)


@scenario("relay.clamp", serves="relay.cap-clamped", protocol="chat")
async def clamp(gateway: Gateway) -> None:
    """A huge cap, as the upstream receives it."""
    await _play_both(gateway, "clamp", max_tokens=HUGE, ceiling=as_int(gateway.facts.entry.get("max_output_tokens")))


@scenario("relay.answers", serves="relay.answer-intact", protocol="chat")
async def answers(gateway: Gateway) -> None:
    """Awkward text in awkward framing, an answer that the cap cut off, and interleaved tool calls."""
    plays = [_play_both(gateway, "awkward"), _play_both(gateway, "length", max_tokens=3)]
    if "tools" in gateway.facts.features:
        plays.append(_play_both(gateway, "calls", tools=[WEATHER]))
    await together(plays)


@scenario("relay.reasoning", serves="relay.answer-intact", needs="reasoning", protocol="chat")
async def reasoning(gateway: Gateway) -> None:
    """Reasoning from the upstream, which one contract returns and another hides."""
    prompts = {stream: f"Think. {scripts.marker('reasoning')}" for stream in (False, True)}
    asks = [gateway.bare(gateway.model, prompt, cap=200) | {"stream": mode} for mode, prompt in prompts.items()]
    await together(gateway.send(ask, "reasoning", kind="scripted", options=ONCE) for ask in asks)


@scenario("relay.pace", serves="relay.frames-as-they-come", protocol="chat")
async def pace(gateway: Gateway) -> None:
    """Frames at a known pace."""
    await _play(gateway, "paced", stream=True)


@scenario("relay.stalls", serves="relay.answer-intact", phase="background", protocol="chat")
async def stalls(gateway: Gateway) -> None:
    """The upstream falls silent, before its first word and between two. The stalls overlap."""
    options = SendOptions(retry=False, slot=False, stall=scripts.STALL)
    await together(_play(gateway, script, options, stream=True) for script in ("stall-first", "stall-middle"))


@scenario("relay.disconnect", serves="relay.disconnect-passed-on", phase="late", protocol="chat")
async def disconnect(gateway: Gateway) -> None:
    """The client hangs up in the middle of a slow stream, and asks again."""
    options = SendOptions(retry=False, abandon=True, stall=scripts.SLOW)
    await ask_after(gateway, lambda: _play(gateway, "disconnect", options, stream=True))


@scenario("relay.failures", serves="relay.failure-visible", phase="late", protocol="chat")
async def failures(gateway: Gateway) -> None:
    """Each way in which an upstream fails, and then an ordinary request."""
    await together(_play(gateway, script, stream=True) for script in scripts.MID_STREAM)
    await together(_play_both(gateway, script) for script in scripts.FAILURES if script not in scripts.MID_STREAM)
    await gateway.for_case("control").control()
