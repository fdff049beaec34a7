"""Embeddings, beyond their schema."""

import base64
import math
import struct

from msgspec import Struct

from wireproof.protocols.chat import EMBEDDINGS
from wireproof.rules.common.model_list import Listing
from wireproof.rules.registry import Finding, Findings, rule, view
from wireproof.rules.views import Evidence
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, as_int, as_list, as_number, preview

FLOAT_SIZE = 4  # bytes for each number in a base64 vector
FAR_APART = 100  # times the distance between two vectors that should be equal


class KnownLength(Struct):
    """How many numbers this model's vectors had when they were sent as numbers."""

    length: int


class Embeddings(Evidence):
    """An embeddings response that fits its schema, with the request for it."""

    request: Json
    entries: list[Json]
    vectors: list[list[float] | None]  # None for a string that is no base64 of whole numbers


@view(protocol="chat")
def embeddings(seen: Listing) -> Embeddings | None:
    if seen.operation != EMBEDDINGS:
        return None
    vectors = [_read_vector(entry.get("embedding")) for entry in seen.entries]
    return Embeddings(seen.reply, seen.contract, as_dict(seen.reply.sent), seen.entries, vectors)


def _read_vector(value: object) -> list[float] | None:
    if not isinstance(value, str):
        return [as_number(item) or 0 for item in as_list(value)]
    try:
        data = base64.b64decode("".join(value.split()), validate=True)
        return list(struct.unpack(f"<{len(data) // FLOAT_SIZE}f", data))
    except (ValueError, struct.error):
        return None


@rule("embeddings.encoding")
def encoding(seen: Embeddings) -> Findings:
    wants_numbers = seen.request and seen.request.get("encoding_format") != "base64"
    known = seen.reply.intent.context.read(KnownLength) if seen.reply.intent else None
    for position, (entry, vector) in enumerate(zip(seen.entries, seen.vectors, strict=True)):
        at, value = f"/data/{position}/embedding", entry.get("embedding")
        if not isinstance(value, str):
            continue
        if wants_numbers:
            yield Finding(at, "numbers, as base64 was not asked for", preview(value, 60))
        elif vector is None:
            yield Finding(at, "base64 of 32-bit floats", preview(value, 60))
        elif known and len(vector) != known.length:
            yield Finding(at, f"base64 of {known.length} 32-bit floats", f"the bytes of {len(vector)}")


def _inputs(seen: Embeddings) -> list[object]:
    sent = seen.request.get("input")
    is_one_list_of_token_ids = bool(as_list(sent)) and type(as_list(sent)[0]) is int
    return [sent] if type(sent) is str or is_one_list_of_token_ids else as_list(sent)


@rule("embeddings.one-per-input", when=lambda seen: _inputs(seen) and None not in seen.vectors)
def one_per_input(seen: Embeddings) -> Findings:
    inputs, vectors = _inputs(seen), [vector or [] for vector in seen.vectors]
    indexes = [entry.get("index") for entry in seen.entries]
    lengths = {len(vector) for vector in vectors}
    if indexes != list(range(len(inputs))):
        yield Finding("/data", f"{len(inputs)} vectors, indexed in order", f"indexes {preview(indexes)}")
    elif len(lengths) > 1 or 0 in lengths:
        yield Finding("/data", "vectors of one length", f"lengths {sorted(lengths)}")
    elif len(inputs) == 3 and inputs[0] == inputs[1] != inputs[2]:
        first, second, other = vectors
        if math.dist(first, second) > FAR_APART * min(math.dist(first, other), math.dist(second, other)):
            yield Finding("/data", "equal vectors for the two equal inputs", "the equal vectors are elsewhere")


@rule(
    "embeddings.dimensions",
    when=lambda seen: as_int(seen.request.get("dimensions")),
    after=["embeddings.encoding", "embeddings.one-per-input"],
)
def dimensions(seen: Embeddings) -> Findings:
    wanted = seen.request["dimensions"]
    for position, vector in enumerate(seen.vectors):
        if vector is not None and len(vector) != wanted:
            yield Finding(f"/data/{position}/embedding", f"{wanted} numbers, or a refusal", f"{len(vector)} numbers")
            return
