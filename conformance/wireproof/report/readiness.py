"""Whether each real client will work through a gateway, as report.json has it."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

Readiness = Literal["works", "at_risk", "breaks", "untested"]


class Cause(Struct, kw_only=True, omit_defaults=True):
    """One thing in the evidence that breaks a client, or may."""

    outcome: Literal["at_risk", "breaks"]
    how: str  # what the client does, such as "raises TypeError on a stream"
    rule: str = ""  # the rule that was broken
    observed: str = ""  # or else the legal behaviour that was seen, such as "a stream starts with a byte order mark"

    def __str__(self) -> str:
        return f"{self.rule or self.observed}: {self.how}"


class ClientResult(Struct, kw_only=True):
    id: str
    protocol: str
    outcome: Readiness
    rules: list[str]  # the ids of the rules in `causes`
    version: str = ""  # that was measured
    basis: Literal["measured", "documentation"] = "measured"
    causes: list[Cause] = []  # those that break it come first
    reason: str = ""  # what the evidence lacks, if it is untested


def harmed_by(clients: Iterable[ClientResult], protocol: str, rule: str) -> list[tuple[str, Cause]]:
    """The id of each client that a rule's findings break or put at risk, and how. Those that break come first."""
    harmed = [
        (client.id, cause)
        for client in clients
        for cause in client.causes
        if client.protocol == protocol and cause.rule == rule
    ]
    return sorted(harmed, key=lambda each: each[1].outcome != "breaks")
