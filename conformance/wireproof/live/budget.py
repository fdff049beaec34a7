"""Cost control. Every attempt reserves its worst case here before it is sent."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from wireproof.chat import NO_CAP, as_dict, as_int, parse_json
from wireproof.config import Settings
from wireproof.errors import IncompleteError
from wireproof.exchange import Request

UNCAPPED = 64  # tokens reserved for the few probes that a one-word task and stop sequences bound, not a cap


class BudgetSpentError(IncompleteError):
    """A limit that the user set has been reached."""


def worst_case(fields: object) -> int:
    """The output tokens that a chat request could cost."""
    request = as_dict(fields)
    cap = as_int(request.get("max_tokens", request.get("max_completion_tokens"))) or 0
    return (cap if 0 < cap < NO_CAP else UNCAPPED) * max(as_int(request.get("n")) or 1, 1)


def reservation(request: Request) -> int:
    """The output tokens to set aside for any request. Only chat has output."""
    is_chat = request.url.partition("?")[0].endswith("/chat/completions")
    return worst_case(parse_json(request.body or b"")[0]) if is_chat else 0


class Budget:
    """Limits on requests, output tokens and time. Once the run is stopped, nothing more is sent."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._deadline = time.monotonic() + (settings.max_seconds or math.inf)
        self._stopping = asyncio.Event()
        self.stopped: IncompleteError | None = None
        self.requests = self.tokens = 0
        self.announce: Callable[[str], None] = lambda text: None  # for a wait long enough to wonder at

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def stop(self, reason: IncompleteError) -> NoReturn:
        self.stopped = self.stopped or reason
        self._stopping.set()
        raise self.stopped

    def check(self, seconds: float = 0) -> None:
        if self.stopped:
            raise self.stopped
        if seconds >= self.seconds_left:
            self.stop(BudgetSpentError(f"the budget of {self._settings.max_seconds:g} s is spent"))

    def reserve(self, tokens: int) -> None:
        self.check()
        if self.requests >= (self._settings.max_requests or math.inf):
            self.stop(BudgetSpentError(f"the budget of {self._settings.max_requests} requests is spent"))
        if self.tokens + tokens > (self._settings.max_output_tokens or math.inf):
            self.stop(BudgetSpentError(f"the budget of {self._settings.max_output_tokens} output tokens is spent"))
        self.requests += 1
        self.tokens += tokens

    def settle(self, reserved: int, spent: int) -> None:
        self.tokens += spent - reserved

    async def sleep(self, seconds: float) -> None:
        """Wait, unless the run stops first or its time would run out."""
        self.check(seconds)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
        self.check()
