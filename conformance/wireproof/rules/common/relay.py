"""What only both ends can show: that the gateway relays faithfully, promptly and honestly."""

import re
from collections.abc import Callable
from typing import Any

from wireproof.protocols.chat.response import ChatAnswer
from wireproof.redaction.credentials import key_of
from wireproof.redaction.masking import MASK
from wireproof.reply import Reply
from wireproof.rules.registry import Finding, Findings, Undecided, rule, view
from wireproof.rules.views import Evidence, Probe
from wireproof.wire.exchange import Intent, Json
from wireproof.wire.values import as_dict, as_int, as_list, parse_json, preview

_FORWARDED = ("temperature", "top_p", "stop", "tools", "tool_choice", "parallel_tool_calls")
OPTIONS = {"seed": 7, "presence_penalty": 0.5, "frequency_penalty": -0.5}  # which a gateway may refuse
_BROKEN = ("stream.frames-are-json", "stream.utf8", "stream.done", "body.json", "response.media-type")


class Relayed(Evidence):
    """A scripted exchange, with what the upstream last received and sent."""

    intent: Intent
    upstream: Reply


@view()
def relayed(seen: Probe) -> Relayed | None:
    sides = seen.reply.exchange.upstream
    return Relayed(seen.reply, seen.contract, seen.intent, Reply(sides[-1])) if sides else None


def content_text(message: Json) -> str:
    content = message.get("content")
    parts = [content] if type(content) is str else [as_dict(part).get("text") for part in as_list(content)]
    return "".join(part for part in parts if type(part) is str)


def _script(name: str | tuple[str, ...]) -> Callable[[Relayed], bool]:
    return lambda seen: seen.intent.cause.startswith(name)


def _gist(message: Json) -> list[Any]:
    """A message without its text, and without what a gateway may respell: tool-call ids and images' bytes."""
    functions = [as_dict(as_dict(call).get("function")) for call in as_list(message.get("tool_calls"))]
    calls = [[function.get("name"), parse_json(str(function.get("arguments")))[0]] for function in functions]
    images = [part for part in as_list(message.get("content")) if as_dict(part).get("type") == "image_url"]
    return [message.get("role"), calls, len(images)]


def _carries(got: Json, sent: Json) -> bool:
    """A gateway may join a message's text parts, with white space between them."""
    parts = [content_text({"content": [part]}) for part in as_list(sent.get("content"))] or [content_text(sent)]
    has_text = re.fullmatch(r"\s*".join(map(re.escape, parts)), content_text(got))
    return bool(has_text) and _gist(got) == _gist(sent)


def _messages(fields: Json) -> list[Json]:
    return [as_dict(message) for message in as_list(fields.get("messages"))]


def _cap(fields: Json) -> int | None:
    return as_int(fields.get("max_tokens") or fields.get("max_completion_tokens"))


@rule("relay.request-intact", when=_script(("intact", "awkward")))
def request_intact(seen: Relayed) -> Findings:
    sent, got = seen.reply.options.native, seen.upstream.options.native
    due = _messages(sent)
    # A gateway may add a system prompt of its own.
    arrived = [one for one in _messages(got) if one.get("role") != "system" or any(_carries(one, own) for own in due)]
    if len(arrived) != len(due) or not all(map(_carries, arrived, due)):
        missing = next((own for own in due if not any(_carries(one, own) for one in arrived)), None)
        changed = [one for one in arrived if not any(_carries(one, own) for own in due)]
        yield Finding("upstream request /messages", preview(missing or due), preview(changed or arrived))
    elif not _results_answer_calls(got):
        yield Finding("upstream request /messages", "each tool result with its call's id", "an id that no call has")
    for name in _FORWARDED:
        # A gateway may fill in defaults, but a stop of its own cuts answers short.
        if (name in sent or (name == "stop" and got.get(name))) and sent.get(name) != got.get(name):
            yield Finding(f"upstream request /{name}", preview(sent.get(name)), preview(got.get(name)))
    if _cap(sent) != _cap(got):
        yield Finding("upstream request /max_tokens", str(_cap(sent)), preview(_cap(got)))


def _results_answer_calls(fields: Json) -> bool:
    messages = _messages(fields)
    ids = [as_dict(call).get("id") for message in messages for call in as_list(message.get("tool_calls"))]
    return all(message.get("tool_call_id") in ids for message in messages if message.get("role") == "tool")


@rule("relay.options-forwarded", when=lambda seen: seen.reply.options.native.keys() & OPTIONS)
def options_forwarded(seen: Relayed) -> Findings:
    sent, got = seen.reply.options.native, seen.upstream.options.native
    for name in [name for name in OPTIONS if name in sent and sent[name] != got.get(name)]:
        yield Finding(f"upstream request /{name}", f"{preview(sent[name])}, or a refusal", preview(got.get(name)))


@rule("relay.cap-clamped", when=_script("clamp"))
def cap_clamped(seen: Relayed) -> Findings:
    ceiling = seen.intent.context.ceiling or (seen.reply.options.cap or 1) - 1
    if (forwarded := _cap(seen.upstream.options.native) or 0) > ceiling:
        yield Finding("upstream request /max_tokens", f"at most {ceiling}", str(forwarded))


