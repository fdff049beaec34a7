"""How a rule is declared. Its level and its words are in the profile's ledger, under the same id."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from msgspec import Struct


class Finding(Struct, frozen=True, gc=False):
    """One breach. `at` is a JSON pointer, a header, a frame, or another named place."""

    at: str
    expected: str
    actual: str


class Undecided(Struct, frozen=True, gc=False):
    """The occasion came, but the evidence settles nothing."""

    reason: str


Findings = Iterator[Finding | Undecided]
View = TypeVar("View")


class Rule(Struct, frozen=True):
    id: str
    view: type
    check: Callable[[Any], Findings]
    when: Callable[[Any], object] | None
    after: frozenset[str]


RULES: dict[str, Rule] = {}


def rule(
    name: str, *, when: Callable[[Any], object] | None = None, after: tuple[str, ...] = ()
) -> Callable[[Callable[[View], Findings]], Callable[[View], Findings]]:
    """Register a pure function of the view that its parameter names.

    It is not applicable without that view or unless `when` holds, and it is blocked on an exchange
    where a rule in `after` has failed.
    """

    def register(check: Callable[[View], Findings]) -> Callable[[View], Findings]:
        view = next(iter(check.__annotations__.values()))
        RULES[name] = Rule(name, view, check, when, frozenset(after))
        return check

    return register
