"""From settings to the facts of a run, and from tallies to a report. Untested is never green."""

import hashlib
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

from wireproof import __version__
from wireproof.clients.catalog import client_named
from wireproof.config import Settings
from wireproof.contract import Contract, Contracts
from wireproof.engine.examine import CLIENT
from wireproof.engine.examples import Examples
from wireproof.engine.judge import Judge
from wireproof.engine.results import ProtocolResults, verdict_of
from wireproof.engine.translations import translations
from wireproof.engine.weakening import weakened_rules
from wireproof.errors import unknown
from wireproof.report.folder import FAILING
from wireproof.report.readiness import add_readiness
from wireproof.report.result import LAYOUT, Mode, PassedOver, ProtocolResult, Report, Run

NONE_WHOLE = "no response arrived whole"
LONGEST_PROBLEM = 400  # characters


def contracts_under_test(contracts: Contracts, settings: Settings) -> list[Contract]:
    """The contract on each protocol that a live run tests. A client adds its usual one, unless another is named."""
    if "all" in settings.protocols:
        return list(contracts.by_protocol.values())
    names = list(dict.fromkeys(settings.protocols))
    for client in map(client_named, settings.clients):
        if set(settings.protocols).isdisjoint(client.protocols) and client.protocols[0] not in names:
            names.append(client.protocols[0])
    return [contracts[name] for name in names] or [contracts.own]


def describe_run(mode: Mode, contracts: Contracts, settings: Settings) -> Run:
    """The facts of a run that are known before it starts."""
    _check_rule_names(contracts, settings)
    for name in settings.clients:
        client_named(name)
    tested = contracts_under_test(contracts, settings) if mode == "run" else list(contracts.by_protocol.values())
    left_out = _rules_left_out(tested, settings)
    narrowed = [f"{len(left_out)} rules left out"] if left_out else []
    if mode == "run":
        narrowed += _live_narrowings(contracts, settings)
    return Run(
        mode=mode,
        suite=__version__,
        layout=LAYOUT,
        profile=contracts.name,
        date=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        contract_sha256=hashlib.sha256(contracts.stored).hexdigest(),
        vendor_spec=Path(settings.spec).name,
        protocols=[each.protocol.name for each in tested] if mode == "run" else [],
        seed=settings.seed,
        plugins={plugin.name: plugin.sha256 for plugin in contracts.plugins},
        weakened=weakened_rules(contracts),
        narrowed=narrowed,
        rules_left_out=left_out,
    )


def _check_rule_names(contracts: Contracts, settings: Settings) -> None:
    rules = {rule for contract in contracts.by_protocol.values() for rule in contract.rules}
    for glob in [*settings.select, *settings.ignore, *(waiver.rule for waiver in settings.waivers)]:
        if not any(fnmatchcase(rule, glob) for rule in rules):
            raise unknown("rule", glob, rules)
    for waiver in settings.waivers:
        if waiver.protocol and waiver.protocol not in contracts.by_protocol:
            raise unknown("protocol in a waiver", waiver.protocol, contracts.by_protocol)


def _rules_left_out(tested: list[Contract], settings: Settings) -> list[str]:
    def is_among(rule: str, globs: tuple[str, ...]) -> bool:
        return any(fnmatchcase(rule, glob) for glob in globs)

    rules = dict.fromkeys(rule for contract in tested for rule in contract.rules)
    return [rule for rule in rules if is_among(rule, settings.ignore) or not is_among(rule, settings.select or ("*",))]


def _live_narrowings(contracts: Contracts, settings: Settings) -> list[str]:
    narrowings = []
    if settings.level == "quick":
        narrowings.append("the quick level")
    if settings.cases:
        narrowings.append(f"only the cases {', '.join(settings.cases)}")
    if turned_off := [name for name, wanted in settings.features.items() if not wanted]:
        narrowings.append(f"without {', '.join(turned_off)}")
    if settings.keyless and contracts.own.profile.key_required:
        narrowings.append("declared keyless")
    return narrowings


