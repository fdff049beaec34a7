"""Valid requests drawn from the loaded document, and shrinking those that fail."""

import asyncio
import re
from functools import lru_cache
from itertools import islice

from wireproof.contract import Contract
from wireproof.generate.shrink import MOST_TOGETHER, shrink
from wireproof.generate.traits import Trait
from wireproof.generate.valid import Catalog
from wireproof.live.gateway import MODES, Gateway, together
from wireproof.live.session import SendOptions
from wireproof.reply import Reply
from wireproof.scenarios.common.drawn import catalog_of, for_model, save
from wireproof.scenarios.common.generated_invalid import try_invalid
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json

MOST_CAUSES = 3  # that are searched for in one request; what still fails after them is reported together
FUZZ_ROUND = 6  # valid requests, with twice as many invalid ones
_WINDOW_EXCEEDED = re.compile(r"context[ _](length|size|window)|too[ _]long", re.IGNORECASE)


@lru_cache(maxsize=16)
def _packs(catalog: Catalog, seed: int) -> list[list[Trait]]:
    from wireproof.generate.drawing import default_packs  # Hypothesis is imported only by runs that draw

    return default_packs(catalog, seed)


def _cause(traits: list[Trait]) -> str:
    names = sorted(trait.name for trait in traits)
    label = "+".join(names) if len(names) <= MOST_TOGETHER else "several"
    return f"generated {traits[0].group} {label}"


def _kind(traits: list[Trait]) -> str:
    return "valid" if traits[0].group == "listed" else "optional"


async def _send(gateway: Gateway, traits: list[Trait], mode: Json, *, is_trial: bool) -> Reply:
    """Send one request with these traits. A trial's failure is no finding: it starts a search for the cause."""
    request = for_model(gateway, catalog_of(gateway).writer.request(traits)) | mode
    rewrite = next((trait.rewrite for trait in traits if trait.rewrite), None)
    judged = await gateway.judged(
        request,
        f"generated {traits[0].group} trial" if is_trial else _cause(traits),
        headers={name: value for trait in traits for name, value in trait.headers.items()},
        options=SendOptions(rewrite=rewrite),
        kind=_kind(traits),
        context=Context(trial=is_trial),
        dispensable=is_trial,
    )
    return save(gateway, judged)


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
            if any(reply.refused for reply in replies):
                await _try_unmasked(gateway, traits, modes[0])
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


async def _try_unmasked(gateway: Gateway, traits: list[Trait], mode: Json) -> None:
    """A legal refusal of one trait may hide a crash on another. So send fields, turns and bytes apart."""
    fields = [trait for trait in traits if trait.values]
    rewrites = [trait for trait in traits if trait.rewrite]
    turns = [trait for trait in traits if trait not in fields + rewrites]
    await together(try_traits(gateway, part, (mode,)) for part in (fields, rewrites, turns) if part != traits)


async def _find_cause(gateway: Gateway, traits: list[Trait], mode: Json, failure: Reply) -> list[Trait]:
    """Shrink a failing request, and send the result as the request that is judged."""

    async def fails(fewer: list[Trait]) -> bool:
        return _has_failed(fewer, await _send(gateway, fewer, mode, is_trial=True))

    # A request that never ended would cost a whole deadline at each step of a search.
    cause = traits if failure.timed_out else await shrink(traits, fails)
    simpler = _simpler_forms(gateway, cause, traits)
    if simpler and await fails(simpler):
        cause = simpler
    reply = await _send(gateway, cause, mode, is_trial=False)
    if cause != traits and not _has_failed(cause, reply):  # a passing failure misled the search
        await _send(gateway, traits, mode, is_trial=False)
        return traits
    return cause


def _simpler_forms(gateway: Gateway, cause: list[Trait], sent: list[Trait]) -> list[Trait]:
    """The trait that a lone cause is a variant of, if it went in another request of the same group."""
    if len(cause) != 1:
        return []
    wanted = (cause[0].variant_of, cause[0].group)
    return [trait for trait in catalog_of(gateway).traits if (trait.name, trait.group) == wanted and trait not in sent]


def _without(traits: list[Trait], refused: list[Trait]) -> list[Trait]:
    return [trait for trait in traits if not any(trait.builds_on(other) for other in refused)]


def _plan_valid(gateway: Gateway) -> list[tuple[list[Trait], tuple[Json, ...]]]:
    """The requests of a default run with their modes. The fullest go in both."""
    catalog = catalog_of(gateway)
    packs = [each for each in _packs(catalog, gateway.session.settings.seed) if _is_wanted(gateway.contract, each)]
    packs.sort(key=len, reverse=True)
    second_modes = catalog.forms.second_modes
    return [(each, MODES if rank < second_modes else (_one_mode(each, rank),)) for rank, each in enumerate(packs)]


def _one_mode(traits: list[Trait], rank: int) -> Json:
    return next((trait.mode for trait in traits if trait.mode is not None), MODES[rank % 2])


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
