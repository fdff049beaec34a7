"""Square1's request ids, and what its error codes promise."""

import re
from datetime import datetime
from typing import Any

from wireproof.rules.registry import Finding, Findings, Undecided, rule
from wireproof.rules.views import Head, Probe, Refusal
from wireproof.wire.values import as_text, preview

DAY = 86400  # seconds


def moment(text: Any) -> float | None:
    """An ISO 8601 date and time with its zone, in Unix seconds."""
    try:
        parsed = datetime.fromisoformat(text.upper())
    except (AttributeError, ValueError):
        return None
    return parsed.timestamp() if parsed.tzinfo else None


@rule("request-id.present", when=lambda head: head.reply.headers, after=("errors.envelope",))
def request_id_present(head: Head) -> Findings:
    name = head.contract.profile.request_id_header
    if not head.reply.headers.get(name):
        yield Finding(f"header {name}", "an id on every response", "it is missing")


@rule("request-id.distinct", when=lambda head: head.reply.headers.get("x-request-id"))
def request_ids_differ(head: Head) -> Findings:
    name, sent = head.contract.profile.request_id_header, head.reply.headers
    if sent["x-request-id"] == sent.get(name):
        yield Finding("header x-request-id", f"an id other than {name}", preview(sent[name]))


@rule(
    "errors.resets-at", when=lambda seen: seen.reply.code in seen.contract.profile.resetting, after=("errors.envelope",)
)
def resets_at(refusal: Refusal) -> Findings:
    if moment(value := refusal.reply.error.get("resets_at")) is None:
        yield Finding("/error/resets_at", f"an ISO 8601 time with {refusal.reply.code}", preview(value))


@rule("errors.overload-hint", when=lambda seen: seen.reply.status == 529, after=("errors.envelope",))
def overload_hint(refusal: Refusal) -> Findings:
    if not re.search(r"\d", message := as_text(refusal.reply.error.get("message"))):
        yield Finding("/error/message", "the seconds to wait", preview(message))


@rule(
    "errors.daily-reset",
    when=lambda seen: seen.reply.code == "model_quota_exceeded" and "resets_at" in seen.reply.error,
    after=("errors.envelope",),
)
def daily_reset(refusal: Refusal) -> Findings:
    value = refusal.reply.error["resets_at"]
    if (moment(value) or 0) % DAY:  # 09:00 in Seoul is midnight UTC
        yield Finding("/error/resets_at", "09:00 KST", preview(value))


@rule("errors.efforts-listed", when=lambda probe: probe.intent.cause == "effort made-up" and probe.reply.status == 400)
def efforts_listed(probe: Probe) -> Findings:
    message = probe.reply.error.get("message")
    efforts = probe.contract.profile.efforts
    if probe.reply.code != "invalid_reasoning_effort" or type(message) is not str:
        yield Undecided("the refusal was of another kind")
    elif not probe.contract.profile.efforts_in(message):
        yield Finding("/error/message", f"the accepted values, from {', '.join(efforts)}", preview(message))
