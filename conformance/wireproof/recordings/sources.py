"""Files, folders and standard input, streamed as batches."""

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

from msgspec.structs import replace

from wireproof.errors import InputError
from wireproof.recordings import evidence
from wireproof.recordings.batch import CURL, SSE, Batch, read
from wireproof.wire.compression import GZIP_MAGIC
from wireproof.wire.exchange import Exchange

STDIN = "stdin"
BATCH = 1 << 20  # characters
LIMIT = 64 << 20  # one line, or one file that must be read whole
GZIP_RATIO = 500  # real logs shrink far less, so past LIMIT this marks a bomb
_SUFFIXES = {".jsonl", ".ndjson", ".json", ".har", ".yaml", ".yml", ".sse", ".http"}
_TELLTALE = re.compile(  # of a recording under any other name
    rb'\A\W{0,20}(?:log"\s*:\s*\{|scope"\s*:|id"\s*:\s*"chatcmpl|(?:http_)?interactions"?:)'
    rb'|\A(?:[^\n]*\n)?\{(?=[^\n]*"body(?:_base64)?":)[^\n]*"response": ?\{'
)
_HAR = re.compile(r'\s*\{\s*"log"\s*:')
_CASSETTE = re.compile(r"^(?:http_)?interactions:\r?\n(?=( *)- )", re.MULTILINE)
_ARRAY = re.compile(r"\s*\[\s*\{")
_LINES = re.compile(r'\s*+(\{"(format|request|response)"[^\n]*\}[ \r]*(\n|\Z)|[^\[\n][^\n]*+\n\{")')


class _Metered(io.RawIOBase):
    """Counts and hashes the bytes that pass."""

    def __init__(self, stream: Any, packed: "_Metered | None" = None) -> None:
        self._stream, self._packed = stream, packed
        self.count, self.digest, self.damage = 0, hashlib.sha256(), ""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read1(len(buffer))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:  # what came before the damage is still judged
            self.damage, data = str(error), b""
        buffer[: len(data)] = data
        self.count += len(data)
        if not self._packed:
            self.digest.update(data)
        elif self.count > max(LIMIT, GZIP_RATIO * self._packed.count):
            raise InputError(f"it expands past the limit of {GZIP_RATIO} times its size")
        return len(data)


def find_files(paths: Iterable[str]) -> list[tuple[str, bool]]:
    """Each file once, with whether the user named it. A run's output folder stands for its evidence."""
    found: dict[Path, tuple[str, bool]] = {}
    walked: set[Path] = set()  # a link may lead back up

    def walk(folder: Path) -> None:
        walked.add(folder.resolve())
        children = sorted(child for child in folder.iterdir() if not child.name.startswith("."))
        if folder / "contract.json" in children and {folder / evidence.FILE, folder / "SHA256SUMS"} & {*children}:
            children = [child for child in children if child.name == evidence.FILE]
        for child in children:
            if child.is_dir() and child.resolve() not in {*walked, *folder.resolve().parents}:
                walk(child)
            elif child.is_file() or (not child.exists() and _suffix(child.name) in _SUFFIXES):  # or a broken link
                found.setdefault(Path(os.path.realpath(child)), (str(child), False))

    for name in paths:
        path = Path(name)
        if name != "-" and path.is_dir():
            walk(path)
        else:
            found[path.resolve()] = (name, True)
    return list(found.values())


def _suffix(name: str) -> str:
    """Without what compression and log rotation add."""
    return Path(re.sub(r"([.-]\d[\d-]*)?(\.gz)?$", "", name.lower(), count=1)).suffix


def label_of(name: str) -> str:
    """A file's name as reports show it."""
    return STDIN if name == "-" else os.fsencode(name).decode(errors="backslashreplace")


def batches(name: str, named: bool, digests: dict[str, str]) -> Iterator[Batch]:
    """Stream one file, and note its SHA-256 in `digests`."""
    label = label_of(name)
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            raw = content = _Metered(file)
            stream = io.BufferedReader(raw, 1 << 16)
            if stream.peek(2).startswith(GZIP_MAGIC):
                stream = io.BufferedReader(content := _Metered(gzip.GzipFile(fileobj=stream), raw), 1 << 16)
            head, suffix = stream.peek(4096), _suffix(name)
            if not (named or suffix in _SUFFIXES or CURL.match(head) or SSE.match(head) or _TELLTALE.search(head)):
                return
            text = io.TextIOWrapper(stream, json.detect_encoding(head), "surrogateescape", newline="\n")
            is_verbatim = content is raw and text.encoding == "utf-8" and label == name and Path(name).is_file()
            offset = 0
            for batch in _split(label, text, suffix):
                if is_verbatim and batch.kind == "lines":
                    batch.span, offset = (offset, len(batch.data)), offset + len(batch.data)
                yield replace(batch, named=named or suffix in (".har", ".sse"))
            if content.damage:
                raise InputError(content.damage)
            digests[label] = raw.digest.hexdigest()
    except (OSError, UnicodeError, InputError) as error:
        yield Batch(label, "damage", f"{label}: {getattr(error, 'strerror', None) or error}")


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _split(name: str, text: io.TextIOWrapper, suffix: str) -> Iterator[Batch]:
    block = text.read(BATCH) + text.readline(LIMIT)
    if _HAR.match(block):
        yield from _har_batches(name, block, text)
    elif (suffix in (".jsonl", ".ndjson") and not _ARRAY.match(block)) or _LINES.match(block):
        first = 1
        while block:
            if len(block) >= LIMIT:
                raise InputError(f"line {first + block.count(chr(10))} is longer than the limit of {LIMIT >> 20} MiB")
            yield Batch(name, "lines", data := _encode(block), first)
            first += data.count(b"\n")
            block = text.read(BATCH) + text.readline(LIMIT)
    elif len(block := block + text.read(LIMIT)) > LIMIT:
        raise InputError(f"larger than the limit of {LIMIT >> 20} MiB; only JSON Lines and HAR may be larger")
    else:
        yield from _cassette_batches(name, block) or [Batch(name, "whole", _encode(block))]


def _cassette_batches(name: str, text: str) -> list[Batch]:
    """A large YAML cassette as several small ones, since PyYAML needs 20 times a document's size in memory."""
    opening = _CASSETTE.search(text, 0, 4096)
    if not opening or len(text) <= BATCH or re.search(r"[:-] &\w+\s", text):  # an anchor may be used anywhere
        return []
    parts, start, first, lines = [], opening.end(), 1, text.count("\n", 0, opening.end())
    entry = f"\n{opening[1]}- "
    while start < len(text):
        part = text[start : text.find(entry, start + BATCH) + 1 or None]
        # The blank lines keep a syntax error's line number right.
        parts.append(Batch(name, "whole", _encode("interactions:" + "\n" * lines + part), first))
        start, first, lines = start + len(part), first + part.count(entry) + 1, lines + part.count("\n")
    return parts


def _har_batches(name: str, block: str, text: io.TextIOWrapper) -> Iterator[Batch]:
    import ijson

    entries, first = ijson.sendable_list(), 1
    parser = ijson.items_coro(entries, "log.entries.item")
    try:
        while block:
            parser.send(_encode(block))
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
            found, damage = read(batch)
            if damage:
                raise InputError(damage[0])
            yield from found
