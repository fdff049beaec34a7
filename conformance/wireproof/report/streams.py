"""A stream made fit to show: a row for each frame and other line, and a timeline."""

from collections.abc import Collection, Iterator
from itertools import count
from typing import Literal

from wireproof.reply import Reply
from wireproof.report.listing import cut
from wireproof.report.places import Place
from wireproof.report.result import Mark, MarkKind, Row
from wireproof.wire.frames import Frame, Stream
from wireproof.wire.sse import Aside
from wireproof.wire.values import as_dict, as_text, preview

MOST_MARKS = 100  # of frames, and as many of other lines
END_ROWS = 4  # always shown at each end of a stream
NEIGHBOURS = 2  # rows that are always shown on each side of a marked one
FRAME_SHOWN, LINE_SHOWN = 1200, 300  # bytes
ROW_COST = 200  # bytes that a row takes apart from its data
LONGEST_GIST = 100  # characters

Item = Frame | Aside


def timeline(reply: Reply, stream: Stream, receipt_field: str) -> list[Mark]:
    step = len(stream.frames) // MOST_MARKS + 1
    items: list[Item] = [*stream.frames[:-END_ROWS:step], *stream.frames[-END_ROWS:], *stream.asides[:MOST_MARKS]]
    items.sort(key=_end)
    return [Mark(kind, reply.arrival(_end(item))) for item in items for kind in _kinds(reply, item, receipt_field)]


def rows(reply: Reply, stream: Stream, places: Collection[Place], room: int, receipt_field: str) -> list[Row]:
    """Both ends, the marked rows with their neighbours, and from the start as many others as fit in `room` bytes."""
    items: list[Item] = sorted([*stream.frames, *stream.asides], key=_end)
    wanted = {(place.part, place.number) for place in places}
    marked = [position for position, name in enumerate(_names(items)) if name in wanted]
    needed = {position + step for position in marked for step in range(-NEIGHBOURS, NEIGHBOURS + 1)}
    needed |= {*range(END_ROWS), *range(len(items) - END_ROWS, len(items))}
    shown, left_out = [], 0
    for position, (item, (part, number)) in enumerate(zip(items, _names(items), strict=True)):
        room -= ROW_COST + (min(len(item.event.data), FRAME_SHOWN) if isinstance(item, Frame) else 0)
        if room < 0 and position not in needed:
            left_out += 1
            continue
        row = Row(
            part=part,
            number=number,
            kinds=_kinds(reply, item, receipt_field),
            seconds=reply.arrival(_end(item)),
            event=item.event.name[:LONGEST_GIST] if isinstance(item, Frame) else "",
            gist=_gist(reply, item),
            left_out_before=left_out,
        )
        shown.append(row)
        left_out = 0
    return shown


def _names(items: list[Item]) -> Iterator[tuple[Literal["frame", "line"], int]]:
    line_numbers = count(1)
    for item in items:
        yield ("frame", item.number) if isinstance(item, Frame) else ("line", next(line_numbers))


def _end(item: Item) -> int:
    return item.event.end if isinstance(item, Frame) else item.end


def _kinds(reply: Reply, item: Item, receipt_field: str) -> list[MarkKind]:
    """What a frame or line holds. One frame may hold a finish, usage and the receipt at once."""
    if isinstance(item, Aside):
        return ["ping" if item.kind == "comment" else "stray"]
    content, kind = reply.protocol.read_frame(item), reply.protocol.classify(item)
    kinds: dict[MarkKind, object] = {
        "reasoning": content.reasoning,
        "text": content.text,
        "tool": content.call,
        "finish": content.finishes,
        "usage": content.has_usage,
        "receipt": receipt_field and as_dict(item.value).get(receipt_field),
        "ping": kind == "filler" and not item.malformed,
        "error": kind == "error" or (item.malformed and kind == "event"),
        "done": kind == "end",
    }
    return [kind for kind, holds in kinds.items() if holds] or ["other"]


def _gist(reply: Reply, item: Item) -> str:
    """What a row adds to the answer, or else its type or its first characters."""
    if isinstance(item, Aside):
        return cut(item.line, LINE_SHOWN)
    if output := reply.protocol.read_frame(item).output:
        return preview(output, LONGEST_GIST)
    if kind := as_text(as_dict(item.value).get("type")):
        return "" if kind == item.event.name else kind[:LONGEST_GIST]
    return preview(_own_fields(reply, item) or item.event.data, LONGEST_GIST)


def _own_fields(reply: Reply, frame: Frame) -> dict[str, object]:
    """A frame's fields without those that name the answer, which every frame repeats."""
    shared = reply.answer.native if reply.answer else {}
    fields = as_dict(frame.value).items()
    return {name: value for name, value in fields if isinstance(value, dict | list) or shared.get(name) != value}
