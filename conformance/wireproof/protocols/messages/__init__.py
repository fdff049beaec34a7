"""Anthropic's Messages, with the token count and the model list that go with it."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from wireproof.conversation import Answer, Finish, Message, ToolResult
from wireproof.protocols.base import MODELS, WireProtocol, path_of
from wireproof.protocols.messages import events, request, response
from wireproof.wire.exchange import Exchange, Headers, Json, Request
from wireproof.wire.frames import Frame
from wireproof.wire.values import as_dict, parse_json

COUNT_PATH = "/messages/count_tokens"
COUNT_TOKENS = f"POST {COUNT_PATH}"
VERSION_HEADER = "anthropic-version"
_OWN_HOST = "//api.anthropic.com"
_OWN_REQUEST_FIELDS = {"model", "messages", "max_tokens"}
_OWN_RESPONSE_FIELDS = re.compile(
    rb'"(?:message_start|message_stop|content_block_delta)"|event: ?message_start|"stop_reason"\s*:'
    rb'|"type"\s*:\s*"error"\s*,\s*"error"\s*:|\}\s*,\s*(?:"request_id"[^,]*,\s*)?"type"\s*:\s*"error"'
    rb'|\A\s*\{\s*"input_tokens"\s*:|"type"\s*:\s*"model"'
)


class Messages(WireProtocol):
    name = "messages"
    title = "Messages"
    conventions = "anthropic"
    path = "/messages"
    other_paths = ("/invoke", ":rawPredict", ":streamRawPredict")  # Bedrock's and Vertex's, which hold the model
    other_operations = (COUNT_TOKENS, MODELS)
    optional_paths = (COUNT_PATH,)
    event_schema = "MessageStreamEvent"
    event_key = "type"
    end_name = "message_stop"
    finish_names: ClassVar[Mapping[Finish, str]] = {finish: name for name, finish in response.FINISHES.items()}
    cap_field = "max_tokens"
    has_error_codes = False
    history_field = "messages"
    request_headers: ClassVar[Headers] = {VERSION_HEADER: "2023-06-01"}

    write_request = staticmethod(request.write_request)
    read_options = staticmethod(request.read_options)
    read_messages = staticmethod(request.read_messages)
    read_body = staticmethod(response.read_body)
    read_stream = staticmethod(events.read_stream)
    read_frame = staticmethod(events.read_frame)
    classify = staticmethod(events.classify)

    def auth_headers(self, key: str) -> Headers:
        return {"x-api-key": key}

    def recognises(self, exchange: Exchange) -> bool:
        body = exchange.response.body if exchange.response else b""
        sent = exchange.request
        if not sent:
            return _has_own_fields(body)
        path = path_of(sent.url)
        if path.endswith((self.path, COUNT_PATH)):
            return sent.method.upper() == "POST" and (_is_marked_as_ours(sent) or _asks_for_a_message(sent, body))
        if path.endswith("/models"):
            return _is_marked_as_ours(sent) or _has_own_fields(body)
        # The clouds refuse requests in envelopes of their own, so only their answers are of this protocol.
        return (
            path.endswith(self.other_paths) and b'"anthropic_version"' in (sent.body or b"") and _has_own_fields(body)
        )

    def operation_shown(self, body: Any) -> str:
        fields = as_dict(body)
        if "content" in fields:
            return self.operation
        if "input_tokens" in fields:
            return COUNT_TOKENS
        return MODELS if "data" in fields else self.operation

    def write_follow_up(self, answer: Answer, results: list[ToolResult]) -> list[Json]:
        return [response.own_turn(answer), request.write_message(Message("tool", results))]

    def may_follow_end(self, frame: Frame) -> bool:
        return events.type_of(frame) not in events.MESSAGE_EVENTS and events.classify(frame) != "error"

    def is_error_event(self, value: Any) -> bool:
        error = self.read_error(value)
        has_words = type(error.get("message")) is str and type(error.get("type")) is str
        return has_words and value.get("type") == "error"


def _has_own_fields(body: bytes) -> bool:
    return _OWN_RESPONSE_FIELDS.search(body) is not None


def _is_marked_as_ours(sent: Request) -> bool:
    return VERSION_HEADER in (sent.headers or {}) or _OWN_HOST in sent.url


def _asks_for_a_message(sent: Request, response_body: bytes) -> bool:
    """Mail, chat and assistant APIs post to /messages too, and some of them to /v1/messages."""
    fields = as_dict(parse_json(sent.body or b"")[0]).keys() & _OWN_REQUEST_FIELDS
    if len(fields) > 1 or _has_own_fields(response_body):
        return True
    is_usual_path = path_of(sent.url).removesuffix("/count_tokens").endswith("/v1/messages")
    return is_usual_path and (bool(fields) or not sent.body)


PROTOCOL = Messages()
