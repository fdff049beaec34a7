"""Faults and legal oddities of Chat Completions."""

from wireproof.reference.faults.registry import Declarer
from wireproof.reference.turn import Turn
from wireproof.wire.exchange import Json

_declarer = Declarer("chat", profile="square1")
fault, legal = _declarer.fault, _declarer.legal


def deltas(turn: Turn, key: str) -> list[Json]:
    """The deltas that have something under this key."""
    return [choice["delta"] for chunk in turn.chunks for choice in chunk["choices"] if choice["delta"].get(key)]
