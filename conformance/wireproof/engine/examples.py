"""The kept exchanges as examples and exhibits. This runs last, when the redactor knows every key."""

import re
from collections import Counter

from msgspec.structs import replace

from wireproof import protocols
from wireproof.engine.examine import Examiner
from wireproof.engine.identity import kind_of, place_of
from wireproof.engine.tally import Kept, Likeness, Tally
from wireproof.reply import Reply
from wireproof.report.exhibits import exhibit
from wireproof.report.result import Example, Exhibit, Sighting
from wireproof.rules import Outcomes
from wireproof.rules.registry import Finding
from wireproof.wire.exchange import Exchange

LONGEST_PLACE, LONGEST_VALUE = 200, 400  # characters
UPSTREAM = "upstream"


class Examples:
    """Collects each exchange that an example shows, once, with the frames that its findings name."""

    def __init__(self, examiner: Examiner) -> None:
        self._examiner = examiner
        self._positions: dict[tuple[str, bytes], int] = {}
        self._shown: list[tuple[Reply, set[int]]] = []

    def of_tally(self, rule: str, tally: Tally) -> list[Example]:
        """The simplest first."""
        counts = Counter[Likeness]()
        for (_, likeness), sighting in tally.sightings.items():
            counts[likeness] += sighting.count
        in_order = sorted(tally.kept.items(), key=lambda entry: entry[1].size)
        return [self._example(rule, likeness, kept, counts[likeness] or 1) for likeness, kept in in_order]

    def of_finding(self, finding: Finding, likeness: Likeness) -> Example:
        redact = self._examiner.redactor.text
        return Example(
            at=redact(finding.at)[:LONGEST_PLACE],
            expected=redact(finding.expected)[:LONGEST_VALUE],
            actual=redact(finding.actual)[:LONGEST_VALUE],
            other_at=redact(finding.other_at)[:LONGEST_PLACE],
            other_source=finding.other_source,
            place=redact(likeness.place),
            kind=redact(likeness.kind),
            blocked_by=likeness.blocked_by,
        )

    def redacted(self, sighting: Sighting) -> Sighting:
        finding = Finding(sighting.at, sighting.expected, sighting.actual)
        clean = self.of_finding(finding, Likeness(sighting.place, sighting.kind))
        texts = {name: getattr(clean, name) for name in ("place", "kind", "at", "expected", "actual")}
        request = sighting.request
        if not request.case:  # in a recording, a user may have put anything in the place of the model
            request = replace(request, model=self._examiner.redactor.text(request.model))
        return replace(sighting, request=request, **texts)

    def exhibits(self, timelines: list[Exhibit]) -> list[Exhibit]:
        """Those that examples point to, and then the timelines of other streams."""
        receipt_field = self._examiner.contracts.own.profile.receipt_field
        shown = [exhibit(reply, frames, receipt_field) for reply, frames in self._shown]
        sources = {each.source for each in shown}
        return shown + [timeline for timeline in timelines if timeline.source not in sources]

    def _example(self, rule: str, likeness: Likeness, kept: Kept, count: int) -> Example:
        """A finding quotes its exchange, perhaps in part, so it is made again from the redacted form."""
        reply, outcomes = self._examine_redacted(kept.exchange)
        masked = outcomes.masked.get(rule)
        again = masked.findings if masked else outcomes.failed.get(rule, [])
        alike = [
            finding for finding in again if (place_of(finding.at), kind_of(finding)) == (likeness.place, likeness.kind)
        ]
        example = self.of_finding((alike or again or [kept.finding])[0], likeness)
        example.source, example.case, example.model = kept.exchange.source, kept.request.case, kept.request.model
        if not example.case:
            example.model = self._examiner.redactor.text(example.model)
        example.count, example.caller = count, reply.exchange.caller
        example.exhibit = self._show(reply, example.at)
        if example.other_source == UPSTREAM and reply.exchange.upstream:
            side = replace(reply.exchange.upstream[-1], source=f"{example.source} {UPSTREAM}", intent=reply.intent)
            spoken = protocols.identify(reply.exchange.upstream[-1])
            example.other_exhibit = self._show(Reply(side, spoken), example.other_at)
        elif kept.other:
            example.other_exhibit = self._show(self._examine_redacted(kept.other)[0], example.other_at)
        return example

    def _examine_redacted(self, exchange: Exchange) -> tuple[Reply, Outcomes]:
        clean = self._examiner.redactor.scrub(exchange)
        return self._examiner.examine(clean) or (Reply(clean), Outcomes())

    def _show(self, reply: Reply, at: str) -> int:
        """The position of this exchange's exhibit."""
        position = self._positions.setdefault((reply.exchange.source, reply.body), len(self._shown))
        if position == len(self._shown):
            self._shown.append((reply, set()))
        if frame := re.search(r"\bframe (\d+)", at):
            self._shown[position][1].add(int(frame[1]))
        return position
