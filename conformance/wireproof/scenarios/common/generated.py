"""Cases drawn from the loaded document, and shrinking those that fail."""

import asyncio
import re
from functools import lru_cache
from importlib import import_module
from itertools import islice

from wireproof.contract import Contract
from wireproof.generate.invalid import InvalidRequest, break_each
from wireproof.generate.shrink import MOST_TOGETHER, shrink
from wireproof.generate.traits import Trait
from wireproof.generate.valid import Catalog
from wireproof.live.gateway import MODES, Gateway, together
from wireproof.live.session import Judged, SendOptions
from wireproof.reply import Reply
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json

MOST_CAUSES = 3  # that are searched for in one request; what still fails after them is reported together
MOST_SAVED = 3  # failing requests in one run, each for another rule
MOST_UNREFUSED = 12  # requests that should have been refused and that we pay for, before we send no more
FUZZ_ROUND = 6  # valid requests, with twice as many invalid ones
_RULES_ON_THE_REQUEST = ("accepts.", "refuses.", "errors.no-repeated-failure", "errors.no-5xx-on-bad-input")
_FAULT_RANKS = {"type": 0, "missing": 1, "enum": 1, "bound": 1, "pattern": 2, "null": 2}  # wrong types crash most
_WINDOW_EXCEEDED = re.compile(r"context[ _](length|size|window)|too[ _]long", re.IGNORECASE)


def catalog_of(gateway: Gateway) -> Catalog:
    features = gateway.facts.features
    return load_catalog(gateway.contract, has_tools="tools" in features, has_images="images" in features)


@lru_cache(maxsize=16)
def load_catalog(contract: Contract, *, has_tools: bool, has_images: bool) -> Catalog:
    """A contract's traits. Models with the same features share them, and all that is drawn from them."""
    forms = import_module(f"wireproof.scenarios.{contract.protocol.name}.drawn").FORMS
    return Catalog(contract, forms, has_tools=has_tools, has_images=has_images)


@lru_cache(maxsize=16)
def _packs(catalog: Catalog, seed: int) -> list[list[Trait]]:
    from wireproof.generate.drawing import default_packs  # Hypothesis is imported only by runs that draw

    return default_packs(catalog, seed)


_invalid_requests = lru_cache(maxsize=16)(break_each)


def _for_model(gateway: Gateway, request: Json, broken_field: object = None) -> Json:
    """A drawn request with this model's name and what was learned of it, where the document allows that."""
    catalog = catalog_of(gateway)
    plain = catalog.writer.request([])
    learned = {
        name: value
        for name, value in gateway.write().items()
        if name not in plain and catalog.schema.schema.accepts(plain | {name: value})
    }
    model = {} if broken_field == "model" else {"model": gateway.model}
    return learned | request | model


def _save(gateway: Gateway, judged: Judged) -> Reply:
    """Keep the first request that breaks each rule, to be sent again later."""
    reply, outcomes = judged
    rules = {rule for rule in outcomes.failed if rule.startswith(_RULES_ON_THE_REQUEST)}
    saved = gateway.session.shrunk
    if rules and rules.isdisjoint(saved) and len(saved) < MOST_SAVED:
        saved[min(rules)] = reply.exchange
    return reply


def _cause(traits: list[Trait]) -> str:
    names = sorted(trait.name for trait in traits)
    label = "+".join(names) if len(names) <= MOST_TOGETHER else "several"
    return f"generated {traits[0].group} {label}"


def _kind(traits: list[Trait]) -> str:
    return "valid" if traits[0].group == "listed" else "optional"


async def _send(gateway: Gateway, traits: list[Trait], mode: Json, *, is_trial: bool) -> Reply:
    """Send one request with these traits. A trial's failure is no finding: it starts a search for the cause."""
    request = _for_model(gateway, catalog_of(gateway).writer.request(traits)) | mode
    rewrite = next((trait.rewrite for trait in traits if trait.rewrite), None)
    judged = await gateway.judged(
        request,
        f"generated {traits[0].group} trial" if is_trial else _cause(traits),
        options=SendOptions(rewrite=rewrite),
        kind=_kind(traits),
        context=Context(trial=is_trial),
        dispensable=is_trial,
    )
    return _save(gateway, judged)