@rule("relay.metadata-withheld", when=lambda seen: seen.reply.options.native.get("metadata"))
def metadata_withheld(seen: Relayed) -> Findings:
    forwarded = repr(seen.upstream.exchange.request)
    for value in seen.reply.options.native["metadata"].values():
        if value in forwarded:
            yield Finding("upstream request", "no trace of the metadata", preview(value))


@rule("relay.caller-key-withheld", when=lambda seen: key_of(seen.reply.exchange.request))
def caller_key_withheld(seen: Relayed) -> Findings:
    if seen.upstream.exchange.leaks:
        yield Finding("upstream request", "the gateway's own credential", f"the caller's key, shown here as {MASK}")


@rule("relay.credential-hidden", when=_script(("status-", "error-event")))
def credential_hidden(seen: Relayed) -> Findings:
    for leak in seen.reply.exchange.leaks:
        if leak.secret == "upstream key":
            yield Finding(leak.at, "no trace of the upstream credential", f"the credential, shown here as {MASK}")
    if MASK.encode() not in seen.upstream.body:
        yield Undecided("the gateway sent the upstream no credential of its own, or one too short to trace")


def _answer(reply: Reply) -> Json:
    calls = [[call.name, parse_json(call.arguments)[0] or call.arguments] for call in reply.calls]
    return {
        "content": reply.text,
        "tool calls": calls,
        "finish": reply.choices[0].native_finish if reply.choices else None,
    }


def _should_succeed(seen: Relayed) -> bool:
    return not seen.intent.context.fails and seen.intent.cause != "disconnect"


@rule("relay.answer-intact", when=_should_succeed, after=_BROKEN)
def answer_intact(seen: Relayed) -> Findings:
    reply, upstream = seen.reply, seen.upstream
    if reply.status == 429 or reply.exchange.ending == "timeout":
        yield Undecided(f"the gateway gave {reply.failure}")
    elif not reply.ok:
        yield Finding("status", f"the upstream's answer to {seen.intent.cause}", reply.failure or str(reply.status))
    else:
        got = _answer(reply)
        for name, due in _answer(upstream).items():
            if got[name] != due:
                yield Finding("body", f"{name} {preview(due)}", preview(got[name]))
        for name in ("input", "output"):
            counted, due = getattr(reply.usage, name, None), getattr(upstream.usage, name, None)
            if counted not in (None, due):
                yield Finding("body", f"{due} {name} tokens, as the upstream counted", str(counted))


@rule(
    "relay.reasoning-intact",
    when=lambda seen: seen.reply.choices and seen.upstream.choices and seen.upstream.choices[0].reasoning,
    after=(*_BROKEN, "relay.answer-intact"),
)
def reasoning_intact(seen: Relayed) -> Findings:
    answer = seen.reply.answer
    assert isinstance(answer, ChatAnswer)
    pieces = answer.choices[0].deltas
    returned = "".join(text for piece in pieces if type(text := piece.message.get("reasoning")) is str)
    if returned != (due := seen.upstream.choices[0].reasoning):
        yield Finding(pieces[0].within("/reasoning"), preview(due), preview(returned))


@rule("relay.frames-as-they-come", when=_script("paced"), after=(*_BROKEN, "relay.answer-intact"))
def frames_as_they_come(seen: Relayed) -> Findings:
    sent, got = seen.upstream.text_arrivals(), seen.reply.text_arrivals()
    if not (sent and got):
        yield Undecided("one side did not stream")
    elif (spread := got[-1] - got[0]) < (due := sent[-1] - sent[0]) / 2:
        yield Finding("body", f"frames over about {due:.1f} s, as the upstream sent them", f"within {spread:.2f} s")


@rule("relay.failure-visible", when=lambda seen: seen.intent.context.fails)
def failure_visible(seen: Relayed) -> Findings:
    reply = seen.reply
    began = seen.upstream.stream and seen.upstream.text
    if reply.exchange.ending == "timeout":
        yield Finding("end of body", f"an error for the upstream's {seen.intent.cause}", reply.failure)
    elif not (reply.refused or (reply.stream and reply.stream.error) or (began and reply.exchange.ending == "cut")):
        finish = reply.choices[0].native_finish if reply.choices else None
        actual = reply.failure or f"status {reply.status} and no error" + (
            f", finishing with {finish}" if finish else ""
        )
        yield Finding("end of body", f"an error for the upstream's {seen.intent.cause}", actual)


@rule("relay.disconnect-passed-on", when=_script("disconnect"))
def disconnect_passed_on(seen: Relayed) -> Findings:
    ours, theirs = seen.reply.exchange.timing, seen.upstream.exchange.timing
    left = theirs.started + theirs.ended - ours.started - ours.ended if ours and theirs else 0
    if seen.reply.exchange.ending != "abandoned" or (seen.upstream.whole and left < 1.5):
        yield Undecided("no frame arrived until the upstream had almost finished")
    elif seen.upstream.whole:
        yield Finding("upstream request", "closed when the client hung up", "the gateway read on to the end")
