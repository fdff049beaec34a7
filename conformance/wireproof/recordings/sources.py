"""Files and standard input, streamed as batches."""

import gzip
import hashlib
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from wireproof.errors import InputError
from wireproof.recordings import recognition
from wireproof.recordings.batch import Batch, read
from wireproof.recordings.folders import find_files
from wireproof.wire.compression import GZIP_MAGIC
from wireproof.wire.exchange import Exchange

__all__ = ["STDIN", "batches", "exchanges", "find_files", "label_of"]

STDIN = "stdin"
BATCH = 1 << 20  # bytes
LINE_BATCH = 1 << 17  # bytes in a log's batches after the first; what they parse into fits the processor's cache
BUFFER = 1 << 16  # bytes
LIMIT = 64 << 20  # one line, or one file that must be read whole
GZIP_RATIO = 500  # real logs shrink far less, so past LIMIT this marks a bomb

_HAR = re.compile(rb'\s*\{\s*"log"\s*:\s*\{\s*"(?:version|creator|browser|pages|entries|comment|_)')
_CASSETTE = re.compile(rb"^(?:http_)?interactions:\r?\n(?=( *)- )", re.MULTILINE)
_YAML_ANCHOR = re.compile(rb"[:-] &\w+\s")
_ARRAY = re.compile(rb"\s*\[\s*\{")
_LINES = re.compile(rb'\s*+(\{"(format|request|response)"[^\n]*\}[ \r]*(\n|\Z)|[^\[\n][^\n]*+\n\s*+(?<=\n)\{")')


class _Hashing(io.RawIOBase):
    """Counts and hashes the bytes of a file as they are read."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self.count = 0
        self.digest = hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._file.readinto1(buffer)
        self.count += size
        self.digest.update(buffer[:size])
        return size

    def digest_of_all(self) -> str:
        """The SHA-256 of the whole file, even if reading stopped at some damage."""
        while data := self._file.read(BUFFER):
            self.digest.update(data)
        return self.digest.hexdigest()


class _Inflating(io.RawIOBase):
    """Reads gzip up to any damage, so that what came before it is still judged."""

    def __init__(self, stream: io.BufferedReader, packed: _Hashing) -> None:
        self._file, self._packed = gzip.GzipFile(fileobj=stream), packed
        self._count = 0
        self.damage = ""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = b"" if self.damage else self._file.read1(len(buffer))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            self.damage, data = str(error), b""
        buffer[: len(data)] = data
        self._count += len(data)
        if self._count > max(LIMIT, GZIP_RATIO * self._packed.count):
            raise InputError(f"it expands past the limit of {GZIP_RATIO} times its size")
        return len(data)


class _Recoding:
    """Reads text of another encoding as UTF-8, and without its byte order mark."""

    def __init__(self, stream: io.BufferedReader, encoding: str) -> None:
        self._text = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="\n")

    def read(self, size: int) -> bytes:
        return self._text.read(size).encode(errors="surrogateescape")

    def readline(self, size: int) -> bytes:
        return self._text.readline(size).encode(errors="surrogateescape")


_Utf8 = io.BufferedReader | _Recoding


class _NoRecordingError(Exception):
    """A file in a folder is of some other kind, or a log has no entries."""


def label_of(name: str) -> str:
    """A file's name as reports show it."""
    return STDIN if name == "-" else os.fsencode(name).decode(errors="backslashreplace")


def batches(name: str, named: bool, digests: dict[str, str]) -> Iterator[Batch]:
    """Stream one file, and note its SHA-256 in `digests`. A file that is skipped or cannot be opened has none."""
    label = label_of(name)
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            raw = _Hashing(file)
            try:
                yield from _batches_of(raw, name, named)
            except (UnicodeError, InputError) as error:
                yield Batch(label, "damage", f"{label}: {error}")
            digests[label] = raw.digest_of_all()
    except _NoRecordingError:
        yield Batch(label, "skipped")
    except OSError as error:
        yield Batch(label, "damage", f"{label}: {error.strerror or error}")


