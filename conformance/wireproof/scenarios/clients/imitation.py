"""What every imitation of a client shares: a first turn, and a turn that returns a tool's result."""

from itertools import count
from typing import Any

from wireproof.clients.refusals import imitation_of
from wireproof.conversation import Message, Tool
from wireproof.live.gateway import ONE_WORD, Gateway
from wireproof.live.session import SendOptions
from wireproof.scenarios.common.tools import weather_turns
from wireproof.wire.exchange import Json

CAP = 16
KILOBYTE = 1000
QUESTION = Message.of("user", ONE_WORD)
_GUIDANCE = (
    "Guideline {number}: understand the surrounding implementation before proposing modifications, preserve existing "
    "conventions, and summarise afterwards which verification was performed.\n"
)


def instructions(kilobytes: float) -> str:
    text = "You are a programming assistant.\n"
    numbers = count(1)
    while len(text) < kilobytes * KILOBYTE:
        text += _GUIDANCE.format(number=next(numbers))
    return text


def tools(number: int, kilobytes_each: float) -> list[Tool]:
    """Functions with long descriptions, and with the keywords that agents' schemas use."""
    step = {"type": "object", "properties": {"state": {"type": "string", "enum": ["open", "done"]}}}
    properties = {
        "path": {"type": "string", "description": "A file in the project."},
        "limit": {"type": "integer", "minimum": 0, "maximum": 2**53 - 1},
        "steps": {"type": "array", "items": step},
    }
    schema = {"type": "object", "properties": properties, "required": ["path"], "additionalProperties": False}
    return [Tool(f"project_tool_{index}", schema, instructions(kilobytes_each)) for index in range(number)]


def turns(*opening: Message) -> dict[str, list[Message]]:
    """The messages of each request, by its name."""
    question = Message.of("user", "What is the weather in Oslo?")
    return {"a first turn": [*opening, QUESTION], "a tool's result": [*opening, question, *weather_turns()]}


async def send(gateway: Gateway, client: str, name: str, request: Json, **how: Any) -> bool:
    """A gateway may refuse it and still conform. Returns whether it was taken."""
    reply = await gateway.send(request, imitation_of(client, name), kind="optional", **how)
    return reply.status == 200


async def send_large_cap(gateway: Gateway, client: str, cap: int, **how: Any) -> None:
    """An agent's own cap on a one-word answer. We hang up if more comes, which hidden reasoning would defeat."""
    facts = gateway.facts
    if facts.reasons and not facts.shows_reasoning:
        return
    request = gateway.write(cap=cap, stream=True)
    await send(gateway, client, f"a cap of {cap}", request, options=SendOptions(hang_up_after=CAP), **how)
