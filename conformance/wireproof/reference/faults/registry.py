"""How a fault is declared, and the few moves that most faults are made of."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from wireproof.reference.turn import Refusal, Stage, Turn
from wireproof.wire.exchange import Json

Change = Callable[[Turn], object]
GONE = object()


@dataclass(frozen=True)
class Fault:
    name: str
    trips: str  # the rule that it breaks; empty for a legal oddity
    stage: Stage | None  # None for a fault of relay mode, which the relay looks up by name
    apply: Change
    profile: str
    needs: str  # what a run must be given to provoke it


FAULTS: dict[str, Fault] = {}


def fault(
    name: str, trips: str, stage: Stage | None, apply: Change = id, profile: str = "square1", needs: str = ""
) -> None:
    FAULTS[name] = Fault(name, trips, stage, apply, profile, needs)


def _holders(node: Any, steps: list[str]) -> Iterator[Any]:
    if not steps:
        yield node
    elif isinstance(node, list):
        for item in node if steps[0] == "*" else node[int(steps[0]) :][:1]:
            yield from _holders(item, steps[1:])
    elif isinstance(node, dict) and steps[0] in node:
        yield from _holders(node[steps[0]], steps[1:])


def put(path: str, value: Any) -> Change:
    """Set a field in the body or in every chunk. A function changes what is there, and GONE removes it."""
    *steps, name = path.split("/")

    def change(turn: Turn) -> None:
        for holder in [holder for document in turn.documents for holder in _holders(document, steps)]:
            if value is GONE:
                holder.pop(name, None)
            elif not callable(value):
                holder[name] = value
            elif name in holder:
                holder[name] = value(holder[name])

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


def only(condition: Callable[[Turn], object], *changes: Change) -> Change:
    def change(turn: Turn) -> None:
        for each in changes if condition(turn) else ():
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
    return lambda turn: turn.is_completion and turn.state["completions"] == number


def refuse(status: int = 400, code: str = "invalid_request", message: str = "Refused.", **extra: Any) -> Change:
    return lambda turn: setattr(turn, "refusal", Refusal(status, code, message, extra))


def accept(turn: Turn) -> None:
    """Answer a request that should be refused, as if it had been a plain one."""
    turn.refusal = None
    options = turn.fields.get("stream_options")
    mode = {"stream": turn.fields.get("stream") is True, "stream_options": options if isinstance(options, dict) else {}}
    turn.fields = {"model": "reference-chat", "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1} | mode


def ignore(*fields: str) -> Change:
    return lambda turn: [turn.fields.pop(field, None) for field in fields]


def deltas(turn: Turn, key: str) -> list[Json]:
    """The deltas that have something under this key."""
    return [choice["delta"] for chunk in turn.chunks for choice in chunk["choices"] if choice["delta"].get(key)]


def once(condition: Callable[[Turn], object]) -> Callable[[Turn], bool]:
    """True the first time that the condition is, for each gateway."""
    return lambda turn: bool(condition(turn)) and turn.state.setdefault(str(id(condition)), turn) is turn
