"""Edits to bytes, and applying them to a response without losing its timing."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from msgspec.structs import replace

from wireproof.wire.exchange import Exchange, Secret

MASK = "[redacted]"
Label = Secret | None  # what to report if a secret leaks; one with None is only hidden
Edit = tuple[int, int, bytes]  # start, end, and what takes their place


def spans_of(wanted: bytes, data: bytes) -> Iterator[tuple[int, int]]:
    start = data.find(wanted)
    while start >= 0:
        yield start, start + len(wanted)
        start = data.find(wanted, start + len(wanted))


def merged(edits: list[Edit]) -> list[Edit]:
    """Edits in order, with those that overlap made one. Of two that start together, the earlier listed is kept."""
    result: list[Edit] = []
    for start, end, new in sorted(edits, key=lambda edit: edit[0]):
        if result and start < result[-1][1]:
            earlier_start, earlier_end, earlier_new = result[-1]
            result[-1] = (earlier_start, max(end, earlier_end), earlier_new)
        else:
            result.append((start, end, new))
    return result


def apply(data: bytes, edits: list[Edit]) -> bytes:
    """Apply edits that are in order and do not overlap."""
    parts, position = [], 0
    for start, end, new in edits:
        parts += [data[position:start], new]
        position = end
    return b"".join([*parts, data[position:]])


def edit_response(exchange: Exchange, edits: list[Edit]) -> Exchange:
    """Apply edits to the response's body, and move the offsets of its arrival times to match."""
    response, timing = exchange.response, exchange.timing
    if not (response and edits):
        return exchange
    if timing:
        timing = replace(timing, arrivals=_moved(timing.arrivals, edits))
    return replace(exchange, response=replace(response, body=apply(response.body, edits)), timing=timing)


def _moved(arrivals: list[tuple[int, float]], edits: list[Edit]) -> list[tuple[int, float]]:
    """An offset that falls inside an edit moves to that edit's end."""
    starts = [start for start, _, _ in edits]
    growth = [0, *accumulate(len(new) - (end - start) for start, end, new in edits)]
    moved = []
    for offset, seconds in arrivals:
        begun = bisect_left(starts, offset)
        last_end = edits[begun - 1][1] if begun else 0
        moved.append((max(offset, last_end) + growth[begun], seconds))
    return moved
