"""OpenAI's Chat Completions, with the model list and embeddings that go with it."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from wireproof.conversation import Answer, Finish, Message, ToolResult
from wireproof.protocols.base import MODELS, WireProtocol, path_of
from wireproof.protocols.chat import chunks, request, response
from wireproof.wire.exchange import Exchange, Json, Request
from wireproof.wire.frames import Frame
from wireproof.wire.values import as_dict, as_list, parse_json

EMBEDDINGS = "POST /embeddings"
_OTHER_API = re.compile(r"api\.anthropic\.com|googleapis(?!.*/openai)")
_VERSIONED = re.compile(r"/v\d+[a-z\d]*/")
_ANTHROPIC_ENTRY = re.compile(rb'"type"\s*:\s*"model"')
_OWN_FIELDS = re.compile(rb'"choices"\s*:|"object"\s*:\s*"(chat\.completion|list")')


class Chat(WireProtocol):
    name = "chat"
    title = "Chat Completions"
    conventions = "openai"
    path = "/chat/completions"
    other_operations = (MODELS, EMBEDDINGS)
    event_schema = "ChatCompletionChunk"
    event_key = "choices"
    end_name = "[DONE]"
    finish_names: ClassVar[Mapping[Finish, str]] = {finish: name for name, finish in response.FINISHES.items()}
    cap_field = "max_tokens"
    history_field = "messages"

    write_request = staticmethod(request.write_request)
    read_options = staticmethod(request.read_options)
    read_messages = staticmethod(request.read_messages)
    read_body = staticmethod(response.read_body)
    read_stream = staticmethod(chunks.read_stream)
    read_frame = staticmethod(response.read_frame)
    classify = staticmethod(response.classify)

    def recognises(self, exchange: Exchange) -> bool:
        body = exchange.response.body if exchange.response else b""
        if not exchange.request:
            return _OWN_FIELDS.search(body) is not None
        path = path_of(exchange.request.url)
        if path.endswith(self.path):
            return True
        is_listing = path.endswith(("/models", "/embeddings")) and not path.endswith("/api/embeddings")
        return is_listing and _is_our_listing(exchange.request, body)

    def operation_shown(self, body: Any) -> str:
        fields = as_dict(body)
        if fields.get("object") != "list" or "choices" in fields:
            return self.operation
        entries = [as_dict(entry) for entry in as_list(fields.get("data"))]
        has_vectors = any("embedding" in entry or entry.get("object") == "embedding" for entry in entries)
        return EMBEDDINGS if has_vectors else MODELS

    def write_follow_up(self, answer: Answer, results: list[ToolResult]) -> list[Json]:
        return [response.own_turn(answer), *request.write_message(Message("tool", results))]

    def may_follow_end(self, frame: Frame) -> bool:
        return frame.event.data == response.DONE


def _is_our_listing(sent: Request, body: bytes) -> bool:
    """Other APIs, and web pages, have /models and /embeddings too."""
    if "anthropic-version" in (sent.headers or {}) or _OTHER_API.search(sent.url):
        return False
    if _ANTHROPIC_ENTRY.search(body) and b'"object"' not in body:
        return False
    if _VERSIONED.search(sent.url) or "input" in as_dict(parse_json(sent.body or b"")[0]):
        return True
    return bool(as_dict(parse_json(body)[0]).keys() & {"data", "error"})


PROTOCOL = Chat()
