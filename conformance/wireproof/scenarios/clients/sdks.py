"""A tool loop as each SDK writes it, plain and streamed."""

from functools import partial

from msgspec.structs import replace

from wireproof.clients.catalog import Client, catalog
from wireproof.clients.measurements import heading_for
from wireproof.clients.observations import IMITATION
from wireproof.conversation import Message, ToolChoice
from wireproof.live.gateway import Gateway, together
from wireproof.scenarios.clients import imitation
from wireproof.scenarios.common.tools import WEATHER
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Json

STRICT_WEATHER = replace(WEATHER, schema=WEATHER.schema | {"additionalProperties": False}, strict=True)


def _drop_message_types(history: list[Json]) -> None:
    """On Responses, the SDKs give a message only a role and content."""
    for item in history:
        if item.get("type") == "message":
            del item["type"]


async def imitate(client: Client, gateway: Gateway) -> None:
    if gateway.protocol.name not in client.protocols:
        return
    sent = heading_for(gateway.protocol.name).sends[client.id]
    write = partial(
        gateway.write,
        cap=imitation.CAP,
        tools=[STRICT_WEATHER if client.strict_tools else WEATHER],
        tool_choice=ToolChoice("auto") if "tool_choice" in sent else None,
    )
    requests = {}
    for name, messages in imitation.turns(Message.of("system", "Be brief.")).items():
        requests[name] = write(messages)
        requests[f"{name}, streamed,"] = write(messages, stream=True, stream_usage=True)
    for request in requests.values():
        _drop_message_types(request[gateway.protocol.history_field])
    await together(imitation.send(gateway, client.id, name, request) for name, request in requests.items())


for _client in catalog().clients:
    if not _client.only_streams:
        scenario(IMITATION + _client.id)(partial(imitate, _client))
