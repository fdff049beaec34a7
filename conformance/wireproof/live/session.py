"""What the requests of one run share, and the one path by which any of them is sent."""

import asyncio
import math
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import httpx
from msgspec import Struct
from msgspec.structs import replace

from wireproof.config import Settings
from wireproof.contract import Contracts
from wireproof.errors import IncompleteError
from wireproof.live import cleanup, transport
from wireproof.live.budget import POLL_INTERVAL, Budget, Cost
from wireproof.live.slots import Slots
from wireproof.live.target import Target
from wireproof.live.usage import UsageStore
from wireproof.protocols import PROTOCOLS
from wireproof.reply import Reply
from wireproof.rules import Outcomes
from wireproof.rules.common.answers import Excused
from wireproof.wire.exchange import Exchange, Intent, Request

Judged = tuple[Reply, Outcomes]
# Why a refusal of a valid request is no fault of the gateway's.
Excuse = Literal["unsupported by the model", "the cap ran out"]

LONGEST_PATIENCE = 80  # seconds
PATIENCE_IN_TIMEOUTS = 10
WAIT_WORTH_ANNOUNCING = 3  # seconds
MOST_LINGERING = 3  # streams that stay open after their end, before we stop waiting for that
SHORT_GRACE = 0.1  # seconds
NO_TIME_LEFT = 0.05  # seconds of the budget
CLEANUP_TIMEOUT = 5  # seconds
MOST_FAILED_DELETIONS = 3
GONE = (404, 410)


@dataclass(frozen=True)
class SendOptions:
    """How a request departs from the usual: sent in turn, paced, and retried."""

    retry: bool = True
    paced: bool = True
    abandon: bool = False  # hang up as soon as the model has begun to write
    slot: bool = True  # whether it waits for, and holds, one of the concurrent slots
    is_likely_refused: bool = False  # it waits with the invalid requests, which are soon over
    stall: float = 0  # extra seconds that it is meant to take
    timeout: float = math.inf  # seconds, if it deserves less than the run's timeout
    spare_tokens: int = 0  # reserved beyond its cap, for a request that tests whether caps hold
    hang_up_after: int | None = None  # for a stream whose cap must be large: only this many tokens are reserved
    rewrite: Callable[[bytes], bytes] | None = None  # changes the encoded body in a way that JSON values cannot


USUAL, ONCE = SendOptions(), SendOptions(retry=False)


class Allowance(Struct, frozen=True):
    """The output that one request may cost."""

    tokens: int = 0  # reserved before it is sent
    hang_up_after: int | None = None  # tokens of a stream

    def plus(self, tokens: int) -> "Allowance":
        return Allowance(self.tokens + tokens, self.hang_up_after and self.hang_up_after + tokens)


class Outgoing(Struct, frozen=True):
    """A request that is ready to be sent."""

    request: Request
    intent: Intent
    options: SendOptions = USUAL
    allowance: Allowance = Allowance()
    review: Callable[[Reply], Excuse | None] | None = None  # sees each reply before it is stored


