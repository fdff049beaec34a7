"""What comes down: answers in every legal form, and a tool loop on the gateway's own turn."""

from typing import Any

from wireproof.conversation import Message, Reasoning, Text, ToolCall, ToolResult
from wireproof.generate import samples
from wireproof.live.gateway import Gateway, together
from wireproof.live.session import SendOptions
from wireproof.reference.upstream import scripts
from wireproof.reply import Reply
from wireproof.rules.relay.scope import Scripted
from wireproof.rules.relay.sides import signatures_in_answer
from wireproof.scenarios.registry import scenario
from wireproof.scenarios.relay.sending import CLOCK, WEATHER, has_tools, play, play_both, send, write
from wireproof.wire.exchange import Json

SMALL_CAP = 3
SEVERAL_BLOCKS = Scripted(has_several_blocks=True)
OUT_OF_BOUNDS = Scripted(is_out_of_bounds=True)
TOOLS = [WEATHER, CLOCK]
# What a client adds to be shown the model's reasoning, and to be able to send it back.
_TO_SEE_REASONING: dict[str, Json] = {
    "responses": {"reasoning": {"effort": "low", "summary": "auto"}, "include": ["reasoning.encrypted_content"]}
}


@scenario("relay.answers", serves=["relay.answer-intact", "relay.details-returned"])
async def answers(gateway: Gateway) -> None:
    """Awkward text in awkward framing, compression, a huge line, several blocks, and calls in every form."""
    plays = [
        play_both(gateway, "awkward"),
        play_both(gateway, "compressed"),
        play_both(gateway, "cited"),
        play_both(gateway, "length"),
        play_both(gateway, "blocks", SEVERAL_BLOCKS),
        play(gateway, "terse-ending", stream=True, stream_usage=False),
        play(gateway, "terse-ending", stream=True),
        play(gateway, "long-line", OUT_OF_BOUNDS, stream=True),
    ]
    if has_tools(gateway):
        plays += [
            play_both(gateway, "calls", tools=TOOLS),
            play_both(gateway, "whole-calls", tools=TOOLS),
            play_both(gateway, "call-at-cap", tools=TOOLS),
            play_both(gateway, "text-and-calls", SEVERAL_BLOCKS, tools=TOOLS),
            play(gateway, "late-name", Scripted(is_irregular=True), tools=TOOLS, stream=True),
        ]
    await together(plays)


@scenario("relay.small-cap", serves="relay.cap-kept")
async def small_cap(gateway: Gateway) -> None:
    """A cap below one protocol's minimum, which the upstream then fills."""
    await play_both(gateway, "fills-cap", Scripted("small caps", is_out_of_bounds=True), cap=SMALL_CAP)


@scenario("relay.usage", serves=["relay.answer-intact", "relay.usage-details"])
async def usage(gateway: Gateway) -> None:
    """Cached and reasoning tokens, and no usage at all."""
    asked = [_ask_to_reason(gateway, "cached", stream=stream) for stream in (False, True)]
    await together([*asked, play_both(gateway, "no-usage", OUT_OF_BOUNDS)])


@scenario("relay.refusals", serves="relay.refusal-returned")
async def refusals(gateway: Gateway) -> None:
    """The model refuses, or a filter ends its answer."""
    await together(play_both(gateway, script) for script in ("refusal", "filtered"))


async def _ask_to_reason(gateway: Gateway, script: str, known: Scripted = SEVERAL_BLOCKS, **options: Any) -> Reply:
    """Ask for reasoning, since a gateway may show it only then. If that is refused, the upstream reasons unasked."""
    native = _TO_SEE_REASONING.get(gateway.protocol.name, {})
    asking = write(gateway, script, effort="low", native=native, **options)
    reply = await send(gateway, asking, script, Scripted("effort", has_several_blocks=known.has_several_blocks))
    if reply.exchange.upstream or reply.failure:
        return reply
    return await send(gateway, write(gateway, script, effort=None, **options), script, known)


@scenario("relay.reasoning", serves=["relay.answer-intact", "relay.reasoning-*"])
async def reasoning(gateway: Gateway) -> None:
    """Reasoning from the upstream, before the text and again in the middle of it."""
    plain, streamed = (_ask_to_reason(gateway, "reasoning", stream=stream) for stream in (False, True))
    await together([plain, streamed, _ask_to_reason(gateway, "reasons-again", stream=True)])


@scenario("relay.loop", serves=["relay.request-*", "relay.past-reasoning"], needs="tools")
async def loop(gateway: Gateway) -> None:
    """The upstream reasons and calls tools. The gateway's own turn then goes back, with the results."""
    plays = [_loop(gateway, script, stream) for script in ("reasoned-call", "signed-call") for stream in (False, True)]
    if gateway.protocol.name == "chat":  # where a client keeps reasoning as plain text, whoever wrote it
        plays.append(_unsigned_reasoning(gateway))
    await together(plays)


async def _loop(gateway: Gateway, script: str, stream: bool) -> None:
    first = await _ask_to_reason(gateway, script, tools=TOOLS, stream=stream)
    if not (first.ok and first.answer and first.calls and first.exchange.upstream):
        return
    results = [ToolResult(call.id, [Text(f"{12 + number} degrees")]) for number, call in enumerate(first.calls)]
    history_field = gateway.protocol.history_field
    question = write(gateway, "intact")[history_field]
    follow_up = first.sent | {history_field: question + gateway.protocol.write_follow_up(first.answer, results)}
    issued = signatures_in_answer(Reply(first.exchange.upstream[-1]))
    await send(gateway, follow_up, "loop", Scripted("past reasoning", issued_signatures=tuple(issued)))


async def _unsigned_reasoning(gateway: Gateway) -> None:
    call = ToolCall(samples.CALL_ID, WEATHER.name, '{"city": "Oslo"}')
    history = [
        Message.of("user", "How is Oslo?"),
        Message("assistant", [Reasoning("The tool will know that."), call]),
        Message("tool", [ToolResult(call.id, [Text("12 degrees")])]),
    ]
    await send(gateway, write(gateway, "intact", history, tools=TOOLS), "loop", Scripted("past reasoning"))


@scenario("relay.pace", serves="relay.frames-as-they-come")
async def pace(gateway: Gateway) -> None:
    """Frames at a known pace."""
    await play(gateway, "paced", stream=True)


@scenario("relay.stalls", serves="relay.answer-intact", phase="background")
async def stalls(gateway: Gateway) -> None:
    """The upstream falls silent: before its first frame and its first word, between words, and within a line."""
    options = SendOptions(retry=False, slot=False, stall=scripts.STALL)
    await together(
        send(gateway, write(gateway, script, stream=True), script, options=options) for script in scripts.STALLS
    )
