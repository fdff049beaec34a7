"""The reference gateway's Messages, with token counting and Anthropic's model list."""

import secrets
from typing import ClassVar

from wireproof.conversation import Prompt, Reasoning
from wireproof.reference import model
from wireproof.reference.endpoint import Endpoint
from wireproof.reference.generation import unseal
from wireproof.reference.messages import reader, writer
from wireproof.reference.turn import ErrorReply, Operation, Turn
from wireproof.wire.exchange import Headers, Json

LEAST_THINKING_BUDGET = 1024
_RELEASED = "2026-01-01T00:00:00Z"


class MessagesEndpoint(Endpoint):
    name = "messages"
    path = "/messages"
    history_field = "messages"
    smallest_request: ClassVar[Json] = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
    stream_writer = writer.EventWriter

    def operation(self, method: str, path: str) -> Operation:
        if (method, path) == ("POST", "/messages/count_tokens"):
            return "count_tokens"
        return super().operation(method, path)

    def offered_keys(self, headers: Headers) -> list[str]:
        return [headers.get("x-api-key", ""), *super().offered_keys(headers)]

    def read_prompt(self, fields: Json) -> Prompt:
        return reader.read_prompt(fields)

    def check(self, turn: Turn) -> ErrorReply | None:
        if "anthropic-version" not in (turn.request.headers or {}):
            return self.malformed("The anthropic-version header is required.")
        if not turn.fields["messages"]:
            return self.malformed("/messages needs one message or more.")
        if turn.operation == "generate" and (turn.prompt.cap is None or turn.prompt.cap < 0):
            return self.malformed("/max_tokens needs an integer that is not negative.")
        return self._check_thinking_budget(turn) or self._check_signatures(turn.prompt)

    def _check_thinking_budget(self, turn: Turn) -> ErrorReply | None:
        thinking = turn.fields.get("thinking") or {}
        if thinking.get("type") != "enabled":
            return None
        if thinking["budget_tokens"] < LEAST_THINKING_BUDGET:
            return self.malformed(f"/thinking/budget_tokens needs {LEAST_THINKING_BUDGET} or more.")
        if turn.prompt.cap is not None and thinking["budget_tokens"] >= turn.prompt.cap:
            return self.malformed("/thinking/budget_tokens needs to be below max_tokens.")
        return None

    def _check_signatures(self, prompt: Prompt) -> ErrorReply | None:
        """A block without text, such as a redacted one, is taken as it is."""
        for message in prompt.messages:
            for part in message.parts:
                if isinstance(part, Reasoning) and part.text and unseal(part.signature) != part.text:
                    return self.malformed("/messages has a thinking block with an invalid signature.")
        return None

    def write_body(self, turn: Turn) -> Json:
        return writer.write_body(turn)

    def look_up(self, turn: Turn) -> Json:
        return {"input_tokens": model.input_tokens(self.read_prompt(turn.fields))}

    def write_models(self, names: list[str]) -> Json:
        entries = [{"type": "model", "id": name, "display_name": name, "created_at": _RELEASED} for name in names]
        return {"data": entries, "has_more": False, "first_id": names[0], "last_id": names[-1]}

    def write_error(self, refusal: ErrorReply) -> Json:
        return writer.write_error(refusal) | {"request_id": f"req_{secrets.token_hex(12)}"}
