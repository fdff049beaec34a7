"""Faults in how an error is reported, and crashes."""

import hashlib

from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import nth, only, put, refuse, refused, sent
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


def _wedge(turn: Turn) -> None:
    if turn.state["abandoned"]:
        refuse(500, "upstream_error")(turn)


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
