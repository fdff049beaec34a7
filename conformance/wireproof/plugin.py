"""All that a profile's plugin needs to declare rules, views and scenarios. docs/plugins.md describes it."""

from wireproof.live.gateway import Gateway, together
from wireproof.reply import Reply
from wireproof.rules.registry import Finding, Findings, Group, Undecided, rule, view
from wireproof.rules.views import (
    Answered,
    Calls,
    Counts,
    Evidence,
    Head,
    Probe,
    ProbeAnswer,
    Refusal,
    Success,
    Traffic,
    WholeStream,
)
from wireproof.scenarios.registry import scenario

__all__ = [
    "Answered",
    "Calls",
    "Counts",
    "Evidence",
    "Finding",
    "Findings",
    "Gateway",
    "Group",
    "Head",
    "Probe",
    "ProbeAnswer",
    "Refusal",
    "Reply",
    "Success",
    "Traffic",
    "Undecided",
    "WholeStream",
    "rule",
    "scenario",
    "together",
    "view",
]
