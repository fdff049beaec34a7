"""Faults and legal oddities of Messages."""

from wireproof.reference.faults.registry import Declarer

_declarer = Declarer("messages", profile="anthropic", prefix="messages-")
fault, legal = _declarer.fault, _declarer.legal
