"""Stored responses. A server may refuse to keep state, but may not pretend to keep it."""

from msgspec import Struct

from wireproof.rules.registry import Finding, Findings, Undecided, rule
from wireproof.rules.views import Probe
from wireproof.wire.values import preview


class Continued(Struct):
    """The request continues a response, and so has that response's input and more."""

    input_tokens: int


class Fetched(Struct):
    """The request fetches a response that the gateway has stored."""

    id: str
    text: str  # empty if its last form had none


@rule("state.previous-used", when=lambda seen: seen.context.read(Continued), protocol="responses")
def previous_is_used(seen: Probe) -> Findings:
    reply, earlier = seen.reply, seen.context.read(Continued)
    assert earlier
    if reply.failure:
        yield Undecided(f"the gateway gave {reply.failure}")
    elif reply.refused:
        return
    elif not (reply.usage and reply.input_tokens and earlier.input_tokens):
        yield Undecided("the input was not counted")
    elif reply.input_tokens <= earlier.input_tokens:
        expected = f"more than the {earlier.input_tokens} input tokens of the previous response, or a refusal"
        yield Finding(reply.usage.at(reply.usage.pointers.input), expected, str(reply.input_tokens))


@rule("state.fetched", when=lambda seen: seen.context.read(Fetched), protocol="responses")
def stored_can_be_fetched(seen: Probe) -> Findings:
    reply, stored = seen.reply, seen.context.read(Fetched)
    assert stored
    if reply.failure:
        yield Undecided(f"the gateway gave {reply.failure}")
    elif not reply.answer:
        yield Finding("status", "200 with the stored response", reply.gist)
    elif reply.answer.id != stored.id:
        yield Finding("/id", preview(stored.id), preview(reply.answer.id))
    elif stored.text and reply.text != stored.text:
        yield Finding("/output", f"the text {preview(stored.text)}, as it was answered", preview(reply.text))
