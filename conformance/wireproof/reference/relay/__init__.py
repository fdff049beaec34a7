"""The reference gateway as a relay: the same contracts, with an upstream of any protocol in place of its model."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator, AsyncIterator

import httpx

from wireproof.reference import admission, model
from wireproof.reference.gateway import Reference
from wireproof.reference.relay.answers import UpstreamError
from wireproof.reference.relay.requests import WRITERS
from wireproof.reference.relay.translator import Translator
from wireproof.reference.turn import ErrorReply, Turn, encode
from wireproof.serving import Outgoing
from wireproof.wire.exchange import Headers, Json, Request

CREDENTIAL = "wireproof-reference-upstream-credential"
UPSTREAM_OF = {admission.CHAT_MODEL: "chat", "reference-responses": "responses", "reference-messages": "messages"}
MODELS = tuple(UPSTREAM_OF)  # any other model goes to a Chat upstream
PING = b": ping\n\n"
# Fields without a neutral form: passed on to an upstream of the client's own protocol, and refused for any other.
_SAMPLING = ("seed", "presence_penalty", "frequency_penalty", "logit_bias", "top_k")
_HARMLESS = ("user", "verbosity", "truncation", "max_tool_calls")  # these are dropped for any other
_BROKEN = (httpx.HTTPError, UpstreamError, *admission.WRONG_SHAPE)


class Relay:
    def __init__(self, gateway: Reference, upstream_url: str, client: httpx.AsyncClient) -> None:
        gateway.add_models(MODELS)
        self._gateway = gateway
        self._client = client
        self._base_url = upstream_url.rstrip("/").removesuffix("/v1") + "/v1"
        self._readers: set[asyncio.Task[None]] = set()

    async def __call__(self, request: Request) -> Outgoing:
        turn = self._gateway.admit(request)
        if turn.is_completion:
            self._prepare(turn)
        if not turn.is_completion:
            return self._gateway.respond(turn)
        turn.headers["content-type"] = turn.media
        try:
            return await self._forward(turn)
        except _BROKEN as error:
            turn.leg.failure = str(error)
            return self._refuse(turn)

    def _prepare(self, turn: Turn) -> None:
        """Write the upstream's request, or refuse one that cannot be carried."""
        leg = turn.leg
        leg.protocol = UPSTREAM_OF.get(turn.prompt.model, "chat")
        self._gateway.read_prompt(turn)
        prompt, is_translated = turn.prompt, leg.protocol != turn.endpoint.name
        if name := _uncarried_field(turn, is_translated=is_translated):
            turn.refusal = ErrorReply(
                400, "unsupported_parameter", f"Unsupported parameter: '{name}'.", {"param": name}
            )
            return
        if prompt.cap is not None:
            prompt.cap = min(prompt.cap, model.MAX_OUTPUT)
        leg.body = WRITERS[leg.protocol](prompt)
        if not is_translated:
            leg.body |= {name: turn.fields[name] for name in (*_SAMPLING, *_HARMLESS) if name in turn.fields}
        if not is_translated and leg.protocol == "chat":  # with the fields of a message that have no neutral form
            leg.body["messages"] = turn.fields["messages"]
        if leg.protocol == "responses":
            leg.own_stops = prompt.stops
            leg.own_cap = prompt.cap if prompt.cap != leg.body.get("max_output_tokens") else None
        leg.headers = _headers(leg.protocol)
        self._gateway.apply_faults("forward", turn)

    async def _forward(self, turn: Turn) -> Outgoing:
        url = self._base_url + self._gateway.endpoints[turn.leg.protocol].path
        request = self._client.build_request("POST", url, content=encode(turn.leg.body), headers=turn.leg.headers)
        response = await self._client.send(request, stream=True)
        translator = Translator(self._gateway, turn)
        if turn.streams and response.is_success:
            self._gateway.charge(turn, 0)
            return Outgoing(200, turn.headers, self._stream(translator, response))
        await response.aread()
        if not response.is_success:
            turn.leg.status, turn.leg.failure = response.status_code, response.text
            if "retry-after" in response.headers:
                turn.headers["retry-after"] = response.headers["retry-after"]
            return self._refuse(turn)
        turn.body = translator.body(response.json())
        return self._gateway.send(turn)

    def _refuse(self, turn: Turn) -> Outgoing:
        """The upstream's own words are left out, since they may hold our credential."""
        if turn.leg.status == 400:
            turn.refusal = ErrorReply(400, "invalid_request", "The upstream refused the request.")
        elif turn.leg.status == 429:
            turn.refusal = ErrorReply(429, "rate_limited", "The upstream is busy.")
        else:
            turn.refusal = ErrorReply(500, "upstream_error", "The upstream failed.")
        self._gateway.apply_faults("failure", turn)
        return self._gateway.respond(turn)

    async def _stream(self, translator: Translator, response: httpx.Response) -> AsyncGenerator[bytes, None]:
        leg = translator.turn.leg
        queue: asyncio.Queue[bytes | None] = asyncio.Queue()
        reader = asyncio.create_task(_fill(queue, translator, response))
        self._readers.add(reader)
        reader.add_done_callback(self._readers.discard)
        try:
            await asyncio.wait([reader], timeout=leg.hold_for)
            while (data := await _next_or_ping(queue, leg.ping_after)) is not None:
                yield data
        finally:
            if leg.closes_with_client:
                reader.cancel()


def _uncarried_field(turn: Turn, *, is_translated: bool) -> str:
    if (turn.prompt.choices or 1) > 1:
        return "n"
    names = ("logprobs", *_SAMPLING) if is_translated else ("logprobs",)
    return next((name for name in names if turn.fields.get(name)), "")


def _headers(protocol: str) -> Headers:
    if protocol == "messages":
        return {"content-type": "application/json", "x-api-key": CREDENTIAL, "anthropic-version": "2023-06-01"}
    return {"content-type": "application/json", "authorization": f"Bearer {CREDENTIAL}"}


async def _next_or_ping(queue: asyncio.Queue[bytes | None], patience: float | None) -> bytes | None:
    try:
        async with asyncio.timeout(patience):
            return await queue.get()
    except TimeoutError:
        return PING


async def _fill(queue: asyncio.Queue[bytes | None], translator: Translator, response: httpx.Response) -> None:
    """Put the client's frames in the queue, and then None."""
    try:
        async for event in _events(response):
            if data := translator.event(event):
                queue.put_nowait(data)
        queue.put_nowait(translator.ending())
    except _BROKEN as error:
        queue.put_nowait(translator.failure(str(error)))
    finally:
        queue.put_nowait(None)
        await response.aclose()


async def _events(response: httpx.Response) -> AsyncIterator[Json]:
    pending = b""
    async for data in response.aiter_bytes():
        *lines, last = re.split(rb"[\r\n]", data)
        for line in lines:
            line, pending = pending + line, b""
            if line.startswith(b"data:") and (payload := line.removeprefix(b"data:").strip()) != b"[DONE]":
                yield json.loads(payload)
        pending += last
