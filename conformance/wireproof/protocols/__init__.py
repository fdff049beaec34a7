"""One codec for each protocol, and telling which one an exchange speaks."""

from importlib import import_module
from importlib.util import find_spec

from wireproof.protocols.base import WireProtocol
from wireproof.wire.exchange import Exchange

PROTOCOLS: dict[str, WireProtocol] = {
    name: import_module(f"{__name__}.{name}").PROTOCOL
    for name in ("chat", "responses", "messages")
    if find_spec(f"{__name__}.{name}")
}
DEFAULT = PROTOCOLS["chat"]


def identify(exchange: Exchange) -> WireProtocol | None:
    """The protocol of an exchange, or None if it is other traffic."""
    if intent := exchange.intent:
        return PROTOCOLS.get(intent.protocol or DEFAULT.name)
    for protocol in PROTOCOLS.values():
        if protocol.recognises(exchange):
            return protocol
    return None
