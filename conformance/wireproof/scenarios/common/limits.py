"""Caps and stop sequences."""

from wireproof.live.gateway import MODES, Gateway, together
from wireproof.rules.common.limits import LONG_ANSWER, STOP_WHILE_REASONING
from wireproof.scenarios.common.features import THINK
from wireproof.scenarios.common.text import LONG
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json

HUGE = 1_000_000_000
FEWEST_DELTAS = 4  # from which a stop that spans two can be made


async def huge_caps(gateway: Gateway, kind: str) -> None:
    await gateway.both(gateway.write(cap=HUGE), "huge-cap", kind=kind)


async def run_into_cap(gateway: Gateway, request: Json, kind: str = "valid") -> None:
    """An answer may end exactly at one cap by chance, but not at another one too."""
    reply, outcomes = await gateway.judged(request, LONG_ANSWER, kind=kind)
    if outcomes.needs_second_sample("limits.length-at-cap"):
        roomier = request | {gateway.protocol.cap_field: (reply.options.cap or 0) + 2}
        await gateway.send(roomier, LONG_ANSWER, kind=kind, context=Context(second=True))


@scenario("limits.cap", quick=True)
async def cap(gateway: Gateway) -> None:
    """A long answer meets a small cap."""
    await together(run_into_cap(gateway, gateway.write(LONG, cap=7) | mode) for mode in MODES)


@scenario("limits.stop", serves=["limits.stop", "accepts.stop"])
async def stop(gateway: Gateway) -> None:
    """A common letter as the stop, so that any model meets it: alone, and in the middle of a list."""
    alone = gateway.write(LONG, cap=16, stops=("e",))
    if gateway.protocol.name == "chat":  # which also takes one stop as a string
        alone["stop"] = "e"
    in_a_list = gateway.write(LONG, cap=16, stops=("zq!", "t", "qz!"))
    await together(gateway.both(request, "stop") for request in (alone, in_a_list))


@scenario("limits.stop-across-tokens", serves="limits.stop-cuts-cleanly")
async def stop_across_tokens(gateway: Gateway) -> None:
    """Stops made from the model's own answer: one across two deltas, one that only begins to match, one at once."""
    task = "Repeat exactly: red green blue black white pink"
    first = await gateway.send(gateway.write(task, cap=12, stream=True))
    deltas = [delta.text for delta in first.choices[0].deltas if delta.text] if first.ok and first.choices else []
    if len(deltas) < FEWEST_DELTAS or not (deltas[1].strip() and deltas[-1].strip()) or "\ufffd" in first.text:
        return
    context = Context(unstopped=first.text)
    spanning = gateway.write(task, cap=12, stops=(deltas[1].lstrip() + deltas[2],))
    never_met = gateway.write(task, cap=12, stops=(deltas[-1].lstrip() + "zq!",), stream=True)
    requests = [*(spanning | mode for mode in MODES), never_met]
    if deltas[0].strip():
        requests.append(gateway.write(task, cap=12, stops=(deltas[0].strip(),)))
    await together(gateway.send(request, "stop", context=context) for request in requests)


@scenario("limits.stop-while-reasoning", serves="limits.stop-spares-reasoning")
async def stop_while_reasoning(gateway: Gateway) -> None:
    """A stop that the model's reasoning is bound to hold, with reasoning turned on if the model has any."""
    request = gateway.write(f"{THINK} Give only the number.", cap=16, stops=("e",), effort="low")
    await gateway.both(request, STOP_WHILE_REASONING, kind="optional")


@scenario("limits.huge-cap", serves="accepts.huge-cap")
async def huge_cap(gateway: Gateway) -> None:
    """A cap past any model's limit is clamped."""
    await huge_caps(gateway, "valid")
