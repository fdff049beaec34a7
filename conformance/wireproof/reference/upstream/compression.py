"""Compressing a body as it is written, with a flush after each write."""

import zlib
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

import brotli
import zstandard

GZIP_FORMAT = 31
_Compressor = tuple[Callable[[bytes], bytes], Callable[[], bytes]]  # for each write, and for the end


def _gzip() -> _Compressor:
    stream = zlib.compressobj(wbits=GZIP_FORMAT)
    return lambda data: stream.compress(data) + stream.flush(zlib.Z_SYNC_FLUSH), stream.flush


def _brotli() -> _Compressor:
    stream = brotli.Compressor()
    return lambda data: stream.process(data) + stream.flush(), stream.finish


def _zstd() -> _Compressor:
    stream = zstandard.ZstdCompressor().compressobj()
    return lambda data: stream.compress(data) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK), stream.flush


_COMPRESSORS = {"zstd": _zstd, "br": _brotli, "gzip": _gzip}  # the least widely supported first


def choose_encoding(accept_encoding: str) -> str:
    """One that the gateway says it takes, or ""."""
    offered = [entry.strip().lower() for entry in accept_encoding.split(",")]
    return next((name for name in _COMPRESSORS if name in offered), "")


async def compressed(encoding: str, body: AsyncGenerator[bytes, None]) -> AsyncGenerator[bytes, None]:
    compress, finish = _COMPRESSORS[encoding]()
    async with aclosing(body):
        async for data in body:
            yield compress(data)
    yield finish()
