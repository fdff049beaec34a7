"""Pure rules, one module a subject, and the loop that applies them to an exchange."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from wireproof.contract import Contract
from wireproof.errors import InputError, unknown

# Importing a subject registers its rules.
from wireproof.rules import (  # noqa: F401
    answers,
    bodies,
    chunks,
    comparisons,
    errors,
    features,
    heads,
    listings,
    quota,
    relay,
    streams,
    tools,
    usage,
)
from wireproof.rules.history import Sequel, Totals
from wireproof.rules.registry import RULES, Finding, Findings, Rule, Undecided
from wireproof.rules.views import ORDER

MOST_FINDINGS = 3  # from one rule on one exchange
_Step = tuple[str, Callable[[Any], object] | None, Callable[[Any], Findings], frozenset[str]]  # a Rule, quick to unpack


class Outcomes(Struct, gc=False):
    """What the rules made of one exchange. A rule that is in none of these was not applicable."""

    passed: list[str] = []
    failed: dict[str, list[Finding]] = {}
    undecided: dict[str, str] = {}
    crashed: dict[str, str] = {}

    def file(self, rule: str, results: list[Finding | Undecided]) -> None:
        if findings := [result for result in results if isinstance(result, Finding)]:
            self.failed[rule] = findings[:MOST_FINDINGS]
        elif isinstance(results[0], Undecided):
            self.undecided[rule] = results[0].reason


class Rulebook:
    """The rules that one contract lists, in an order in which each comes after those it depends on."""

    def __init__(self, contract: Contract) -> None:
        known = RULES | {name: answers.answer_rule(name) for name in contract.profile.answers}
        if missing := contract.rules.keys() - known.keys():
            raise InputError(f"the ledger of {contract.name} has an {unknown('rule', min(missing), known)}")
        ordered: dict[str, Rule] = {}

        def add(rule: Rule) -> None:
            for name in sorted(rule.after & contract.rules.keys() - ordered.keys()):
                add(known[name])
            ordered.setdefault(rule.id, rule)

        for name in contract.rules:
            add(known[name])
        self.by_view: dict[type, list[_Step]] = {
            view: [(rule.id, rule.when, rule.check, rule.after) for rule in ordered.values() if rule.view is view]
            for view in (*ORDER, Sequel, Totals)
        }

    def apply(self, views: Iterable[object], outcomes: Outcomes) -> Outcomes:
        passed, failed = outcomes.passed, outcomes.failed
        for view in views:
            for name, when, check, after in self.by_view[type(view)]:
                try:
                    if when is not None and not when(view):
                        continue
                    if failed and not after.isdisjoint(failed):
                        outcomes.undecided[name] = f"blocked by {min(after.intersection(failed))}"
                        continue
                    for first in (results := check(view)):
                        outcomes.file(name, [first, *results])
                        break
                    else:
                        passed.append(name)
                except Exception as error:  # our bug: it must spoil no other rule's result
                    outcomes.crashed[name] = type(error).__name__
        return outcomes
