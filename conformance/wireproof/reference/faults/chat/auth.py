"""Faults in checking the key, and in keeping it secret."""

import re

from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import accept, only, put, refused, sent
from wireproof.reference.turn import Turn


def _as_catalog(turn: Turn) -> None:
    turn.refusal, turn.operation = None, "models"


def _echo_key(turn: Turn) -> None:
    turn.headers["x-debug"] = (turn.request.headers or {}).get("authorization", "")


def _echo_key_in_pieces(turn: Turn) -> None:
    if sent("끝")(turn):
        turn.answer.text = re.findall(".{1,5}", (turn.request.headers or {}).get("authorization", "").split(" ")[-1])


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


def _is_denied_embeddings(turn: Turn) -> bool:
    return turn.path == "/embeddings" and turn.refusal is not None and turn.refusal.status == 401


fault(
    "open-embeddings",
    "auth.key-required",
    "admit",
    only(_is_denied_embeddings, lambda turn: setattr(turn, "refusal", None)),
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
