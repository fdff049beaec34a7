"""Faults of the reference gateway as a relay. Each acts on scripted requests, whatever the client's protocol."""

from collections.abc import Callable
from typing import Any

from wireproof.conversation import Image, Message, Part, Reasoning, Text, ToolResult
from wireproof.reference.faults.moves import only, refuse, sent
from wireproof.reference.faults.registry import FAULTS, Change, Fault
from wireproof.reference.turn import Stage, Turn

PROFILES = {"chat": "openai", "responses": "openai", "messages": "anthropic"}


def fault(name: str, trips: str, stage: Stage, apply: Change, pair: str, cases: str, profile: str = "") -> None:
    """`pair` is the client's protocol and the upstream's, on which the fault shows."""
    client, upstream = pair.split()
    FAULTS[name] = Fault(
        name,
        trips,
        stage,
        only(lambda turn: b"wireproof-script:" in (turn.request.body or b""), apply),
        {"ask": lambda turn: setattr(turn.leg, "protocol", upstream)},
        client,
        profile or PROFILES[client],
        "upstream",
        tuple(cases.split()),
    )


def legal(name: str, stage: Stage, apply: Change, pair: str, cases: str) -> None:
    fault(name, "", stage, apply, pair, cases)


def _set(holder: str, **values: Any) -> Change:
    """Set fields of the turn's `prompt`, `leg` or `answer`."""

    def change(turn: Turn) -> None:
        for name, value in values.items():
            setattr(getattr(turn, holder), name, value)

    return change


def _each_part(change: Callable[[Part], Part | None]) -> Change:
    """Replace each part of the prompt, or drop it for None."""

    def apply(turn: Turn) -> None:
        for message in turn.prompt.messages:
            message.parts = [changed for part in message.parts if (changed := change(part))]

    return apply


def _drop_field(name: str) -> Change:
    return lambda turn: turn.leg.body.pop(name, None)


def _upstream_gave(status: int) -> Callable[[Turn], bool]:
    return lambda turn: turn.leg.status == status


def _drop_zero(turn: Turn) -> None:
    turn.prompt.temperature = turn.prompt.temperature or None


def _drop_system(turn: Turn) -> None:
    turn.prompt.messages = [message for message in turn.prompt.messages if message.role != "system"]


def _drop_last_part(turn: Turn) -> None:
    for message in turn.leg.body["messages"]:
        if isinstance(message.get("content"), list) and len(message["content"]) > 1:
            message["content"].pop()


def _drop_definitions(turn: Turn) -> None:
    for tool in turn.prompt.tools:
        (tool.schema or {}).pop("$defs", None)


def _sort_properties(turn: Turn) -> None:
    for tool in turn.prompt.tools:
        if tool.schema:
            tool.schema["properties"] = dict(sorted(tool.schema["properties"].items()))


def _drop_strict(turn: Turn) -> None:
    for tool in turn.prompt.tools:
        tool.strict = None


def _swap_results(turn: Turn) -> None:
    parts = [part for message in turn.prompt.messages for part in message.parts]
    results = [part for part in parts if isinstance(part, ToolResult)]
    if len(results) > 1:
        results[0].call_id, results[1].call_id = results[1].call_id, results[0].call_id


def _join_texts(turn: Turn) -> None:
    for message in turn.prompt.messages:
        if all(isinstance(part, Text) for part in message.parts):
            message.parts = [Text("\n\n".join(Message(message.role, [part]).text for part in message.parts))]


def _add_instruction(turn: Turn) -> None:
    turn.prompt.messages = [Message.of("system", "Be polite."), *turn.prompt.messages]


def _forward_metadata(turn: Turn) -> None:
    turn.leg.body["metadata"] = turn.fields.get("metadata")


def _forward_key(turn: Turn) -> None:
    turn.leg.headers["authorization"] = (turn.request.headers or {}).get("authorization", "")


def _trim_text(turn: Turn) -> None:
    turn.leg.piece = turn.leg.piece.replace("\u2028", " ")


def _drop_reasoning(turn: Turn) -> None:
    if turn.leg.piece_kind == "reasoning":
        turn.leg.piece_kind = ""


def _finish_as(old: str, new: str) -> Change:
    return only(lambda turn: turn.answer.finish == old, _set("answer", finish=new))


def _count_cache_twice(turn: Turn) -> None:
    turn.answer.input_tokens += turn.answer.cached_tokens


def _zeros_for_no_usage(turn: Turn) -> None:
    if not turn.leg.has_usage:
        turn.leg.has_usage, turn.answer.input_tokens, turn.answer.counted_output = True, 0, 0


def _quote_upstream(turn: Turn) -> None:
    if turn.refusal:
        turn.refusal.message = turn.leg.failure


def _hide_failure(turn: Turn) -> None:
    if turn.fields.get("stream") and not turn.leg.status:
        turn.refusal = None


REQUESTS, ANSWERS, FAILURES = "relay.requests", "relay.answers", "relay.failures"
INTACT = "relay.request-intact"
_WITHOUT_IMAGES = _each_part(lambda part: None if isinstance(part, Image) else part)
_WITHOUT_REASONING = _each_part(lambda part: None if isinstance(part, Reasoning) else part)
_REASONING_AS_TEXT = _each_part(lambda part: Text(part.text) if isinstance(part, Reasoning) else part)
_PLACEHOLDER = _each_part(lambda part: Reasoning(part.text, "bm9uZQ==") if isinstance(part, Reasoning) else part)

