"""The retry policy: what follows each attempt at a request. It is pure; `delivery` carries it out."""

import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from wireproof.live.waits import advised_wait
from wireproof.reply import DENIED, UNAVAILABLE, Reply
from wireproof.rules import Outcomes
from wireproof.rules.common.answers import Excused
from wireproof.wire.values import as_text

Stage = Literal[
    "once",  # it is never retried
    "shared",  # it is sent beside other requests
    "alone",  # nothing else is in flight
    "after control",  # alone, just after the control request worked
    "confirming",  # the last attempt: if it fails, the failure is this request's own
    "first control",  # the control request, before anything is known to work
    "control",  # the control request, which ends the run if it keeps failing
    "model list",  # the preflight's request for the list, which the run can do without
    "after hang-up",  # a plain request that follows a stream which we dropped
]

SHARED_ATTEMPTS = 3  # failures before a request is tried alone
ATTEMPTS_WHEN_FLAKY = 6  # after the control, once other failures have been seen to pass
ATTEMPTS_AFTER_TIMEOUT = 2
ATTEMPTS_AT_TRIAL = 2  # a smaller request follows it, and gets the whole policy
ATTEMPTS_OUT_OF_REACH = 2  # for another model, which may be closed to the key
CONTROL_ATTEMPTS = 6
CONTROL_ATTEMPTS_WHEN_LIMITED = 20
CONTROL_ATTEMPTS_WHEN_SHUT_OUT = 2  # by a refused key or connection, in the middle of a run
MODEL_LIST_ATTEMPTS = 3
ROUNDS_AFTER_HANG_UP = 3
MOST_ENDLESS = 14  # requests in one run that never end

FIRST_BACKOFF = 0.1  # seconds, as are the next five
FIRST_CONTROL_BACKOFF = 0.25
BACKOFF_WHEN_BUSY = 0.5
BACKOFF_WHEN_LIMITED = 1
MODEL_LIST_BACKOFF = 0.5
LONGEST_BACKOFF = 16

_NO_CONNECTION = re.compile(r"(Connect|Proxy)Error: (?!.*(reset|EOF))", re.IGNORECASE)
_NAMES_CONCURRENCY = re.compile("parallel|concurren")


class Conditions(Struct, frozen=True, kw_only=True):
    """What the rest of the run has shown, as it stands after an attempt."""

    patience: float  # the seconds that one request may wait in all
    quota_codes: tuple[str, ...] = ()  # error codes that no wait will cure
    is_flaky: bool = False  # some request has failed and then worked
    limited_for: float = 0  # seconds since the 429s for such requests began
    has_headroom: bool = False  # the headers say that the rate limit is not near
    endless: int = 0  # requests in the run that never ended


class RetryState(Struct, frozen=True, kw_only=True):
    stage: Stage
    conditions: Conditions
    failures: int = 0  # earlier attempts that failed in this stage; 429s are not counted while it is shared
    waited: float = 0
    backoff: float = 0  # the wait before the latest attempt, if no header had given one


class Step(Struct, frozen=True, kw_only=True):
    action: Literal["finish", "retry", "stop the run"]
    state: RetryState
    wait: float = 0  # seconds before the retry
    slow_down: bool = False  # halve the number of requests in flight
    reason: str = ""  # for stopping the run


def next_step(reply: Reply, state: RetryState) -> Step:
    """What to do after this reply to an attempt that was made in this state."""
    if reason := _reason_to_stop(reply, state.conditions):
        return Step(action="stop the run", state=state, reason=reason)
    if state.stage == "control" and not (reply.ok or _is_excused(reply)):
        return _after_failed_control(reply, state)
    if not reply.failure or state.stage == "once" or reply.code in state.conditions.quota_codes:
        return _finish(state)
    return _AFTER_FAILURE[state.stage](reply, state)


