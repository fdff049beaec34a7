"""A service with one worker, which fails when requests overlap."""

import asyncio

from wireproof.reference.faults.registry import Change, Declarer
from wireproof.reference.turn import ErrorReply, Turn

BUSY_FOR = 0.02  # seconds
CASES = "chat.* concurrency.streams"
_declare = Declarer("chat", profile="openai")


def _while_busy(refusal: ErrorReply) -> Change:
    def change(turn: Turn) -> None:
        if turn.is_completion and turn.state.get("busy"):
            turn.refusal = refusal
            turn.headers["retry-after-ms"] = "1"
        elif turn.is_completion:
            turn.state["busy"] = True
            asyncio.get_running_loop().call_later(BUSY_FOR, turn.state.pop, "busy")

    return change


def _work(turn: Turn) -> None:
    if turn.is_completion:
        turn.wire.insert(0, 2 * BUSY_FOR)


_declare.fault(
    "crashes-under-load",
    "concurrency.holds-under-load",
    "admit",
    _while_busy(ErrorReply(500, "server_error", "The worker is in use.")),
    cases=CASES,
    also={"wire": _work},
)
_declare.legal(
    "turns-away-under-load",
    "admit",
    _while_busy(ErrorReply(503, "overloaded", "The worker is in use.")),
    cases=CASES,
    also={"wire": _work},
)
