"""Where Chat reports usage in a stream, and how it counts several choices."""

from wireproof.rules.chat.views import Chunks, Completion
from wireproof.rules.registry import Finding, Findings, rule
from wireproof.wire.frames import Frame, place
from wireproof.wire.values import as_dict


def _frames_with_counts(seen: Chunks) -> list[Frame]:
    """Zeros are a placeholder, which a client that adds up every chunk's usage does not notice."""
    return [frame for frame in seen.answer.usage_frames if frame.value["usage"].get("total_tokens")]


def _asks_for_running_totals(seen: Chunks) -> object:
    return as_dict(seen.options.native.get("stream_options")).get("continuous_usage_stats")  # as vLLM names it


@rule("usage.once", when=lambda seen: seen.answer.usage and not _asks_for_running_totals(seen), after=["usage.schema"])
def counts_come_once(seen: Chunks) -> Findings:
    frames = _frames_with_counts(seen)
    if len(frames) > 1:
        yield Finding(place(frames[1].number, "/usage"), "counts on one chunk only", f"counts on {len(frames)} chunks")


@rule(
    "usage.only-when-asked",
    when=lambda seen: seen.options.native and not seen.options.stream_usage,
    after=["usage.schema", "usage.once"],
)
def usage_chunk_only_when_asked(seen: Chunks) -> Findings:
    usage = seen.answer.usage
    if usage and seen.stream.frames[usage.frame - 1].value.get("choices") == []:
        yield Finding(usage.at(), "no usage chunk without include_usage", "usage in a chunk with no choices")


def _choices_at_cap(seen: Completion) -> int:
    if (seen.options.choices or 1) == 1 or not seen.options.cap:
        return 0
    return sum(choice.finish == "cap" for choice in seen.choices)


@rule(
    "usage.counts-every-choice",
    when=lambda seen: _choices_at_cap(seen) > 1 and seen.reply.output_tokens,
    after=["usage.total-is-sum"],
)
def counts_every_choice(seen: Completion) -> Findings:
    usage, cap, at_cap = seen.answer.usage, seen.options.cap or 0, _choices_at_cap(seen)
    if usage and seen.reply.output_tokens == cap:
        expected = f"{at_cap * cap}, since {at_cap} choices reached the cap of {cap}"
        yield Finding(usage.at(usage.pointers.output), expected, str(cap))
