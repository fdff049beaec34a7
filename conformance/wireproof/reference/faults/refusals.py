"""Faults in what is accepted, what is refused, and how."""

import hashlib
import re

from wireproof.reference import admission
from wireproof.reference.faults.registry import GONE, Change, accept, fault, nth, only, put, refuse, refused, sent
from wireproof.reference.turn import Turn, frame


def _status(status: int) -> Change:
    return lambda turn: setattr(turn, "status", status)


def _html(turn: Turn) -> None:
    turn.headers["content-type"] = "text/html"
    turn.wire = [b"<html><body>Bad Request</body></html>"]


def _refusal_in_stream(turn: Turn) -> None:
    if refused("model_not_found")(turn) and turn.fields.get("stream"):
        turn.status, turn.wire = 200, [frame(turn.body)]
        turn.headers["content-type"] = "text/event-stream"


def _as_catalog(turn: Turn) -> None:
    turn.refusal, turn.request = None, type(turn.request)("GET", "/v1/models", turn.request.headers)


def _wedge(turn: Turn) -> None:
    if turn.state["abandoned"]:
        refuse(500, "upstream_error")(turn)


def _echo_key(turn: Turn) -> None:
    turn.headers["x-debug"] = (turn.request.headers or {}).get("authorization", "")


def _echo_key_in_pieces(turn: Turn) -> None:
    if sent("끝")(turn):
        turn.answer.text = re.findall(".{1,5}", (turn.request.headers or {}).get("authorization", "").split(" ")[-1])


fault("flat-error", "errors.envelope", "error", lambda turn: setattr(turn, "body", turn.body["error"]))
fault("numeric-code", "errors.envelope", "error", put("error/code", 400))
fault("null-code", "errors.envelope", "error", put("error/code", None))
fault("null-error-type", "errors.envelope", "error", put("error/type", None))
fault("html-error", "errors.envelope", "wire", only(refused("invalid_json"), _html))
fault("passing-502", "response.status", "admit", only(nth(4), refuse(502, "bad_gateway")))
fault("model-404", "errors.code-status", "error", only(refused("model_not_found"), _status(404)))
fault("overload-as-503", "errors.code-status", "admit", only(nth(4), refuse(503, "model_overloaded")))
fault("spent-budget-as-400", "errors.code-status", "admit", only(nth(4), refuse(400, "insufficient_quota")), "openai")
fault("no-resets-at", "errors.resets-at", "admit", only(nth(4), refuse(429, "session_exhausted")))
fault("no-overload-hint", "errors.overload-hint", "admit", only(nth(4), refuse(529, "model_overloaded", "Busy.")))
fault(
    "wrong-daily-reset",
    "errors.daily-reset",
    "admit",
    only(nth(4), refuse(429, "model_quota_exceeded", resets_at="2030-01-01T09:00:00Z")),
)
fault("wordy-retry-after", "errors.retry-after", "error", lambda turn: turn.headers.update({"retry-after": "soon"}))
fault(
    "key-hash-in-401",
    "errors.no-internals",
    "error",
    only(refused("api_key"), put("error/message", f"No row for {hashlib.sha256().hexdigest()}")),
)
fault(
    "efforts-unlisted", "errors.efforts-listed", "error", only(refused("effort"), put("error/message", "Unsupported."))
)
fault("500-on-nul", "errors.no-repeated-failure", "admit", only(sent("\\u0000"), refuse(500, "upstream_error")))
fault(
    "500-on-bad-json",
    "errors.no-5xx-on-bad-input",
    "admit",
    only(refused("invalid_json"), refuse(500, "upstream_error")),
)
fault(
    "500-on-array",
    "errors.no-5xx-on-bad-input",
    "admit",
    only(refused("The body needs"), refuse(500, "upstream_error")),
)
fault(
    "500-on-deep-type",
    "errors.no-5xx-on-bad-input",
    "admit",
    only(refused("function/arguments"), refuse(500, "upstream_error")),
)
fault("refusal-in-stream", "errors.no-5xx-on-bad-input", "wire", _refusal_in_stream)
fault("wedged-by-abandon", "concurrency.works-after-abandon", "admit", _wedge, needs="slow tokens")

