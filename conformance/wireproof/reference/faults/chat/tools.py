"""Faults in tool calls and their deltas."""

import json
import secrets

from wireproof.reference.faults.chat import deltas, fault
from wireproof.reference.faults.moves import (
    GONE,
    ignore,
    only,
    put,
    sent,
    share_first_id,
)
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import Turn
from wireproof.wire.exchange import Json

CALL, PART = "choices/*/message/tool_calls/*", "choices/*/delta/tool_calls/*"


def _parts(turn: Turn) -> list[Json]:
    return [delta["tool_calls"][0] for delta in deltas(turn, "tool_calls")]


def _calls(**fields: str) -> Change:
    return lambda turn: [vars(call).update(fields) for call in turn.answer.calls]


def _resend(turn: Turn) -> None:
    so_far: dict[int, str] = {}
    for part in _parts(turn):
        text = so_far[part["index"]] = so_far.get(part["index"], "") + part["function"]["arguments"]
        part["function"]["arguments"] = text


def _append_encoded_copy(turn: Turn) -> None:
    if len(turn.answer.calls) == 1:
        part = {"index": 0, "function": {"arguments": json.dumps(turn.answer.calls[0].arguments)}}
        choice = {"index": 0, "delta": {"tool_calls": [part]}, "finish_reason": None}
        turn.chunks.insert(-2, turn.chunks[0] | {"choices": [choice]})


def _repeat_name(turn: Turn) -> None:
    for part in _parts(turn):
        part["function"]["name"] = turn.answer.calls[part["index"]].name


def _type_last(turn: Turn) -> None:
    if len(turn.answer.calls) == 1:
        _parts(turn)[-1]["type"] = _parts(turn)[0].pop("type")


def _lose_first_arguments(turn: Turn) -> None:
    for call in turn.answer.calls[:-1]:
        call.arguments = ""


def _finish(old: str, new: str) -> Change:
    return only(lambda turn: turn.answer.finish == old, lambda turn: setattr(turn.answer, "finish", new))


fault(
    "null-tool-calls",
    "tools.schema",
    "plain",
    lambda turn: turn.body["choices"][0]["message"].setdefault("tool_calls", None),
    cases="chat.modes",
)
fault(
    "arguments-as-object",
    "tools.schema",
    "plain",
    only(lambda turn: turn.answer.finish != "cap", put(f"{CALL}/function/arguments", json.loads)),
    cases="tools.named",
)
fault("no-function-wrapper", "tools.schema", "plain", put(f"{CALL}/function", GONE), cases="tools.named")
fault("no-tool-index", "tools.schema", "chunks", put(f"{PART}/index", GONE), cases="tools.named")
fault("no-tool-id", "tools.complete", "chunks", put(f"{PART}/id", GONE), cases="tools.named")
fault("no-tool-type", "tools.complete", "chunks", put(f"{PART}/type", GONE), cases="tools.named")
fault(
    "tool-id-changes",
    "tools.id-steady",
    "chunks",
    lambda turn: [part.update(id=f"call_{secrets.token_hex(16)}") for part in _parts(turn)],
    cases="tools.named",
)
fault("all-index-zero", "tools.id-steady", "chunks", put(f"{PART}/index", 0), cases="tools.parallel")
fault("short-tool-id", "tools.id-form", "plain", put(f"{CALL}/id", lambda value: value[:29]), cases="tools.named")
fault(
    "position-as-tool-id",
    "tools.id-form",
    "plain",
    put("choices/*/message/tool_calls/0/id", "0"),
    "openai",
    cases="tools.named",
)
fault("same-tool-id", "tools.ids-distinct", "answer", share_first_id, cases="tools.parallel")
fault(
    "tool-index-from-one", "tools.indexes", "chunks", put(f"{PART}/index", lambda index: index + 1), cases="tools.named"
)
fault("name-repeated", "tools.name-once", "chunks", _repeat_name, cases="tools.named")
fault(
    "blank-continuation",
    "tools.opening-delta",
    "chunks",
    lambda turn: [part.setdefault("id", "") for part in _parts(turn)],
    cases="tools.named",
)
fault("type-last", "tools.opening-delta", "chunks", _type_last, cases="tools.named")
fault("arguments-resent", "tools.arguments-once", "chunks", _resend, cases="tools.parallel")
fault("arguments-encoded-again", "tools.arguments-once", "chunks", _append_encoded_copy, cases="tools.named")
fault(
    "empty-arguments",
    "tools.arguments-json",
    "plain",
    put(f"{CALL}/function/arguments", lambda text: text.replace("{}", "")),
    cases="tools.named",
)
fault("arguments-lost", "tools.arguments-json", "answer", _lose_first_arguments, cases="tools.parallel")
fault("wrong-arguments", "tools.arguments-fit", "answer", _calls(arguments='{"town": 7}'), cases="tools.round-trip")
fault(
    "markup-in-name",
    "tools.declared",
    "answer",
    only(sent('"tool_choice":"auto"'), _calls(name="get_weather<|channel|>")),
    cases="tools.parallel",
)
fault("ignores-parallel", "tools.single", "ask", ignore("parallel_tool_calls"), cases="tools.parallel")
fault(
    "ignores-required",
    "tools.choice",
    "ask",
    only(sent('"tool_choice":"required"'), ignore("tool_choice")),
    cases="tools.round-trip",
)
fault(
    "ignores-none", "tools.choice", "ask", only(sent('"tool_choice":"none"'), ignore("tool_choice")), cases="tools.none"
)
fault("ignores-named", "tools.choice", "ask", only(sent('"tool_choice":{'), ignore("tool_choice")), cases="tools.named")
fault("stop-after-calls", "tools.finish", "answer", _finish("tool_call", "finished"), cases="tools.parallel")
fault(
    "tools-swallow-prose",
    "twins.no-text-lost",
    "chunks",
    only(sent('"tools"'), put("choices/*/delta/content", "")),
    cases="tools.none",
)
