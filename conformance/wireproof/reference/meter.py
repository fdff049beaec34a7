"""Square1's quota: two token pools and a window of requests, as headers and as a receipt."""

import math
import secrets
import time
from datetime import UTC, datetime

from wireproof.wire.exchange import Headers, Json

_POOLS = {"session": (5 * 3600, 0.002), "weekly": (7 * 86400, 0.0002)}  # seconds, and percent for a token


class Meter:
    def __init__(self, rpm: int, window: float) -> None:
        self._rpm, self._window = rpm, window
        self._opened = self._window_opened = time.time()
        self._requests = self._tokens = 0

    def admit(self) -> bool:
        """Count one request, and say whether the window has room for it."""
        if time.time() - self._window_opened >= self._window:
            self._window_opened, self._requests = time.time(), 0
        self._requests += 1
        return self._requests <= self._rpm

    def charge(self, tokens: int) -> Json:
        """Take tokens from both pools, and give the receipt."""
        self._tokens += tokens
        receipt: Json = {"request_id": secrets.token_hex(12)}
        for name, (length, price) in _POOLS.items():
            used, resets = min(round(self._tokens * price, 2), 100), int(self._opened) + length
            receipt[name] = {
                "request_pct": round(tokens * price, 2),
                "used_pct": used,
                "remaining_pct": round(100 - used, 2),
                "resets_at": datetime.fromtimestamp(resets, UTC).isoformat(),
                "resets_in_seconds": max(resets - int(time.time()), 0),
            }
        return receipt | {"rpm": {"limit": self._rpm, "remaining": max(self._rpm - self._requests, 0)}}

    def rate_headers(self) -> Headers:
        return {
            "x-ratelimit-limit-requests": str(self._rpm),
            "x-ratelimit-remaining-requests": str(max(self._rpm - self._requests, 0)),
            "x-ratelimit-reset-requests": str(math.ceil(self._window_opened + self._window - time.time())),
        }


def pool_headers(receipt: Json) -> Headers:
    fields = {"used-pct": "used_pct", "remaining-pct": "remaining_pct", "reset": "resets_in_seconds"}
    return {f"x-{pool}-{name}": str(receipt[pool][key]) for pool in _POOLS for name, key in fields.items()}
