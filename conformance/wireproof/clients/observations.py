"""What an exchange shows that matters to a client and breaks no rule. Observations never change a verdict.

There are three sorts: the kind of answer, legal oddities in it, and which traits of a request were taken or refused.
A trait is a field of the request, a type of tool, or the whole of a request that imitates a client.
"""

import re
from functools import cache, lru_cache

from wireproof.clients.measurements import heading_for
from wireproof.clients.oddities import oddities
from wireproof.reply import UNAVAILABLE, Reply
from wireproof.rules.common.answers import Excused
from wireproof.wire.exchange import Intent
from wireproof.wire.values import as_dict, as_text

PLAIN, STREAMED, STREAMED_CALL = "plain text", "streamed text", "a streamed tool call"
TOOK = "took "  # before a trait, as are the next two
BLAMED = "blamed "  # a refusal names it
REFUSED = "refused "  # it was in one of our own requests, and the refusal names no trait
IMITATION = "like."  # before a client's id, this makes the id of the case that imitates it
DRAWN = "generated."  # begins the ids of cases whose requests vary so much that a refusal points at no trait
REFUSES_A_TRAIT = (400, 422, 500, 501)  # a status that passes is followed by an answer, which clears the trait
LONGEST_REFUSAL = 2000  # bytes that are searched for a trait's name
_TOOL_TYPE = "tools of the type "
_TOOLS_WITHOUT_EFFORT = "tools at the model's default reasoning effort"


def observe(reply: Reply) -> tuple[str, ...]:
    intent = reply.intent
    if intent and (intent.kind == "invalid" or intent.other_model):
        return ()
    if reply.refused:
        return _of_refusal(reply)
    if not reply.choices or reply.failure:
        return ()
    taken = _taken(reply.protocol.name, _traits(reply), intent is not None)
    if not reply.whole:
        return taken
    if intent and intent.kind == "scripted":  # the script chose the answer's form, and the gateway may keep it
        return _kind_of_answer(reply) + taken
    return _kind_of_answer(reply) + taken + oddities(reply)


def _kind_of_answer(reply: Reply) -> tuple[str, ...]:
    choice = reply.choices[0]
    has_text = bool(choice.text or choice.reasoning)
    if not reply.stream:
        return (PLAIN,) if has_text else ()
    if choice.calls:
        return (STREAMED, STREAMED_CALL) if has_text else (STREAMED_CALL,)
    return (STREAMED,) if has_text else ()


def traits_of_body(reply: Reply) -> tuple[str, ...]:
    sent = reply.options.native
    tools = sent.get("tools")
    if not (tools and type(tools) is list):
        return tuple(sent)
    traits = (*sent, _TOOLS_WITHOUT_EFFORT) if reply.options.effort is None else tuple(sent)
    if len(tools) == len(reply.options.tools):  # they are all functions
        return traits
    kinds = {as_text(as_dict(tool).get("type")) for tool in tools} - {"", "function"}
    return (*traits, *(_TOOL_TYPE + kind for kind in sorted(kinds)))


def _traits(reply: Reply) -> tuple[str, ...]:
    if reply.intent and _is_imitation(reply.intent):
        return (*traits_of_body(reply), reply.intent.cause)
    return traits_of_body(reply)


def _is_imitation(intent: Intent) -> bool:
    return intent.case.startswith(IMITATION)


@cache
def _sent_by_clients(protocol: str) -> frozenset[str]:
    return frozenset(trait for traits in heading_for(protocol).sends.values() for trait in traits)


def _worth_noting(protocol: str, traits: tuple[str, ...], is_ours: bool) -> list[str]:
    """Recordings can hold any number of names, so of theirs only those that a client sends are kept."""
    return sorted(trait for trait in traits if is_ours or trait in _sent_by_clients(protocol))


@lru_cache(maxsize=1024)
def _taken(protocol: str, traits: tuple[str, ...], is_ours: bool) -> tuple[str, ...]:
    return tuple(TOOK + trait for trait in _worth_noting(protocol, traits, is_ours))


def _of_refusal(reply: Reply) -> tuple[str, ...]:
    intent = reply.intent
    if intent and intent.kind == "scripted":
        return ()
    if intent and _is_imitation(intent) and reply.status not in UNAVAILABLE and not intent.context.read(Excused):
        return (BLAMED + intent.cause,)
    if reply.status not in REFUSES_A_TRAIT:
        return ()
    traits = _worth_noting(reply.protocol.name, traits_of_body(reply), intent is not None)
    if _TOOLS_WITHOUT_EFFORT in traits:
        traits.remove(_TOOLS_WITHOUT_EFFORT)
        if _is_named("tools", reply) and b"effort" in reply.body[:LONGEST_REFUSAL]:
            return (BLAMED + _TOOLS_WITHOUT_EFFORT,)
    if named := [trait for trait in traits if _is_named(trait, reply)]:
        return tuple(BLAMED + trait for trait in named)
    if intent and not intent.case.startswith(DRAWN):
        return tuple(REFUSED + trait for trait in traits)
    return ()


def _is_named(trait: str, reply: Reply) -> bool:
    """`model` and `input` are also plain words, so a refusal that says one of them may be about anything."""
    name = trait.removeprefix(_TOOL_TYPE)
    if name in ("model", "stream", reply.protocol.history_field):
        return False
    words = reply.body[:LONGEST_REFUSAL].decode(errors="replace")
    return re.search(rf"\b{re.escape(name)}\b", words) is not None
