"""Faults in what Responses accepts and refuses, and in its stored state."""

from wireproof.reference.faults.moves import (
    GONE,
    Condition,
    accept,
    header,
    ignore,
    nth,
    only,
    put,
    refuse,
    refused,
    sent,
)
from wireproof.reference.faults.responses import REASONING, TEXT, fault
from wireproof.reference.faults.responses.moves import in_responses, responses
from wireproof.reference.responses import LEAST_CAP, ResponsesEndpoint
from wireproof.reference.turn import Turn
from wireproof.wire.values import as_dict, as_list

STORED, UNSTORED, INSTRUCTIONS = "responses.stored", "responses.unstored", "responses.instructions"
BAD_MODEL, DRAWN = "errors.unknown-model", "generated.valid"


def _store_anyway(turn: Turn) -> None:
    turn.endpoint.keep(turn, responses(turn)[-1] | {"store": True})


def _keep_for_fetching(turn: Turn) -> None:
    """An unstored response cannot be continued, but can still be fetched."""
    if turn.is_completion:
        turn.state[f"/responses/{responses(turn)[-1]['id']}"] = responses(turn)[-1]
    elif turn.operation == "retrieve":
        turn.status, turn.body = 200, turn.state[turn.path]


def _forget_previous_turn(turn: Turn) -> None:
    if turn.fields.get("previous_response_id"):
        turn.prompt.messages = turn.prompt.messages[-1:]


def _forget_streamed(turn: Turn) -> None:
    assert isinstance(turn.endpoint, ResponsesEndpoint)
    turn.endpoint.store.responses.pop(responses(turn)[-1]["id"], None)


def _drop_developer_messages(turn: Turn) -> None:
    turn.prompt.messages = [message for message in turn.prompt.messages if message.role != "developer"]


def _reasons_at_least_cap(turn: Turn) -> bool:
    return turn.is_completion and turn.prompt.effort == "medium" and turn.prompt.cap == LEAST_CAP


def _is_chained_result(turn: Turn) -> bool:
    return bool(turn.fields.get("previous_response_id") and _has_item("function_call_output")(turn))


def _has_item(item_type: str | None) -> Condition:
    def condition(turn: Turn) -> bool:
        types = [as_dict(item).get("type") for item in as_list(turn.fields.get("input"))]
        return turn.is_completion and item_type in types

    return condition


fault("responses-numeric-code", "errors.envelope", "error", put("error/code", 400), cases=BAD_MODEL)
fault(
    "responses-error-as-text",
    "errors.media-type",
    "head",
    only(lambda turn: turn.refusal, header("content-type", "text/plain")),
    cases=BAD_MODEL,
)
fault(
    "responses-spent-quota-as-400",
    "errors.code-status",
    "admit",
    only(nth(3), refuse(400, "insufficient_quota")),
    cases=TEXT,
)
fault(
    "responses-500-on-item-reference",
    "errors.no-5xx-on-bad-input",
    "admit",
    only(refused("item_not_found"), refuse(500, "server_error")),
    cases="generated.*",
)
fault("responses-ignores-stream", "response.media-type", "admit", ignore("stream"), cases=TEXT)

fault("responses-needs-message-type", "accepts.valid-requests", "admit", only(_has_item(None), refuse()), cases=DRAWN)
fault(
    "responses-refuses-custom-calls",
    "accepts.histories",
    "admit",
    only(_has_item("custom_tool_call"), refuse()),
    cases=DRAWN,
)
fault(
    "responses-cap-gives-error",
    "accepts.valid-requests",
    "admit",
    only(_reasons_at_least_cap, refuse()),
    cases=REASONING,
)
fault(
    "responses-refuses-cap-of-16",
    "accepts.valid-requests",
    "admit",
    only(lambda turn: turn.is_completion and turn.prompt.cap == LEAST_CAP, refuse()),
    cases=INSTRUCTIONS,
)
fault(
    "responses-needs-nested-tools",
    "accepts.flat-tools",
    "admit",
    only(
        lambda turn: bool(not turn.refusal and turn.prompt.tools),
        refuse(message="Missing required parameter: 'tools[0].function'."),
    ),
    cases=TEXT,
)
fault(
    "responses-unlisted-model",
    "models.lists-tested",
    "models",
    put("data/0/id", "another"),
    needs="model",
    cases="models.list",
)
fault(
    "responses-chained-result-refused",
    "accepts.chained-results",
    "admit",
    only(_is_chained_result, refuse()),
    cases=STORED,
)
fault("responses-needs-text-format", "accepts.settings", "admit", only(sent('"text":{}'), refuse()), cases=UNSTORED)
fault(
    "responses-refuses-custom-tools",
    "accepts.custom-tools",
    "admit",
    only(sent('"type":"custom"'), refuse()),
    cases="responses.codex",
)
fault(
    "responses-refuses-own-reasoning",
    "accepts.own-output",
    "admit",
    only(_has_item("reasoning"), refuse()),
    cases=REASONING,
)
fault(
    "responses-drops-instructions",
    "prompt.all-used",
    "prompt",
    only(sent('"instructions"'), lambda turn: setattr(turn.prompt, "messages", turn.prompt.messages[1:])),
    cases=INSTRUCTIONS,
)
fault("responses-drops-developer", "prompt.all-used", "prompt", _drop_developer_messages, cases=INSTRUCTIONS)

fault("responses-previous-id-ignored", "state.previous-used", "prompt", _forget_previous_turn, cases=STORED)
fault(
    "responses-any-previous-id",
    "refuses.unknown-previous",
    "admit",
    only(refused("previous_response_not_found"), accept),
    cases=UNSTORED,
)
fault("responses-store-false-ignored", "refuses.unstored-previous", "plain", _store_anyway, cases=UNSTORED)
fault("responses-unstored-can-be-fetched", "refuses.unstored-fetch", "head", _keep_for_fetching, cases=UNSTORED)
fault(
    "responses-two-histories",
    "refuses.previous-with-conversation",
    "admit",
    only(refused("mutually_exclusive"), accept),
    cases=STORED,
)
fault("responses-streams-not-stored", "state.fetched", "chunks", _forget_streamed, cases=STORED)
fault(
    "responses-previous-id-not-echoed", "echo.state", "head", in_responses("previous_response_id", GONE), cases=STORED
)
