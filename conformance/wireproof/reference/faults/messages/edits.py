"""Small changes to a message or to its events, of which this protocol's faults and oddities are made."""

from typing import Any

from wireproof.reference.faults.moves import events, only, position, set_field
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import Turn
from wireproof.wire.exchange import Json

START, DELTA, STOP = "message_start", "message_delta", "message_stop"
BLOCK_START, BLOCK_DELTA, BLOCK_STOP = "content_block_start", "content_block_delta", "content_block_stop"


def insert_before(turn: Turn, event_type: str, *added: Json) -> None:
    at = position(turn, event_type)
    turn.chunks[at:at] = added


def deltas(turn: Turn, delta_type: str) -> list[Json]:
    return [event["delta"] for event in events(turn, BLOCK_DELTA) if event["delta"]["type"] == delta_type]


def shift_indexes(turn: Turn, by: int) -> None:
    for event in events(turn, BLOCK_START, BLOCK_DELTA, BLOCK_STOP):
        event["index"] += by


def prepend_block(turn: Turn, block: Json, *block_deltas: Json) -> None:
    """Make this the first block of a body or a stream. A body gets no deltas."""
    if not turn.streams:
        turn.body["content"].insert(0, block)
        return
    shift_indexes(turn, 1)
    turn.chunks[1:1] = [
        {"type": BLOCK_START, "index": 0, "content_block": block},
        *({"type": BLOCK_DELTA, "index": 0, "delta": delta} for delta in block_deltas),
        {"type": BLOCK_STOP, "index": 0},
    ]


def put_usage(name: str, value: Any) -> Change:
    """Set a count wherever usage is sent, as `set_field` does."""

    def change(turn: Turn) -> None:
        for document in turn.documents:
            set_field(document, f"usage/{name}", value)
            set_field(document, f"message/usage/{name}", value)

    return change


def put_ending(name: str, value: Any) -> Change:
    """Set `stop_reason` or `stop_sequence` in a body or in `message_delta`, as `set_field` does."""

    def change(turn: Turn) -> None:
        holder = events(turn, DELTA)[0]["delta"] if turn.streams else turn.body
        set_field(holder, name, value)

    return change


def completions(*changes: Change) -> Change:
    """For the stage `head`, which both modes pass through, and refusals and other operations too."""
    return only(lambda turn: turn.is_completion, *changes)
