"""The error envelope, and what each error code promises."""

import re
from datetime import datetime
from email.utils import parsedate
from typing import Any

from wireproof.chat import as_dict, as_text
from wireproof.contract.schema import preview
from wireproof.rules.registry import Finding, Findings, rule
from wireproof.rules.views import Refusal, Traffic

_INTERNALS = re.compile(
    r'Traceback \(most recent call|File "/[^"]+", line \d+|\n\s+at \S+ \(.+:\d+:\d+\)|goroutine \d+ \['
    r"|[?&](api[-_]?)?key=[\w\[]{8}"
)
_KEY_HASH = re.compile(r"\b[0-9a-f]{64}\b")


def moment(text: Any) -> float | None:
    """An ISO 8601 date and time with its zone, in Unix seconds."""
    try:
        parsed = datetime.fromisoformat(text.upper())
    except (AttributeError, ValueError):
        return None
    return parsed.timestamp() if parsed.tzinfo else None


def _envelope_gaps(holder: object) -> Findings:
    error = as_dict(holder).get("error")
    if type(error) is not dict:
        yield Finding("/error", "an object with `message` and `type`", preview(holder))
        return
    for name in ("message", "type"):
        if type(error.get(name)) is not str:
            yield Finding(f"/error/{name}", "a string", preview(error[name]) if name in error else "it is missing")
    if not isinstance(error.get("code"), str | None):
        yield Finding("/error/code", "a string or null", preview(error["code"]))


@rule("errors.envelope")
def envelope(refusal: Refusal) -> Findings:
    reply = refusal.reply
    if reply.malformed:
        yield Finding("body", "a JSON error envelope", preview(reply.body))
    elif gaps := list(_envelope_gaps(reply.json)):
        yield from gaps
    elif refusal.documented and refusal.documented.json:
        for found in refusal.documented.json.violations(reply.json):
            yield Finding(found.pointer or "body", found.expected, found.actual)


@rule("errors.event-envelope", when=lambda seen: seen.reply.stream and seen.reply.stream.error)
def event_envelope(seen: Traffic) -> Findings:
    if seen.reply.stream and (frame := seen.reply.stream.error) and any(_envelope_gaps(frame.value)):
        yield Finding(frame.at, "the error envelope", preview(frame.event.data))


@rule("errors.code-status", when=lambda seen: seen.reply.status and seen.reply.code in seen.contract.profile.codes)
def code_status(refusal: Refusal) -> Findings:
    code = refusal.reply.code
    if refusal.reply.status != (due := refusal.contract.profile.codes[code]):
        yield Finding("status", f"{due} with {code}", str(refusal.reply.status))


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
    if (moment(value) or 0) % 86400:  # 09:00 in Seoul is midnight UTC
        yield Finding("/error/resets_at", "09:00 KST", preview(value))


@rule("errors.retry-after", when=lambda seen: "retry-after" in seen.reply.headers)
def retry_after(refusal: Refusal) -> Findings:
    value = refusal.reply.headers["retry-after"].strip()
    if not (re.fullmatch(r"\d{1,8}(\.\d+)?", value) or parsedate(value)):
        yield Finding("header retry-after", "seconds or an HTTP date", preview(value))


@rule("errors.no-internals", after=("errors.envelope",))
def no_internals(refusal: Refusal) -> Findings:
    message = as_text(refusal.reply.error.get("message"))
    if found := _INTERNALS.search(message) or (refusal.reply.status == 401 and _KEY_HASH.search(message)):
        yield Finding("/error/message", "no stack trace, key hash or URL with a key", preview(found[0][:24] + "…"))
