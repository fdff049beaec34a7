"""A recording reverse proxy."""

import asyncio
from collections.abc import AsyncGenerator, Callable

import httpx
from msgspec.structs import replace

from wireproof.engine.output import Output
from wireproof.errors import InputError
from wireproof.live.target import Target
from wireproof.live.transport import Recorder, raw_headers
from wireproof.redaction.credentials import accepted_key, key_of
from wireproof.reference.turn import Refusal, encode
from wireproof.serving import HOP_BY_HOP, AbortError, Outgoing, listen, play, serve
from wireproof.wire.compression import BODY_LIMIT, unpack
from wireproof.wire.exchange import Exchange, Request

MOST_LINES = 1_000_000  # recorded of one stream; the rest is still relayed


def own_error(status: int, message: str) -> Outgoing:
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
        recorder = Recorder(request, BODY_LIMIT, MOST_LINES)
        raw = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers.items()]
        try:
            if key_of(request):
                self._target.require_safe_transport()
            outgoing = httpx.Request(request.method, request.url, headers=raw, content=request.body)
            response = await self._client.send(outgoing, stream=True)
        except (httpx.HTTPError, httpx.InvalidURL, InputError) as error:
            recorder.fail(error)
            self._record(recorder)
            return own_error(502, f"no answer from the gateway: {self._target.redactor.text(recorder.detail)}")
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
        exchange, redactor = recorder.exchange(), self._target.redactor
        if exchange.response and exchange.response.status == 200:
            redactor.remember(accepted_key(exchange))
        try:
            self._output.observe(redactor.scrub(_unpacked(exchange)))
        except InputError as error:
            self._output.run.stopped.append(f"an exchange was relayed but not recorded: {error}")
        except OSError as error:
            if not self.broken.done():
                self.broken.set_exception(error)


def _unpacked(exchange: Exchange) -> Exchange:
    """The recorder inflates gzip as it arrives. An application may ask for other encodings, which lose their timing."""
    response = exchange.response
    if response and (encoding := (response.headers or {}).get("content-encoding")) in ("br", "zstd"):
        return replace(exchange, response=replace(response, body=unpack(response.body, encoding)), timing=None)
    return exchange


async def run_proxy(output: Output, host: str, port: int, ready: Callable[[str], None]) -> None:
    """Relay until cancelled. The key is the client's own: the proxy never adds one."""
    target = Target(output.settings, key="")
    output.run.target = target.name
    async with target.client() as client:
        proxy = Proxy(target, client, output)
        try:
            async with serve(proxy, listen(host, port)) as url:
                output.open()
                ready(url)
                await proxy.broken
        finally:
            await asyncio.sleep(0)  # exchanges that the shutdown ended are recorded too
