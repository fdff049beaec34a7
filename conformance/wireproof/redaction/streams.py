"""Secrets that show only when one field is joined across a stream's frames."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from wireproof.redaction.masking import Edit, apply
from wireproof.wire import sse
from wireproof.wire.frames import Frame, frames_of

_DATA_LINE = re.compile(rb"(?<![^\r\n\xbf])(data: ?)[^\r\n]*(\r\n|\r|\n|\Z)")


class _Piece(Struct, gc=False):
    """One string in one frame. `holder[key]` is its text."""

    indexes: tuple[int, ...]  # of the choice, item, block or call that it belongs to
    frame: int
    holder: Any
    key: Any


def edits_across_frames(body: bytes, find: Callable[[bytes], list[Edit]]) -> list[Edit]:
    """Edits that rewrite the frames in which `find` sees something once each field's pieces are joined."""
    if b"data:" not in body:
        return []
    frames = frames_of(sse.parse(body).events)
    values = [frame.event.data.decode(errors="replace") if frame.malformed else frame.value for frame in frames]
    fields: dict[str, list[_Piece]] = defaultdict(list)
    for number in range(len(values)):
        for path, piece in _pieces(values, number):
            fields[path].append(piece)
    changed: set[int] = set()
    for pieces in fields.values():
        pieces.sort(key=lambda piece: piece.indexes)  # choices and calls may be interleaved
        changed.update(_mask_joined(pieces, find))
    return [_rewritten(body, frames[number], values[number]) for number in sorted(changed)]


def _pieces(values: list[Any], number: int) -> Iterator[tuple[str, _Piece]]:
    """Each string in one frame, with a path that is the same for the same field of the same kind of event."""
    stack: list[tuple[str, tuple[int, ...], Any, Any]] = [("", (), values, number)]
    while stack:
        path, indexes, holder, key = stack.pop()
        value = holder[key]
        if type(value) is str:
            yield path, _Piece(indexes, number, holder, key)
        elif type(value) is list:
            stack += [(path, indexes, value, position) for position in reversed(range(len(value)))]
        elif type(value) is dict:
            indexes += tuple(
                value[name] for name in sorted(value) if name.endswith("index") and type(value[name]) is int
            )
            if not path and type(value.get("type")) is str:
                path = value["type"]
            stack += [(f"{path}/{name}", indexes, value, name) for name in value]


def _mask_joined(pieces: list[_Piece], find: Callable[[bytes], list[Edit]]) -> Iterator[int]:
    """Put each mask in the piece where its secret begins, and cut the rest from later pieces. Yields their frames."""
    texts = [piece.holder[piece.key].encode() for piece in pieces]
    if len(set(texts)) == 1:  # a field such as the id, which every frame repeats whole
        return
    edits = deque(find(b"".join(texts)))
    start = 0
    for piece, text in zip(pieces, texts, strict=True):
        end = start + len(text)
        own = []
        while text and edits and edits[0][0] < end:
            edit_start, edit_end, mask = edits.popleft()
            own.append((edit_start - start, edit_end - start, mask))
            if edit_end > end:
                edits.appendleft((end, edit_end, b""))
        if own:
            piece.holder[piece.key] = apply(text, own).decode(errors="replace")
            yield piece.frame
        start = end


def _rewritten(body: bytes, frame: Frame, value: Any) -> Edit:
    """The frame with new data. Its other lines and its line endings stay."""
    data = value.encode() if frame.malformed else msgspec.json.encode(value)
    new_lines = deque(data.split(b"\n"))
    event = frame.event

    def next_line(old: re.Match[bytes]) -> bytes:
        return old[1] + new_lines.popleft() + old[2] if new_lines else b""

    return event.start, event.end, _DATA_LINE.sub(next_line, body[event.start : event.end])
