"""Cost control. Every attempt reserves its worst case here before it is sent."""

import asyncio
import math
import time
from typing import NoReturn

from wireproof.config import Settings
from wireproof.conversation import NO_CAP
from wireproof.errors import IncompleteError
from wireproof.live.accounts import Books
from wireproof.protocols import PROTOCOLS
from wireproof.protocols.base import path_of
from wireproof.wire.exchange import Request
from wireproof.wire.values import as_dict, as_int, parse_json

UNCAPPED = 64  # tokens reserved for the few probes that a one-word task and stop sequences bound, not a cap


class BudgetSpentError(IncompleteError):
    """A limit that the user set has been reached."""


def worst_case(fields: object) -> int:
    """The output tokens that a chat request could cost."""
    request = as_dict(fields)
    cap = as_int(request.get("max_tokens", request.get("max_completion_tokens", request.get("max_output_tokens")))) or 0
    return (cap if 0 < cap < NO_CAP else UNCAPPED) * max(as_int(request.get("n")) or 1, 1)


def reservation(request: Request) -> int:
    """The output tokens to set aside for any request. Only chat has output."""
    is_chat = any(path_of(request.url).endswith(protocol.path) for protocol in PROTOCOLS.values())
    return worst_case(parse_json(request.body or b"")[0]) if is_chat else 0


class Budget:
    """Limits on requests, output tokens and time. Once the run is stopped, nothing more is sent."""

    def __init__(self, settings: Settings, books: Books) -> None:
        self._settings, self._books = settings, books
        self._deadline = time.monotonic() + (settings.max_seconds or math.inf)
        self._stopped: IncompleteError | None = None

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def stop(self, reason: IncompleteError) -> NoReturn:
        self._stopped = self._stopped or reason
        with self._books() as accounts:
            accounts.stopped = accounts.stopped or str(self._stopped)
        raise self._stopped

    def check(self, seconds: float = 0) -> None:
        with self._books() as accounts:
            if accounts.stopped:
                raise self._stopped or IncompleteError(accounts.stopped)
        if seconds >= self.seconds_left:
            self.stop(BudgetSpentError(f"the budget of {self._settings.max_seconds:g} s is spent"))

    def reserve(self, tokens: int) -> None:
        self.check()
        most_requests, most_tokens = self._settings.max_requests, self._settings.max_output_tokens
        with self._books() as accounts:
            if accounts.requests >= (most_requests or math.inf):
                limit = f"{most_requests} requests"
            elif accounts.tokens + tokens > (most_tokens or math.inf):
                limit = f"{most_tokens} output tokens"
            else:
                accounts.requests += 1
                accounts.tokens += tokens
                return
        self.stop(BudgetSpentError(f"the budget of {limit} is spent"))

    def settle(self, reserved: int, spent: int) -> None:
        with self._books() as accounts:
            accounts.tokens += spent - reserved

    async def sleep(self, seconds: float) -> None:
        """Wait, unless the run stops first or its time would run out."""
        self.check(seconds)
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            await asyncio.sleep(min(left, 0.1))
            self.check()
