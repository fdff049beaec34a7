"""Named faults, each tripping one rule, and named oddities that are legal and must trip none."""

from collections.abc import Iterable

from wireproof.discovery import import_all
from wireproof.errors import unknown
from wireproof.reference.faults.registry import FAULTS, Fault

__all__ = ["FAULTS", "Fault", "named"]

import_all(__name__)  # importing a module registers its faults


def named(names: Iterable[str]) -> list[Fault]:
    faults = []
    for name in names:
        if name not in FAULTS:
            raise unknown("fault", name, FAULTS)
        faults.append(FAULTS[name])
    return faults
