"""Counts across a stream's events, cached tokens, and `count_tokens`."""

from itertools import pairwise

from msgspec import Struct

from wireproof.protocols.messages import COUNT_TOKENS
from wireproof.protocols.messages.response import THINKING_BLOCKS
from wireproof.rules.messages.views import MessageEvents, WholeMessage
from wireproof.rules.registry import Finding, Findings, Group, Undecided, rule, view
from wireproof.rules.relay.scope import may_be_translated
from wireproof.rules.views import Evidence, SchemaCheck
from wireproof.wire.values import as_dict, as_int

_MODELS_OWN_BLOCKS = ("text", "tool_use", *THINKING_BLOCKS)
_UNSOUND_COUNTS = ("usage.schema", "usage.not-negative", "usage.not-zero", Group.FRAMING)
FARTHEST_ESTIMATE = 1.8  # times the real count, or the real count divided by this
FEWEST_TELLING_TOKENS = 16  # cached; a smaller coincidence could be chance


class SamePrompt(Struct):
    """What was learned of this very prompt before it was sent."""

    counted: int | None = None  # by count_tokens
    earlier_uncached: int | None = None  # `input_tokens` in an earlier answer
    earlier_total: int | None = None  # the same with its cache counts added


class ShorterCount(Struct):
    """The count of the same request without one part."""

    part: str
    counted: int


def _has_comparable_input(seen: MessageEvents) -> bool:
    """The server's own tools and compaction add to the input while the answer is being written."""
    usages = seen.answer.usages
    if len(usages) < 2 or seen.options.has_hosted_tools:
        return False
    final = usages[-1].native
    used_server_tools = any(as_dict(final.get("server_tool_use")).values()) or final.get("iterations")
    return not used_server_tools and all(block.type in _MODELS_OWN_BLOCKS for block in seen.answer.blocks)


@rule("usage.start-input", when=_has_comparable_input, after=_UNSOUND_COUNTS)
def start_has_the_input_count(seen: MessageEvents) -> Findings:
    first, last = seen.answer.usages[0], seen.answer.usages[-1]
    may_be_estimated = first.input and may_be_translated(seen.reply)  # an upstream may count only at the end
    if first.input != last.input and not may_be_estimated:
        yield Finding(
            first.at("/input_tokens"), f"a prompt of {last.input}, as in frame {last.frame}", str(first.input)
        )


@rule("usage.output-never-falls", when=lambda seen: len(seen.answer.usages) > 1, after=_UNSOUND_COUNTS)
def output_never_falls(seen: MessageEvents) -> Findings:
    for earlier, later in pairwise(seen.answer.usages):
        if (later.output or 0) < (earlier.output or 0):
            expected = f"at least {earlier.output}, as in frame {earlier.frame}"
            yield Finding(later.at("/output_tokens"), expected, str(later.output))


def _same_prompt(seen: WholeMessage) -> SamePrompt | None:
    intent = seen.reply.intent
    return intent.context.read(SamePrompt) if intent and seen.reply.input_tokens else None


@rule("usage.cache-once", when=_same_prompt, after=_UNSOUND_COUNTS)
def cached_tokens_count_once(seen: WholeMessage) -> Findings:
    """`input_tokens` holds cached tokens too if it is the whole prompt, or if it stays put while they change."""
    known, usage = _same_prompt(seen), seen.answer.usage
    assert known
    assert usage
    total, uncached = seen.reply.input_tokens, as_int(usage.native.get("input_tokens")) or 0
    cached = total - uncached
    grew_with_cache = uncached == known.earlier_uncached and total - (known.earlier_total or 0) >= FEWEST_TELLING_TOKENS
    if cached < FEWEST_TELLING_TOKENS:
        yield Undecided("nothing was cached")
    elif uncached == known.counted or grew_with_cache:
        expected = f"the prompt's {uncached} tokens less the {cached} in the cache counts"
        yield Finding(usage.at("/input_tokens"), expected, str(uncached))


def _was_counted(seen: WholeMessage) -> bool:
    known = _same_prompt(seen)
    return bool(known and known.counted)


@rule("count.near", when=_was_counted, after=[*_UNSOUND_COUNTS, "usage.cache-once"])
def count_is_near(seen: WholeMessage) -> Findings:
    known, real = _same_prompt(seen), seen.reply.input_tokens
    assert known
    assert seen.answer.usage
    if not real / FARTHEST_ESTIMATE <= (known.counted or 0) <= real * FARTHEST_ESTIMATE:
        yield Finding(seen.answer.usage.at("/input_tokens"), f"about {known.counted}, as count_tokens said", str(real))


class TokenCount(Evidence):
    """An answer from `count_tokens` that fits its schema."""

    counted: int


@view(protocol="messages")
def token_count(seen: SchemaCheck) -> TokenCount | None:
    if seen.operation.name != COUNT_TOKENS or seen.violations:
        return None
    counted = as_int(as_dict(seen.reply.json).get("input_tokens"))
    return None if counted is None else TokenCount(seen.reply, seen.contract, counted)


@rule("count.positive", when=lambda seen: not (seen.reply.intent and seen.reply.intent.kind == "invalid"))
def count_is_positive(seen: TokenCount) -> Findings:
    if seen.counted <= 0:
        yield Finding("/input_tokens", "more than 0", str(seen.counted))


def _shorter_count(seen: TokenCount) -> ShorterCount | None:
    return seen.reply.intent.context.read(ShorterCount) if seen.reply.intent else None


@rule("count.grows", when=_shorter_count, after=["count.positive"])
def count_grows(seen: TokenCount) -> Findings:
    shorter = _shorter_count(seen)
    assert shorter
    if seen.counted <= shorter.counted:
        yield Finding("/input_tokens", f"more than the {shorter.counted} without {shorter.part}", str(seen.counted))
