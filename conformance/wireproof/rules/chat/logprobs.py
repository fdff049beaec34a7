"""What Chat's log probabilities hold."""

from collections.abc import Iterator

from wireproof.rules.chat.views import Completion
from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, as_int, as_list, as_number, preview

ROUNDING = 1e-4  # by which a certain token's log probability may pass 0


def _entries(seen: Completion) -> Iterator[tuple[str, Json]]:
    """Each token's entry, with its place."""
    for piece in (piece for choice in seen.choices for piece in choice.pieces):
        for position, entry in enumerate(as_list(as_dict(piece.raw.get("logprobs")).get("content"))):
            yield piece.at(f"/logprobs/content/{position}"), as_dict(entry)


def _has_entries(seen: Completion) -> bool:
    return seen.options.native.get("logprobs") is True and any(_entries(seen))


@rule("features.logprobs-complete", when=_has_entries, after=[Group.SCHEMA, "chunks.schema"])
def entries_are_complete(seen: Completion) -> Findings:
    wanted = as_int(seen.options.native.get("top_logprobs")) or 0
    entries = list(_entries(seen))
    for at, entry in entries:
        logprob, alternatives = as_number(entry.get("logprob")), entry.get("top_logprobs")
        if "token" not in entry or logprob is None or logprob > ROUNDING:
            yield Finding(at, "a token and a log probability of 0 or less", preview(entry))
            return
        if alternatives is None:
            yield Finding(f"{at}/top_logprobs", "a list, even if it is empty", "none")
            return
    if wanted and not any(entry["top_logprobs"] for _, entry in entries):
        yield Finding(f"{entries[0][0]}/top_logprobs", f"up to {wanted} alternatives, or a refusal", "none")
