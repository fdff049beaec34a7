"""Good manners: how fast the rate-limit headers let requests go, and how long a refusal asks us to wait."""

import math
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from msgspec import Struct

from wireproof.reply import Reply
from wireproof.wire.values import as_text

LONGEST_WINDOW = 120
REMEMBERED = 4096  # requests
_UNITS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001, "": 1}


def duration(text: str) -> float | None:
    """Seconds from `12`, `1.5s`, `20ms` or `6m0s`."""
    if not re.fullmatch(r"\d{1,15}(\.\d+)?|(\d{1,15}(\.\d+)?(ms|[hms]))+", text := text.strip(), re.ASCII):
        return None
    return sum(float(count) * _UNITS[unit] for count, unit in re.findall(r"([\d.]+)(ms|[hms]|)", text))


def advised_wait(reply: Reply) -> float | None:
    """How long a refusal asks us to wait, by Retry-After or by the contract's own hints."""
    headers = reply.headers
    if (wait := duration(headers.get("retry-after", ""))) is not None:
        return wait
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0)
    reset = duration(headers.get("x-ratelimit-reset-requests", "")) or 0
    if (
        reply.status == 429
        and 0 < reset <= LONGEST_WINDOW
        and headers.get("x-ratelimit-remaining-requests", "0") == "0"
    ):
        return reset + 0.5
    if reply.status == 529:
        message = as_text(reply.error.get("message"))
        found = re.search(r"(\d+(?:\.\d+)?) ?(?:초|s\b|sec)", message) or re.search(r"(?<![\w.-])(\d\d?)\b", message)
        return float(found[1]) if found else None
    return None


class Window(Struct):
    """A lower bound on the requests that one model's rate limit still allows, counting those in flight."""

    requests: dict[float, float] = {}  # when each was sent, and when it finished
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
        return (self.allowance or 0) > 2

    @property
    def is_idle(self) -> bool:
        return math.inf not in self.requests.values()

    def pause(self, seconds: float) -> None:
        self.paused_until = max(self.paused_until, time.monotonic() + seconds)

    def wait(self) -> float:
        """The seconds until another request may go."""
        now = time.monotonic()
        if self.allowance is not None and self.allowance <= 0 and self.trusted:
            if now < self.resets:
                return self.resets - now
            # A sliding window frees only the requests that have aged out of it.
            recent = [sent for sent in self.requests if sent > now - self.length]
            self.allowance = max(1, self.limit - len(recent))
            self.refilled, self.resets = now, min(recent, default=now) + self.length
        return self.paused_until - now

    def take(self) -> float:
        """Count a request that goes now. The time that this gives is its name."""
        if self.allowance is not None:
            self.allowance -= 1
        if len(self.requests) >= REMEMBERED:
            del self.requests[next(iter(self.requests))]
        sent = max(time.monotonic(), next(reversed(self.requests), 0) + 1e-6)  # some clocks are coarse
        self.requests[sent] = math.inf
        return sent

    def finish(self, sent: float) -> None:
        self.requests[sent] = time.monotonic()

    def learn(self, sent: float, reply: Reply) -> None:
        limit, remaining, reset = (
            duration(reply.headers.get(f"x-ratelimit-{name}-requests", "")) for name in ("limit", "remaining", "reset")
        )
        if remaining is None or not limit or sent < self.refilled or (reset or 0) > LONGEST_WINDOW:
            return
        reset = 60 if reset is None else reset
        is_ours = sum(other > sent - reset for other in self.requests) >= limit / 4
        if self.refilled and not remaining and reply.ok and not is_ours:
            self.trusted = False  # still "none left" after a full wait: from now on only a 429 slows us
        overlapping = sum(finished > sent for finished in self.requests.values()) - 1
        self.allowance = min(int(remaining), max(self.allowance or 0, int(remaining) - overlapping))
        self.limit, self.length = int(limit), max(self.length, reset + 1)
        head = reply.exchange.timing.headers if reply.exchange.timing else 0
        self.resets = sent + head + reset + 1  # the header may be rounded down
