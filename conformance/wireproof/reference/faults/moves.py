"""The few changes and conditions that most faults are made of, on any protocol."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

from wireproof.reference.admission import CHAT_MODEL
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import ErrorReply, Turn
from wireproof.serving import Part
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict

Condition = Callable[[Turn], object]
GONE = object()
FRAMES_BEFORE_BREAK = 2


def _holders(node: Any, steps: list[str]) -> Iterator[Any]:
    if not steps:
        if isinstance(node, dict):
            yield node
    elif isinstance(node, list):
        items = node if steps[0] == "*" else node[int(steps[0]) :][:1]
        for item in items:
            yield from _holders(item, steps[1:])
    elif isinstance(node, dict) and steps[0] in node:
        yield from _holders(node[steps[0]], steps[1:])


def events(turn: Turn, *types: str) -> list[Json]:
    """The events of these types in a stream."""
    return [event for event in turn.chunks if event.get("type") in types]


def set_field(document: Json, path: str, value: Any) -> None:
    """Set a field; `*` in the path is every item. A function changes what is there, and GONE removes it."""
    *steps, name = path.split("/")
    for holder in list(_holders(document, steps)):
        if value is GONE:
            holder.pop(name, None)
        elif not callable(value):
            holder[name] = value
        elif name in holder:
            holder[name] = value(holder[name])


def put(path: str, value: Any, on: str = "") -> Change:
    """Set a field, as `set_field` does: in the body or every chunk, or else in the events of the type `on`."""

    def change(turn: Turn) -> None:
        for document in events(turn, on) if on else turn.documents:
            set_field(document, path, value)

    return change


def drop_events(*types: str) -> Change:
    def change(turn: Turn) -> None:
        turn.chunks = [event for event in turn.chunks if event.get("type") not in types]

    return change


def header(name: str, value: Any) -> Change:
    """Change a header that is there. A function is given the turn, and GONE removes it."""

    def change(turn: Turn) -> None:
        if turn.headers.pop(name, None) is not None and value is not GONE:
            turn.headers[name] = value(turn) if callable(value) else value

    return change


def rewrite(old: bytes, new: bytes) -> Change:
    """Replace bytes on the wire."""

    def change(turn: Turn) -> None:
        turn.wire = [part.replace(old, new) if isinstance(part, bytes) else part for part in turn.wire]

    return change


def first(*parts: Part) -> Change:
    """Put bytes or pauses before a stream."""
    return streamed(lambda turn: setattr(turn, "wire", [*parts, *turn.wire]))


def break_off(*parts: Part) -> Change:
    """End a stream early, with these parts."""
    return streamed(lambda turn: setattr(turn, "wire", [*turn.wire[:FRAMES_BEFORE_BREAK], *parts]))


def only(condition: Condition, *changes: Change) -> Change:
    def change(turn: Turn) -> None:
        if condition(turn):
            for each in changes:
                each(turn)

    return change


def streamed(*changes: Change) -> Change:
    return only(lambda turn: turn.streams, *changes)


def plain(*changes: Change) -> Change:
    return only(lambda turn: turn.is_completion and not turn.streams, *changes)


def sent(text: str) -> Callable[[Turn], bool]:
    """Whether a valid request holds this text."""
    return lambda turn: not turn.refusal and text.encode() in (turn.request.body or b"")


def refused(text: str) -> Callable[[Turn], bool]:
    """Whether the request is being refused with this text in the code or the message."""
    return lambda turn: bool(turn.refusal and text in f"{turn.refusal.code} {turn.refusal.message}")


def nth(number: int) -> Callable[[Turn], bool]:
    """Whether this is the gateway's completion of that number, from 1."""
    return lambda turn: turn.is_completion and turn.state["completions"] == number


def once(condition: Condition) -> Callable[[Turn], bool]:
    """True the first time that the condition is, for each gateway."""
    return lambda turn: bool(condition(turn)) and turn.state.setdefault(str(id(condition)), turn) is turn


def refuse(status: int = 400, code: str = "invalid_request", message: str = "Refused.", **extra: Any) -> Change:
    return lambda turn: setattr(turn, "refusal", ErrorReply(status, code, message, extra))


def accept(turn: Turn) -> None:
    """Answer a request that should be refused, as if it had been a plain one."""
    turn.refusal = None
    mode = {"stream": turn.fields.get("stream") is True, "stream_options": as_dict(turn.fields.get("stream_options"))}
    turn.fields = {"model": CHAT_MODEL} | deepcopy(turn.endpoint.smallest_request) | mode


def ignore(*fields: str) -> Change:
    """Remove fields from the request."""
    return lambda turn: [turn.fields.pop(field, None) for field in fields]


def share_first_id(turn: Turn) -> None:
    for call in turn.answer.calls:
        call.id = turn.answer.calls[0].id


def restart_call_ids(turn: Turn) -> None:
    for position, call in enumerate(turn.answer.calls):
        call.id = f"call_{position}"


def hold_until_end(turn: Turn) -> None:
    turn.wire = [0.01 * len(turn.wire), b"".join(part for part in turn.wire if isinstance(part, bytes))]


def position(turn: Turn, event_type: str) -> int:
    """Of the first event of this type, or else of the last event."""
    types = [event["type"] for event in turn.chunks]
    return types.index(event_type) if event_type in types else len(types) - 1
