"""Secrets that show only when one field is joined across a stream's frames."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct

from wireproof.redaction.masking import Edit, apply
from wireproof.wire import sse
from wireproof.wire.frames import Frame, frames_of

_DATA_LINE = re.compile(rb"(?<![^\r\n\xbf])(data: ?)[^\r\n]*(\r\n|\r|\n|\Z)")


_Indexes = tuple[int, ...]  # of the choice, item, block or call that a string belongs to
_Field = dict[_Indexes, list[str]]  # one field's string in each frame


class _Piece(Struct, gc=False):
    """One string in one frame. `holder[key]` is its text."""

    path: str  # the same for the same field of the same kind of event
    indexes: _Indexes
    holder: Any
    key: Any


def edits_across_frames(body: bytes, find: Callable[[bytes], list[Edit]]) -> list[Edit]:
    """Edits that rewrite the frames in which `find` sees something once each field's pieces are joined."""
    if b"data:" not in body:
        return []
    frames = frames_of(sse.parse(body).events)
    masked = {path: texts for path, field in _fields(frames).items() if (texts := _masked_field(field, find))}
    if not masked:
        return []
    edits = []
    for frame in frames:
        root, has_changed = _root(frame), False
        for piece in _pieces(root):
            if piece.path in masked:
                text = masked[piece.path][piece.indexes].popleft()
                has_changed |= text != piece.holder[piece.key]
                piece.holder[piece.key] = text
        if has_changed:
            edits.append(_rewritten(body, frame, root[0]))
    return edits


def _root(frame: Frame) -> list[Any]:
    """A frame's value in a list, so that it has a holder even if it is one string."""
    return [frame.event.data.decode(errors="replace") if frame.malformed else frame.value]


def _fields(frames: list[Frame]) -> dict[str, _Field]:
    fields: dict[str, _Field] = defaultdict(lambda: defaultdict(list))
    distinct: dict[str, str] = {}  # most strings repeat in every frame, and are kept once
    for frame in frames:
        for piece in _pieces(_root(frame)):
            text = piece.holder[piece.key]
            fields[piece.path][piece.indexes].append(distinct.setdefault(text, text))
    return fields


def _pieces(root: list[Any]) -> Iterator[_Piece]:
    stack: list[tuple[str, _Indexes, Any, Any]] = [("", (), root, 0)]
    while stack:
        path, indexes, holder, key = stack.pop()
        value = holder[key]
        if type(value) is str:
            yield _Piece(path, indexes, holder, key)
        elif type(value) is list:
            stack += [(path, indexes, value, position) for position in reversed(range(len(value)))]
        elif type(value) is dict:
            if names := [name for name in value if name.endswith("index") and type(value[name]) is int]:
                indexes += tuple(value[name] for name in sorted(names))
            if not path and type(value.get("type")) is str:
                path = value["type"]
            stack += [(f"{path}/{name}", indexes, value, name) for name in value]


def _masked_field(field: _Field, find: Callable[[bytes], list[Edit]]) -> dict[_Indexes, deque[str]]:
    """The field's strings with what `find` sees masked, or nothing if it sees nothing."""
    in_order = sorted(field)  # choices and calls may be interleaved
    texts = [text for indexes in in_order for text in field[indexes]]
    if len(set(texts)) == 1:  # a field such as the id, which every frame repeats whole
        return {}
    if not (edits := find("".join(texts).encode())):
        return {}
    masked = _masked_pieces(texts, deque(edits))
    return {indexes: deque(islice(masked, len(field[indexes]))) for indexes in in_order}


def _masked_pieces(texts: list[str], edits: deque[Edit]) -> Iterator[str]:
    """Put each mask in the piece where its secret begins, and cut the rest from later pieces."""
    start = 0
    for text in texts:
        data, own = text.encode(), []
        end = start + len(data)
        while data and edits and edits[0][0] < end:
            edit_start, edit_end, mask = edits.popleft()
            own.append((edit_start - start, edit_end - start, mask))
            if edit_end > end:
                edits.appendleft((end, edit_end, b""))
        yield apply(data, own).decode(errors="replace") if own else text
        start = end


def _rewritten(body: bytes, frame: Frame, value: Any) -> Edit:
    """The frame with new data. Its other lines and its line endings stay."""
    data = value.encode() if frame.malformed else msgspec.json.encode(value)
    new_lines = deque(data.split(b"\n"))
    event = frame.event

    def next_line(old: re.Match[bytes]) -> bytes:
        return old[1] + new_lines.popleft() + old[2] if new_lines else b""

    return event.start, event.end, _DATA_LINE.sub(next_line, body[event.start : event.end])
