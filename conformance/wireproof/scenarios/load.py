"""After the cases: finding out which failures come only under load."""

from contextlib import suppress

from msgspec.structs import replace

from wireproof.errors import IncompleteError
from wireproof.live.gateway import together
from wireproof.live.retry import is_crash
from wireproof.live.session import ONCE, Outgoing, Session
from wireproof.rules.common.answers import PassedAlone

HOLDS_UNDER_LOAD = "concurrency.holds-under-load"
MOST_RULES = 8  # that are tried again in one run
PASSES_ALONE = 2  # in a row, since a fault that comes at random also passes now and then
FEWEST_RECOVERED = 3  # requests that crashed and then worked, before load is suspected
MOST_AT_ONCE = 8
MOST_ROUNDS = 4
FEWEST_IN_A_ROUND = 2  # crashes; fewer look like chance
ENOUGH_CRASHES = 7  # that as many copies sent alone would all pass by chance in under 1 run of 100

Suspect = tuple[str, str]  # a protocol and a rule


async def find_what_passes_alone(session: Session) -> dict[str, list[str]]:
    """By protocol, the rules that were broken only beside other requests, and hold when the request is sent alone."""
    found: dict[str, list[str]] = {}
    suspects = sorted(session.failed_under_load, key=lambda suspect: not _is_must(session, suspect))
    unexplained = [suspect for suspect in suspects if suspect not in session.failed_alone]
    with suppress(IncompleteError):  # the verdict is complete without this
        for protocol, rule in unexplained[:MOST_RULES]:
            if await _passes_alone(session, (protocol, rule)):
                found.setdefault(protocol, []).append(rule)
        if len(session.recovered) >= FEWEST_RECOVERED:
            cheapest = min(session.recovered, key=lambda outgoing: outgoing.allowance.tokens)
            if await _crashes_only_under_load(session, cheapest):
                found.setdefault(cheapest.intent.protocol, []).append(HOLDS_UNDER_LOAD)
    return found


def _is_must(session: Session, suspect: Suspect) -> bool:
    protocol, rule = suspect
    row = session.contracts[protocol].rules.get(rule)
    return row is not None and row.level == "must"


def _again(outgoing: Outgoing) -> Outgoing:
    """The same request, whose failure is neither retried nor a gap in the run."""
    intent = replace(outgoing.intent, attempt=outgoing.intent.attempt + 1, confirming=False, dispensable=True)
    return replace(outgoing, intent=intent, options=ONCE)


async def _passes_alone(session: Session, suspect: Suspect) -> bool:
    if suspect in session.failed_alone:  # as an earlier suspect's request has just shown
        return False
    _, rule = suspect
    for _ in range(PASSES_ALONE):
        _, outcomes = await session.attempt(_again(session.failed_under_load[suspect]))
        if rule not in outcomes.passed:
            return False
    return True


async def _crashes_only_under_load(session: Session, outgoing: Outgoing) -> bool:
    """Send copies at once, then as many one at a time, and then at once again, which rules out a passing outage."""
    copy = _again(outgoing)
    at_once = min(session.settings.concurrency, MOST_AT_ONCE)
    crashes = sent = 0
    while crashes < ENOUGH_CRASHES:
        in_round = await _count_crashes(session, copy, at_once) if sent < MOST_ROUNDS * at_once else 0
        if in_round < FEWEST_IN_A_ROUND:
            return False
        crashes += in_round
        sent += at_once
    for _ in range(sent):
        reply, _ = await session.attempt(copy)
        if not reply.ok:
            return False
    context = copy.intent.context.with_details(PassedAlone(at_once, crashes, sent))
    return await _count_crashes(session, replace(copy, intent=replace(copy.intent, context=context)), at_once) > 0


async def _count_crashes(session: Session, outgoing: Outgoing, copies: int) -> int:
    judged = await together(session.attempt(outgoing) for _ in range(copies))
    return sum(is_crash(reply) for reply, _ in judged)
