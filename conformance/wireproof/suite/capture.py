"""Recording the calls that a project's own tests make through httpx or httpx2, without holding them up.

The clients' `send` is wrapped, which is above their transports, so calls that vcrpy or respx answer are seen too.
The two libraries have one interface but their own classes, so their objects are typed as Any here.
"""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import pytest

from wireproof import protocols
from wireproof.wire.compression import BODY_LIMIT, unpack
from wireproof.wire.exchange import Ending, Exchange, Request, Response, fold_headers

LIBRARIES = ("httpx", "httpx2")


class Call:
    """One request, and as much of its response as the caller has read."""

    def __init__(self, request: Request, response: Any) -> None:
        self._request, self._status = request, response.status_code
        self._headers = fold_headers(response.headers.multi_items())
        self._encoded = bytearray()
        self._decoded = _content_of(response)
        self.is_open = self._decoded is None
        self._ending: Ending = "abandoned" if self.is_open else "complete"

    def add(self, data: bytes) -> None:
        if len(self._encoded) < BODY_LIMIT:
            self._encoded += data

    @contextmanager
    def being_read(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            self._ending = "cut"
            raise
        self._ending = "complete" if len(self._encoded) < BODY_LIMIT else "oversize"

    def exchange(self) -> Exchange:
        body = self._decoded
        if body is None:
            body = unpack(bytes(self._encoded), self._headers.get("content-encoding", ""))
        return Exchange(self._request, Response(self._status, self._headers or None, body), self._ending)


def _content_of(message: Any) -> bytes | None:
    try:
        return bytes(message.content)
    except RuntimeError:  # its body is a stream that has not been read
        return None


def _request_to_watch(sent: Any) -> Request | None:
    """The request, if it is for one of our protocols. A project's other traffic is never kept."""
    request = Request(sent.method, str(sent.url), fold_headers(sent.headers.multi_items()), _content_of(sent))
    return request if protocols.identify(Exchange(request, None)) else None


def _copying_stream(library: ModuleType) -> Callable[[Any, Call], Any]:
    """A byte stream of this library that hands each piece to a call as it passes."""

    class CopyingStream(library.SyncByteStream, library.AsyncByteStream):  # type: ignore[name-defined, misc]
        def __init__(self, stream: Any, call: Call) -> None:
            self._stream, self._call = stream, call

        def __iter__(self) -> Iterator[bytes]:
            with self._call.being_read():
                for data in self._stream:
                    self._call.add(data)
                    yield data

        async def __aiter__(self) -> AsyncIterator[bytes]:
            with self._call.being_read():
                async for data in self._stream:
                    self._call.add(data)
                    yield data

        def close(self) -> None:
            self._call.is_open = False
            self._stream.close()

        async def aclose(self) -> None:
            self._call.is_open = False
            await self._stream.aclose()

    return CopyingStream


def _wrap_clients(library: ModuleType, patch: pytest.MonkeyPatch, on_call: Callable[[Call], None]) -> None:
    copying = _copying_stream(library)
    send, send_async = library.Client.send, library.AsyncClient.send

    def watch(response: Any) -> Any:
        if request := _request_to_watch(response.request):
            call = Call(request, response)
            if call.is_open:
                response.stream = copying(response.stream, call)
            on_call(call)
        return response

    @wraps(send)
    def watched_send(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        return watch(send(*arguments, **options))

    @wraps(send_async)
    async def watched_send_async(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        return watch(await send_async(*arguments, **options))

    patch.setattr(library.Client, "send", watched_send)
    patch.setattr(library.AsyncClient, "send", watched_send_async)


def capture_calls(patch: pytest.MonkeyPatch, on_call: Callable[[Call], None]) -> None:
    """Report each call as soon as its headers have come, until the patch is undone."""
    for name in LIBRARIES:
        if find_spec(name):
            _wrap_clients(import_module(name), patch, on_call)
