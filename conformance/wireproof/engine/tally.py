"""What one rule has found so far, in bounded memory."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from wireproof.engine.identity import kind_of, place_of
from wireproof.report.result import RequestKind, Sighting
from wireproof.rules.registry import Finding
from wireproof.wire.exchange import Exchange

MOST_EXAMPLES = 12
MOST_SIGHTINGS = 2000
MOST_SOURCES = 1000
DRAWN = "generated."  # opens the name of a case whose requests are drawn at random
# Stands for every finding past MOST_SIGHTINGS, so that a waiver for listed findings or models does not cover them.
OTHER_REQUESTS = RequestKind(model="(other models)")

Fetch = Callable[[], Exchange]


class Likeness(NamedTuple):
    """Findings of one rule that agree in this are shown as one."""

    place: str
    kind: str
    blocked_by: tuple[str, ...] = ()
    restates: bool = False

    @classmethod
    def of(cls, finding: Finding, blocked_by: tuple[str, ...] = (), *, restates: bool = False) -> "Likeness":
        return cls(place_of(finding.at), kind_of(finding), blocked_by, restates)


OTHER_FINDINGS = Likeness("other places", "too many kinds to list")


class Occurrence(NamedTuple):
    """An exchange with a finding. `fetch` may have to read a file again, so it is called only for examples."""

    request: RequestKind
    source: str
    size: int  # in bytes
    fetch: Fetch
    find_earlier: Callable[[str], Exchange | None]  # by source

    @property
    def complexity(self) -> tuple[bool, int]:
        """The least is the simplest example. A drawn request is odd on purpose, however small it is."""
        return self.request.case.startswith(DRAWN), self.size


@dataclass
class Kept:
    """The simplest exchange so far with one kind of finding. It is not yet redacted."""

    finding: Finding
    request: RequestKind
    complexity: tuple[bool, int]
    exchange: Exchange
    other: Exchange | None  # the one that the finding compares it with


@dataclass
class Tally:
    failed: Counter[str] = field(default_factory=Counter)  # exchanges by model
    undecided: Counter[str] = field(default_factory=Counter)
    masked: Counter[str] = field(default_factory=Counter)  # these are undecided too
    reason: str = ""  # why the first undecided exchange was so
    blocked_by: set[str] = field(default_factory=set)
    sources: list[str] = field(default_factory=list)
    sightings: dict[tuple[RequestKind, Likeness], Sighting] = field(default_factory=dict)
    kept: dict[Likeness, Kept] = field(default_factory=dict)

    def add_failure(self, model: str, source: str) -> None:
        self.failed[model] += 1
        if len(self.sources) < MOST_SOURCES:
            self.sources.append(source)

    def add_undecided(self, model: str, reason: str) -> None:
        self.undecided[model] += 1
        self.reason = self.reason or reason

    def add_findings(
        self,
        findings: list[Finding],
        occurrence: Occurrence,
        blocked_by: tuple[str, ...] = (),
        *,
        restates: bool = False,
    ) -> None:
        distinct: dict[Likeness, Finding] = {}
        for finding in findings:
            distinct.setdefault(Likeness.of(finding, blocked_by, restates=restates), finding)
        for likeness, finding in distinct.items():
            self._count(likeness, finding, occurrence)
            if self._is_better_example(likeness, occurrence.complexity):
                other = occurrence.find_earlier(finding.other_source) if finding.other_source else None
                exchange = occurrence.fetch()
                self.kept[likeness] = Kept(finding, occurrence.request, occurrence.complexity, exchange, other)

    def _count(self, likeness: Likeness, finding: Finding, occurrence: Occurrence) -> None:
        request = occurrence.request
        if len(self.sightings) >= MOST_SIGHTINGS and (request, likeness) not in self.sightings:
            request, likeness = OTHER_REQUESTS, OTHER_FINDINGS._replace(blocked_by=likeness.blocked_by)
        if known := self.sightings.get((request, likeness)):
            known.count += 1
            return
        sighting = Sighting(request=request, source=occurrence.source, **likeness._asdict())
        if request.case:  # our own exchanges are redacted before they are judged, so their findings can be quoted
            sighting.at, sighting.expected, sighting.actual = finding.at, finding.expected, finding.actual
        self.sightings[request, likeness] = sighting

    def _is_better_example(self, likeness: Likeness, complexity: tuple[bool, int]) -> bool:
        if kept := self.kept.get(likeness):
            return complexity < kept.complexity
        if len(self.kept) < MOST_EXAMPLES:
            return True
        # Masked findings must not take all the room from those that count.
        return not likeness.blocked_by and sum(not each.blocked_by for each in self.kept) < MOST_EXAMPLES
