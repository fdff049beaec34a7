"""The grammar of a Responses stream, as states and transitions.

A response, each of its items and each of their parts goes through the same states. Every pair of a state and a step
has a next state, so reading goes on after an event that is out of place; such a transition also names the clause
that it breaks.

    response.created                                        response: UNSEEN -> OPEN
        response.output_item.added                          item:     UNSEEN -> OPEN
            response.content_part.added                     part:     UNSEEN -> OPEN
                response.output_text.delta, any number
                response.output_text.done                   part:     OPEN -> TEXT_DONE
            response.content_part.done                      part:     TEXT_DONE -> DONE
        response.output_item.done                           item:     OPEN -> DONE
    response.completed, .incomplete or .failed              response: OPEN -> DONE
"""

from enum import StrEnum

from msgspec import Struct

from wireproof.protocols.responses.events import Scope, Step


class State(StrEnum):
    UNSEEN = "unseen"
    ASSUMED = "assumed"  # it has had events, but not the one that opens it
    OPEN = "open"
    TEXT_DONE = "text done"
    DONE = "done"


class Clause(StrEnum):
    """What a stream can break. Each value is the id of the rule that reports it."""

    CREATED_FIRST = "lifecycle.created-first"
    NOTHING_AFTER_FAILURE = "lifecycle.failed-is-last"
    ITEM_ADDED = "items.added"
    ITEM_INDEX = "items.indexed"
    ITEM_STEADY = "items.steady"
    NOTHING_AFTER_DONE = "items.done-is-last"
    PART_ADDED = "parts.added"
    PART_INDEX = "parts.indexed"


class Transition(Struct, frozen=True):
    state: State
    breaks: Clause | None = None
    expected: str = ""


_RESPONSE_NOT_CREATED = Transition(State.ASSUMED, Clause.CREATED_FIRST, "response.created as the first event")
_RESPONSE_FAILED = Transition(State.DONE, Clause.NOTHING_AFTER_FAILURE, "no event after response.failed")
_ITEM_DONE = Transition(State.DONE, Clause.NOTHING_AFTER_DONE, "no event for an item after its output_item.done")
_ITEM_NOT_ADDED = "response.output_item.added before an item's other events"
_PART_NOT_ADDED = "content_part.added or reasoning_summary_part.added before a part's other events"
_TEXT_DONE = Transition(State.TEXT_DONE, Clause.NOTHING_AFTER_DONE, "no more of a text after its done event")
_PART_DONE = Transition(State.DONE, Clause.NOTHING_AFTER_DONE, "no event for a part after its done event")

TRANSITIONS: dict[Scope, dict[tuple[State, Step], Transition]] = {
    Scope.RESPONSE: {
        (State.UNSEEN, Step.OPEN): Transition(State.OPEN),
        (State.UNSEEN, Step.CONTINUE): _RESPONSE_NOT_CREATED,
        (State.UNSEEN, Step.CLOSE): Transition(State.DONE, Clause.CREATED_FIRST, _RESPONSE_NOT_CREATED.expected),
        (State.ASSUMED, Step.OPEN): Transition(State.OPEN),
        (State.ASSUMED, Step.CONTINUE): Transition(State.ASSUMED),
        (State.ASSUMED, Step.CLOSE): Transition(State.DONE),
        (State.OPEN, Step.OPEN): Transition(State.OPEN, Clause.CREATED_FIRST, "response.created only once"),
        (State.OPEN, Step.CONTINUE): Transition(State.OPEN),
        (State.OPEN, Step.CLOSE): Transition(State.DONE),
        # Reading stops at a successful end, so only a failed response gets here.
        (State.DONE, Step.OPEN): _RESPONSE_FAILED,
        (State.DONE, Step.CONTINUE): _RESPONSE_FAILED,
        (State.DONE, Step.CLOSE): _RESPONSE_FAILED,
    },
    Scope.ITEM: {
        (State.UNSEEN, Step.OPEN): Transition(State.OPEN),
        (State.UNSEEN, Step.CONTINUE): Transition(State.ASSUMED, Clause.ITEM_ADDED, _ITEM_NOT_ADDED),
        (State.UNSEEN, Step.CLOSE): Transition(State.DONE, Clause.ITEM_ADDED, _ITEM_NOT_ADDED),
        (State.ASSUMED, Step.OPEN): Transition(State.OPEN),
        (State.ASSUMED, Step.CONTINUE): Transition(State.ASSUMED),
        (State.ASSUMED, Step.CLOSE): Transition(State.DONE),
        (State.OPEN, Step.OPEN): Transition(State.OPEN, Clause.ITEM_ADDED, "each item added once"),
        (State.OPEN, Step.CONTINUE): Transition(State.OPEN),
        (State.OPEN, Step.CLOSE): Transition(State.DONE),
        (State.DONE, Step.OPEN): _ITEM_DONE,
        (State.DONE, Step.CONTINUE): _ITEM_DONE,
        (State.DONE, Step.CLOSE): _ITEM_DONE,
    },
    Scope.PART: {
        (State.UNSEEN, Step.OPEN): Transition(State.OPEN),
        (State.UNSEEN, Step.CONTINUE): Transition(State.ASSUMED, Clause.PART_ADDED, _PART_NOT_ADDED),
        (State.UNSEEN, Step.END_TEXT): Transition(State.TEXT_DONE, Clause.PART_ADDED, _PART_NOT_ADDED),
        (State.UNSEEN, Step.CLOSE): Transition(State.DONE, Clause.PART_ADDED, _PART_NOT_ADDED),
        (State.ASSUMED, Step.OPEN): Transition(State.OPEN),
        (State.ASSUMED, Step.CONTINUE): Transition(State.ASSUMED),
        (State.ASSUMED, Step.END_TEXT): Transition(State.TEXT_DONE),
        (State.ASSUMED, Step.CLOSE): Transition(State.DONE),
        (State.OPEN, Step.OPEN): Transition(State.OPEN, Clause.PART_ADDED, "each part added once"),
        (State.OPEN, Step.CONTINUE): Transition(State.OPEN),
        (State.OPEN, Step.END_TEXT): Transition(State.TEXT_DONE),
        (State.OPEN, Step.CLOSE): Transition(State.DONE),
        (State.TEXT_DONE, Step.OPEN): Transition(State.TEXT_DONE, Clause.PART_ADDED, "each part added once"),
        (State.TEXT_DONE, Step.CONTINUE): _TEXT_DONE,
        (State.TEXT_DONE, Step.END_TEXT): _TEXT_DONE,
        (State.TEXT_DONE, Step.CLOSE): Transition(State.DONE),
        (State.DONE, Step.OPEN): Transition(State.DONE, Clause.PART_INDEX, "a new index for each part of an item"),
        (State.DONE, Step.CONTINUE): _PART_DONE,
        (State.DONE, Step.END_TEXT): _PART_DONE,
        (State.DONE, Step.CLOSE): _PART_DONE,
    },
}
