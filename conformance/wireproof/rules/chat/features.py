"""Chat's optional request fields. A refused field is legal; an ignored one is not."""

from msgspec import UNSET

from wireproof.rules.chat.views import Chunks, Completion
from wireproof.rules.registry import Finding, Findings, Group, Undecided, rule
from wireproof.rules.views import Probe
from wireproof.wire.values import as_dict, preview

_UNREADABLE = (Group.FRAMING, "choices.present", "chunks.schema")


@rule("features.n", when=lambda seen: (seen.options.choices or 1) > 1, after=[*_UNREADABLE, "chunks.choice-index"])
def several_choices(seen: Completion) -> Findings:
    if len(seen.choices) != seen.options.choices:
        yield Finding("body", f"{seen.options.choices} choices, or a refusal", str(len(seen.choices)))


@rule("features.logprobs", when=lambda seen: seen.options.native.get("logprobs") is True and seen.reply.text)
def logprobs(seen: Completion) -> Findings:
    pieces = seen.choices[0].pieces
    given = [piece for piece in pieces if piece.raw.get("logprobs")]
    if not given:
        yield Finding(pieces[0].at("/logprobs"), "log probabilities, or a refusal", "none")
    elif not any(type(as_dict(piece.raw["logprobs"]).get("content")) is list for piece in given):
        expected = "log probabilities as a list under `content`, or a refusal"
        yield Finding(given[0].at("/logprobs"), expected, preview(given[0].raw["logprobs"]))


@rule("features.stream-usage", when=lambda seen: seen.options.stream_usage, after=[*_UNREADABLE, "usage.schema"])
def stream_usage(seen: Chunks) -> Findings:
    if seen.answer.usage is None:
        yield Finding("end of stream", "a chunk with usage, or a refusal", "none")


@rule("features.max-completion-tokens", when=lambda seen: seen.options.cap_alias, after=["limits.cap"])
def max_completion_tokens(seen: Completion) -> Findings:
    cap = (seen.options.cap or 0) * (seen.options.choices or 1)
    used = seen.reply.output_tokens or len(seen.reply.text.split()) // 2
    if used > cap > 0 and not seen.answer.shows_reasoning:
        yield Finding("body", f"at most {cap} tokens, or a refusal", f"{used} tokens")


@rule("features.developer-role", when=lambda seen: seen.context.prompt_without is not UNSET)
def developer_role(seen: Probe) -> Findings:
    without, counted = seen.context.prompt_without, seen.reply.input_tokens
    usage = seen.reply.usage
    if not (usage and counted and without):
        yield Undecided("the role was refused, or the prompt was not counted")
    elif counted == without:
        expected = "the developer message counted, or a refusal"
        yield Finding(usage.at(usage.pointers.input), expected, f"{counted}, as without it")