fault(
    "no-auth",
    "auth.key-required",
    "admit",
    only(lambda turn: refused("api_key")(turn) and "messages" in turn.fields, accept),
)
fault(
    "streams-skip-auth",
    "auth.key-required",
    "admit",
    only(lambda turn: refused("api_key")(turn) and turn.fields.get("stream"), accept),
)
fault(
    "wrong-401-code",
    "auth.key-required",
    "error",
    only(lambda turn: turn.status == 401, put("error/code", "unauthorized")),
)
fault(
    "open-embeddings",
    "auth.key-required",
    "admit",
    only(lambda turn: turn.path == "/embeddings", lambda turn: setattr(turn, "refusal", None)),
)
fault("open-catalog", "auth.catalog-needs-key", "admit", only(lambda turn: turn.path == "/models", _as_catalog))
fault("key-in-header", "auth.key-not-echoed", "head", _echo_key)
fault("key-in-pieces", "auth.key-not-echoed", "answer", _echo_key_in_pieces)
fault("anything-goes", "refuses.unknown-path", "admit", only(refused("unknown_path"), _as_catalog))
fault(
    "no-catalog",
    "accepts.catalog",
    "admit",
    only(lambda turn: turn.path == "/models", refuse(404, "unknown_path")),
    needs="model",
)
fault("validation-422", "refuses.malformed", "error", only(refused("/temperature"), _status(422)), "openai")
fault("model-403", "refuses.unknown-model", "admit", only(refused("model_not_found"), refuse(403, "not_allowed")))
fault("wrong-json-code", "refuses.bad-json", "error", only(refused("invalid_json"), put("error/code", GONE)))
fault(
    "refuses-legacy-key",
    "accepts.legacy-key",
    "admit",
    only(lambda turn: admission.LEGACY_KEY in str(turn.request.headers), refuse(401, "invalid_api_key")),
    needs="legacy-key",
)
fault("unlisted-fields-422", "accepts.unlisted-fields", "admit", only(sent('"seed"'), refuse(422)))

# Each accepts what the named refusal would have turned away.
for _name, _rule, _refusal, _profile, _needs in [
    ("any-role", "refuses.broken-messages", "/role", "square1", ""),
    ("any-later-role", "refuses.broken-messages", "/1/role", "square1", ""),
    ("any-later-tool-name", "refuses.tool-limits", "/tools/1/function/name", "square1", ""),
    ("any-temperature", "refuses.malformed", "/temperature", "square1", ""),
    ("any-model", "refuses.unknown-model", "model_not_found", "openai", ""),
    ("default-model", "refuses.missing-model", "/model", "square1", ""),
    ("chats-with-embedder", "refuses.embedding-model", "model_not_chat", "square1", ""),
    ("drops-tools", "refuses.unsupported-tools", "tools_not_supported", "square1", ""),
    ("any-effort", "refuses.bad-effort", "effort", "square1", ""),
    ("129-tools", "refuses.tool-limits", "128 at most", "square1", ""),
    ("cuts-long-input", "refuses.long-input", "input_too_long", "square1", "long-input"),
    ("zero-cap", "refuses.zero-cap", "/max_tokens needs minimum", "subq", ""),
    ("cap-past-window", "refuses.huge-cap", "context_length", "subq", ""),
    ("17-pairs", "refuses.metadata-limits", "maxProperties", "subq", ""),
    ("nested-metadata", "refuses.metadata-values", "/metadata/k needs boolean", "subq", ""),
]:
    fault(_name, _rule, "admit", only(refused(_refusal), accept), _profile, _needs)
fault("dots-in-tool-names", "refuses.tool-limits", "admit", only(lambda turn: "dotted." in str(turn.fields), accept))
fault("takes-medium", "refuses.bad-effort", "admit", only(lambda turn: "medium" in turn.fields.values(), accept))
fault(
    "any-provider",
    "refuses.bad-byok",
    "admit",
    only(lambda turn: str(turn.fields.get("model")).startswith("@w"), accept),
)
fault(
    "drops-images", "refuses.media-parts", "admit", only(lambda turn: "image_url" in str(turn.fields), accept), "subq"
)

# Each refuses valid requests that hold the given text.
for _name, _rule, _text, _profile, _needs in [
    ("refuses-temperature-two", "accepts.valid-requests", '"temperature":2', "square1", ""),
    ("refuses-system-parts", "accepts.valid-requests", '"system","content":[', "square1", ""),
    ("refuses-second-turn", "accepts.tools", 'OK"},{"role":"assistant","content":null', "square1", ""),
    ("refuses-data-uri", "accepts.images", "Name the colour", "square1", ""),
    ("refuses-input-list", "accepts.embeddings", '"input":[', "square1", ""),
    ("refuses-huge-cap", "accepts.huge-cap", '"max_tokens":1000000000', "square1", ""),
    ("refuses-128-tools", "accepts.tool-limits", '"t127"', "square1", ""),
    ("refuses-listed-effort", "accepts.listed-efforts", '"reasoning_effort":"high"', "square1", ""),
    ("refuses-byok-label", "accepts.byok", "@reference:", "square1", "byok-model"),
    ("refuses-stop", "accepts.stop", '"stop":', "subq", ""),
    ("refuses-text-file", "accepts.files", "text/plain", "subq", ""),
    ("refuses-file-id", "accepts.file-id", "file_id", "subq", "file-id"),
    ("refuses-null-metadata", "accepts.metadata", '"metadata":null', "subq", ""),
    ("refuses-store", "accepts.store-false", '"store":false', "subq", ""),
    ("refuses-echoed-reasoning", "accepts.echoed-reasoning", "reasoning_content", "subq", ""),
]:
    fault(_name, _rule, "admit", only(sent(_text), refuse()), _profile, _needs)
