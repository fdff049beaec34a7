"""Faults in a message, its counts, its limits and its calls, and in the other endpoints."""

import json

from msgspec.structs import replace

from wireproof.reference.faults.common import set_answer, set_calls
from wireproof.reference.faults.messages import fault
from wireproof.reference.faults.messages.edits import (
    BLOCK_START,
    DELTA,
    START,
    completions,
    deltas,
    put_ending,
    put_usage,
)
from wireproof.reference.faults.moves import GONE, ignore, only, put, sent, streamed
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import Stage, Turn

MODES = "chat.unicode"
STOPS = "limits.named-stop"
THINKING = "thinking.*"
GROWTH = "prompt.growth"
COUNTS = "count.parts"
CALLS = "tools.round-trip"
PARALLEL = "tools.parallel"


def _declare(name: str, trips: str, stage: Stage, change: Change, cases: str = MODES) -> None:
    fault(f"messages-{name}", trips, stage, change, cases=cases)


def _has_met_a_stop(turn: Turn) -> bool:
    return turn.answer.matched_stop is not None


def _name_the_first_stop(turn: Turn) -> None:
    turn.answer.matched_stop = turn.prompt.stops[0]


def _leak_part_of_stop(turn: Turn) -> None:
    turn.answer.text.append("green")


def _count_cached_tokens_too(turn: Turn) -> None:
    put_usage("input_tokens", turn.answer.input_tokens)(turn)


def _resend_fragments(turn: Turn) -> None:
    so_far = ""
    for delta in deltas(turn, "input_json_delta"):
        so_far = delta["partial_json"] = so_far + delta["partial_json"]


def _lose_first_fragment(turn: Turn) -> None:
    if fragments := deltas(turn, "input_json_delta"):
        fragments[0]["partial_json"] = ""


def _ends_as(finish: str) -> Change:
    return lambda turn: turn.answer.finish == finish


def _drop_tool_results(turn: Turn) -> None:
    if sent("tool_result")(turn):
        turn.prompt = replace(turn.prompt, messages=turn.prompt.messages[:1])


def _count_without(field: str) -> Change:
    def change(turn: Turn) -> None:
        turn.fields.pop(field, None)
        turn.body = turn.endpoint.look_up(turn)

    return change


_declare("error-in-200", "body.no-error", "plain", put("error", {"type": "api_error", "message": "Busy."}))
_declare("no-role", "body.schema", "plain", put("role", GONE))
_declare("content-as-text", "body.schema", "plain", put("content", "OK"))
_declare("blank-id", "identity.filled", "plain", put("id", ""))
_declare("chat-reason", "finish.not-chat", "head", completions(put_ending("stop_reason", "stop")))
_declare("native-reason", "finish.known", "head", completions(put_ending("stop_reason", "eos")))
_declare("no-stop-sequence-key", "finish.sequence-key", "plain", only(sent("[DONE]"), put("stop_sequence", GONE)))
_declare("no-signature", "thinking.schema", "plain", put("content/*/signature", GONE), THINKING)

_declare("usage-as-text", "usage.schema", "plain", put("usage/output_tokens", str))
_declare("start-without-usage", "usage.schema", "chunks", put("message/usage", GONE, on=START))
_declare("finish-without-usage", "usage.schema", "chunks", put("usage", GONE, on=DELTA))
_declare("zero-usage", "usage.not-zero", "chunks", put_usage("input_tokens", 0))
_declare(
    "thinking-past-output",
    "usage.details-within-totals",
    "plain",
    put("usage/output_tokens_details", {"thinking_tokens": 9999}),
)
_declare("start-without-input", "usage.start-input", "chunks", put("message/usage/input_tokens", 0, on=START))
_declare("output-falls", "usage.output-never-falls", "chunks", put("message/usage/output_tokens", 11, on=START))
_declare("cache-counted-twice", "usage.cache-once", "head", completions(_count_cached_tokens_too), GROWTH)
_declare("drops-system", "prompt.all-used", "ask", ignore("system"), GROWTH)
_declare("drops-tool-results", "prompt.all-used", "prompt", _drop_tool_results, GROWTH)
_declare("count-as-text", "body.schema", "count_tokens", put("input_tokens", str), COUNTS)
_declare("count-is-zero", "count.positive", "count_tokens", put("input_tokens", 0), COUNTS)
_declare("count-ignores-tools", "count.grows", "count_tokens", _count_without("tools"), COUNTS)
_declare("count-in-characters", "count.near", "count_tokens", put("input_tokens", lambda count: 4 * count), GROWTH)
_declare("models-without-ids", "body.schema", "models", put("data/*/id", GONE), "models.*")
_declare("models-without-names", "models.page", "models", put("data/*/display_name", GONE), "models.*")

_declare(
    "thinks-past-cap",
    "limits.cap-with-reasoning",
    "answer",
    lambda turn: turn.answer.reasoning.extend(turn.answer.reasoning * 3),
    THINKING,
)
_declare("stream-ignores-stop", "limits.stop", "ask", streamed(ignore("stop_sequences")), STOPS)
_declare(
    "leaks-part-of-stop",
    "limits.stop-cuts-cleanly",
    "answer",
    only(sent('["green blue"]'), _leak_part_of_stop),
    "limits.stop-across-tokens",
)
_declare("stop-unnamed", "limits.stop-named", "head", completions(put_ending("stop_sequence", None)), STOPS)
_declare(
    "stop-beside-end-turn",
    "limits.stop-named",
    "head",
    only(_has_met_a_stop, put_ending("stop_reason", "end_turn")),
    STOPS,
)
_declare("stop-as-end-turn", "limits.stop-reported", "answer", set_answer(matched_stop=None), STOPS)
_declare("names-first-stop", "limits.stop-reported", "answer", only(_has_met_a_stop, _name_the_first_stop), STOPS)

_declare("input-as-text", "tools.schema", "plain", put("content/*/input", json.dumps), CALLS)
_declare("call-starts-without-input", "tools.schema", "chunks", put("content_block/input", GONE, on=BLOCK_START), CALLS)
_declare("blank-tool-name", "tools.complete", "answer", set_calls(name=""), CALLS)
_declare(
    "dotted-tool-id",
    "tools.id-form",
    "plain",
    only(sent('"auto"'), put("content/*/id", lambda value: f"functions.{value}:0")),
    PARALLEL,
)
_declare("fragments-resent", "tools.arguments-once", "chunks", _resend_fragments, CALLS)
_declare("first-fragment-lost", "tools.arguments-json", "chunks", _lose_first_fragment, CALLS)
_declare("input-lost", "tools.arguments-fit", "chunks", put("delta/partial_json", lambda _: ""), CALLS)
_declare(
    "end-turn-with-call",
    "tools.finish",
    "answer",
    streamed(only(_ends_as("tool_call"), set_answer(finish="finished"))),
    CALLS,
)
_declare("call-dropped", "tools.finish", "answer", only(sent('"auto"'), set_answer(calls=[])), PARALLEL)
_declare(
    "cut-call-as-whole",
    "tools.cut-reports-cap",
    "answer",
    only(lambda turn: turn.answer.calls, set_answer(finish="tool_call")),
    "tools.cut",
)
