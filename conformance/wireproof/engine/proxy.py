"""A recording reverse proxy, and playing recordings back."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Iterable
from urllib.parse import urlsplit

import httpx
from msgspec.structs import replace

from wireproof.chat import as_dict, parse_json
from wireproof.compression import BODY_LIMIT, unpack
from wireproof.engine.output import Output
from wireproof.errors import InputError
from wireproof.exchange import Exchange, Request
from wireproof.live.target import Target
from wireproof.live.transport import Recorder, raw_headers
from wireproof.recordings import sources
from wireproof.redaction import Redactor, key_of
from wireproof.reference.turn import Refusal, encode
from wireproof.reply import Reply
from wireproof.serving import HOP_BY_HOP, AbortError, Outgoing, Part, play, serve


def _own_error(status: int, message: str) -> Outgoing:
    body = encode(Refusal(status, "wireproof_error", f"wireproof: {message}").envelope())
    return Outgoing(status, {"content-type": "application/json"}, play([body]))


class Proxy:
    """Relays bytes as they arrive, and judges each exchange once it has ended."""

    def __init__(self, target: Target, client: httpx.AsyncClient, output: Output) -> None:
        self._target, self._client, self._output = target, client, output
        self.broken: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def __call__(self, incoming: Request) -> Outgoing:
        headers = {
            name: value
            for name, value in (incoming.headers or {}).items()
            if name not in {*HOP_BY_HOP, "host", "expect"}
        }
        headers = self._target.basic_auth | headers | self._target.headers
        request = Request(incoming.method, self._target.relayed_url(incoming.url), headers, incoming.body)
        recorder = Recorder(request, BODY_LIMIT)
        raw = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers.items()]
        try:
            if key_of(request):
                self._target.require_safe_transport()
            outgoing = httpx.Request(request.method, request.url, headers=raw, content=request.body)
            response = await self._client.send(outgoing, stream=True)
        except (httpx.HTTPError, httpx.InvalidURL, InputError) as error:
            recorder.fail(error)
            self._record(recorder)
            return _own_error(502, f"no answer from the gateway: {self._target.redactor.text(recorder.detail)}")
        recorder.begin(response.status_code, pairs := raw_headers(response))
        relayed = [(name, value) for name, value in pairs if name.lower() not in HOP_BY_HOP]
        return Outgoing(response.status_code, relayed, self._relay(response, recorder))

    async def _relay(self, response: httpx.Response, recorder: Recorder) -> AsyncGenerator[bytes, None]:
        try:
            async for data in response.aiter_raw():
                recorder.add(data)
                yield data
        except httpx.HTTPError as error:
            recorder.fail(error)
            raise AbortError from None
        except (asyncio.CancelledError, GeneratorExit):
            whole = response.headers.get("content-length") == str(response.num_bytes_downloaded)
            recorder.end("complete" if whole else "abandoned")  # a client need not wait once it has it all
            raise
        finally:
            asyncio.get_running_loop().call_soon(self._record, recorder)  # after the last bytes have left
            await response.aclose()

    def _record(self, recorder: Recorder) -> None:
        exchange = recorder.exchange()
        try:
            if (response := exchange.response) and (encoding := (response.headers or {}).get("content-encoding")) in (
                "br",
                "zstd",
            ):
                exchange = replace(
                    exchange, response=replace(response, body=unpack(response.body, encoding)), timing=None
                )
            self._output.observe(self._target.redactor.scrub(exchange))
        except InputError as error:
            self._output.run.stopped.append(f"an exchange was relayed but not recorded: {error}")
        except OSError as error:
            if not self.broken.done():
                self.broken.set_exception(error)


async def run_proxy(output: Output, host: str, port: int, ready: Callable[[str], None]) -> None:
    """Relay until cancelled. The key is the client's own: the proxy never adds one."""
    target = Target(output.settings, key="")
    output.run.target = target.name
    async with target.client() as client:
        proxy = Proxy(target, client, output)
        try:
            async with serve(proxy, host, port) as url:
                output.open()
                ready(url)
                await proxy.broken
        finally:
            await asyncio.sleep(0)  # exchanges that the shutdown ended are recorded too


class Playback:
    """Answers with the recording of the same request, or else the next one for that path and mode."""

    def __init__(self, paths: Iterable[str]) -> None:
        groups: dict[object, list[Exchange]] = defaultdict(list)
        for exchange in sources.exchanges(paths):
            if exchange.response:
                clean = Redactor().scrub(exchange)
                reply, request = Reply(clean), clean.request
                endpoint = _endpoint(request.url) if request else "completions"
                groups[endpoint, repr(_canonical(reply.sent))].append(clean)
                groups[endpoint, bool(reply.stream or reply.ask.stream), reply.refused].append(clean)
        if not groups:
            raise InputError("the recordings hold no response to play back")
        self._next = {key: itertools.cycle(group) for key, group in groups.items()}

    async def __call__(self, request: Request) -> Outgoing:
        sent, endpoint = parse_json(request.body or b"")[0], _endpoint(request.url)
        streams = as_dict(sent).get("stream") is True
        keys = [
            (endpoint, repr(_canonical(sent))),
            (endpoint, streams, False),
            (endpoint, streams, True),
            (endpoint, not streams, True),
        ]
        exchange = next((next(self._next[key]) for key in keys if key in self._next), None)
        if not (exchange and (response := exchange.response)):
            return _own_error(404, f"no recording answers a {'streamed' if streams else 'plain'} request to this path")
        stale = {*HOP_BY_HOP, "content-length", "content-encoding"}
        headers = {"content-type": "text/event-stream" if Reply(exchange).stream else "application/json"}
        headers |= {
            name: value for name, value in (response.headers or {}).items() if name not in stale and name[0] != ":"
        }
        return Outgoing(response.status or 200, headers, play(_parts(exchange, response.body)))


def _endpoint(url: str) -> str:
    return urlsplit(url).path.rstrip("/").rpartition("/")[2]


def _canonical(sent: object) -> object:
    return sorted(sent.items()) if isinstance(sent, dict) else sent


def _parts(exchange: Exchange, body: bytes) -> Iterable[Part]:
    """The recorded chunks at their recorded pace, or one event at a time where no times were kept."""
    if not (exchange.timing and exchange.timing.arrivals):
        *events, rest = body.split(b"\n\n")
        yield from (part for event in events for part in (event + b"\n\n", 0.001))
        yield rest
        return
    start, clock = 0, exchange.timing.headers
    for end, seconds in exchange.timing.arrivals:
        yield from (seconds - clock, body[start:end])
        start, clock = end, seconds
    yield AbortError if exchange.ending == "cut" else body[start:]
