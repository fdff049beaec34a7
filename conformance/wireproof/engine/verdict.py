"""From tallies to a report. Untested is never green."""

import hashlib
from collections import Counter
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

from wireproof import __version__
from wireproof.config import Settings
from wireproof.contract import Contract, Contracts
from wireproof.contract.profile import Requirement
from wireproof.engine.judge import Judge
from wireproof.errors import unknown
from wireproof.report.result import Example, Mode, ModelResult, Outcome, Report, RuleResult, Run, Verdict
from wireproof.rules import Outcomes

NONE_WHOLE = "no response arrived whole"
NEEDS = {
    "key": "an API key",
    "tools": "a model with tools",
    "images": "a model with images (--feature images)",
    "reasoning": "a model with reasoning (--feature reasoning)",
    "embeddings": "an embedding model (--embedding-model)",
    "toolless-model": "a listed model without tools",
    "legacy-key": "WIREPROOF_LEGACY_KEY",
    "byok-model": "--byok-model",
    "file-id": "--file-id",
    "long-input": "--probe long-input",
    "upstream": "--upstream-port",
}


def contracts_under_test(contracts: Contracts, settings: Settings) -> list[Contract]:
    """The contract on each protocol that a live run tests."""
    if "all" in settings.protocols:
        return list(contracts.by_protocol.values())
    return [contracts[name] for name in dict.fromkeys(settings.protocols)] or [contracts.own]


def describe_run(mode: Mode, contracts: Contracts, settings: Settings) -> Run:
    """The facts of a run that are known before it starts."""
    contract = contracts.own
    rules = dict.fromkeys(name for each in contracts.by_protocol.values() for name in each.rules)
    for glob in [*settings.select, *settings.ignore, *(waiver.rule for waiver in settings.waivers)]:
        if not any(fnmatchcase(name, glob) for name in rules):
            raise unknown("rule", glob, rules)

    def among(name: str, globs: tuple[str, ...]) -> bool:
        return any(fnmatchcase(name, glob) for glob in globs)

    left_out = [name for name in rules if among(name, settings.ignore) or not among(name, settings.select or ("*",))]
    narrowings = {f"{len(left_out)} rules left out": bool(left_out)}
    if mode == "run":
        off = [name for name, wanted in settings.features.items() if not wanted]
        narrowings |= {
            "the quick level": settings.level == "quick",
            f"only the cases {', '.join(settings.cases)}": bool(settings.cases),
            f"without {', '.join(off)}": bool(off),
            "declared keyless": settings.keyless and contract.profile.key_required,
        }
    return Run(
        mode=mode,
        suite=__version__,
        profile=contract.name,
        date=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        contract_sha256=hashlib.sha256(contracts.stored).hexdigest(),
        vendor_spec=Path(settings.spec).name,
        protocols=[each.protocol.name for each in contracts_under_test(contracts, settings)] if mode == "run" else [],
        seed=settings.seed,
        narrowed=[text for text, holds in narrowings.items() if holds],
        rules_left_out=left_out,
    )


def _outcome(passed: int, failed: int, undecided: int) -> Outcome:
    return "fail" if failed else "pass" if passed else "inconclusive" if undecided else "not_applicable"


def _why_untested(row: Requirement, run: Run) -> str:
    if row.id in run.rules_left_out:
        return "left out by the rule selection"
    if run.mode != "run":
        return "the traffic gives no occasion for it"
    if row.needs and run.features and not any(row.needs in features for features in run.features.values()):
        return f"needs {NEEDS.get(row.needs, row.needs)}"
    if run.stopped or run.narrowed:
        return "the run did not reach it"
    return f"judged only when {row.when}" if row.when else "no exchange gave occasion for it"


