"""A recording reverse proxy."""

import asyncio
from collections.abc import AsyncGenerator, Callable

import httpx
import msgspec
from msgspec.structs import replace

from wireproof.engine.judge import Judge
from wireproof.engine.output import Output
from wireproof.engine.replay import judge_evidence
from wireproof.errors import InputError
from wireproof.live.recorder import Recorder, raw_headers
from wireproof.live.target import Target
from wireproof.recordings import evidence
from wireproof.redaction.credentials import is_placeholder, key_of, searchable, sent_credentials
from wireproof.serving import HOP_BY_HOP, AbortError, Outgoing, listen, play, serve
from wireproof.wire.compression import BODY_LIMIT, unpack, unpacked_request
from wireproof.wire.exchange import Exchange, Request

MOST_LINES = 1_000_000  # recorded of one stream; the rest is still relayed
_NOT_RELAYED = {*HOP_BY_HOP, "host", "expect"}


def own_error(status: int, message: str) -> Outgoing:
    """An error of our own, in an envelope that the clients of every protocol can read."""
    error = {"message": f"wireproof: {message}", "type": "wireproof_error", "code": "wireproof_error", "param": None}
    body = msgspec.json.encode({"type": "error", "error": error})
    return Outgoing(status, {"content-type": "application/json"}, play([body]))


class Proxy:
    """Relays bytes as they arrive, and judges each exchange once it has ended."""

    def __init__(self, target: Target, client: httpx.AsyncClient, output: Output) -> None:
        self._target, self._client, self._output = target, client, output
        self._redactor = target.redactor
        self._secrets_at_first_line: int | None = None
        self.broken: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def __call__(self, incoming: Request) -> Outgoing:
        request = self._relayed(incoming)
        self._redactor.learn(sent_credentials([Exchange(request, None)]))
        recorder = Recorder(request, BODY_LIMIT, MOST_LINES)
        try:
            response = await self._send(request)
        except (httpx.HTTPError, httpx.InvalidURL, InputError) as error:
            recorder.fail(error)
            self._record(recorder)
            return own_error(502, f"no answer from the gateway: {self._redactor.text(recorder.detail)}")
        headers = raw_headers(response)
        recorder.begin(response.status_code, headers)
        if response.status_code == 200 and searchable(key := key_of(request)) and not is_placeholder(key):
            self._redactor.learn([key], "key")
        relayed = [(name, value) for name, value in headers if name.lower() not in HOP_BY_HOP]
        return Outgoing(response.status_code, relayed, self._relay(response, recorder))

    def _relayed(self, incoming: Request) -> Request:
        own = {name: value for name, value in (incoming.headers or {}).items() if name not in _NOT_RELAYED}
        headers = self._target.basic_auth | own | self._target.headers
        return Request(incoming.method, self._target.relayed_url(incoming.url), headers, incoming.body)

    async def _send(self, request: Request) -> httpx.Response:
        if key_of(request):
            self._target.require_safe_transport()
        headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in (request.headers or {}).items()]
        outgoing = httpx.Request(request.method, request.url, headers=headers, content=request.body)
        return await self._client.send(outgoing, stream=True)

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
        if self._secrets_at_first_line is None:
            self._secrets_at_first_line = self._redactor.secret_count
        try:
            self._output.observe(self._redactor.scrub(_unpacked(recorder.exchange())))
        except InputError as error:
            self._output.run.stopped.append(f"an exchange was relayed but not recorded: {error}")
        except OSError as error:
            if not self.broken.done():
                self.broken.set_exception(error)

    def hide_late_secrets(self) -> None:
        """An early response may hold a key that was first sent later. Mask it in the evidence, and judge that again."""
        if self._secrets_at_first_line in (None, self._redactor.secret_count):
            return
        if evidence.rewrite(self._output.evidence, self._redactor.scrub):
            self._output.judge = Judge(self._output.contracts, self._output.judge.left_out)
            judge_evidence(self._output.judge, self._output.evidence)


def _unpacked(exchange: Exchange) -> Exchange:
    """The exchange with plain bodies. The recorder inflates only gzip, so other encodings lose their timing."""
    response, timing = exchange.response, exchange.timing
    if response and (encoding := (response.headers or {}).get("content-encoding")) in ("br", "zstd"):
        response, timing = replace(response, body=unpack(response.body, encoding)), None
    request = exchange.request and unpacked_request(exchange.request)
    return replace(exchange, request=request, response=response, timing=timing)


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
            proxy.hide_late_secrets()
