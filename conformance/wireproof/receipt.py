"""Square1's quota figures as plain values: the `wellspring` receipt, and the headers that repeat it."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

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
