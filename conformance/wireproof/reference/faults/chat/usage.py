"""Faults in token counts."""

from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import GONE, put
from wireproof.reference.turn import Turn


def _set_usage(turn: Turn, prompt: int | None = None, output: int | None = None) -> None:
    for usage in [document["usage"] for document in turn.documents if "usage" in document]:
        usage["prompt_tokens"] = usage["prompt_tokens"] if prompt is None else prompt
        usage["completion_tokens"] = usage["completion_tokens"] if output is None else output
        usage["total_tokens"] = usage["prompt_tokens"] + usage["completion_tokens"]


fault("usage-as-text", "usage.schema", "plain", put("usage/total_tokens", str), cases="chat.modes")
fault("empty-usage", "usage.schema", "chunks", lambda turn: turn.chunks[0].update(usage={}), cases="chat.modes")
fault("no-usage", "usage.reported", "plain", put("usage", GONE), "openai", cases="chat.modes")
fault("negative-usage", "usage.not-negative", "plain", lambda turn: _set_usage(turn, prompt=-1), cases="chat.modes")
fault(
    "wrong-total", "usage.total-is-sum", "plain", put("usage/total_tokens", lambda total: total + 1), cases="chat.modes"
)
fault("zero-usage", "usage.not-zero", "chunks", lambda turn: _set_usage(turn, 0, 0), cases="chat.modes")
fault(
    "huge-details",
    "usage.details-within-totals",
    "plain",
    put("usage/prompt_tokens_details", {"cached_tokens": 99999}),
    cases="chat.modes",
)
fault("estimated-usage", "twins.prompt-tokens", "chunks", lambda turn: _set_usage(turn, prompt=999), cases="chat.modes")
