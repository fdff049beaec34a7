"""Both sides of a scripted exchange, and how a comparison of them is declared."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct

from wireproof.conversation import Part, Prompt, Reasoning
from wireproof.protocols.base import WireProtocol
from wireproof.reply import Reply
from wireproof.rules.registry import Finding, Findings, Group, rule, view
from wireproof.rules.views import Evidence, Probe
from wireproof.wire.exchange import Intent

UPSTREAM = "upstream"
AROUND = 40  # characters shown on each side of a difference


class Relayed(Evidence):
    """A scripted exchange, with what the upstream last received and sent."""

    intent: Intent
    upstream: Reply

    @property
    def is_translated(self) -> bool:
        return self.upstream.protocol is not self.reply.protocol

    @property
    def is_meant_to_fail(self) -> bool:
        return self.intent.context.fails


@view()
def relayed(seen: Probe) -> Relayed | None:
    sides = seen.reply.exchange.upstream
    return Relayed(seen.reply, seen.contract, seen.intent, Reply(sides[-1])) if sides else None


class Check(Struct, frozen=True):
    """Whether one thing came through. `subject` is its row in the table of what survives."""

    subject: str
    loss: Finding | None = None


Checks = Iterator[Check]
Comparison = Callable[[Relayed], Checks]
COMPARISONS: dict[str, Comparison] = {}  # by rule


def comparison(name: str, *, after: Iterable[str | Group] = ()) -> Callable[[Comparison], Comparison]:
    """Register a rule that is made of checks. It applies to an exchange for which it has any."""

    def register(compare: Comparison) -> Comparison:
        @rule(name, when=lambda seen: next(compare(seen), None), after=after)
        def losses(seen: Relayed) -> Findings:
            return (check.loss for check in compare(seen) if check.loss)

        COMPARISONS[name] = compare
        return compare

    return register


def across(at: str, other_at: str, expected: str, actual: str) -> Finding:
    """A finding at `at` on the client's side, and at `other_at` on the upstream's.

    What the gateway wrote comes first: the upstream's request, or the client's answer.
    """
    if at.startswith("request"):
        return Finding(f"{UPSTREAM} {other_at}", expected, actual, at, UPSTREAM)
    return Finding(at, expected, actual, other_at, UPSTREAM)


def field_for(protocol: WireProtocol, **option: Any) -> str:
    """The place in a request where this protocol keeps a neutral option."""
    plain = protocol.write_request(Prompt(messages=[]))
    written = protocol.write_request(Prompt(messages=[], **option))
    names = [name for name in written if written[name] != plain.get(name)]
    return f"request /{names[-1]}" if names else "request"


def history_of(reply: Reply, holding: str = "") -> str:
    """The place of a request's messages, or of the first string in it that ends as this text does."""
    ending = holding[-AROUND:]
    pointers = (pointer for pointer, text in _strings(reply.sent, "") if ending and ending in text)
    return "request " + next(pointers, f"/{reply.protocol.history_field}")


def _strings(node: Any, pointer: str) -> Iterator[tuple[str, str]]:
    if type(node) is str:
        yield pointer, node
    elif type(node) in (list, dict):
        for key, value in node.items() if type(node) is dict else enumerate(node):
            if key != "tools":
                yield from _strings(value, f"{pointer}/{key}")


def parts_of(prompt: Prompt) -> list[Part]:
    return [part for message in prompt.messages for part in message.parts]


def signatures_in_answer(reply: Reply) -> list[str]:
    """The signatures that a client would send back with this answer's reasoning."""
    if not reply.answer:
        return []
    protocol = reply.protocol
    turn = protocol.read_request({protocol.history_field: protocol.write_follow_up(reply.answer, [])})
    return [part.signature for part in parts_of(turn) if isinstance(part, Reasoning) and part.signature]


def around_difference(due: str, got: str) -> tuple[str, str]:
    """Both texts, cut down to where they first differ."""
    pairs = zip(due, got, strict=False)
    first = next((at for at, (one, other) in enumerate(pairs) if one != other), min(len(due), len(got)))
    start = max(first - AROUND, 0)
    lead = "…" if start else ""
    return lead + due[start : first + AROUND], lead + got[start : first + AROUND]
