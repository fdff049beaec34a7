"""Sending one request, and reading its response within one deadline."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import httpx

from wireproof.live.recorder import Recorder, raw_headers
from wireproof.protocols.base import WireProtocol
from wireproof.wire import sse
from wireproof.wire.exchange import Exchange, Request
from wireproof.wire.frames import frames_of

MOST_BYTES, BYTES_PER_TOKEN = 4 << 20, 1 << 10
MOST_LINES, LINES_PER_TOKEN = 4000, 8
GRACE = 1.5  # seconds for a body to end after the frame that ends its stream
LONG_TOKEN = 8  # bytes; real text has more tokens than its length divided by this
_parsed = lru_cache(maxsize=64)(httpx.URL)


@dataclass(frozen=True)
class Limits:
    """When to stop reading a response."""

    timeout: float
    tokens: int = 0  # the output that is expected, which raises the limits on size
    hang_up_after: int | None = None  # output tokens of a stream; 0 hangs up at its first output
    grace: float = GRACE


def estimate_tokens(output: str) -> int:
    """A lower bound on the tokens in some output, whatever the tokenizer."""
    return max(len(output.split()), -(-len(output.encode(errors="replace")) // LONG_TOKEN))


class StreamWatcher:
    """Follows a body as it grows, to see where its stream ends and how much the model has written."""

    def __init__(self, protocol: WireProtocol, *, counts_output: bool) -> None:
        self._protocol = protocol
        self._counts_output = counts_output
        self._parser = sse.Parser()
        self._bytes_read = 0
        self._events_read = 0
        self.output = ""
        self.end: int | None = None  # the offset after the frame that ends the stream

    def follow(self, body: bytearray) -> None:
        self._parser.feed(bytes(body[self._bytes_read :]))
        self._bytes_read = len(body)
        frames = frames_of(self._parser.events[self._events_read :], self._events_read + 1)
        self._events_read += len(frames)
        for frame in frames:
            kind = self._protocol.classify(frame)
            if kind == "end":
                self.end = frame.event.end
                return
            if kind == "event" and self._counts_output:
                self.output += self._protocol.read_frame(frame).output


async def perform(
    client: httpx.AsyncClient,
    request: Request,
    protocol: WireProtocol,
    limits: Limits,
    on_interrupt: Callable[[Exchange], object] | None = None,
) -> Exchange:
    """Send one request. A failure of the connection is part of the exchange, and is not raised.

    If the run is interrupted meanwhile, `on_interrupt` is given what has come so far.
    """
    most_bytes = MOST_BYTES + BYTES_PER_TOKEN * limits.tokens
    recorder = Recorder(request, most_bytes, MOST_LINES + LINES_PER_TOKEN * limits.tokens)
    watcher = StreamWatcher(protocol, counts_output=limits.hang_up_after is not None)
    outgoing = httpx.Request(request.method, _parsed(request.url), headers=request.headers, content=request.body)
    try:
        async with asyncio.timeout(limits.timeout) as deadline:
            response = await client.send(outgoing, stream=True)
            try:
                await _read(response, recorder, watcher, limits, deadline)
            finally:
                await response.aclose()
    except TimeoutError:
        if watcher.end:
            recorder.end("lingered")
        else:
            recorder.end("timeout", f"no end within {limits.timeout:.3g} s")
    except (httpx.HTTPError, OSError) as error:
        recorder.fail(error)
    except asyncio.CancelledError:
        recorder.end("abandoned")
        if on_interrupt:
            on_interrupt(recorder.exchange(watcher.end))
        raise
    return recorder.exchange(watcher.end)


async def _read(
    response: httpx.Response, recorder: Recorder, watcher: StreamWatcher, limits: Limits, deadline: asyncio.Timeout
) -> None:
    recorder.begin(response.status_code, raw_headers(response))
    async for data in response.aiter_raw():
        if not recorder.add(data):
            return
        if watcher.end:
            continue
        watcher.follow(recorder.body)
        if watcher.end:
            deadline.reschedule(asyncio.get_running_loop().time() + limits.grace)
        elif limits.hang_up_after is not None and estimate_tokens(watcher.output) > limits.hang_up_after:
            recorder.end("abandoned")
            return
