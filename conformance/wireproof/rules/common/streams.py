"""The framing of a stream: events, the frame that ends it, and timing. Comments such as pings are never faults."""

import re

from wireproof.rules.registry import Finding, Findings, Group, Undecided, rule
from wireproof.rules.views import WholeStream
from wireproof.wire.values import preview

_HARMLESS = re.compile(rb"(\xef\xbb\xbf)*[A-Za-z][\w-]*:|\s*$")  # a field that SSE does not know, or only spaces
DECODED_AT_ONCE = 1 << 20  # bytes, since text can take four times their memory
LONGEST_SILENCE = 12.0  # seconds
FEWEST_TIMED_FRAMES = 8
BURST = 0.05  # seconds within which frames count as having come at once


@rule("stream.utf8", group=Group.FRAMING)
def utf8(seen: WholeStream) -> Findings:
    body, start = seen.reply.body, 0
    while start < len(body):
        end = body.find(b"\n", start + DECODED_AT_ONCE) + 1 or len(body)
        try:
            body[start:end].decode()
        except UnicodeDecodeError as error:
            offset = start + error.start
            frame = next((frame for frame in seen.stream.frames if frame.event.end > offset), None)
            yield Finding(frame.at if frame else "body", "valid UTF-8", f"{error.reason} at byte {offset}")
            return
        start = end


@rule("stream.frames-are-json", when=lambda seen: seen.stream.frames, after=["stream.utf8"], group=Group.FRAMING)
def frames_are_json(seen: WholeStream) -> Findings:
    for frame in seen.stream.malformed:
        yield Finding(frame.at, f"a JSON event, up to {seen.reply.protocol.end_name}", preview(frame.event.data))


@rule("stream.done", after=["response.media-type"], group=Group.FRAMING)
def reaches_its_end(seen: WholeStream) -> Findings:
    stream = seen.stream
    if stream.end:
        return
    if stream.malformed and stream.malformed[-1] is stream.frames[-1]:
        yield Undecided("the last frame is malformed")
    else:
        yield Finding("end of stream", seen.reply.protocol.end_name, f"the body ends after {len(stream.frames)} frames")


@rule("stream.done-is-last", when=lambda seen: seen.stream.end, group=Group.FRAMING)
def end_is_last(seen: WholeStream) -> Findings:
    protocol = seen.reply.protocol
    for frame in seen.stream.after_end:
        if not protocol.may_follow_end(frame):
            yield Finding(frame.at, f"nothing after {protocol.end_name}", preview(frame.event.data))
            return


def _bytes_are_exact(seen: WholeStream) -> bool:
    """Editors and YAML trim the end of a saved file, so only bytes that we took ourselves can tell."""
    exchange = seen.reply.exchange
    return bool(seen.stream.end and (exchange.timing or seen.reply.headers) and exchange.ending != "abandoned")


@rule("stream.done-closed", when=_bytes_are_exact)
def end_is_closed(seen: WholeStream) -> Findings:
    end = seen.stream.end
    if end and not end.event.closed:
        yield Finding(end.at, f"a blank line after {seen.reply.protocol.end_name}", "the body ends without one")


@rule("stream.no-stray-lines", after=["response.media-type", "stream.frames-are-json", "stream.done"])
def no_stray_lines(seen: WholeStream) -> Findings:
    for aside in seen.stream.asides:
        if aside.kind == "unknown" and not _HARMLESS.match(aside.line):
            yield Finding("body", "only fields and comments", preview(aside.line))
            return


@rule("stream.closes", when=lambda seen: seen.stream.end and seen.reply.exchange.timing)
def closes(seen: WholeStream) -> Findings:
    ending = seen.reply.exchange.ending
    if ending in ("lingered", "timeout", "cut"):
        actual = "it was cut" if ending == "cut" else "it stayed open"
        yield Finding("end of stream", f"a clean end soon after {seen.reply.protocol.end_name}", actual)


@rule("stream.not-buffered", when=lambda seen: seen.reply.intent and seen.reply.intent.context.baseline is not None)
def not_buffered(seen: WholeStream) -> Findings:
    """A slow start and then a burst is buffering only if a short answer takes much less time."""
    assert seen.reply.intent
    context, times = seen.reply.intent.context, seen.reply.text_arrivals()
    baseline = context.baseline or 0
    spread = times[-1] - times[0] if times else 0
    if len(times) < FEWEST_TIMED_FRAMES or (spread < BURST and times[-1] < _about_as_long_as(baseline)):
        yield Undecided("the answer was too short or too fast to tell")
        return
    extra_wait = times[0] - baseline
    if spread >= min(BURST, extra_wait / 10):
        return
    if context.second:
        actual = f"{len(times)} frames within {spread * 1000:.0f} ms, after {times[0]:.2f} s"
        yield Finding("body", "frames as they are produced", actual)
    else:  # one pause may be the network's, or ours
        yield Undecided("one stream came in a burst, which may be chance", wants_second_sample=True)


def _about_as_long_as(seconds: float) -> float:
    return 1.25 * seconds + 0.15


@rule("stream.pings", when=lambda seen: seen.reply.exchange.timing and seen.reply.exchange.timing.arrivals)
def pings_fill_silence(seen: WholeStream) -> Findings:
    timing, intent = seen.reply.exchange.timing, seen.reply.intent
    assert timing
    gap = timing.longest_gap
    if intent and intent.kind == "scripted":  # we know that the upstream had begun
        gap = max(gap, timing.headers)
    if gap >= LONGEST_SILENCE:
        yield Finding("body", "a comment such as `: ping` after 8 s of silence", f"{gap:.1f} s without a byte")
