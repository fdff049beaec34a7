"""One request's way through the reference gateway. A fault is a small change to it at one stage."""

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from wireproof.conversation import Prompt
from wireproof.reference.generation import Generation
from wireproof.reference.leg import Leg
from wireproof.serving import Part
from wireproof.wire.exchange import Headers, Json, Request

if TYPE_CHECKING:
    from wireproof.reference.endpoint import Endpoint

# The operations other than "generate". Each is also the stage at which its `body` is ready.
Lookup = Literal["models", "embeddings", "count_tokens", "retrieve", "delete"]
Operation = Literal["generate", "unknown"] | Lookup
Stage = (
    Literal[
        "arrive",  # `request` is about to be routed and read
        "admit",  # `fields` is parsed and `refusal` is decided
        "ask",  # `fields` is about to be read
        "prompt",  # `prompt` is about to go to the model
        "answer",  # `answer` is about to be written
        "plain",  # `body` is written
        "chunks",  # `chunks`, the objects of a stream, are written
        "error",  # `status` and `body` hold a refusal
        "forward",  # of a relay: `leg` holds the request for the upstream
        "piece",  # of a relay: `leg` holds the latest piece of the upstream's answer
        "failure",  # of a relay: `leg` says how the upstream failed, and `refusal` what the client will be told
        "head",  # for every response: `status` and `headers` are about to be sent
        "wire",  # for every response: `wire` holds the bytes and the pauses
    ]
    | Lookup
)
DONE = b"data: [DONE]\n\n"
_ERROR_TYPES = {401: "authentication_error", 403: "access_denied", 429: "rate_limit_error", 529: "overloaded_error"}


def encode(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def frame(value: Any) -> bytes:
    return b"data: " + encode(value) + b"\n\n"


def named_frame(event: Json) -> bytes:
    """A frame with an `event:` line that repeats the event's type."""
    return f"event: {event.get('type')}\n".encode() + frame(event)


@dataclass
class ErrorReply:
    status: int
    code: str
    message: str
    extra: Json = field(default_factory=dict)

    def envelope(self) -> Json:
        """The error as OpenAI writes it."""
        kind = _ERROR_TYPES.get(self.status, "server_error" if self.status >= 500 else "invalid_request_error")
        return {"error": {"message": self.message, "type": kind, "code": self.code} | self.extra}


def path_of(request: Request) -> str:
    return request.url.partition("?")[0].removeprefix("/v1")


@dataclass
class Turn:
    request: Request
    endpoint: "Endpoint"
    operation: Operation
    state: Json  # shared by every turn of one gateway
    fields: Json = field(default_factory=dict)  # the parsed request
    refusal: ErrorReply | None = None
    prompt: Prompt = field(default_factory=lambda: Prompt(messages=[]))
    thoughts: int | None = None  # tokens of reasoning, if not the usual number for the effort
    answer: Generation = field(default_factory=Generation)
    receipt: Json = field(default_factory=dict)  # fields that go beside the usage
    leg: Leg = field(default_factory=Leg)
    status: int = 200
    headers: Headers = field(default_factory=dict)
    body: Json = field(default_factory=dict)
    chunks: list[Json] = field(default_factory=list)
    wire: list[Part] = field(default_factory=list)

    @property
    def path(self) -> str:
        return path_of(self.request)

    @property
    def is_completion(self) -> bool:
        return self.operation == "generate" and not self.refusal

    @property
    def streams(self) -> bool:
        return self.is_completion and self.fields.get("stream") is True

    @property
    def media(self) -> str:
        return "text/event-stream" if self.streams else "application/json"

    @property
    def documents(self) -> list[Json]:
        return self.chunks or [self.body]
