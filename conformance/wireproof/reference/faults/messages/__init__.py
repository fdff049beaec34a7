"""Faults and legal oddities of Messages."""

from wireproof.reference.faults.common import declare_common_faults
from wireproof.reference.faults.registry import Declarer

_declarer = Declarer("messages", profile="anthropic", prefix="messages-")
fault, legal = _declarer.fault, _declarer.legal

# These have faults in bodies.py, since a number is a legal id here, and only a stream's input can be broken JSON.
declare_common_faults(_declarer, leave_out=("tools.id-form", "tools.arguments-json", "tools.cut-reports-cap"))
