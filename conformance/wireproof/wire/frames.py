"""A stream's data events as numbered frames, sorted around the frame that ends the stream."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from wireproof.wire import sse
from wireproof.wire.values import JSON_ERRORS, decode_json, parse_json

MOST_KEPT = 5000  # frames of one stream whose parsed values stay in memory
LARGEST_REREAD = 1000  # bytes; a larger frame always keeps its value, since rules may ask for it many times

FrameKind = Literal[
    "event",  # an ordinary part of the answer
    "error",  # it reports that the answer failed
    "end",  # it ends a successful stream
    "filler",  # it is no part of the answer, and is not checked against the schema
]


class Frame(Struct, gc=False):
    """One data event, numbered from 1. `malformed` says why it has no JSON `value`."""

    number: int
    event: sse.Event
    value: Any
    malformed: str

    @property
    def at(self) -> str:
        return place(self.number)


class RereadFrame(Frame, gc=False):
    """A frame far into a long stream. A parsed value takes several times the memory of its text, so it keeps none."""

    @property  # type: ignore[misc]
    def value(self) -> Any:
        return parse_json(self.event.data)[0]


class Stream(Struct, gc=False):
    asides: list[sse.Aside]
    frames: list[Frame]  # every data event
    events: list[Frame] = []  # those up to and including the end that hold JSON and report no error
    fillers: list[Frame] = []
    malformed: list[Frame] = []
    error: Frame | None = None  # the first that reports an error
    end: Frame | None = None

    @property
    def after_end(self) -> list[Frame]:
        return self.frames[self.end.number :] if self.end else []


def place(frame: int, pointer: str = "") -> str:
    """Name a place in a response: a JSON pointer, after the frame's number in a stream. Frame 0 is a plain body."""
    if frame:
        return f"frame {frame} {pointer}".rstrip()
    return pointer or "body"


def frames_of(events: list[sse.Event], first_number: int = 1) -> list[Frame]:
    frames = []
    for number, event in enumerate(events, first_number):
        try:
            frame = Frame(number, event, decode_json(event.data), "")
        except JSON_ERRORS:
            frame = Frame(number, event, *parse_json(event.data))
        if number > MOST_KEPT and len(event.data) <= LARGEST_REREAD:
            frame = RereadFrame(number, event, None, frame.malformed)
        frames.append(frame)
    return frames


def read_stream(body: bytes, classify: Callable[[Frame], FrameKind]) -> Stream:
    parsed = sse.parse(body)
    stream = Stream(parsed.asides, frames_of(parsed.events))
    for frame in stream.frames:
        kind = classify(frame)
        if kind == "event" and not frame.malformed:  # nearly every frame
            stream.events.append(frame)
            continue
        if kind == "error":
            stream.error = stream.error or frame
        elif kind == "filler":
            stream.fillers.append(frame)
        elif not frame.malformed:
            stream.events.append(frame)
        elif kind == "event" and frame.event.closed:  # an unclosed scrap is a symptom of a cut, not a frame
            stream.malformed.append(frame)
        if kind == "end":
            stream.end = frame
            break
    return stream
