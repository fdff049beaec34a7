"""Faults in what is accepted, what is refused, and how."""

import hashlib

from wireproof.reference.faults.common.moves import (
    Entry,
    add_header,
    is_unicode,
    set_status,
)
from wireproof.reference.faults.moves import (
    accept,
    break_off,
    only,
    put,
    refuse,
    refused,
    sent,
)
from wireproof.reference.turn import Turn
from wireproof.serving import AbortError

LARGE_BODY = 1 << 19  # bytes


def _let_in(turn: Turn) -> None:
    turn.refusal = None


def _echo_key(turn: Turn) -> None:
    headers = turn.request.headers or {}
    turn.headers["x-debug"] = headers.get("authorization") or headers.get("x-api-key", "")


REFUSALS = [
    Entry(
        "wordy-retry-after", "errors.retry-after", "error", add_header("retry-after", "soon"), "errors.unknown-model"
    ),
    Entry(
        "key-hash-in-401",
        "errors.no-internals",
        "error",
        only(refused("api_key"), put("error/message", f"No row for {hashlib.sha256().hexdigest()}")),
        "auth.keys",
    ),
    Entry("always-cut", "errors.no-repeated-failure", "wire", only(is_unicode, break_off(AbortError)), "chat.unicode"),
    Entry(
        "500-on-bad-model",
        "errors.no-5xx-on-bad-input",
        "admit",
        only(refused("model_not_found"), refuse(500, "upstream_error")),
        "errors.unknown-model",
    ),
    Entry("bad-json-422", "refuses.bad-json", "error", only(refused("invalid_json"), set_status(422)), "errors.bodies"),
    Entry("array-422", "refuses.malformed", "error", only(refused("The body needs"), set_status(422)), "errors.bodies"),
    Entry(
        "any-model", "refuses.unknown-model", "admit", only(refused("model_not_found"), accept), "errors.unknown-model"
    ),
    Entry(
        "default-model", "refuses.missing-model", "admit", only(refused("/model needs"), accept), "generated.invalid"
    ),
    Entry(
        "cuts-long-input",
        "refuses.long-input",
        "admit",
        only(refused("context window"), accept),
        "errors.long-input",
        "long-input",
    ),
    Entry(
        "anything-goes", "refuses.unknown-path", "admit", only(refused("unknown_path"), _let_in), "errors.unknown-path"
    ),
    Entry(
        "streams-skip-auth",
        "auth.key-required",
        "admit",
        only(lambda turn: refused("api_key")(turn) and turn.fields.get("stream"), accept),
        "auth.keys",
    ),
    Entry(
        "open-catalog",
        "auth.catalog-needs-key",
        "admit",
        only(lambda turn: turn.operation == "models", _let_in),
        "auth.catalog",
    ),
    Entry("key-in-header", "auth.key-not-echoed", "head", _echo_key, "limits.cap"),
    Entry(
        "no-catalog",
        "accepts.catalog",
        "admit",
        only(lambda turn: turn.operation == "models", refuse(404, "unknown_path")),
        "models.list",
        "model",
    ),
    Entry(
        "refuses-images", "accepts.images", "admit", only(sent("Name the colour"), refuse()), "images.inline", "images"
    ),
    Entry("refuses-unicode", "accepts.valid-requests", "admit", only(is_unicode, refuse()), "chat.unicode"),
    Entry(
        "small-bodies-only",
        "accepts.large-body",
        "admit",
        only(lambda turn: len(turn.request.body or b"") > LARGE_BODY, refuse(413)),
        "generated.valid",
    ),
    Entry(
        "refuses-schema-references", "accepts.tool-schemas", "admit", only(sent('"$ref"'), refuse()), "generated.valid"
    ),
    Entry(
        "wedged-by-abandon",
        "concurrency.works-after-abandon",
        "admit",
        only(lambda turn: turn.state["abandoned"], refuse(500, "upstream_error")),
        "concurrency.abandon",
        "slow tokens",
    ),
]