def first_stage_alone(*, is_known_broken: bool, control_has_worked_since: bool) -> Stage:
    """Where a request starts once its turn alone has come, which may be long after it last failed."""
    if is_known_broken:
        return "confirming"
    # After an outage many requests wait for their turn, and the control that saw it end serves them all.
    return "alone" if control_has_worked_since else "after control"


def is_confirming(state: RetryState) -> bool:
    """Whether a failure of the next attempt is held against the gateway."""
    if state.stage == "after hang-up":
        return state.failures + 1 == ROUNDS_AFTER_HANG_UP
    return state.stage == "confirming"


def is_unanswered(reply: Reply, outcomes: Outcomes) -> bool:
    """Whether a run that ends on this attempt is incomplete: it failed, it mattered, and no finding explains it."""
    intent = reply.intent
    if not (intent and reply.failure) or intent.dispensable or intent.context.fails:
        return False
    if reply.is_out_of_reach and not intent.context.named:
        return False
    is_final = intent.confirming or intent.kind == "scripted"
    return not (is_final and (outcomes.failed or intent.context.trial))


def is_crash(reply: Reply) -> bool:
    """Whether the gateway failed, and not by an orderly sign of overload or by denying the key."""
    return bool(reply.failure) and not _is_overloaded(reply) and reply.status not in DENIED


def _is_excused(reply: Reply) -> bool:
    """Whether it was refused for a limit of the model's, which shows that the gateway works."""
    return reply.intent is not None and reply.intent.context.read(Excused) is not None


def _reason_to_stop(reply: Reply, conditions: Conditions) -> str:
    if conditions.endless >= MOST_ENDLESS:
        hint = "; is --timeout too short?" if reply.timed_out else ""
        return f"{MOST_ENDLESS} requests never ended{hint}"
    intent = reply.intent
    if reply.code not in conditions.quota_codes or not intent or intent.kind == "scripted" or intent.other_model:
        return ""
    quota = f"the quota for {intent.model}" if intent.model else "the quota"
    return f"{quota} is spent ({reply.code}){_reset_time(reply)}"


def _reset_time(reply: Reply) -> str:
    if moment := as_text(reply.error.get("resets_at")):
        return f"; it resets at {moment[:40]}"
    wait = advised_wait(reply)
    return f"; it resets in {wait:.0f} s" if wait else ""


def _finish(state: RetryState) -> Step:
    return Step(action="finish", state=state)


def _retry(state: RetryState, wait: float, *, slow_down: bool = False) -> Step:
    return Step(action="retry", state=replace(state, waited=state.waited + wait), wait=wait, slow_down=slow_down)


def _doubled(backoff: float, least: float) -> float:
    return max(min(2 * backoff, LONGEST_BACKOFF), least)


def _least_backoff(reply: Reply) -> float:
    if reply.status == 429:
        return BACKOFF_WHEN_LIMITED
    return BACKOFF_WHEN_BUSY if _is_overloaded(reply) else FIRST_BACKOFF


def _is_overloaded(reply: Reply) -> bool:
    return reply.timed_out or reply.status in UNAVAILABLE


def _after_shared_failure(reply: Reply, state: RetryState) -> Step:
    is_limited = reply.status == 429
    failures = state.failures if is_limited else state.failures + 1
    if reply.timed_out and failures >= ATTEMPTS_AFTER_TIMEOUT:
        return _finish(state)
    if reply.is_out_of_reach and failures >= ATTEMPTS_OUT_OF_REACH:
        return _finish(state)
    is_trial = reply.intent is not None and reply.intent.context.trial
    if is_trial and failures >= ATTEMPTS_AT_TRIAL and not _is_overloaded(reply):
        return _finish(state)
    backoff = _doubled(state.backoff, _least_backoff(reply))
    wait = advised_wait(reply) or backoff
    waited = max(state.waited, state.conditions.limited_for) if is_limited else state.waited
    if waited + wait > state.conditions.patience:
        return _after_too_long_a_wait(reply, state)
    stage: Stage = "alone" if failures >= SHARED_ATTEMPTS and not is_limited else "shared"
    following = replace(state, stage=stage, failures=failures, backoff=backoff)
    return _retry(following, wait, slow_down=_is_overloaded(reply))


