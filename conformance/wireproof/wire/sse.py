"""A server-sent events parser without I/O, which keeps what a browser would discard."""

import re
from typing import Literal

from msgspec import Struct

BOM = b"\xef\xbb\xbf"
FED_AT_ONCE = 1 << 20  # bytes of a whole body, since the parser copies what it is fed
# Anything else matches as one last event without data, so that the search never starts again further on.
_USUAL_EVENT = re.compile(rb"(event: .*+\n)?+data: (.++)\n\n|(?s:.+)")
_AROUND_DATA = len(b"data: \n\n")


class Event(Struct, frozen=True, gc=False):
    """A block with data. `start` and `end` are byte offsets in the body."""

    data: bytes
    name: str
    start: int
    end: int
    closed: bool = True  # False for a last event with no blank line after it


class Aside(Struct, frozen=True, gc=False):
    """A line that carries no event data: a comment, or a field that SSE does not define."""

    kind: Literal["comment", "unknown"]
    line: bytes
    end: int


class Parser:
    """Feed it bytes, split anywhere, and then close it. `events` and `asides` grow as it goes."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.asides: list[Aside] = []
        self.last_id = b""
        self.retry: int | None = None
        self._pending = bytearray()
        self._offset = 0
        self._start = 0
        self._data: list[bytes] = []
        self._name = ""

    def take_usual_events(self, body: bytes) -> int:
        """Read the events at the start of a body that are one `data` line after at most one `event` line.

        Nearly every stream has only these, and they can be read in a third of the time. Returns the bytes taken.
        """
        if b"\r" in body:
            return 0
        events, offset = self.events, 0
        names = {b"": ""}  # by their `event` lines
        for line, data in _USUAL_EVENT.findall(body):
            if not data:
                break
            if line not in names:
                names[line] = line.removeprefix(b"event: ").removesuffix(b"\n").decode(errors="replace")
            start = offset + len(line)
            offset = start + len(data) + _AROUND_DATA
            events.append(Event(data, names[line], start, offset))
        self._offset = offset
        return offset

    def feed(self, data: bytes) -> None:
        held_return = self._pending.endswith(b"\r")
        self._pending += data
        if held_return or b"\n" in data or b"\r" in data:
            lines = bytes(self._pending).splitlines(keepends=True)
            # A final CR waits for the next byte, which may be its LF.
            self._pending = bytearray(b"" if lines[-1].endswith(b"\n") else lines.pop())
            self._read(lines)

    def close(self) -> None:
        self._read(bytes(self._pending).splitlines(keepends=True))
        if self._data:
            self.events.append(Event(b"\n".join(self._data), self._name, self._start, self._offset, False))

    def _read(self, lines: list[bytes]) -> None:
        offset, data, events = self._offset, self._data, self.events
        for raw in lines:
            start, offset = offset, offset + len(raw)
            line = raw.rstrip(b"\r\n") if start else raw.removeprefix(BOM).rstrip(b"\r\n")
            if not line:
                if data:
                    events.append(Event(b"\n".join(data), self._name, self._start, offset))
                    data.clear()
                self._name = ""
            elif line[:5] == b"data:" or line == b"data":
                if not data:
                    self._start = start
                data.append(line[6:] if line[5:6] == b" " else line[5:])
            else:
                self._read_other(line, offset)
        self._offset = offset

    def _read_other(self, line: bytes, end: int) -> None:
        field, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if field == b"event":
            self._name = value.decode(errors="replace")
        elif field == b"id":
            self.last_id = self.last_id if b"\0" in value else value
        elif field == b"retry":
            self.retry = int(value[:100]) if value.isdigit() else self.retry
        else:
            self.asides.append(Aside("unknown" if field else "comment", line, end))


def parse(body: bytes) -> Parser:
    """Parse a whole body."""
    parser = Parser()
    for start in range(parser.take_usual_events(body), len(body), FED_AT_ONCE):
        parser.feed(body[start : start + FED_AT_ONCE])
    parser.close()
    return parser
