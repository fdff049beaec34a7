"""Checking an output folder: the hashes hold, and the reports are what its evidence gives."""

import math
from contextlib import chdir
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from wireproof import __version__
from wireproof.contract import Contracts, load_contracts
from wireproof.contract.profile import BUILT_IN, Definition
from wireproof.engine import gate
from wireproof.engine.judge import Judge
from wireproof.engine.replay import judge_batches, judge_evidence
from wireproof.engine.verdict import conclude
from wireproof.errors import InputError
from wireproof.recordings import evidence, sources
from wireproof.report import folder
from wireproof.report.result import Report, Run, read_report


@dataclass
class Verification:
    report: Report | None
    mismatches: list[str]


def verify(path: Path) -> Verification:
    if not any((path / name).is_file() for name in (folder.SUMS, folder.CONTRACT, "report.json")):
        raise InputError(f"{path}: not an output folder of wireproof")
    try:
        report = read_report(path)
        if report.run.mode == "replay" and (report.run.stopped or sources.STDIN in report.run.evidence):
            why = report.run.stopped[0] if report.run.stopped else "its recording came from standard input"
            return Verification(None, [f"the replay cannot be repeated, since {why}"])
        with chdir(_home_of_evidence(path := path.resolve(), report.run)):
            return Verification(report, _check_hashes(path, report) or _judge_again(path, report))
    except (OSError, ValueError, msgspec.DecodeError) as error:
        return Verification(None, [f"the folder is damaged: {error}"])


def _home_of_evidence(path: Path, run: Run) -> Path:
    """A replay's recordings stay where they were: by where it was run, or by here if the folder has moved."""
    if run.mode != "replay":
        return path
    home = path / run.directory
    return home if home.is_dir() and all((home / name).exists() for name in run.evidence) else Path()


def _check_hashes(path: Path, report: Report) -> list[str]:
    run = report.run
    lines = (path / folder.SUMS).read_text(encoding="utf-8").splitlines()
    if [line[66:] for line in lines] != folder.summed(report):
        return [f"{folder.SUMS} does not list the folder's files"]
    claims = [(path / line[66:], line[:64]) for line in lines]
    claims.append((path / folder.CONTRACT, run.contract_sha256))
    claims += [(Path(name).absolute(), digest) for name, digest in run.evidence.items()]
    if run.mode != "replay" and list(run.evidence) != [evidence.FILE]:
        return ["the report names no evidence"]
    wrong = [file for file, digest in claims if not file.is_file() or folder.sha256(file) != digest]
    return [f"{file} {'does not match its hash' if file.is_file() else 'is missing'}" for file in dict.fromkeys(wrong)]


def _judge_again(path: Path, report: Report) -> list[str]:
    run = report.run
    definition = msgspec.json.decode((path / folder.CONTRACT).read_bytes(), type=Definition)
    same_suite = run.suite == __version__
    hint = "" if same_suite else f" (it was made by wireproof {run.suite}, whose rules may differ: verify with that)"
    if run.profile != definition.name or bool(run.vendor_spec) != bool(definition.vendor_document):
        return ["the report names another contract than the one stored"]
    if run.profile in BUILT_IN and _without_vendor_document(definition) != load_contracts(run.profile).definition:
        return [f"the stored contract is not the {run.profile} profile of this release{hint}"]
    if run.rules_left_out and not run.narrowed:
        return ["rules were left out, but the report claims a full run"]
    judge = Judge(Contracts(definition))
    if run.mode != "replay":
        judge_evidence(judge, path / evidence.FILE)
    else:
        for name in run.evidence:
            list(judge_batches(judge, sources.batches(name, True, {}), 1))
        judge.unreadable, judge.damaged = report.unreadable, len(report.unreadable)
    again = conclude(judge, run)
    again.gate = msgspec.structs.replace(report.gate, exit_code=gate.exit_code(again, report.gate))
    if again.verdict != report.verdict:
        return [f"the evidence gives {again.verdict}, not {report.verdict}{hint}", *again.incomplete]
    if run.mode != "replay" and (mismatch := _check_claims(path, run)):
        return [mismatch]
    stale = [name for name, data in folder.rendered(again).items() if (path / name).read_bytes() != data]
    return [f"{name} is not what the evidence gives{hint}" for name in stale]


def _without_vendor_document(definition: Definition) -> Definition:
    others = tuple(map(_without_vendor_document, definition.others))
    return msgspec.structs.replace(definition, vendor_document=None, others=others)


def _check_claims(path: Path, run: Run) -> str:
    """The target, release, date and models that the report names must be those in the evidence."""
    began, models = datetime.fromisoformat(run.date).timestamp(), set()
    latest = began + 86400 if run.mode == "run" else math.inf
    file = path / evidence.FILE
    for exchange in sources.exchanges([str(file)]) if file.stat().st_size else ():
        models.add(exchange.intent and exchange.intent.model)
        if exchange.request and not exchange.request.url.startswith(f"{run.target}/"):
            return f"the evidence is not of {run.target}"
        agent = ((exchange.request and exchange.request.headers) or {}).get("user-agent", "")
        if exchange.intent and agent.startswith("wireproof/") and agent != f"wireproof/{run.suite}":
            return f"the evidence is not of wireproof {run.suite}"
        if exchange.timing and not began - 60 <= exchange.timing.started <= latest:
            return f"the evidence is not of {run.date}"
    return "" if run.features.keys() <= models else "the evidence is not of the models that the report names"