def _after_too_long_a_wait(reply: Reply, state: RetryState) -> Step:
    if reply.is_out_of_reach:
        return _finish(state)
    return Step(action="stop the run", state=state, reason=f"the gateway would keep us waiting too long: {reply.gist}")


def _after_failure_alone(reply: Reply, state: RetryState) -> Step:
    if reply.status == 429:  # which says nothing about this request, so it waits with the others
        return _after_shared_failure(reply, replace(state, failures=SHARED_ATTEMPTS))
    if state.stage == "confirming":
        return _finish(state)
    wait = min(advised_wait(reply) or 0, state.conditions.patience)
    if state.stage == "alone":
        return _retry(replace(state, stage="after control", failures=0), wait)
    attempts = ATTEMPTS_WHEN_FLAKY if state.conditions.is_flaky else 1
    failures = state.failures + 1
    stage: Stage = "confirming" if failures >= attempts else "after control"
    return _retry(replace(state, stage=stage, failures=failures), wait)


def _is_shut_out(reply: Reply) -> bool:
    """Whether the key or the connection is refused, which a retry is unlikely to change."""
    return reply.status in DENIED or (not reply.status and _NO_CONNECTION.match(reply.failure) is not None)


def _control_attempts(reply: Reply, stage: Stage) -> int:
    if _is_shut_out(reply):
        return 1 if stage == "first control" else CONTROL_ATTEMPTS_WHEN_SHUT_OUT
    if reply.timed_out:
        return ATTEMPTS_AFTER_TIMEOUT
    return CONTROL_ATTEMPTS_WHEN_LIMITED if reply.status == 429 else CONTROL_ATTEMPTS


def _after_failed_control(reply: Reply, state: RetryState) -> Step:
    failures = state.failures + 1
    backoff = _doubled(state.backoff, FIRST_CONTROL_BACKOFF)
    wait = advised_wait(reply) or backoff
    if failures < _control_attempts(reply, state.stage) and state.waited + wait <= state.conditions.patience:
        return _retry(replace(state, failures=failures, backoff=backoff), wait)
    if state.stage == "first control":
        return _finish(state)
    return Step(action="stop the run", state=state, reason=f"the control request stopped working: {reply.gist}")


def _after_failed_model_list(reply: Reply, state: RetryState) -> Step:
    failures = state.failures + 1
    wait = advised_wait(reply) or failures * MODEL_LIST_BACKOFF
    is_hopeless = _is_shut_out(reply) or reply.timed_out or wait > state.conditions.patience / 2
    if is_hopeless or failures >= MODEL_LIST_ATTEMPTS:
        return _finish(state)
    return _retry(replace(state, failures=failures), wait)


def _after_failure_since_hang_up(reply: Reply, state: RetryState) -> Step:
    """A failure counts only if it comes in every round."""
    if is_confirming(state):
        return _finish(state)
    suggests_leaked_slot = state.conditions.has_headroom or _NAMES_CONCURRENCY.search(reply.gist)
    if reply.status == 429 and not suggests_leaked_slot:  # it may be the rate limit
        return _after_shared_failure(reply, replace(state, failures=0))
    failures = state.failures + 1
    wait = min(advised_wait(reply) or failures, state.conditions.patience / 2)
    return _retry(replace(state, failures=failures), wait)


_AFTER_FAILURE = {
    "shared": _after_shared_failure,
    "alone": _after_failure_alone,
    "after control": _after_failure_alone,
    "confirming": _after_failure_alone,
    "first control": _after_failed_control,
    "model list": _after_failed_model_list,
    "after hang-up": _after_failure_since_hang_up,
}
