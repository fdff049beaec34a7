"""Checking an output folder: the hashes hold, and the reports are what its evidence gives.

Nothing in the folder is run. A plugin's code comes only from the profile that the checker supplies.
"""

import hashlib
import math
from contextlib import chdir
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from wireproof import __version__
from wireproof.contract import Contracts, load_contracts
from wireproof.contract.definition import Definition
from wireproof.contract.folders import BUILT_IN
from wireproof.engine import gate, seal
from wireproof.engine.judge import Judge
from wireproof.engine.replay import judge_again, judge_evidence
from wireproof.engine.verdict import conclude
from wireproof.engine.weakening import weakened_rules
from wireproof.errors import InputError
from wireproof.recordings import evidence, sources
from wireproof.report import folder
from wireproof.report.result import FIRST_LAYOUT, FULL_RUN, Report, Run
from wireproof.report.stored import read_report
from wireproof.scenarios.registry import SCENARIOS
from wireproof.wire.exchange import Exchange

LONGEST_RUN = 86400  # seconds
CLOCK_SLACK = 60  # seconds


@dataclass
class Verification:
    report: Report | None
    mismatches: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # what could not be checked, and why

    @property
    def objections(self) -> list[str]:
        """Why the folder is not a certificate. Empty if it is one."""
        if self.mismatches or not (report := self.report):
            return self.mismatches
        reasons = []
        if report.scope != FULL_RUN:
            reasons += report.run.stopped or report.run.narrowed or report.incomplete or [report.scope]
        if report.verdict == "nonconformant":
            reasons.append("a must rule is broken")
        return reasons + (["part of it was not checked"] if self.unchecked else [])


class _MismatchError(Exception):
    """Its arguments say what does not hold."""


class _NeedsProfileError(InputError):
    """The folder may be sound, but the checker has to supply more."""


def verify(path: Path, profile: str = "") -> Verification:
    """`profile` is the checker's own copy of the profile that the folder must have been judged by."""
    if not any((path / name).is_file() for name in (folder.SUMS, folder.CONTRACT, "report.json")):
        raise InputError(f"{path}: not an output folder of wireproof")
    supplied = load_contracts(profile) if profile else None
    try:
        report = read_report(path)
        checker = _Checker(path.resolve(), report, supplied)
        with chdir(_home_of_evidence(path.resolve(), report.run)):
            checker.check()
    except _NeedsProfileError:
        raise
    except _MismatchError as error:
        return Verification(None, list(error.args))
    except (OSError, ValueError, msgspec.DecodeError) as error:
        return Verification(None, [f"the folder is damaged: {error}"])
    return Verification(report, unchecked=checker.unchecked)


def _home_of_evidence(path: Path, run: Run) -> Path:
    """A replay's recordings stay where they were: by where it was run, or by here if the folder has moved."""
    if run.mode != "replay":
        return path
    home = path / run.directory
    return home if home.is_dir() and all((home / name).exists() for name in _evidence_files(run)) else Path()


def _evidence_files(run: Run) -> dict[str, str]:
    return {name: digest for name, digest in run.evidence.items() if name != sources.STDIN}


