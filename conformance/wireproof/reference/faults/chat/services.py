"""Correct services that differ from what a plain run assumes. Each is one legal oddity, played at several stages."""

import re
import secrets

from msgspec.structs import replace

from wireproof.conversation import ToolCall
from wireproof.reference import admission
from wireproof.reference.faults.moves import nth, only
from wireproof.reference.faults.registry import Change, Declarer
from wireproof.reference.turn import ErrorReply, Turn
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, as_list

legal = Declarer("chat", profile="openai").legal

CLASSIFIER = "reference-screen"
AZURE_PATH = re.compile(r"/openai(?:/deployments/(?P<deployment>[^/]+))?(?P<rest>/[^?]*)\?.*api-version=.*")
GEMINI_BASE = "/v1beta/openai"
SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
ENOUGH_TO_FINISH = 16  # tokens
LONGEST_CALL_ID = 40
SAMPLING_FIELDS = ("stop", "logprobs", "top_p", "presence_penalty", "frequency_penalty")


def _on_completions(*changes: Change) -> Change:
    """Apply changes in turn, until one of them refuses the request."""

    def change(turn: Turn) -> None:
        for each in changes:
            if turn.is_completion:
                each(turn)

    return change


def _refuse(turn: Turn, code: str, message: str, param: str | None = None) -> None:
    turn.refusal = ErrorReply(400, code, message, {"param": param})


def _unsupported(*names: str) -> Change:
    def change(turn: Turn) -> None:
        for name in names:
            if turn.fields.get(name) is not None:
                _refuse(turn, "unsupported_parameter", f"This model does not support '{name}'.", name)
                return

    return change


def _takes_efforts(*efforts: str) -> Change:
    def change(turn: Turn) -> None:
        if turn.prompt.effort not in (None, *efforts):
            message = f"This model does not support the effort '{turn.prompt.effort}'. It takes {', '.join(efforts)}."
            _refuse(turn, "unsupported_value", message, "reasoning_effort")

    return change


def _takes_temperature_one(turn: Turn) -> None:
    if turn.prompt.temperature not in (None, 1):
        _refuse(turn, "unsupported_value", "This model takes no 'temperature' but 1.", "temperature")


def _reasons(turn: Turn) -> None:
    turn.thoughts = 0 if turn.prompt.effort == "none" else 2


def _hide_reasoning(turn: Turn) -> None:
    answer = turn.answer
    answer.counted_output = answer.output_tokens
    answer.hidden_tokens += len(answer.reasoning)
    answer.reasoning = []


def _refuses_to_be_cut_short(turn: Turn) -> None:
    if not turn.prompt.stream and 0 < (turn.prompt.cap or 0) < ENOUGH_TO_FINISH:
        _refuse(turn, "invalid_request", "Could not finish the message, since max_tokens was reached.")


def _calls_in_history(turn: Turn) -> list[ToolCall]:
    return [part for message in turn.prompt.messages for part in message.parts if isinstance(part, ToolCall)]


# OpenAI


def _takes_tools_without_reasoning(turn: Turn) -> None:
    if turn.prompt.tools and turn.prompt.effort != "none":
        _refuse(turn, "invalid_request", "Tools are not supported with this reasoning_effort.", "reasoning_effort")


def _refuses_unknown_fields(turn: Turn) -> None:
    contract = turn.endpoint.contract
    schemas = contract.definition.document["components"]["schemas"] if contract else {}
    known = {name for schema in schemas.values() for name in schema.get("properties", ())}
    if unknown := sorted(turn.fields.keys() - known):
        _refuse(turn, "unknown_parameter", f"Unknown parameter: '{unknown[0]}'.", unknown[0])


def _refuses_long_call_ids(turn: Turn) -> None:
    if any(len(call.id) > LONGEST_CALL_ID for call in _calls_in_history(turn)):
        _refuse(turn, "string_above_max_length", "A 'tool_calls[0].id' is too long.")


legal(
    "service-openai",
    "admit",
    _on_completions(_refuses_unknown_fields, _refuses_long_call_ids),
)
legal(
    "service-openai-reasoning",
    "admit",
    _on_completions(
        _unsupported("max_tokens", *SAMPLING_FIELDS),
        _takes_temperature_one,
        _takes_efforts("low", "medium", "high"),
        _refuses_to_be_cut_short,
        _reasons,
    ),
    also={"answer": _hide_reasoning},
)
legal(
    "service-openai-optional-reasoning",
    "admit",
    _on_completions(
        _unsupported("max_tokens"),
        only(lambda turn: turn.prompt.effort != "none", _unsupported(*SAMPLING_FIELDS), _takes_temperature_one),
        _takes_efforts("none", "low", "medium", "high", "xhigh"),
        _takes_tools_without_reasoning,
        _reasons,
    ),
    also={"answer": _hide_reasoning},
)


# DeepSeek and vLLM


def _needs_top_p_above_zero(turn: Turn) -> None:
    if turn.prompt.top_p == 0:
        _refuse(turn, "invalid_request", "top_p has to be above 0.")


legal("service-deepseek", "admit", _on_completions(_needs_top_p_above_zero))


