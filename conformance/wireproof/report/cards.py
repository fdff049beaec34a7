"""What a page shows of each broken rule and each failing file, within a bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

from wireproof.report import panes
from wireproof.report.notes import leading_examples, rules_to_show
from wireproof.report.result import Example, Exhibit, Report, RuleResult, Span
from wireproof.report.summary import other_causes, status_of, worst_files

CLIENT = "client"  # the name under which files list their requests that break the contract
ROOM_FOR_FILES, ROOM_FOR_SOURCES = 2_200_000, 400_000  # characters of the page
FILE_COST = 90  # characters of markup


class Side(NamedTuple):
    """One of the exchanges that a finding is about."""

    anchor: str
    exhibit: Exhibit
    span: Span | None

    @property
    def excerpt(self) -> panes.Pane | None:
        return panes.excerpt(self.exhibit, self.span) if self.span else None

    @property
    def whole(self) -> list[panes.Pane]:
        return panes.whole(self.exhibit, self.span)


@dataclass
class FindingView:
    anchor: str
    example: Example
    sides: list[Side]
    other_causes: list[str] = field(default_factory=list)
    is_waived: bool = False
    evidence: str = ""  # as markup, once it is known how much of it the page has room for


@dataclass
class Card:
    anchor: str
    rule: RuleResult
    status: str
    findings: list[FindingView]
    model: str = ""


def finding_view(report: Report, anchor: str, example: Example) -> FindingView:
    wanted = [(anchor, example.exhibit, example.span), (f"{anchor}/other", example.other_exhibit, example.other_span)]
    sides = []
    for own_anchor, position, span in wanted:
        if position is not None:
            shown = report.exhibits[position]
            sides.append(Side(own_anchor, shown, None if span is None else shown.spans[span]))
    return FindingView(anchor, example, sides)


def card_of(report: Report, rule: RuleResult, anchor: str, examples: list[Example]) -> Card:
    findings = [finding_view(report, f"{anchor}/{number}", each) for number, each in enumerate(examples, 1)]
    for finding in findings:
        finding.other_causes = other_causes(rule, finding.example)
    return Card(anchor, rule, status_of(report, rule), findings)


def cards_of(report: Report) -> list[Card]:
    """The broken rules, and then those whose only findings may be symptoms of these."""
    broken = rules_to_show(report)
    names = {rule.name for rule in broken}
    masked = [rule for rule in report.rules if rule.masked and rule.name not in names]
    return [_card_with_every_finding(report, rule) for rule in broken + masked]


def _card_with_every_finding(report: Report, rule: RuleResult) -> Card:
    leading = leading_examples(report, rule)
    shown = {(each.place, each.kind, each.blocked_by) for each in leading}
    others = [each for each in rule.findings + rule.masked if (each.place, each.kind, each.blocked_by) not in shown]
    card = card_of(report, rule, rule.name, leading + others)
    for finding in card.findings[len(leading) :]:
        finding.is_waived = not finding.example.blocked_by
    return card


def client_findings(report: Report) -> list[FindingView]:
    return [finding_view(report, f"{CLIENT}/{number}", each) for number, each in enumerate(report.client_examples, 1)]


def file_anchor(file: str) -> str:
    return f"file/{quote(file, errors='replace')}"


def cost_of_file(file: str, counts: dict[str, int]) -> int:
    """About how many characters of the page its row takes."""
    return FILE_COST + len(file) + len(file_anchor(file)) + sum(len(name) + len(", (10)") for name in counts)


def files_that_fit(report: Report) -> Iterator[tuple[str, dict[str, int]]]:
    room = ROOM_FOR_FILES
    for file, counts in worst_files(report):
        room -= cost_of_file(file, counts)
        if room < 0:
            return
        yield file, counts


def sources_that_fit(sources: list[str], lists: int) -> list[str]:
    """As many as one of this number of lists has room for."""
    room = ROOM_FOR_SOURCES // lists
    for count, source in enumerate(sources):
        room -= len(source) + 1
        if room < 0:
            return sources[:count]
    return sources
