"""Part of one file, which any process can read into exchanges."""

import binascii
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wireproof import documents, protocols
from wireproof.errors import InputError
from wireproof.recordings import evidence, formats, recognition, transcripts
from wireproof.wire.exchange import Exchange
from wireproof.wire.sse import BOM

_FIRST_INTERACTION = re.compile(rb"^(?:http_)?interactions:\s*?^( *- )", re.MULTILINE)
_WRONG_FORM = (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError)


class Batch(Struct):
    """Part of one file: some lines, some HAR entries, all of it, a message about damage, or that it is no recording."""

    name: str
    kind: Literal["lines", "har", "whole", "damage", "skipped"]
    data: Any = None
    first: int = 1  # the number of its first line or entry
    named: bool = True  # False if it was only found in a folder, where other files are expected
    span: tuple[int, int] | None = None  # offset and length, where the file holds `data` just as it is

    def for_sending(self) -> "Batch":
        """Reading lines from the file again is cheaper than piping them to another process."""
        return replace(self, data=None) if self.span else self

    def received(self) -> "Batch":
        if not self.span:
            return self
        offset, length = self.span
        with Path(self.name).open("rb") as file:
            file.seek(offset)
            return replace(self, data=file.read(length))


class Contents(Struct):
    """What a batch holds."""

    exchanges: list[Exchange] = []
    damage: list[str] = []  # a message for each entry that could not be read
    skipped: bool = False  # it is one of a folder's other files


class _UnknownFormatError(InputError):
    """The file is sound, and is no recording."""


def read(batch: Batch) -> Contents:
    """A file in a folder is read just as a named one. The only difference is that it may be no recording at all."""
    if batch.kind == "skipped":
        return Contents(skipped=True)
    if batch.kind == "damage":
        return Contents(damage=[batch.data])
    if batch.kind == "har":
        return _read_entries(batch, formats.read_har, batch.data)
    try:
        contents = _read_lines(batch) if batch.kind == "lines" else _read_whole(batch)
    except _UnknownFormatError as error:
        is_expected = batch.named or recognition.has_own_suffix(batch.name)
        return Contents(damage=[f"{batch.name}: {error}"]) if is_expected else Contents(skipped=True)
    if not (contents.exchanges or contents.damage):
        return Contents(skipped=batch.first == 1)
    if batch.named or contents.exchanges:
        return contents
    return contents if recognition.is_meant_as_recording(batch.name, batch.data) else Contents(skipped=True)


def _read_lines(batch: Batch) -> Contents:
    contents = Contents()
    for number, line in enumerate(batch.data.split(b"\n" if b"\n" in batch.data else b"\r"), batch.first):
        if line and not line.isspace():
            source = f"{batch.name}:{number}"
            try:
                contents.exchanges.append(evidence.read_line(line.removeprefix(BOM), source))  # files may be joined
            except (msgspec.DecodeError, ValueError, RecursionError) as error:
                contents.damage.append(f"{source}: {error}")
    return contents


def _read_whole(batch: Batch) -> Contents:
    try:
        return _read_entries(batch, *_recognise(batch))
    except _UnknownFormatError:
        raise
    except InputError as error:
        return Contents(_salvage(batch), [f"{batch.name}: {error}"])


def _salvage(batch: Batch) -> list[Exchange]:
    """The interactions of a broken YAML cassette that can be read one by one."""
    if not (opening := _FIRST_INTERACTION.search(batch.data)):
        return []
    parts = re.split(rb"^(?=%s|\w+:)" % opening[1], batch.data, flags=re.MULTILINE)
    entries = [part for part in parts if part.startswith(opening[1])]
    return _read_entries(batch, lambda entry: formats.read_cassette(documents.parse(entry)[0]), entries).exchanges


def _read_entries(batch: Batch, reader: formats.Reader, entries: Iterable[Any]) -> Contents:
    contents = Contents()
    for number, entry in enumerate(entries, batch.first):
        source = f"{batch.name}#{number}"
        try:
            contents.exchanges.append(replace(reader(entry), source=source))
        except _WRONG_FORM as error:
            contents.damage.append(f"{source}: {_what_is_wrong(error)}")
    return contents


def _what_is_wrong(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"the entry has no {error}"
    if isinstance(error, InputError | msgspec.ValidationError):
        return str(error)
    if isinstance(error, binascii.Error):
        return "a body is not the base64 that it is said to be"
    return f"a value has the wrong form for this format ({type(error).__name__})"


def _recognise(batch: Batch) -> tuple[formats.Reader, Iterable[Any]]:
    """The reader and the entries of a whole file."""
    data: bytes = batch.data
    if not data.strip():
        raise _UnknownFormatError("the file is empty")
    if data.startswith(b"\0"):
        raise InputError("it begins with NUL bytes")
    if data.startswith(recognition.LFS_POINTER):
        raise InputError("it holds only a Git LFS pointer")
    if recognition.HTTP_RESPONSE.match(data) or recognition.HTTP_REQUEST.match(data):
        return transcripts.read_printed, transcripts.printed_responses(data)
    if recognition.EVENT_STREAM.match(data) or recognition.suffix_of(batch.name) == ".sse":
        transcripts.refuse_reformatted(data)
        return formats.read_body, [data]
    if recognition.CURL_MESSAGES.match(data):
        raise InputError("curl's own messages are mixed in; save the output of `curl -si` alone")
    return _recognise_document(documents.parse(data), data)


def _recognise_document(document: Any, data: bytes) -> tuple[formats.Reader, Iterable[Any]]:
    if found := formats.entries_of(document):
        return found
    items = document if isinstance(document, list) else [document]
    if _is_body(document) and data.lstrip().startswith(b"{"):
        return formats.read_body, [data]
    if any(map(_is_line, items)):
        return lambda line: evidence.read_line(msgspec.json.encode(line), ""), items
    if isinstance(document, list) and any(map(_is_answer, items)):
        raise InputError('an array of bare bodies; wrap each as {"response": {"status": 200, "body": ...}}')
    raise _UnknownFormatError("not a recording in a known format")


def _is_line(value: Any) -> bool:
    """Whether a value is in our own format, or is meant to be."""
    if not (isinstance(value, dict) and "response" in value):
        return False
    return "request" in value or (isinstance(value["response"], dict) and "status" in value["response"])


def _is_body(value: Any) -> bool:
    """Whether a value is a refusal, or a response of one of our protocols."""
    if not isinstance(value, dict) or "response" in value:
        return False
    return "error" in value or "object" in value or _is_answer(value)


def _is_answer(value: Any) -> bool:
    """Whether the protocol that a value belongs to can read it as an answer."""
    if not isinstance(value, dict):
        return False
    protocol = protocols.identify(formats.read_body(msgspec.json.encode(value)))
    return protocol is not None and protocol.read_body(value) is not None
