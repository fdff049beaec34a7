"""An answer, written as a message or as its events."""

from wireproof.conversation import Finish
from wireproof.reference.endpoint import StreamWriter
from wireproof.reference.generation import Call, Generation, seal
from wireproof.reference.messages.cache import use_cache
from wireproof.reference.turn import ErrorReply, Turn
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, parse_json

STOP_REASONS: dict[Finish, str] = {
    "finished": "end_turn",
    "cap": "max_tokens",
    "tool_call": "tool_use",
    "filtered": "refusal",
    "other": "pause_turn",
}
_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def write_error(refusal: ErrorReply) -> Json:
    kind = _ERROR_TYPES.get(refusal.status, "api_error" if refusal.status >= 500 else "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": refusal.message}}


def write_body(turn: Turn) -> Json:
    answer = turn.answer
    blocks: list[Json] = []
    if answer.reasoning:
        thinking = "".join(answer.reasoning)
        blocks.append({"type": "thinking", "thinking": _shown(turn, thinking), "signature": seal(thinking)})
    if answer.text:
        blocks.append({"type": "text", "text": "".join(answer.text)})
    blocks += [_tool_use(call, as_dict(parse_json(call.arguments)[0])) for call in answer.calls]
    return _envelope(turn) | {"content": blocks} | _ending(answer) | {"usage": _usage(turn)} | turn.receipt


def _shown(turn: Turn, thinking: str) -> str:
    """A client may ask for the signature alone."""
    return "" if as_dict(turn.fields.get("thinking")).get("display") == "omitted" else thinking


def _envelope(turn: Turn) -> Json:
    return {"id": f"msg_{turn.answer.id}", "type": "message", "role": "assistant", "model": turn.prompt.model}


def _tool_use(call: Call, arguments: Json) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}


def _ending(answer: Generation) -> Json:
    reason = "stop_sequence" if answer.matched_stop else STOP_REASONS[answer.finish]
    return {"stop_reason": reason, "stop_sequence": answer.matched_stop}


def _usage(turn: Turn) -> Json:
    cache = use_cache(turn)
    return {
        "input_tokens": turn.answer.input_tokens - cache.written - cache.read,
        "cache_creation_input_tokens": cache.written,
        "cache_read_input_tokens": cache.read,
        "output_tokens": turn.answer.output_tokens,
    }


class EventWriter(StreamWriter):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._index = -1
        self._open_type = ""  # of the last block, until it stops
        self._thinking = ""  # in the open block

    def start(self) -> list[Json]:
        usage = _usage(self.turn) | {"output_tokens": 0}
        empty: Json = {"content": [], "stop_reason": None, "stop_sequence": None, "usage": usage}
        return [{"type": "message_start", "message": _envelope(self.turn) | empty}]

    def reasoning(self, text: str) -> list[Json]:
        empty = {"type": "thinking", "thinking": "", "signature": ""}
        events = [] if self._open_type == "thinking" else self._open(empty)
        self._thinking += text
        return [*events, self._delta("thinking_delta", thinking=_shown(self.turn, text))]

    def text(self, text: str) -> list[Json]:
        events = [] if self._open_type == "text" else self._open({"type": "text", "text": ""})
        return [*events, self._delta("text_delta", text=text)]

    def calls(self, calls: list[Call]) -> list[Json]:
        events = []
        for call in calls:
            events += self._open(_tool_use(call, {}))
            events += [self._delta("input_json_delta", partial_json=text) for text in call.fragments]
        return events

    def end_block(self) -> list[Json]:
        events = []
        if self._open_type == "thinking":
            events.append(self._delta("signature_delta", signature=seal(self._thinking)))
        if self._open_type:
            events.append({"type": "content_block_stop", "index": self._index})
        self._open_type = self._thinking = ""
        return events

    def finish(self) -> list[Json]:
        answer = self.turn.answer
        ending = {"type": "message_delta", "delta": _ending(answer), "usage": _usage(self.turn)} | self.turn.receipt
        return [*self.end_block(), ending, {"type": "message_stop"}]

    def fail(self, error: ErrorReply) -> list[Json]:
        return [write_error(error)]

    def _open(self, block: Json) -> list[Json]:
        events = self.end_block()
        self._index += 1
        self._open_type = block["type"]
        return [*events, {"type": "content_block_start", "index": self._index, "content_block": block}]

    def _delta(self, kind: str, **fields: str) -> Json:
        return {"type": "content_block_delta", "index": self._index, "delta": {"type": kind} | fields}
