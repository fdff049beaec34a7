"""The attempts at one request: waiting out what may pass, and confirming what does not."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass

from msgspec.structs import replace

from wireproof.errors import IncompleteError
from wireproof.live.health import Health, Kind
from wireproof.live.pacing import advised_wait
from wireproof.live.session import SendOptions, Session
from wireproof.live.slots import Lane
from wireproof.reply import Reply
from wireproof.rules import Outcomes
from wireproof.wire.exchange import Intent, Request

Judged = tuple[Reply, Outcomes]
QUICK_ATTEMPTS = 3  # before a failing request is tried alone, beside the control
OUTAGE = 8  # failures in a row, after which all requests wait for the control
FLAKY_ATTEMPTS = 6  # alone, where failures have been seen to pass
MOST_TIMEOUTS = 14
ENOUGH_PROOF = 2  # confirmed failures of one kind, after which another needs no control


@dataclass(repr=False)
class Delivery:
    session: Session
    health: Health
    request: Request
    intent: Intent
    options: SendOptions
    kind: Kind
    control: Callable[[], Awaitable[object]]  # returns once the control request works, or ends the run
    _controls_seen: int = 0  # before the latest attempt

    async def run(self) -> Judged:
        session, patience, failures, backoff = self.session, self.session.patience, 0, 0.1
        while True:
            known_broken = failures > 0 and self.health.confirmed[self.kind] >= ENOUGH_PROOF
            reply, outcomes = await self._attempt(self.options.slot, confirming=known_broken)
            self.health.is_flaky |= failures > 0 and not reply.failure
            if not (reply.failure and self.options.retry) or (known_broken and reply.status != 429):
                return reply, outcomes
            failures += reply.status != 429
            timed_out = reply.exchange.ending == "timeout"
            is_spent = (
                reply.code in session.contracts[self.intent.protocol].profile.exhausted
            )  # another model's quota, or the run had ended
            if is_spent or (failures >= 2 and (timed_out or reply.is_out_of_reach)):
                return reply, outcomes
            if timed_out or reply.status in (429, 503, 529):
                session.slots.narrow()
                backoff = max(backoff, 1 if reply.status == 429 else 0.5)
            wait = advised_wait(reply) or backoff
            limited_for = self.health.limited_for(self.kind) if reply.status == 429 else 0
            if wait > min(patience, session.patience - limited_for):
                if reply.is_out_of_reach:
                    return reply, outcomes
                session.budget.stop(IncompleteError(f"the gateway would keep us waiting too long: {reply.gist}"))
            await self._wait(wait, is_limited=reply.status == 429)
            if failures >= QUICK_ATTEMPTS and reply.status != 429 and (settled := await self._confirm()):
                return settled
            patience, backoff = patience - wait, min(2 * backoff, 16)

    async def _wait(self, seconds: float, *, is_limited: bool) -> None:
        """A rate limit or an outage holds up every request, and an outage lasts until the control works."""
        is_outage = self.health.failed_in_a_row >= OUTAGE
        if is_limited or is_outage:
            with self.session.books() as accounts:
                accounts.window(self.intent.model).pause(seconds)
        await self.session.budget.sleep(seconds)
        if is_outage:
            async with self.session.slots.take("alone"):
                if self.health.failed_in_a_row >= OUTAGE:
                    await self._control()

    async def _control(self) -> None:
        await self.control()
        self.health.controls += 1

    async def _confirm(self) -> Judged | None:
        """With nothing else in flight, see whether the failure is this request's own. None if a 429 got in the way."""
        async with self.session.slots.take("alone"):
            tried = await self._outlast() if self.health.confirmed[self.kind] < ENOUGH_PROOF else None
            reply, outcomes = tried or await self._attempt(slot=False, confirming=True)
            self.health.confirmed[self.kind] += bool(reply.failure and reply.status != 429)
        return None if reply.status == 429 else (reply, outcomes)

    async def _outlast(self) -> Judged | None:
        """Try again beside the control. None if the request fails all the same."""
        # After an outage many requests wait here, and the control that saw it end serves them all.
        if self.health.controls > self._controls_seen and (tried := await self._try(1)):
            return tried
        await self._control()
        return await self._try(FLAKY_ATTEMPTS if self.health.is_flaky else 1)

    async def _try(self, times: int) -> Judged | None:
        for _ in range(times):
            reply, outcomes = await self._attempt(slot=False)
            if not reply.failure or reply.status == 429:
                return reply, outcomes
            await self.session.budget.sleep(min(advised_wait(reply) or 0, self.session.patience))
        return None

    async def _attempt(self, slot: bool, confirming: bool = False) -> Judged:
        session, hangs = self.session, self.health.hangs
        lane: Lane = "refusal" if self.intent.kind == "invalid" else "completion"
        async with session.slots.take(lane) if slot else nullcontext():
            if hangs[self.kind] >= self.health.most_hangs:
                raise IncompleteError("some requests were not sent, since others of their kind never ended")
            self._controls_seen = self.health.controls
            intent = replace(self.intent, confirming=True) if confirming else self.intent
            reply, outcomes = await session.attempt(self.request, intent, self.options)
        self.intent = replace(self.intent, attempt=self.intent.attempt + 1)
        self._note(reply)
        return reply, outcomes

    def _note(self, reply: Reply) -> None:
        session, hangs = self.session, self.health.hangs
        endless = reply.exchange.ending in ("timeout", "oversize")
        session.timeouts += endless and hangs[self.kind] < self.health.most_hangs
        hangs[self.kind] = hangs[self.kind] + 1 if endless else 0
        if session.timeouts >= MOST_TIMEOUTS:
            session.budget.stop(IncompleteError(f"{MOST_TIMEOUTS} requests never ended; is --timeout too short?"))
        self.health.note_limit(reply, self.kind)
        if not reply.failure:
            session.slots.widen()
            self.health.failed_in_a_row = 0
        elif self.options.retry and not (endless or self.health.confirmed[self.kind] or reply.status == 429):
            self.health.failed_in_a_row += 1
        if reply.ok and reply.choices and (timing := reply.exchange.timing):
            self.health.fastest = min(self.health.fastest, timing.ended)
