"""Decompression that cannot be made to fill the memory."""

import zlib

from msgspec.structs import replace

from wireproof.errors import InputError
from wireproof.wire.exchange import Request

GZIP_MAGIC = b"\x1f\x8b"
GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
BODY_LIMIT = 64 << 20


def unpack(body: bytes, encoding: str = "") -> bytes:
    """Undo a recorded Content-Encoding. Recorders keep that header whether or not they decoded the body."""
    if body.startswith(GZIP_MAGIC):
        encoding = "gzip"
    if not (inflate := INFLATERS.get(encoding.strip().lower())):
        return body
    try:
        plain = inflate(body)
    except Exception:  # each library has an error of its own for "this is not compressed"
        return body
    if len(plain) > BODY_LIMIT:
        raise InputError(f"a body expands past the limit of {BODY_LIMIT >> 20} MiB")
    return plain or body


def unpacked_request(request: Request) -> Request:
    """Some agents compress what they send."""
    encoding = (request.headers or {}).get("content-encoding")
    return replace(request, body=unpack(request.body, encoding)) if request.body and encoding else request


def _zlib(body: bytes) -> bytes:
    return zlib.decompressobj(GZIP_OR_ZLIB).decompress(body, BODY_LIMIT + 1)


def _brotli(body: bytes) -> bytes:
    import brotli

    return bytes(brotli.Decompressor().process(body, output_buffer_limit=BODY_LIMIT + 1))


def _zstd(body: bytes) -> bytes:
    import zstandard

    return zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(BODY_LIMIT + 1)


INFLATERS = {"gzip": _zlib, "deflate": _zlib, "br": _brotli, "zstd": _zstd}
