"""Rules that need more than one exchange."""

from itertools import takewhile

from wireproof.rules.history import TEXT_KEPT, Trace, WithHistory
from wireproof.rules.registry import Finding, Findings, Undecided, rule
from wireproof.wire.values import preview


def _modes(seen: WithHistory) -> tuple[Trace, Trace]:
    """The plain twin, then the streamed one."""
    twin = seen.twin or seen.now
    return (twin, seen.now) if seen.now.streamed else (seen.now, twin)


def _shared(one: list[str], other: list[str]) -> int:
    """How many words two texts share at their start."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


@rule("identity.unique", when=lambda seen: seen.now.answer_id)
def ids_unique(seen: WithHistory) -> Findings:
    if seen.same_id is not None:
        yield Finding("/id", "a new id", f"{preview(seen.now.answer_id)}, as in {seen.same_id}")


@rule("twins.prompt-tokens", when=lambda seen: seen.twin and seen.twin.input_tokens and seen.now.input_tokens)
def twins_count_alike(seen: WithHistory) -> Findings:
    plain, streamed = _modes(seen)
    if plain.input_tokens != streamed.input_tokens:
        expected = f"{plain.input_tokens} prompt tokens, as in {plain.source}"
        yield Finding("body", expected, f"{streamed.input_tokens} in {streamed.source}")


@rule("twins.no-garbling", when=lambda seen: seen.twin)
def no_garbling(seen: WithHistory) -> Findings:
    plain, streamed = _modes(seen)
    if streamed.garbled and not plain.garbled:
        yield Finding("body", f"no U+FFFD, as in {plain.source}", f"{preview(streamed.text)} in {streamed.source}")


@rule(
    "twins.no-text-lost",
    when=lambda seen: seen.twin and seen.twin.text + seen.now.text,
    after=("twins.no-garbling",),
)
def no_text_lost(seen: WithHistory) -> Findings:
    """A model may answer twice differently, but not with the same tokens and whole words missing."""
    plain, streamed = _modes(seen)
    whole, part = (trace.text.strip().rstrip("\ufffd").split() for trace in (plain, streamed))
    if whole == part:
        return
    uncounted = not streamed.output_tokens and (plain.finish == "cap" or not part)
    alike = plain.finish and plain.finish == streamed.finish and len(plain.text) < TEXT_KEPT
    as_long = plain.output_tokens > 3 and (uncounted or streamed.output_tokens == plain.output_tokens)
    has_a_hole = len(part) < len(whole) and len(part) <= _shared(whole, part) + _shared(whole[::-1], part[::-1])
    sooner, later = sorted((plain.text, streamed.text), key=len)
    stops_at_marker = "[DONE]" in later and sooner.strip() == later.partition("[DONE]")[0].strip() != ""
    if (alike and as_long and has_a_hole) or (stops_at_marker and alike):
        expected = f"{preview(plain.text)}, as in {plain.source}"
        yield Finding("body", expected, f"{preview(streamed.text)} in {streamed.source}")
    else:
        yield Undecided("the model answered differently in the two modes")
