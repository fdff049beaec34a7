"""How fast streams came. This is information, and no rule depends on it."""

from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

from wireproof import protocols
from wireproof.reply import Reply
from wireproof.report.result import Speed

FEWEST_FRAMES = 3  # with output, for a rate to mean anything
SHORTEST_SPREAD = 0.005  # seconds; output that comes faster than this came in one piece
DIGITS = 4


class Pace(NamedTuple):
    """Of one stream, in seconds."""

    first_token: float
    tokens_per_second: float | None
    added_delay: float | None


def output_times(reply: Reply) -> list[float]:
    """When each frame with text, reasoning or a tool call arrived."""
    frames = reply.stream.events if reply.stream and reply.exchange.timing else []
    times = (reply.arrival(frame.event.end) for frame in frames if reply.protocol.read_frame(frame).output)
    return [time for time in times if time is not None]


def pace_of(reply: Reply) -> Pace | None:
    if not (times := output_times(reply)):
        return None
    return Pace(times[0], _rate(reply, times), _added_delay(reply, times[0]))


def _rate(reply: Reply, times: list[float]) -> float | None:
    """Tokens after the first, over the time that they took. Without usage, each frame counts as one token."""
    spread = times[-1] - times[0]
    if len(times) < FEWEST_FRAMES or spread < SHORTEST_SPREAD:
        return None
    is_reasoning_shown = any(choice.reasoning for choice in reply.choices)
    unseen = reply.usage.reasoning if reply.usage and not is_reasoning_shown else None
    tokens = reply.output_tokens - max(unseen or 0, 0)
    return ((tokens if tokens > 1 else len(times)) - 1) / spread


def _added_delay(reply: Reply, first_token: float) -> float | None:
    """How much longer the client waited for the first token than the scripted upstream took to send it."""
    if len(reply.exchange.upstream) != 1:
        return None
    [side] = reply.exchange.upstream
    times = output_times(Reply(side, protocols.identify(side)))
    return max(first_token - times[0], 0) if times else None


def speed_of(protocol: str, model: str, paces: list[Pace]) -> Speed:
    """If the upstream's side of some streams is known, only those count, so that the figures can be compared."""
    paces = [pace for pace in paces if pace.added_delay is not None] or paces
    return Speed(
        protocol=protocol,
        model=model,
        streams=len(paces),
        first_token=round(median(pace.first_token for pace in paces), DIGITS),
        slowest_first_token=max(pace.first_token for pace in paces),
        tokens_per_second=_median(pace.tokens_per_second for pace in paces),
        added_delay=_median(pace.added_delay for pace in paces),
    )


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(median(known), DIGITS) if known else None


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    milliseconds = 1000 * seconds
    return f"{milliseconds:.0f} ms" if milliseconds >= 10 else f"{milliseconds:.1f} ms"


def in_words(speed: Speed) -> str:
    parts = [f"first token in {duration(speed.first_token)}"]
    if speed.tokens_per_second is not None:
        parts.append(f"{speed.tokens_per_second:.0f} tokens a second")
    if speed.added_delay is not None:
        parts.append(f"the gateway adds {duration(speed.added_delay)}")
    return f"{', '.join(parts)} (median of {speed.streams})"
