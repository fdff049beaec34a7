"""The little HTTP serving that the reference gateway, the upstream, the proxy and playback share."""

import asyncio
import socket
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable, MutableMapping
from contextlib import AbstractContextManager, aclosing, asynccontextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import uvicorn

from wireproof.errors import InputError
from wireproof.wire.exchange import Headers, Request, fold_headers

Message = MutableMapping[str, Any]
HOP_BY_HOP = {"connection", "keep-alive", "proxy-authenticate", "te", "trailer", "transfer-encoding", "upgrade"}


class AbortError(Exception):
    """Raised from a body, it breaks the connection."""


Part = bytes | float | type[AbortError]  # bytes to write, seconds to wait, or a cut


@dataclass
class Outgoing:
    status: int
    headers: Headers | list[tuple[str, str]]
    body: AsyncGenerator[bytes, None]


Handler = Callable[[Request], Awaitable[Outgoing]]


async def play(parts: Iterable[Part], on_hang_up: Callable[[], None] | None = None) -> AsyncGenerator[bytes, None]:
    try:
        for part in parts:
            if isinstance(part, bytes):
                yield part
            elif isinstance(part, type):
                await asyncio.sleep(0.01)  # let what was written leave first
                raise part
            else:
                await asyncio.sleep(part)
    except asyncio.CancelledError:
        if on_hang_up:
            on_hang_up()
        raise


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()  # signals belong to the command


def listen(host: str = "127.0.0.1", port: int = 0) -> socket.socket:
    """Take a port now, so that its number can be given out before anything is served on it."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def serve(handler: Handler, listener: socket.socket | None = None) -> AsyncIterator[str]:
    """Serve in the running loop, and give the base URL. A client's disconnect cancels its handler."""
    listener = listener or listen()

    async def app(scope: Message, receive: Any, send: Any) -> None:
        await _answer(handler, scope, receive, send)

    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="critical",
        access_log=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=120,
    )
    config.load()
    server = _Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    try:
        yield url_of(listener)
    finally:
        server.servers[0].close()
        for connection in list(server.server_state.connections):
            connection.transport.close()
        await asyncio.gather(*server.server_state.tasks, return_exceptions=True)


async def _answer(handler: Handler, scope: Message, receive: Any, send: Any) -> None:
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message["body"]
        if not message.get("more_body"):
            break
    else:
        return
    target = (scope["raw_path"] + (b"?" + scope["query_string"] if scope["query_string"] else b"")).decode("latin-1")
    headers = fold_headers((name.decode("latin-1"), value.decode("latin-1")) for name, value in scope["headers"])

    async def respond() -> None:
        outgoing = await handler(Request(scope["method"], target, headers, bytes(body)))
        pairs = outgoing.headers.items() if isinstance(outgoing.headers, dict) else outgoing.headers
        raw = [(name.encode("latin-1"), value.encode("latin-1", "replace")) for name, value in pairs]
        async with aclosing(outgoing.body) as parts:
            await send({"type": "http.response.start", "status": outgoing.status, "headers": raw})
            async for part in parts:
                await send({"type": "http.response.body", "body": part, "more_body": True})
                await asyncio.sleep(0)  # or a body with no pauses would never let a hang-up be noticed
        await send({"type": "http.response.body"})

    responding, hanging_up = asyncio.create_task(respond()), asyncio.create_task(receive())
    try:
        await asyncio.wait([responding, hanging_up], return_when=asyncio.FIRST_COMPLETED)
    finally:
        hanging_up.cancel()
        responding.cancel()
        await asyncio.wait([responding])
    if not responding.cancelled():
        responding.result()  # uvicorn drops the connection on an exception
