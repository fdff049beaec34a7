"""Part of one file, which any process can read into exchanges."""

import binascii
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wireproof import documents
from wireproof.errors import InputError
from wireproof.recordings import evidence, formats
from wireproof.wire.exchange import Exchange
from wireproof.wire.sse import BOM

CURL = re.compile(rb"\s*HTTP/[\d.]+ \d{3}")
SSE = re.compile(rb"\s*((:|event:|id:|retry:)[^\r\n]*[\r\n]+)*data: ?[{\[]")
_MEANT_AS_RECORDING = re.compile(rb"interactions|chatcmpl|\b(response|choices|entries)s?\b")
_CURL_NOISE = re.compile(rb"\A(\* |\s*% Total)")


class Batch(Struct):
    """Part of one file. `first` numbers its first line or entry."""

    name: str
    kind: Literal["lines", "har", "whole", "damage"]
    data: Any
    first: int = 1
    named: bool = True  # False if it was only found in a folder, where other files are expected
    span: tuple[int, int] | None = None  # offset and length, where the file holds `data` just as it is

    def for_sending(self) -> "Batch":
        """Reading lines from the file again is cheaper than piping them to another process."""
        return replace(self, data=None) if self.span else self

    def received(self) -> "Batch":
        if not self.span:
            return self
        with Path(self.name).open("rb") as file:
            file.seek(self.span[0])
            return replace(self, data=file.read(self.span[1]))


def read(batch: Batch) -> tuple[list[Exchange], list[str]]:
    """The exchanges in a batch, and a message for each damaged entry."""
    items = list(_read(batch))
    return [item for item in items if isinstance(item, Exchange)], [item for item in items if isinstance(item, str)]


def _read(batch: Batch) -> Iterator[Exchange | str]:
    if batch.kind == "damage":
        yield batch.data
    elif batch.kind == "lines":
        yield from _read_lines(batch)
    elif batch.kind == "har":
        yield from _read_entries(batch, formats.read_har, batch.data)
    else:
        try:
            yield from _read_entries(batch, *_recognise(batch))
        except InputError as error:
            yield f"{batch.name}: {error}"
            yield from _salvage(batch)


def _salvage(batch: Batch) -> Iterator[Exchange]:
    """The interactions of a broken YAML cassette that can be read one by one."""
    if opening := re.search(rb"^(?:http_)?interactions:\s*?^( *- )", batch.data, re.MULTILINE):
        parts = re.split(rb"^(?=%s|\w+:)" % opening[1], batch.data, flags=re.MULTILINE)
        entries = [part for part in parts if part.startswith(opening[1])]
        found = _read_entries(batch, lambda entry: formats.read_cassette(documents.parse(entry)[0]), entries)
        yield from (item for item in found if isinstance(item, Exchange))


def _read_lines(batch: Batch) -> Iterator[Exchange | str]:
    if not (batch.named or any(sign in batch.data for sign in (b'"response"', b'"request"', b"\0"))):
        return  # some other JSON Lines, unless a crash has left NUL bytes in it
    for number, line in enumerate(batch.data.split(b"\n" if b"\n" in batch.data else b"\r"), batch.first):
        if line and not line.isspace():
            source = f"{batch.name}:{number}"
            try:
                yield evidence.read_line(line.removeprefix(BOM), source)  # files may have been joined
            except (msgspec.DecodeError, ValueError, RecursionError) as error:
                yield f"{source}: {error}"


def _read_entries(batch: Batch, reader: formats.Reader, entries: Iterable[Any]) -> Iterator[Exchange | str]:
    for number, entry in enumerate(entries, batch.first):
        source = f"{batch.name}#{number}"
        try:
            yield replace(reader(entry), source=source)
        except KeyError as error:
            yield f"{source}: the entry has no {error}"
        except InputError as error:
            yield f"{source}: {error}"
        except binascii.Error:
            yield f"{source}: a body is not the base64 that it is said to be"
        except (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError) as error:
            yield f"{source}: a value has the wrong form for this format ({type(error).__name__})"


def _recognise(batch: Batch) -> tuple[formats.Reader, Iterable[Any]]:
    data: bytes = batch.data
    if data.startswith((b"\0", b"version https://git-lfs")):
        raise InputError("it holds only a Git LFS pointer" if data[0] else "it begins with NUL bytes")
    if CURL.match(data):
        return formats.read_curl, formats.curl_entries(data)
    if SSE.match(data) or (batch.name.endswith(".sse") and data.strip()):
        return formats.read_body, [data]
    try:
        document = documents.parse(data)
    except InputError:
        if not (batch.named or _MEANT_AS_RECORDING.search(data)):
            return formats.read_body, []
        if _CURL_NOISE.search(data):
            raise InputError("curl's own messages are mixed in; save the output of `curl -si` alone") from None
        raise
    if found := formats.entries_of(document):
        return found
    lines = [document] if isinstance(document, dict) else document if isinstance(document, list) else []
    if lines and isinstance(lines[0], dict) and {"request", "response"} <= lines[0].keys():
        return lambda line: evidence.read_line(msgspec.json.encode(line), ""), lines
    if isinstance(document, dict) and document.keys() & {"choices", "error", "object"} and data.lstrip()[:1] == b"{":
        return formats.read_body, [data]
    if batch.named:
        raise InputError("not a recording in a known format" if data.strip() else "the file is empty")
    return formats.read_body, []