def _has_failed(traits: list[Trait], reply: Reply) -> bool:
    return bool(reply.failure) or (reply.refused and traits[0].group != "refusable")


async def try_traits(gateway: Gateway, traits: list[Trait], modes: tuple[Json, ...]) -> list[Trait]:
    """Send one request with all these traits. If it fails, send what caused that by itself, and return it."""
    culprits: list[Trait] = []
    searches = 0
    while traits:
        is_last = len(traits) == 1 or searches == MOST_CAUSES
        replies = await together(_send(gateway, traits, mode, is_trial=not is_last) for mode in modes)
        failures = [(mode, reply) for mode, reply in zip(modes, replies, strict=True) if _has_failed(traits, reply)]
        if not failures:
            break
        if is_last:
            return culprits + traits
        mode, failure = failures[0]
        if failure.status == 400 and _WINDOW_EXCEEDED.search(failure.gist):  # a small window is no fault
            half = len(traits) // 2
            found = await together(try_traits(gateway, part, modes) for part in (traits[:half], traits[half:]))
            return culprits + found[0] + found[1]
        cause = await _find_cause(gateway, traits, mode, failure)
        culprits += cause
        traits = [] if cause == traits else _without(traits, cause)
        searches += 1
    return culprits


async def _find_cause(gateway: Gateway, traits: list[Trait], mode: Json, failure: Reply) -> list[Trait]:
    """Shrink a failing request, and send the result as the request that is judged."""

    async def fails(fewer: list[Trait]) -> bool:
        return _has_failed(fewer, await _send(gateway, fewer, mode, is_trial=True))

    # A request that never ended would cost a whole deadline at each step of a search.
    cause = traits if failure.timed_out else await shrink(traits, fails)
    reply = await _send(gateway, cause, mode, is_trial=False)
    if cause != traits and not _has_failed(cause, reply):  # a passing failure misled the search
        await _send(gateway, traits, mode, is_trial=False)
        return traits
    return cause


def _without(traits: list[Trait], refused: list[Trait]) -> list[Trait]:
    return [trait for trait in traits if not any(trait.builds_on(other) for other in refused)]


def _plan_valid(gateway: Gateway) -> list[tuple[list[Trait], tuple[Json, ...]]]:
    """The requests of a default run with their modes. The fullest go in both, as far as the budget reaches."""
    catalog = catalog_of(gateway)
    packs = [each for each in _packs(catalog, gateway.session.settings.seed) if _is_wanted(gateway.contract, each)]
    packs.sort(key=len, reverse=True)
    second_modes = catalog.forms.most_valid - len(packs)
    return [(each, MODES if rank < second_modes else (MODES[rank % 2],)) for rank, each in enumerate(packs)]


def _is_wanted(contract: Contract, traits: list[Trait]) -> bool:
    """A profile that drops a group's rule is not sent its requests."""
    return traits[0].group == "refusable" or contract.answer_rule(_kind(traits), _cause(traits)) is not None


@scenario("generated.valid", phase="drawn")
async def valid_requests(gateway: Gateway) -> None:
    """A few requests that between them hold every field, bound, order of turns, content form and tool schema."""
    await _try_every_trait(gateway)


async def _try_every_trait(gateway: Gateway) -> list[Trait]:
    """Returns the traits that were refused. What the contract lists goes first, since the rest builds on it."""
    plan = _plan_valid(gateway)
    listed = [(traits, modes) for traits, modes in plan if traits[0].group == "listed"]
    results = await together(try_traits(gateway, traits, modes) for traits, modes in listed)
    refused = [trait for culprits in results for trait in culprits]
    others = [(traits, modes) for traits, modes in plan if traits[0].group != "listed"]
    results = await together(try_traits(gateway, _without(traits, refused), modes) for traits, modes in others)
    return refused + [trait for culprits in results for trait in culprits]


async def try_invalid(gateway: Gateway, broken: InvalidRequest, mode: Json) -> Reply:
    field = broken.fault.path[0]
    request = _for_model(gateway, broken.request, field) | ({} if field == "stream" else mode)
    return _save(gateway, await gateway.judged(request, broken.cause, kind=_kind_of_invalid(gateway, broken)))


