"""The HTTP client: certificates, the proxy, and reusing connections."""

import os
import ssl
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx

from wireproof.errors import InputError

KEEP_ALIVE = 2  # seconds; well under the 5 s after which common servers close an idle connection


def make_client(url: httpx.URL, ca_bundle: str, *, may_use_proxy: bool) -> httpx.AsyncClient:
    """A client for one origin, with no redirects and no timeouts of its own."""
    new_connection = partial(
        httpx.AsyncHTTPTransport,
        verify=_ssl_context(url, ca_bundle),
        proxy=_proxy(url) if may_use_proxy else None,
        limits=httpx.Limits(keepalive_expiry=KEEP_ALIVE),
    )
    return _DirectClient(transport=ConnectionStack(new_connection), timeout=None, trust_env=False)


class _DirectClient(httpx.AsyncClient):
    """Hands each request straight to its transport, with no cookie jar and no log line, which would hold the URL."""

    async def send(self, request: httpx.Request, **_options: Any) -> httpx.Response:
        """The response, with its body still to be read."""
        response = await self._transport.handle_async_request(request)
        response.request = request
        return response


def _ssl_context(url: httpx.URL, ca_bundle: str) -> ssl.SSLContext:
    try:
        if ca_bundle:
            return ssl.create_default_context(cafile=ca_bundle)
        return httpx.create_ssl_context(verify=url.scheme == "https")  # loading certificates takes time
    except OSError as error:
        raise InputError(f"{ca_bundle or 'SSL_CERT_FILE'}: not a usable CA bundle: {error.strerror}") from None


def _proxy(url: httpx.URL) -> httpx.Proxy | None:
    """The proxy that the environment names for this URL. Settings for other URLs are not even parsed."""
    proxies = getproxies()
    scheme = url.scheme if url.scheme in proxies else "all"
    if scheme not in proxies or proxy_bypass(url.netloc.decode()):
        return None
    address = proxies[scheme]
    try:
        return httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        variable = f"{scheme}_proxy" if f"{scheme}_proxy" in os.environ else f"{scheme}_proxy".upper()
        raise InputError(f"{variable} must be an http, https or socks5 URL") from None  # it may hold a password


class ConnectionStack(httpx.AsyncBaseTransport):
    """Gives each request in flight a transport of its own, the one used last first.

    httpx's own pool polls every open socket several times for each request, which dominates a long run.
    """

    def __init__(self, new_connection: Callable[[], httpx.AsyncBaseTransport]) -> None:
        self._new_connection = new_connection
        self._all: list[httpx.AsyncBaseTransport] = []
        self._idle: list[httpx.AsyncBaseTransport] = []

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if not self._idle:
            self._all.append(self._new_connection())
            self._idle.append(self._all[-1])
        connection = self._idle.pop()
        try:
            response = await connection.handle_async_request(request)
        except BaseException:
            self._idle.append(connection)
            raise
        assert isinstance(response.stream, httpx.AsyncByteStream)
        response.stream = _ClosingStream(response.stream, partial(self._idle.append, connection))
        return response

    async def aclose(self) -> None:
        for connection in self._all:
            await connection.aclose()


class _ClosingStream(httpx.AsyncByteStream):
    """A response body that says when it has been closed."""

    def __init__(self, stream: httpx.AsyncByteStream, on_close: Callable[[], None]) -> None:
        self._stream = stream
        self._on_close = on_close

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(self._stream)

    async def aclose(self) -> None:
        try:
            await self._stream.aclose()
        finally:
            self._on_close()
