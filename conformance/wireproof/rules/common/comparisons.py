"""Rules that need more than one exchange. A twin is the same request in the other mode, plain or streamed."""

from itertools import takewhile

from wireproof.rules.history import TEXT_KEPT, Trace, WithHistory
from wireproof.rules.registry import Finding, Findings, Group, Undecided, rule
from wireproof.wire.values import preview

FEWEST_TOKENS = 4  # two shorter answers may differ by a word and still count alike


def _plain_and_streamed(seen: WithHistory) -> tuple[Trace, Trace]:
    assert seen.twin
    return (seen.twin, seen.now) if seen.now.streamed else (seen.now, seen.twin)


def _against_twin(seen: WithHistory, at: str, expected: str, actual: str) -> Finding:
    """A finding on the later of two twins. `expected` is of the plain one, and `actual` of the streamed one."""
    assert seen.twin
    plain, streamed = _plain_and_streamed(seen)
    return Finding(at, f"{expected}, as in {plain.source}", f"{actual} in {streamed.source}", at, seen.twin.source)


@rule("identity.unique", when=lambda seen: seen.now.answer_id)
def ids_unique(seen: WithHistory) -> Findings:
    if seen.same_id is not None:
        yield Finding("/id", "a new id", f"{preview(seen.now.answer_id)}, as in {seen.same_id}", "/id", seen.same_id)


@rule(
    "tools.ids-fresh",
    when=lambda seen: seen.now.call_id,
    after=["identity.unique", "tools.id-form", "tools.ids-distinct"],
)
def call_ids_fresh(seen: WithHistory) -> Findings:
    if earlier := seen.same_call_id:
        actual = f"{preview(seen.now.call_id)}, as in {earlier}"
        yield Finding(seen.now.call_id_at, "a new id", actual, "tool call id", earlier)


@rule("twins.prompt-tokens", when=lambda seen: seen.twin and seen.twin.input_tokens and seen.now.input_tokens)
def twins_count_alike(seen: WithHistory) -> Findings:
    plain, streamed = _plain_and_streamed(seen)
    if plain.input_tokens != streamed.input_tokens:
        yield _against_twin(seen, "input tokens", f"{plain.input_tokens} prompt tokens", str(streamed.input_tokens))


@rule("twins.no-garbling", when=lambda seen: seen.twin)
def no_garbling(seen: WithHistory) -> Findings:
    plain, streamed = _plain_and_streamed(seen)
    if streamed.garbled and not plain.garbled:
        yield _against_twin(seen, "text", "no U+FFFD", preview(streamed.text))


@rule(
    "twins.no-text-lost",
    when=lambda seen: seen.twin and seen.twin.text + seen.now.text,
    after=["twins.no-garbling", Group.TEXT, Group.FRAMING],
)
def no_text_lost(seen: WithHistory) -> Findings:
    """A model may answer twice differently, but not with the same tokens and some of them missing."""
    plain, streamed = _plain_and_streamed(seen)
    if _trimmed(plain) == _trimmed(streamed):
        return
    ended_alike = plain.finish and plain.finish == streamed.finish and len(plain.text) < TEXT_KEPT
    if ended_alike and _stopped_at_marker(plain, streamed):
        yield _against_twin(seen, "text", f"the text after the marker in {preview(plain.text)}", preview(streamed.text))
    elif ended_alike and _lost_white_space(plain, streamed):
        yield _against_twin(seen, "text", f"the white space of {preview(plain.text)}", preview(streamed.text))
    elif ended_alike and _lost_words(plain, streamed):
        yield _against_twin(seen, "text", f"every word of {preview(plain.text)}", preview(streamed.text))
    elif _trimmed(plain).split() != _trimmed(streamed).split():
        yield Undecided("the model answered differently in the two modes")


def _trimmed(trace: Trace) -> str:
    return trace.text.strip().rstrip("\ufffd")


def _common_start(one: list[str], other: list[str]) -> int:
    """How many words two texts share at their start."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _lost_words(plain: Trace, streamed: Trace) -> bool:
    """Whether the stream is the plain answer with one run of words missing, though as many tokens were written."""
    whole, part = _trimmed(plain).split(), _trimmed(streamed).split()
    if streamed.output_tokens:
        is_as_long = streamed.output_tokens == plain.output_tokens
    else:
        is_as_long = plain.finish == "cap" or not part
    shared = _common_start(whole, part) + _common_start(whole[::-1], part[::-1])
    return plain.output_tokens >= FEWEST_TOKENS and is_as_long and len(part) < len(whole) and len(part) <= shared


def _lost_white_space(plain: Trace, streamed: Trace) -> bool:
    """Whether words that are apart in the plain answer run together in the stream, or its line breaks are gone."""
    whole, part = _trimmed(plain), _trimmed(streamed)
    if "".join(whole.split()) != "".join(part.split()) or streamed.output_tokens not in (0, plain.output_tokens):
        return False
    is_counted_alike = streamed.output_tokens == plain.output_tokens
    return len(part.split()) < len(whole.split()) or (is_counted_alike and len(part) < len(whole))


def _stopped_at_marker(plain: Trace, streamed: Trace) -> bool:
    """Whether one mode took the text `[DONE]` for the end of the stream."""
    shorter, longer = sorted((plain.text, streamed.text), key=len)
    before, marker, _ = longer.partition("[DONE]")
    return bool(marker and shorter.strip()) and shorter.strip() == before.strip()
