"""A body as indented lines. A large one is shortened everywhere but at the places that findings name."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from wireproof.wire.values import parse_json, preview

SHOWN_WHOLE = 6000  # bytes
MOST_LINES, DEEPEST = 150, 12  # past these, a list or object that holds no finding takes one line
ONE_LINE = 72  # characters of a list or object that need not be indented
SHORT_TEXT, LONG_TEXT = 300, SHOWN_WHOLE  # characters of one value
FIRST_ITEMS, FIRST_FIELDS, LAST_ITEMS = 4, 40, 1
_FAULTY_BYTE = re.compile(r"\(byte (\d+)\)")

Steps = tuple[str, ...]


class Lines(NamedTuple):
    """Where a pointer leads. If it leads nowhere, the lines are the opening of its nearest parent."""

    first: int
    last: int
    missing: str = ""  # the rest of the pointer from that parent


def cut(data: bytes, limit: int, start: int = 0) -> str:
    shown = ("…" if start else "") + data[start : start + limit].decode(errors="backslashreplace")
    return shown if len(data) <= start + limit else f"{shown}… ({len(data)} bytes in all)"


def _steps(pointer: str) -> Steps:
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:])


class Listing:
    def __init__(self, data: bytes, pointers: Iterable[str] = ()) -> None:
        self._lines: list[str] = []
        self._places: dict[Steps, Lines] = {}
        self._is_large = len(data) > SHOWN_WHOLE
        self._wanted = {steps[:length] for steps in map(_steps, pointers) for length in range(len(steps) + 1)} | {()}
        value, malformed = parse_json(data)
        if malformed:
            self._add_text(data, malformed)
        else:
            self._add_value(value, (), "", "")
        self.text = "\n".join(self._lines)

    def lines_of(self, pointer: str) -> Lines:
        """The lines of a pointer that was given when the listing was made."""
        steps = _steps(pointer)
        length = max(length for length in range(len(steps) + 1) if steps[:length] in self._places)
        nearest = self._places[steps[:length]]
        if length == len(steps):
            return nearest
        return Lines(nearest.first, nearest.first, "/".join(steps[length:]))

    def _add_text(self, data: bytes, problem: str) -> None:
        """A body that is not JSON, from shortly before the byte at which it stops being so."""
        faulty = _FAULTY_BYTE.search(problem)
        start = max(int(faulty[1]) - SHORT_TEXT, 0) if faulty and self._is_large else 0
        self._lines = cut(data, SHOWN_WHOLE, start).split("\n")
        self._places[()] = Lines(0, len(self._lines) - 1)

    def _add_value(self, value: Any, steps: Steps, label: str, comma: str) -> None:
        first, indent = len(self._lines), "  " * len(steps)
        is_wanted = steps in self._wanted
        if self._needs_indenting(value, steps):
            opening, closing = "{}" if isinstance(value, dict) else "[]"
            self._lines.append(f"{indent}{label}{opening}")
            self._add_children(value, steps)
            self._lines.append(f"{indent}{closing}{comma}")
        else:
            longest = SHORT_TEXT if self._is_large and not is_wanted else LONG_TEXT
            self._lines.append(f"{indent}{label}{preview(value, longest)}{comma}")
        if is_wanted:
            self._places[steps] = Lines(first, len(self._lines) - 1)

    def _needs_indenting(self, value: Any, steps: Steps) -> bool:
        if not (isinstance(value, dict | list) and value):
            return False
        if steps in self._wanted:
            return True
        has_room = len(self._lines) < MOST_LINES and len(steps) < DEEPEST
        return has_room and len(preview(value, ONE_LINE + 1)) > ONE_LINE

    def _add_children(self, value: dict[str, Any] | list[Any], steps: Steps) -> None:
        is_object = isinstance(value, dict)
        children = value.items() if isinstance(value, dict) else enumerate(value)
        leading = FIRST_FIELDS if is_object else FIRST_ITEMS
        left_out = 0
        for position, (name, child) in enumerate(children):
            own = (*steps, str(name))
            if self._is_large and leading <= position < len(value) - LAST_ITEMS and own not in self._wanted:
                left_out += 1
                continue
            if left_out:
                self._lines.append(f"{'  ' * len(own)}… {left_out} more")
                left_out = 0
            label = f"{preview(name)}: " if is_object else ""
            self._add_value(child, own, label, "," if position < len(value) - 1 else "")