def _kind_of_invalid(gateway: Gateway, broken: InvalidRequest) -> str:
    return "optional" if catalog_of(gateway).schema.may_ignore(f"/{broken.fault.path[0]}") else "invalid"


def _level(gateway: Gateway, broken: InvalidRequest) -> str:
    """The level of the rule by which this request is due a refusal, or "" if it may be let through."""
    rule = gateway.contract.answer_rule(_kind_of_invalid(gateway, broken), broken.cause)
    return gateway.contract.rules[rule].level if rule else ""


Attempt = tuple[InvalidRequest, Json]  # a request and its mode


def _plan_invalid(gateway: Gateway) -> dict[str, list[Attempt]]:
    """The requests of a default run by level, the likeliest to crash a gateway first."""
    catalog = catalog_of(gateway)

    def urgency(variations: list[InvalidRequest]) -> tuple[int, int]:
        fault = variations[0].fault
        is_minor = catalog.schema.may_ignore(f"/{fault.path[0]}")
        return _FAULT_RANKS[fault.kind] + is_minor, len(fault.path)

    plan: dict[str, list[Attempt]] = {"must": [], "should": [], "": []}
    second_modes: list[Attempt] = []
    for number, (first, *others) in enumerate(sorted(_invalid_requests(catalog).values(), key=urgency)):
        level, mode, other_mode = _level(gateway, first), MODES[number % 2], MODES[1 - number % 2]
        plan[level].append((first, mode))
        has_modes = first.fault.path != ("stream",)
        if level == "must":
            plan[level] += [(first, other_mode)] * has_modes + [(other, other_mode) for other in others]
        elif level and has_modes and len(first.fault.path) == 1:
            second_modes.append((first, other_mode))
    plan["should"] += second_modes
    room = max(catalog.forms.most_invalid - len(plan["must"]) - len(plan["should"]), catalog.forms.most_let_through)
    return plan | {"": plan[""][:room]}


@scenario("generated.invalid", serves=("refuses.*", "errors.no-5xx-on-bad-input"), phase="drawn")
async def invalid_requests(gateway: Gateway) -> None:
    """Each kind of fault at each field. Those at the top go in both modes; those with a must rule vary too."""
    plan = _plan_invalid(gateway)
    allowances = {"must": len(plan["must"]), "should": MOST_UNREFUSED, "": catalog_of(gateway).forms.most_let_through}
    await together(_try_while_cheap(gateway, plan[level], allowance) for level, allowance in allowances.items())


async def _try_while_cheap(gateway: Gateway, attempts: list[Attempt], allowance: int) -> None:
    """Send requests in order until so many have been let through, since each of those costs a completion."""
    waiting = iter(attempts)

    async def send_until_let_through() -> None:
        for broken, mode in waiting:
            if (await try_invalid(gateway, broken, mode)).ok:
                return

    await together(send_until_let_through() for _ in range(allowance))


async def fuzz(gateway: Gateway) -> None:
    """Send every known trait. Then draw wilder requests, valid and invalid, until the budget ends the run."""
    from wireproof.generate import drawing

    catalog, seed = catalog_of(gateway), gateway.session.settings.seed
    packs = drawing.draw_many(drawing.wild_packs(catalog), seed)
    faults = drawing.draw_many(drawing.wild_faults(catalog), seed)
    refused = await _try_every_trait(gateway)
    while True:
        gateway.session.budget.check()
        await asyncio.sleep(0)  # a round may send nothing, and must still let an interrupt in
        drawn = [_without(traits, refused) for traits in islice(packs, FUZZ_ROUND)]
        wanted = [traits for traits in drawn if traits and _is_wanted(gateway.contract, traits)]
        results = await together(try_traits(gateway, traits, (MODES[n % 2],)) for n, traits in enumerate(wanted))
        refused += [trait for culprits in results for trait in culprits]
        broken = islice(faults, 2 * FUZZ_ROUND)
        await together(try_invalid(gateway, each, MODES[n % 2]) for n, each in enumerate(broken))
