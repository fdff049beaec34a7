"""How a scenario is declared. A scenario only obtains evidence; the rules judge it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from wireproof.contract import Contract
from wireproof.errors import InputError
from wireproof.live.gateway import Gateway

Play = Callable[[Gateway], Awaitable[object]]
# Drawing blocks the event loop, so those cases start first. Late ones run one at a time, after the main ones.
Phase = Literal["drawn", "main", "background", "late"]


@dataclass(frozen=True)
class Scenario:
    id: str
    play: Play
    serves: str
    needs: str
    phase: Phase
    quick: bool
    protocol: str  # empty for every protocol

    def __repr__(self) -> str:
        return self.id  # Allure keys a test's history on it

    def applies_to(self, contract: Contract) -> bool:
        return self.protocol in ("", contract.protocol.name) and self.serves in contract.rules

    def lacks(self, contract: Contract, features: set[str]) -> str:
        """The feature whose absence rules this case out, if any."""
        return next(
            (need for need in (contract.rules[self.serves].needs, self.needs) if need and need not in features), ""
        )


SCENARIOS: dict[str, Scenario] = {}


def scenario(
    name: str, *, serves: str, needs: str = "", phase: Phase = "main", quick: bool = False, protocol: str = ""
) -> Callable[[Play], Play]:
    """Register a case. It runs where the profile lists the rule that it `serves`, and has what that needs."""

    def register(play: Play) -> Play:
        if name in SCENARIOS:
            raise InputError(f"the case {name} is declared twice")
        SCENARIOS[name] = Scenario(name, play, serves, needs, phase, quick, protocol)
        return play

    return register
