"""What a Responses gateway may do without breaking any rule."""

from copy import deepcopy

from wireproof.reference.faults.common import set_answer, set_status
from wireproof.reference.faults.moves import (
    GONE,
    drop_events,
    events,
    only,
    position,
    put,
    refuse,
    refused,
    sent,
    streamed,
)
from wireproof.reference.faults.responses import CALLS, CAPPED, REASONING, TEXT, legal
from wireproof.reference.faults.responses.moves import (
    ARGUMENTS_DELTA,
    ARGUMENTS_DONE,
    ITEM_ADDED,
    ITEM_DONE,
    SUMMARY_DELTA,
    TEXT_DELTA,
    TEXT_DONE,
    in_final,
    in_items,
    in_responses,
    in_text_parts,
    insert,
    items,
    renumbered,
    responses,
    text_parts,
)
from wireproof.reference.faults.responses.requests import BAD_MODEL, STORED, UNSTORED
from wireproof.reference.faults.responses.streams import fail_once
from wireproof.reference.turn import DONE, Turn
from wireproof.wire.exchange import Json

STATE = f"{STORED} {UNSTORED}"
_ZERO_USAGE = {
    "input_tokens": 0,
    "input_tokens_details": {"cached_tokens": 0},
    "output_tokens": 0,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 0,
}
_SEARCH = {"id": "ws_1", "type": "web_search_call", "status": "completed"}


def _is_finished_text(turn: Turn) -> bool:
    return turn.answer.finish == "finished" and bool(turn.answer.text)


def _queue_first(turn: Turn) -> None:
    turn.chunks[0]["response"]["status"] = "queued"
    turn.chunks.insert(1, deepcopy(turn.chunks[0]) | {"type": "response.queued"})


def _add_empty_delta(turn: Turn) -> None:
    turn.chunks.insert(position(turn, TEXT_DELTA), events(turn, TEXT_DELTA)[0] | {"delta": ""})


def _add_annotation(turn: Turn) -> None:
    address = {name: events(turn, TEXT_DELTA)[0][name] for name in ("item_id", "output_index", "content_index")}
    annotation = {"annotation_index": 0, "annotation": {"type": "url_citation", "url": "https://example.com"}}
    turn.chunks.insert(
        position(turn, TEXT_DONE), {"type": "response.output_text.annotation.added"} | address | annotation
    )


def _overlap_items(turn: Turn) -> None:
    """Every item is added before any is done."""
    done = events(turn, ITEM_DONE)
    turn.chunks[:-1] = [event for event in turn.chunks[:-1] if event not in done] + done[::-1]


def _leave_hosted_item_open(turn: Turn) -> None:
    output = responses(turn)[-1]["output"]
    searching = {"type": "response.web_search_call.searching", "output_index": len(output), "item_id": _SEARCH["id"]}
    turn.chunks[-1:-1] = [{"type": ITEM_ADDED, "output_index": len(output), "item": _SEARCH}, searching]
    output.append(_SEARCH)


def _split_message(turn: Turn) -> None:
    writer = turn.endpoint.stream_writer(turn)
    turn.chunks = writer.start()
    for token in turn.answer.text:
        turn.chunks += writer.text(token) + writer.end_block()
    turn.chunks += writer.finish()


def _as_refusal(part: Json) -> None:
    text = part["text"]
    part.clear()
    part.update(type="refusal", refusal=text)


def _refuse_to_answer(turn: Turn) -> None:
    for part in text_parts(turn):
        _as_refusal(part)
    for event in events(turn, TEXT_DELTA):
        event["type"] = "response.refusal.delta"
    for event in events(turn, TEXT_DONE):
        event.update(type="response.refusal.done", refusal=event.pop("text"))


def _raw_reasoning(turn: Turn) -> None:
    for item in items(turn, "reasoning"):
        item["content"] = [{"type": "reasoning_text", "text": part["text"]} for part in item["summary"]]
        item["summary"] = []
        item.pop("encrypted_content", None)
    for event in turn.chunks:
        if "summary_index" in event:
            event["content_index"] = event.pop("summary_index")
            event["type"] = event["type"].replace("reasoning_summary_part", "content_part").replace("_summary", "")
            event.get("part", {}).update(type="reasoning_text")


def _hide_reasoning(turn: Turn) -> None:
    turn.answer.hidden_tokens, turn.answer.reasoning = len(turn.answer.reasoning), []


def _keep_no_state(turn: Turn) -> None:
    turn.fields["store"] = False
    if turn.fields.get("previous_response_id"):
        refuse(400, "unsupported_parameter", "previous_response_id is not supported.")(turn)


def _bare_404(turn: Turn) -> None:
    turn.status, turn.wire = 404, [b"404 page not found"]
    turn.headers["content-type"] = "text/plain"


def _flatten_error(turn: Turn) -> None:
    del events(turn, "error")[0]["error"]


def _nest_error(turn: Turn) -> None:
    for name in ("code", "message", "param"):
        del events(turn, "error")[0][name]


