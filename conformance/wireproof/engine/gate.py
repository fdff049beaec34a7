"""The exit code, and the waivers that can change it."""

from datetime import UTC, date, datetime
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from wireproof.config import Settings
from wireproof.errors import InputError
from wireproof.report.result import Gate, Report, RuleResult
from wireproof.waivers import Waiver, read_waivers

CONFORMANT, BROKEN, UNUSABLE, INCOMPLETE = 0, 1, 2, 3


def covers(waiver: Waiver, rule: str, model: str, case: str) -> bool:
    in_scope = waiver.model in ("", model) and fnmatchcase(case, waiver.case or "*")
    return in_scope and fnmatchcase(rule, waiver.rule)


def _is_stale(waiver: Waiver, report: Report) -> bool:
    """It excuses nothing, in a run that could have shown the failure."""
    if any(covers(waiver, rule.id, *place) for rule in report.rules for place in rule.where):
        return False
    if report.run.stopped or (waiver.model and report.run.features and waiver.model not in report.run.features):
        return False
    decided = any(rule.outcome in ("pass", "fail") for rule in report.rules if fnmatchcase(rule.id, waiver.rule))
    return decided and not (report.run.mode == "run" and report.run.narrowed)


def decide(report: Report, settings: Settings) -> Gate:
    gate, today = Gate(fail_on_warnings=settings.fail_on_warnings), date.fromisoformat(report.run.date[:10])
    for waiver in settings.waivers:
        name = " ".join(filter(None, [waiver.rule, waiver.case, waiver.model]))
        if waiver.expires < today:
            gate.problems.append(f"the waiver for {name} expired on {waiver.expires}")
        elif _is_stale(waiver, report):
            gate.problems.append(f"the waiver for {name} is stale: that no longer fails, so remove it")
    valid = [waiver for waiver in settings.waivers if waiver.expires >= today]
    for rule in report.with_status("fail", "warn"):
        excuses = [next((waiver for waiver in valid if covers(waiver, rule.id, *place)), None) for place in rule.where]
        if all(excuses):
            gate.waived[rule.id] = "; ".join(dict.fromkeys(waiver.reason for waiver in excuses if waiver))
    gate.exit_code = exit_code(report, gate)
    return gate


def exit_code(report: Report, gate: Gate) -> int:
    if gate.problems or blocking(report, gate):
        return BROKEN
    return UNUSABLE if report.unreadable else INCOMPLETE if report.incomplete else CONFORMANT


def blocking(report: Report, gate: Gate) -> list[RuleResult]:
    failed = report.with_status("fail", "warn") if gate.fail_on_warnings else report.with_status("fail")
    return [rule for rule in failed if rule.id not in gate.waived]


def write_waivers(report: Report, path: Path, reason: str, expires: date) -> list[Waiver]:
    """Add a waiver for each rule that fails the gate. What the file holds already stays as it is."""
    import tomli_w

    existing = read_waivers(path) if path.exists() else ()
    today, added = datetime.now(UTC).date(), []
    if expires < today:
        raise InputError(f"the waivers would have expired already, on {expires}")
    for old in [waiver for waiver in existing if waiver.expires < today][:1]:
        raise InputError(f"{path}: the waiver for {old.rule} expired on {old.expires}; renew or remove it first")
    for rule in blocking(report, report.gate):
        failing = [model.model for model in report.models if model.outcomes[rule.id] == "fail"]
        for model in failing if 0 < len(failing) < len(report.models) else [""]:
            if not any((waiver.rule, waiver.model, waiver.case) == (rule.id, model, "") for waiver in existing):
                added.append(Waiver(rule.id, reason, expires, model=model))
    tables = [tomli_w.dumps(msgspec.to_builtins(waiver, builtin_types=[date])) for waiver in added]
    with path.open("a", encoding="utf-8") as file:
        file.writelines(f"\n[[waivers]]\n{table}" for table in tables)
    return added
