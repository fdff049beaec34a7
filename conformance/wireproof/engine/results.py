"""The judge's tallies on one protocol as results: by rule, by model, and for the protocol."""

from collections import Counter
from typing import NamedTuple

from wireproof.contract.definition import Requirement
from wireproof.contract.features import FEATURES
from wireproof.engine.examples import Examples
from wireproof.engine.judge import Judge
from wireproof.engine.tally import Likeness
from wireproof.report.result import (
    ModelResult,
    Outcome,
    RequestKind,
    RuleResult,
    Run,
    Sighting,
    Verdict,
)
from wireproof.report.text import plural
from wireproof.rules import Outcomes
from wireproof.rules.rulebook import author_of

NO_MODEL = ""  # for exchanges that belong to no one model, and count for each
NEEDS_EVERY_EXCHANGE = {"auth.key-not-echoed"}  # one undecided exchange outweighs any number of passes


class Counts(NamedTuple):
    passed: int = 0
    failed: int = 0
    undecided: int = 0
    doubts: int = 0  # undecided exchanges that keep the rule from passing

    @property
    def outcome(self) -> Outcome:
        if self.failed:
            return "fail"
        if self.passed and not self.doubts:
            return "pass"
        return "inconclusive" if self.undecided else "not_applicable"


def verdict_of(is_broken: bool, problems: list[str]) -> Verdict:
    if is_broken:
        return "nonconformant"
    return "incomplete" if problems else "conformant"


