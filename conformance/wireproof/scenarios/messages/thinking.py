"""Thinking, and sending it back."""

from wireproof.conversation import Message, Text, ToolResult
from wireproof.live.gateway import MODES, ONE_WORD, Gateway, together
from wireproof.live.session import USUAL, SendOptions
from wireproof.protocols.messages.request import write_message
from wireproof.protocols.messages.response import MessageAnswer, own_turn
from wireproof.reply import Reply
from wireproof.scenarios.common.tools import RESULT, WEATHER
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Json

QUESTION = "Think briefly: which city is the capital of Norway? Then get the weather there."
ROOM = 128  # tokens for a short thought and a call
SMALL_CAP = 5
LEAST_BUDGET = 1024
ADAPTIVE: Json = {"thinking": {"type": "adaptive"}}
TEXT_OMITTED: Json = {"thinking": {"type": "adaptive", "display": "omitted"}}
BUDGETED: Json = {"thinking": {"type": "enabled", "budget_tokens": LEAST_BUDGET}, "max_tokens": LEAST_BUDGET + 1}
HANG_UP_IF_LONG = SendOptions(hang_up_after=ROOM)


def _request(gateway: Gateway, cap: int) -> Json:
    tools = [WEATHER] if "tools" in gateway.facts.features else []
    return gateway.write(QUESTION, cap=cap, tools=tools, effort=None)


def _thinks(reply: Reply) -> bool:
    answer = reply.answer
    return isinstance(answer, MessageAnswer) and answer.has_thinking


@scenario("thinking.round-trip", serves=["accepts.thinking", "thinking.*"], protocol="messages")
async def round_trip(gateway: Gateway) -> None:
    """Thinking in both modes, each sent back unchanged. It is adaptive, or has a budget if the model needs one."""
    adaptive = _request(gateway, ROOM) | ADAPTIVE
    streamed = await _think(gateway, adaptive | MODES[1], "extra adaptive thinking")
    if _thinks(streamed):
        cut_short = _request(gateway, SMALL_CAP) | ADAPTIVE
        await together([_think_unseen(gateway, adaptive), gateway.send(cut_short, "thinking", kind="optional")])
    else:
        await _think_on_a_budget(gateway)


async def _think_unseen(gateway: Gateway, request: Json) -> None:
    """Ask for a signature without its text, which gateways take for an empty block. Not every model offers that."""
    if not (await _think(gateway, request | TEXT_OMITTED, "thinking")).ok:
        await _think(gateway, request, "thinking")


async def _think_on_a_budget(gateway: Gateway) -> None:
    """A budget needs a large cap. So the stream is dropped if it runs long, and only a short one has a plain twin."""
    request = _request(gateway, ROOM) | BUDGETED
    streamed = await _think(gateway, request | MODES[1], "thinking", HANG_UP_IF_LONG)
    if _thinks(streamed) and streamed.whole and gateway.can_afford(request["max_tokens"]):
        await _think(gateway, request, "thinking")


async def _think(gateway: Gateway, request: Json, cause: str, options: SendOptions = USUAL) -> Reply:
    """Ask for thinking, and send the turn back if it is sound. A broken one would make one defect two findings."""
    reply, outcomes = await gateway.judged(request, cause, kind="optional", options=options)
    is_sound = reply.ok and reply.whole and not outcomes.failed.keys() & _musts(gateway)
    if is_sound and _thinks(reply) and reply.choices[0].finish in ("finished", "tool_call"):
        history = request["messages"] + _follow_up(gateway, reply)
        follow_up = request | {"messages": history}
        if "budget_tokens" in request["thinking"]:
            await gateway.send(follow_up | MODES[1], "thinking sent back", options=HANG_UP_IF_LONG)
        else:
            await gateway.send(
                follow_up | {"max_tokens": max(SMALL_CAP, gateway.facts.least_cap)}, "thinking sent back"
            )
    return reply


def _musts(gateway: Gateway) -> set[str]:
    return {name for name, row in gateway.contract.rules.items() if row.level == "must"}


def _follow_up(gateway: Gateway, reply: Reply) -> list[Json]:
    assert reply.answer
    if not reply.calls:
        return [own_turn(reply.answer), write_message(Message.of("user", ONE_WORD))]
    return gateway.protocol.write_follow_up(reply.answer, [ToolResult(call.id, [Text(RESULT)]) for call in reply.calls])
