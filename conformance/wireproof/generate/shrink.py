"""Finding, in few requests, which traits of a refused request caused the refusal."""

from collections.abc import Awaitable, Callable, Sequence

from wireproof.generate.traits import Trait

Fails = Callable[[list[Trait]], Awaitable[bool]]
MOST_TOGETHER = 3  # traits that are searched for as one cause


async def shrink(traits: Sequence[Trait], fails: Fails) -> list[Trait]:
    """The fewest traits that fail as all of them do. If that takes more than a few, all of them.

    Simple traits are tried first, so a refusal of every tool is blamed on `tool`, not on one schema.
    """

    def in_order(chosen: list[Trait]) -> list[Trait]:
        return [trait for trait in traits if trait in chosen]

    suspects = sorted(traits, key=lambda trait: (bool(trait.variant_of), len(trait.requires), trait.name))
    needed: list[Trait] = []
    while suspects and len(needed) < MOST_TOGETHER:
        # Search for the shortest run of suspects that still fails. Its last member is needed.
        passing, failing = 0, len(suspects)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            if await fails(in_order(needed + suspects[:middle])):
                failing = middle
            else:
                passing = middle
        needed.append(suspects[failing - 1])
        suspects = suspects[: failing - 1]
        if not suspects or await fails(in_order(needed)):
            return in_order(needed)
    return list(traits)
