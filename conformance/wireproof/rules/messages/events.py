"""The shape, the names and the order of a stream's events."""

from wireproof.rules.registry import Findings, Group, rule
from wireproof.rules.views import UNCLAIMED, SchemaCheck


@rule("events.schema", when=lambda seen: seen.reply.stream, group=Group.SCHEMA, protocol="messages")
def events_schema(seen: SchemaCheck) -> Findings:
    yield from seen.claimed_by(UNCLAIMED)
