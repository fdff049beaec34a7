"""What rules look at, in every protocol. An exchange offers a view only when it holds the evidence for it."""

from collections.abc import Sequence

from msgspec import Struct

from wireproof.contract import Contract
from wireproof.contract.document import Documented, Operation
from wireproof.conversation import Answer, Choice, Options, ToolCall, Usage
from wireproof.reply import Reply
from wireproof.rules.registry import Finding, root_view, view
from wireproof.rules.relay.scope import is_for_relay_rules_only
from wireproof.wire.exchange import Context, Intent
from wireproof.wire.frames import Stream, place
from wireproof.wire.values import as_dict

UNCLAIMED = ""
USUAL_SUCCESS, USUAL_REFUSAL = 200, 400  # assumed for a recording without its status
FIRST_REDIRECT = 300
FIRST_FRAMES, LAST_FRAMES = 20, 5  # of those that miss the schema, since one defect usually repeats in every frame


class Evidence(Struct, gc=False):
    """What every view holds."""

    reply: Reply
    contract: Contract


class Traffic(Evidence):
    """Any exchange, with what the document says of its operation and status."""

    operation: Operation | None
    documented: Documented | None

    @classmethod
    def of(cls, reply: Reply, contract: Contract, operation: Operation | None) -> "Traffic":
        intent = reply.intent
        if contract.depends_on_model:
            contract = contract.for_model(_model_of(reply))
        if not operation or (intent and is_for_relay_rules_only(reply)):
            return cls(reply, contract, None, None)
        assumed = USUAL_REFUSAL if reply.refused else USUAL_SUCCESS
        return cls(reply, contract, operation, operation.response(reply.status or assumed))


root_view(Traffic)


def _model_of(reply: Reply) -> str:
    """The model under test, or else the one that was asked for, or else the one that answered."""
    if reply.intent:
        return reply.intent.model
    return reply.model or (reply.answer.model if reply.answer else "")


class Probe(Evidence):
    """A request of our own, so we know which answer is due."""

    intent: Intent
    context: Context
    answer_rule: str | None


@view()
def probe(seen: Traffic) -> Probe | None:
    if not (intent := seen.reply.intent):
        return None
    answer_rule = seen.contract.answer_rule(intent.kind, intent.cause)
    return Probe(seen.reply, seen.contract, intent, intent.context, answer_rule)


class Head(Evidence):
    """A status line and headers, on an operation that the document describes."""

    operation: Operation
    documented: Documented | None


@view()
def head(seen: Traffic) -> Head | None:
    if not (seen.operation and seen.reply.status):
        return None
    return Head(seen.reply, seen.contract, seen.operation, seen.documented)


class Refusal(Evidence):
    """A whole response with a status of 400 or more."""

    documented: Documented | None


@view()
def refusal(seen: Traffic) -> Refusal | None:
    if not (seen.reply.refused and seen.reply.whole and seen.operation):
        return None
    return Refusal(seen.reply, seen.contract, seen.documented)


class Success(Evidence):
    """A whole, successful response to any operation that the document describes."""

    operation: Operation
    documented: Documented | None


@view()
def success(seen: Traffic) -> Success | None:
    reply = seen.reply
    if not (seen.operation and reply.whole):
        return None
    if reply.refused or reply.failure or (reply.status or USUAL_SUCCESS) >= FIRST_REDIRECT:
        return None
    return Success(reply, seen.contract, seen.operation, seen.documented)


class JsonBody(Evidence):
    """A whole, successful response that should be JSON."""


def _is_streamed_answer(seen: Success) -> bool:
    return seen.reply.stream is not None and seen.operation is seen.contract.generation


def _should_be_json(seen: Success) -> bool:
    if _is_streamed_answer(seen) or not (seen.documented and seen.documented.json):
        return False
    return "json" in seen.reply.media or seen.operation.name in seen.contract.protocol_operations


@view()
def json_body(seen: Success) -> JsonBody | None:
    return JsonBody(seen.reply, seen.contract) if _should_be_json(seen) else None


class WholeStream(Evidence):
    """A streamed answer that ran to the end of its body with no error event."""

    stream: Stream
    answer: Answer


@view()
def whole_stream(seen: Success) -> WholeStream | None:
    reply = seen.reply
    if not (reply.stream and reply.answer and _is_streamed_answer(seen)):
        return None
    return WholeStream(reply, seen.contract, reply.stream, reply.answer)


class SchemaCheck(Evidence):
    """A body's or a stream's schema violations, by the rule that claims their place, so one defect meets one rule."""

    operation: Operation
    violations: dict[str, list[Finding]]

    def add(self, frame: int, pointer: str, expected: str, actual: str) -> None:
        claimant = self.contract.claimant(pointer) if self.reply.answer else None
        self.violations.setdefault(claimant or UNCLAIMED, []).append(Finding(place(frame, pointer), expected, actual))

    def claimed_by(self, rule: str) -> list[Finding]:
        return self.violations.get(rule, [])


@view()
def schema_check(seen: Success) -> SchemaCheck | None:
    reply, documented = seen.reply, seen.documented
    check = SchemaCheck(reply, seen.contract, seen.operation, {})
    if reply.stream:
        if not (reply.stream.events and _is_streamed_answer(seen)):
            return None
        _check_events(reply.stream, check)
        return check
    if reply.malformed or as_dict(reply.json).get("error") or not _should_be_json(seen):
        return None
    if documented and (schema := documented.json_schema_for(reply.media)):
        for found in schema.violations(reply.json):
            check.add(0, found.pointer, found.expected, found.actual)
    return check


def _check_events(stream: Stream, check: SchemaCheck) -> None:
    schema = check.contract.event
    invalid = [frame for frame in stream.events if not schema.accepts(frame.value)]
    reported = set()
    for frame in invalid[:FIRST_FRAMES] + invalid[FIRST_FRAMES:][-LAST_FRAMES:]:
        for found in schema.violations(frame.value):
            if found.pointer not in reported:
                reported.add(found.pointer)
                check.add(frame.number, found.pointer, found.expected, found.actual)


class Answered(Evidence):
    """A whole answer, streamed or not."""

    options: Options
    answer: Answer
    choices: Sequence[Choice]


@view()
def answered(seen: Success) -> Answered | None:
    reply = seen.reply
    if not reply.answer or seen.operation is not seen.contract.generation:
        return None
    if not reply.stream and as_dict(reply.json).get("error"):
        return None
    return Answered(reply, seen.contract, reply.options, reply.answer, reply.choices)


class ProbeAnswer(Answered):
    """A whole answer, with a choice, to a request of our own."""

    intent: Intent
    context: Context


@view()
def probe_answer(seen: Answered) -> ProbeAnswer | None:
    if not ((intent := seen.reply.intent) and seen.choices):
        return None
    return ProbeAnswer(seen.reply, seen.contract, seen.options, seen.answer, seen.choices, intent, intent.context)


class Counts(Evidence):
    """An answer's usage, whose input and output counts are integers."""

    usage: Usage
    input: int
    output: int


@view()
def counts(seen: Answered) -> Counts | None:
    usage = seen.answer.usage
    if usage is None or usage.input is None or usage.output is None:
        return None
    return Counts(seen.reply, seen.contract, usage, usage.input, usage.output)


class Calls(Evidence):
    """The tool calls of an answer, each with the choice that made it."""

    calls: list[tuple[Choice, ToolCall]]


@view()
def calls(seen: Answered) -> Calls | None:
    found = [(choice, call) for choice in seen.choices for call in choice.calls]
    return Calls(seen.reply, seen.contract, found) if found else None
