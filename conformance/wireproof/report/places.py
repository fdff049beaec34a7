"""From a finding's `at` to the exact part of an exchange that a report marks."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from wireproof.redaction.masking import MASK
from wireproof.reply import Reply
from wireproof.report.result import Part
from wireproof.wire.exchange import Headers
from wireproof.wire.frames import Stream
from wireproof.wire.values import as_text, parse_json

UPSTREAM = "upstream"  # opens a place on the scripted upstream's side of an exchange
MOST_SEARCHED = 20_000  # values of one body
SHORTEST_CLUE = 4  # characters
_FRAME = re.compile(r"frame (\d+) ?(/.*)?", re.DOTALL)
_QUOTED = re.compile(r'"((?:[^"\\…]|\\.)+)')
_PERCENTAGE = re.compile(r"([\d.]+)%")
_SECONDS = re.compile(r"\d s\b")


class Place(NamedTuple):
    part: Part
    number: int = 0  # of a frame, or of a line that belongs to no frame
    pointer: str = ""
    header: str = ""  # its name, or "status"


def locate(reply: Reply, at: str, words: str) -> Place:
    """Where `at` names a whole body or head, the place is narrowed to the value that the finding's `words` quote."""
    at = _by_meaning(reply, at.removeprefix(UPSTREAM).strip().removeprefix("response").strip())
    if at.startswith("request"):
        return _in_request(reply, at.removeprefix("request").strip(), words)
    if at == "status" or at.startswith("header "):
        return Place("head", header=at.removeprefix("header ").lower())
    if at == "headers":
        return Place("head", header=_quoted_header(reply.headers, words))
    if at.startswith("end of"):
        return Place("end")
    if reply.stream:
        return _in_stream(reply, reply.stream, at, words)
    if at.startswith("/"):
        return Place("body", pointer=at)
    return _by_percentage(reply, words) or Place("body", pointer=_quoted_pointer(reply.json, words))


def _by_meaning(reply: Reply, at: str) -> str:
    """A rule that compares exchanges names a value by its meaning, since each side keeps it in its own place."""
    if at == "input tokens" and reply.usage:
        return reply.usage.at(reply.usage.pointers.input)
    if at == "tool call id" and reply.calls:
        return reply.calls[0].id_at
    if at == "text" and reply.choices and not reply.stream:
        return reply.choices[0].text_at()
    if at.startswith("/") and reply.stream and reply.answer:
        return reply.answer.at(at)
    return at


def _in_request(reply: Reply, at: str, words: str) -> Place:
    pointer = _quoted_pointer(reply.sent, words)
    if at.startswith("/"):
        return Place("request", pointer=pointer if pointer.startswith(f"{at}/") else at)
    if at.startswith("header "):
        return Place("request", header=at.removeprefix("header ").lower())
    request = reply.exchange.request
    if pointer:
        return Place("request", pointer=pointer)
    return Place("request", header=_quoted_header((request and request.headers) or {}, words))


def _in_stream(reply: Reply, stream: Stream, at: str, words: str) -> Place:
    if (frame := _FRAME.fullmatch(at)) and 0 < int(frame[1]) <= len(stream.frames):
        return Place("frame", int(frame[1]), frame[2] or "")
    if at == "text":
        return Place("text")
    for number, aside in enumerate(stream.asides, 1):
        if aside.kind == "unknown" and aside.line.decode(errors="replace").startswith(words.rstrip("…")):
            return Place("line", number)
    if _SECONDS.search(words) and stream.frames:
        return Place("frame", _frame_after_longest_wait(reply, stream))
    for each in stream.frames:
        if pointer := _quoted_pointer(each.value, words):
            return Place("frame", each.number, pointer)
    return _by_percentage(reply, words) or Place("text")


def _frame_after_longest_wait(reply: Reply, stream: Stream) -> int:
    times = [0.0, *(reply.arrival(frame.event.end) or 0 for frame in stream.frames)]
    return max(range(1, len(times)), key=lambda number: times[number] - times[number - 1])


def _clue(words: str) -> str:
    """The start of the text that a finding quotes, or "" if it quotes none that is long enough to look for."""
    if MASK in words:
        return MASK
    quoted = _QUOTED.search(words)
    text = as_text(parse_json(f'"{quoted[1]}"')[0]) if quoted else ""
    return text if len(text) >= SHORTEST_CLUE else ""


def _quoted_header(headers: Headers, words: str) -> str:
    clue = _clue(words)
    holding = (name for name, value in headers.items() if (clue and clue in value) or f'"{value}"' in words)
    return next(holding, "")


def _quoted_pointer(value: Any, words: str) -> str:
    if not (clue := _clue(words)):
        return ""
    return next((pointer for pointer, leaf in _leaves(value) if clue in as_text(leaf)), "")


def _by_percentage(reply: Reply, words: str) -> Place | None:
    """The header or value that holds the percentage which a finding gives."""
    if not (percentage := _PERCENTAGE.search(words)):
        return None
    wanted = parse_json(percentage[1])[0]
    places = [(Place("head", header=name), parse_json(value)[0]) for name, value in reply.headers.items()]
    places += [(Place("body", pointer=pointer), leaf) for pointer, leaf in _leaves(reply.json)]
    frames = reply.stream.frames if reply.stream else []
    for frame in frames:
        places += [(Place("frame", frame.number, pointer), leaf) for pointer, leaf in _leaves(frame.value)]
    return next((place for place, value in places if type(value) is float and value == wanted), None)


def _leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Each string, number and constant with its pointer, in order."""
    pending = [("", value)]
    for _ in range(MOST_SEARCHED):
        if not pending:
            return
        pointer, value = pending.pop()
        if isinstance(value, dict | list):
            children = value.items() if isinstance(value, dict) else enumerate(value)
            pending += reversed([(f"{pointer}/{name}", child) for name, child in children])
        else:
            yield pointer, value
