"""What rules look at. An exchange offers a view only when it holds the evidence for it."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from wireproof.chat import Ask, ChatStream, Choice, Completion, ToolCall, as_dict, place
from wireproof.contract import Contract
from wireproof.contract.document import CHAT, EMBEDDINGS, MODELS, Documented, Operation
from wireproof.exchange import Intent, Json
from wireproof.receipt import Wellspring
from wireproof.reply import Reply
from wireproof.rules.registry import Finding

_SUBJECTS: dict[str, Callable[[Completion], object]] = {
    "usage": lambda completion: completion.usage,
    "wellspring": lambda completion: completion.receipt,
    "tools": lambda completion: completion.choices and completion.choices[0].calls,
}


class Traffic(Struct, gc=False):
    """Any exchange."""

    reply: Reply
    contract: Contract


class Probe(Traffic):
    """A request of our own, so we know which answer is due."""

    intent: Intent
    answer_rule: str | None


class Head(Traffic):
    """A status line and headers, on an operation that the document describes."""

    operation: Operation
    documented: Documented | None


class Metered(Traffic):
    """The headers of a chat completion."""

    documented: Documented | None


class Refusal(Traffic):
    """A whole response with a status of 400 or more."""

    documented: Documented | None


class Body(Traffic):
    """A whole, successful response that should be JSON."""


class Stream(Traffic):
    """A chat stream that ran to its end with no error event."""

    stream: ChatStream
    completion: Completion


class Shape(Traffic):
    """A body's or a stream's schema violations, by subject, so that one defect meets one rule."""

    violations: dict[str, list[Finding]]

    def concerns(self, subject: str) -> bool:
        """Whether a completion holds that subject, rightly or wrongly."""
        completion = self.reply.completion
        return completion is not None and (subject in self.violations or bool(_SUBJECTS[subject](completion)))

    def unclaimed(self) -> Iterator[Finding]:
        """The violations that no subject's own rule reports."""
        for subject, findings in self.violations.items():
            if not (self.reply.completion and f"{subject}.schema" in self.contract.rules):
                yield from findings


class Chat(Traffic):
    """A whole completion, streamed or not."""

    ask: Ask
    completion: Completion
    choices: list[Choice]


class Streamed(Chat):
    """A whole completion that was streamed, and has a choice."""


class Probed(Chat):
    """A whole completion, with a choice, for a request of our own."""

    intent: Intent


class Usage(Traffic):
    """Token counts that are all integers."""

    counts: Json
    prompt: int
    completion: int
    total: int

    def at(self, name: str) -> str:
        return place(self.reply.completion.usage_frame if self.reply.completion else 0, f"/usage/{name}")


class Calls(Traffic):
    """The tool calls of a completion, each with the choice that made it."""

    calls: list[tuple[Choice, ToolCall]]


class Receipt(Traffic):
    """A `wellspring` block that fits its schema."""

    block: Wellspring
    frame: int

    def at(self, pointer: str) -> str:
        return place(self.frame, f"/wellspring/{pointer}")


class Listing(Traffic):
    """The entries of a model list or of an embeddings response."""

    operation: str
    entries: list[Json]


class Relayed(Traffic):
    """A scripted exchange, with what the upstream last received and sent."""

    intent: Intent
    upstream: Reply


ORDER = (
    *(Traffic, Refusal, Probe, Head, Metered, Body, Stream, Shape),
    *(Calls, Streamed, Chat, Probed, Usage, Receipt, Listing, Relayed),
)


def views_of(reply: Reply, contract: Contract, operation: Operation | None) -> Iterator[Traffic]:
    """Every view that this exchange offers, in ORDER: a rule can only come `after` an earlier one."""
    intent, status = reply.intent, reply.status
    documented = operation.response(status or (400 if reply.refused else 200)) if operation else None
    # When the upstream was scripted to fail, the relay rules alone say whether a 200 is honest.
    described = operation and not (intent and intent.known.get("fails") and not reply.refused)
    yield Traffic(reply, contract)
    if described and reply.refused and reply.whole:
        yield Refusal(reply, contract, documented)
    if intent:
        yield Probe(reply, contract, intent, contract.answer_rule(intent.kind, intent.cause))
    if operation and described:
        if status:
            yield Head(reply, contract, operation, documented)
        if reply.ok and reply.headers and operation.name == CHAT:
            yield Metered(reply, contract, documented)
        if reply.whole and not (reply.refused or reply.failure) and (status or 200) < 300:
            yield from _views_of_success(reply, contract, operation, documented)
    if intent and reply.exchange.upstream:
        yield Relayed(reply, contract, intent, Reply(reply.exchange.upstream[-1]))


def _views_of_success(
    reply: Reply, contract: Contract, operation: Operation, documented: Documented | None
) -> Iterator[Traffic]:
    completion, violations = reply.completion, {}
    if reply.stream and completion and operation.name == CHAT:
        yield Stream(reply, contract, reply.stream, completion)
        if reply.stream.chunks:
            violations = _chunk_violations(reply.stream, contract)
            yield Shape(reply, contract, violations)
    elif documented and documented.json and (operation.name in (CHAT, MODELS, EMBEDDINGS) or "json" in reply.media):
        yield Body(reply, contract)
        if reply.stream or reply.malformed or as_dict(reply.json).get("error"):
            return
        for found in documented.json.violations(reply.json):
            _file(violations, 0, found.pointer, found.expected, found.actual)
        yield Shape(reply, contract, violations)
    if operation.name in (MODELS, EMBEDDINGS) and type(data := as_dict(reply.json).get("data")) is list:
        if not violations:
            yield Listing(reply, contract, operation.name, [as_dict(entry) for entry in data])
    elif completion and operation.name == CHAT:
        if calls := [(choice, call) for choice in completion.choices for call in choice.calls]:
            yield Calls(reply, contract, calls)
        chat = reply, contract, reply.ask, completion, completion.choices
        if reply.stream and completion.choices:
            yield Streamed(*chat)
        yield Chat(*chat)
        if reply.intent and completion.choices:
            yield Probed(*chat, reply.intent)
        if usage := completion.usage:
            prompt, output = usage.get("prompt_tokens"), usage.get("completion_tokens")
            if type(prompt) is int and type(output) is int and type(total := usage.get("total_tokens")) is int:
                yield Usage(reply, contract, usage, prompt, output, total)
        if reply.receipt and "wellspring" not in violations:
            yield Receipt(reply, contract, reply.receipt, completion.receipt_frame)


def _chunk_violations(stream: ChatStream, contract: Contract) -> dict[str, list[Finding]]:
    violations: dict[str, list[Finding]] = {}
    accepts = contract.chunk.accepts
    invalid = [frame for frame in stream.chunks if not accepts(frame.value)]
    seen = set()
    for frame in invalid[:20] + invalid[20:][-5:]:  # one defect usually repeats in every frame
        for found in contract.chunk.violations(frame.value):
            if found.pointer not in seen:
                seen.add(found.pointer)
                _file(violations, frame.number, found.pointer, found.expected, found.actual)
    return violations


def _file(violations: dict[str, list[Finding]], frame: int, pointer: str, expected: str, actual: str) -> None:
    subject = "tools" if "/tool_calls" in pointer else pointer[1:].partition("/")[0]
    violations.setdefault(subject if subject in _SUBJECTS else "", []).append(
        Finding(place(frame, pointer), expected, actual)
    )