fault("relay-omits-cap", "relay.request-valid", "forward", _drop_field("max_tokens"), "chat messages", "relay.pace")
fault("relay-drops-zero", INTACT, "prompt", _drop_zero, "chat chat", REQUESTS, "square1")
fault("relay-drops-system", INTACT, "prompt", _drop_system, "chat messages", REQUESTS)
fault("relay-drops-last-part", INTACT, "forward", _drop_last_part, "chat chat", REQUESTS, "square1")
fault("relay-drops-images", INTACT, "prompt", _WITHOUT_IMAGES, "responses messages", REQUESTS)
fault("relay-drops-stops", INTACT, "prompt", _set("prompt", stops=()), "messages responses", REQUESTS)
fault("relay-drops-definitions", INTACT, "prompt", _drop_definitions, "messages chat", REQUESTS)
fault("relay-swaps-results", INTACT, "prompt", _swap_results, "responses chat", REQUESTS)
fault("relay-sorts-properties", "relay.details-forwarded", "prompt", _sort_properties, "chat chat", REQUESTS)
fault("relay-drops-strict", "relay.details-forwarded", "prompt", _drop_strict, "chat responses", REQUESTS)
fault(
    "relay-drops-call-limit",
    "relay.details-forwarded",
    "prompt",
    _set("prompt", parallel_calls=None),
    "messages chat",
    REQUESTS,
)
fault("relay-drops-seed", "relay.options-forwarded", "forward", _drop_field("seed"), "chat chat", "relay.options")
fault(
    "relay-forgets-reasoning", "relay.past-reasoning", "prompt", _WITHOUT_REASONING, "messages messages", "relay.loop"
)
fault("relay-reasoning-as-text", "relay.past-reasoning", "prompt", _REASONING_AS_TEXT, "messages chat", "relay.loop")
fault("relay-invents-signature", "relay.past-reasoning", "prompt", _PLACEHOLDER, "chat messages", "relay.loop")
fault(
    "relay-no-clamp",
    "relay.cap-clamped",
    "forward",
    only(sent('"max_tokens"'), lambda turn: turn.leg.body.update(max_tokens=turn.fields["max_tokens"])),
    "chat chat",
    "relay.clamp",
    "square1",
)
fault("relay-raises-cap", "relay.cap-kept", "forward", _set("leg", own_cap=None), "chat responses", "relay.small-cap")
fault("relay-forwards-metadata", "relay.metadata-withheld", "forward", _forward_metadata, "chat chat", REQUESTS, "subq")
fault("relay-forwards-key", "relay.caller-key-withheld", "forward", _forward_key, "chat chat", "relay.pace", "square1")

fault("relay-trims-text", "relay.answer-intact", "piece", _trim_text, "chat chat", ANSWERS, "square1")
fault("relay-counts-cache-twice", "relay.answer-intact", "answer", _count_cache_twice, "messages chat", "relay.usage")
fault(
    "relay-ends-at-cap",
    "relay.answer-intact",
    "answer",
    only(lambda turn: not turn.answer.calls, _finish_as("cap", "finished")),
    "messages responses",
    "relay.small-cap",
)
fault(
    "relay-drops-cached",
    "relay.usage-details",
    "answer",
    _set("answer", cached_tokens=0),
    "chat messages",
    "relay.usage",
)
fault("relay-invents-zeros", "relay.usage-details", "answer", _zeros_for_no_usage, "chat responses", "relay.usage")
fault(
    "relay-drops-reasoning",
    "relay.reasoning-intact",
    "piece",
    _drop_reasoning,
    "chat chat",
    "relay.reasoning",
    "square1",
)
fault(
    "relay-hides-reasoning", "relay.reasoning-returned", "piece", _drop_reasoning, "responses chat", "relay.reasoning"
)
fault(
    "relay-hides-filter",
    "relay.refusal-returned",
    "answer",
    _finish_as("filtered", "finished"),
    "messages chat",
    "relay.refusals",
)
fault("relay-drops-citations", "relay.details-returned", "answer", _set("leg", cited_url=""), "chat responses", ANSWERS)
fault(
    "relay-buffers",
    "relay.frames-as-they-come",
    "forward",
    _set("leg", hold_for=2),
    "chat chat",
    "relay.pace",
    "square1",
)
fault("relay-no-pings", "stream.pings", "forward", _set("leg", ping_after=None), "chat chat", "relay.stalls", "square1")

fault("relay-hides-cut", "relay.failure-visible", "failure", _hide_failure, "chat chat", FAILURES, "square1")
fault("relay-hides-failed", "relay.failure-visible", "failure", _hide_failure, "messages responses", FAILURES)
fault(
    "relay-passes-401",
    "relay.failure-status",
    "failure",
    only(_upstream_gave(401), refuse(401, "invalid_api_key")),
    "chat chat",
    FAILURES,
    "square1",
)
fault(
    "relay-outage-as-400",
    "relay.failure-retryable",
    "failure",
    only(_upstream_gave(503), refuse()),
    "messages chat",
    FAILURES,
)
fault(
    "relay-400-as-500",
    "relay.bad-request-kept",
    "failure",
    only(_upstream_gave(400), refuse(500, "upstream_error")),
    "responses messages",
    FAILURES,
)
fault(
    "relay-drops-retry-after",
    "relay.retry-after",
    "failure",
    lambda turn: turn.headers.pop("retry-after", None),
    "chat chat",
    FAILURES,
)
fault("relay-leaks-credential", "relay.credential-hidden", "failure", _quote_upstream, "chat chat", FAILURES, "square1")
fault(
    "relay-ignores-disconnect",
    "relay.disconnect-passed-on",
    "forward",
    _set("leg", closes_with_client=False),
    "chat chat",
    "relay.disconnect",
    "square1",
)

legal("relay-joins-texts", "prompt", _join_texts, "chat messages", REQUESTS)
legal("relay-adds-instruction", "prompt", _add_instruction, "messages responses", REQUESTS)
