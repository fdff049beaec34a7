"""What to send, one module a subject."""

from fnmatch import fnmatchcase

from wireproof.config import Settings
from wireproof.contract import Contract
from wireproof.errors import unknown

# Importing a subject registers its scenarios.
from wireproof.scenarios import chat, features, generated, refusals, relay, subq, tools  # noqa: F401
from wireproof.scenarios.registry import SCENARIOS, Scenario


def plan(contract: Contract, settings: Settings) -> list[Scenario]:
    """The cases of this profile that the settings select."""
    cases = [case for case in SCENARIOS.values() if case.serves in contract.rules]
    for glob in settings.cases:
        if not any(fnmatchcase(case.id, glob) for case in cases):
            raise unknown("case", glob, [case.id for case in cases])
    if settings.cases:
        return [case for case in cases if any(fnmatchcase(case.id, glob) for glob in settings.cases)]
    return [case for case in cases if case.quick or settings.level == "full"]
