"""Good manners: how many requests are in flight, and how fast the rate-limit headers let them go."""

import asyncio
import math
import re
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal

from wireproof.chat import as_text
from wireproof.live.budget import Budget
from wireproof.reply import Reply

Lane = Literal["alone", "refusal", "completion"]
LONGEST_WINDOW = 120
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


class Slots:
    """Bounds the requests in flight. Refusals take turns with completions, whose headers inform the pacer."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._running = self._refusals_in_a_row = 0
        self._alone = False
        self._waiting: dict[Lane, deque[asyncio.Future[None]]] = {
            "alone": deque(),
            "refusal": deque(),
            "completion": deque(),
        }

    def narrow(self) -> None:
        self._limit = max(1, min(self._limit, self._running + 1) / 2)

    def widen(self) -> None:
        self._limit = min(self._most, self._limit + 0.25 / self._limit)

    @asynccontextmanager
    async def take(self, lane: Lane) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        self._waiting[lane].append(turn)
        self._admit()
        try:
            await turn
            yield
        finally:
            if turn.cancelled():
                with suppress(ValueError):
                    self._waiting[lane].remove(turn)
            else:
                self._running -= 1
                self._alone = False
            self._admit()

    def _admit(self) -> None:
        alone, refusals, completions = self._waiting.values()
        while not self._alone and self._running < (1 if alone else int(self._limit)):
            queue = alone or (refusals if self._refusals_in_a_row < 3 else completions) or refusals or completions
            if not queue:
                return
            if not (turn := queue.popleft()).done():
                self._refusals_in_a_row = self._refusals_in_a_row + 1 if queue is refusals else 0
                self._alone = queue is alone
                self._running += 1
                turn.set_result(None)


@dataclass
class Ticket:
    sent: float
    finished: float = math.inf


class Pacer:
    """Keeps a lower bound on the requests that the window still allows, counting those in flight."""

    def __init__(self, budget: Budget, peers: int) -> None:
        self._budget, self._peers = budget, peers
        self._tickets: deque[Ticket] = deque(maxlen=4096)
        self._allowance: int | None = None  # None until the headers say
        self._limit = 0
        self._window = self._resets = self._refilled = self._paused_until = 0.0
        self._trusted, self._announced = True, False

    @property
    def has_headroom(self) -> bool:
        """Whether the headers say that the rate limit is not near."""
        return (self._allowance or 0) > 2

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    async def admit(self, *, paced: bool = True) -> Ticket:
        while paced and (wait := self._wait()) > 0:
            if wait > 3 and not self._announced and all(ticket.finished < math.inf for ticket in self._tickets):
                self._announced = True
                self._budget.announce(f"Waiting {wait:.0f} s for the rate limit")
            await self._budget.sleep(min(wait, 0.1))  # an answer in flight may bring better news
        self._announced = False
        if self._allowance is not None:
            self._allowance -= 1
        self._tickets.append(ticket := Ticket(time.monotonic()))
        return ticket

    def _wait(self) -> float:
        now = time.monotonic()
        if self._allowance is not None and self._allowance <= 0 and self._trusted:
            if now < self._resets:
                return self._resets - now
            # A sliding window frees only the requests that have aged out of it.
            recent = [ticket.sent for ticket in self._tickets if ticket.sent > now - self._window]
            self._allowance = max(1, self._limit - len(recent))
            self._refilled, self._resets = now, min(recent, default=now) + self._window
        return self._paused_until - now

    def learn(self, ticket: Ticket, reply: Reply) -> None:
        ticket.finished = time.monotonic()
        limit, remaining, reset = (
            duration(reply.headers.get(f"x-ratelimit-{name}-requests", "")) for name in ("limit", "remaining", "reset")
        )
        if remaining is None or not limit or ticket.sent < self._refilled or (reset or 0) > LONGEST_WINDOW:
            return
        reset = 60 if reset is None else reset
        if (
            self._refilled
            and not remaining
            and reply.ok
            and sum(t.sent > ticket.sent - reset for t in self._tickets) < limit / 4
        ):
            self._trusted = False  # still "none left" after a full wait: from now on only a 429 slows us
        overlapping = sum(other.finished > ticket.sent for other in self._tickets) - 1
        # Peers' requests in flight are unknown, so each takes only its share of what was left.
        mine = int(remaining) if self._peers == 1 else int(remaining) // (2 * self._peers)
        self._allowance = min(mine, max(self._allowance or 0, mine - overlapping))
        self._limit, self._window = int(limit) // self._peers, max(self._window, reset + 1)
        head = reply.exchange.timing.headers if reply.exchange.timing else 0
        self._resets = ticket.sent + head + reset + 1  # the header may be rounded down
