"""Whether each of our requests got the answer due to it. The profile's `answers` table says which."""

from wireproof.reply import DENIED
from wireproof.rules.registry import Finding, Findings, Rule, Undecided, rule
from wireproof.rules.views import Probe
from wireproof.wire.values import preview

ABANDONED = "after-abandon"


def answer_rule(name: str) -> Rule:
    """The rule for one entry of `answers`. A vendor's profile can add entries, and so rules."""
    return Rule(name, Probe, _answered, lambda probe: probe.answer_rule == name, frozenset({"errors.code-status"}))


def _answered(probe: Probe) -> Findings:
    reply, due = probe.reply, probe.contract.profile.answers[probe.answer_rule or ""]
    wanted = f"{' or '.join(due.status)} {due.code}".strip() + _occasion(probe)
    # A 401 or 403 is the answer to an invalid request only once the control has shown that the key still works.
    is_denied = probe.intent.kind == "invalid" and reply.status in DENIED and _keeps_failing(probe)
    if probe.intent.kind == "scripted" and not reply.refused:
        yield Undecided("the failure was not reported by a status")
    elif reply.status is None or (reply.failure and probe.intent.kind != "scripted" and not is_denied):
        yield Undecided(f"the gateway gave {reply.failure}")
    elif reply.code in due.unless:
        yield Undecided(f"the request was refused for another reason, {reply.code}")
    elif not due.allows(reply.status):
        yield Finding("status", wanted, reply.gist)
    elif due.code and reply.error and reply.error.get("code", "") == reply.code != due.code:
        yield Finding("/error/code", wanted, preview(reply.code) if reply.code else "it is missing")


def _occasion(probe: Probe) -> str:
    return f" ({probe.intent.kind} request: {probe.intent.cause})"


def _keeps_failing(probe: Probe) -> bool:
    """Whether the gateway kept failing on this request alone. A 429 or our own deadline proves nothing."""
    reply = probe.reply
    failed = reply.failure and reply.status != 429 and not reply.timed_out
    return bool(probe.intent.confirming and failed and not reply.is_out_of_reach)


def _repeated(probe: Probe, expected: str) -> Finding:
    reply = probe.reply
    at = "status" if reply.refused else "end of body"
    if reply.stream and reply.stream.error:
        at = reply.stream.error.at
    return Finding(at, expected + _occasion(probe), f"{reply.gist} (attempt {probe.intent.attempt})")


@rule("errors.no-repeated-failure", when=lambda probe: probe.intent.kind == "valid" and probe.intent.cause != ABANDONED)
def no_repeated_failure(probe: Probe) -> Findings:
    if _keeps_failing(probe):
        yield _repeated(probe, "a whole answer")
    elif probe.reply.failure:
        yield Undecided(f"the gateway gave {probe.reply.failure}")


@rule("errors.no-5xx-on-bad-input", when=lambda probe: probe.intent.kind in ("invalid", "optional"))
def no_5xx_on_bad_input(probe: Probe) -> Findings:
    if _keeps_failing(probe) and not probe.reply.stream and (probe.reply.status or 500) // 100 != 4:
        yield _repeated(probe, "a refusal in the 400s")
    elif _keeps_failing(probe) and probe.reply.stream:
        yield _repeated(probe, "a refusal in the 400s, before any stream")
    elif probe.reply.failure:
        yield Undecided(f"the gateway gave {probe.reply.failure}")


@rule("concurrency.works-after-abandon", when=lambda probe: probe.intent.cause == ABANDONED)
def works_after_abandon(probe: Probe) -> Findings:
    if probe.reply.failure and probe.intent.confirming:
        yield _repeated(probe, "an answer")
    elif probe.reply.failure:
        yield Undecided(f"the gateway gave {probe.reply.failure}")
