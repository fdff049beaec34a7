"""Faults in the response object: its fields, status, items and usage."""

import json

from wireproof.reference.faults.common import set_answer, set_calls, set_prompt
from wireproof.reference.faults.moves import GONE, only, put, sent
from wireproof.reference.faults.responses import CALLS, CAPPED, REASONING, TEXT, fault
from wireproof.reference.faults.responses.moves import (
    CREATED,
    ITEM_ADDED,
    has_status,
    in_final,
    in_items,
    in_responses,
    in_text_parts,
    items,
)
from wireproof.reference.turn import Turn

_ERROR = {"code": "server_error", "message": "The upstream failed."}
_is_incomplete, _is_unicode = has_status("incomplete"), sent("끝")


def _created_in_milliseconds(turn: Turn) -> None:
    turn.answer.created *= 1000


def _reason_past_cap(turn: Turn) -> None:
    if turn.answer.reasoning:
        turn.answer.hidden_tokens = turn.prompt.cap or 0


def _one_id_for_all_calls(turn: Turn) -> None:
    for call in items(turn, "function_call"):
        call["id"] = "fc_0"


fault("responses-no-created-at", "response.schema", "head", in_responses("created_at", GONE), cases=TEXT)
fault("responses-wrong-object", "response.schema", "head", in_responses("object", "chat.completion"), cases=TEXT)
fault("responses-created-skeleton", "response.schema", "chunks", put("response/output", GONE, on=CREATED), cases=TEXT)
fault(
    "responses-details-as-text",
    "body.schema",
    "plain",
    put("incomplete_details", lambda details: details or "none"),
    cases=TEXT,
)
fault("responses-error-in-200", "body.no-error", "plain", only(_is_unicode, put("error", _ERROR)), cases=TEXT)
fault("responses-blank-model", "identity.filled", "head", in_responses("model", ""), cases=TEXT)
fault("responses-created-in-ms", "identity.created", "answer", _created_in_milliseconds, cases=TEXT)
fault("responses-no-echo", "echo.settings", "head", in_responses("max_output_tokens", GONE), cases=TEXT)

fault(
    "responses-no-status-at-cap", "status.schema", "head", only(_is_incomplete, in_final("status", GONE)), cases=CAPPED
)
fault("responses-native-status", "status.schema", "head", in_final("status", "stop"), cases=TEXT)
fault(
    "responses-left-in-progress",
    "status.finished",
    "plain",
    only(_is_unicode, put("status", "in_progress")),
    cases=TEXT,
)
fault(
    "responses-incomplete-without-reason", "status.details", "head", in_final("incomplete_details", None), cases=CAPPED
)
fault(
    "responses-completed-with-reason",
    "status.details",
    "head",
    in_final("incomplete_details", {"reason": "max_output_tokens"}),
    cases=TEXT,
)
fault(
    "responses-cut-item-completed", "limits.cut-item", "head", in_items("message", "status", "completed"), cases=CAPPED
)
fault("responses-reasons-past-cap", "limits.cap-with-reasoning", "answer", _reason_past_cap, cases=REASONING)

fault("responses-no-annotations", "items.schema", "head", in_text_parts("annotations", GONE), cases=TEXT)
fault("responses-message-without-role", "items.schema", "head", in_items("message", "role", GONE), cases=TEXT)
fault("responses-call-without-id", "items.schema", "head", in_items("function_call", "id", GONE), cases=CALLS)
fault(
    "responses-reasoning-without-summary",
    "items.schema",
    "head",
    in_items("reasoning", "summary", GONE),
    cases=REASONING,
)
fault("responses-item-id-constant", "items.ids-distinct", "plain", _one_id_for_all_calls, cases=CALLS)
fault(
    "responses-no-encrypted-reasoning",
    "reasoning.encrypted",
    "head",
    in_items("reasoning", "encrypted_content", GONE),
    cases=REASONING,
)
fault(
    "responses-arguments-as-object",
    "tools.schema",
    "plain",
    only(has_status("completed"), in_items("function_call", "arguments", json.loads)),
    cases=CALLS,
)
fault(
    "responses-added-without-arguments",
    "tools.schema",
    "chunks",
    put("item/arguments", GONE, on=ITEM_ADDED),
    cases=CALLS,
)
fault("responses-empty-call-id", "tools.complete", "answer", set_calls(id=""), cases=CALLS)
fault(
    "responses-ignores-allowed-tools",
    "tools.choice",
    "prompt",
    only(sent("allowed_tools"), set_prompt(tool_choice=None)),
    cases="responses.allowed-tools",
)
fault(
    "responses-ignores-text-format",
    "features.response-format",
    "prompt",
    set_prompt(output_format=None),
    cases="responses.text-format",
)
fault(
    "responses-ignores-effort-none",
    "reasoning.none-spends-nothing",
    "prompt",
    set_prompt(effort="low"),
    "subq",
    cases=TEXT,
)

fault("responses-no-usage", "usage.schema", "head", only(has_status("completed"), in_final("usage", None)), cases=TEXT)
fault(
    "responses-usage-details-partial", "usage.schema", "head", in_final("usage/output_tokens_details", {}), cases=TEXT
)
fault(
    "responses-no-usage-at-cap", "usage.reported", "head", only(_is_incomplete, in_final("usage", None)), cases=CAPPED
)
fault(
    "responses-usage-details-missing",
    "usage.details",
    "head",
    in_final("usage/output_tokens_details", GONE),
    cases=TEXT,
)
fault(
    "responses-wrong-total",
    "usage.total-is-sum",
    "head",
    in_final("usage/total_tokens", lambda total: total + 1),
    cases=TEXT,
)
fault("responses-input-not-counted", "usage.both-counted", "answer", set_answer(input_tokens=0), cases=TEXT)
fault(
    "responses-cached-past-input", "usage.details-within-totals", "answer", set_answer(cached_tokens=99_999), cases=TEXT
)
