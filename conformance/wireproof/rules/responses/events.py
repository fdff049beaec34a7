"""What every event of a stream has: a shape, a name and a sequence number."""

from itertools import pairwise

from wireproof.protocols.responses.events import EVENT_TYPES, type_of
from wireproof.protocols.responses.grammar import Clause
from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.rules.responses.views import ResponseEvents
from wireproof.rules.views import UNCLAIMED, SchemaCheck
from wireproof.wire.frames import Frame
from wireproof.wire.values import as_dict, as_int, preview


@rule(
    "events.schema",
    when=lambda seen: seen.reply.stream,
    after=["response.media-type", Clause.CREATED_FIRST],
    group=Group.SCHEMA,
    protocol="responses",
)
def events_schema(seen: SchemaCheck) -> Findings:
    yield from seen.claimed_by(UNCLAIMED)


@rule("events.name-is-type", after=[Group.FRAMING, "events.schema"])
def name_is_type(seen: ResponseEvents) -> Findings:
    for frame in seen.irregular:
        if frame.event.name and frame.event.name != type_of(frame):
            yield Finding(frame.at, f"event: {preview(type_of(frame))}", f"event: {preview(frame.event.name)}")
            return


def _kept_its_lines(seen: ResponseEvents) -> bool:
    """A log of parsed events has neither headers nor `event:` lines."""
    return bool(seen.reply.headers)


@rule("events.named", when=_kept_its_lines, after=[Group.FRAMING, "events.schema"])
def named(seen: ResponseEvents) -> Findings:
    for frame in seen.irregular:
        if not frame.event.name and type_of(frame) in EVENT_TYPES:
            yield Finding(frame.at, f"the line `event: {type_of(frame)}`", "no `event:` line")
            return


def _sequence_number(frame: Frame) -> int | None:
    return as_int(as_dict(frame.value).get("sequence_number"))


@rule("sequence.rises", after=[Group.FRAMING, *Clause])
def sequence_rises(seen: ResponseEvents) -> Findings:
    if not seen.irregular:
        return
    numbered = [(frame, number) for frame in seen.stream.events if (number := _sequence_number(frame)) is not None]
    for (earlier, before), (frame, number) in pairwise(numbered):
        if number <= before:
            yield Finding(f"{frame.at} /sequence_number", f"more than {before}, as in {earlier.at}", str(number))
            return


@rule(
    "sequence.counted",
    when=lambda seen: not seen.stream.error,
    after=[
        Group.FRAMING,
        "sums.text",
        Group.CALLS,
        *Clause,
        "sequence.rises",
        "items.closed",
        "parts.closed",
    ],
)
def sequence_has_no_gaps(seen: ResponseEvents) -> Findings:
    """A keepalive, or an event that we do not know, need not have a number."""
    if not seen.irregular:
        return
    due = 0
    for frame in seen.stream.events:
        number = _sequence_number(frame)
        if number is None and (type(frame.value) is not dict or "sequence_number" in frame.value):
            return  # it has the wrong type, which the schema reports
        if number == due:
            due += 1
        elif number is not None or type_of(frame) in EVENT_TYPES:
            yield Finding(f"{frame.at} /sequence_number", str(due), "it is missing" if number is None else str(number))
            return
