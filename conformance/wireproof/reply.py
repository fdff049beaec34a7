"""An exchange with its bodies parsed, once, for scenarios and rules alike."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from wireproof import protocols
from wireproof.conversation import Answer, Choice, Options, Prompt, ToolCall, Usage
from wireproof.protocols.base import WireProtocol
from wireproof.wire.exchange import Exchange, Headers, Json
from wireproof.wire.frames import Stream, read_stream
from wireproof.wire.values import as_dict, as_text, parse_json

EVENT_STREAM = "text/event-stream"
DENIED = (401, 402, 403)  # statuses that turn the key away, whatever the request
UNAVAILABLE = (429, 503, 529)
LARGEST_COUNT = 1 << 40  # of tokens; anything larger is no real count
_OPENS_AS_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*[{\[]")
_HAS_DATA_LINE = re.compile(rb"(?:^|[\r\n]|\xef\xbb\xbf)data:")


class Reply:
    """A gateway's response. The body is read as what it is, whatever its Content-Type says."""

    def __init__(self, exchange: Exchange, protocol: WireProtocol | None = None) -> None:
        request, response = exchange.request, exchange.response
        self.exchange = exchange
        self.intent = exchange.intent
        self.protocol = protocol or protocols.identify(exchange) or protocols.DEFAULT
        self.status = response.status if response else None
        self.headers: Headers = (response and response.headers) or {}
        self.body = response.body if response else b""
        self.media = self.headers.get("content-type", "").partition(";")[0].strip().lower()

        self.sent: Any  # the parsed request
        self.sent, self.sent_malformed = parse_json(request.body) if request and request.body else (None, "")
        self.options = self._read_options()
        self.model = self.options.model  # as asked for

        self.json: Any = None
        self.malformed = ""  # why a body that is no stream has no `json`
        self.stream: Stream | None = None
        self.answer: Answer | None = None
        self.refused = (self.status or 0) >= 400
        if self.refused or _OPENS_AS_JSON.match(self.body) or not self._looks_streamed():
            self._read_plain()
        else:
            self.stream = read_stream(self.body, self.protocol.classify)
            self.answer = self.protocol.read_stream(self.stream)
        self.choices: Sequence[Choice] = self.answer.choices if self.answer else ()
        self.usage: Usage | None = self.answer.usage if self.answer else None
        self.whole = exchange.ending == "complete" or bool(self.stream and self.stream.end)  # all that matters came
        self.failure = self._failure()

    def __repr__(self) -> str:
        return f"<Reply {self.status} {self.body[:200]!r}>"

    def _read_options(self) -> Options:
        if type(self.sent) is not dict or not self.sent:
            return Options()
        if self.intent and self.intent.kind == "invalid":  # what a broken request asks for binds no one
            return Options(model=as_text(self.sent.get("model")), choices=1)
        return self.protocol.read_options(self.sent)

    def _looks_streamed(self) -> bool:
        return self.media == EVENT_STREAM or _HAS_DATA_LINE.search(self.body) is not None

    def _read_plain(self) -> None:
        self.json, self.malformed = parse_json(self.body)
        if self.refused or type(self.json) is not dict:
            return
        self.answer = self.protocol.read_body(self.json)
        if self.status is None and "error" in self.json and not self.answer:  # a recording without its status
            self.refused = True

    def _failure(self) -> str:
        """How the gateway failed to answer at all, or "". Such a failure may pass, so it calls for a retry."""
        ending, status = self.exchange.ending, self.status or 0
        if self.stream and self.stream.error:
            return "an error event in the stream"
        if self.answer and self.answer.failure:
            return self.answer.failure
        if ending in ("cut", "timeout") and not self.whole:
            return self.exchange.detail or f"a {ending}"
        is_denied = status in DENIED and self.intent and not self.intent.deniable
        if is_denied or status in (408, 429) or status >= 500:
            return f"status {status}"
        return ""

    @cached_property
    def prompt(self) -> Prompt:
        """The whole request. `options` is quicker where the messages are not needed."""
        return self.protocol.read_request(self.options.native)

    @property
    def ok(self) -> bool:
        return self.status == 200 and not self.failure

    @property
    def timed_out(self) -> bool:
        return self.exchange.ending == "timeout"

    @property
    def is_out_of_reach(self) -> bool:
        """Whether another model is closed to this key or out of service. The control request cannot show that."""
        is_closed = self.status in (*DENIED, *UNAVAILABLE) and self.code != "invalid_api_key"
        return bool(self.intent and self.intent.other_model and is_closed)

    @property
    def is_web_page(self) -> bool:
        return self.media == "text/html" and self.body.lstrip()[:1] == b"<"

    @property
    def error(self) -> Json:
        """The error object of a refusal or of an error event."""
        holder = self.stream.error.value if self.stream and self.stream.error else self.json
        return as_dict(self.protocol.read_error(holder))

    @property
    def code(self) -> str:
        return as_text(self.error.get("code"))

    @property
    def gist(self) -> str:
        """The status with the gateway's own words, or how it failed to give any."""
        words = as_text(self.error.get("message"))
        if not words and not self.refused:
            words = self.failure
        if not words and not self.whole:
            words = self.exchange.detail
        if not words and not self.ok:
            words = self.body[:120].decode(errors="replace")
        return " ".join(f"{self.status or ''} {self.code[:60]} {words[:160]}".split())

    @property
    def text(self) -> str:
        """The text of the first choice."""
        return self.choices[0].text if self.choices else ""

    @property
    def calls(self) -> Sequence[ToolCall]:
        """The tool calls of the first choice."""
        return (self.choices[0].calls if self.choices else None) or []

    @property
    def input_tokens(self) -> int:
        """The count from `usage` where it can be believed, and otherwise 0."""
        return _believable(self.usage.input) if self.usage else 0

    @property
    def output_tokens(self) -> int:
        return _believable(self.usage.output) if self.usage else 0

    def arrival(self, offset: int) -> float | None:
        """When the body had arrived up to this offset, in seconds after the request."""
        arrivals = self.exchange.timing.arrivals if self.exchange.timing else None
        if not arrivals:
            return None
        position = bisect_left(arrivals, offset, key=lambda arrival: arrival[0])
        return arrivals[min(position, len(arrivals) - 1)][1]

    def text_arrivals(self) -> list[float]:
        """When each frame with text arrived."""
        if not (self.stream and self.choices):
            return []
        frames = [self.stream.frames[delta.frame - 1] for delta in self.choices[0].deltas if delta.text]
        return [time for frame in frames if (time := self.arrival(frame.event.end)) is not None]


def _believable(count: int | None) -> int:
    return count if count and 0 < count < LARGEST_COUNT else 0
