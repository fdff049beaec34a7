"""The reference gateway's Responses, with stored state."""

from typing import ClassVar

from wireproof.contract import Contract
from wireproof.conversation import Prompt
from wireproof.reference.endpoint import Endpoint
from wireproof.reference.generation import unseal
from wireproof.reference.responses import reader, writer
from wireproof.reference.responses.store import Store
from wireproof.reference.turn import ErrorReply, Operation, Turn
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_list

LEAST_CAP = 16
_STORED_OPERATIONS: dict[str, Operation] = {"GET": "retrieve", "DELETE": "delete"}


class ResponsesEndpoint(Endpoint):
    name = "responses"
    path = "/responses"
    history_field = "input"
    smallest_request: ClassVar[Json] = {"input": "Hi", "max_output_tokens": 1}
    stream_writer = writer.EventWriter
    results_follow_at_once = False

    def __init__(self, contract: Contract | None) -> None:
        super().__init__(contract)
        self.store = Store()

    def operation(self, method: str, path: str) -> Operation:
        if path.rpartition("/")[0] == self.path:
            return _STORED_OPERATIONS.get(method, "unknown")
        return super().operation(method, path)

    def read_prompt(self, fields: Json) -> Prompt:
        return reader.read_prompt(fields, self.store.history(fields))

    def check(self, turn: Turn) -> ErrorReply | None:
        if turn.operation != "generate":
            is_stored = _response_id(turn) in self.store.responses
            return None if is_stored else ErrorReply(404, "response_not_found", "There is no such response.")
        if turn.prompt.cap is not None and turn.prompt.cap < LEAST_CAP:
            message = f"/max_output_tokens needs {LEAST_CAP} or more."
            return ErrorReply(400, "integer_below_min_value", message, {"param": "max_output_tokens"})
        if turn.fields.get("background"):
            return ErrorReply(400, "unsupported_parameter", "/background is not supported.", {"param": "background"})
        history = self.store.history(turn.fields)
        return self._check_state(turn.fields) or _check_items(history) or self._check_files(history)

    def _check_state(self, fields: Json) -> ErrorReply | None:
        previous = fields.get("previous_response_id")
        if previous and fields.get("conversation"):
            return ErrorReply(
                400, "mutually_exclusive_parameters", "Give previous_response_id or conversation, not both."
            )
        if previous and previous not in self.store.responses:
            message = "There is no such previous response."
            if self.dialect.keeps_conversations:
                return ErrorReply(404, "response_not_found", message)
            return ErrorReply(400, "previous_response_not_found", message, {"param": "previous_response_id"})
        if fields.get("conversation") and not self.store.previous(fields):
            return ErrorReply(404, "conversation_not_found", "There is no such conversation.")
        return None

    def _check_files(self, items: list[Json]) -> ErrorReply | None:
        """Nothing can be uploaded to this gateway, so no `file_id` is known."""
        parts = [part for item in items for part in as_list(item.get("content"))]
        for part in parts:
            if part["type"] != "input_file":
                continue
            if part.get("file_id"):
                return ErrorReply(404, "file_not_found", "There is no such file.")
            if self.dialect.keeps_conversations:
                return self.malformed("A file part needs file_id.")
        return None

    def write_body(self, turn: Turn) -> Json:
        events = self.stream_writer(turn).whole()
        body: Json = events[-1]["response"]
        return body

    def keep(self, turn: Turn, response: Json) -> None:
        self.store.keep(turn.fields, response)

    def look_up(self, turn: Turn) -> Json:
        if turn.operation == "retrieve":
            return self.store.retrieve(_response_id(turn))
        del self.store.responses[_response_id(turn)]
        return {"id": _response_id(turn), "object": "response.deleted", "deleted": True}


def _response_id(turn: Turn) -> str:
    return turn.path.rpartition("/")[2]


def _check_items(items: list[Json]) -> ErrorReply | None:
    for item in items:
        if item.get("type") == "item_reference":
            return ErrorReply(404, "item_not_found", "/input refers to an item that is not stored.")
        if item.get("encrypted_content") and unseal(item["encrypted_content"]) is None:
            return ErrorReply(400, "invalid_encrypted_content", "/input has encrypted content that cannot be verified.")
    return None
