"""The deltas in which a stream sends its text."""

from wireproof.conversation import Choice, Delta
from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.rules.views import WholeStream
from wireproof.wire.frames import place
from wireproof.wire.values import preview

SHORTEST_REPLAY = 10  # characters; a model may well repeat anything shorter
FEWEST_DISTINCT_CHARACTERS = 4  # a run of dashes or spaces grows by itself


@rule("chunks.not-cumulative", when=lambda seen: seen.answer.choices, group=Group.TEXT)
def not_cumulative(seen: WholeStream) -> Findings:
    for choice in seen.answer.choices:
        if delta := _first_cumulative_delta(choice):
            yield Finding(place(delta.frame, choice.text_pointer), "only the new text", preview(delta.text))


def _first_cumulative_delta(choice: Choice) -> Delta | None:
    """The first delta that has extended its predecessor twice running, or that repeats all the text before it."""
    previous, length_so_far, count, times_grown = "", 0, 0, 0
    for delta in choice.deltas:
        if not (text := delta.text):
            continue
        length = len(text)
        extends_previous = previous in text and text != previous and text.startswith(previous) and previous.strip()
        times_grown = times_grown + 1 if extends_previous else 0
        is_long_enough = length >= length_so_far >= SHORTEST_REPLAY and count >= 2
        repeats_all = is_long_enough and text.startswith(choice.text[:length_so_far])
        if (times_grown >= 2 or repeats_all) and len(set(text)) >= FEWEST_DISTINCT_CHARACTERS:
            return delta
        previous, length_so_far, count = text, length_so_far + length, count + 1
    return None
