"""Invalid and odd requests drawn from the loaded document, sent so that few of them cost a completion."""

import math
import re
from collections import defaultdict
from functools import lru_cache

from wireproof.generate.invalid import InvalidRequest, break_each, combined
from wireproof.generate.oddities import odd_requests
from wireproof.live.gateway import MODES, Gateway, together
from wireproof.live.session import SendOptions
from wireproof.reply import Reply
from wireproof.scenarios.common.drawn import catalog_of, for_model, save
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json

Attempt = tuple[InvalidRequest, Json]  # a request and its mode
MUST, DEEP, MINOR = "must", "deep", "minor"  # sorts of request. Each should rule's id is a sort too.
ATTEMPTS_PER_COMPLETION = 12  # a sort with few requests may have fewer let through
MOST_UNREFUSED = 2  # for each should rule; one is enough for its finding
MOST_DEEP_LET_THROUGH = 3
SPARE_COMPLETIONS = 2  # for requests that were expected to be refused, since a refusal named their field
_FAULT_RANKS = {"type": 0, "missing": 1, "enum": 1, "bound": 1, "pattern": 2, "null": 2}  # wrong types crash most

_invalid_requests = lru_cache(maxsize=16)(break_each)
_odd_requests = lru_cache(maxsize=16)(odd_requests)


async def try_invalid(gateway: Gateway, broken: InvalidRequest, mode: Json) -> Reply:
    request = for_model(gateway, broken.request, broken.fault.path[0])
    request = request if "stream" in broken.request else request | mode
    options = SendOptions(is_likely_refused=True)
    return save(gateway, await gateway.judged(request, broken.cause, kind=_kind(gateway, broken), options=options))


def _kind(gateway: Gateway, broken: InvalidRequest) -> str:
    is_minor = catalog_of(gateway).schema.may_ignore(f"/{broken.fault.path[0]}")
    return "optional" if is_minor and broken.fault.kind != "odd" else "invalid"


def _sort(gateway: Gateway, broken: InvalidRequest) -> str:
    kind = _kind(gateway, broken)
    if rule := gateway.contract.answer_rule(kind, broken.cause):
        return MUST if gateway.contract.rules[rule].level == "must" else rule
    return DEEP if kind == "invalid" else MINOR


def _plan(gateway: Gateway) -> dict[str, list[Attempt]]:
    """The requests of a default run by sort, the likeliest to crash a gateway first."""
    catalog = catalog_of(gateway)

    def urgency(variations: list[InvalidRequest]) -> tuple[bool, int, int]:
        fault = variations[0].fault
        leaves_something_to_answer = fault.path != (gateway.protocol.history_field,)
        return leaves_something_to_answer, _FAULT_RANKS[fault.kind], len(fault.path)

    plan: dict[str, list[Attempt]] = defaultdict(list)
    second_modes: dict[str, list[Attempt]] = defaultdict(list)
    for number, (first, *others) in enumerate(sorted(_invalid_requests(catalog).values(), key=urgency)):
        sort, mode, other_mode = _sort(gateway, first), MODES[number % 2], MODES[1 - number % 2]
        plan[sort].append((first, mode))
        if first.fault.path != ("stream",) and (sort == MUST or (len(first.fault.path) == 1 and sort != MINOR)):
            second_modes[sort].append((first, other_mode))
        if sort == MUST:
            second_modes[sort] += [(other, other_mode) for other in others]
    for sort, attempts in second_modes.items():
        plan[sort] += attempts
    others_count = sum(len(attempts) for sort, attempts in plan.items() if sort != DEEP)
    plan[DEEP] = plan[DEEP][: max(catalog.forms.most_invalid - others_count, ATTEMPTS_PER_COMPLETION)]
    return plan


@scenario("generated.invalid", serves=("refuses.*", "errors.no-5xx-on-bad-input"), phase="drawn")
async def invalid_requests(gateway: Gateway) -> None:
    """Each kind of fault at each field, and requests whose parts contradict each other."""
    catalog, plan = catalog_of(gateway), _plan(gateway)
    musts, minor = plan.pop(MUST, []), plan.pop(MINOR, [])
    odd = [(broken, MODES[number % 2]) for number, broken in enumerate(_odd_requests(catalog))]
    sends = [
        _try_while_cheap(gateway, musts, len(musts)),
        _try_while_cheap(gateway, odd, catalog.forms.most_oddities_let_through),
    ]
    sends.append(_try_while_cheap(gateway, plan.pop(DEEP), MOST_DEEP_LET_THROUGH))
    for attempts in plan.values():
        allowance = min(MOST_UNREFUSED, math.ceil(len(attempts) / ATTEMPTS_PER_COMPLETION))
        sends.append(_try_while_cheap(gateway, attempts, allowance))
    unsent = [attempt for left in await together(sends) for attempt in left]
    await _try_as_one(gateway, [attempt for attempt in minor + unsent if _can_be_combined(gateway, attempt[0])])


async def _try_while_cheap(gateway: Gateway, attempts: list[Attempt], allowance: int) -> list[Attempt]:
    """Send requests in order until so many have been let through, which costs a completion. Returns the rest."""
    waiting = iter(attempts)

    async def send_until_let_through() -> None:
        for broken, mode in waiting:
            if (await try_invalid(gateway, broken, mode)).ok:
                return

    await together(send_until_let_through() for _ in range(allowance))
    return list(waiting)


def _can_be_combined(gateway: Gateway, broken: InvalidRequest) -> bool:
    """The combined request keeps a sound model, mode and cap, and has something to answer."""
    protocol, name = gateway.protocol, broken.fault.path[0]
    if name == protocol.history_field:
        return isinstance(broken.request.get(name), list)
    return name not in ("model", "stream", protocol.cap_field, gateway.facts.cap_alias) and name in broken.request


async def _try_as_one(gateway: Gateway, attempts: list[Attempt]) -> None:
    """Send many faults in one request, which costs one completion if the gateway ignores them all.

    A refusal shows that the gateway checks the field that it names, so that field's faults are sent one by one, and the
    others together again.
    """
    spare = SPARE_COMPLETIONS
    while len(attempts) > 1:
        reply = await _send_combined(gateway, [broken for broken, _ in attempts])
        if reply.ok:
            return
        if reply.failure:
            await _find_crash(gateway, attempts)
            return
        checked = [attempt for attempt in attempts if _is_named(attempt[0], reply)] or attempts
        attempts = [attempt for attempt in attempts if attempt not in checked]
        if spare and await _try_while_cheap(gateway, checked, 1):
            spare -= 1
    await _try_while_cheap(gateway, attempts, 1)


async def _find_crash(gateway: Gateway, attempts: list[Attempt]) -> None:
    """Keep the half that still crashes the gateway, and send the last fault as the request that is judged."""
    while len(attempts) > 1:
        half = len(attempts) // 2
        reply = await _send_combined(gateway, [broken for broken, _ in attempts[:half]])
        attempts = attempts[:half] if reply.failure else attempts[half:]
    await try_invalid(gateway, *attempts[0])


async def _send_combined(gateway: Gateway, requests: list[InvalidRequest]) -> Reply:
    catalog = catalog_of(gateway)
    request = for_model(gateway, combined(requests, catalog.writer.request([]), gateway.protocol.history_field))
    return await gateway.send(request, "several faults", kind="invalid", context=Context(trial=True), dispensable=True)


def _is_named(broken: InvalidRequest, refusal: Reply) -> bool:
    words = re.findall(r"\w+", f"{refusal.error.get('param')} {refusal.error.get('message')}")
    return broken.fault.path[0] in words
