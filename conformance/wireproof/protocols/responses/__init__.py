"""OpenAI's Responses, with the operations on a stored response."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from wireproof.conversation import Answer, Finish, Message, ToolResult
from wireproof.protocols.base import WireProtocol, path_of
from wireproof.protocols.responses import events, request, response
from wireproof.wire.exchange import Exchange, Json
from wireproof.wire.frames import Frame
from wireproof.wire.values import as_dict, parse_json

_OWN_FIELDS = re.compile(rb'"object"\s*:\s*"response"|"type"\s*:\s*"response\.')
_OWN_ID, _OUTPUT = re.compile(rb'"id"\s*:\s*"resp_'), re.compile(rb'"output"\s*:\s*\[')
_OWN_PATHS = ("/v1/responses", "/openai/responses", "/codex/responses")
_STORED_RESPONSE = re.compile(r"/v\d+/responses/[^/]+$")


class Responses(WireProtocol):
    name = "responses"
    title = "Responses"
    conventions = "openai"
    path = "/responses"
    event_schema = "ResponseStreamEvent"
    event_key = "type"
    end_name = "response.completed or response.incomplete"
    finish_names: ClassVar[Mapping[Finish, str]] = {
        "finished": "completed",
        "tool_call": "completed",
        "cap": "incomplete: max_output_tokens",
        "filtered": "incomplete: content_filter",
    }
    cap_field = "max_output_tokens"
    history_field = "input"
    least_cap = 16
    has_stops = False
    streams_usage_unasked = True

    write_request = staticmethod(request.write_request)
    read_options = staticmethod(request.read_options)
    read_messages = staticmethod(request.read_messages)
    read_body = staticmethod(response.read_body)
    read_stream = staticmethod(response.read_stream)
    read_frame = staticmethod(events.read_frame)
    classify = staticmethod(events.classify)

    def recognises(self, exchange: Exchange) -> bool:
        if not exchange.request:
            return _shows_a_response(exchange)
        path = path_of(exchange.request.url)
        if exchange.request.method.upper() in ("GET", "DELETE"):
            return _STORED_RESPONSE.search(path) is not None
        return path.endswith(_OWN_PATHS) or (path.endswith(self.path) and _asks_for_a_response(exchange))

    def write_follow_up(self, answer: Answer, results: list[ToolResult]) -> list[Json]:
        own_turn = response.own_turn(answer) if isinstance(answer, response.ResponsesAnswer) else []
        return [*own_turn, *request.write_message(Message("tool", results))]

    def may_follow_end(self, frame: Frame) -> bool:
        return frame.event.data == events.DONE

    def read_error(self, value: Any) -> Json:
        fields = as_dict(value)
        if fields.get("type") == events.FAILED:
            return as_dict(as_dict(fields.get("response")).get("error"))
        if fields.get("type") == events.ERROR and "error" not in fields:  # the flat form of OpenAI's document
            return fields
        return as_dict(fields.get("error"))

    def is_error_event(self, value: Any) -> bool:
        error = self.read_error(value)
        if not error and as_dict(value).get("type") == events.FAILED:
            return True  # that it has no error at all is a fault of the response, and not of the event
        return type(error.get("message")) is str and isinstance(error.get("code"), str | None)


def _asks_for_a_response(exchange: Exchange) -> bool:
    """Survey and form APIs post to /responses too."""
    sent = exchange.request.body if exchange.request else None
    if sent is None or as_dict(parse_json(sent)[0]).keys() & {"model", "input"}:
        return True
    return _shows_a_response(exchange)


def _shows_a_response(exchange: Exchange) -> bool:
    """A response with the wrong `object` is still known by its id and its output."""
    body = exchange.response.body if exchange.response else b""
    return bool(_OWN_FIELDS.search(body) or (_OWN_ID.search(body) and _OUTPUT.search(body)))


PROTOCOL = Responses()
