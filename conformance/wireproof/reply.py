"""An exchange with its bodies parsed, once, for scenarios and rules alike."""

import re
from bisect import bisect_left
from typing import Any

from wireproof import chat
from wireproof.exchange import Exchange, Headers, Json
from wireproof.receipt import read_receipt

_OPENS_AS_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*[{\[]")
_HAS_DATA_LINE = re.compile(rb"(?:^|[\r\n]|\xef\xbb\xbf)data:")
EVENT_STREAM = "text/event-stream"
DENIED = (401, 402, 403)  # statuses that turn the key away, whatever the request


class Reply:
    """A gateway's answer. The body is read as what it is, whatever its label says."""

    def __init__(self, exchange: Exchange) -> None:
        request, response, intent = exchange.request, exchange.response, exchange.intent
        self.exchange = exchange
        self.intent = intent
        self.status = response.status if response else None
        self.headers: Headers = (response and response.headers) or {}
        self.body = body = response.body if response else b""
        self.media = self.headers.get("content-type", "").partition(";")[0].strip().lower()
        self.sent: Any
        self.sent, self.sent_malformed = chat.parse_json(request.body) if request and request.body else (None, "")
        self.ask = chat.Ask({}, n=1) if intent and intent.kind == "invalid" else chat.read_ask(self.sent)

        self.model = chat.as_text(self.sent.get("model")) if type(self.sent) is dict else ""  # as asked for

        self.json: Any = None
        self.malformed = ""
        self.stream: chat.ChatStream | None = None
        self.completion: chat.Completion | None = None
        self.refused = (self.status or 0) >= 400
        if self.refused or _OPENS_AS_JSON.match(body) or not self._looks_streamed():
            self.json, self.malformed = chat.parse_json(body)
            self.refused |= self.status is None and "error" in chat.as_dict(self.json)
            if not self.refused and type(self.json) is dict and "choices" in self.json:
                self.completion = chat.assemble_body(self.json)
        else:
            self.stream = chat.read_stream(body)
            self.completion = chat.assemble_stream(self.stream)
        self.receipt = read_receipt(self.completion.receipt) if self.completion and self.completion.receipt else None
        self.choices = self.completion.choices if self.completion else []
        self.whole = exchange.ending == "complete" or bool(self.stream and self.stream.done)  # all that matters came
        self.failure = self._failure()

    def __repr__(self) -> str:
        return f"<Reply {self.status} {self.body[:200]!r}>"

    def _looks_streamed(self) -> bool:
        return self.media == EVENT_STREAM or _HAS_DATA_LINE.search(self.body) is not None

    def _failure(self) -> str:
        """How the gateway failed to answer at all. That may pass, so it calls for another attempt."""
        ending, status = self.exchange.ending, self.status or 0
        if self.stream and self.stream.error:
            return "an error event in the stream"
        if ending in ("cut", "timeout") and not (self.stream and self.stream.done):
            return self.exchange.detail or f"a {ending}"
        denied = status in DENIED and self.intent and not self.intent.deniable
        return f"status {status}" if denied or status in (408, 429) or status >= 500 else ""

    @property
    def ok(self) -> bool:
        return self.status == 200 and not self.failure

    @property
    def is_out_of_reach(self) -> bool:
        """Another model is closed to this key or out of service, of which the control request says nothing."""
        is_closed = self.status in (*DENIED, 429, 503, 529) and self.code != "invalid_api_key"
        return bool(self.intent and self.intent.other_model and is_closed)

    @property
    def is_web_page(self) -> bool:
        return self.media == "text/html" and self.body.lstrip()[:1] == b"<"

    @property
    def error(self) -> Json:
        """The error object of a refusal or of an error event."""
        holder = self.stream.error.value if self.stream and self.stream.error else self.json
        return chat.as_dict(chat.as_dict(holder).get("error"))

    @property
    def code(self) -> str:
        return chat.as_text(self.error.get("code"))

    @property
    def gist(self) -> str:
        """The status with the gateway's own words, or how it failed to give any."""
        words = chat.as_text(self.error.get("message")) or ("" if self.refused else self.failure)
        if not (words or self.ok):
            words = self.body[:120].decode(errors="replace")
        return " ".join(f"{self.status or ''} {self.code[:60]} {words[:160]}".split())

    @property
    def text(self) -> str:
        """The content of the first choice."""
        return self.choices[0].text if self.choices else ""

    @property
    def calls(self) -> list[chat.ToolCall]:
        """The tool calls of the first choice."""
        return self.choices[0].calls if self.choices else []

    def tokens(self, name: str) -> int | None:
        """One count from `usage`."""
        usage = self.completion and self.completion.usage
        return chat.as_int(usage.get(name)) if usage else None

    def counted(self, name: str) -> int:
        """The same count where it can be believed, and otherwise 0."""
        count = self.tokens(name)
        return count if count and 0 < count < 1 << 40 else 0

    def arrival(self, offset: int) -> float | None:
        """When the body had arrived up to this offset, in seconds after the request."""
        arrivals = self.exchange.timing.arrivals if self.exchange.timing else None
        if not arrivals:
            return None
        return arrivals[min(bisect_left(arrivals, (offset, -1.0)), len(arrivals) - 1)][1]

    def text_arrivals(self) -> list[float]:
        """When each frame with content arrived."""
        if not (self.stream and self.choices):
            return []
        frames = [self.stream.frames[piece.frame - 1] for piece in self.choices[0].pieces if piece.text]
        return [time for frame in frames if (time := self.arrival(frame.event.end)) is not None]
