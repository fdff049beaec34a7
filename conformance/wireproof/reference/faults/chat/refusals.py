"""Faults in what is accepted, what is refused, and how."""

import hashlib
import re

from wireproof.reference import admission
from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import (
    GONE,
    accept,
    nth,
    only,
    put,
    refuse,
    refused,
    sent,
)
from wireproof.reference.faults.registry import Change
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
    turn.refusal, turn.operation = None, "models"


def _wedge(turn: Turn) -> None:
    if turn.state["abandoned"]:
        refuse(500, "upstream_error")(turn)


def _echo_key(turn: Turn) -> None:
    turn.headers["x-debug"] = (turn.request.headers or {}).get("authorization", "")


def _echo_key_in_pieces(turn: Turn) -> None:
    if sent("끝")(turn):
        turn.answer.text = re.findall(".{1,5}", (turn.request.headers or {}).get("authorization", "").split(" ")[-1])


fault(
    "flat-error",
    "errors.envelope",
    "error",
    lambda turn: setattr(turn, "body", turn.body["error"]),
    cases="auth.embeddings",
)
fault("numeric-code", "errors.envelope", "error", put("error/code", 400), cases="auth.embeddings")
fault("null-code", "errors.envelope", "error", put("error/code", None), cases="auth.embeddings")
fault("null-error-type", "errors.envelope", "error", put("error/type", None), cases="auth.embeddings")
fault("html-error", "errors.envelope", "wire", only(refused("invalid_json"), _html), cases="errors.bodies")
fault("passing-502", "response.status", "admit", only(nth(4), refuse(502, "bad_gateway")), cases="chat.modes")
fault(
    "model-404",
    "errors.code-status",
    "error",
    only(refused("model_not_found"), _status(404)),
    cases="errors.unknown-model",
)
fault(
    "overload-as-503", "errors.code-status", "admit", only(nth(4), refuse(503, "model_overloaded")), cases="chat.modes"
)
fault(
    "spent-budget-as-400",
    "errors.code-status",
    "admit",
    only(nth(4), refuse(400, "insufficient_quota")),
    "openai",
    cases="chat.modes",
)
fault("no-resets-at", "errors.resets-at", "admit", only(nth(4), refuse(429, "session_exhausted")), cases="chat.modes")
fault(
    "no-overload-hint",
    "errors.overload-hint",
    "admit",
    only(nth(4), refuse(529, "model_overloaded", "Busy.")),
    cases="chat.modes",
)
fault(
    "wrong-daily-reset",
    "errors.daily-reset",
    "admit",
    only(nth(4), refuse(429, "model_quota_exceeded", resets_at="2030-01-01T09:00:00Z")),
    cases="chat.modes",
)
fault(
    "wordy-retry-after",
    "errors.retry-after",
    "error",
    lambda turn: turn.headers.update({"retry-after": "soon"}),
    cases="auth.embeddings",
)
fault(
    "key-hash-in-401",
    "errors.no-internals",
    "error",
    only(refused("api_key"), put("error/message", f"No row for {hashlib.sha256().hexdigest()}")),
    cases="auth.embeddings",
)
fault(
    "efforts-unlisted",
    "errors.efforts-listed",
    "error",
    only(refused("effort"), put("error/message", "Unsupported.")),
    cases="reasoning.efforts",
)
fault(
    "500-on-nul",
    "errors.no-repeated-failure",
    "admit",
    only(sent("\\u0000"), refuse(500, "upstream_error")),
    cases="chat.unicode",
)
fault(
    "500-on-bad-json",
    "errors.no-5xx-on-bad-input",
    "admit",
    only(refused("invalid_json"), refuse(500, "upstream_error")),
    cases="errors.bodies",
)
fault(
    "500-on-array",
    "errors.no-5xx-on-bad-input",
    "admit",
    only(refused("The body needs"), refuse(500, "upstream_error")),
    cases="errors.bodies",
)
fault(
    "500-on-deep-type",
    "errors.no-5xx-on-bad-input",
    "admit",
    only(refused("function/arguments"), refuse(500, "upstream_error")),
    cases="generated.invalid",
)
fault("refusal-in-stream", "errors.no-5xx-on-bad-input", "wire", _refusal_in_stream, cases="errors.unknown-model")
fault(
    "wedged-by-abandon",
    "concurrency.works-after-abandon",
    "admit",
    _wedge,
    needs="slow tokens",
    cases="concurrency.abandon",
)

