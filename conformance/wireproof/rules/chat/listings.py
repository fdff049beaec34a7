"""The model list and embeddings, beyond their schemas."""

import math

from wireproof.protocols.base import MODELS
from wireproof.protocols.chat import EMBEDDINGS
from wireproof.rules.chat.views import Listing
from wireproof.rules.registry import Finding, Findings, rule
from wireproof.wire.values import as_dict, as_list, as_number, preview


def _inputs(listing: Listing) -> list[object]:
    sent = as_dict(listing.reply.sent).get("input")
    one_text = type(sent) is str or (as_list(sent) and type(as_list(sent)[0]) is int)  # or one list of token ids
    return [sent] if one_text else as_list(sent)


@rule("models.lists-tested", when=lambda listing: listing.operation == MODELS and listing.reply.intent)
def lists_tested(listing: Listing) -> Findings:
    names = [entry.get("id") for entry in listing.entries]
    for model in listing.reply.intent.context.models if listing.reply.intent else ():
        if listing.contract.profile.meters(model) and model not in names and f"{model}:latest" not in names:
            yield Finding("/data", f"an entry for {model}", preview(names))


@rule("embeddings.one-per-input", when=lambda listing: listing.operation == EMBEDDINGS and _inputs(listing))
def one_per_input(listing: Listing) -> Findings:
    inputs = _inputs(listing)
    indexes = [entry.get("index") for entry in listing.entries]
    vectors = [entry.get("embedding") for entry in listing.entries]
    lengths = {len(vector) if isinstance(vector, list | str) else 0 for vector in vectors}
    if indexes != list(range(len(inputs))):
        yield Finding("/data", f"{len(inputs)} vectors, indexed in order", f"indexes {preview(indexes)}")
    elif len(lengths) > 1 or 0 in lengths:
        yield Finding("/data", "vectors of one length", f"lengths {sorted(lengths)}")
    elif len(inputs) == 3 and inputs[0] == inputs[1] != inputs[2]:
        same, twin, other = ([as_number(item) or 0 for item in as_list(vector)] for vector in vectors)
        if len(same) == len(twin) == len(other) and math.dist(same, twin) > 100 * min(
            math.dist(twin, other), math.dist(same, other)
        ):
            yield Finding("/data", "equal vectors for the two equal inputs", "the equal vectors are elsewhere")