legal("responses-aliased-model", "head", in_responses("model", "reference-chat-2027-01-01"), cases=TEXT)
legal("responses-fractional-created-at", "head", in_responses("created_at", lambda seconds: seconds + 0.25), cases=TEXT)
legal("responses-unknown-fields", "head", in_responses("billing", {"payer": None}), cases=TEXT)
legal("responses-message-phase", "head", in_items("message", "phase", "final_answer"), cases=TEXT)
legal("responses-no-logprobs", "head", in_text_parts("logprobs", GONE), cases=TEXT)
legal("responses-several-messages", "chunks", only(_is_finished_text, _split_message), cases=TEXT)
legal("responses-refusal-parts", "head", only(sent("끝"), _refuse_to_answer), cases=TEXT)
legal("responses-empty-text", "answer", only(sent("끝"), set_answer(text=[""])), cases=TEXT)
legal("responses-zero-usage", "head", in_final("usage", _ZERO_USAGE), cases=f"{TEXT} {STORED}")
legal("responses-incomplete-at-zero-tokens", "answer", only(sent("story"), set_answer(text=[])), cases=CAPPED)
legal("responses-filtered", "answer", only(sent("끝"), set_answer(finish="filtered")), cases=TEXT)

legal("responses-done-marker", "wire", streamed(lambda turn: turn.wire.append(DONE)), cases=TEXT)
legal("responses-keepalive-events", "chunks", insert(1, {"type": "keepalive"}), cases=TEXT)
legal("responses-unknown-events", "chunks", insert(3, {"type": "acme:trace", "delta": 7}), cases=TEXT)
legal("responses-invented-keepalive", "chunks", insert(2, {"type": "response.keep_alive"}), cases=TEXT)
legal("responses-obfuscation", "chunks", put("obfuscation", "x7Kq", on=TEXT_DELTA), cases=TEXT)
legal("responses-queued", "chunks", renumbered(_queue_first), cases=TEXT)
legal("responses-no-in-progress", "chunks", renumbered(drop_events("response.in_progress")), cases=TEXT)
legal("responses-empty-deltas", "chunks", only(_is_finished_text, renumbered(_add_empty_delta)), cases=TEXT)
legal("responses-annotations", "chunks", only(_is_finished_text, renumbered(_add_annotation)), cases=TEXT)
legal("responses-overlapping-items", "chunks", renumbered(_overlap_items), cases=f"{CALLS} {REASONING}")
legal("responses-hosted-item-left-open", "chunks", renumbered(_leave_hosted_item_open), cases=f"{TEXT} {CAPPED}")
legal("responses-flat-error-event", "chunks", fail_once(_flatten_error), cases=TEXT)
legal("responses-nested-error-event", "chunks", fail_once(_nest_error), cases=TEXT)
legal("responses-failed-without-error-event", "chunks", fail_once(drop_events("error")), cases=TEXT)

legal("responses-arguments-without-deltas", "chunks", renumbered(drop_events(ARGUMENTS_DELTA)), cases=CALLS)
legal("responses-arguments-done-without-name", "chunks", put("name", GONE, on=ARGUMENTS_DONE), cases=CALLS)
legal(
    "responses-text-beside-calls",
    "answer",
    only(lambda turn: turn.answer.finish == "tool_call", set_answer(text=["Checking."])),
    cases="tools.round-trip",
)
legal(
    "responses-call-left-in-progress",
    "head",
    in_items("function_call", "status", "in_progress"),
    cases="tools.round-trip",
)
legal(
    "responses-refuses-allowed-tools", "admit", only(sent("allowed_tools"), refuse()), cases="responses.allowed-tools"
)
legal("responses-refuses-namespaces", "admit", only(sent('"namespace"'), refuse()), cases="responses.codex")

legal("responses-no-reasoning-item", "answer", _hide_reasoning, cases=REASONING)
legal("responses-raw-reasoning", "head", _raw_reasoning, cases=REASONING)
legal("responses-summary-deltas-differ", "chunks", put("delta", "…", on=SUMMARY_DELTA), cases=REASONING)
legal(
    "responses-encrypted-forms-differ",
    "chunks",
    in_final("output/*/encrypted_content", lambda text: text[::-1]),
    cases=REASONING,
)
legal(
    "responses-reasoning-not-counted",
    "head",
    in_final("usage/output_tokens_details/reasoning_tokens", 0),
    cases=REASONING,
)
legal("responses-refuses-reasoning", "admit", only(sent('"summary":"auto"'), refuse()), cases=REASONING)

legal("responses-stateless", "admit", _keep_no_state, cases=STATE)
legal("responses-no-delete-route", "wire", only(lambda turn: turn.operation == "delete", _bare_404), cases=STORED)
legal(
    "responses-unknown-previous-404",
    "error",
    only(refused("previous_response_not_found"), set_status(404)),
    cases=UNSTORED,
)
legal("responses-unstored-by-default", "ask", lambda turn: turn.fields.setdefault("store", False), cases=STATE)
legal("responses-unknown-model-400", "error", only(refused("model_not_found"), set_status(400)), cases=BAD_MODEL)
