"""Telling recordings from other files, by their first bytes and their names."""

import re
from pathlib import PurePath

HTTP_RESPONSE = re.compile(rb"\s*HTTP/[\d.]+ \d{3}")
HTTP_REQUEST = re.compile(rb"\s*[A-Z]{3,7} \S+ HTTP/[\d.]+\r?\n")
EVENT_STREAM = re.compile(rb"\s*+(?:(?::|event:|id:|retry:)[^\r\n]*+[\r\n]++)*+data: ?[{\[]")
CURL_MESSAGES = re.compile(rb"\* |\s*% Total")
LFS_POINTER = b"version https://git-lfs"

_SUFFIXES = {".jsonl", ".ndjson", ".json", ".har", ".yaml", ".yml", ".sse", ".http"}
_OWN_SUFFIXES = {".har", ".sse"}  # nothing but recordings has these
_ROTATION = re.compile(r"([.-]\d[\d-]*)?(\.gz)?$")
_OPENS_AS_JSON = re.compile(rb"\s*[{\[]")
_YAML_FIELD = re.compile(rb"^(?:- )?(?:(?:http_)?interactions|requests?|responses?|log):", re.MULTILINE)
_TELLTALE = re.compile(
    rb'\A\W{0,20}(?:log"\s*:\s*\{|scope"\s*:|(?:http_)?interactions"?:|id"\s*:\s*"(?:\w+cmpl-|resp_|msg_))'
    rb'|^\{(?=[^\n]*"body(?:_base64)?":)[^\n]*"response": ?\{',
    re.MULTILINE,
)
_WORD_OF_A_RECORDING = re.compile(rb'interactions|\b(?:request|response|entries)s?["\']?\s*:|"(?:usage|object)"\s*:')
_STATUS_LINE = re.compile(rb"HTTP/[\d.]+ \d{3}")


def suffix_of(name: str) -> str:
    """A file's suffix, without what compression and log rotation add."""
    return PurePath(_ROTATION.sub("", name.lower(), count=1)).suffix


def has_recording_suffix(name: str) -> bool:
    return suffix_of(name) in _SUFFIXES


def has_own_suffix(name: str) -> bool:
    return suffix_of(name) in _OWN_SUFFIXES


def is_transcript(data: bytes) -> bool:
    """Whether it is HTTP or an event stream, as a terminal shows them."""
    return any(form.match(data) for form in (HTTP_RESPONSE, HTTP_REQUEST, EVENT_STREAM))


def may_be_recording(name: str, head: bytes) -> bool:
    """Whether a file is worth parsing. This holds for every file that a reader can read, whatever its name."""
    if has_recording_suffix(name) or _OPENS_AS_JSON.match(head):
        return True
    return bool(_YAML_FIELD.search(head) or is_transcript(head) or is_meant_as_recording(name, head))


def is_meant_as_recording(name: str, data: bytes) -> bool:
    """Whether a file that cannot be read is a damaged recording, as opposed to some other file."""
    if HTTP_REQUEST.match(data):  # editors keep requests alone in this form
        return _STATUS_LINE.search(data) is not None
    if has_own_suffix(name) or is_transcript(data) or _TELLTALE.search(data):
        return True
    if CURL_MESSAGES.match(data) and _STATUS_LINE.search(data) and not name.endswith(".md"):
        return True
    is_ruined = data.startswith(LFS_POINTER) or b"\0" in data  # a crash leaves NUL bytes
    return has_recording_suffix(name) and (is_ruined or _WORD_OF_A_RECORDING.search(data) is not None)
