"""When a scripted answer is one that the client protocol's own rules cannot fairly judge."""

from msgspec import Struct

from wireproof import protocols
from wireproof.reply import Reply


class Scripted(Struct, frozen=True, omit_defaults=True):
    """What a case knows of its request and of the upstream's answer."""

    subject: str = ""  # what the request adds to a plain one, so that a refusal is of that
    is_out_of_bounds: bool = False  # it has no usage, or may run past the client's cap or stops
    is_irregular: bool = False  # it has a form that a gateway may pass on unchanged, but must not write itself
    has_several_blocks: bool = False  # a gateway may put white space between them
    issued_signatures: tuple[str, ...] = ()  # that the upstream gave in the turn which this request sends back


class InRelayRun(Struct, frozen=True):
    """It marks every request of a run with the scripted upstream, scripted or not."""


def may_be_translated(reply: Reply) -> bool:
    """Whether the answer is known to come from an upstream, whose protocol may not say all that the client's does."""
    return reply.intent is not None and reply.intent.context.read(InRelayRun) is not None


def scripted(reply: Reply) -> Scripted:
    return (reply.intent and reply.intent.context.read(Scripted)) or Scripted()


def is_for_relay_rules_only(reply: Reply) -> bool:
    """Whether the upstream was scripted so that only a comparison of both sides says if a 200 is honest."""
    if not reply.intent or reply.intent.kind != "scripted" or reply.refused:
        return False
    script, sides = scripted(reply), reply.exchange.upstream
    is_passed_on = bool(sides) and protocols.identify(sides[-1]) is reply.protocol
    return reply.intent.context.fails or script.is_out_of_bounds or (script.is_irregular and is_passed_on)
