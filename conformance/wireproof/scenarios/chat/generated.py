"""Cases drawn from the loaded document, and shrinking those that fail."""

import asyncio
from itertools import islice
from typing import TYPE_CHECKING

from wireproof.errors import IncompleteError
from wireproof.generate.shape import Shape
from wireproof.live.gateway import MODES, Gateway, together
from wireproof.live.session import ONCE
from wireproof.reply import Reply
from wireproof.scenarios.common.limits import send_uncapped
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Json

if TYPE_CHECKING:
    from wireproof.generate.invalid import Broken

SHRINK_REQUESTS = 8  # extra requests for one failure
MOST_LET_THROUGH = 19  # invalid requests that we pay for before we conclude that nothing deep is checked
MOST_SHRUNK = 3  # failures in one run
_ON_THE_REQUEST = ("accepts.", "refuses.", "errors.no-repeated-failure", "errors.no-5xx-on-bad-input")


def pool(gateway: Gateway, seed: int, size: int = 0, *, wild: bool = False, optional: bool = False) -> list[Json]:
    """Valid requests for this model. Hypothesis is imported only by runs that draw."""
    from wireproof.generate import valid

    recipe = valid.Recipe(Shape(gateway.contract), frozenset(gateway.facts.features), wild)
    drawn = islice(valid.draw_many(valid.requests(recipe, optional), seed), size or valid.POOL)
    # A gateway may take an effort that its document does not list, but a drawn request keeps to the document.
    learned = gateway.facts.defaults | ({"reasoning_effort": gateway.facts.effort} if gateway.facts.effort else {})
    defaults = {name: value for name, value in learned.items() if recipe.can_send({name: value})}
    requests = [{"model": gateway.model} | defaults | request for request in drawn]
    if not (fitting := [request for request in requests if recipe.shape.schema.accepts(request)]) and not optional:
        gap = recipe.shape.schema.violations(requests[0])[0]
        raise IncompleteError(f"no drawn request fits the document, which wants {gap.expected} at {gap.pointer}")
    return fitting


def _default_pool(gateway: Gateway) -> list[Json]:
    if not gateway.facts.pool:
        gateway.facts.pool = pool(gateway, gateway.session.settings.seed)
    return gateway.facts.pool


async def try_request(gateway: Gateway, request: Json, cause: str, kind: str = "valid") -> Reply:
    """Send a drawn request. If it is turned away, keep it as a fixture, as small as a few more tries make it."""
    send = send_uncapped if cause.endswith(" /max_tokens") else Gateway.judged
    reply, outcomes = await send(gateway, request, cause, kind=kind)
    rules = {rule for rule in outcomes.failed if rule.startswith(_ON_THE_REQUEST)}
    shrunk = gateway.session.shrunk
    if rules and rules.isdisjoint(shrunk) and len(shrunk) < MOST_SHRUNK:
        shrunk[min(rules)] = reply.exchange
        if kind == "valid":  # an invalid request is already cut down to its one fault
            await _shrink(gateway, request, reply, min(rules))
    return reply


async def _shrink(gateway: Gateway, request: Json, failure: Reply, rule: str) -> None:
    from wireproof.generate.invalid import smaller

    shape, tried = Shape(gateway.contract), list[Json]()
    while len(tried) < SHRINK_REQUESTS and (
        option := next((o for o in smaller(shape, request) if o not in tried), None)
    ):
        tried.append(option)
        reply = await gateway.send(option, "generated", options=ONCE, dispensable=True)
        if (reply.status, reply.code, bool(reply.failure)) == (failure.status, failure.code, bool(failure.failure)):
            request, gateway.session.shrunk[rule] = option, reply.exchange


async def try_broken(gateway: Gateway, broken: "Broken", *, stream: bool) -> Reply:
    field = broken.path[0]
    request = broken.request | ({"stream": True} if stream and field != "stream" else {})
    kind = "optional" if Shape(gateway.contract).may_ignore(f"/{field}") else "invalid"
    return await try_request(gateway, request, broken.cause, kind)


@scenario("generated.valid", serves="accepts.valid-requests", phase="drawn", protocol="chat")
async def valid_requests(gateway: Gateway) -> None:
    """A few drawn requests that between them hold every field, role, content form and boundary value."""
    from wireproof.generate.valid import covering

    shape = Shape(gateway.contract)
    chosen = [request for request in covering(shape, _default_pool(gateway)) if not shape.errors(request)]
    sends = [try_request(gateway, request | mode, "generated") for request in chosen for mode in MODES]
    for request in pool(gateway, gateway.session.settings.seed, 1, optional=True):
        if any(shape.is_optional(f"/{field}") for field in request):
            sends += [try_request(gateway, request | mode, "generated", "optional") for mode in MODES]
    await together(sends)


@scenario("generated.invalid", serves="refuses.malformed", phase="drawn", protocol="chat")
async def invalid_requests(gateway: Gateway) -> None:
    """Each kind of fault at each field. Those at the top go in both modes; those with a must rule vary too."""
    from wireproof.generate.invalid import break_each

    contract, sends, lenient = gateway.contract, [], []
    for number, broken in enumerate(break_each(Shape(contract), _default_pool(gateway))):
        rule = contract.answer_rule("invalid", broken.cause)
        is_must = rule and contract.rules[rule].level == "must"
        if broken.is_variation:
            sends += [try_broken(gateway, broken, stream=number % 2 == 1)] if is_must else []
        elif not rule:
            lenient.append(broken)
        elif (is_must or len(broken.path) == 1) and broken.path != ("stream",):
            sends += [try_broken(gateway, broken, stream=mode) for mode in (False, True)]
        else:
            sends.append(try_broken(gateway, broken, stream=number % 2 == 1))
    await together([*sends, _try_while_cheap(gateway, lenient)])


async def _try_while_cheap(gateway: Gateway, faults: list["Broken"]) -> None:
    """Faults that a gateway may let through, at the cost of a completion each. Wrong types crash most."""
    order = ("type", "missing", "pattern", "enum", "bound")
    queue = sorted(faults, key=lambda broken: order.index(broken.fault))
    allowance = MOST_LET_THROUGH
    while wave := queue[:allowance]:
        replies = await together(try_broken(gateway, broken, stream=n % 2 == 1) for n, broken in enumerate(wave))
        queue, allowance = queue[len(wave) :], allowance - sum(reply.ok for reply in replies)


async def fuzz(gateway: Gateway) -> None:
    """Draw wilder requests, valid and invalid, until the budget ends the run."""
    from wireproof.generate.invalid import break_each

    shape, seed = Shape(gateway.contract), gateway.session.settings.seed
    for round_ in range(1 << 30):
        gateway.session.budget.check()
        await asyncio.sleep(0)  # a round may send nothing, and must still let an interrupt in
        requests = [r for r in pool(gateway, seed << 30 | round_, 12, wild=True) if not shape.errors(r)][:6]
        faults = break_each(shape, requests)
        sends = [try_request(gateway, request | MODES[n % 2], "generated") for n, request in enumerate(requests)]
        sends += [try_broken(gateway, broken, stream=n % 2 == 1) for n, broken in enumerate(faults[round_ % 7 :: 7])]
        await together(sends)
