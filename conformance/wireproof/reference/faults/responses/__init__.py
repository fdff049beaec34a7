"""Faults and legal oddities of Responses."""

from wireproof.reference.faults.registry import Declarer

_declarer = Declarer("responses", profile="openai", prefix="responses-")
fault, legal = _declarer.fault, _declarer.legal
