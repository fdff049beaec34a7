"""Several runs as one table of rules by target and model."""

from dataclasses import dataclass

from wireproof.report.result import ModelResult, Outcome, Report, RuleResult, Verdict, qualified
from wireproof.report.text import prose

_WORST_FIRST: tuple[Verdict, ...] = ("nonconformant", "incomplete", "conformant")
_CELLS = {"pass": "pass", "inconclusive": "?", "not_applicable": "-"}


@dataclass
class Column:
    """One run, or one model of a run that has several."""

    report: Report
    title: str
    verdict: Verdict
    verdicts: dict[str, Verdict]  # by protocol
    outcomes: dict[str, Outcome]  # by rule name


@dataclass
class Matrix:
    columns: list[Column]
    rules: list[RuleResult]  # those that some run decided or left inconclusive, as the first such run has them


def matrix(reports: list[Report]) -> Matrix:
    rules: dict[str, RuleResult] = {}
    for report in reports:
        for rule in report.rules:
            if rule.outcome != "not_applicable":
                rules.setdefault(rule.name, rule)
    order = list(dict.fromkeys(rule.name for report in reports for rule in report.rules))
    columns = [column for report in reports for column in _columns(report)]
    return Matrix(columns, [rules[name] for name in order if name in rules])


def _columns(report: Report) -> list[Column]:
    by_model: dict[str, list[ModelResult]] = {}
    for result in report.models:
        by_model.setdefault(result.model, []).append(result)
    if len(by_model) > 1:
        return [_column_of_model(report, model, results) for model, results in by_model.items()]
    verdicts = {each.protocol: each.verdict for each in report.protocols}
    return [Column(report, report.title, report.verdict, verdicts, {rule.name: rule.outcome for rule in report.rules})]


def _column_of_model(report: Report, model: str, results: list[ModelResult]) -> Column:
    verdicts = {each.protocol: each.verdict for each in results}
    outcomes = {qualified(each.protocol, rule): outcome for each in results for rule, outcome in each.outcomes.items()}
    worst = min(verdicts.values(), key=_WORST_FIRST.index)
    return Column(report, f"{report.subject} {model}", worst, verdicts, outcomes)


def as_markdown(table: Matrix) -> str:
    columns = table.columns
    rows = [
        ["Rule", *(prose(column.title) for column in columns)],
        ["verdict", *(column.verdict for column in columns)],
        ["scope", *(column.report.scope for column in columns)],
    ]
    protocols = dict.fromkeys(protocol for column in columns for protocol in column.verdicts)
    if len(protocols) > 1:
        rows += [[prose(name), *(column.verdicts.get(name, "-") for column in columns)] for name in protocols]
    rows += [[prose(rule.name), *(_cell(column, rule.name) for column in columns)] for rule in table.rules]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _cell(column: Column, name: str) -> str:
    outcome = column.outcomes.get(name, "not_applicable")
    if outcome != "fail":
        return _CELLS[outcome]
    is_must = any(rule.name == name for rule in column.report.with_status("fail"))  # levels differ between profiles
    return "FAIL" if is_must else "warn"
