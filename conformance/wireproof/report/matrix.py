"""Several runs as one table of rules by target and model."""

from dataclasses import dataclass
from functools import cached_property

from wireproof.report.result import ModelResult, Outcome, Report, RuleResult, Speed, Verdict, qualified, status_for
from wireproof.report.summary import in_one_line
from wireproof.report.text import prose

_WORST_FIRST: tuple[Verdict, ...] = ("nonconformant", "incomplete", "conformant")
_CELLS = {"pass": "pass", "inconclusive": "?", "untested": "-", "fail": "FAIL", "warn": "warn"}


@dataclass
class Column:
    """One run, or one model of a run that has several."""

    report: Report
    title: str
    verdict: Verdict
    verdicts: dict[str, Verdict]  # by protocol
    outcomes: dict[str, Outcome]  # by rule name
    model: str = ""  # if it is one of several

    @cached_property
    def _rules(self) -> dict[str, RuleResult]:
        return {rule.name: rule for rule in self.report.rules}

    @property
    def speeds(self) -> list[Speed]:
        return [speed for speed in self.report.speeds if self.model in ("", speed.model)]

    def status(self, name: str) -> str:
        """Levels differ between profiles, so this goes by the column's own run."""
        return status_for(self.outcomes[name], self._rules[name].level) if name in self.outcomes else "untested"

    def detail(self, name: str) -> str:
        """A finding if the rule failed, and the reason if it was not decided."""
        if not (rule := self._rules.get(name)):
            return ""
        if self.outcomes.get(name) != "fail":
            return rule.reason
        own = (example for example in rule.findings if self.model in ("", example.model))
        return next(map(in_one_line, own), "")

    def readiness(self, client: str, protocol: str) -> str:
        own = (each.outcome for each in self.report.clients if (each.id, each.protocol) == (client, protocol))
        return next(own, "untested")


@dataclass
class Matrix:
    columns: list[Column]
    rules: list[RuleResult]  # those that some run decided or left inconclusive, as the first such run has them

    @property
    def protocols(self) -> list[str]:
        return list(dict.fromkeys(protocol for column in self.columns for protocol in column.verdicts))

    @property
    def clients(self) -> list[tuple[str, str]]:
        """Each client with a protocol on which some run has a result for it."""
        results = (each for column in self.columns for each in column.report.clients if each.outcome != "untested")
        return list(dict.fromkeys((each.id, each.protocol) for each in results))

    @property
    def grouped(self) -> tuple[list[RuleResult], list[RuleResult], list[RuleResult]]:
        """The rules that are broken somewhere, those that only some columns decided, and the rest."""
        broken, differing, alike = [], [], []
        for rule in self.rules:
            outcomes = {column.outcomes.get(rule.name, "not_applicable") for column in self.columns}
            if "fail" in outcomes:
                broken.append(rule)
            elif len(outcomes) > 1:
                differing.append(rule)
            else:
                alike.append(rule)
        return sorted(broken, key=lambda rule: rule.level != "must"), differing, alike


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
    return [column_of(report)]


def column_of(report: Report, label: str = "") -> Column:
    """A whole run."""
    title = f"{label}: {report.title}" if label else report.title
    verdicts = {each.protocol: each.verdict for each in report.protocols}
    return Column(report, title, report.verdict, verdicts, {rule.name: rule.outcome for rule in report.rules})


def _column_of_model(report: Report, model: str, results: list[ModelResult]) -> Column:
    verdicts = {each.protocol: each.verdict for each in results}
    outcomes = {qualified(each.protocol, rule): outcome for each in results for rule, outcome in each.outcomes.items()}
    worst = min(verdicts.values(), key=_WORST_FIRST.index)
    return Column(report, f"{report.subject} {model}", worst, verdicts, outcomes, model)


def as_markdown(table: Matrix) -> str:
    columns = table.columns
    rows = [
        ["Rule", *(prose(column.title) for column in columns)],
        ["verdict", *(column.verdict for column in columns)],
        ["scope", *(column.report.scope for column in columns)],
    ]
    protocols = table.protocols
    if len(protocols) > 1:
        rows += [[prose(name), *(column.verdicts.get(name, "-") for column in columns)] for name in protocols]
    rows += [[prose(rule.name), *(_CELLS[column.status(rule.name)] for column in columns)] for rule in table.rules]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
