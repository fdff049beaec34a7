"""Whether every part of a request reaches the model, as the input count shows."""

from msgspec import Struct

from wireproof.rules.registry import Finding, Findings, Undecided, rule
from wireproof.rules.views import Counts


class ShorterPrompt(Struct):
    """An earlier request that was the same, but for one part that has now grown."""

    part: str
    input_tokens: int


def _shorter_prompt(seen: Counts) -> ShorterPrompt | None:
    return seen.reply.intent.context.read(ShorterPrompt) if seen.reply.intent else None


@rule("prompt.all-used", when=_shorter_prompt, after=["usage.not-zero", "usage.not-negative", "identity.unique"])
def all_used(seen: Counts) -> Findings:
    """A part that is dropped, or that a cache leaves out of its key, does not add to the count."""
    shorter = _shorter_prompt(seen)
    assert shorter
    if not seen.reply.input_tokens:
        yield Undecided("the prompt was not counted")
    elif seen.input == shorter.input_tokens:
        expected = f"more input tokens for a request with {shorter.part}"
        yield Finding(seen.usage.at(seen.usage.pointers.input), expected, f"{seen.input}, as without it")
