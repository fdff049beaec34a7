"""Faults in what is accepted, what is refused, and how."""

from wireproof.reference.faults.messages import fault
from wireproof.reference.faults.moves import GONE, Condition, accept, only, put, refuse, refused, sent
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import Stage, Turn

LEAST_CAP = 16  # as a gateway with a Responses upstream may demand
SMALL_BODY = 1000  # bytes
BODIES = "errors.bodies"
UNKNOWN_MODEL = "errors.unknown-model"
KEYS = "auth.* clients.*"
INVALID = "generated.invalid"
CHECK = "clients.model-check"
EXTRAS = "clients.extras"


def _declare(name: str, trips: str, stage: Stage, change: Change, cases: str, needs: str = "") -> None:
    fault(f"messages-{name}", trips, stage, change, needs=needs, cases=cases)


def _refuses(name: str, trips: str, condition: Condition, cases: str, needs: str = "") -> None:
    _declare(name, trips, "admit", only(condition, refuse()), cases, needs)


def _accepts(name: str, trips: str, refusal: str, cases: str, needs: str = "") -> None:
    _declare(name, trips, "admit", only(refused(refusal), accept), cases, needs)


def _header(turn: Turn, name: str) -> str:
    return (turn.request.headers or {}).get(name, "")


def _chat_envelope(turn: Turn) -> None:
    assert turn.refusal
    turn.body = turn.refusal.envelope()


def _needs_header(name: str) -> Change:
    return only(lambda turn: not _header(turn, name), refuse(401, "invalid_api_key", "The API key is missing."))


def _is_bad_bearer(turn: Turn) -> bool:
    return refused("api_key")(turn) and bool(_header(turn, "authorization"))


def _let_in(turn: Turn) -> None:
    turn.refusal = None


def _count_needs_a_cap(turn: Turn) -> bool:
    return turn.operation == "count_tokens" and not turn.refusal


def _checks_the_model(turn: Turn) -> bool:
    return turn.is_completion and turn.prompt.cap == 1 and len(turn.request.body or b"") < SMALL_BODY


def _has_small_cap(turn: Turn) -> bool:
    return turn.is_completion and (turn.prompt.cap or 0) < LEAST_CAP


def _has_system_turn(turn: Turn) -> bool:
    return not turn.refusal and sent('"role":"system"')(turn)


_CRASH = refuse(500, "upstream_error")

_declare("chat-envelope", "errors.envelope", "error", _chat_envelope, UNKNOWN_MODEL)
_declare("chat-envelope-on-validation", "errors.envelope", "error", only(refused("needs"), _chat_envelope), BODIES)
_declare("error-without-message", "errors.envelope", "error", put("error/message", GONE), BODIES)
_declare("one-error-type", "errors.type-status", "error", put("error/type", "api_error"), UNKNOWN_MODEL)
_declare("500-on-wrong-key", "errors.no-5xx-on-bad-input", "admit", only(_is_bad_bearer, _CRASH), KEYS)

_declare("any-bearer-token", "auth.key-required", "admit", only(_is_bad_bearer, accept), KEYS)
_declare(
    "open-count",
    "auth.key-required",
    "admit",
    only(lambda turn: turn.operation == "count_tokens" and refused("api_key")(turn), _let_in),
    "count.parts",
)
_declare("refuses-bearer", "auth.either-header", "admit", _needs_header("x-api-key"), KEYS)
_declare("refuses-x-api-key", "auth.either-header", "admit", _needs_header("authorization"), KEYS)

_accepts("default-cap", "refuses.missing-cap", "/max_tokens needs this field", INVALID)

_refuses(
    "refuses-beta-query",
    "accepts.valid-requests",
    lambda turn: turn.is_completion and "beta=true" in turn.request.url,
    CHECK,
)
_refuses("refuses-cap-of-one", "accepts.valid-requests", _checks_the_model, CHECK)
_refuses("refuses-small-caps", "accepts.valid-requests", _has_small_cap, CHECK)
_refuses("refuses-one-stop", "accepts.valid-requests", lambda turn: len(turn.prompt.stops) == 1, "limits.stop-*")
_refuses("refuses-own-thinking", "accepts.thinking", sent('"signature"'), "thinking.*")
_refuses("refuses-betas", "accepts.client-extras", lambda turn: _header(turn, "anthropic-beta"), EXTRAS)
_refuses("refuses-metadata", "accepts.client-extras", sent('"user_id"'), EXTRAS)
_refuses("refuses-long-tool-names", "accepts.client-extras", sent("x" * 100), EXTRAS)
_refuses("count-needs-a-cap", "accepts.count-tokens", _count_needs_a_cap, "count.parts")
_refuses("refuses-system-turns", "accepts.histories", _has_system_turn, "generated.valid")
