"""Embeddings made from a hash of the text."""

import base64
import hashlib
import struct
from typing import Any

from wireproof.reference.turn import encode
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_int

DIMENSIONS = 8


def embed(fields: Json) -> Json:
    texts = [fields["input"]] if isinstance(fields["input"], str) else fields["input"]
    data = [
        {"object": "embedding", "index": index, "embedding": _vector(text, fields)} for index, text in enumerate(texts)
    ]
    return {"object": "list", "data": data, "model": fields["model"], "usage": {"prompt_tokens": 2, "total_tokens": 2}}


def _vector(text: Any, fields: Json) -> list[float] | str:
    digest = hashlib.sha256(encode(text)).digest()
    vector = [byte / 256 for byte in digest[: as_int(fields.get("dimensions")) or DIMENSIONS]]
    if fields.get("encoding_format") == "base64":
        return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
    return vector