class ProtocolResults:
    """`problems` says why this protocol's part of the run is incomplete."""

    def __init__(self, judge: Judge, run: Run, protocol: str, examples: Examples) -> None:
        self._judge, self._run, self.protocol, self._examples = judge, run, protocol, examples
        self._contract = judge.contracts[protocol]
        self._unavailable = run.unavailable | run.unavailable_by_protocol.get(protocol, {})
        self._features = self._features_by_model()
        self._lost = run.lost.get(protocol, {})
        self._whole_run = judge.examiner.rulebooks[protocol].apply([judge.histories[protocol].totals], Outcomes())
        self._passes = self._passes_by_model_and_rule()
        self._every_model = {NO_MODEL, *(model for _, model, _ in judge.passes)}

        self._shared_problems = run.stopped + self._bugs()
        self.problems = self._shared_problems + ([] if self._features else self._unanswered(None))
        self.rules = [self._of_rule(row) for row in self._contract.rules.values()]
        self.models = []
        for model in self._features:
            result, problems = self._of_model(model)
            self.models.append(result)
            self.problems += problems

    @property
    def is_broken(self) -> bool:
        return any(rule.status == "fail" for rule in self.rules)

    def _bugs(self) -> list[str]:
        crashes = self._judge.crashes.get(self.protocol, {}) | self._whole_run.crashed
        return [
            f"a bug in {author_of(rule, self._contract)}, not in the gateway: {rule} raised {error}"
            for rule, error in crashes.items()
        ]

    def _features_by_model(self) -> dict[str, list[str]]:
        run = self._run
        tested = run.features_by_protocol.get(self.protocol, {}) if run.features_by_protocol else run.features
        return tested | {model: [] for model in self._unavailable}

    def _passes_by_model_and_rule(self) -> Counter[tuple[str, str]]:
        passes = Counter((NO_MODEL, rule) for rule in self._whole_run.passed)
        for (protocol, model, rules), count in self._judge.passes.items():
            if protocol == self.protocol:
                passes.update({(model, rule): count for rule in rules})
        return passes

    def _counts(self, rule: str, models: set[str]) -> Counts:
        if rule in self._run.rules_left_out:
            return Counts()
        tally = self._judge.tallies[self.protocol, rule]
        doubts = tally.undecided if rule in NEEDS_EVERY_EXCHANGE else tally.masked
        return Counts(
            passed=sum(self._passes[model, rule] for model in models),
            failed=sum(tally.failed[model] for model in models) + (rule in self._whole_run.failed),
            undecided=sum(tally.undecided[model] for model in models),
            doubts=sum(doubts[model] for model in models),
        )

    def _of_rule(self, row: Requirement) -> RuleResult:
        counts = self._counts(row.id, self._every_model)
        result = RuleResult(
            id=row.id,
            level=row.level,
            outcome=counts.outcome,
            findings=[],
            says=row.says,
            cites=f"{row.source}: {row.place}",
            why=row.why,
            fix=row.fix,
            protocol=self.protocol,
            passed=counts.passed,
            failed=counts.failed,
            undecided=counts.undecided,
        )
        if counts.outcome == "not_applicable":
            result.reason = self._why_untested(row)
            return result
        tally = self._judge.tallies[self.protocol, row.id]
        result.blocked_by = sorted(tally.blocked_by)
        if counts.outcome == "inconclusive":
            reason = f"blocked by {', '.join(result.blocked_by)}" if result.blocked_by else tally.reason
            result.reason = self._judge.examiner.redactor.text(reason)
        if counts.failed or tally.sightings:
            self._add_findings(result)
        return result

    def _add_findings(self, result: RuleResult) -> None:
        tally = self._judge.tallies[self.protocol, result.id]
        examples = self._examples.of_tally(result.id, tally)
        sightings = list(tally.sightings.values())
        for finding in self._whole_run.failed.get(result.id, ()):
            likeness = Likeness.of(finding)
            examples.append(self._examples.of_whole_run(finding, self._judge.samples.find(finding.other_source)))
            sightings.append(Sighting(request=RequestKind(), place=likeness.place, kind=likeness.kind))
        result.findings = [example for example in examples if not example.blocked_by]
        result.masked = [example for example in examples if example.blocked_by]
        result.sightings = [self._examples.redacted(sighting) for sighting in sightings]
        requests = [sighting.request for sighting in result.sightings if not sighting.blocked_by]
        result.where = sorted({(request.model, request.case) for request in requests})
        result.sources = list(tally.sources)
        result.judged = list(self._judge.decided[self.protocol, result.id].items())

    def _why_untested(self, row: Requirement) -> str:
        run = self._run
        if row.id in run.rules_left_out:
            return "left out by the rule selection"
        if run.mode != "run":
            return "the traffic gives no occasion for it"
        if reasons := [lost[row.id] for lost in self._lost.values() if row.id in lost]:
            return reasons[0]
        if row.model_scope and not any(row.id in self._contract.for_model(model).rules for model in self._features):
            return row.model_scope
        is_lacking = not any(row.needs in features for features in self._features.values())
        if row.needs and self._features and is_lacking:
            return f"needs {FEATURES.get(row.needs, row.needs)}"
        if run.stopped or run.narrowed:
            return "the run did not reach it"
        return f"judged only when {row.when}" if row.when else "no exchange gave occasion for it"

    def _of_model(self, model: str) -> tuple[ModelResult, list[str]]:
        """Its result, and why its own part of the run is incomplete."""
        rules = self._contract.for_model(model).rules
        outcomes = {rule: self._counts(rule, {NO_MODEL, model}).outcome for rule in self._contract.rules}
        is_broken = any(outcomes[rule] == "fail" and row.level == "must" for rule, row in rules.items())
        problems = [self._unavailable[model]] if model in self._unavailable else self._unanswered(model)
        untested = []
        if not (problems or self._run.narrowed or self._run.stopped):
            untested = [rule for rule in self._required(model) if outcomes[rule] == "not_applicable"]
        if untested and not is_broken:  # a broken must rule explains what it kept from being tested
            problems.append(f"required rules were not tested on {model}{self._suffix()}: {', '.join(untested)}")
        verdict = verdict_of(is_broken, self._shared_problems + problems)
        return ModelResult(model, verdict, outcomes, self.protocol, untested), problems

    def _required(self, model: str) -> list[str]:
        """The must rules that a full run's own requests decide on this model."""
        available = ("", *self._features[model])
        rows = [
            row for row in self._contract.for_model(model).rules.values() if row.id not in self._lost.get(model, {})
        ]
        return [row.id for row in rows if row.level == "must" and not row.when and row.needs in available]

    def _unanswered(self, model: str | None) -> list[str]:
        owed = [
            (request.case, failure)
            for request, failure in self._judge.accounting.unanswered.items()
            if request.protocol == self.protocol and model in (None, request.model)
        ]
        if self._run.stopped or not owed:
            return []
        case, failure = owed[0]
        requests = f"{len(owed)} {plural('request', len(owed))}"
        return [f"{requests} got no answer{self._suffix()}, the first in {case}: {failure}"]

    def _suffix(self) -> str:
        return f" ({self.protocol})" if len(self._run.protocols) > 1 else ""
