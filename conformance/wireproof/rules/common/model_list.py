"""The model list, beyond its schema."""

from wireproof.protocols.base import MODELS
from wireproof.rules.registry import Finding, Findings, rule, view
from wireproof.rules.views import Evidence, SchemaCheck
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, preview


class Listing(Evidence):
    """The entries of a response that lists things under `data`, such as models, and that fits its schema."""

    operation: str
    entries: list[Json]


@view()
def listing(seen: SchemaCheck) -> Listing | None:
    if seen.operation is seen.contract.generation or seen.violations:
        return None
    entries = as_dict(seen.reply.json).get("data")
    if type(entries) is not list:
        return None
    return Listing(seen.reply, seen.contract, seen.operation.name, [as_dict(entry) for entry in entries])


@rule("models.lists-tested", when=lambda seen: seen.operation == MODELS and seen.reply.intent)
def lists_tested(seen: Listing) -> Findings:
    assert seen.reply.intent
    names = [entry.get("id") for entry in seen.entries]
    for model in seen.reply.intent.context.models:
        spellings = (model, f"{model}:latest", f"models/{model}")  # as Ollama and Gemini list theirs
        if seen.contract.profile.meters(model) and not any(name in names for name in spellings):
            yield Finding("/data", f"an entry for {model}", preview(names))
