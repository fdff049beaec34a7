"""Finding secrets in bytes, however they are escaped or split, as edits that mask them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import msgspec

from wireproof.reply import Reply
from wireproof.wire import sse
from wireproof.wire.exchange import Exchange, Secret
from wireproof.wire.frames import frames_of
from wireproof.wire.values import as_dict

MASK = "[redacted]"
Label = Secret | None  # what to report if it leaks; None is only hidden
Edit = tuple[int, int, bytes]  # start, end, and what takes their place
_ESCAPED_ASCII = re.compile(rb"\\(?:u00[2-7]|/)")
_REFUSAL = re.compile(rb'"refusal": ?"')
# Keys that we were never told of, in the forms that well-known vendors issue.
_KEY_FORM = re.compile(rb"\b(?:sk-|sq-arca-|gsk_|xai-|hf_|AIza)(?=[\w-]*\d)[\w-]{24,}")


def reveals(reply: Reply, secret: str) -> bool:
    """A quick look for one secret, so that only a suspect exchange pays for redaction."""
    body, encoded = reply.body, secret.encode(errors="replace")
    if encoded in body or secret in "".join(reply.headers.values()):
        return True
    if b"\\" in body and _ESCAPED_ASCII.search(body) and _spellings(secret).search(body):
        return True
    if reply.stream and _REFUSAL.search(body):
        return bool(find_across_frames(body, {secret: "key"})[1])
    return reply.stream is not None and any(
        secret in choice.text + choice.reasoning + "".join(call.arguments for call in choice.calls)
        for choice in reply.choices
    )


@lru_cache(maxsize=256)
def _spellings(secret: str) -> re.Pattern[bytes]:
    """Matches a secret with any of its characters JSON-escaped or percent-encoded."""
    forms = [
        rf"(?:{re.escape(char)}|\\{{1,4}}(?:(?i:u{ord(char):04x}){'' if char.isalnum() else '|' + re.escape(char)})"
        rf"|(?i:%{ord(char):02x}))"
        for char in secret[:128]
    ]
    tail = rf"[^\s\"\\]{{0,{len(secret) - 128}}}" if len(secret) > 128 else ""
    return re.compile(("".join(forms) + tail).encode(errors="replace"))


def find(data: bytes, secrets: Mapping[str, Label]) -> tuple[list[Edit], list[Secret]]:
    """Edits that mask every secret in `data`, and the labels of those found."""
    spans = [found.span() for found in _KEY_FORM.finditer(data)]
    labels = []
    escaped = b"\\" in data or b"%" in data
    for secret, label in secrets.items():
        if escaped or secret.encode(errors="replace") in data:
            found = [match.span() for match in _spellings(secret).finditer(data)]
            spans += found
            if found and label:
                labels.append(label)
    edits: list[Edit] = []
    for start, end in sorted(spans):
        if edits and start < edits[-1][1]:
            start, earlier_end, _ = edits.pop()
            end = max(end, earlier_end)
        edits.append((start, end, MASK.encode()))
    return edits, labels


def find_across_frames(body: bytes, secrets: Mapping[str, Label]) -> tuple[list[Edit], list[Secret]]:
    """Edits for secrets that show only when one field is joined across a stream's frames."""
    if b"data:" not in body:
        return [], []
    frames = frames_of(sse.parse(body).events)
    values = [frame.event.data.decode(errors="replace") if frame.malformed else frame.value for frame in frames]
    fields: dict[str, list[tuple[int, Any, Any]]] = defaultdict(list)
    for number in range(len(values)):
        for path, holder, key in _strings(values, number):
            fields[path].append((number, holder, key))
    labels, changed = [], set()
    for slots in fields.values():
        edits, found = find("".join(holder[key] for _, holder, key in slots).encode(), secrets)
        labels += found
        start = 0
        for number, holder, key in slots if edits else ():
            piece = holder[key].encode()
            end = start + len(piece)
            own = [(max(a - start, 0), b - start, new * (a >= start)) for a, b, new in edits if a < end and b > start]
            if own:
                holder[key] = apply(piece, own).decode(errors="replace")
                changed.add(number)
            start = end
    rewritten = []
    for number in sorted(changed):
        event, value = frames[number].event, values[number]
        data = value.encode().replace(b"\n", b"\ndata: ") if frames[number].malformed else msgspec.json.encode(value)
        rewritten.append((event.start, event.end, b"data: " + data + b"\n\n" * event.closed))
    return rewritten, labels


def _strings(values: list[Any], number: int) -> Iterator[tuple[str, Any, Any]]:
    """Each string within one frame's value, as (path, holder, key)."""
    stack: list[tuple[str, Any, Any]] = [("", values, number)]
    while stack:
        path, holder, key = stack.pop()
        value = holder[key]
        if type(value) is str:
            yield path, holder, key
        elif type(value) is dict:
            stack += [(f"{path}/{name}", value, name) for name in value]
        elif type(value) is list:
            indexes = [as_dict(item).get("index", place) for place, item in enumerate(value)]
            stack += [(f"{path}/{index}", value, place) for place, index in enumerate(indexes)]


def apply(data: bytes, edits: list[Edit]) -> bytes:
    parts, at = [], 0
    for start, end, new in edits:
        parts += [data[at:start], new]
        at = end
    return b"".join([*parts, data[at:]])


def moved(offset: int, edits: list[Edit]) -> int:
    return offset + sum(len(new) - (min(end, offset) - start) for start, end, new in edits if start < offset)


def mask_text(text: str, secrets: Mapping[str, Label]) -> str:
    data = text.encode(errors="replace")
    return apply(data, find(data, secrets)[0]).decode(errors="replace")


def spans_of(wanted: bytes, data: bytes) -> Iterator[tuple[int, int]]:
    start = data.find(wanted)
    while start >= 0:
        yield start, start + len(wanted)
        start = data.find(wanted, start + len(wanted))


def merged(edits: list[Edit]) -> list[Edit]:
    """Edits in order, with those that overlap made one."""
    result: list[Edit] = []
    for start, end, new in sorted(edits):
        if result and start < result[-1][1]:
            earlier_start, earlier_end, earlier_new = result[-1]
            result[-1] = (earlier_start, max(end, earlier_end), earlier_new)
        else:
            result.append((start, end, new))
    return result


def edit_response(exchange: Exchange, edits: list[Edit]) -> Exchange:
    response, timing = exchange.response, exchange.timing
    if not (response and edits):
        return exchange
    if timing:
        timing = msgspec.structs.replace(timing, arrivals=[(moved(at, edits), t) for at, t in timing.arrivals])
    response = msgspec.structs.replace(response, body=apply(response.body, edits))
    return msgspec.structs.replace(exchange, response=response, timing=timing)
