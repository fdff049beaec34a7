"""The error envelope, and what each error code promises."""

import re
from email.utils import parsedate

from wireproof.protocols.base import path_of
from wireproof.reply import Reply
from wireproof.rules.registry import Finding, Findings, Undecided, rule
from wireproof.rules.views import Refusal, Traffic
from wireproof.wire.values import as_dict, as_text, preview

_INTERNALS = re.compile(
    r'Traceback \(most recent call|File "/[^"]+", line \d+|\n\s+at \S+ \(.+:\d+:\d+\)|goroutine \d+ \['
    r"|[?&](api[-_]?)?key=[\w\[]{8}"
)
NOT_SERVED = (404, 405, 501)
_KEY_HASH = re.compile(r"\b[0-9a-f]{64}\b")


def _envelope_gaps(reply: Reply) -> Findings:
    error = as_dict(reply.json).get("error")
    if type(error) is not dict:
        yield Finding("/error", "an object with `message` and `type`", preview(reply.json))
        return
    for name in ("message", "type"):
        if type(error.get(name)) is not str:
            yield Finding(f"/error/{name}", "a string", preview(error[name]) if name in error else "it is missing")
    if reply.protocol.has_error_codes and not isinstance(error.get("code"), str | None):
        yield Finding("/error/code", "a string or null", preview(error["code"]))


def _may_be_a_crash_on_bad_input(reply: Reply) -> bool:
    """A crash has no envelope either. Once it is confirmed, it is reported as what it is."""
    intent = reply.intent
    return bool(intent and intent.kind in ("invalid", "optional") and reply.status == 500 and not intent.confirming)


def _is_served(refusal: Refusal) -> bool:
    """An optional endpoint that is not served gets the web framework's own refusal."""
    reply, request = refusal.reply, refusal.reply.exchange.request
    is_optional = request and path_of(request.url).endswith(reply.protocol.optional_paths)
    is_housekeeping = reply.intent and reply.intent.dispensable and request and request.method != "POST"
    return not ((is_optional or is_housekeeping) and reply.status in NOT_SERVED)


@rule("errors.envelope", when=_is_served, after=["errors.no-5xx-on-bad-input"])
def envelope(refusal: Refusal) -> Findings:
    reply = refusal.reply
    if _may_be_a_crash_on_bad_input(reply):
        yield Undecided("the request made the gateway fail")
    elif reply.malformed:
        yield Finding("body", "a JSON error envelope", preview(reply.body))
    elif gaps := list(_envelope_gaps(reply)):
        yield from gaps
    elif refusal.documented and (schema := refusal.documented.json_schema_for(reply.media)):
        for found in schema.violations(reply.json):
            yield Finding(found.pointer or "body", found.expected, found.actual)


@rule("errors.event-envelope", when=lambda seen: seen.reply.stream and seen.reply.stream.error)
def event_envelope(seen: Traffic) -> Findings:
    frame = seen.reply.stream.error if seen.reply.stream else None
    if frame and not seen.reply.protocol.is_error_event(frame.value):
        yield Finding(frame.at, "the error envelope", preview(frame.event.data))


@rule("errors.code-status", when=lambda seen: seen.reply.status and seen.reply.code in seen.contract.profile.codes)
def code_status(refusal: Refusal) -> Findings:
    code = refusal.reply.code
    if refusal.reply.status != (due := refusal.contract.profile.codes[code]):
        yield Finding("status", f"{due} with {code}", str(refusal.reply.status))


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
