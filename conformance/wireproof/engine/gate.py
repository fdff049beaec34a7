"""The exit code, and what can change it: waivers, and clients that must work."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from pathlib import Path

from msgspec.structs import replace

from wireproof.config import Settings
from wireproof.errors import InputError
from wireproof.report.matching import covers, is_in_scope, waivers_for
from wireproof.report.result import ClientResult, Gate, Report, RuleResult, Sighting, qualified
from wireproof.waivers import Waiver, append_waivers, read_waivers

CONFORMANT, BROKEN, UNUSABLE, INCOMPLETE = 0, 1, 2, 3


def decide(report: Report, settings: Settings) -> Gate:
    return apply_policy(report, settings.waivers, settings.clients, fail_on_warnings=settings.fail_on_warnings)


def apply_policy(report: Report, waivers: Sequence[Waiver], clients: Sequence[str], *, fail_on_warnings: bool) -> Gate:
    """`clients` are the ids of those that must work. No waiver excuses one that does not."""
    gate = Gate(fail_on_warnings=fail_on_warnings, waivers=tuple(waivers), clients=list(dict.fromkeys(clients)))
    gate.client_problems = [_describe_unready(client) for client in _unready_clients(report, gate)]
    day = date.fromisoformat(report.run.date[:10])
    for waiver in waivers:
        _check_waiver(waiver, report, day, gate)
    valid = [waiver for waiver in waivers if waiver.expires >= day]
    for rule in report.with_status("fail", "warn"):
        if reasons := _reasons_if_all_waived(rule, valid):
            gate.waived[rule.name] = reasons
    for rule in _gated_rules(report, gate):
        if positions := _failing_positions(rule, valid, report, gate):
            gate.failing[rule.name] = positions
    gate.hidden = _hidden_musts(report, gate)
    gate.exit_code = _exit_code(report, gate)
    return gate


def blocking(report: Report, gate: Gate) -> list[RuleResult]:
    """The rules that fail the gate."""
    return [rule for rule in report.rules if rule.name in gate.failing]


def _exit_code(report: Report, gate: Gate) -> int:
    unready = _unready_clients(report, gate)
    if gate.problems or gate.failing or any(client.outcome != "untested" for client in unready):
        return BROKEN
    if report.unreadable:
        return UNUSABLE
    return INCOMPLETE if report.incomplete or unready else CONFORMANT


def _unready_clients(report: Report, gate: Gate) -> list[ClientResult]:
    """A client must work on each of its protocols that the report is about, and there must be one."""
    protocols = {each.protocol for each in report.protocols if each.exchanges}
    unready = []
    for name in gate.clients:
        rows = [client for client in report.clients if client.id == name]
        gated = [client for client in rows if client.protocol in protocols] or rows[:1]
        unready += [client for client in gated if client.outcome != "works"]
    return unready


def _describe_unready(client: ClientResult) -> str:
    state = {"breaks": "breaks", "at_risk": "is at risk", "untested": "is untested"}[client.outcome]
    return f"{client.id} {state} on {client.protocol}: {client.reasons[0]}"


def _gated_rules(report: Report, gate: Gate) -> list[RuleResult]:
    return [rule for rule in report.rules if rule.level == "must" or gate.fail_on_warnings]


def _waiver_for(rule: RuleResult, sighting: Sighting, waivers: Sequence[Waiver]) -> Waiver | None:
    return next((waiver for waiver in waivers if covers(waiver, rule, sighting)), None)


def _reasons_if_all_waived(rule: RuleResult, waivers: Sequence[Waiver]) -> str:
    found = [_waiver_for(rule, sighting, waivers) for sighting in rule.sightings if not sighting.blocked_by]
    if None in found:
        return ""
    return "; ".join(dict.fromkeys(waiver.reason for waiver in found if waiver))


def _failing_positions(rule: RuleResult, waivers: Sequence[Waiver], report: Report, gate: Gate) -> list[int]:
    return [
        position
        for position, sighting in enumerate(rule.sightings)
        if _counts_for_gate(rule, sighting, report, gate) and not _waiver_for(rule, sighting, waivers)
    ]


def _counts_for_gate(rule: RuleResult, sighting: Sighting, report: Report, gate: Gate) -> bool:
    """A masked finding counts once the blockers that would fail the gate are all waived or ignored."""
    if not sighting.blocked_by:
        return True
    blockers = _gated_blockers(rule, sighting.blocked_by, report, gate)
    if sighting.restates and not any(_is_waived_by_finding(blocker, gate) for blocker in blockers):
        return False  # whoever accepts a whole rule accepts the same wrong value under another rule's name
    return bool(blockers) and all(_is_excused(blocker, report, gate) for blocker in blockers)


def _gated_blockers(rule: RuleResult, ids: Sequence[str], report: Report, gate: Gate) -> list[RuleResult]:
    return [other for other in _gated_rules(report, gate) if other.id in ids and other.protocol == rule.protocol]


def _is_waived_by_finding(rule: RuleResult, gate: Gate) -> bool:
    return any(waiver.findings and is_in_scope(waiver, rule) for waiver in gate.waivers)


def _is_excused(rule: RuleResult, report: Report, gate: Gate) -> bool:
    return rule.name in gate.waived or rule.id in report.run.rules_left_out


def _hidden_musts(report: Report, gate: Gate) -> dict[str, str]:
    """The must rules that a waived or ignored failure kept from being decided."""
    hidden = {}
    for rule in report.with_status("inconclusive"):
        blockers = _gated_blockers(rule, rule.blocked_by, report, gate)
        excused = [blocker.id for blocker in blockers if _is_excused(blocker, report, gate)]
        if rule.level == "must" and excused and rule.name not in gate.failing:
            hidden[rule.name] = f"blocked by {', '.join(excused)}"
    for model in report.models:
        failed = [rule for rule, outcome in model.outcomes.items() if outcome == "fail"]
        if any(qualified(model.protocol, rule) in gate.waived for rule in failed):
            hidden |= {qualified(model.protocol, rule): f"not reached on {model.model}" for rule in model.untested}
    return hidden


def _check_waiver(waiver: Waiver, report: Report, day: date, gate: Gate) -> None:
    if waiver.expires < day:
        gate.problems.append(f"the waiver for {waiver.name} expired on {waiver.expires}")
        return
    if _covers_anything(waiver, report) or not _could_have_failed(waiver, report):
        return
    # Which findings a failing rule shows can vary between runs, so only a rule that holds makes a waiver stale.
    widened = replace(waiver, findings=(), mode="", requests=(), except_requests=())
    if waiver.intermittent or _covers_anything(widened, report):
        gate.notes.append(f"a waiver for {waiver.name} covered nothing in this run")
    else:
        gate.problems.append(f"the waiver for {waiver.name} is stale: that no longer fails, so remove it")


def _covers_anything(waiver: Waiver, report: Report) -> bool:
    return any(covers(waiver, rule, sighting) for rule in report.rules for sighting in rule.sightings)


def _could_have_failed(waiver: Waiver, report: Report) -> bool:
    run = report.run
    if run.stopped or (run.mode == "run" and run.narrowed):
        return False
    if waiver.models and run.features and run.features.keys().isdisjoint(waiver.models):
        return False
    return any(rule.outcome in ("pass", "fail") for rule in report.rules if is_in_scope(waiver, rule))


def needed_waivers(report: Report, existing: Sequence[Waiver], reason: str, expires: date) -> list[Waiver]:
    """Waivers for the findings that fail the gate, and for the masked ones that would fail it next."""
    gate, needed = report.gate, []
    known = [waiver for waiver in [*existing, *gate.waivers] if waiver.expires >= datetime.now(UTC).date()]
    for rule in _gated_rules(report, gate):
        if rule.name in gate.waived and not gate.waivers:  # a report of the first layout does not list its waivers
            continue
        counting = [
            sighting
            for sighting in rule.sightings
            if not sighting.blocked_by or _gated_blockers(rule, sighting.blocked_by, report, gate)
        ]
        uncovered = {sighting.label for sighting in counting if not _waiver_for(rule, sighting, known)}
        alike = [sighting for sighting in counting if sighting.label in uncovered]
        needed += waivers_for(rule, alike, report.run, reason, expires)
    return needed


def write_waivers(report: Report, path: Path, reason: str, expires: date) -> list[Waiver]:
    """Add the waivers that a run needs to a file. What the file holds already stays as it is."""
    today = datetime.now(UTC).date()
    if expires < today:
        raise InputError(f"the waivers would have expired already, on {expires}")
    existing = read_waivers(path) if path.exists() else ()
    for old in existing:
        if old.expires < today:
            raise InputError(f"{path}: the waiver for {old.rule} expired on {old.expires}; renew or remove it first")
    added = needed_waivers(report, existing, reason, expires)
    if added or not path.exists():
        append_waivers(path, added)
    return added
