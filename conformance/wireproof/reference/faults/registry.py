"""How a fault is declared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from wireproof.errors import InputError
from wireproof.reference.turn import Stage, Turn

Change = Callable[[Turn], object]


@dataclass(frozen=True)
class Fault:
    name: str
    trips: str  # the rule that it breaks; empty for a legal oddity
    stage: Stage
    apply: Change
    also: Mapping[Stage, Change]  # its changes at other stages
    protocol: str
    profile: str
    needs: str  # what a run must be given to provoke it
    cases: tuple[str, ...]  # those that provoke it, as `--case` takes them; empty for a whole run

    def applies_to(self, turn: Turn) -> bool:
        """The model list and unknown paths belong to every protocol, and so do the faults of a relay."""
        if self.needs == "upstream":
            return True
        return self.protocol == turn.endpoint.name or turn.operation in ("models", "unknown")


FAULTS: dict[str, Fault] = {}


@dataclass(frozen=True)
class Declarer:
    """Declares one protocol's faults. They are tested under `profile`, unless they name another."""

    protocol: str
    profile: str
    prefix: str = ""  # of every name

    def fault(
        self,
        name: str,
        trips: str,
        stage: Stage,
        apply: Change,
        profile: str = "",
        needs: str = "",
        cases: str = "",
        also: Mapping[Stage, Change] | None = None,
    ) -> None:
        """`cases` holds ids or globs, with spaces between them."""
        if not name.startswith(self.prefix):
            raise InputError(f"the name of the fault {name} must begin with {self.prefix}")
        if name in FAULTS:
            raise InputError(f"the fault {name} is declared twice")
        profile = profile or self.profile
        FAULTS[name] = Fault(name, trips, stage, apply, also or {}, self.protocol, profile, needs, tuple(cases.split()))

    def legal(
        self,
        name: str,
        stage: Stage,
        apply: Change,
        profile: str = "",
        needs: str = "",
        cases: str = "",
        also: Mapping[Stage, Change] | None = None,
    ) -> None:
        """An oddity that the contract allows, and that must trip no rule."""
        self.fault(name, "", stage, apply, profile, needs, cases, also)
