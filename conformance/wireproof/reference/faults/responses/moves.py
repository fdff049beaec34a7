"""The changes that most faults of Responses are made of. Those for both modes belong to the stage "head"."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from wireproof.reference.faults.moves import position, set_field
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import Turn
from wireproof.wire.exchange import Json

CREATED, COMPLETED = "response.created", "response.completed"
ITEM_ADDED, ITEM_DONE = "response.output_item.added", "response.output_item.done"
PART_ADDED, PART_DONE = "response.content_part.added", "response.content_part.done"
TEXT_DELTA, TEXT_DONE = "response.output_text.delta", "response.output_text.done"
ARGUMENTS_DELTA, ARGUMENTS_DONE = "response.function_call_arguments.delta", "response.function_call_arguments.done"
SUMMARY_ADDED, SUMMARY_DELTA = "response.reasoning_summary_part.added", "response.reasoning_summary_text.delta"


def responses(turn: Turn) -> list[Json]:
    """The plain response, or each copy of the response in a stream."""
    if not turn.is_completion:
        return []
    return [event["response"] for event in turn.chunks if "response" in event] if turn.chunks else [turn.body]


def items(turn: Turn, item_type: str) -> list[Json]:
    """Each copy of each item of this type."""
    copies = [event["item"] for event in turn.chunks if "item" in event]
    copies += [item for response in responses(turn) for item in response["output"]]
    return [item for item in copies if item["type"] == item_type]


def text_parts(turn: Turn) -> list[Json]:
    copies = [event["part"] for event in turn.chunks if event["type"] in (PART_ADDED, PART_DONE)]
    return copies + [part for message in items(turn, "message") for part in message["content"]]


def _put_in(holders: Callable[[Turn], list[Json]], path: str, value: Any) -> Change:
    def change(turn: Turn) -> None:
        for holder in holders(turn):
            set_field(holder, path, value)

    return change


def in_responses(path: str, value: Any) -> Change:
    return _put_in(responses, path, value)


def in_final(path: str, value: Any) -> Change:
    """Set a field of the plain response, or of the one in the terminal event."""
    return _put_in(lambda turn: responses(turn)[-1:], path, value)


def in_items(item_type: str, path: str, value: Any) -> Change:
    return _put_in(lambda turn: items(turn, item_type), path, value)


def in_text_parts(path: str, value: Any) -> Change:
    return _put_in(text_parts, path, value)


def has_status(status: str) -> Callable[[Turn], bool]:
    return lambda turn: turn.is_completion and responses(turn)[-1]["status"] == status


def renumbered(*changes: Change) -> Change:
    """Change a stream's events, and then number them again, so that the change is the only defect."""

    def change(turn: Turn) -> None:
        for each in changes:
            each(turn)
        for number, event in enumerate(turn.chunks):
            event["sequence_number"] = number

    return change


def insert(index: int, event: Json) -> Change:
    return renumbered(lambda turn: turn.chunks.insert(index, deepcopy(event)))


def repeat(event_type: str) -> Change:
    def change(turn: Turn) -> None:
        index = position(turn, event_type)
        if turn.chunks[index]["type"] == event_type:
            turn.chunks.insert(index, deepcopy(turn.chunks[index]))

    return renumbered(change)