class _Checker:
    """Each check raises _MismatchError, or notes in `unchecked` what it could not look at."""

    def __init__(self, path: Path, report: Report, supplied: Contracts | None) -> None:
        self.unchecked: list[str] = []
        self._path, self._report, self._run, self._supplied = path, report, report.run, supplied
        self._evidence = path / evidence.FILE
        self._is_first_layout = report.run.layout == FIRST_LAYOUT
        self._hint = ""
        if report.run.suite != __version__ or self._is_first_layout:
            self._hint = f" (made by another release, {report.run.suite}, whose rules may differ: verify with that)"

    def check(self) -> None:
        self._check_hashes()
        contracts = self._check_contract()
        if self._run.rules_left_out and not self._run.narrowed:
            raise _MismatchError("rules were left out, but the report claims a full run")
        if obstacle := self._why_not_repeatable():
            self.unchecked.append(f"the recordings were not judged again, since {obstacle}")
            self._check_reports(self._report)
            return
        judge = Judge(contracts, self._run.rules_left_out)
        again = self._judge_again(judge)
        if self._run.mode != "replay":
            self._check_claims(contracts)
        if self._run.mode == "run":
            self._check_seals()
        self._check_reports(again)
        if again.failing_list:
            self._check_failing_list(judge)

    def _check_hashes(self) -> None:
        run, sums = self._run, folder.read_sums(self._path)
        if list(sums) != folder.summed(self._report):
            raise _MismatchError(f"{folder.SUMS} does not list the folder's files")
        if run.mode != "replay" and list(run.evidence) != [evidence.FILE]:
            raise _MismatchError("the report names no evidence")
        claims = [(self._path / name, digest) for name, digest in sums.items()]
        claims.append((self._path / folder.CONTRACT, run.contract_sha256))
        claims += [(Path(name).absolute(), digest) for name, digest in _evidence_files(run).items()]
        wrong = [problem for file, digest in claims if (problem := _hash_problem(file, digest))]
        if wrong:
            raise _MismatchError(*dict.fromkeys(wrong))

    def _check_contract(self) -> Contracts:
        run = self._run
        stored = msgspec.json.decode((self._path / folder.CONTRACT).read_bytes(), type=Definition)
        if run.profile != stored.name or bool(run.vendor_spec) != _has_vendor_document(stored):
            raise _MismatchError("the report names another contract than the one stored")
        if self._is_first_layout:
            self.unchecked.append("an earlier release made it, so its profile and pages were not compared with ours")
            return Contracts(stored)
        known = self._supplied or (load_contracts(run.profile) if run.profile in BUILT_IN else None)
        if known is None:
            self.unchecked.append("its profile is a custom one; give your own copy with --profile to check that")
        elif _comparable(stored) != _comparable(known.definition):
            whose = "that --profile names" if self._supplied else "of this release"
            raise _MismatchError(f"the stored contract is not the {known.name} profile {whose}{self._hint}")
        contracts = Contracts(stored, known.plugin_code if known else ())
        if contracts.plugins and not known:
            raise _NeedsProfileError(
                f"{self._path} was judged with a plugin; give your own copy of its profile with --profile"
            )
        if run.plugins != {plugin.name: plugin.sha256 for plugin in contracts.plugins}:
            raise _MismatchError("the report does not name the plugins of its profile")
        if run.weakened != weakened_rules(contracts):
            raise _MismatchError(f"the report does not name the rules that its profile drops or lowers{self._hint}")
        return contracts

    def _why_not_repeatable(self) -> str:
        if self._run.mode != "replay":
            return ""
        if self._run.stopped:
            return self._run.stopped[0]
        return "they came from standard input" if sources.STDIN in self._run.evidence else ""

    def _judge_again(self, judge: Judge) -> Report:
        if self._run.mode == "replay":
            judge_again(judge, self._run)
        else:
            judge_evidence(judge, self._evidence)
        again, stated = conclude(judge, self._run), self._report
        policy = stated.gate
        again.gate = gate.apply_policy(again, policy.waivers, policy.clients, fail_on_warnings=policy.fail_on_warnings)
        if again.verdict != stated.verdict:
            message = f"the evidence gives {again.verdict}, not {stated.verdict}{self._hint}"
            raise _MismatchError(message, *again.incomplete)
        return again

    def _check_claims(self, contracts: Contracts) -> None:
        """The target, release, date, models and features that the report names must be those in the evidence."""
        models = set()
        files = [str(self._evidence)] if self._evidence.stat().st_size else []
        for exchange in sources.exchanges(files):
            if other := _contradicted_fact(exchange, self._run):
                raise _MismatchError(f"the evidence is not of {other}")
            if feature := _unlisted_feature(exchange, self._run, contracts):
                raise _MismatchError(f"the evidence shows the feature {feature}, which the report leaves out")
            models.add(exchange.intent.model if exchange.intent else "")
        if not self._run.features.keys() <= models:
            raise _MismatchError("the evidence is not of the models that the report names")

    def _check_seals(self) -> None:
        if self._is_first_layout and not seal.is_sealed(self._evidence):
            return
        if problem := seal.broken_seal(self._evidence, self._run):
            raise _MismatchError(problem)

    def _check_reports(self, due: Report) -> None:
        if self._is_first_layout:
            return
        stale = [name for name, data in folder.rendered(due).items() if (self._path / name).read_bytes() != data]
        if stale:
            raise _MismatchError(*(f"{name} is not what the evidence gives{self._hint}" for name in stale))

    def _check_failing_list(self, judge: Judge) -> None:
        if self._is_first_layout:
            return
        digest = hashlib.sha256()
        for line in judge.failing.lines():
            digest.update(line)
        if digest.hexdigest() != folder.sha256(self._path / folder.FAILING):
            raise _MismatchError(f"{folder.FAILING} is not what the evidence gives{self._hint}")


def _hash_problem(file: Path, digest: str) -> str:
    if not file.is_file():
        return f"{file} is missing"
    return "" if folder.sha256(file) == digest else f"{file} does not match its hash"


def _has_vendor_document(definition: Definition) -> bool:
    return any(each.vendor_document for each in (definition, *definition.others))


def _comparable(definition: Definition) -> Definition:
    """Without a vendor's document, and without the name, which for a custom profile is that of its folder."""
    others = tuple(map(_comparable, definition.others))
    return replace(definition, name="", vendor_document=None, others=others)


def _contradicted_fact(exchange: Exchange, run: Run) -> str:
    request, timing = exchange.request, exchange.timing
    if request and not request.url.startswith(f"{run.target}/"):
        return run.target
    agent = (request.headers or {}).get("user-agent", "") if request else ""
    if exchange.intent and agent.startswith("wireproof/") and agent != f"wireproof/{run.suite}":
        return f"wireproof {run.suite}"
    began = datetime.fromisoformat(run.date).timestamp()
    latest = began + LONGEST_RUN if run.mode == "run" else math.inf
    return run.date if timing and not began - CLOCK_SLACK <= timing.started <= latest else ""


def _unlisted_feature(exchange: Exchange, run: Run, contracts: Contracts) -> str:
    """A feature that this exchange's case needs, and that the report does not list for its model."""
    intent = exchange.intent
    if not intent or intent.case not in SCENARIOS:
        return ""
    features = run.features_by_protocol.get(intent.protocol, {}).get(intent.model)
    case = SCENARIOS[intent.case]
    if features is None or not case.applies_to(contracts[intent.protocol]):
        return ""
    return case.lacks(contracts[intent.protocol], set(features))