# Mistral


def _needs_short_call_ids(turn: Turn) -> None:
    if not all(re.fullmatch(r"[A-Za-z0-9]{9}", call.id) for call in _calls_in_history(turn)):
        _refuse(turn, "invalid_function_call", "A tool call id has to be 9 letters or digits.")


def _needs_full_top_p_when_greedy(turn: Turn) -> None:
    if turn.prompt.temperature == 0 and turn.prompt.top_p not in (None, 1):
        _refuse(turn, "invalid_request", "With greedy sampling, top_p has to be 1.")


def _make_short_call_ids(turn: Turn) -> None:
    for call in turn.answer.calls:
        call.id = f"c{secrets.token_hex(4)}"


legal(
    "service-mistral",
    "admit",
    _on_completions(_needs_short_call_ids, _needs_full_top_p_when_greedy, _needs_top_p_above_zero),
    also={"answer": _make_short_call_ids},
)


# Gemini


def _serve_under_gemini_base(turn: Turn) -> None:
    turn.request = replace(turn.request, url=turn.request.url.replace(GEMINI_BASE, "/v1", 1))


def _needs_signed_calls(turn: Turn) -> None:
    for message in reversed(turn.fields["messages"]):
        if message["role"] == "user":
            return
        calls = as_list(message.get("tool_calls"))
        if calls and calls[0].get("extra_content") != SIGNATURE:
            _refuse(turn, "invalid_argument", "A call in this turn lacks its thought_signature.")


def _sign_calls(turn: Turn) -> None:
    for document in turn.documents:
        for choice in document["choices"]:
            message: Json = as_dict(choice.get("message") or choice.get("delta"))
            for call in message.get("tool_calls", ()):
                if "id" in call:
                    call["extra_content"] = SIGNATURE


def _list_as_resources(turn: Turn) -> None:
    for entry in turn.body["data"]:
        entry["id"] = f"models/{entry['id']}"


legal(
    "service-gemini",
    "admit",
    _on_completions(_needs_signed_calls),
    also={
        "arrive": _serve_under_gemini_base,
        "plain": _sign_calls,
        "chunks": _sign_calls,
        "models": _list_as_resources,
    },
)


# Azure OpenAI


def _route_by_deployment(turn: Turn) -> None:
    """Under Azure's own URLs the key is in `api-key`, and the URL, not the body, names the model."""
    found = AZURE_PATH.fullmatch(turn.request.url)
    if not found:
        return
    headers = dict(turn.request.headers or {})
    headers["authorization"] = f"Bearer {headers.get('api-key', '')}"
    turn.request = replace(turn.request, url=f"/v1{found['rest']}", headers=headers)
    if found["deployment"]:
        turn.request = replace(turn.request, body=_with_model(turn.request.body or b"", found["deployment"]))


def _with_model(body: bytes, model: str) -> bytes:
    """JSON parsers keep the last of two equal keys."""
    body = body.rstrip()
    if not body.endswith(b"}") or body == b"{}":
        return body
    return body[:-1] + f', "model": "{model}"}}'.encode()


def _deploys_only_the_chat_model(turn: Turn) -> None:
    is_for_a_model = turn.operation in ("generate", "embeddings") and isinstance(turn.fields.get("model"), str)
    is_let_in = not turn.refusal or turn.refusal.code == "model_not_found"
    if is_for_a_model and is_let_in and turn.fields["model"] != admission.CHAT_MODEL:
        turn.refusal = ErrorReply(404, "DeploymentNotFound", "This resource has no such deployment.")


legal("service-azure", "admit", _deploys_only_the_chat_model, also={"arrive": _route_by_deployment})


# Groq


def _list_classifier_first(turn: Turn) -> None:
    turn.body["data"].insert(0, turn.body["data"][0] | {"id": CLASSIFIER})


def _classify(turn: Turn) -> None:
    if turn.fields.get("model") != CLASSIFIER or not turn.refusal or turn.refusal.code != "model_not_found":
        return
    turn.refusal = None
    if turn.fields.get("stream") or turn.fields.get("tools"):
        _refuse(turn, "invalid_request", "A classifier takes neither streams nor tools.")


legal("service-groq", "admit", _classify, also={"models": _list_classifier_first})


# Waits that are not in Retry-After's seconds


def _limited(headers: dict[str, str]) -> Change:
    def change(turn: Turn) -> None:
        turn.refusal = ErrorReply(429, "rate_limit_exceeded", "Too many tokens in this window.")
        turn.headers |= headers

    return change


legal("wait-in-milliseconds", "admit", only(nth(2), _limited({"retry-after-ms": "20"})), cases="chat.modes")
legal(
    "wait-for-tokens",
    "admit",
    only(nth(2), _limited({"x-ratelimit-reset-tokens": "20ms", "x-ratelimit-remaining-tokens": "0"})),
    cases="chat.modes",
)


# SubQ's successor model, as a third party describes it


legal(
    "service-subq-successor",
    "admit",
    _on_completions(_takes_efforts("low", "high", "max"), _takes_temperature_one, _reasons),
)