@dataclass(repr=False)
class Session:
    settings: Settings
    contracts: Contracts
    target: Target
    client: httpx.AsyncClient
    observe: Callable[[Exchange], Outcomes]  # stores and judges each exchange as it arrives
    usage: UsageStore
    announce: Callable[[str], None] | None = None  # tells the user of a long wait
    upstream_sides: Callable[[Request], Awaitable[tuple[Exchange, ...]]] | None = None
    shrunk: dict[str, Exchange] = field(default_factory=dict)  # by rule: a failing drawn request, made small
    endless: int = 0  # requests that never ended
    leftovers: dict[str, Outgoing] = field(default_factory=dict)  # by URL: the request that deletes each
    failed_under_load: dict[tuple[str, str], Outgoing] = field(default_factory=dict)  # by protocol and rule
    recovered: list[Outgoing] = field(default_factory=list)  # requests that made the gateway fail, and then worked
    reserved: Counter[tuple[str, str]] = field(default_factory=Counter)  # tokens, by protocol and case
    failed_alone: set[tuple[str, str]] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.budget = Budget(self.settings, self.usage)
        self.slots = Slots(self.settings.concurrency)
        self.one_at_a_time = asyncio.Lock()  # for second samples that must not overlap
        self._has_announced = False
        self._lingered = 0
        self._started = 0  # attempts
        self._in_flight = 0

    @property
    def patience(self) -> float:
        """The seconds that one request may spend waiting to be retried."""
        return min(LONGEST_PATIENCE, PATIENCE_IN_TIMEOUTS * self.settings.timeout)

    async def attempt(self, outgoing: Outgoing) -> Judged:
        """Reserve, pace, send, redact, store and judge."""
        may_leave_something = outgoing.allowance.tokens and outgoing.intent.protocol in cleanup.FINDERS
        reserved = Cost(2 if may_leave_something else 1, outgoing.allowance.tokens)  # its deletion is a request too
        await self.budget.reserve(reserved)
        self.reserved[outgoing.intent.protocol, outgoing.intent.case] += reserved.tokens
        spent = reserved
        try:
            exchange, was_alone = await self._perform(outgoing)
            is_cut_by_budget = exchange.ending == "timeout" and self.budget.seconds_left < NO_TIME_LEFT
            intent = replace(outgoing.intent, dispensable=True) if is_cut_by_budget else outgoing.intent
            reply, excuse = self._read(replace(exchange, intent=intent), outgoing)
            spent = Cost(2 if self._note_leftover(reply, outgoing) else 1, _tokens_spent(reply, excuse, reserved))
        finally:
            self.budget.settle(reserved, spent)
        outcomes = self.observe(reply.exchange)
        self._note_failures(reply, outcomes, outgoing, was_alone=was_alone)
        if is_cut_by_budget:
            self.budget.check(math.inf)
        if self.budget.limits_tokens and spent.tokens > reserved.tokens:
            self.budget.stop(overspent(spent.tokens, reply.options.cap or reserved.tokens))
        return _as_received(reply, exchange), outcomes

    async def clean_up(self) -> None:
        """Delete what the run stored, while that works. These requests were reserved, so no stop holds them."""
        limits = transport.Limits(min(self.settings.timeout, CLEANUP_TIMEOUT))
        failures = 0
        while self.leftovers and failures < MOST_FAILED_DELETIONS:
            _, outgoing = self.leftovers.popitem()
            protocol = PROTOCOLS[outgoing.intent.protocol]
            exchange = await transport.perform(self.client, outgoing.request, protocol, limits)
            reply, _ = self._read(replace(exchange, intent=outgoing.intent), outgoing)
            self.observe(reply.exchange)
            is_already_gone = reply.status in GONE and bool(reply.error)
            has_no_such_route = reply.refused and not (reply.failure or is_already_gone)
            if has_no_such_route or reply.timed_out:
                return
            failures += bool(reply.failure)

    async def _take_turn(self, model: str, *, paced: bool) -> tuple[str, float]:
        """Wait until a rate limit has room for one request. Returns the limit's model, and the sending time."""
        while True:
            with self.usage() as usage:
                model = model or next(reversed(usage.windows), "")  # the model list may count against a limit too
                window = usage.window(model)
                wait = window.wait() if paced else 0
                if wait <= 0:
                    self._has_announced = False
                    return model, window.start()
            if self.announce and wait > WAIT_WORTH_ANNOUNCING and window.is_idle and not self._has_announced:
                self._has_announced = True
                self.announce(f"Waiting {wait:.0f} s for the rate limit")
            await self.budget.sleep(min(wait, POLL_INTERVAL))  # an answer in flight may raise the allowance

    def _limits(self, outgoing: Outgoing) -> transport.Limits:
        options = outgoing.options
        return transport.Limits(
            timeout=min(self.settings.timeout + options.stall, options.timeout, self.budget.seconds_left),
            tokens=outgoing.allowance.tokens,
            hang_up_after=0 if options.abandon else outgoing.allowance.hang_up_after,
            grace=transport.GRACE if self._lingered < MOST_LINGERING else SHORT_GRACE,
        )

    async def _perform(self, outgoing: Outgoing) -> tuple[Exchange, bool]:
        """The exchange, and whether nothing else was in flight at any time during it."""
        request, protocol = outgoing.request, PROTOCOLS[outgoing.intent.protocol]
        model, sent = await self._take_turn(outgoing.intent.model, paced=outgoing.options.paced)
        began_alone = not self._in_flight
        self._started += 1
        number = self._started
        self._in_flight += 1
        on_interrupt = partial(self._note_interrupted, outgoing)
        try:
            exchange = await transport.perform(self.client, request, protocol, self._limits(outgoing), on_interrupt)
        finally:
            self._in_flight -= 1
            with self.usage() as usage:
                usage.window(model).finish(sent)
        was_alone = began_alone and self._started == number
        self._read_rate_limit(exchange, outgoing, model, sent)
        if exchange.ending == "lingered":
            self._lingered += 1
        if self.upstream_sides:
            exchange = replace(exchange, upstream=await self.upstream_sides(request))
        return exchange, was_alone

    def _read_rate_limit(self, exchange: Exchange, outgoing: Outgoing, model: str, sent: float) -> None:
        response = exchange.response
        if not response or outgoing.intent.kind == "scripted":  # whose headers may be the script's
            return
        if not any("ratelimit" in name for name in response.headers or ()):
            return
        head = Reply(replace(exchange, response=replace(response, body=b""), intent=outgoing.intent))
        if head.model == model and head.status != 401:  # other models and keys have windows of their own
            with self.usage() as usage:
                usage.read_rate_limit(model, sent, head)

    def _read(self, exchange: Exchange, outgoing: Outgoing) -> tuple[Reply, Excuse | None]:
        """Redact and parse. A valid request whose refusal is excused is stored as one that may be refused."""
        reply = Reply(self.target.redactor.scrub(exchange))
        excuse = outgoing.review(reply) if outgoing.review else None
        if not (excuse and reply.intent):
            return reply, None
        context = reply.intent.context.with_details(Excused(excuse))
        intent = replace(reply.intent, kind="optional", context=context)
        return Reply(replace(reply.exchange, intent=intent)), excuse

    def _note_leftover(self, reply: Reply, outgoing: Outgoing) -> bool:
        """Keep track of what is stored at the gateway. Returns whether this request stored something."""
        request, intent = outgoing.request, outgoing.intent
        if request.method == "DELETE" and (reply.ok or reply.status in GONE):
            self.leftovers.pop(request.url, None)
        path = cleanup.leftover_path(reply)
        if not path:
            return False
        deletion = Request("DELETE", self.target.url(path), self.target.request_headers(reply.protocol))
        why = Intent("optional", "clean-up", "clean-up", intent.model, dispensable=True, protocol=intent.protocol)
        self.leftovers[deletion.url] = Outgoing(deletion, why)
        return True

    def _note_interrupted(self, outgoing: Outgoing, so_far: Exchange) -> None:
        """A stream may have named what it stores before the run was interrupted."""
        self._note_leftover(Reply(replace(so_far, intent=outgoing.intent)), outgoing)

    def _note_failures(self, reply: Reply, outcomes: Outcomes, outgoing: Outgoing, *, was_alone: bool) -> None:
        """Remember, for each broken rule, a request that can be sent again to see whether load is the cause."""
        can_repeat = outgoing.options == USUAL and outgoing.intent.kind != "scripted"
        for rule in outcomes.failed:
            key = (reply.protocol.name, rule)
            if was_alone:
                self.failed_alone.add(key)
            elif can_repeat:
                self.failed_under_load.setdefault(key, outgoing)


def overspent(tokens: int, cap: int) -> IncompleteError:
    return IncompleteError(
        f"the gateway spent {tokens} output tokens on a request capped at {cap}, so --max-output-tokens cannot be kept"
    )


def _as_received(reply: Reply, received: Exchange) -> Reply:
    """A good reply without redaction, since scenarios send parts of it back. One that echoes the key stays redacted."""
    stored = reply.exchange
    if not reply.ok or stored.leaks or not received.response or received.response.body == reply.body:
        return reply
    return Reply(replace(stored, response=received.response))


def _tokens_spent(reply: Reply, excuse: Excuse | None, reserved: Cost) -> int:
    if reply.refused and excuse != "the cap ran out":
        return 0
    return reply.output_tokens or reserved.tokens
