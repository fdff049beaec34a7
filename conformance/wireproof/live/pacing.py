"""How fast the rate-limit headers let requests go."""

import math
import time

from msgspec import Struct

from wireproof.live.waits import LONGEST_WINDOW, rate_limit
from wireproof.reply import Reply

REMEMBERED_REQUESTS = 4096
USUAL_WINDOW = 60  # seconds, where no header gives the reset
ROUNDING = 1  # seconds by which a reset header may fall short
HEADROOM = 2  # requests left, above which a 429 cannot be from the rate limit
OWN_SHARE = 1 / 4  # of a limit; if we sent this much of it, we may well have used it up
CLOCK_STEP = 1e-6  # keeps two sending times apart on a coarse clock
IN_FLIGHT = math.inf


class Window(Struct):
    """A lower bound on the requests that one model's rate limit still allows, counting those in flight."""

    requests: dict[float, float] = {}  # when each finished, by when it was sent
    allowance: int | None = None  # None until the headers say
    limit: int = 0
    length: float = 0
    resets: float = 0
    refilled: float = 0
    paused_until: float = 0
    trusted: bool = True

    @property
    def has_headroom(self) -> bool:
        """Whether the headers say that the rate limit is not near."""
        return (self.allowance or 0) > HEADROOM

    @property
    def is_idle(self) -> bool:
        return IN_FLIGHT not in self.requests.values()

    def pause(self, seconds: float) -> None:
        self.paused_until = max(self.paused_until, time.monotonic() + seconds)

    def wait(self) -> float:
        """The seconds until another request may go."""
        now = time.monotonic()
        if self.allowance is not None and self.allowance <= 0 and self.trusted:
            if now < self.resets:
                return self.resets - now
            self._refill(now)
        return self.paused_until - now

    def _refill(self, now: float) -> None:
        """A sliding window frees only the requests that have aged out of it."""
        recent = [sent for sent in self.requests if sent > now - self.length]
        self.allowance = max(1, self.limit - len(recent))
        self.refilled = now
        self.resets = min(recent, default=now) + self.length

    def start(self) -> float:
        """Count a request that is sent now. Returns its sending time, which identifies it to `finish`."""
        if self.allowance is not None:
            self.allowance -= 1
        if len(self.requests) >= REMEMBERED_REQUESTS:
            del self.requests[next(iter(self.requests))]
        latest = next(reversed(self.requests), 0)
        sent = max(time.monotonic(), latest + CLOCK_STEP)
        self.requests[sent] = IN_FLIGHT
        return sent

    def finish(self, sent: float) -> None:
        self.requests[sent] = time.monotonic()

    def read_headers(self, sent: float, reply: Reply) -> None:
        """Update the allowance from the reply to the request that was sent at this time."""
        limit = rate_limit(reply.headers, "limit", "requests")
        remaining = rate_limit(reply.headers, "remaining", "requests")
        reset = rate_limit(reply.headers, "reset", "requests")
        if reset is None:
            reset = USUAL_WINDOW
        if remaining is None or not limit or sent < self.refilled or reset > LONGEST_WINDOW:
            return
        if self.refilled and not remaining and reply.ok and not self._may_have_used(limit, since=sent - reset):
            self.trusted = False  # still "none left" after a full wait, so from now on only a 429 slows us
        overlapping = sum(finished > sent for finished in self.requests.values()) - 1
        self.allowance = min(int(remaining), max(self.allowance or 0, int(remaining) - overlapping))
        self.limit = int(limit)
        self.length = max(self.length, reset + ROUNDING)
        headers_came = reply.exchange.timing.headers if reply.exchange.timing else 0
        self.resets = sent + headers_came + reset + ROUNDING

    def _may_have_used(self, limit: float, since: float) -> bool:
        return sum(sent > since for sent in self.requests) >= limit * OWN_SHARE
