"""Building an exchange from bytes as they arrive, within a size limit."""

import re
import time
import zlib

import httpx

from wireproof.wire.compression import GZIP_OR_ZLIB
from wireproof.wire.exchange import Ending, Exchange, Request, Response, Timing, fold_headers

KEPT_OF_ENDLESS = 32 << 10  # bytes
SAME_ARRIVAL = 0.001  # seconds within which two reads count as one arrival
LONGEST_DETAIL = 300  # characters
_ENDLESS: tuple[Ending, ...] = ("oversize", "timeout", "lingered")
_OPENS_AS_OBJECT = re.compile(rb"\s{0,63}\{")
_LAST_WORD = re.compile(rb"[\w\\%+/=.-]{1,512}\Z")


class Recorder:
    """Records one exchange. It inflates gzip itself, so that a bomb meets the size limit."""

    def __init__(self, request: Request, most_bytes: int, most_lines: int) -> None:
        self._request = request
        self._most_bytes = most_bytes
        self._lines_left = most_lines
        self._started = time.time()
        self._clock = time.monotonic()
        self._head: Response | None = None
        self._head_at = 0.0
        self._inflater: zlib._Decompress | None = None
        self._arrivals: list[tuple[int, float]] = []
        self.body = bytearray()
        self.ending: Ending = "complete"
        self.detail = ""

    def _now(self) -> float:
        return round(time.monotonic() - self._clock, 4)

    def begin(self, status: int, headers: list[tuple[str, str]]) -> None:
        folded = fold_headers(headers)
        self._head = Response(status, folded, b"")
        self._head_at = self._now()
        if folded.get("content-encoding", "").lower() in ("gzip", "deflate"):
            self._inflater = zlib.decompressobj(GZIP_OR_ZLIB)

    def add(self, data: bytes) -> bool:
        """Take more bytes. Returns False once the exchange has ended."""
        while data and self.ending == "complete":
            try:
                plain, data = self._inflate(data)
            except zlib.error as error:
                self.end("undecodable", str(error))
            else:
                self._append(plain)
        return self.ending == "complete"

    def _inflate(self, data: bytes) -> tuple[bytes, bytes]:
        """The plain bytes, and the input that belongs to a further gzip member."""
        if not self._inflater:
            return data, b""
        plain = self._inflater.decompress(data, self._most_bytes + 1)
        rest = self._inflater.unused_data
        if self._inflater.eof:
            self._inflater = zlib.decompressobj(GZIP_OR_ZLIB)
        return plain, rest

    def _append(self, plain: bytes) -> None:
        if not plain:
            return
        self.body += plain
        arrived = self._now()
        if self._arrivals and arrived - self._arrivals[-1][1] < SAME_ARRIVAL:
            _, arrived = self._arrivals.pop()
        self._arrivals.append((len(self.body), arrived))
        self._lines_left -= plain.count(b"\n") or plain.count(b"\r")
        if len(self.body) > self._most_bytes:
            self.end("oversize", f"more than {self._most_bytes >> 20} MiB")
        elif self._lines_left < 0 and not _OPENS_AS_OBJECT.match(self.body):
            self.end("oversize", "thousands of lines")

    def end(self, ending: Ending, detail: str = "") -> None:
        """Note how the exchange ended. The first ending is the one that is kept."""
        if self.ending == "complete":
            self.ending = ending
            self.detail = detail

    def fail(self, error: Exception) -> None:
        words = "Connection reset by peer" if _was_reset(error) else str(error)
        self.end("cut", f"{type(error).__name__}: {words}".removesuffix(": ")[:LONGEST_DETAIL])

    def exchange(self, stream_end: int | None = None) -> Exchange:
        """`stream_end` is the offset after the frame that ends the stream, if one has come."""
        body = self._kept_body(stream_end)
        arrivals = [arrival for arrival in self._arrivals if arrival[0] <= len(body)]
        response = self._head and Response(self._head.status, self._head.headers, body)
        timing = Timing(round(self._started, 4), self._head_at, self._now(), arrivals)
        return Exchange(self._request, response, self.ending, self.detail, timing=timing)

    def _kept_body(self, stream_end: int | None) -> bytes:
        body = bytes(self.body)
        if self.ending not in _ENDLESS or len(body) <= KEPT_OF_ENDLESS:
            return body
        if stream_end:
            return body[:stream_end]
        return _LAST_WORD.sub(b"", body[:KEPT_OF_ENDLESS])  # half of a word might be half of a secret


def _was_reset(error: BaseException | None) -> bool:
    """httpx words a reset while connecting as it does a refused connection, so only the error's cause tells."""
    while error and not isinstance(error, ConnectionResetError):
        error = error.__cause__ or error.__context__
    return error is not None


def raw_headers(response: httpx.Response) -> list[tuple[str, str]]:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in response.headers.raw]
