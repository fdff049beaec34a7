"""Whether each of our requests got the answer due to it. The profile's `answers` table says which."""

from msgspec import Struct

from wireproof.reply import DENIED, UNAVAILABLE
from wireproof.rules.registry import Finding, Findings, Rule, Undecided, rule
from wireproof.rules.views import Probe
from wireproof.wire.values import preview

ORDINARY = "chat"  # the cause of a request that tries nothing special
ABANDONED = "after-abandon"  # the cause of the request that follows a hang-up


class Excused(Struct):
    """In a request's context: it was refused for a limit of the model's, which is no fault of the gateway's."""

    reason: str


class PassedAlone(Struct):
    """In a request's context: copies of it have failed when sent at once, and all worked when sent one at a time."""

    at_once: int  # copies that are in flight with it
    failures: int  # of earlier copies under that load
    passes: int  # alone


def answer_rule(name: str) -> Rule:
    """The rule for one entry of `answers`. A vendor's profile can add entries, and so rules."""
    return Rule(name, Probe, _got_due_answer, lambda seen: seen.answer_rule == name, frozenset({"errors.code-status"}))


def _got_due_answer(seen: Probe) -> Findings:
    reply, due = seen.reply, seen.contract.profile.answers[seen.answer_rule or ""]
    expected = f"{' or '.join(due.status)} {due.code}".strip() + _occasion(seen)
    if reason := _why_undecided(seen):
        yield Undecided(reason)
    elif reply.code in due.unless:
        yield Undecided(f"the request was refused for another reason, {reply.code}")
    elif seen.context.trial and not due.allows(reply.status or 0):
        yield Undecided("the request was refused, and its parts were then tried apart")
    elif not due.allows(reply.status or 0):
        yield Finding("status", expected, reply.gist)
    elif due.code and reply.code != due.code and _has_readable_code(seen):
        yield Finding("/error/code", expected, preview(reply.code) if reply.code else "it is missing")


def _why_undecided(seen: Probe) -> str:
    reply, kind = seen.reply, seen.intent.kind
    if excused := seen.context.read(Excused):
        return f"the request was refused: {excused.reason}"
    if kind == "scripted":
        return "" if reply.refused else "the failure was not reported by a status"
    # A 401 or 403 is the answer to an invalid request only once the control has shown that the key still works.
    is_denied_for_itself = kind == "invalid" and reply.status in DENIED and _keeps_failing(seen)
    if reply.status is None or (reply.failure and not is_denied_for_itself):
        return f"the gateway gave {reply.failure}"
    return ""


def _has_readable_code(seen: Probe) -> bool:
    """A code that is no string, or an error with no envelope, is for `errors.envelope` to report."""
    error = seen.reply.error
    return bool(error) and isinstance(error.get("code", ""), str)


def _occasion(seen: Probe) -> str:
    return f" ({seen.intent.kind} request: {seen.intent.cause})"


def _keeps_failing(seen: Probe) -> bool:
    """Whether the gateway kept failing on this request alone. A 429 or our own deadline proves nothing."""
    reply = seen.reply
    has_failed = reply.failure and reply.status != 429 and not reply.timed_out
    return bool(seen.intent.confirming and has_failed and not (reply.is_out_of_reach or seen.context.trial))


def _repeated_failure(seen: Probe, expected: str) -> Finding:
    reply = seen.reply
    at = "status" if reply.refused else "end of body"
    if reply.stream and reply.stream.error:
        at = reply.stream.error.at
    return Finding(at, expected + _occasion(seen), f"{reply.gist} (attempt {seen.intent.attempt})")


@rule("errors.no-repeated-failure", when=lambda seen: seen.intent.kind == "valid" and seen.intent.cause != ABANDONED)
def no_repeated_failure(seen: Probe) -> Findings:
    if _keeps_failing(seen):
        yield _repeated_failure(seen, "a whole answer")
    elif seen.reply.failure:
        yield Undecided(f"the gateway gave {seen.reply.failure}")


@rule("errors.no-5xx-on-bad-input", when=lambda seen: seen.intent.kind in ("invalid", "optional"))
def no_5xx_on_bad_input(seen: Probe) -> Findings:
    reply = seen.reply
    if not reply.failure:
        return
    if not _keeps_failing(seen) or reply.status in range(400, 500):
        yield Undecided(f"the gateway gave {reply.failure}")
    elif reply.stream:
        yield _repeated_failure(seen, "a refusal in the 400s, before any stream")
    else:
        yield _repeated_failure(seen, "a refusal in the 400s")


@rule("concurrency.works-after-abandon", when=lambda seen: seen.intent.cause == ABANDONED)
def works_after_abandon(seen: Probe) -> Findings:
    if seen.reply.failure and seen.intent.confirming:
        yield _repeated_failure(seen, "an answer")
    elif seen.reply.failure:
        yield Undecided(f"the gateway gave {seen.reply.failure}")


@rule("concurrency.holds-under-load", when=lambda seen: seen.context.read(PassedAlone))
def holds_under_load(seen: Probe) -> Findings:
    trial = seen.context.read(PassedAlone)
    if trial and seen.reply.failure and seen.reply.status not in UNAVAILABLE:
        expected = f"an answer, or a 429 or 503, with {trial.at_once} requests in flight"
        history = f"{trial.failures} more failed under that load, and none of {trial.passes} alone"
        yield Finding("status", expected, f"{seen.reply.gist}; {history}")
