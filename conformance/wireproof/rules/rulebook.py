"""The rules that one contract lists, and the loop that applies them to an exchange."""

from collections.abc import Callable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from msgspec import Struct

from wireproof.contract import Contract
from wireproof.errors import InputError, unknown
from wireproof.rules.common.answers import answer_rule
from wireproof.rules.registry import RULES, VIEWS, Finding, Findings, Group, Rule, Undecided, rules_for
from wireproof.rules.views import Traffic

MOST_FINDINGS = 3  # from one rule on one exchange
# A rule as a tuple, which is quicker to unpack: its id, its view's position, `when`, `check`, and its blockers.
_Step = tuple[str, int, Callable[[Any], object] | None, Callable[[Any], Findings], frozenset[str]]


class Masked(Struct, gc=False):
    """Findings that may be only symptoms of other rules' failures on the same exchange."""

    findings: list[Finding]
    by: list[str]


class Outcomes(Struct, gc=False):
    """What the rules made of one exchange. A rule that is in none of these was not applicable."""

    passed: list[str] = []
    failed: dict[str, list[Finding]] = {}
    undecided: dict[str, str] = {}  # the reason, by rule
    crashed: dict[str, str] = {}
    masked: dict[str, Masked] = {}  # these are undecided too
    second_samples: tuple[str, ...] = ()

    def needs_second_sample(self, rule: str) -> bool:
        return rule in self.second_samples

    def file(self, rule: str, results: list[Finding | Undecided], blockers: frozenset[str]) -> None:
        findings = [result for result in results if isinstance(result, Finding)][:MOST_FINDINGS]
        if causes := sorted(blockers.intersection(self.failed)):
            self.undecided[rule] = f"blocked by {causes[0]}"
            if findings:
                self.masked[rule] = Masked(findings, causes)
        elif findings:
            self.failed[rule] = findings
        elif isinstance(first := results[0], Undecided):
            self.undecided[rule] = first.reason
            if first.wants_second_sample:
                self.second_samples += (rule,)

    def file_crash(self, rule: str, error: Exception, blockers: frozenset[str]) -> None:
        """A rule may assume that its blockers passed, so it has a bug only if they did."""
        if blockers.isdisjoint(self.failed):
            self.crashed[rule] = type(error).__name__
        else:
            self.file(rule, [], blockers)


class Rulebook:
    def __init__(self, contract: Contract) -> None:
        listed = _listed_rules(contract)
        self._blockers = {name: _blockers(each, listed) for name, each in listed.items()}
        try:
            self.rules = [listed[name] for name in _in_order(self._blockers)]
        except CycleError as error:
            raise InputError(f"these rules come after each other in a circle: {', '.join(error.args[1])}") from None
        self._builders = _builders({each.view for each in self.rules})
        self._plans: dict[tuple[type, ...], list[_Step]] = {}

    def views_of(self, traffic: Traffic) -> list[object]:
        """Each view that a rule needs, or None in its place if this exchange does not offer it."""
        views: list[object] = [traffic]
        for position, build in self._builders:
            parent = views[position]
            views.append(None if parent is None else build(parent))
        return views

    def apply(self, views: Sequence[object], outcomes: Outcomes) -> Outcomes:
        passed = outcomes.passed
        for name, position, when, check, blockers in self._plan(tuple(map(type, views))):
            view = views[position]
            try:
                if when is not None and not when(view):
                    continue
                results = [*check(view)]
            except Exception as error:  # a bug in one rule must spoil no other rule's result
                outcomes.file_crash(name, error, blockers)
                continue
            if results:
                outcomes.file(name, results, blockers)
            else:
                passed.append(name)
        return outcomes

    def _plan(self, kinds: tuple[type, ...]) -> list[_Step]:
        """The rules that can run on these views, each after its blockers."""
        if kinds not in self._plans:
            self._plans[kinds] = [
                (each.id, kinds.index(each.view), each.when, each.check, self._blockers[each.id])
                for each in self.rules
                if each.view in kinds
            ]
        return self._plans[kinds]


def _listed_rules(contract: Contract) -> dict[str, Rule]:
    known = rules_for(contract.protocol.name) | {name: answer_rule(name) for name in contract.profile.answers}
    for name in contract.rules:
        if name not in known:
            raise InputError(f"the ledger of {contract.name} has an {unknown('rule', name, known)}")
    return {name: known[name] for name in contract.rules}


def _blockers(blocked: Rule, listed: dict[str, Rule]) -> frozenset[str]:
    """The listed rules that a rule comes after. It may name one that this contract or protocol does not have."""
    declared = {name for _, name in RULES} | listed.keys()
    for name in blocked.after:
        if not isinstance(name, Group) and name not in declared:
            raise InputError(f"{blocked.id} comes after an {unknown('rule', name, declared)}")
    return frozenset(
        each.id for each in listed.values() if each is not blocked and blocked.after & {each.id, each.group}
    )


def _in_order(blockers: dict[str, frozenset[str]]) -> list[str]:
    """Sorted, so that every process gives the same order."""
    return list(TopologicalSorter({name: sorted(names) for name, names in blockers.items()}).static_order())


def _builders(needed: set[type]) -> list[tuple[int, Callable[[Any], object]]]:
    """For each needed view and its ancestors: its parent's position, and the function that builds it."""
    for declared in reversed(VIEWS.values()):  # a parent is always declared before its children
        if declared.kind in needed and declared.parent:
            needed.add(declared.parent)
    kinds: list[type] = [Traffic]
    builders = []
    for declared in VIEWS.values():
        if declared.kind in needed and declared.build and declared.parent in kinds:
            builders.append((kinds.index(declared.parent), declared.build))
            kinds.append(declared.kind)
    return builders
