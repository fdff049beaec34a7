"""The prompt cache: a long system prompt that is marked for it is written once, and read from then on."""

from typing import NamedTuple

from wireproof.reference import model
from wireproof.reference.turn import Turn
from wireproof.wire.values import as_list

LEAST_CACHED = 1024  # tokens


class CacheUse(NamedTuple):
    written: int = 0
    read: int = 0


def use_cache(turn: Turn) -> CacheUse:
    """The input tokens of this turn that the cache took or gave. An upstream's own counts are kept as they are."""
    answer, blocks = turn.answer, as_list(turn.fields.get("system"))
    if not any(block.get("cache_control") for block in blocks):
        return CacheUse(read=answer.cached_tokens)
    text = "".join(block["text"] for block in blocks)
    size = len(model.tokens(text))
    if answer.cached_tokens or not LEAST_CACHED <= size <= answer.input_tokens:
        return CacheUse(read=answer.cached_tokens)
    writer = turn.state.setdefault("cached prompts", {}).setdefault(hash(text), answer.id)
    return CacheUse(written=size) if writer == answer.id else CacheUse(read=size)
