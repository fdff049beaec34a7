"""Square1's quota figures as plain values: the `wellspring` receipt, and the headers that repeat it."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from wireproof.contract.headers import NUMBERS
from wireproof.reply import Reply
from wireproof.wire.values import as_dict

POOLS = ("session", "weekly")
PERCENT_HEADERS = {pool: (f"x-{pool}-used-pct", f"x-{pool}-remaining-pct") for pool in POOLS}
Whole = Annotated[int, Meta(ge=-(1 << 62), le=1 << 62)]


class Pool(Struct, gc=False):
    used_pct: Whole | float
    remaining_pct: Whole | float
    resets_in_seconds: Whole | float
    resets_at: Annotated[datetime, Meta(tz=True)] | None = None
    request_pct: float | None = None


class Rpm(Struct, gc=False):
    limit: Whole | float
    remaining: Whole | float


class Wellspring(Struct, gc=False):
    session: Pool
    weekly: Pool
    rpm: Rpm

    @property
    def pools(self) -> tuple[tuple[str, Pool], ...]:
        return ("session", self.session), ("weekly", self.weekly)


def read_receipt(block: Any) -> Wellspring | None:
    """None if it is malformed, which is the schema's to report."""
    try:
        return msgspec.convert(block, Wellspring)
    except msgspec.ValidationError:
        return None


def has_receipt(reply: Reply) -> bool:
    return reply.body.rfind(b'"wellspring"') >= 0  # it comes last


def find_receipt(reply: Reply) -> tuple[Any, int]:
    """The last `wellspring` block of a response, with its frame, or (None, 0)."""
    if not reply.stream:
        return as_dict(reply.json).get("wellspring"), 0
    if has_receipt(reply):
        for frame in reversed(reply.stream.events):
            if (block := as_dict(frame.value).get("wellspring")) is not None:
                return block, frame.number
    return None, 0


def quota_figures(reply: Reply) -> list[tuple[str, float, float]]:
    """Each pool's name, use and seconds to its reset. A stream's headers are estimates, so they do not count."""
    figures: list[tuple[str, float | None, float | None]]
    if receipt := read_receipt(find_receipt(reply)[0]):
        figures = [(name, pool.used_pct, pool.resets_in_seconds) for name, pool in receipt.pools]
    else:
        sent = {} if reply.stream else reply.headers
        figures = [
            (name, NUMBERS[sent.get(f"x-{name}-used-pct")], NUMBERS[sent.get(f"x-{name}-reset")]) for name in POOLS
        ]
    return [(name, float(used), reset) for name, used, reset in figures if used is not None and reset]
