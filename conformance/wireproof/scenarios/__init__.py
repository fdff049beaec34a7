"""What to send: `common/`, and one folder for each protocol and each vendor."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from wireproof.config import Settings
from wireproof.contract import Contract
from wireproof.discovery import import_all
from wireproof.errors import unknown
from wireproof.scenarios.registry import SCENARIOS, Scenario

import_all(__name__)  # importing a module registers its scenarios


def plan(contracts: Iterable[Contract], settings: Settings) -> list[Scenario]:
    """The cases that the settings select, among those that apply to any of these contracts."""
    contracts = list(contracts)
    cases = [case for case in SCENARIOS.values() if any(map(case.applies_to, contracts))]
    for glob in settings.cases:
        if not any(fnmatchcase(case.id, glob) for case in cases):
            raise unknown("case", glob, [case.id for case in cases])
    if settings.cases:
        return [case for case in cases if any(fnmatchcase(case.id, glob) for glob in settings.cases)]
    return [case for case in cases if case.quick or settings.level == "full"]
