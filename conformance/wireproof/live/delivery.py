"""The attempts at one request, as the retry policy orders them."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

from msgspec.structs import replace

from wireproof.errors import IncompleteError
from wireproof.live.health import Health, RequestKind, is_endless
from wireproof.live.retry import (
    Conditions,
    RetryState,
    Stage,
    Step,
    first_stage_alone,
    is_confirming,
    is_crash,
    next_step,
)
from wireproof.live.session import USUAL, Judged, Outgoing, Session
from wireproof.live.slots import Lane
from wireproof.reply import Reply

Action = Callable[[], Awaitable[object]]
ALONE: tuple[Stage, ...] = ("alone", "after control", "confirming")


@dataclass(repr=False)
class Delivery:
    session: Session
    health: Health
    outgoing: Outgoing
    kind: RequestKind
    control: Action  # returns once the control request works, or ends the run
    hang_up: Action | None = None  # precedes each attempt in the stage "after hang-up"
    _attempts: int = field(default=0, init=False)
    _has_failed: bool = field(default=False, init=False)  # other than by a 429
    _has_crashed: bool = field(default=False, init=False)
    _controls_seen: int = field(default=0, init=False)  # before the latest attempt

    async def run(self, stage: Stage) -> Judged:
        """Make attempts, from this stage on, until the policy finishes. Returns the last."""
        state = RetryState(stage=stage, conditions=Conditions(patience=self.session.patience))
        while True:
            if state.stage == "alone":
                judged, step = await self._try_alone(state)
            elif self.hang_up and state.stage == "after hang-up":
                judged, step = await self._try_after(self.hang_up, state)
            else:
                judged, step = await self._try_in_turn(state)
            if step.action == "finish":
                return judged
            await self._wait(step, judged[0])
            state = step.state

    async def _try_in_turn(self, state: RetryState) -> tuple[Judged, Step]:
        if state.stage == "shared" and state.failures and self.health.is_known_broken(self.kind):
            state = replace(state, stage="confirming")
        is_quick = self.outgoing.intent.kind == "invalid" or self.outgoing.options.is_likely_refused
        lane: Lane = "refusal" if is_quick else "completion"
        async with self.session.slots.take(lane) if self.outgoing.options.slot else nullcontext():
            return await self._attempt(state)

    async def _try_after(self, hang_up: Action, state: RetryState) -> tuple[Judged, Step]:
        """Once a round has failed, the others do not overlap with another protocol's."""
        async with self.session.one_at_a_time if state.failures else nullcontext():
            await hang_up()
            return await self._try_in_turn(state)

    async def _try_alone(self, state: RetryState) -> tuple[Judged, Step]:
        """With nothing else in flight, see whether the failure is this request's own."""
        async with self.session.slots.take("alone"):
            stage = first_stage_alone(
                is_known_broken=self.health.is_known_broken(self.kind),
                control_has_worked_since=self.health.controls > self._controls_seen,
            )
            state = replace(state, stage=stage, failures=0)
            while True:
                if state.stage == "after control" and not state.failures:
                    await self._run_control()
                judged, step = await self._attempt(state)
                if step.action == "finish" or step.state.stage not in ALONE:
                    break
                await self.session.budget.sleep(step.wait)
                state = step.state
            if step.action == "finish" and judged[0].failure:
                self.health.confirmed[self.kind] += 1
        return judged, step

    async def _wait(self, step: Step, reply: Reply) -> None:
        """A rate limit or an outage holds up every request, and an outage lasts until the control works."""
        if step.slow_down:
            self.session.slots.narrow()
        is_shared = step.state.stage in ("shared", "alone")
        is_outage = is_shared and self.health.is_in_outage
        if is_outage or (is_shared and reply.status == 429):
            with self.session.usage() as usage:
                usage.window(self.outgoing.intent.model).pause(step.wait)
        await self.session.budget.sleep(step.wait)
        if is_outage:
            async with self.session.slots.take("alone"):
                if self.health.is_in_outage:
                    await self._run_control()

    async def _run_control(self) -> None:
        await self.control()
        self.health.controls += 1

    async def _attempt(self, state: RetryState) -> tuple[Judged, Step]:
        if self.health.has_given_up_on(self.kind):
            raise IncompleteError("some requests were not sent, since others of their kind never ended")
        self._controls_seen = self.health.controls
        intent = self.outgoing.intent
        confirming = intent.confirming or is_confirming(state)
        intent = replace(intent, attempt=intent.attempt + self._attempts, confirming=confirming)
        self._attempts += 1
        reply, outcomes = await self.session.attempt(replace(self.outgoing, intent=intent))
        self._record(reply, state)
        step = next_step(reply, replace(state, conditions=self._conditions()))
        if step.action == "stop the run":
            self.session.budget.stop(IncompleteError(step.reason))
        return (reply, outcomes), step

    def _record(self, reply: Reply, state: RetryState) -> None:
        if is_endless(reply) and not self.health.has_given_up_on(self.kind):
            self.session.endless += 1
        is_retried = state.stage in ("shared", *ALONE)
        self.health.record(reply, self.kind, is_retried=is_retried)
        if reply.failure:
            self._has_failed |= reply.status != 429
            self._has_crashed |= is_crash(reply)
            return
        if self._has_crashed and reply.ok and self.outgoing.options == USUAL:
            self.session.recovered.append(self.outgoing)
        self.session.slots.widen()
        if self._has_failed and state.stage == "shared":
            self.health.is_flaky = True

    def _conditions(self) -> Conditions:
        intent = self.outgoing.intent
        with self.session.usage() as usage:
            has_headroom = bool(intent.model) and usage.window(intent.model).has_headroom
        return Conditions(
            patience=self.session.patience,
            quota_codes=self.session.contracts[intent.protocol].profile.exhausted,
            is_flaky=self.health.is_flaky,
            limited_for=self.health.limited_for(self.kind),
            has_headroom=has_headroom,
            endless=self.session.endless,
        )
