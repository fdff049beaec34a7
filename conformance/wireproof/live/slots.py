"""How many requests are in flight, and whose turn is next."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Literal, get_args

Lane = Literal["alone", "refusal", "completion"]

MOST_REFUSALS_IN_A_ROW = 3  # before a completion goes, since only its headers inform the pacer
WIDENING = 0.25  # slots regained for each full round of successes


class Slots:
    """Bounds the requests in flight. The bound is halved under overload, and grows back slowly."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._running = 0
        self._refusals_in_a_row = 0
        self._is_held_alone = False
        self._waiting: dict[Lane, deque[asyncio.Future[None]]] = {lane: deque() for lane in get_args(Lane)}

    def narrow(self) -> None:
        self._limit = max(1, min(self._limit, self._running + 1) / 2)

    def widen(self) -> None:
        self._limit = min(self._most, self._limit + WIDENING / self._limit)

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
                self._is_held_alone = False
            self._admit()

    def _admit(self) -> None:
        while lane := self._next_lane():
            turn = self._waiting[lane].popleft()
            if turn.done():  # it was cancelled while it waited
                continue
            self._refusals_in_a_row = self._refusals_in_a_row + 1 if lane == "refusal" else 0
            self._is_held_alone = lane == "alone"
            self._running += 1
            turn.set_result(None)

    def _next_lane(self) -> Lane | None:
        """The lane whose first request may go now, if any may."""
        if self._waiting["alone"]:
            return None if self._running else "alone"
        if self._is_held_alone or self._running >= int(self._limit):
            return None
        is_refusals_turn = self._refusals_in_a_row < MOST_REFUSALS_IN_A_ROW
        order: tuple[Lane, Lane] = ("refusal", "completion") if is_refusals_turn else ("completion", "refusal")
        return next((lane for lane in order if self._waiting[lane]), None)
