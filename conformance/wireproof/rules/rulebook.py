"""The rules that one contract lists, and the loop that applies them to an exchange."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from wireproof.contract import Contract
from wireproof.contract.definition import Requirement
from wireproof.errors import InputError, unknown
from wireproof.rules.clauses import with_clauses
from wireproof.rules.common.answers import answer_rule
from wireproof.rules.plugin_rules import guarded
from wireproof.rules.plugins import plugins_by_origin
from wireproof.rules.registry import RULES, Finding, Findings, Group, Rule, Undecided, rules_for
from wireproof.rules.view_tree import ViewTree
from wireproof.rules.views import Evidence

TYPO_LIKENESS = 0.85  # of an id to a known one, from 0 to 1
MOST_FINDINGS = 20  # from one rule on one exchange
_NOTHING = Undecided("")  # stands for no result at all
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
            self.masked[rule] = Masked(findings, causes)
        elif findings:
            self.failed[rule] = findings
        elif isinstance(first := results[0], Undecided):
            self.undecided[rule] = first.reason
            if first.wants_second_sample:
                self.second_samples += (rule,)
        else:  # a plugin's mistake, which must not count as a pass
            self.crashed[rule] = "TypeError, since it yielded neither a Finding nor an Undecided"

    def file_crash(self, rule: str, error: Exception, blockers: frozenset[str]) -> None:
        """A rule may assume that its blockers passed, so it has a bug only if they did."""
        if blockers.isdisjoint(self.failed):
            self.crashed[rule] = type(error).__name__
        else:
            self.file(rule, [], blockers)


Viewed = tuple[Sequence[object], Outcomes]  # an exchange's views, and where its results go


class Rulebook:
    def __init__(self, contract: Contract) -> None:
        listed = _listed_rules(contract)
        self._blockers = _blockers(listed)
        try:
            self.rules = [listed[name] for name in _in_order(self._blockers)]
        except CycleError as error:
            raise InputError(f"these rules come after each other in a circle: {', '.join(error.args[1])}") from None
        self.views_of = ViewTree(each.view for each in self.rules).views_of
        self._plans: dict[tuple[type, ...], list[_Step]] = {}

    def apply(self, views: Sequence[object], outcomes: Outcomes) -> Outcomes:
        self.apply_to_all([(views, outcomes)])
        return outcomes

    def apply_to_all(self, exchanges: Iterable[Viewed]) -> None:
        """Each rule runs over all the exchanges with the same kinds of view before the next, which is quicker."""
        by_kinds: dict[tuple[type, ...], list[Viewed]] = defaultdict(list)
        for viewed in exchanges:
            by_kinds[tuple(map(type, viewed[0]))].append(viewed)
        for kinds, alike in by_kinds.items():
            _run(self._plans.get(kinds) or self._plan(kinds), alike)

    def _plan(self, kinds: tuple[type, ...]) -> list[_Step]:
        """The rules that can run on these views, each after its blockers."""
        self._plans[kinds] = [
            (each.id, kinds.index(each.view), each.when, each.check, self._blockers[each.id])
            for each in self.rules
            if each.view in kinds
        ]
        return self._plans[kinds]


def _run(plan: list[_Step], exchanges: list[Viewed]) -> None:
    for name, position, when, check, blockers in plan:
        for views, outcomes in exchanges:
            view = views[position]
            try:
                if when is not None and not when(view):
                    continue
                results = iter(check(view))
                if (first := next(results, _NOTHING)) is _NOTHING:  # quicker than making a list
                    outcomes.passed.append(name)
                else:
                    outcomes.file(name, [first, *results], blockers)
            except Exception as error:  # a bug in one rule must spoil no other rule's result
                outcomes.file_crash(name, error, blockers)


def author_of(name: str, contract: Contract) -> str:
    """Whose bug it is if this rule raises: "wireproof", or such as "the plugin checks.py"."""
    for origin, code in plugins_by_origin(contract).items():
        if name in rules_for(contract.protocol.name, origin):
            return f"the plugin {code.plugin.name}"
    return "wireproof"


def _listed_rules(contract: Contract) -> dict[str, Rule]:
    """The check of each rule that the contract's ledger lists."""
    known = _known_rules(contract)
    coded = [name for name in contract.rules if name not in contract.clauses]
    for name in coded:
        if name not in known:
            raise InputError(f"{contract.name}: {_why_unchecked(name, known)}")
    listed = with_clauses(contract, {name: known[name] for name in coded})
    _check_dependencies(listed, contract)
    return {name: _for_its_models(listed[name], row) for name, row in contract.rules.items()}


def _why_unchecked(name: str, known: dict[str, Rule]) -> str:
    if get_close_matches(name, known, cutoff=TYPO_LIKENESS):
        return f"the ledger has an {unknown('rule', name, known)}"
    return (
        f"the ledger's row {name} has no check. Give it `rules` and an overlay.yaml, an entry of `answers`, "
        "or a rule in a plugin, as docs/profiles.md shows"
    )


def _known_rules(contract: Contract) -> dict[str, Rule]:
    profile, protocol = contract.profile, contract.protocol.name
    answers = [*profile.answers, *(name for facts in profile.models.values() for name in facts.get("answers", ()))]
    known = rules_for(protocol) | {name: answer_rule(name) for name in answers}
    for origin, code in plugins_by_origin(contract).items():
        for name, declared in rules_for(protocol, origin).items():
            if name in known or name in contract.clauses:
                raise InputError(f"{code.path}: the rule {name} is declared twice")
            if name not in contract.rules and name not in contract.definition.dropped:
                raise InputError(f"{code.path}: the rule {name} needs a row of its own in the ledger for {protocol}")
            known[name] = guarded(declared)
    return known


def _check_dependencies(listed: dict[str, Rule], contract: Contract) -> None:
    """A rule may come after one that only another contract or protocol has, but not after one that none has."""
    declared = {name for _, name in RULES} | listed.keys() | {*contract.definition.dropped}
    for each in listed.values():
        for name in each.after:
            if not isinstance(name, Group) and name not in declared:
                raise InputError(f"{each.id} comes after an {unknown('rule', name, declared)}")


def _for_its_models(unlimited: Rule, row: Requirement) -> Rule:
    """The rule, made not applicable to the models that its row leaves out."""
    if not row.model_scope:
        return unlimited
    if not issubclass(unlimited.view, Evidence):
        raise InputError(f"{row.id} judges several exchanges together, so it cannot depend on the model")

    def when(seen: Evidence) -> object:
        return row.id in seen.contract.rules and (unlimited.when is None or unlimited.when(seen))

    return replace(unlimited, when=when)


def _blockers(listed: dict[str, Rule]) -> dict[str, frozenset[str]]:
    """For each rule, the listed rules that it comes after, by their ids or by their groups."""
    members: dict[str | Group | None, list[str]] = defaultdict(list)
    for each in listed.values():
        members[each.id].append(each.id)
        members[each.group].append(each.id)
    return {
        each.id: frozenset(name for blocker in each.after for name in members[blocker]) - {each.id}
        for each in listed.values()
    }


def _in_order(blockers: dict[str, frozenset[str]]) -> list[str]:
    """Sorted, so that every process gives the same order."""
    return list(TopologicalSorter({name: sorted(names) for name, names in blockers.items()}).static_order())
