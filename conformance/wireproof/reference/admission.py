"""Which requests the reference gateway refuses on every protocol."""

import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from wireproof.conversation import Message, ToolCall, ToolResult
from wireproof.reference import model
from wireproof.reference.turn import ErrorReply, Turn

KEY = "sq-arca-wireproof-reference-key-2f6c"
LEGACY_KEY = "ws-wireproof-reference-key-2f6c"
CHAT_MODEL = "reference-chat"
TOOLLESS_MODEL = "reference-mini"
EMBEDDING_MODEL = "reference-embed"
BYOK_MODEL = "@reference:work/vendor/model"
WINDOW = 8192
# A vendor's document may allow more than a reader can read.
WRONG_SHAPE = (LookupError, TypeError, AttributeError, ValueError, RecursionError)
_MADE_UP_MODEL = re.compile("@|wireproof-no-such")


def documented_error(code: str, status: int) -> ErrorReply:
    """Any of a contract's errors, with the details that it promises."""
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    resets = code.endswith(("_exhausted", "_cooldown", "_quota_exceeded"))
    message = "모델이 붐빕니다. 1초 후 다시 시도하세요." if status == 529 else f"요청을 처리할 수 없습니다 ({code})."
    return ErrorReply(status, code, message, {"resets_at": midnight.isoformat()} if resets else {})


class Admission:
    def __init__(self, keys: tuple[str, ...], *, any_model: bool) -> None:
        self._keys = keys
        self._any_model = any_model
        self.own_models = {CHAT_MODEL, TOOLLESS_MODEL, EMBEDDING_MODEL, BYOK_MODEL}

    def check(self, turn: Turn) -> ErrorReply | None:
        """Fill `turn.fields` and `turn.prompt`, and say why the request is refused, if it is."""
        try:
            body, is_json = json.loads((turn.request.body or b"").decode()), True
        except (ValueError, RecursionError):
            body, is_json = None, False
        turn.fields = body if isinstance(body, dict) else {}
        if not self._has_key(turn):
            return ErrorReply(401, "invalid_api_key", "The API key is missing or wrong.")
        if turn.operation == "unknown":
            return ErrorReply(404, "unknown_path", "There is no such endpoint.")
        if turn.operation == "models":
            return None
        if turn.request.method != "POST":
            return turn.endpoint.check(turn)
        if not is_json:
            return ErrorReply(400, "invalid_json", "The body is not JSON.")
        try:
            return _check_schema(turn, body) or self._check_model(turn) or _check_prompt(turn)
        except WRONG_SHAPE:
            return turn.endpoint.malformed("A field is missing, or has the wrong type.")

    def _has_key(self, turn: Turn) -> bool:
        offered = turn.endpoint.offered_keys(turn.request.headers or {})
        return not self._keys or any(key in self._keys for key in offered)

    def _check_model(self, turn: Turn) -> ErrorReply | None:
        name = turn.fields["model"]
        if name not in self.own_models and (not self._any_model or _MADE_UP_MODEL.match(name)):
            return ErrorReply(turn.endpoint.dialect.unknown_model_status, "model_not_found", "There is no such model.")
        if name == EMBEDDING_MODEL and turn.operation != "embeddings":
            return ErrorReply(400, "model_not_chat", "That is an embedding model.")
        return None


def _check_schema(turn: Turn, body: Any) -> ErrorReply | None:
    endpoint = turn.endpoint
    operation = endpoint.contract.operations.get(f"POST {turn.path}") if endpoint.contract else None
    violations = operation.request.violations(body) if operation and operation.request else []
    if not violations:
        return None
    first = violations[0]
    message = f"{first.pointer or 'The body'} needs {first.expected}."
    if first.pointer.startswith(f"/{endpoint.history_field}"):
        return ErrorReply(400, endpoint.dialect.broken_messages_code, message)
    return endpoint.malformed(message)


def _check_prompt(turn: Turn) -> ErrorReply | None:
    if turn.operation == "embeddings":
        return None
    turn.prompt = turn.endpoint.read_prompt(turn.fields)
    return turn.endpoint.check(turn) or _check_history(turn) or _check_tools(turn) or _check_limits(turn)


def _check_history(turn: Turn) -> ErrorReply | None:
    endpoint, messages = turn.endpoint, turn.prompt.messages
    problem = _pairing_problem(messages, at_once=endpoint.results_follow_at_once) if messages else "one message or more"
    if problem:
        return ErrorReply(400, endpoint.dialect.broken_messages_code, f"/{endpoint.history_field} needs {problem}.")
    return None


def _pairing_problem(messages: Sequence[Message], *, at_once: bool) -> str:
    """What is missing for every call to have one result, and every result a call."""
    waiting: list[str] = []
    for message in messages:
        if waiting and at_once and message.role != "tool":
            break
        for part in message.parts:
            if isinstance(part, ToolCall):
                waiting.append(part.id)
            elif isinstance(part, ToolResult):
                if part.call_id not in waiting:
                    return f"a call before the result for {part.call_id}"
                waiting.remove(part.call_id)
    return f"a result after the call {waiting[0]}" if waiting else ""


def _check_tools(turn: Turn) -> ErrorReply | None:
    prompt, most = turn.prompt, turn.endpoint.dialect.most_tools
    if prompt.tools and prompt.model == TOOLLESS_MODEL:
        return ErrorReply(400, "tools_not_supported", "That model takes no tools.")
    if most is not None and len(prompt.tools) > most:
        return turn.endpoint.malformed(f"/tools takes {most} at most.")
    return None


def _check_limits(turn: Turn) -> ErrorReply | None:
    prompt, dialect = turn.prompt, turn.endpoint.dialect
    if (prompt.effort or "none") not in dialect.efforts:
        return ErrorReply(400, "invalid_reasoning_effort", f"Accepted: {', '.join(dialect.efforts)}.")
    reserved = 0 if dialect.clamps_cap else prompt.cap or 0
    if turn.operation == "generate" and model.input_tokens(prompt) + reserved > WINDOW:
        return ErrorReply(400, dialect.long_input_code, "The prompt is too long for the context window.")
    return None
