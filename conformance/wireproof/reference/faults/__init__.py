"""Named faults, each tripping one rule, and named oddities that are legal and must trip none."""

from collections.abc import Iterable

from wireproof.errors import unknown

# Importing a subject registers its faults.
from wireproof.reference.faults import bodies, legal, refusals, streams, tools  # noqa: F401
from wireproof.reference.faults.registry import FAULTS, Fault

__all__ = ["FAULTS", "Fault", "named"]


def named(names: Iterable[str]) -> list[Fault]:
    for name in (names := list(names)):
        if name not in FAULTS:
            raise unknown("fault", name, FAULTS)
    return [FAULTS[name] for name in names]
