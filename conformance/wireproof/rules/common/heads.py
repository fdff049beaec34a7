"""Status, media type and headers, as the loaded document describes them; and the transfer itself."""

from collections.abc import Collection

from wireproof.contract.document import JSON
from wireproof.conversation import NO_CAP
from wireproof.redaction.credentials import key_of
from wireproof.reply import EVENT_STREAM
from wireproof.rules.registry import Finding, Findings, Undecided, rule
from wireproof.rules.views import Head, Traffic
from wireproof.wire.exchange import Json
from wireproof.wire.values import preview


@rule("auth.key-not-echoed", when=lambda seen: seen.reply.exchange.leaks or key_of(seen.reply.exchange.request))
def key_not_echoed(seen: Traffic) -> Findings:
    for leak in seen.reply.exchange.leaks:
        if leak.secret == "key":
            yield Finding(leak.at, "no trace of the API key", "the key, shown here as [redacted]")
        elif leak.secret == "possible key":
            yield Undecided(f"the response holds the key at {leak.at}, but so short a key may be there by chance")


@rule("response.bounded", when=lambda seen: seen.reply.intent and seen.reply.status)
def bounded(seen: Traffic) -> Findings:
    if seen.reply.exchange.ending == "oversize" and (seen.reply.options.cap or 0) >= NO_CAP:
        yield Undecided("the request had no small cap")
    elif seen.reply.exchange.ending == "oversize":
        yield Finding("end of body", "a short answer to a request with a small cap", seen.reply.exchange.detail)


@rule("response.decodable", when=lambda seen: seen.reply.exchange.timing and seen.reply.status)
def decodable(seen: Traffic) -> Findings:
    if seen.reply.exchange.ending == "undecodable":
        yield Finding("header content-encoding", "a body in the declared encoding", seen.reply.exchange.detail)


def _has_no_answer_rule(head: Head) -> bool:
    """Where the profile says which status is due, that rule reports a wrong one, unless it leaves it undecided."""
    intent = head.reply.intent
    if head.documented or not (intent and head.contract.answer_rule(intent.kind, intent.cause)):
        return True
    return bool(head.reply.failure) and intent.kind != "scripted"


@rule("response.status", when=_has_no_answer_rule, after=("errors.code-status",))
def status(head: Head) -> Findings:
    if not head.documented:
        yield Finding("status", f"one of {', '.join(head.operation.statuses)}", str(head.reply.status))


def _is_labelled(head: Head) -> bool:
    """An imported recording may have had its Content-Type dropped or scrubbed, so absence counts only live."""
    reply = head.reply
    if not (head.documented and head.documented.content) or (reply.refused and reply.malformed):
        return False
    has_whole_headers = reply.exchange.timing or ("date" in reply.headers and not reply.media)
    return bool("/" in reply.media or has_whole_headers)


def _is_listed(media: str, listed: Collection[str]) -> bool:
    return media in listed or media.partition("/")[0] + "/*" in listed or "*/*" in listed


@rule("response.media-type", when=_is_labelled)
def media_type(head: Head) -> Findings:
    assert head.documented
    reply, listed = head.reply, head.documented.content
    if head.operation is not head.contract.generation or reply.status != 200:
        if not _is_listed(reply.media, listed):
            yield Finding("header content-type", " or ".join(listed), preview(reply.headers.get("content-type", b"")))
        return
    is_streamed = bool(reply.stream) if reply.options.stream is None else reply.options.stream
    due = EVENT_STREAM if is_streamed else JSON
    if reply.media != due:
        yield Finding("header content-type", due, preview(reply.headers.get("content-type", b"")))
    elif not _is_listed(due, listed):
        yield Finding("header content-type", f"{' or '.join(listed)}, as the document says", due)
    if is_streamed and not reply.stream:
        yield Finding("body", "an event stream", "one JSON document")


@rule("response.headers", when=lambda head: head.documented and head.documented.header_names and head.reply.headers)
def headers(head: Head) -> Findings:
    if documented := head.documented:
        values: Json = head.reply.headers.copy()
        for name, typed in documented.casts:
            if name in values:
                values[name] = typed[values[name]]
        for found in documented.headers.violations(values):
            expected = found.expected if found.pointer[1:] in values else "this header"
            yield Finding(f"header {found.pointer[1:]}", expected, found.actual)
