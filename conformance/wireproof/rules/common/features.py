"""Reasoning and structured output. A refused feature is legal; an ignored one is not."""

from wireproof.rules.client_schemas import schema_gap
from wireproof.rules.registry import Finding, Findings, Group, Undecided, rule
from wireproof.rules.views import Answered
from wireproof.wire.values import parse_json, preview

ROOMY_CAP = 8  # tokens, in which any model that is not reasoning writes something


@rule(
    "reasoning.none-spends-nothing",
    when=lambda seen: seen.options.effort == "none" and seen.choices,
    after=["reasoning.hidden", Group.SCHEMA],
)
def none_spends_nothing(seen: Answered) -> Findings:
    options, choice, usage = seen.options, seen.choices[0], seen.answer.usage
    has_room = (options.cap or 0) >= ROOMY_CAP and not (options.tools or options.stops)
    if choice.reasoning:
        yield Finding("body", "no reasoning with effort none", preview(choice.reasoning))
    elif usage and seen.answer.shows_reasoning:
        yield Finding(usage.at(usage.pointers.reasoning), "no reasoning with effort none", f"{usage.reasoning} tokens")
    elif has_room and choice.finish == "cap" and not choice.text:
        yield Finding(choice.text_at(), "visible content with effort none", f"all {options.cap} tokens went unseen")


@rule(
    "features.response-format",
    when=lambda seen: seen.options.output_format,
    after=[Group.FRAMING, "choices.present", "chunks.schema", Group.TEXT],
)
def output_format(seen: Answered) -> Findings:
    assert seen.options.output_format
    schema = seen.options.output_format.schema
    for choice in seen.choices:
        text = choice.text.strip()
        value, malformed = parse_json(text)
        is_cut_json = choice.finish != "finished" and text.startswith(("{", "["))
        if choice.calls or not text or is_cut_json:
            yield Undecided("the model wrote no whole answer")
        elif malformed or (schema is None and type(value) is not dict):
            yield Finding(choice.text_at(), "JSON content, or a refusal", preview(choice.text))
        elif gap := schema_gap(schema, value):
            yield Finding(choice.text_at(), gap.expected, gap.actual)
