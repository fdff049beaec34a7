"""One request, recorded as an exchange, within one deadline and one size cap."""

import asyncio
import re
import time
import zlib

import httpx

from wireproof.wire.compression import GZIP_OR_ZLIB
from wireproof.wire.exchange import Ending, Exchange, Request, Response, Timing, fold_headers

SIZE_LIMIT, LINE_LIMIT = 4 << 20, 4000  # and 1 KiB and 8 lines more for each token of the cap
KEPT_OF_ENDLESS = 32 << 10
GRACE = 1.5  # seconds for a body to end after [DONE]
_DONE = re.compile(rb"[\r\n]data: ?\[DONE\]")
_OUTPUT = re.compile(rb'"(content|reasoning|reasoning_content)": ?"[^"]')


class Recorder:
    """Builds an exchange from bytes as they arrive. It inflates gzip itself, so that a bomb meets the cap."""

    def __init__(self, request: Request, limit: int, lines: int) -> None:
        self._request, self._limit, self._lines_left = request, limit, lines
        self._started, self._clock = time.time(), time.monotonic()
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
        self._head, self._head_at = Response(status, folded, b""), self._now()
        if folded.get("content-encoding", "").lower() in ("gzip", "deflate"):
            self._inflater = zlib.decompressobj(GZIP_OR_ZLIB)

    def add(self, data: bytes) -> bool:
        """Take more bytes, and say whether there is any use in more."""
        while data and self.ending == "complete":
            try:
                plain = self._inflater.decompress(data, self._limit + 1) if self._inflater else data
            except zlib.error as error:
                self.end("undecodable", str(error))
                break
            data = self._inflater.unused_data if self._inflater else b""
            if self._inflater and self._inflater.eof:  # another gzip member may follow
                self._inflater = zlib.decompressobj(GZIP_OR_ZLIB)
            self.body += plain
            if plain and self._arrivals and self._now() - self._arrivals[-1][1] < 0.001:
                self._arrivals[-1] = (len(self.body), self._arrivals[-1][1])
            elif plain:
                self._arrivals.append((len(self.body), self._now()))
            if len(self.body) > self._limit:
                self.end("oversize", f"more than {self._limit >> 20} MiB")
            self._lines_left -= plain.count(b"\n") or plain.count(b"\r")
            if self._lines_left < 0 and not self.body[:64].lstrip().startswith(b"{"):
                self.end("oversize", "thousands of lines")
        return self.ending == "complete"

    def end(self, ending: Ending, detail: str = "") -> None:
        if self.ending == "complete":
            self.ending, self.detail = ending, detail

    def fail(self, error: Exception) -> None:
        self.end("cut", f"{type(error).__name__}: {error}".removesuffix(": ")[:300])

    def exchange(self) -> Exchange:
        body, arrivals = bytes(self.body), self._arrivals
        if self.ending in ("oversize", "timeout", "lingered") and len(body) > KEPT_OF_ENDLESS:
            done = _DONE.search(body)
            # The cut leaves no half of a word behind, since that might be half of a secret.
            body = body[: done.end() + 4] if done else re.sub(rb"[\w\\%+/=.-]{1,512}\Z", b"", body[:KEPT_OF_ENDLESS])
            arrivals = [arrival for arrival in arrivals if arrival[0] <= len(body)]
        response = self._head and Response(self._head.status, self._head.headers, body)
        timing = Timing(round(self._started, 4), self._head_at, self._now(), arrivals)
        return Exchange(self._request, response, self.ending, self.detail, timing=timing)


def raw_headers(response: httpx.Response) -> list[tuple[str, str]]:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in response.headers.raw]


async def perform(
    client: httpx.AsyncClient,
    request: Request,
    timeout: float,
    *,
    tokens: int = 0,
    abandon: bool = False,
    grace: float = GRACE,
) -> Exchange:
    """Send one request. With `abandon`, hang up as soon as the model has begun to write."""
    recorder, done = Recorder(request, SIZE_LIMIT + (tokens << 10), LINE_LIMIT + 8 * tokens), False
    outgoing = httpx.Request(request.method, request.url, headers=request.headers, content=request.body)
    try:
        async with asyncio.timeout(timeout) as deadline:
            response = await client.send(outgoing, stream=True)
            try:
                recorder.begin(response.status_code, raw_headers(response))
                async for data in response.aiter_raw():
                    seen = max(len(recorder.body) - 32, 0)
                    if not recorder.add(data):
                        break
                    if not done and (done := _DONE.search(recorder.body, seen) is not None):
                        deadline.reschedule(asyncio.get_running_loop().time() + grace)
                    if abandon and not done and recorder.body[:1] != b"{" and _OUTPUT.search(recorder.body, seen):
                        recorder.end("abandoned")
                        break
            finally:
                await response.aclose()
    except TimeoutError:
        recorder.end("lingered" if done else "timeout", "" if done else f"no end within {timeout:.3g} s")
    except (httpx.HTTPError, OSError) as error:
        recorder.fail(error)
    return recorder.exchange()
