"""Faults in a stream's events, in their order, and in how they add up."""

from copy import deepcopy

from wireproof.reference.faults.moves import (
    GONE,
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
from wireproof.reference.faults.responses import CALLS, CAPPED, REASONING, TEXT, fault
from wireproof.reference.faults.responses.moves import (
    ARGUMENTS_DELTA,
    ARGUMENTS_DONE,
    COMPLETED,
    CREATED,
    ITEM_ADDED,
    ITEM_DONE,
    PART_ADDED,
    PART_DONE,
    SUMMARY_ADDED,
    TEXT_DELTA,
    TEXT_DONE,
    in_final,
    insert,
    renumbered,
    repeat,
)
from wireproof.reference.turn import DONE, ErrorReply, Turn, frame

_FAILURE = ErrorReply(500, "server_error", "The upstream failed.")
_OTHER_ID = "chatcmpl-7"


def fail_once(*changes: Change) -> Change:
    """Make one stream fail after its first events, with `error` and `response.failed`, and then change those."""

    def fail(turn: Turn) -> None:
        writer = turn.endpoint.stream_writer(turn)
        turn.chunks = writer.start() + writer.fail(_FAILURE)

    return only(once(lambda turn: turn.streams), renumbered(fail, *changes))


def _drop(*event_types: str) -> Change:
    return renumbered(drop_events(*event_types))


def _without_event_lines(turn: Turn) -> None:
    turn.wire = [frame(event) for event in turn.chunks]


def _marker_before_end(turn: Turn) -> None:
    turn.wire.insert(-1, DONE)


def _created_with_output(turn: Turn) -> None:
    turn.chunks[0]["response"]["output"] = turn.chunks[-1]["response"]["output"]


def _skip_message_announcement(turn: Turn) -> None:
    if turn.answer.reasoning:
        turn.chunks.remove(events(turn, ITEM_ADDED)[-1])


def _close_after_first_delta(turn: Turn) -> None:
    start, end = position(turn, TEXT_DELTA) + 1, position(turn, TEXT_DONE)
    turn.chunks[start:-1] = turn.chunks[end:-1] + turn.chunks[start:end]


def _accumulate(event_type: str) -> Change:
    def change(turn: Turn) -> None:
        so_far: dict[str, str] = {}
        for event in events(turn, event_type):
            event["delta"] = so_far[event["item_id"]] = so_far.get(event["item_id"], "") + event["delta"]

    return change


def _double_arguments(turn: Turn) -> None:
    """The done events agree with the deltas, since they are built from them."""
    for done in events(turn, ARGUMENTS_DONE):
        again = {name: done[name] for name in ("item_id", "output_index")}
        turn.chunks.insert(turn.chunks.index(done), {"type": ARGUMENTS_DELTA, "delta": done["arguments"]} | again)
    for path in ("arguments", "item/arguments", "response/output/*/arguments"):
        put(path, lambda arguments: arguments * 2)(turn)


def _complete_after_failure(turn: Turn) -> None:
    turn.chunks.append(deepcopy(turn.chunks[1]))


fault("responses-no-output-index", "events.schema", "chunks", put("output_index", GONE), cases=TEXT)
fault("responses-delta-without-item-id", "events.schema", "chunks", put("item_id", GONE, on=TEXT_DELTA), cases=TEXT)
fault(
    "responses-wrong-event-line",
    "events.name-is-type",
    "wire",
    rewrite(f"event: {TEXT_DELTA}".encode(), b"event: message"),
    cases=TEXT,
)
fault("responses-no-event-lines", "events.named", "wire", streamed(_without_event_lines), cases=TEXT)
fault("responses-sequence-constant", "sequence.rises", "chunks", put("sequence_number", 0), cases=TEXT)
fault("responses-sequence-missing", "sequence.counted", "chunks", put("sequence_number", GONE), cases=TEXT)
fault(
    "responses-sequence-from-one",
    "sequence.counted",
    "chunks",
    put("sequence_number", lambda number: number + 1),
    cases=TEXT,
)

fault("responses-never-created", "lifecycle.created-first", "chunks", _drop(CREATED), cases=TEXT)
fault("responses-created-twice", "lifecycle.created-first", "chunks", repeat(CREATED), cases=TEXT)
fault("responses-keepalive-first", "lifecycle.created-first", "chunks", insert(0, {"type": "keepalive"}), cases=TEXT)
fault(
    "responses-bare-in-progress",
    "lifecycle.created-first",
    "chunks",
    insert(0, {"type": "response.in_progress"}),
    cases=TEXT,
)
fault("responses-created-with-output", "lifecycle.starts-empty", "chunks", _created_with_output, cases=TEXT)
fault("responses-id-changes", "lifecycle.one-id", "chunks", put("response/id", _OTHER_ID, on=CREATED), cases=TEXT)
fault(
    "responses-completed-event-at-cap",
    "lifecycle.end-matches-status",
    "chunks",
    put("type", COMPLETED, on="response.incomplete"),
    cases=CAPPED,
)
fault("responses-marker-before-end", "lifecycle.marker-is-last", "wire", streamed(_marker_before_end), cases=TEXT)
fault("responses-silent-truncation", "stream.done", "chunks", _drop(COMPLETED), cases=TEXT)
fault(
    "responses-empty-200-stream",
    "stream.done",
    "wire",
    streamed(only(sent("끝"), lambda turn: turn.wire.clear())),
    cases=TEXT,
)

fault(
    "responses-bare-error-event",
    "lifecycle.error-then-failed",
    "chunks",
    fail_once(drop_events("response.failed")),
    cases=TEXT,
)
fault(
    "responses-goes-on-after-failure",
    "lifecycle.failed-is-last",
    "chunks",
    fail_once(_complete_after_failure),
    cases=TEXT,
)
fault("responses-failed-without-error", "status.details", "chunks", fail_once(in_final("error", None)), cases=TEXT)
fault(
    "responses-error-event-as-text",
    "errors.event-envelope",
    "chunks",
    fail_once(put("error", "Busy.", on="error")),
    cases=TEXT,
)

fault("responses-item-not-added", "items.added", "chunks", _drop(ITEM_ADDED, PART_ADDED), cases=TEXT)
fault(
    "responses-message-not-added-after-reasoning",
    "items.added",
    "chunks",
    renumbered(_skip_message_announcement),
    cases=REASONING,
)
fault(
    "responses-output-index-from-one",
    "items.indexed",
    "chunks",
    put("output_index", lambda index: index + 1),
    cases=TEXT,
)
fault("responses-output-index-reused", "items.indexed", "chunks", put("output_index", lambda _: 0), cases=CALLS)
fault("responses-item-id-changes", "items.steady", "chunks", put("item_id", _OTHER_ID, on=TEXT_DELTA), cases=TEXT)
fault(
    "responses-call-id-changes",
    "items.steady",
    "chunks",
    put("item/call_id", lambda _: _OTHER_ID, on=ITEM_ADDED),
    cases=CALLS,
)
fault("responses-delta-after-done", "items.done-is-last", "chunks", renumbered(_close_after_first_delta), cases=TEXT)
fault("responses-item-done-twice", "items.done-is-last", "chunks", repeat(ITEM_DONE), cases=TEXT)
fault("responses-item-not-closed", "items.closed", "chunks", _drop(TEXT_DONE, PART_DONE, ITEM_DONE), cases=TEXT)
fault("responses-part-not-added", "parts.added", "chunks", _drop(PART_ADDED), cases=TEXT)
fault("responses-summary-part-not-added", "parts.added", "chunks", _drop(SUMMARY_ADDED), cases=REASONING)
fault(
    "responses-content-index-from-one",
    "parts.indexed",
    "chunks",
    put("content_index", lambda index: index + 1),
    cases=TEXT,
)
fault("responses-part-not-closed", "parts.closed", "chunks", _drop(PART_DONE), cases=TEXT)
fault("responses-text-without-deltas", "parts.text-as-deltas", "chunks", _drop(TEXT_DELTA), cases=TEXT)

fault("responses-cumulative-text", "sums.text", "chunks", _accumulate(TEXT_DELTA), cases=TEXT)
fault("responses-empty-done-text", "sums.text", "chunks", put("text", "", on=TEXT_DONE), cases=TEXT)
fault("responses-cumulative-arguments", "sums.arguments", "chunks", _accumulate(ARGUMENTS_DELTA), cases=CALLS)
fault("responses-arguments-sent-twice", "tools.arguments-once", "chunks", renumbered(_double_arguments), cases=CALLS)
fault(
    "responses-final-text-differs",
    "sums.final-output",
    "chunks",
    only(sent("끝"), in_final("output/*/content/*/text", "Hello.")),
    cases=TEXT,
)
fault(
    "responses-final-order-differs",
    "sums.final-output",
    "chunks",
    in_final("output", lambda output: output[::-1]),
    cases=REASONING,
)
fault("responses-final-ids-differ", "sums.final-ids", "chunks", in_final("output/*/id", _OTHER_ID), cases=TEXT)
fault("responses-final-output-empty", "sums.final-not-empty", "chunks", in_final("output", []), cases=TEXT)
