"""After the cases: finding out which failures come only under load."""

from msgspec.structs import replace

from wireproof.errors import IncompleteError
from wireproof.live.gateway import Gateway
from wireproof.live.session import Outgoing, Session

MOST_RULES = 8  # that are tried again in one run
PASSES_ALONE = 2  # in a row, since a fault that comes at random also passes now and then


async def find_what_passes_alone(gateways: list[Gateway]) -> dict[str, list[str]]:
    """By protocol, the rules that were broken only beside other requests, and hold when the request is sent alone."""
    session = gateways[0].session
    suspects = [
        (key, outgoing) for key, outgoing in session.failed_under_load.items() if key not in session.failed_alone
    ]
    suspects.sort(key=lambda suspect: _is_only_a_warning(session, *suspect[0]))
    found: dict[str, list[str]] = {}
    for (protocol, rule), outgoing in suspects[:MOST_RULES]:
        if (protocol, rule) in session.failed_alone:  # as an earlier suspect's request has shown
            continue
        try:
            if await _passes_alone(session, outgoing, rule):
                found.setdefault(protocol, []).append(rule)
        except IncompleteError:  # the verdict is complete without this
            break
    return found


def _is_only_a_warning(session: Session, protocol: str, rule: str) -> bool:
    row = session.contracts[protocol].rules.get(rule)
    return row is None or row.level != "must"


async def _passes_alone(session: Session, outgoing: Outgoing, rule: str) -> bool:
    intent = outgoing.intent
    for number in range(1, PASSES_ALONE + 1):
        again = replace(intent, attempt=intent.attempt + number, confirming=False, dispensable=True)
        async with session.slots.take("alone"):
            _, outcomes = await session.attempt(replace(outgoing, intent=again))
        if rule not in outcomes.passed:
            return False
    return True
