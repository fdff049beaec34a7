"""Coming down: the client gets the answer that the upstream gave, as it comes."""

import re
from typing import Any

from wireproof.conversation import NO_CAP, Choice, Finish, ToolCall, Usage
from wireproof.protocols.chat.response import ChatAnswer
from wireproof.reply import Reply
from wireproof.rules.registry import Findings, Group, Undecided, rule
from wireproof.rules.relay.scope import scripted
from wireproof.rules.relay.sides import (
    COMPARISONS,
    Check,
    Checks,
    Relayed,
    across,
    around_difference,
    comparison,
    signatures_in_answer,
)
from wireproof.rules.relay.turns import NOTHING
from wireproof.wire.values import parse_json, preview

UNREADABLE = (Group.FRAMING, "stream.done", "body.json", "response.media-type", "relay.request-valid")
AFTER_THE_ANSWER = (*UNREADABLE, "relay.answer-intact")
_CITED_URL = re.compile(rb'"url": ?"([^"]+)"')


def _is_due(seen: Relayed) -> bool:
    """Whether the upstream gave an answer that the client waited for."""
    return not seen.is_meant_to_fail and seen.intent.cause != "disconnect" and not seen.upstream.refused


def _choices(seen: Relayed) -> tuple[Choice, Choice] | None:
    """The client's and the upstream's, if both sides have an answer."""
    if _is_due(seen) and seen.reply.ok and seen.reply.choices and seen.upstream.choices:
        return seen.reply.choices[0], seen.upstream.choices[0]
    return None


def _is_held_up(reply: Reply) -> bool:
    return reply.status == 429 or reply.timed_out


@rule("relay.answer-intact", when=_is_due, after=UNREADABLE)
def answer_intact(seen: Relayed) -> Findings:
    if _is_held_up(seen.reply):
        yield Undecided(f"the gateway gave {seen.reply.failure}")
    yield from (check.loss for check in compare_answers(seen) if check.loss)


def compare_answers(seen: Relayed) -> Checks:
    if not _is_due(seen) or _is_held_up(seen.reply):
        return
    if not (choices := _choices(seen)):
        expected = f"the upstream's answer to {seen.intent.cause}"
        at = "status" if seen.reply.refused else "end of body"
        yield Check("tool calls" if seen.upstream.calls else "text", across(at, "body", expected, seen.reply.gist))
        return
    got, due = choices
    yield _text(seen, got, due)
    if _was_cut_by_gateway(seen):  # it may have hung up, so the rest of the upstream's answer binds no one
        return
    yield from _calls(got, due)
    yield from _finish(got, due)
    yield from _counts(seen.reply.usage, seen.upstream.usage)


COMPARISONS["relay.answer-intact"] = compare_answers


def _up_to_a_stop(seen: Relayed) -> str:
    text = seen.upstream.text
    for stop in seen.reply.options.stops:
        text = text.partition(stop)[0]
    return text


def _was_cut_by_gateway(seen: Relayed) -> bool:
    """Whether the gateway itself applied a stop, or a cap that is below the upstream's minimum."""
    got, due = seen.reply.text, seen.upstream.text
    if got == due:
        return False
    is_cap_raised = (seen.upstream.options.cap or 0) > (seen.reply.options.cap or NO_CAP)
    is_cut_at_cap = is_cap_raised and seen.reply.choices[0].finish == "cap" and due.startswith(got)
    return is_cut_at_cap or got == _up_to_a_stop(seen)


def _text(seen: Relayed, got: Choice, due: Choice) -> Check:
    """A refusal may come back as text, and filtered text as a refusal. Their own rule judges that."""
    is_kept = (
        _was_cut_by_gateway(seen)
        or got.text in (due.text, due.text + due.refusal)
        or (due.finish == "filtered" and got.refusal == due.text)
    )
    if scripted(seen.reply).has_several_blocks:
        is_kept = "".join(got.text.split()) == "".join(due.text.split())
    if is_kept:
        return Check("text")
    expected, actual = around_difference(due.text, got.text)
    return Check("text", across(got.text_at(), due.text_at(), f"the text {preview(expected)}", preview(actual)))


