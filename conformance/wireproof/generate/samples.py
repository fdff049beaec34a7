"""Small, real inputs that no schema can describe."""

import base64
import struct
import zlib

PLAIN = "Reply with one word."
AWKWARD = (
    "안녕하세요 你好 مرحبا e\u0301 👩‍👩‍👧 𐐷",
    "one\u2028two\u2029three\u0085four\r\nfive\ttab",
    'say "data: {}" \\ \\n {{x}} %s </s>',
    "nul\x00 bell\x07 bom\ufeff rtl\u202e end",
)
CALL_ID = "a1b2c3d4e"  # nine letters or digits, since some services take no other form


def _red_square() -> str:
    """A red PNG, 32 pixels square: some vision models refuse smaller ones."""

    def chunk(data: bytes) -> bytes:
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    # Stored without compression, at one bit a pixel, so that every zlib gives the same bytes.
    pixels = zlib.compress(bytes(5 * 32), level=0)
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", 32, 32, 1, 3, 0, 0, 0), b"PLTE\xff\0\0", b"IDAT" + pixels, b"IEND"]
    png = b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))
    return "data:image/png;base64," + base64.b64encode(png).decode()


IMAGE_URL = _red_square()