fault(
    "no-auth",
    "auth.key-required",
    "admit",
    only(lambda turn: refused("api_key")(turn) and "messages" in turn.fields, accept),
    cases="auth.keys",
)
fault(
    "streams-skip-auth",
    "auth.key-required",
    "admit",
    only(lambda turn: refused("api_key")(turn) and turn.fields.get("stream"), accept),
    cases="auth.keys",
)
fault(
    "wrong-401-code",
    "auth.key-required",
    "error",
    only(lambda turn: turn.status == 401, put("error/code", "unauthorized")),
    cases="auth.embeddings",
)
fault(
    "open-embeddings",
    "auth.key-required",
    "admit",
    only(lambda turn: turn.path == "/embeddings", lambda turn: setattr(turn, "refusal", None)),
    cases="auth.embeddings",
)
fault(
    "open-catalog",
    "auth.catalog-needs-key",
    "admit",
    only(lambda turn: turn.path == "/models", _as_catalog),
    cases="auth.catalog",
)
fault("key-in-header", "auth.key-not-echoed", "head", _echo_key, cases="chat.modes")
fault("key-in-pieces", "auth.key-not-echoed", "answer", _echo_key_in_pieces, cases="chat.unicode")
fault(
    "anything-goes",
    "refuses.unknown-path",
    "admit",
    only(refused("unknown_path"), _as_catalog),
    cases="errors.unknown-path",
)
fault(
    "no-catalog",
    "accepts.catalog",
    "admit",
    only(lambda turn: turn.path == "/models", refuse(404, "unknown_path")),
    needs="model",
    cases="models.list",
)
fault(
    "validation-422",
    "refuses.malformed",
    "error",
    only(refused("/temperature"), _status(422)),
    "openai",
    cases="generated.invalid",
)
fault(
    "model-403",
    "refuses.unknown-model",
    "admit",
    only(refused("model_not_found"), refuse(403, "not_allowed")),
    cases="errors.unknown-model",
)
fault(
    "wrong-json-code",
    "refuses.bad-json",
    "error",
    only(refused("invalid_json"), put("error/code", GONE)),
    cases="errors.bodies",
)
fault(
    "refuses-legacy-key",
    "accepts.legacy-key",
    "admit",
    only(lambda turn: admission.LEGACY_KEY in str(turn.request.headers), refuse(401, "invalid_api_key")),
    needs="legacy-key",
    cases="auth.legacy-key",
)
fault(
    "unlisted-fields-422",
    "accepts.unlisted-fields",
    "admit",
    only(sent('"seed"'), refuse(422)),
    cases="errors.unlisted-fields",
)

