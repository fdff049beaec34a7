"""Finding, in few requests, which traits of a refused request caused the refusal."""

from collections.abc import Awaitable, Callable, Sequence

from wireproof.generate.traits import Trait

Fails = Callable[[list[Trait]], Awaitable[bool]]
MOST_TOGETHER = 3  # traits that are searched for as one cause


async def shrink(traits: Sequence[Trait], fails: Fails) -> list[Trait]:
    """The fewest traits that fail as all of them do. If that takes more than a few, all of them.

    Simple traits are tried first, so a refusal of every tool is blamed on `tool`, not on one schema.
    """
    known: dict[frozenset[Trait], bool] = {frozenset(traits): True}

    async def fails_in_order(chosen: list[Trait]) -> bool:
        if frozenset(chosen) not in known:
            known[frozenset(chosen)] = await fails([trait for trait in traits if trait in chosen])
        return known[frozenset(chosen)]

    suspects = sorted(traits, key=lambda trait: (bool(trait.variant_of), len(trait.requires), trait.name))
    cause = await _one_alone(suspects, fails_in_order) or await _few_together(suspects, fails_in_order) or suspects
    return [trait for trait in traits if trait in cause]


async def _one_alone(suspects: list[Trait], fails: Fails) -> list[Trait]:
    """The first trait that fails by itself, found by halving. Empty if there is none."""
    while len(suspects) > 1:
        half = len(suspects) // 2
        suspects = suspects[:half] if await fails(suspects[:half]) else suspects[half:]
    return suspects if await fails(suspects) else []


async def _few_together(suspects: list[Trait], fails: Fails) -> list[Trait]:
    """Traits that fail only in each other's company. Empty if it takes more than a few."""
    needed: list[Trait] = []
    while suspects and len(needed) < MOST_TOGETHER:
        # Search for the shortest run of suspects that still fails. Its last member is needed.
        passing, failing = 0, len(suspects)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            if await fails(needed + suspects[:middle]):
                failing = middle
            else:
                passing = middle
        needed.append(suspects[failing - 1])
        suspects = suspects[: failing - 1]
        if await fails(needed):
            return needed
    return []
