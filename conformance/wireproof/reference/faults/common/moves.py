"""Changes to the neutral prompt and answer, and to the head of a response."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from wireproof.reference.faults.moves import (
    sent,
)
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import Stage, Turn

is_story, is_unicode = sent("story"), sent("끝")


def set_prompt(**fields: Any) -> Change:
    return lambda turn: setattr(turn, "prompt", replace(turn.prompt, **fields))


def set_answer(**fields: Any) -> Change:
    return lambda turn: vars(turn.answer).update(fields)


def set_calls(**fields: Any) -> Change:
    def change(turn: Turn) -> None:
        for call in turn.answer.calls:
            vars(call).update(fields)

    return change


def set_status(status: int) -> Change:
    return lambda turn: setattr(turn, "status", status)


def add_header(name: str, value: str) -> Change:
    return lambda turn: turn.headers.update({name: value})


class Entry(NamedTuple):
    """A fault, before it is declared for a protocol."""

    name: str
    trips: str
    stage: Stage
    apply: Change
    cases: str
    needs: str = ""