def _batches_of(raw: _Hashing, name: str, named: bool) -> Iterator[Batch]:
    label, inflating = label_of(name), None
    stream: Any = io.BufferedReader(raw, BUFFER)
    if stream.peek().startswith(GZIP_MAGIC):
        inflating = _Inflating(stream, raw)
        stream = io.BufferedReader(inflating, BUFFER)
    encoding = json.detect_encoding(stream.peek())
    if not (named or _may_be_recording(name, stream.peek(), encoding)):
        raise _NoRecordingError
    text = stream if encoding == "utf-8" else _Recoding(stream, encoding)
    is_verbatim = not inflating and encoding == "utf-8" and label == name and Path(name).is_file()
    offset, is_empty = 0, True
    for batch in _split(label, text):
        if batch.kind == "lines" and batch.first == 1:  # its first part speaks for the whole file
            named = named or recognition.is_meant_as_recording(name, batch.data)
        batch.named = named
        if is_verbatim and batch.kind == "lines":
            batch.span = (offset, len(batch.data))
            offset += len(batch.data)
        is_empty = False
        yield batch
    if inflating and inflating.damage:
        raise InputError(inflating.damage)
    if is_empty:
        raise _NoRecordingError


def _may_be_recording(name: str, head: bytes, encoding: str) -> bool:
    return recognition.may_be_recording(name, head.decode(encoding, errors="replace").encode())


def _next_block(text: _Utf8, size: int) -> bytes:
    """About so many bytes, up to the end of a line."""
    return text.read(size) + text.readline(LIMIT)


def _split(name: str, text: _Utf8) -> Iterable[Batch]:
    block = _next_block(text, BATCH)
    if _HAR.match(block):
        return _har_batches(name, block, text)
    if _holds_lines(name, block):
        return _line_batches(name, block, text)
    if len(block) >= BATCH:  # a shorter block is the whole file
        block += text.read(LIMIT)
    if len(block) > LIMIT:
        raise InputError(f"larger than the limit of {LIMIT >> 20} MiB; only JSON Lines and HAR may be larger")
    return _cassette_batches(name, block) or [Batch(name, "whole", block)]


def _holds_lines(name: str, block: bytes) -> bool:
    if recognition.suffix_of(name) in (".jsonl", ".ndjson"):
        return not _ARRAY.match(block)
    return _LINES.match(block) is not None and not recognition.is_transcript(block[:BUFFER])


def _line_batches(name: str, block: bytes, text: _Utf8) -> Iterator[Batch]:
    first = 1
    while block:
        following = first + block.count(b"\n")
        if len(block) >= LIMIT:
            raise InputError(f"line {following} is longer than the limit of {LIMIT >> 20} MiB")
        yield Batch(name, "lines", block, first)
        first, block = following, _next_block(text, LINE_BATCH)


def _cassette_batches(name: str, text: bytes) -> list[Batch]:
    """A large YAML cassette as several small ones, since PyYAML needs 20 times a document's size in memory."""
    opening = _CASSETTE.search(text, 0, BUFFER)
    if not opening or len(text) <= BATCH or _YAML_ANCHOR.search(text):  # an anchor may be used anywhere
        return []
    next_entry = b"\n%s- " % opening[1]
    parts, start, first = [], opening.end(), 1
    lines_before = text.count(b"\n", 0, start)
    while start < len(text):
        end = text.find(next_entry, start + BATCH) + 1 or len(text)
        part = text[start:end]
        blank_lines = b"\n" * lines_before  # they keep a syntax error's line number right
        parts.append(Batch(name, "whole", b"interactions:" + blank_lines + part, first))
        first += part.count(next_entry) + 1
        lines_before += part.count(b"\n")
        start = end
    return parts


def _har_batches(name: str, block: bytes, text: _Utf8) -> Iterator[Batch]:
    import ijson

    entries, first = ijson.sendable_list(), 1
    parser = ijson.items_coro(entries, "log.entries.item")
    try:
        while block:
            parser.send(block)
            if entries:
                yield Batch(name, "har", entries[:], first)
                first += len(entries)
                del entries[:]
            block = text.read(BATCH)
        parser.close()
    except ijson.JSONError as error:
        yield Batch(name, "har", entries[:], first)
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise InputError(f"entry {first + len(entries)}: invalid JSON: {cause.splitlines()[0]}") from None


def exchanges(paths: Iterable[str]) -> Iterator[Exchange]:
    """Every exchange in some recordings, for callers that cannot go on past damage."""
    for name, named in find_files(paths):
        for batch in batches(name, named, {}):
            contents = read(batch)
            if contents.damage:
                raise InputError(contents.damage[0])
            yield from contents.exchanges
