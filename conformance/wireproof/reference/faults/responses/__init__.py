"""Faults and legal oddities of Responses."""

from wireproof.reference.faults.common import declare_common_faults
from wireproof.reference.faults.registry import Declarer

# The cases that most faults need: text that ends by itself, text that meets its cap, calls, and reasoning.
TEXT, CAPPED, CALLS, REASONING = "chat.unicode", "limits.cap", "tools.parallel", "responses.own-output"

_declarer = Declarer("responses", profile="openai", prefix="responses-")
declare_common_faults(_declarer)
fault, legal = _declarer.fault, _declarer.legal