def conclude(judge: Judge, run: Run) -> Report:
    examples, redact = Examples(judge.examiner), judge.examiner.redactor.text
    results = [ProtocolResults(judge, run, protocol, examples) for protocol in _protocols_to_report(judge, run)]
    rules = [rule for each in results for rule in each.rules]
    unreadable = _unreadable(judge)
    problems, protocols = _judge_protocols(judge, run, results, unreadable)
    report = Report(
        format=1,
        verdict=verdict_of(any(each.is_broken for each in results), problems + unreadable),
        exchanges=judge.exchanges,
        run=run,
        rules=rules,
        models=[model for each in results for model in each.models],
        protocols=protocols,
        incomplete=problems,
        unreadable=unreadable,
        passed_over=judge.passed_over,
        passed_over_by_file=[
            PassedOver(each.file, redact(each.what), count) for each, count in judge.omissions.items()
        ],
        client_faults=judge.client_faults.failed.total(),
        client_examples=examples.of_tally(CLIENT, judge.client_faults),
        client_sources=list(judge.client_faults.sources),
        failing_list=FAILING if _are_lists_cut(judge) else "",
        translations=translations(judge.accounting.survivals),
        spend=judge.accounting.spend if run.mode == "run" else None,
    )
    if run.mode == "replay":
        report.failing_files = {file: dict(counts) for file, counts in judge.failing.by_file.items()}
    add_readiness(report, judge.observed)
    report.exhibits = examples.exhibits(judge.samples.timelines)
    report.speeds = examples.speeds(judge.samples.speeds())
    return report


def _protocols_to_report(judge: Judge, run: Run) -> list[str]:
    """Those that a live run tested, or that recordings hold. With none, the profile's own."""
    wanted = run.protocols or {*judge.by_protocol, *judge.unanswered}
    names = [name for name in judge.contracts.by_protocol if name in wanted and name not in run.not_served]
    return names or run.protocols[:1] or [judge.contracts.own.protocol.name]


def _judge_protocols(
    judge: Judge, run: Run, results: list[ProtocolResults], unreadable: list[str]
) -> tuple[list[str], list[ProtocolResult]]:
    """Why the run is incomplete, and each protocol's verdict."""
    own_problems = {each.protocol: each.problems or _lack_of_evidence(judge, run, each) for each in results}
    own_problems |= {
        name: [f"{name} is not served: {run.not_served[name]}"] for name in run.protocols if name in run.not_served
    }
    broken = {each.protocol for each in results if each.is_broken}
    protocols = [
        ProtocolResult(name, verdict_of(name in broken, problems + unreadable), judge.by_protocol[name])
        for name, problems in own_problems.items()
    ]
    return list(dict.fromkeys(problem for problems in own_problems.values() for problem in problems)), protocols


def _lack_of_evidence(judge: Judge, run: Run, results: ProtocolResults) -> list[str]:
    protocol = judge.contracts[results.protocol].protocol
    if judge.exchanges and not judge.whole:
        return [NONE_WHOLE]
    if protocol.name in judge.unanswered - judge.answered:
        return [f"none of the {protocol.title} traffic could be judged: its responses are missing or cut short"]
    if judge.damaged or any(rule.passed or rule.failed for rule in results.rules):
        return []
    is_one_of_several = len(run.protocols or judge.by_protocol) > 1
    return ["there was nothing to judge" + (f" on {protocol.name}" if is_one_of_several else "")]


def _unreadable(judge: Judge) -> list[str]:
    more = judge.damaged - len(judge.unreadable)
    messages = [judge.examiner.redactor.text(message)[:LONGEST_PROBLEM] for message in judge.unreadable]
    return messages + ([f"and {more} more"] if more else [])


def _are_lists_cut(judge: Judge) -> bool:
    tallies = [*judge.tallies.values(), judge.client_faults]
    return judge.failing.has_more_files or any(len(tally.sources) < tally.failed.total() for tally in tallies)