def _meaning(call: ToolCall) -> tuple[str, Any]:
    arguments, malformed = parse_json(call.arguments)
    return call.name, call.arguments if malformed else arguments


def _calls(got: Choice, due: Choice) -> Checks:
    """A call that the cap cut is of no use to a client, so it may be left out or emptied."""
    subject = "parallel calls" if len(due.calls) > 1 else "tool calls"
    whole = due.calls[:-1] if due.finish == "cap" else due.calls
    for position, call in enumerate(whole):
        arrived = got.calls[position] if position < len(got.calls) else None
        if arrived and _meaning(arrived) == _meaning(call):
            yield Check(subject)
            continue
        at, actual = (arrived.arguments_at, preview(_meaning(arrived))) if arrived else ("body", NOTHING)
        yield Check(subject, across(at, call.arguments_at, f"the call {preview(_meaning(call))}", actual))
    for extra in got.calls[len(due.calls) :]:
        yield Check(subject, across(extra.at, "body", f"{len(due.calls)} calls", f"also {preview(_meaning(extra))}"))


def _ending(choice: Choice) -> Finish | None:
    """Chat may say that an answer with calls is finished. Each protocol's own rules say where that is wrong."""
    return "tool_call" if choice.calls and choice.finish == "finished" else choice.finish


def _finish(got: Choice, due: Choice) -> Checks:
    if due.finish in ("finished", "cap", "tool_call") and not due.refusal:
        expected = f"an ending that means the upstream's {preview(due.native_finish)}"
        loss = across(got.finish_at, due.finish_at, expected, preview(got.native_finish))
        yield Check("reason for ending", None if _ending(got) == _ending(due) else loss)


def _counts(got: Usage | None, due: Usage | None) -> Checks:
    if got and due:
        yield from _count(got, due, "input", "token counts", "input tokens, cached ones included")
        yield from _count(got, due, "output", "token counts", "output tokens")


def _count(got: Usage, due: Usage, name: str, subject: str, words: str) -> Checks:
    counted, expected = getattr(got, name), getattr(due, name)
    places = got.at(getattr(got.pointers, name)), due.at(getattr(due.pointers, name))
    if expected is not None:
        loss = across(*places, f"{expected} {words}, as the upstream counted", preview(counted))
        yield Check(subject, None if counted == expected else loss)


@comparison("relay.usage-details", after=AFTER_THE_ANSWER)
def usage_details(seen: Relayed) -> Checks:
    got, due = seen.reply.usage, seen.upstream.usage
    if not _choices(seen) or _was_cut_by_gateway(seen):
        return
    if seen.intent.cause == "no-usage" and not due and seen.reply.protocol.name == "chat":
        yield _absent_usage(got)
    if not (got and due):
        return
    if due.cached:
        yield from _count(got, due, "cached", "cached tokens", "cached tokens")
    if due.reasoning and (seen.reply.protocol.name != "messages" or not seen.is_translated):  # few servers have it
        yield from _count(got, due, "reasoning", "reasoning tokens", "reasoning tokens")


def _absent_usage(got: Usage | None) -> Check:
    """Only Chat can leave usage out. An estimate is as good."""
    if got is None or got.input or got.output:
        return Check("absent usage")
    return Check("absent usage", across(got.at(), "body", "no usage, as the upstream gave none", preview(got.native)))


@comparison("relay.cap-kept", after=[*AFTER_THE_ANSWER, "relay.request-intact"])
def cap_kept(seen: Relayed) -> Checks:
    cap, usage = seen.reply.options.cap, seen.reply.usage
    if seen.intent.cause == "fills-cap" and _choices(seen) and cap:
        words = len(seen.reply.text.split())
        upstream_cap = f"request /{seen.upstream.protocol.cap_field}"
        loss = across(usage.at() if usage else "body", upstream_cap, f"at most {cap} tokens", str(words))
        yield Check("small caps", loss if words > cap else None)