# Each accepts what the named refusal would have turned away.
fault("any-role", "refuses.broken-messages", "admit", only(refused("/role"), accept), cases="generated.invalid")
fault("any-later-role", "refuses.broken-messages", "admit", only(refused("/1/role"), accept), cases="generated.invalid")
fault(
    "any-later-tool-name",
    "refuses.tool-limits",
    "admit",
    only(refused("/tools/1/function/name"), accept),
    cases="generated.invalid",
)
fault("any-temperature", "refuses.malformed", "admit", only(refused("/temperature"), accept), cases="generated.invalid")
fault(
    "any-model",
    "refuses.unknown-model",
    "admit",
    only(refused("model_not_found"), accept),
    "openai",
    cases="errors.unknown-model",
)
fault("default-model", "refuses.missing-model", "admit", only(refused("/model"), accept), cases="generated.invalid")
fault(
    "chats-with-embedder",
    "refuses.embedding-model",
    "admit",
    only(refused("model_not_chat"), accept),
    cases="errors.embedding-model",
)
fault(
    "drops-tools",
    "refuses.unsupported-tools",
    "admit",
    only(refused("tools_not_supported"), accept),
    cases="tools.unsupported",
)
fault("any-effort", "refuses.bad-effort", "admit", only(refused("effort"), accept), cases="reasoning.efforts")
fault("129-tools", "refuses.tool-limits", "admit", only(refused("128 at most"), accept), cases="generated.invalid")
fault(
    "cuts-long-input",
    "refuses.long-input",
    "admit",
    only(refused("input_too_long"), accept),
    needs="long-input",
    cases="errors.long-input",
)
fault(
    "zero-cap",
    "refuses.zero-cap",
    "admit",
    only(refused("/max_tokens needs minimum"), accept),
    "subq",
    cases="generated.invalid",
)
fault(
    "cap-past-window",
    "refuses.huge-cap",
    "admit",
    only(refused("context_length"), accept),
    "subq",
    cases="limits.window",
)
fault(
    "17-pairs",
    "refuses.metadata-limits",
    "admit",
    only(refused("maxProperties"), accept),
    "subq",
    cases="metadata.refused",
)
fault(
    "nested-metadata",
    "refuses.metadata-values",
    "admit",
    only(refused("/metadata/k needs boolean"), accept),
    "subq",
    cases="metadata.refused",
)
fault(
    "dots-in-tool-names",
    "refuses.tool-limits",
    "admit",
    only(lambda turn: "dotted." in str(turn.fields), accept),
    cases="generated.invalid",
)
fault(
    "takes-medium",
    "refuses.bad-effort",
    "admit",
    only(lambda turn: "medium" in turn.fields.values(), accept),
    cases="reasoning.efforts",
)
fault(
    "any-provider",
    "refuses.bad-byok",
    "admit",
    only(lambda turn: str(turn.fields.get("model")).startswith("@w"), accept),
    cases="byok.malformed",
)
fault(
    "drops-images",
    "refuses.media-parts",
    "admit",
    only(lambda turn: "image_url" in str(turn.fields), accept),
    "subq",
    cases="files.media",
)

# Each refuses valid requests that hold the given text.
fault(
    "refuses-temperature-two",
    "accepts.valid-requests",
    "admit",
    only(sent('"temperature":2'), refuse()),
    "openai",
    cases="generated.valid",
)
fault(
    "refuses-system-parts",
    "accepts.valid-requests",
    "admit",
    only(sent('"system","content":['), refuse()),
    cases="generated.valid",
)
fault(
    "refuses-second-turn",
    "accepts.tools",
    "admit",
    only(sent('OK"},{"role":"assistant","content":null'), refuse()),
    cases="tools.round-trip",
)
fault("refuses-data-uri", "accepts.images", "admit", only(sent("Name the colour"), refuse()), cases="images.inline")
fault("refuses-input-list", "accepts.embeddings", "admit", only(sent('"input":['), refuse()), cases="embeddings.inputs")
fault(
    "refuses-huge-cap",
    "accepts.huge-cap",
    "admit",
    only(sent('"max_tokens":1000000000'), refuse()),
    cases="limits.huge-cap",
)
fault("refuses-128-tools", "accepts.tool-limits", "admit", only(sent('"t127"'), refuse()), cases="tools.limits")
fault(
    "refuses-listed-effort",
    "accepts.listed-efforts",
    "admit",
    only(sent('"reasoning_effort":"high"'), refuse()),
    cases="reasoning.efforts",
)
fault(
    "refuses-byok-label",
    "accepts.byok",
    "admit",
    only(sent("@reference:"), refuse()),
    needs="byok-model",
    cases="byok.named",
)
fault(
    "refuses-stop", "accepts.stop", "admit", only(sent('"stop":'), refuse()), "subq", cases="limits.stop-across-tokens"
)
fault("refuses-text-file", "accepts.files", "admit", only(sent("text/plain"), refuse()), "subq", cases="files.inline")
fault(
    "refuses-file-id",
    "accepts.file-id",
    "admit",
    only(sent("file_id"), refuse()),
    "subq",
    needs="file-id",
    cases="files.uploaded",
)
fault(
    "refuses-null-metadata",
    "accepts.metadata",
    "admit",
    only(sent('"metadata":null'), refuse()),
    "subq",
    cases="metadata.empty",
)
fault(
    "refuses-store", "accepts.store-false", "admit", only(sent('"store":false'), refuse()), "subq", cases="storage.off"
)
fault(
    "refuses-echoed-reasoning",
    "accepts.echoed-reasoning",
    "admit",
    only(sent("reasoning_content"), refuse()),
    "subq",
    cases="reasoning.echoed",
)
