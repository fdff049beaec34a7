"""Small, real inputs that no schema can describe."""

import base64
import struct
import zlib

from wireproof.wire.exchange import Json

PLAIN = "Reply with one word."
AWKWARD = (
    "안녕하세요 你好 مرحبا e\u0301 👩‍👩‍👧 𐐷",
    "one\u2028two\u2029three\u0085four\r\nfive\ttab",
    'say "data: {}" \\ \\n {{x}} %s </s>',
    "nul\x00 bell\x07 bom\ufeff rtl\u202e end",
)
CALL_ID = "a1b2c3d4e"  # nine letters or digits, since some services take no other form


def tool(name: str, *, parameters: bool = True) -> Json:
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    return {"type": "function", "function": {"name": name} | ({"parameters": schema} if parameters else {})}


def tool_turn(name: str, city: str = "Oslo", call_id: str = CALL_ID) -> list[Json]:
    """An assistant's call and its result."""
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": f'{{"city": "{city}"}}'}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": "12 degrees"},
    ]


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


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


def image_part() -> Json:
    return {"type": "image_url", "image_url": {"url": IMAGE_URL}}
