"""From tallies to a report. Untested is never green."""

import hashlib
from collections import Counter
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

from wireproof import __version__
from wireproof.config import Settings
from wireproof.contract import Contract
from wireproof.contract.profile import Requirement
from wireproof.engine.judge import Judge
from wireproof.errors import unknown
from wireproof.report.result import Example, Mode, ModelResult, Outcome, Report, RuleResult, Run, Verdict
from wireproof.rules import Outcomes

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


def describe_run(mode: Mode, contract: Contract, settings: Settings) -> Run:
    """The facts of a run that are known before it starts."""
    for glob in [*settings.select, *settings.ignore, *(waiver.rule for waiver in settings.waivers)]:
        if not any(fnmatchcase(name, glob) for name in contract.rules):
            raise unknown("rule", glob, contract.rules)

    def among(name: str, globs: tuple[str, ...]) -> bool:
        return any(fnmatchcase(name, glob) for glob in globs)

    left_out = [
        name for name in contract.rules if among(name, settings.ignore) or not among(name, settings.select or ("*",))
    ]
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
        contract_sha256=hashlib.sha256(contract.stored).hexdigest(),
        vendor_spec=Path(settings.spec).name,
        seed=settings.seed,
        narrowed=[text for text, holds in narrowings.items() if holds],
        rules_left_out=left_out,
    )


def _outcome(passed: int, failed: int, undecided: int) -> Outcome:
    return "fail" if failed else "pass" if passed else "inconclusive" if undecided else "not_applicable"


def _why_untested(row: Requirement, run: Run) -> str:
    if run.mode != "run":
        return "the traffic gives no occasion for it"
    if row.needs and run.features and not any(row.needs in features for features in run.features.values()):
        return f"needs {NEEDS.get(row.needs, row.needs)}"
    if run.stopped or run.narrowed:
        return "the run did not reach it"
    return f"judged only when {row.when}" if row.when else "no exchange gave occasion for it"


def conclude(judge: Judge, run: Run) -> Report:
    passes: Counter[tuple[str, str]] = Counter()
    for (model, names), count in judge.passes.items():
        passes.update({(model, name): count for name in names})
    whole = judge.examiner.rulebook.apply([judge.history.totals], Outcomes())
    passes.update(("", name) for name in whole.passed)

    def counts(name: str, model: str | None = None) -> tuple[int, int, int]:
        """Passed, failed and undecided, for one model with what all share, or for everything."""
        if name in run.rules_left_out:
            return 0, 0, 0
        tally = judge.tallies[name]
        models = {"", model} if model else {own for own, _ in judge.passes} | {""}
        passed = sum(passes[own, name] for own in models)
        return (
            passed,
            sum(tally.failed[own] for own in models) + (name in whole.failed),
            sum(tally.undecided[own] for own in models),
        )

    rules = []
    for name, row in judge.contract.rules.items():
        passed, failed, undecided = counts(name)
        tally, outcome = judge.tallies[name], _outcome(passed, failed, undecided)
        reasons = {"inconclusive": tally.reason, "not_applicable": _why_untested(row, run)}
        examples = tally.examples + [
            Example(at=f.at, expected=f.expected, actual=f.actual) for f in whole.failed.get(name, ())
        ]
        result = RuleResult(
            id=name,
            level=row.level,
            outcome=outcome,
            findings=examples if failed else [],
            says=row.says,
            cites=f"{row.source}: {row.place}",
            why=row.why,
            fix=row.fix,
            passed=passed,
            failed=failed,
            undecided=undecided,
        )
        result.reason = "left out by the rule selection" if name in run.rules_left_out else reasons.get(outcome, "")
        result.where = (sorted(tally.where) or [("", "")]) if failed else []
        rules.append(result)

    shared = _problems(judge, run, whole)
    models, problems = [], list(shared)
    for model, features in run.features.items():
        outcomes = {name: _outcome(*counts(name, model)) for name in judge.contract.rules}
        broken = any(
            outcome == "fail" and judge.contract.rules[name].level == "must" for name, outcome in outcomes.items()
        )
        own = [] if run.stopped else _unanswered(judge, model)
        # A broken must rule explains what it kept from being tested.
        if not (broken or own or run.narrowed or run.stopped) and (
            missing := _untested(judge.contract, outcomes, features)
        ):
            own.append(f"required rules were not tested on {model}: {', '.join(missing)}")
        models.append(ModelResult(model, _verdict(broken, shared + own), outcomes))
        problems += own
    if not run.features and not run.stopped:
        problems += _unanswered(judge, None)
    if not (problems or judge.damaged or any(rule.passed or rule.failed for rule in rules)):
        problems.append("there was nothing to judge")
    more = judge.damaged - len(judge.unreadable)
    return Report(
        format=1,
        verdict=_verdict(any(rule.status == "fail" for rule in rules), problems + judge.unreadable),
        exchanges=judge.exchanges,
        run=run,
        rules=rules,
        models=models,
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


def _problems(judge: Judge, run: Run, whole: Outcomes) -> list[str]:
    crashes = judge.crashes | whole.crashed
    return run.stopped + [
        f"a bug in wireproof, not in the gateway: {name} raised {error}" for name, error in crashes.items()
    ]


def _unanswered(judge: Judge, model: str | None) -> list[str]:
    owed = [(case, why) for (own, case, *_), why in judge.unanswered.items() if model in (None, own)]
    return [f"{len(owed)} requests got no answer, the first in {owed[0][0]}: {owed[0][1]}"] if owed else []


def _untested(contract: Contract, outcomes: dict[str, Outcome], features: list[str]) -> list[str]:
    """The must rules that a run's own probes decide on any model, and that this one did not."""
    return [
        name
        for name, row in contract.rules.items()
        if row.level == "must" and not row.when and row.needs in ("", *features) and outcomes[name] == "not_applicable"
    ]
