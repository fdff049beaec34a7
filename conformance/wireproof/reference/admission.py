"""Which requests the reference gateway refuses, and how each profile words it."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from wireproof.contract import Contract
from wireproof.reference import model
from wireproof.reference.turn import Refusal, Turn
from wireproof.wire.exchange import Json

KEY = "sq-arca-wireproof-reference-key-2f6c"
LEGACY_KEY = "ws-wireproof-reference-key-2f6c"
CHAT_MODEL, TOOLLESS_MODEL, EMBEDDING_MODEL = "reference-chat", "reference-mini", "reference-embed"
BYOK_MODEL = "@reference:work/vendor/model"
WINDOW = 8192
_PATHS = {("POST", "/chat/completions"), ("GET", "/models"), ("POST", "/embeddings")}


@dataclass(frozen=True)
class Dialect:
    efforts: tuple[str, ...]
    unknown_model: int = 404
    malformed: str = "invalid_request"
    broken_messages: str = "invalid_request"
    long_input: str = "context_length_exceeded"
    most_tools: int = 1 << 20
    metered: bool = False  # quota headers, request ids, receipts, and usage unasked
    clamps: bool = True
    hides_reasoning: bool = False
    echoes_metadata: bool = False


_SEVEN = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
DIALECTS = {
    "openai": Dialect(_SEVEN),
    "square1": Dialect(
        ("none", "low", "high"),
        400,
        broken_messages="invalid_messages",
        long_input="input_too_long",
        most_tools=128,
        metered=True,
    ),
    "subq": Dialect(
        _SEVEN, 404, "validation_error", "validation_error", clamps=False, hides_reasoning=True, echoes_metadata=True
    ),
}


def documented_error(code: str, status: int) -> Refusal:
    """Any of a contract's errors, with the details that it promises."""
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    resets = code.endswith(("_exhausted", "_cooldown", "_quota_exceeded"))
    message = "모델이 붐빕니다. 1초 후 다시 시도하세요." if status == 529 else f"요청을 처리할 수 없습니다 ({code})."
    return Refusal(status, code, message, {"resets_at": midnight.isoformat()} if resets else {})


class Admission:
    def __init__(self, contract: Contract, dialect: Dialect, keys: tuple[str, ...], *, any_model: bool) -> None:
        self._contract, self._dialect, self._keys, self._any_model = contract, dialect, keys, any_model

    def check(self, turn: Turn) -> Refusal | None:
        """Parse the request into `turn.fields`, and say why it is refused, if it is."""
        request = turn.request
        try:
            parsed = json.loads((request.body or b"").decode())
        except (ValueError, RecursionError):
            parsed = ...
        turn.fields = parsed if isinstance(parsed, dict) else {}
        if self._keys and (request.headers or {}).get("authorization") not in [f"Bearer {key}" for key in self._keys]:
            return Refusal(401, "invalid_api_key", "The API key is missing or wrong.")
        if (request.method, turn.path) not in _PATHS:
            return Refusal(404, "unknown_path", "There is no such endpoint.")
        if turn.path == "/models":
            return None
        if parsed is ...:
            return Refusal(400, "invalid_json", "The body is not JSON.")
        schema = (
            self._contract.operations["POST /embeddings"] if turn.path == "/embeddings" else self._contract.generation
        ).request
        for found in schema.violations(parsed) if schema else ():
            code = self._dialect.broken_messages if found.pointer.startswith("/messages") else self._dialect.malformed
            return Refusal(400, code, f"{found.pointer or 'The body'} needs {found.expected}.")
        return self._check_model(turn.fields["model"], turn.path) or (
            self._check_chat(turn.fields) if turn.path == "/chat/completions" else None
        )

    def _check_model(self, name: str, path: str) -> Refusal | None:
        served = name in (CHAT_MODEL, TOOLLESS_MODEL, EMBEDDING_MODEL, BYOK_MODEL)
        if not (served or (self._any_model and not re.match("@|wireproof-no-such", name))):
            return Refusal(self._dialect.unknown_model, "model_not_found", "There is no such model.")
        if name == EMBEDDING_MODEL and path == "/chat/completions":
            return Refusal(400, "model_not_chat", "That is an embedding model.")
        return None

    def _check_chat(self, fields: Json) -> Refusal | None:
        dialect, tools, cap = self._dialect, fields.get("tools") or (), fields.get("max_tokens")
        if not fields["messages"]:
            return Refusal(400, dialect.broken_messages, "/messages needs one message or more.")
        if tools and fields["model"] == TOOLLESS_MODEL:
            return Refusal(400, "tools_not_supported", "That model takes no tools.")
        if len(tools) > dialect.most_tools:
            return Refusal(400, dialect.malformed, f"/tools takes {dialect.most_tools} at most.")
        if (fields.get("reasoning_effort") or "none") not in dialect.efforts:
            return Refusal(400, "invalid_reasoning_effort", f"Accepted: {', '.join(dialect.efforts)}.")
        if cap is not None and cap < 1:
            return Refusal(400, dialect.malformed, "/max_tokens needs 1 or more.")
        if model.prompt_tokens(fields) + (0 if dialect.clamps else cap or 0) > WINDOW:
            return Refusal(400, dialect.long_input, "The request does not fit the context window.")
        return None
