"""Two runs as a list of changes, and several as a matrix."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from wireproof.report.result import Outcome, Report
from wireproof.report.text import prose

_CELLS = {"pass": "pass", "inconclusive": "?", "not_applicable": "-"}


@dataclass
class Changes:
    regressions: list[str] = field(default_factory=list)
    new_warnings: list[str] = field(default_factory=list)
    fixes: list[str] = field(default_factory=list)
    lost_coverage: list[str] = field(default_factory=list)


def _columns(report: Report) -> dict[str, dict[str, Outcome]]:
    """Outcomes by model where a run has several, and otherwise its one set."""
    if len(report.models) > 1:
        return {model.model: model.outcomes for model in report.models}
    return {"": {rule.id: rule.outcome for rule in report.rules}}


def diff(old: Report, new: Report) -> Changes:
    before, after = _columns(old), _columns(new)
    if before.keys().isdisjoint(after):  # nothing to pair by model
        before, after = ({"": {rule.id: rule.outcome for rule in report.rules}} for report in (old, new))
    changes, levels = Changes(), {rule.id: rule.level for rule in old.rules + new.rules}
    for model in before | after:
        for rule, level in levels.items():
            was, now = before.get(model, {}).get(rule), after.get(model, {}).get(rule)
            name = f"{rule} ({model})" if model else rule
            if now == "fail" and was != "fail":
                (changes.regressions if level == "must" else changes.new_warnings).append(name)
            elif was == "fail" and now == "pass":
                changes.fixes.append(name)
            elif was in ("pass", "fail") and now not in ("pass", "fail"):
                changes.lost_coverage.append(name)
    if before.keys() == {""}:
        changes.regressions += _spread(old, new)
    if new.verdict == "incomplete" != old.verdict:
        changes.regressions.append(f"the verdict went from {old.verdict} to incomplete")
    return changes


def _spread(old: Report, new: Report) -> Iterator[str]:
    """Must rules that still fail where they did, and now on another model too. A replay has no column for each."""
    failed = {rule.id: {model for model, _ in rule.where} for rule in old.with_status("fail")}
    for rule in new.with_status("fail"):
        models = {model for model, _ in rule.where}
        if models > failed.get(rule.id, models):
            yield from (f"{rule.id} ({model})" for model in sorted(models - failed[rule.id]) if model)


def matrix(reports: list[Report]) -> str:
    """A Markdown table of rules by target and model, less the rules that no run decided."""
    columns = []
    for report in reports:
        verdicts = {model.model: model.verdict for model in report.models}
        for model, outcomes in _columns(report).items():
            title = f"{report.run.target} {model}" if model else report.title
            musts = {rule.id for rule in report.rules if rule.level == "must"}
            cells = {
                rule: _CELLS.get(outcome, "FAIL" if rule in musts else "warn") for rule, outcome in outcomes.items()
            }
            columns.append({"Rule": prose(title), "verdict": verdicts.get(model, report.verdict)} | cells)
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [[name, *(column.get(name, "-") for column in columns)] for name in names]
    rows = [row for row in rows if set(row[1:]) != {"-"}]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
