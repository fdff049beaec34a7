"""What the rest of wireproof needs from a protocol. A codec does no I/O, and never raises on strange input."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, ClassVar

from msgspec.structs import asdict

from wireproof.conversation import Answer, Finish, FrameContent, Message, Options, Prompt, ToolResult
from wireproof.wire.exchange import Exchange, Headers, Json
from wireproof.wire.frames import Frame, FrameKind, Stream
from wireproof.wire.values import as_dict

MODELS = "GET /models"


@lru_cache(maxsize=1024)
def path_of(url: str) -> str:
    """A URL's path, without a final slash. A recording's URL may be too broken for a real parser."""
    return re.sub(r"^\w+://[^/]*|[?#].*", "", url.strip()).rstrip("/")


class WireProtocol(ABC):
    name: ClassVar[str]  # as in --protocol, in reports, and of its folder in a profile
    title: ClassVar[str]
    conventions: ClassVar[str]  # the built-in profile that holds its document and ledger
    path: ClassVar[str]  # of the operation that generates an answer, after the version
    other_paths: ClassVar[tuple[str, ...]] = ()  # other endings of a path that generates an answer
    other_operations: ClassVar[tuple[str, ...]] = (MODELS,)
    optional_paths: ClassVar[tuple[str, ...]] = ()  # endpoints that a correct server need not have
    event_schema: ClassVar[str]  # the name of one stream frame's schema in our own document
    event_key: ClassVar[str]  # a property by which that schema is found in a vendor's document
    end_name: ClassVar[str]  # the frame that ends a stream, as findings name it
    finish_names: ClassVar[Mapping[Finish, str]]  # each reason for ending, as findings name it
    cap_field: ClassVar[str]  # the request field that `write_request` puts the cap in
    history_field: ClassVar[str]  # the request field that holds the messages
    least_cap: ClassVar[int] = 1  # the smallest cap that every correct server takes
    streams_usage_unasked: ClassVar[bool] = False
    has_stops: ClassVar[bool] = True
    has_error_codes: ClassVar[bool] = True  # whether `code` is a field of its errors
    request_headers: ClassVar[Headers] = {}  # sent with every request, with or without a key

    @property
    def operation(self) -> str:
        return f"POST {self.path}"

    def __repr__(self) -> str:
        return self.name

    def auth_headers(self, key: str) -> Headers:
        return {"authorization": f"Bearer {key}"}

    @abstractmethod
    def recognises(self, exchange: Exchange) -> bool:
        """Whether recorded traffic is of this protocol: by its URL, or by its body if it has no request."""

    def operation_shown(self, body: Any) -> str:
        """The operation that a parsed response is from, for a recording without its request."""
        return self.operation

    @abstractmethod
    def write_request(self, prompt: Prompt) -> Json:
        """The request body for a prompt. Options that are None are left out, and so is `stream` when false."""

    @abstractmethod
    def write_follow_up(self, answer: Answer, results: list[ToolResult]) -> list[Json]:
        """What a client appends to the history: the answer's turn, whole as it came, and the results of its calls."""

    @abstractmethod
    def read_options(self, body: Json) -> Options: ...

    @abstractmethod
    def read_messages(self, body: Json) -> list[Message]:
        """Every turn of a request, with instructions as a first `system` message."""

    def read_request(self, body: Json) -> Prompt:
        return Prompt(messages=self.read_messages(body), **asdict(self.read_options(body)))

    @abstractmethod
    def read_body(self, body: Json) -> Answer | None:
        """The answer in a plain response, or None if the body is of another kind."""

    @abstractmethod
    def read_stream(self, stream: Stream) -> Answer: ...

    @abstractmethod
    def classify(self, frame: Frame) -> FrameKind: ...

    @abstractmethod
    def read_frame(self, frame: Frame) -> FrameContent: ...

    @abstractmethod
    def may_follow_end(self, frame: Frame) -> bool:
        """Whether clients are unharmed by this frame after the end of a stream."""

    def read_error(self, value: Any) -> Json:
        """The object with `message`, `type` and `code` in a parsed refusal, error frame or failed answer."""
        return as_dict(as_dict(value).get("error"))

    def is_error_event(self, value: Any) -> bool:
        """Whether a frame that reports an error has the form that clients can read."""
        error = self.read_error(value)
        has_words = type(error.get("message")) is str and type(error.get("type")) is str
        return has_words and isinstance(error.get("code"), str | None)
