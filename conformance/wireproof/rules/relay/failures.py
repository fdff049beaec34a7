"""When the upstream fails, or the client hangs up, the other end learns of it, and of nothing more."""

from wireproof.redaction.masking import MASK
from wireproof.reply import Reply
from wireproof.rules.registry import Findings, Undecided, rule
from wireproof.rules.relay.sides import Check, Checks, Relayed, across, comparison
from wireproof.rules.relay.turns import NOTHING
from wireproof.wire.values import preview

TIME_TO_CLOSE = 1.5  # seconds that a gateway has for closing the upstream's request
FAILURE_SUBJECTS = {  # by how a cause begins; the first match counts
    "cut-cleanly": "failure: an early end",
    "cut": "failure: a cut connection",
    "error-event": "failure: an error event",
    "failed": "failure: a failed response",
    "garbage": "failure: garbage under 200",
    "status-400": "failure: status 400",
    "status-401": "failure: status 401",
    "status-429": "failure: status 429",
    "status-5": "failure: status 5xx",
}
_AFTER = ["relay.request-valid"]


def _subject(seen: Relayed) -> str:
    matches = (subject for start, subject in FAILURE_SUBJECTS.items() if seen.intent.cause.startswith(start))
    return next(matches, "failure: another kind")


def _is_visible(reply: Reply, upstream: Reply) -> bool:
    if reply.timed_out:
        return False
    if reply.refused or (reply.stream and reply.stream.error) or (reply.answer and reply.answer.failure):
        return True
    has_begun = upstream.stream and (upstream.text or upstream.calls or upstream.stream.error)
    return bool(has_begun) and reply.exchange.ending == "cut"


@comparison("relay.failure-visible", after=_AFTER)
def failure_visible(seen: Relayed) -> Checks:
    if not seen.is_meant_to_fail:
        return
    reply, upstream = seen.reply, seen.upstream
    if _is_visible(reply, upstream):
        yield Check(_subject(seen))
        return
    actual = reply.failure or f"status {reply.status} and no error"
    if reply.choices and reply.choices[0].finish:
        actual += f", finishing with {reply.choices[0].native_finish}"
    other_at = upstream.stream.error.at if upstream.stream and upstream.stream.error else "end of body"
    yield Check(
        _subject(seen), across("end of body", other_at, f"an error for the upstream's {seen.intent.cause}", actual)
    )


def _statuses(seen: Relayed) -> tuple[int, int] | None:
    """The client's and the upstream's, where a scripted refusal became a refusal that no other rule prescribes."""
    is_prescribed = seen.contract.answer_rule(seen.intent.kind, seen.intent.cause)
    if seen.is_meant_to_fail and seen.reply.refused and seen.upstream.refused and not is_prescribed:
        return seen.reply.status or 0, seen.upstream.status or 0
    return None


@comparison("relay.failure-retryable", after=_AFTER)
def failure_retryable(seen: Relayed) -> Checks:
    got, due = _statuses(seen) or (0, 0)
    if due == 429 or due >= 500:
        loss = across("status", "status", f"429 or a 5xx for the upstream's {due}", seen.reply.gist)
        yield Check(_subject(seen), None if got == 429 or got >= 500 else loss)


@comparison("relay.bad-request-kept", after=_AFTER)
def bad_request_kept(seen: Relayed) -> Checks:
    got, due = _statuses(seen) or (0, 0)
    if due == 400:
        loss = across("status", "status", "a 4xx for the upstream's 400", seen.reply.gist)
        yield Check(_subject(seen), None if got < 500 and got != 429 else loss)


@comparison("relay.retry-after", after=[*_AFTER, "relay.failure-retryable"])
def retry_after(seen: Relayed) -> Checks:
    due = seen.upstream.headers.get("retry-after")
    if due and _statuses(seen):
        loss = across("header retry-after", "header retry-after", f"the upstream's {preview(due)}", NOTHING)
        yield Check("Retry-After", None if "retry-after" in seen.reply.headers else loss)


@rule("relay.credential-hidden", when=lambda seen: seen.intent.cause.startswith(("status-", "error-event", "failed")))
def credential_hidden(seen: Relayed) -> Findings:
    for leak in seen.reply.exchange.leaks:
        if leak.secret == "upstream key":
            yield across(
                leak.at, "body", "no trace of the upstream credential", f"the credential, shown here as {MASK}"
            )
    if MASK.encode() not in seen.upstream.body:
        yield Undecided("the gateway sent the upstream no credential of its own, or one too short to trace")


@rule("relay.disconnect-passed-on", when=lambda seen: seen.intent.cause == "disconnect", after=_AFTER)
def disconnect_passed_on(seen: Relayed) -> Findings:
    ours, theirs = seen.reply.exchange.timing, seen.upstream.exchange.timing
    left = (theirs.started + theirs.ended) - (ours.started + ours.ended) if ours and theirs else 0
    if seen.reply.exchange.ending != "abandoned" or (seen.upstream.whole and left < TIME_TO_CLOSE):
        yield Undecided("no frame arrived until the upstream had almost finished")
    elif seen.upstream.whole:
        expected = "the upstream's request closed when the client hung up"
        yield across("end of body", "end of body", expected, "the gateway read on to the end")
