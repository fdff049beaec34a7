"""One request's way through the reference gateway. A fault is a small change to it at one stage."""

import json
import secrets
import time
from dataclasses import dataclass, field
from typing import Any, Literal

from wireproof.serving import Part
from wireproof.wire.exchange import Headers, Json, Request

Stage = Literal["admit", "ask", "answer", "plain", "chunks", "error", "models", "embeddings", "head", "wire"]
DONE = b"data: [DONE]\n\n"
_ERROR_TYPES = {401: "authentication_error", 403: "access_denied", 429: "rate_limit_error", 529: "overloaded_error"}


def encode(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def frame(value: Any) -> bytes:
    return b"data: " + encode(value) + b"\n\n"


@dataclass
class Refusal:
    status: int
    code: str
    message: str
    extra: Json = field(default_factory=dict)

    def envelope(self) -> Json:
        kind = _ERROR_TYPES.get(self.status, "server_error" if self.status >= 500 else "invalid_request_error")
        return {"error": {"message": self.message, "type": kind, "code": self.code} | self.extra}


@dataclass
class Call:
    name: str
    arguments: str
    id: str = field(default_factory=lambda: f"call_{secrets.token_hex(16)}")


@dataclass
class Answer:
    """What the model produced. Each string in `text` and `reasoning` is one token."""

    text: list[str]
    finish: str = "stop"
    reasoning: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    prompt_tokens: int = 20
    unseen_tokens: int = 0  # reasoning that the contract hides
    choices: int = 1
    id: str = field(default_factory=lambda: f"chatcmpl-{secrets.token_hex(12)}")
    created: int = field(default_factory=lambda: int(time.time()))

    @property
    def usage(self) -> Json:
        output = (len(self.text) + len(self.reasoning) + self.unseen_tokens + 6 * len(self.calls)) * self.choices
        return {
            "prompt_tokens": self.prompt_tokens,
            "completion_tokens": output,
            "total_tokens": self.prompt_tokens + output,
        }

    def body(self, model: str) -> Json:
        message: Json = {"role": "assistant", "content": "".join(self.text) or (None if self.calls else "")}
        if self.reasoning:
            message["reasoning"] = "".join(self.reasoning)
        if self.calls:
            message["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in self.calls
            ]
        choices = [
            {"index": index, "message": dict(message), "finish_reason": self.finish} for index in range(self.choices)
        ]
        return self.envelope("chat.completion", model) | {"choices": choices, "usage": self.usage}

    def chunks(self, model: str) -> list[Json]:
        """The stream, up to the finish. The deltas of parallel calls are interleaved."""
        deltas: list[Json] = [{"role": "assistant", "content": ""}]
        deltas += [{"reasoning": token} for token in self.reasoning] + [{"content": token} for token in self.text]
        for index, call in enumerate(self.calls):
            opening = {
                "index": index,
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": ""},
            }
            deltas.append({"tool_calls": [opening]})
        for start in range(0, max((len(call.arguments) for call in self.calls), default=0), 6):
            fragments = [(index, call.arguments[start : start + 6]) for index, call in enumerate(self.calls)]
            deltas += [{"tool_calls": [{"index": i, "function": {"arguments": text}}]} for i, text in fragments if text]
        return [
            self.chunk(
                model, choices=[{"index": index, "delta": dict(delta), "finish_reason": None if delta else self.finish}]
            )
            for delta in [*deltas, {}]
            for index in range(self.choices)
        ]

    def chunk(self, model: str, **fields: Any) -> Json:
        return self.envelope("chat.completion.chunk", model) | {"choices": []} | fields

    def envelope(self, kind: str, model: str) -> Json:
        return {"id": self.id, "object": kind, "created": self.created, "model": model}


@dataclass
class Turn:
    request: Request
    state: Json  # shared by every turn of one gateway
    fields: Json = field(default_factory=dict)  # the parsed request
    refusal: Refusal | None = None
    answer: Answer = field(default_factory=lambda: Answer([]))
    status: int = 200
    headers: Headers = field(default_factory=dict)
    body: Json = field(default_factory=dict)
    chunks: list[Json] = field(default_factory=list)
    wire: list[Part] = field(default_factory=list)

    @property
    def path(self) -> str:
        return self.request.url.partition("?")[0].removeprefix("/v1")

    @property
    def is_completion(self) -> bool:
        return self.path == "/chat/completions" and not self.refusal

    @property
    def streams(self) -> bool:
        return self.is_completion and self.fields.get("stream") is True

    @property
    def media(self) -> str:
        return "text/event-stream" if self.streams else "application/json"

    @property
    def documents(self) -> list[Json]:
        return self.chunks or [self.body]