@comparison("relay.reasoning-returned", after=[*AFTER_THE_ANSWER, "relay.reasoning-intact"])
def reasoning_returned(seen: Relayed) -> Checks:
    if not (choices := _choices(seen)):
        return
    got, due = choices
    if due.reasoning:
        is_kept = got.reasoning.split() == due.reasoning.split()
        actual = preview(got.reasoning) if got.reasoning else NOTHING
        loss = across("body", "body", f"the reasoning {preview(due.reasoning)}", actual)
        yield Check("reasoning", None if is_kept else loss)
    if not seen.is_translated:
        for signature in signatures_in_answer(seen.upstream):
            loss = across("body", "body", f"the signature {preview(signature)}", "it is missing or changed")
            yield Check("signatures", None if signature in signatures_in_answer(seen.reply) else loss)


@rule(
    "relay.reasoning-intact",
    when=lambda seen: _choices(seen) and seen.upstream.choices[0].reasoning and seen.intent.cause == "reasoning",
    after=AFTER_THE_ANSWER,
    protocol="chat",
)
def reasoning_intact(seen: Relayed) -> Findings:
    """For a contract that names the field `reasoning`, which is only one of the two in use."""
    answer, due = seen.reply.answer, seen.upstream.choices[0].reasoning
    assert isinstance(answer, ChatAnswer)
    pieces = answer.choices[0].pieces
    returned = "".join(text for piece in pieces if type(text := piece.message.get("reasoning")) is str)
    if returned != due:
        yield across(pieces[0].within("/reasoning"), "body", preview(due), preview(returned))


@comparison("relay.refusal-returned", after=AFTER_THE_ANSWER)
def refusal_returned(seen: Relayed) -> Checks:
    if not (choices := _choices(seen)):
        return
    got, due = choices
    if due.refusal or due.finish == "filtered":
        is_marked = bool(got.refusal) or got.finish == "filtered"
        has_words = due.refusal in got.refusal + got.text
        expected = f"the refusal {preview(due.refusal)}" if due.refusal else f"a filter's {preview(due.native_finish)}"
        actual = f"{preview(got.text)}, ending with {preview(got.native_finish)}"
        loss = across(got.finish_at, due.finish_at, f"{expected}, marked as such", actual)
        yield Check("refusals and filters", None if is_marked and has_words else loss)


@comparison("relay.details-returned", after=AFTER_THE_ANSWER)
def details_returned(seen: Relayed) -> Checks:
    if not (choices := _choices(seen)):
        return
    got, due = choices
    if due.matched_stop and not seen.is_translated:  # only one protocol has a place for it
        loss = across(got.finish_at, due.finish_at, f"the stop {preview(due.matched_stop)}", preview(got.matched_stop))
        yield Check("matched stop", None if got.matched_stop == due.matched_stop else loss)
    if cited := _CITED_URL.search(seen.upstream.body):
        loss = across("body", "body", f"a citation of {preview(cited[1])}", NOTHING)
        yield Check("citations", None if cited[1] in seen.reply.body.replace(b"\\/", b"/") else loss)


@rule("relay.frames-as-they-come", when=lambda seen: seen.intent.cause == "paced", after=AFTER_THE_ANSWER)
def frames_as_they_come(seen: Relayed) -> Findings:
    sent, got = seen.upstream.text_arrivals(), seen.reply.text_arrivals()
    if not (sent and got):
        yield Undecided("one side did not stream")
        return
    spread, due = got[-1] - got[0], sent[-1] - sent[0]
    if spread < due / 2:
        yield across(
            "body", "body", f"frames over about {due:.1f} s, as the upstream sent them", f"within {spread:.2f} s"
        )
