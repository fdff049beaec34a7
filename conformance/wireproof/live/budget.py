"""Cost control. Every attempt reserves its worst case here before it is sent."""

import asyncio
import math
import time
from typing import NamedTuple, NoReturn

from wireproof.config import Settings
from wireproof.errors import IncompleteError
from wireproof.live.usage import UsageStore

POLL_INTERVAL = 0.1  # seconds between checks that the run goes on, during a wait


class BudgetSpentError(IncompleteError):
    """A limit that the user set has been reached."""


class Cost(NamedTuple):
    requests: int = 1
    tokens: int = 0


class Budget:
    """Limits on requests, output tokens and time. Once the run is stopped, nothing more is sent."""

    def __init__(self, settings: Settings, store: UsageStore) -> None:
        self._settings = settings
        self._store = store
        self._deadline = time.monotonic() + (settings.max_seconds or math.inf)
        self._stopped: IncompleteError | None = None
        self._unsettled = 0  # this process's reservations

    @property
    def limits_tokens(self) -> bool:
        return self._settings.max_output_tokens is not None

    @property
    def tokens_left(self) -> float:
        with self._store() as usage:
            return (self._settings.max_output_tokens or math.inf) - usage.tokens

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def stop(self, reason: IncompleteError) -> NoReturn:
        """End the run. The first reason is the one that is kept and raised."""
        self._stopped = self._stopped or reason
        with self._store() as usage:
            usage.stopped = usage.stopped or str(self._stopped)
        raise self._stopped

    def check(self, seconds: float = 0) -> None:
        """Raise if the run has been stopped, or has less than this time left."""
        with self._store() as usage:
            if usage.stopped:
                raise self._stopped or IncompleteError(usage.stopped)
        if seconds >= self.seconds_left:
            self.stop(BudgetSpentError(f"the budget of {self._settings.max_seconds:g} s is spent"))

    async def reserve(self, cost: Cost) -> None:
        """Set a cost aside. If it does not fit, requests in flight may yet give back enough."""
        self.check()
        while limit := self._try_to_reserve(cost):
            if not self._unsettled:
                self.stop(BudgetSpentError(f"the budget of {limit} is spent"))
            await self.sleep(POLL_INTERVAL / 10)
        self._unsettled += 1

    def _try_to_reserve(self, cost: Cost) -> str:
        """Returns the limit that leaves no room for the cost, or "" once it is reserved."""
        most_requests, most_tokens = self._settings.max_requests, self._settings.max_output_tokens
        with self._store() as usage:
            if usage.requests + cost.requests > (most_requests or math.inf):
                return f"{most_requests} requests"
            if usage.tokens + cost.tokens > (most_tokens or math.inf):
                return f"{most_tokens} output tokens"
            usage.requests += cost.requests
            usage.tokens += cost.tokens
        return ""

    def settle(self, reserved: Cost, spent: Cost) -> None:
        self._unsettled -= 1
        with self._store() as usage:
            usage.requests += spent.requests - reserved.requests
            usage.tokens += spent.tokens - reserved.tokens

    async def sleep(self, seconds: float) -> None:
        """Wait, unless the run stops first or its time would run out."""
        self.check(seconds)
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            await asyncio.sleep(min(left, POLL_INTERVAL))
            self.check()
