"""Ordinary completions: both modes, limits and stops, Unicode, timing and concurrency."""

import re
from collections.abc import Awaitable, Callable

from wireproof.exchange import Json
from wireproof.generate import samples
from wireproof.live.gateway import MODES, Gateway, together
from wireproof.live.pacing import advised_wait
from wireproof.live.session import ONCE, Manner
from wireproof.reply import Reply
from wireproof.rules import Outcomes
from wireproof.rules.answers import ABANDONED
from wireproof.rules.bodies import MARKERS
from wireproof.rules.streams import ONE_BURST
from wireproof.rules.usage import ENDED_AT_CAP
from wireproof.scenarios.registry import scenario

LONG = "Write a long story about the sea, in at least five hundred words."
HUGE = 1_000_000_000


async def send_uncapped(gateway: Gateway, request: Json, cause: str, kind: str) -> tuple[Reply, Outcomes]:
    """Bound a request whose own cap cannot be relied on, by a stop that any sentence soon meets.

    No stop bounds reasoning, so a model that always reasons is asked for a stream, which we drop once it begins.
    """
    if "/stop" not in gateway.contract.profile.hold_back:
        request = {"stop": ["e"]} | request
    if gateway.facts.always_reasons:
        return await gateway.judged(request | {"stream": True}, cause, kind=kind, manner=Manner(abandon=True))
    return await gateway.judged(request, cause, kind=kind)


async def huge_caps(gateway: Gateway, kind: str) -> None:
    modes = MODES[1:] if gateway.facts.always_reasons else MODES
    await together(send_uncapped(gateway, gateway.ask(max_tokens=HUGE) | mode, "huge-cap", kind) for mode in modes)


async def run_into_cap(gateway: Gateway, request: Json, kind: str = "valid") -> None:
    """An answer may end exactly at the cap, but not at another one too."""
    _, outcomes = await gateway.judged(request, "long-answer", kind=kind)
    if ENDED_AT_CAP in outcomes.undecided.values():
        roomier = request | {"max_tokens": request["max_tokens"] + 2}
        await gateway.send(roomier, "long-answer", kind=kind, known={"second": True})


@scenario("chat.modes", serves="stream.done", quick=True)
async def modes(gateway: Gateway) -> None:
    """A short answer with `stream` false and true. The control request leaves it out."""
    await gateway.both(gateway.ask(max_tokens=12, stream=False))


@scenario("chat.unicode", serves="stream.utf8")
async def unicode(gateway: Gateway) -> None:
    """Characters that span tokens, and text that looks like framing."""
    text = "안녕 🌊 世界 a\u2028b\u0085c [DONE] 끝"
    system = {"role": "system", "content": " ".join(samples.AWKWARD)}
    await gateway.both(gateway.ask([system, {"role": "user", "content": f"Repeat exactly: {text}"}], max_tokens=24))


@scenario("limits.cap", serves="limits.length-at-cap", quick=True)
async def cap(gateway: Gateway) -> None:
    """A long answer meets a small cap."""
    await together(run_into_cap(gateway, gateway.ask(LONG, max_tokens=7) | mode) for mode in MODES)


@scenario("limits.stop", serves="limits.stop")
async def stop(gateway: Gateway) -> None:
    """A common letter as the stop, so that any model meets it: as a string, and in the middle of an array."""
    stops: list[str | list[str]] = ["e", ["zq!", "t", "qz!"]]
    await together(gateway.both(gateway.ask(LONG, max_tokens=16, stop=value), "stop") for value in stops)


@scenario("limits.stop-across-tokens", serves="limits.stop-cuts-cleanly")
async def stop_across_tokens(gateway: Gateway) -> None:
    """Stops made from the model's own answer: one that spans two deltas, and one that only begins to match."""
    request = gateway.ask("Repeat exactly: red green blue black white pink", max_tokens=12)
    first = await gateway.send(request | {"stream": True})
    deltas = [piece.text for piece in first.choices[0].pieces if piece.text] if first.ok and first.choices else []
    if len(deltas) >= 4 and deltas[1].strip() and deltas[-1].strip() and "\ufffd" not in first.text:
        spanning = deltas[1].lstrip() + deltas[2]
        known = {"unstopped": first.text}
        await together(
            [
                gateway.both(request | {"stop": [spanning]}, "stop", known=known),
                gateway.send(request | {"stop": [deltas[-1].lstrip() + "zq!"], "stream": True}, "stop", known=known),
            ]
        )


@scenario("limits.huge-cap", serves="accepts.huge-cap")
async def huge_cap(gateway: Gateway) -> None:
    """A cap past any model's limit is clamped."""
    await huge_caps(gateway, "valid")


@scenario("concurrency.streams", serves="concurrency.no-mixing")
async def concurrent_streams(gateway: Gateway) -> None:
    """Streams at once, each with a word of its own."""
    asks = [gateway.ask(f"Repeat exactly: one two {word}", max_tokens=12, stream=True) for word in MARKERS]
    await together(gateway.send(ask, "concurrent") for ask in asks)


@scenario("stream.pace", serves="stream.not-buffered", phase="late")
async def pace(gateway: Gateway) -> None:
    """A longer stream, with nothing else in flight, beside the time that a short answer takes."""
    known = {"baseline": min(gateway.facts.health.fastest, gateway.session.settings.timeout)}
    ask = gateway.ask(LONG, max_tokens=48, stream=True)
    _, outcomes = await gateway.judged(ask, "chat", known=known)
    if ONE_BURST in outcomes.undecided.values():
        await gateway.send(ask, known=known | {"second": True})


@scenario("concurrency.abandon", serves="concurrency.works-after-abandon", phase="late")
async def abandon(gateway: Gateway) -> None:
    """Hang up on a stream, and ask again."""
    ask, manner = gateway.ask(LONG, max_tokens=32, stream=True), Manner(retry=False, abandon=True)
    await ask_after(gateway, lambda: gateway.send(ask, "abandon", manner=manner, dispensable=True))


async def ask_after(gateway: Gateway, hang_up: Callable[[], Awaitable[object]]) -> None:
    """A failure after a hang-up counts only if it comes three rounds running."""
    for attempt in (1, 2, 3):
        await hang_up()
        await gateway.session.budget.sleep(0.1)  # for the gateway to notice
        last = attempt == 3
        reply = await gateway.send(gateway.ask(), ABANDONED, manner=ONCE, attempt=attempt, confirming=last)
        if last or not reply.failure:
            return
        with gateway.session.books() as accounts:
            slot_leak = accounts.window(gateway.model).has_headroom or re.search("parallel|concurren", reply.gist)
        if reply.status == 429 and not slot_leak:
            await gateway.send(gateway.ask(), ABANDONED, attempt=attempt + 1)  # it may be the rate limit
            return
        await gateway.session.budget.sleep(min(advised_wait(reply) or attempt, gateway.session.patience / 2))
