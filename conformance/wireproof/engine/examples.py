"""The kept exchanges as examples and exhibits. This runs last, when the redactor knows every key."""

from collections import Counter

from msgspec.structs import replace

from wireproof import protocols
from wireproof.engine.examine import CLIENT, Examiner
from wireproof.engine.identity import kind_of, place_of
from wireproof.engine.tally import Kept, Likeness, Tally
from wireproof.redaction.prompts import without_prompts
from wireproof.reply import Reply
from wireproof.report.exhibits import ROOM, exhibit
from wireproof.report.places import UPSTREAM, Place, locate
from wireproof.report.result import Example, Exhibit, Sighting, Speed
from wireproof.rules import Outcomes
from wireproof.rules.registry import Finding
from wireproof.wire.exchange import Exchange

LONGEST_PLACE, LONGEST_VALUE = 200, 400  # characters
ROOM_FOR_ALL_STREAMS = 800_000  # bytes


class Examples:
    """Collects each exchange that an example shows, once, with the places that its findings name."""

    def __init__(self, examiner: Examiner) -> None:
        self._examiner = examiner
        self._positions: dict[tuple[str, bytes], int] = {}
        self._examined: dict[tuple[str, bytes | None, bytes | None], tuple[Reply, Outcomes]] = {}
        self._shown: list[tuple[Reply, list[Place]]] = []

    def of_tally(self, rule: str, tally: Tally) -> list[Example]:
        """The simplest first."""
        counts = Counter[Likeness]()
        for (_, likeness), sighting in tally.sightings.items():
            counts[likeness] += sighting.count
        in_order = sorted(tally.kept.items(), key=lambda entry: entry[1].complexity)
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

    def of_whole_run(self, finding: Finding, sample: Exchange | None) -> Example:
        """A finding that no one exchange has, shown on an exchange that is typical of it."""
        example = self.of_finding(finding, Likeness.of(finding))
        if sample:
            reply = self._examine_redacted(sample)[0]
            example.source = sample.source
            example.exhibit, example.span = self._show(reply, locate(reply, finding.other_at, finding.actual))
        return replace(example, other_at="", other_source="")

    def exhibits(self, timelines: list[Exhibit]) -> list[Exhibit]:
        """Those that examples point to, and then the timelines of other streams."""
        receipt_field = self._examiner.contracts.own.profile.receipt_field
        room = min(ROOM, ROOM_FOR_ALL_STREAMS // (len(self._shown) or 1))
        shown = [exhibit(reply, places, receipt_field, room) for reply, places in self._shown]
        sources = {each.source for each in shown}
        others = [timeline for timeline in timelines if timeline.source not in sources]
        return shown + [replace(each, ending=self._examiner.redactor.text(each.ending)) for each in others]

    def speeds(self, speeds: list[Speed]) -> list[Speed]:
        redacted = [replace(each, model=self._examiner.redactor.text(each.model)) for each in speeds]
        return sorted(redacted, key=lambda each: (each.model, list(protocols.PROTOCOLS).index(each.protocol)))

    def _example(self, rule: str, likeness: Likeness, kept: Kept, count: int) -> Example:
        """A finding quotes its exchange, perhaps in part, so it is made again from the redacted form."""
        reply, outcomes = self._examine_redacted(kept.exchange)
        masked = outcomes.masked.get(rule)
        again = masked.findings if masked else outcomes.failed.get(rule, [])
        alike = [
            finding for finding in again if (place_of(finding.at), kind_of(finding)) == (likeness.place, likeness.kind)
        ]
        example = self.of_finding((alike or again or [kept.finding])[0], likeness)
        if rule == CLIENT:
            example.actual = self._without_prompts(example, reply)
        example.source, example.case, example.model = kept.exchange.source, kept.request.case, kept.request.model
        if not example.case:
            example.model = self._examiner.redactor.text(example.model)
        example.count, example.caller, example.cause = count, reply.exchange.caller, kept.request.cause
        if example.at.startswith(UPSTREAM) and reply.exchange.upstream:
            self._show_from_upstream(example, reply)
            return example
        example.exhibit, example.span = self._show(reply, locate(reply, example.at, example.actual))
        if other := self._other_side(example, reply, kept):
            place = locate(other, example.other_at, example.expected + example.actual) if example.other_at else None
            example.other_exhibit, example.other_span = self._show(other, place)
        return example

    def _without_prompts(self, example: Example, reply: Reply) -> str:
        """The faulty value of a user's request, with its texts withheld if it is just as wrong without them."""
        findings = self._examine_redacted(without_prompts(reply.exchange))[1].failed.get(CLIENT, [])
        alike = (each.actual for each in findings if (each.at, each.expected) == (example.at, example.expected))
        return next(alike, example.actual)[:LONGEST_VALUE]

    def _other_side(self, example: Example, reply: Reply, kept: Kept) -> Reply | None:
        if kept.other:
            return self._examine_redacted(kept.other)[0]
        return _upstream_side(reply) if reply.exchange.upstream and example.other_source == UPSTREAM else None

    def _show_from_upstream(self, example: Example, reply: Reply) -> None:
        """For a finding on the upstream's side. Unless it says otherwise, the client's side is marked alike."""
        side = _upstream_side(reply)
        example.other_exhibit, example.other_span = self._show(side, locate(side, example.at, example.actual))
        if example.other_at or side.protocol is reply.protocol:
            place = locate(reply, example.other_at or example.at, example.actual)
        else:
            place = Place("request")
        example.exhibit, example.span = self._show(reply, place)

    def _examine_redacted(self, exchange: Exchange) -> tuple[Reply, Outcomes]:
        """Once for each exchange, since many rules may keep the same long stream."""
        request, response = exchange.request, exchange.response
        key = (exchange.source, request.body if request else None, response.body if response else None)
        if key not in self._examined:
            clean = self._examiner.redactor.scrub(exchange)
            self._examined[key] = self._examiner.examine(clean) or (Reply(clean), Outcomes())
        return self._examined[key]

    def _show(self, reply: Reply, place: Place | None) -> tuple[int, int | None]:
        """The position of this exchange's exhibit, and of the place's span in it."""
        position = self._positions.setdefault((reply.exchange.source, reply.body), len(self._shown))
        if position == len(self._shown):
            self._shown.append((reply, []))
        places = self._shown[position][1]
        if place is None:
            return position, None
        if place not in places:
            places.append(place)
        return position, places.index(place)


def _upstream_side(reply: Reply) -> Reply:
    """The last request that the gateway made for this exchange, and the scripted answer."""
    side = reply.exchange.upstream[-1]
    named = replace(side, source=f"{reply.exchange.source} {UPSTREAM}", intent=reply.intent)
    return Reply(named, protocols.identify(side) or reply.protocol)
