"""One codec for each protocol, and telling which one an exchange speaks."""

from wireproof.protocols import chat, messages, responses
from wireproof.protocols.base import WireProtocol
from wireproof.wire.exchange import Exchange

PROTOCOLS: dict[str, WireProtocol] = {codec.PROTOCOL.name: codec.PROTOCOL for codec in (chat, responses, messages)}
DEFAULT = PROTOCOLS["chat"]


def identify(exchange: Exchange) -> WireProtocol | None:
    """The protocol of an exchange, or None if it is other traffic."""
    if intent := exchange.intent:
        return PROTOCOLS.get(intent.protocol or DEFAULT.name)
    for protocol in PROTOCOLS.values():
        if protocol.recognises(exchange):
            return protocol
    return None
