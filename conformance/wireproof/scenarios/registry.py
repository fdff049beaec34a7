"""How a scenario is declared. A scenario only obtains evidence; the rules judge it."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from wireproof.contract import Contract
from wireproof.contract.definition import Requirement, matches_any
from wireproof.contract.features import check_feature
from wireproof.errors import InputError, unknown
from wireproof.live.gateway import Gateway
from wireproof.rules.plugins import BUILT_IN_MODULES, origin_of, plugins_by_origin
from wireproof.rules.registry import ANY_PROTOCOL, check_protocol

Play = Callable[[Gateway], Awaitable[object]]
# Drawing blocks the event loop, so those cases start first. Quiet and late ones run one at a time, after the
# main ones: a quiet case on all of a model's protocols at once, and a late case on one after another.
Phase = Literal["drawn", "main", "background", "quiet", "late"]


@dataclass(frozen=True)
class Scenario:
    id: str
    play: Play
    serves: tuple[str, ...]  # globs over the ids of the rules that need it; empty if every contract does
    needs: str
    phase: Phase
    quick: bool
    protocol: str
    origin: str = BUILT_IN_MODULES

    def __repr__(self) -> str:
        return self.id  # Allure keys a test's history on it

    def applies_to(self, contract: Contract) -> bool:
        if self.protocol not in (ANY_PROTOCOL, contract.protocol.name):
            return False
        if self.origin != BUILT_IN_MODULES and self.origin not in plugins_by_origin(contract):
            return False
        if matches_any(self.id, contract.profile.skip_cases):
            return False
        return not self.serves or bool(self._served(contract))

    def lacks(self, contract: Contract, features: set[str]) -> str:
        """The feature whose absence rules this case out, if any. One rule that can be tested is reason to run it."""
        missing = [row.needs if row.needs not in features else "" for row in self._served(contract)]
        if missing and all(missing):
            return missing[0]
        return self.needs if self.needs not in features else ""

    def _served(self, contract: Contract) -> list[Requirement]:
        return [row for row in contract.rules.values() if matches_any(row.id, self.serves)]


SCENARIOS_BY_ORIGIN: dict[str, dict[str, Scenario]] = defaultdict(dict)
SCENARIOS = SCENARIOS_BY_ORIGIN[BUILT_IN_MODULES]


def scenario(
    name: str,
    *,
    serves: str | Iterable[str] = (),
    needs: str = "",
    phase: Phase = "main",
    quick: bool = False,
    protocol: str = ANY_PROTOCOL,
) -> Callable[[Play], Play]:
    """Register a case. `serves` holds the ids of the rules that need it, or globs over them.

    It runs where the profile lists one of those rules, and the model has what that rule and the case need.
    Without `serves`, it runs under every profile.
    """
    check_feature(needs, f"the case {name}")
    check_protocol(protocol)
    if phase not in get_args(Phase):
        raise unknown("phase", phase, get_args(Phase))
    served = (serves,) if isinstance(serves, str) else tuple(serves)

    def register(play: Play) -> Play:
        origin = origin_of(play)
        if name in SCENARIOS_BY_ORIGIN[origin]:
            raise InputError(f"the case {name} is declared twice")
        SCENARIOS_BY_ORIGIN[origin][name] = Scenario(name, play, served, needs, phase, quick, protocol, origin)
        return play

    return register
