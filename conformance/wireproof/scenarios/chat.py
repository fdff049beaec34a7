"""Ordinary completions: both modes, limits and stops, Unicode, timing and concurrency."""

from wireproof.exchange import Json
from wireproof.generate import samples
from wireproof.live.gateway import Gateway, together
from wireproof.live.pacing import advised_wait
from wireproof.live.session import Manner
from wireproof.rules.answers import ABANDONED
from wireproof.rules.bodies import MARKERS
from wireproof.scenarios.registry import scenario

LONG = "Write a long story about the sea, in at least five hundred words."
HUGE = 1_000_000_000


def uncapped(gateway: Gateway, request: Json) -> Json:
    """Bound a request whose own cap cannot be relied on, by stops that any sentence soon meets."""
    may_stop = "/stop" not in gateway.contract.profile.hold_back
    return {"stop": ["e", "a", ".", "K"]} | request if may_stop else request


@scenario("chat.modes", serves="stream.done", quick=True)
async def modes(gateway: Gateway) -> None:
    """A short answer with `stream` false and true. The control request leaves it out."""
    await gateway.both(gateway.ask(max_tokens=12, stream=False))


@scenario("chat.unicode", serves="stream.utf8", quick=True)
async def unicode(gateway: Gateway) -> None:
    """Characters that span tokens, and text that looks like framing."""
    text = "안녕 🌊 世界 a\u2028b\u0085c [DONE] 끝"
    system = {"role": "system", "content": " ".join(samples.AWKWARD)}
    await gateway.both(
        gateway.ask([system, {"role": "user", "content": f"Repeat exactly: {text}"}], max_tokens=24)
    )


@scenario("limits.cap", serves="limits.length-at-cap", quick=True)
async def cap(gateway: Gateway) -> None:
    """A long answer meets a small cap."""
    await gateway.both(gateway.ask(LONG, max_tokens=7), "long-answer")


@scenario("limits.stop", serves="limits.stop", quick=True)
async def stop(gateway: Gateway) -> None:
    """Common letters as stops, so that any model meets one: as a string, and not first in an array."""
    stops: list[str | list[str]] = ["e", ["zq!", "o", "t", "a"]]
    await together(gateway.both(gateway.ask(LONG, max_tokens=16, stop=value), "stop") for value in stops)


@scenario("limits.stop-across-tokens", serves="limits.stop-cuts-cleanly")
async def stop_across_tokens(gateway: Gateway) -> None:
    """Stops made from the model's own answer: one that spans two deltas, and one that only begins to match."""
    request = gateway.ask("Repeat exactly: red green blue black white pink", max_tokens=12)
    first = await gateway.send(request | {"stream": True})
    deltas = (
        [piece.text for piece in first.choices[0].pieces if piece.text] if first.ok and first.choices else []
    )
    if len(deltas) >= 4 and deltas[1].strip() and deltas[-1].strip() and "\ufffd" not in first.text:
        spanning = deltas[1].lstrip() + deltas[2]
        known = {"unstopped": first.text}
        await together(
            [
                gateway.both(request | {"stop": [spanning]}, "stop", known=known),
                gateway.send(
                    request | {"stop": [deltas[-1].lstrip() + "zq!"], "stream": True}, "stop", known=known
                ),
            ]
        )


@scenario("limits.huge-cap", serves="accepts.huge-cap")
async def huge_cap(gateway: Gateway) -> None:
    """A cap past any model's limit is clamped."""
    await gateway.both(uncapped(gateway, gateway.ask(max_tokens=HUGE)), "huge-cap")


@scenario("concurrency.streams", serves="concurrency.no-mixing")
async def concurrent_streams(gateway: Gateway) -> None:
    """Streams at once, each with a word of its own."""
    asks = [
        gateway.ask(f"Repeat exactly: {word} {word} {word}", max_tokens=12, stream=True) for word in MARKERS
    ]
    await together(gateway.send(ask, "concurrent") for ask in asks)


@scenario("stream.pace", serves="stream.not-buffered", phase="late")
async def pace(gateway: Gateway) -> None:
    """A longer stream, with nothing else in flight, beside the time that a short answer takes."""
    known = {"baseline": min(gateway.facts.fastest, gateway.session.settings.timeout)}
    await gateway.send(gateway.ask(LONG, max_tokens=48, stream=True), known=known)


@scenario("concurrency.abandon", serves="concurrency.works-after-abandon", phase="late")
async def abandon(gateway: Gateway) -> None:
    """Hang up on a stream, and ask again. A failure counts only if it comes three rounds running."""
    hang_up, once = Manner(retry=False, abandon=True), Manner(retry=False)
    for attempt in (1, 2, 3):
        await gateway.send(
            gateway.ask(LONG, max_tokens=32, stream=True), "abandon", manner=hang_up, dispensable=True
        )
        await gateway.session.budget.sleep(0.1)  # for the gateway to notice
        reply = await gateway.send(
            gateway.ask(), ABANDONED, manner=once, attempt=attempt, confirming=attempt == 3
        )
        if not reply.failure or attempt == 3:
            return
        if reply.status == 429 and not (
            advised_wait(reply) or gateway.session.pacer(gateway.model).has_headroom
        ):  # it may be the rate limit
            await gateway.send(gateway.ask(), ABANDONED, attempt=attempt + 1)
            return
        await gateway.session.budget.sleep(min(advised_wait(reply) or attempt, gateway.patience / 2))
