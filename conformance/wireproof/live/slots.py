"""How many requests are in flight, and whose turn is next."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Literal

Lane = Literal["alone", "refusal", "completion"]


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
