"""What the requests of one run share, and the one path by which any of them is sent."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import httpx
from msgspec.structs import replace

from wireproof.config import Settings
from wireproof.contract import Contracts
from wireproof.errors import IncompleteError
from wireproof.live import transport
from wireproof.live.accounts import Books
from wireproof.live.budget import Budget, reservation
from wireproof.live.pacing import advised_wait
from wireproof.live.slots import Slots
from wireproof.live.target import Target
from wireproof.reply import Reply
from wireproof.rules import Outcomes
from wireproof.wire.exchange import Exchange, Intent, Request
from wireproof.wire.values import as_text


@dataclass(frozen=True)
class SendOptions:
    """How a request departs from the usual: sent in turn, paced, and retried."""

    retry: bool = True
    paced: bool = True
    abandon: bool = False
    slot: bool = True  # whether it waits for, and holds, one of the concurrent slots
    stall: float = 0  # extra seconds that it is meant to take


USUAL, ONCE = SendOptions(), SendOptions(retry=False)


@dataclass(repr=False)
class Session:
    settings: Settings
    contracts: Contracts
    target: Target
    client: httpx.AsyncClient
    observe: Callable[[Exchange], Outcomes]  # stores and judges each exchange as it arrives
    books: Books
    announce: Callable[[str], None] = lambda text: None  # for a wait long enough to wonder at
    upstream_sides: Callable[[Request], Awaitable[tuple[Exchange, ...]]] | None = None
    shrunk: dict[str, Exchange] = field(default_factory=dict)  # by rule: a failing drawn request, made small
    timeouts: int = 0

    def __post_init__(self) -> None:
        self.budget = Budget(self.settings, self.books)
        self.slots = Slots(self.settings.concurrency)
        self._announced, self._lingered = False, 0

    @property
    def patience(self) -> float:
        """The seconds that one request may spend waiting to be retried."""
        return min(80, 10 * self.settings.timeout)

    async def _take_turn(self, model: str, paced: bool) -> tuple[str, float]:
        """Wait until a model's rate limit has room, and count one request against it."""
        while True:
            with self.books() as accounts:
                model = model or next(reversed(accounts.windows), "")  # the model list may count against a limit too
                window = accounts.window(model)
                if not paced or (wait := window.wait()) <= 0:
                    self._announced = False
                    return model, window.take()
            if wait > 3 and window.is_idle and not self._announced:
                self._announced = True
                self.announce(f"Waiting {wait:.0f} s for the rate limit")
            await self.budget.sleep(min(wait, 0.1))  # an answer in flight may bring better news

    async def _perform(self, request: Request, options: SendOptions, tokens: int) -> Exchange:
        timeout = min(self.settings.timeout + options.stall, self.budget.seconds_left)
        grace = transport.GRACE if self._lingered < 3 else 0.1  # by then it is known that streams stay open
        exchange = await transport.perform(
            self.client, request, timeout, tokens=tokens, abandon=options.abandon, grace=grace
        )
        self._lingered += exchange.ending == "lingered"
        return replace(exchange, upstream=await self.upstream_sides(request)) if self.upstream_sides else exchange

    async def attempt(self, request: Request, intent: Intent, options: SendOptions) -> tuple[Reply, Outcomes]:
        """Pace, reserve, send, redact, store and judge."""
        model, sent = await self._take_turn(intent.model, options.paced)
        reserved = reservation(request)
        self.budget.reserve(reserved)
        exchange = await self._perform(request, options, reserved)
        is_cut_by_budget = exchange.ending == "timeout" and self.budget.seconds_left < 0.05
        intent = replace(intent, dispensable=True) if is_cut_by_budget else intent
        reply = Reply(self.target.redactor.scrub(replace(exchange, intent=intent)))
        with self.books() as accounts:
            accounts.window(model).finish(sent)
            if reply.model == model and reply.status != 401:  # other models and keys have windows of their own
                accounts.learn(model, sent, reply)
        self.budget.settle(reserved, 0 if reply.refused else reply.output_tokens or reserved)
        outcomes = self.observe(reply.exchange)
        if is_cut_by_budget:
            self.budget.check(math.inf)
        if (
            reply.code in self.contracts[intent.protocol].profile.exhausted
            and intent.kind != "scripted"
            and not intent.other_model
        ):
            quota = f"the quota for {intent.model}" if intent.model else "the quota"
            self.budget.stop(IncompleteError(f"{quota} is spent ({reply.code}){_reset_time(reply)}"))
        return reply, outcomes


def _reset_time(reply: Reply) -> str:
    if moment := as_text(reply.error.get("resets_at")):
        return f"; it resets at {moment[:40]}"
    return f"; it resets in {wait:.0f} s" if (wait := advised_wait(reply)) else ""
