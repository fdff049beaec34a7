"""Faults in a stream's framing, and in the order and shape of its events."""

from copy import deepcopy

from wireproof.reference.faults.messages import fault
from wireproof.reference.faults.messages.edits import (
    BLOCK_DELTA,
    BLOCK_START,
    BLOCK_STOP,
    DELTA,
    START,
    STOP,
    deltas,
    insert_before,
    shift_indexes,
)
from wireproof.reference.faults.moves import (
    GONE,
    break_off,
    drop_events,
    events,
    once,
    only,
    position,
    put,
    rewrite,
    sent,
    streamed,
)
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import DONE, Turn, frame, named_frame

MODES = "chat.unicode"
PARALLEL = "tools.parallel"
THINKING = "thinking.*"


def _without_event_lines(turn: Turn) -> None:
    turn.wire = [frame(event) for event in turn.chunks]


def _start_twice(turn: Turn) -> None:
    turn.chunks.insert(1, turn.chunks[0])


def _start_for_each_delta(turn: Turn) -> None:
    if starts := events(turn, BLOCK_START):
        turn.chunks.insert(position(turn, BLOCK_START) + 1, starts[0])


def _stop_blocks_twice(turn: Turn) -> None:
    insert_before(turn, DELTA, *events(turn, BLOCK_STOP)[-1:])


def _stop_blocks_at_the_end(turn: Turn) -> None:
    stops = events(turn, BLOCK_STOP)
    drop_events(BLOCK_STOP)(turn)
    insert_before(turn, DELTA, *stops)


def _newline_between_calls(turn: Turn) -> None:
    if turn.answer.calls:
        newline = {"type": BLOCK_DELTA, "index": 0, "delta": {"type": "text_delta", "text": "\n"}}
        insert_before(turn, BLOCK_STOP, newline)


def _thinking_in_text_block(turn: Turn) -> None:
    for event in events(turn, BLOCK_START):
        if event["content_block"]["type"] == "thinking":
            event["content_block"] = {"type": "text", "text": ""}


def _finish_first(turn: Turn) -> None:
    turn.chunks.insert(1, turn.chunks.pop(position(turn, DELTA)))


def _finish_twice(turn: Turn) -> None:
    insert_before(turn, STOP, *deepcopy(events(turn, DELTA)))


def _cumulative(turn: Turn) -> None:
    text = ""
    for delta in deltas(turn, "text_delta"):
        text = delta["text"] = text + delta["text"]


def _sign_first(turn: Turn) -> None:
    for number, event in enumerate(turn.chunks):
        if event.get("delta", {}).get("type") == "signature_delta":
            turn.chunks.insert(position(turn, BLOCK_DELTA), turn.chunks.pop(number))
            return


def _wire(name: str, trips: str, change: Change, cases: str = MODES) -> None:
    fault(f"messages-{name}", trips, "wire", streamed(change), cases=cases)


def _events(name: str, trips: str, change: Change, cases: str = MODES) -> None:
    fault(f"messages-{name}", trips, "chunks", change, cases=cases)


_wire("sends-done", "stream.no-done-marker", lambda turn: turn.wire.append(b"event: data\n" + DONE))
_wire("no-event-lines", "events.named", _without_event_lines)
_wire("wrong-event-line", "events.named", rewrite(b"event: content_block_delta", b"event: message"))
_wire(
    "bare-error-event",
    "errors.event-envelope",
    only(once(sent('"stream":true')), break_off(named_frame({"type": "error", "error": "Busy."}))),
)

_events("no-message-stop", "stream.done", drop_events(STOP))
_events("start-without-role", "events.schema", put("message/role", GONE, on=START))
_events("start-without-content", "events.schema", put("message/content", GONE, on=START))
_events("block-without-text", "events.schema", put("content_block/text", GONE, on=BLOCK_START))
_events("delta-without-index", "events.schema", put("index", GONE, on=BLOCK_DELTA))
_events("no-message-start", "events.start-first", drop_events(START))
_events("starts-twice", "events.start-once", _start_twice)
_events("index-from-one", "blocks.indexed", lambda turn: shift_indexes(turn, 1))
_events("index-reused", "blocks.indexed", put("index", lambda _: 0), PARALLEL)
_events("block-starts-again", "blocks.indexed", _start_for_each_delta)
_events("unframed-deltas", "blocks.open", drop_events(BLOCK_START, BLOCK_STOP))
_events("delta-for-another-block", "blocks.open", put("index", lambda index: index + 1, on=BLOCK_DELTA))
_events("block-stops-twice", "blocks.open", _stop_blocks_twice)
_events("newline-in-call", "blocks.delta-fits", _newline_between_calls, PARALLEL)
_events("thinking-in-text-block", "blocks.delta-fits", _thinking_in_text_block, THINKING)
_events("no-block-stop", "blocks.stopped", drop_events(BLOCK_STOP))
_events("blocks-overlap", "blocks.one-at-a-time", _stop_blocks_at_the_end, PARALLEL)
_events("no-message-delta", "finish.reached", drop_events(DELTA))
_events("null-stop-reason", "finish.reached", put("delta/stop_reason", None, on=DELTA))
_events("blocks-after-finish", "finish.is-last", _finish_first)
_events("finishes-twice", "finish.once", _finish_twice)
_events("cumulative", "chunks.not-cumulative", _cumulative, "stream.pace")
_events("placeholder-signature", "accepts.thinking", put("delta/signature", lambda _: "none"), THINKING)
_events("signature-first", "thinking.signed", _sign_first, THINKING)
