"""The complete list of failing exchanges. It moves to a temporary file when it grows, so memory stays bounded."""

import re
import weakref
from collections import Counter
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

import msgspec

MOST_FILES = 5000  # listed in the report itself
IN_MEMORY = 1 << 20  # bytes
_ENTRY_NUMBER = re.compile(r"[:#]\d+$")


class FailingExchange(msgspec.Struct, gc=False):
    """One line of the list."""

    source: str
    rules: list[str]


class FailingExchanges:
    def __init__(self) -> None:
        self.by_file: dict[str, Counter[str]] = {}  # exchanges by rule name
        self.has_more_files = False
        self._lines = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115  (it lives as long as this object)
        weakref.finalize(self, self._lines.close)

    def add(self, source: str, rules: list[str]) -> None:
        self._lines.write(msgspec.json.encode(FailingExchange(source, rules)) + b"\n")
        file = _ENTRY_NUMBER.sub("", source)
        if file in self.by_file:
            self.by_file[file].update(rules)
        elif len(self.by_file) < MOST_FILES:
            self.by_file[file] = Counter(rules)
        else:
            self.has_more_files = True

    def lines(self) -> Iterator[bytes]:
        """JSON Lines, in the order of the recordings."""
        self._lines.seek(0)
        yield from iter(self._lines.readline, b"")