class _Results:
    """The judge's tallies as results: by rule, and by model."""

    def __init__(self, judge: Judge, run: Run, protocol: str) -> None:
        self._judge, self._run, self._protocol = judge, run, protocol
        self.contract = judge.contracts[protocol]
        self.features = run.features_by_protocol.get(protocol, run.features)
        totals = judge.histories[protocol].totals
        self._whole = judge.examiner.rulebooks[protocol].apply([totals], Outcomes())  # rules about the whole run
        self._passes = Counter(("", name) for name in self._whole.passed)
        for (own, model, names), count in judge.passes.items():
            self._passes.update({(model, name): count for name in names if own == protocol})
        self._models = {model for _, model, _ in judge.passes} | {""}  # "" is for what belongs to no one model
        crashes = (judge.crashes | self._whole.crashed).items()
        bugs = [f"a bug in wireproof, not in the gateway: {name} raised {error}" for name, error in crashes]
        self.shared_problems = run.stopped + bugs

    def _counts(self, name: str, models: set[str]) -> tuple[int, int, int]:
        """Passed, failed and undecided."""
        if name in self._run.rules_left_out:
            return 0, 0, 0
        tally = self._judge.tallies[self._protocol, name]
        passed = sum(self._passes[model, name] for model in models)
        failed = sum(tally.failed[model] for model in models) + (name in self._whole.failed)
        return passed, failed, sum(tally.undecided[model] for model in models)

    def of_rule(self, row: Requirement) -> RuleResult:
        tally, counts = self._judge.tallies[self._protocol, row.id], self._counts(row.id, self._models)
        result = RuleResult(
            id=row.id,
            level=row.level,
            outcome=_outcome(*counts),
            findings=[],
            says=row.says,
            cites=f"{row.source}: {row.place}",
            why=row.why,
            fix=row.fix,
            protocol=self._protocol,
        )
        result.passed, result.failed, result.undecided = counts
        if result.failed:
            of_run = [
                Example(at=found.at, expected=found.expected, actual=found.actual)
                for found in self._whole.failed.get(row.id, ())
            ]
            result.findings, result.where = tally.examples + of_run, sorted(tally.where) or [("", "")]
        elif not result.passed:
            result.reason = tally.reason if result.undecided else _why_untested(row, self._run)
        return result

    def of_model(self, model: str) -> tuple[ModelResult, list[str]]:
        """Its result, and why its own part of the run is incomplete."""
        run, contract = self._run, self.contract
        outcomes = {name: _outcome(*self._counts(name, {"", model})) for name in contract.rules}
        broken = any(outcomes[name] == "fail" and row.level == "must" for name, row in contract.rules.items())
        problems = [run.unavailable[model]] if model in run.unavailable else self.unanswered(model)
        missing = _untested(contract, outcomes, self.features[model])
        # A broken must rule explains what it kept from being tested.
        if missing and not (broken or problems or run.narrowed or run.stopped):
            problems.append(f"required rules were not tested on {model}: {', '.join(missing)}")
        return ModelResult(model, _verdict(broken, self.shared_problems + problems), outcomes, self._protocol), problems

    def unanswered(self, model: str | None) -> list[str]:
        owed = [(case, why) for (own, case, *_), why in self._judge.unanswered.items() if model in (None, own)]
        if self._run.stopped or not owed:
            return []
        return [f"{len(owed)} requests got no answer, the first in {owed[0][0]}: {owed[0][1]}"]


def conclude(judge: Judge, run: Run) -> Report:
    seen = {protocol for protocol, _, _ in judge.passes}
    names = [name for name in judge.contracts.by_protocol if name in {*run.protocols, *seen}]
    each = [_Results(judge, run, name) for name in names or [judge.contracts.own.protocol.name]]
    rules = [results.of_rule(row) for results in each for row in results.contract.rules.values()]
    models = [results.of_model(model) for results in each for model in results.features]
    own_problems = [problem for _, some in models for problem in some] if models else each[0].unanswered(None)
    problems = list(dict.fromkeys(problem for results in each for problem in results.shared_problems)) + own_problems
    if not (problems or judge.damaged or any(rule.passed or rule.failed for rule in rules)):
        problems.append("there was nothing to judge")
    if not problems and judge.exchanges and not judge.whole:
        problems.append(NONE_WHOLE)
    more = judge.damaged - len(judge.unreadable)
    return Report(
        format=1,
        verdict=_verdict(any(rule.status == "fail" for rule in rules), problems + judge.unreadable),
        exchanges=judge.exchanges,
        run=run,
        rules=rules,
        models=[result for result, _ in models],
        incomplete=problems,
        unreadable=judge.unreadable + ([f"and {more} more"] if more else []),
        passed_over=judge.passed_over,
        client_faults=judge.client_faults.failed.total(),
        client_examples=judge.client_faults.examples,
        spend=judge.spend if run.mode == "run" else None,
        exhibits=judge.exhibits,
    )


def _verdict(broken: bool, problems: list[str]) -> Verdict:
    return "nonconformant" if broken else "incomplete" if problems else "conformant"


def _untested(contract: Contract, outcomes: dict[str, Outcome], features: list[str]) -> list[str]:
    """The must rules that a run's own probes decide on any model, and that this one did not."""
    return [
        name
        for name, row in contract.rules.items()
        if row.level == "must" and not row.when and row.needs in ("", *features) and outcomes[name] == "not_applicable"
    ]
