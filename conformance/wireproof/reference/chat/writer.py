"""An answer, written as a Chat completion or as its chunks."""

import json
from copy import deepcopy
from itertools import zip_longest
from typing import Any

from wireproof.conversation import Finish
from wireproof.reference.endpoint import StreamWriter
from wireproof.reference.generation import Call, Generation
from wireproof.reference.turn import ErrorReply, Turn
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict

FINISH_REASONS: dict[Finish, str] = {
    "finished": "stop",
    "cap": "length",
    "tool_call": "tool_calls",
    "filtered": "content_filter",
    "other": "stop",
}


def write_body(turn: Turn) -> Json:
    answer = turn.answer
    choices = [
        {"index": index, "message": _message(answer), "finish_reason": FINISH_REASONS[answer.finish]} | _logprobs(turn)
        for index in range(answer.choices)
    ]
    body = _envelope(turn, "chat.completion") | {"choices": choices, "usage": _usage(answer)}
    return body | turn.receipt | _metadata(turn)


def write_call(call: Call) -> Json:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def _envelope(turn: Turn, kind: str) -> Json:
    answer = turn.answer
    return {"id": f"chatcmpl-{answer.id}", "object": kind, "created": answer.created, "model": turn.prompt.model}


def _message(answer: Generation) -> Json:
    message: Json = {"role": "assistant", "content": "".join(answer.text)}
    if answer.reasoning:
        message["reasoning"] = "".join(answer.reasoning)
    if answer.calls:
        message["content"] = message["content"] or None
        message["tool_calls"] = [write_call(call) for call in answer.calls]
    return message


def _usage(answer: Generation) -> Json:
    usage: Json = {
        "prompt_tokens": answer.input_tokens,
        "completion_tokens": answer.output_tokens,
        "total_tokens": answer.total_tokens,
    }
    if answer.cached_tokens:
        usage["prompt_tokens_details"] = {"cached_tokens": answer.cached_tokens}
    if answer.counted_output is not None and answer.reasoning_tokens:
        usage["completion_tokens_details"] = {"reasoning_tokens": answer.reasoning_tokens}
    return usage


def _logprobs(turn: Turn) -> Json:
    if turn.fields.get("logprobs") is not True or turn.endpoint.dialect.metered:
        return {}
    entry = {"token": "OK", "logprob": -0.1, "bytes": None}
    alternatives = [dict(entry)] if turn.fields.get("top_logprobs") else []
    return {"logprobs": {"content": [entry | {"top_logprobs": alternatives}]}}


def _metadata(turn: Turn) -> Json:
    """The request's metadata with every value as a string, in a dialect that echoes it."""
    metadata = as_dict(turn.fields.get("metadata"))
    if not (metadata and turn.endpoint.dialect.echoes_metadata):
        return {}
    return {"metadata": {key: _as_string(value) for key, value in metadata.items()}}


def _as_string(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


class ChunkWriter(StreamWriter):
    def start(self) -> list[Json]:
        return self._chunks({"role": "assistant", "content": ""})

    def reasoning(self, text: str) -> list[Json]:
        return self._chunks({"reasoning": text})

    def text(self, text: str) -> list[Json]:
        return self._chunks({"content": text})

    def calls(self, calls: list[Call]) -> list[Json]:
        """Every call is opened first, and then their arguments are interleaved."""
        parts = [{"index": index} | write_call(Call(call.name, "", call.id)) for index, call in enumerate(calls)]
        for fragments in zip_longest(*(call.fragments for call in calls)):
            parts += [{"index": index, "function": {"arguments": text}} for index, text in enumerate(fragments) if text]
        return [chunk for part in parts for chunk in self._chunks({"tool_calls": [part]})]

    def finish(self) -> list[Json]:
        turn = self.turn
        chunks = self._chunks({}, FINISH_REASONS[turn.answer.finish])
        if turn.prompt.stream_usage or turn.endpoint.dialect.metered:
            chunks.append(self._chunk([]) | {"usage": _usage(turn.answer)} | turn.receipt)
        return chunks

    def fail(self, error: ErrorReply) -> list[Json]:
        return [error.envelope()]

    def _chunks(self, delta: Json, finish_reason: str | None = None) -> list[Json]:
        """One chunk for each choice."""
        choice = {"delta": delta, "finish_reason": finish_reason} | _logprobs(self.turn)
        first = self._chunk([{"index": 0} | choice])
        others = [self._chunk([{"index": index} | deepcopy(choice)]) for index in range(1, self.turn.answer.choices)]
        return [first, *others]

    def _chunk(self, choices: list[Json]) -> Json:
        return _envelope(self.turn, "chat.completion.chunk") | {"choices": choices}
