"""The reference gateway in relay mode: the same contract, with an upstream in place of its own model."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress

import httpx

from wireproof.reference import model
from wireproof.reference.gateway import Reference
from wireproof.reference.generation import Call
from wireproof.reference.turn import DONE, Refusal, Turn, encode, frame
from wireproof.serving import Outgoing, play
from wireproof.wire.exchange import Json, Request

CREDENTIAL = "wireproof-reference-upstream-credential"
PING_AFTER = 8
_BROKEN = (httpx.HTTPError, ValueError, LookupError, TypeError)


class Relay:
    def __init__(self, gateway: Reference, upstream_url: str, client: httpx.AsyncClient) -> None:
        self._gateway, self._client = gateway, client
        self._url = upstream_url.rstrip("/").removesuffix("/v1") + "/v1/chat/completions"
        self._faults = {fault.name.removeprefix("relay-") for fault in gateway.faults}
        self._readers: set[asyncio.Task[None]] = set()

    async def __call__(self, request: Request) -> Outgoing:
        turn = self._gateway.admit(request)
        if not turn.is_completion or turn.endpoint.name != "chat":
            return self._gateway.respond(turn)
        turn.headers["content-type"] = turn.media
        key = (
            (request.headers or {}).get("authorization", "")
            if "forwards-key" in self._faults
            else f"Bearer {CREDENTIAL}"
        )
        headers = {"authorization": key, "content-type": "application/json"}
        try:
            sent = self._client.build_request("POST", self._url, content=encode(self._forwarded(turn)), headers=headers)
            response = await self._client.send(sent, stream=True)
            if turn.streams and response.is_success:
                self._gateway.charge(turn, 0)
                return Outgoing(200, turn.headers, self._stream(turn, response))
            await response.aread()
            if not response.is_success:
                return self._refuse(turn, response.status_code, response.text)
            body = self._translate(response.json(), "message")
            self._gateway.charge(turn, body["usage"]["total_tokens"])
            body |= turn.receipt | {k: v for k, v in turn.endpoint.write_body(turn).items() if k == "metadata"}
        except _BROKEN:
            return self._refuse(turn, 500, "")
        return Outgoing(200, turn.headers, play([encode(body)]))

    def _forwarded(self, turn: Turn) -> Json:
        fields = dict(turn.fields)
        if "forwards-metadata" not in self._faults:
            fields.pop("metadata", None)
        if "drops-zero" in self._faults and not fields.get("temperature"):
            fields.pop("temperature", None)
        if "drops-seed" in self._faults:
            fields.pop("seed", None)
        if "drops-last-part" in self._faults:
            for message in fields["messages"]:
                message |= {"content": message["content"][:-1]} if isinstance(message.get("content"), list) else {}
        if "drops-system" in self._faults:
            fields["messages"] = [message for message in fields["messages"] if message["role"] != "system"]
        if fields.get("max_tokens") and "no-clamp" not in self._faults:
            fields["max_tokens"] = min(fields["max_tokens"], model.MAX_OUTPUT)
        return fields | ({"stream_options": {"include_usage": True}} if turn.streams else {})

    def _refuse(self, turn: Turn, status: int, detail: str) -> Outgoing:
        passed_on = status == 400 or (status == 401 and "passes-401" in self._faults)
        message = detail if "leaks-credential" in self._faults else "The upstream failed."
        turn.refusal = (
            Refusal(status, "invalid_request", message) if passed_on else Refusal(500, "upstream_error", message)
        )
        return self._gateway.respond(turn)

    def _translate(self, document: Json, key: str) -> Json:
        for choice in document["choices"]:
            message = choice[key]
            message.pop("reasoning_content", None)
            if self._gateway.endpoints["chat"].dialect.hides_reasoning or "drops-reasoning" in self._faults:
                message.pop("reasoning", None)
            if "trims-text" in self._faults and message.get("content"):
                message["content"] = message["content"].replace("\u2028", " ")
            for call in message.get("tool_calls", ()):
                call |= {"id": Call("", "").id} if "id" in call else {}
        return document

    async def _stream(self, turn: Turn, response: httpx.Response) -> AsyncGenerator[bytes, None]:
        queue: asyncio.Queue[bytes] = asyncio.Queue()
        self._readers.add(reader := asyncio.create_task(self._read(turn, response, queue)))
        reader.add_done_callback(self._readers.discard)
        try:
            if "buffers" in self._faults:
                await asyncio.wait([reader], timeout=2)
            while True:
                try:
                    data = await asyncio.wait_for(queue.get(), None if "no-pings" in self._faults else PING_AFTER)
                except TimeoutError:
                    data = b": ping\n\n"
                if not data:
                    return
                yield data
        finally:
            if "ignores-disconnect" not in self._faults:
                reader.cancel()

    async def _read(self, turn: Turn, response: httpx.Response, queue: asyncio.Queue[bytes]) -> None:
        """Fill the queue with frames, and then an empty one. Only the upstream's own [DONE] is a clean end."""
        ending = frame(Refusal(500, "upstream_error", "The upstream failed.").envelope())
        try:
            with suppress(*_BROKEN):
                async for data in _data_lines(response):
                    if data == b"[DONE]":
                        ending = DONE
                        break
                    chunk = self._translate(json.loads(data), "delta")
                    if chunk["choices"]:
                        queue.put_nowait(frame(chunk))
                    elif turn.prompt.stream_usage or turn.endpoint.dialect.metered:
                        self._gateway.charge(turn, chunk["usage"]["total_tokens"])
                        queue.put_nowait(frame(chunk | turn.receipt))
            queue.put_nowait(DONE if "hides-cut" in self._faults else ending)
            queue.put_nowait(b"")
        finally:
            await response.aclose()


async def _data_lines(response: httpx.Response) -> AsyncIterator[bytes]:
    pending = b""
    async for data in response.aiter_bytes():
        *lines, pending = re.split(rb"[\r\n]", pending + data)
        for line in lines:
            if line.startswith(b"data:"):
                yield line[5:].strip()
