"""Ordinary answers: both modes, Unicode, timing and concurrency."""

from wireproof.conversation import Message
from wireproof.generate import samples
from wireproof.live.gateway import Gateway, together
from wireproof.live.session import SendOptions
from wireproof.rules.common.answers import ABANDONED
from wireproof.rules.common.bodies import CONCURRENT, MARKERS
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context

LONG = "Write a long story about the sea, in at least five hundred words."


@scenario("chat.modes", quick=True)
async def modes(gateway: Gateway) -> None:
    """A short answer with `stream` false and true. The control request leaves it out."""
    await gateway.both(gateway.write(cap=12) | {"stream": False})


@scenario("chat.unicode")
async def unicode(gateway: Gateway) -> None:
    """Characters that span tokens, and text that looks like framing."""
    text = "안녕 🌊 世界 a\u2028b\u0085c [DONE] 끝"
    messages = [Message.of("system", " ".join(samples.AWKWARD)), Message.of("user", f"Repeat exactly: {text}")]
    await gateway.both(gateway.write(messages, cap=24))


@scenario("chat.white-space", serves="twins.no-text-lost")
async def white_space(gateway: Gateway) -> None:
    """Line breaks and runs of spaces, which a model sends as deltas of their own."""
    await gateway.both(gateway.write("Repeat exactly: one\ntwo \n\n three\n    four", cap=14))


@scenario("concurrency.streams")
async def concurrent_streams(gateway: Gateway) -> None:
    """Streams at once, each with a word of its own."""
    requests = [gateway.write(f"Repeat exactly: one two {word}", cap=12, stream=True) for word in MARKERS]
    await together(gateway.send(request, CONCURRENT) for request in requests)


@scenario("stream.pace", serves="stream.not-buffered", phase="quiet")
async def pace(gateway: Gateway) -> None:
    """A longer stream, with little else in flight, beside the time that a short answer takes."""
    baseline = min(gateway.facts.health.fastest, gateway.session.settings.timeout)
    request = gateway.write(LONG, cap=48, stream=True)
    _, outcomes = await gateway.judged(request, "chat", context=Context(baseline=baseline))
    if outcomes.needs_second_sample("stream.not-buffered"):
        async with gateway.session.one_at_a_time:
            await gateway.send(request, context=Context(baseline=baseline, second=True))


@scenario("concurrency.abandon", serves="concurrency.works-after-abandon", phase="quiet")
async def abandon(gateway: Gateway) -> None:
    """Hang up on a stream, and ask again."""
    request = gateway.write(LONG, cap=32, stream=True)
    hang_up = SendOptions(retry=False, abandon=True)
    await gateway.ask_after(lambda: gateway.send(request, "abandon", options=hang_up, dispensable=True), ABANDONED)
