"""Faults and legal oddities that need no knowledge of a protocol's fields, so that any protocol can declare them."""

from collections.abc import Collection

from wireproof.reference.faults.common.answers import ANSWERS, TOOLS
from wireproof.reference.faults.common.moves import add_header, set_answer, set_calls, set_prompt, set_status
from wireproof.reference.faults.common.refusals import REFUSALS
from wireproof.reference.faults.common.transfer import LEGAL, TRANSFER
from wireproof.reference.faults.registry import Declarer

__all__ = ["add_header", "declare_common_faults", "set_answer", "set_calls", "set_prompt", "set_status"]


def declare_common_faults(declarer: Declarer, leave_out: Collection[str] = ()) -> None:
    """`leave_out` holds the rules that the protocol does not have, or trips in a way of its own."""
    for entry in [*TRANSFER, *ANSWERS, *TOOLS, *REFUSALS, *LEGAL]:
        if entry.trips not in leave_out:
            name = declarer.prefix + entry.name
            declarer.fault(name, entry.trips, entry.stage, entry.apply, needs=entry.needs, cases=entry.cases)
