"""Writing and sending a scripted request."""

from collections.abc import Sequence
from typing import Any

from wireproof.conversation import Message, Tool
from wireproof.generate.schema import RequestSchema
from wireproof.live.gateway import Gateway, together
from wireproof.live.session import ONCE, SendOptions
from wireproof.reference.upstream import scripts
from wireproof.reply import Reply
from wireproof.rules.relay.scope import Scripted
from wireproof.wire.exchange import Context, Json

ROOM = 200  # output tokens, more than any script uses
PLAIN = Scripted()
_CITY = {"type": "string", "description": "Its name, as its people write it."}
WEATHER = Tool("get_weather", {"type": "object", "properties": {"city": _CITY}, "required": ["city"]}, "The weather.")
CLOCK = Tool("get_time")


def has_tools(gateway: Gateway) -> bool:
    return "tools" in gateway.facts.features


def write(gateway: Gateway, script: str, history: Sequence[Message] = (), **options: Any) -> Json:
    """A request that ends with the script's marker, without the fields that the profile's document lacks.

    An earlier user's turn has the marker too, so that a gateway that loses the last one is still traced.
    """
    marker = scripts.marker(script)
    messages = [*history, Message.of("user", f"Say hello. {marker}")]
    first_user = next(at for at, message in enumerate(messages) if message.role == "user")
    if first_user < len(history):
        messages.insert(first_user, Message.of("user", f"This is {marker}."))
    request = gateway.write(messages, **{"cap": ROOM, "stream_usage": True} | options)
    listed = RequestSchema(gateway.contract).fields
    return {name: value for name, value in request.items() if name in listed}


async def send(
    gateway: Gateway,
    request: Json,
    cause: str,
    known: Scripted = PLAIN,
    options: SendOptions = ONCE,
    ceiling: int | None = None,
) -> Reply:
    context = Context(ceiling=ceiling, fails=cause in scripts.FAILURES)
    if known != PLAIN:
        context = context.with_details(known)
    how = {"deniable": True, "dispensable": cause == "disconnect", "context": context}
    return await gateway.send(request, cause, kind="scripted", options=options, **how)


async def play(gateway: Gateway, script: str, known: Scripted = PLAIN, **options: Any) -> Reply:
    return await send(gateway, write(gateway, script, **options), script, known)


async def play_both(gateway: Gateway, script: str, known: Scripted = PLAIN, **options: Any) -> None:
    """Plain and streamed, each with a marker of its own."""
    await together(play(gateway, script, known, stream=stream, **options) for stream in (False, True))
