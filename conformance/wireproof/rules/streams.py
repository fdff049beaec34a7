"""The framing of a stream: events, the end marker, and timing. Comments such as pings are never faults."""

import re

from wireproof.chat import DONE
from wireproof.contract.schema import preview
from wireproof.rules.registry import Finding, Findings, Undecided, rule
from wireproof.rules.views import Stream

_HARMLESS = re.compile(rb"(\xef\xbb\xbf)*[A-Za-z][\w-]*:|\s*$")  # a field that SSE does not know, or only spaces
LONGEST_SILENCE = 12.0
ONE_BURST = "one stream came in a burst, which may be chance"


@rule("stream.utf8")
def utf8(seen: Stream) -> Findings:
    try:
        seen.reply.body.decode()
    except UnicodeDecodeError as error:
        frame = next((frame for frame in seen.stream.frames if frame.event.end > error.start), None)
        yield Finding(frame.at if frame else "body", "valid UTF-8", f"{error.reason} at byte {error.start}")


@rule("stream.frames-are-json", when=lambda seen: seen.stream.frames, after=("stream.utf8",))
def frames_are_json(seen: Stream) -> Findings:
    for frame in seen.stream.malformed[:3]:
        yield Finding(frame.at, "a JSON chunk, or exactly [DONE]", preview(frame.event.data))


@rule("stream.done", after=("response.media-type",))
def ends_with_done(seen: Stream) -> Findings:
    stream = seen.stream
    if stream.done:
        return
    if stream.malformed and stream.malformed[-1] is stream.frames[-1]:
        yield Undecided("the last frame is malformed")
    else:
        yield Finding("end of stream", "data: [DONE]", f"the body ends after {len(stream.frames)} frames")


@rule("stream.done-is-last", when=lambda seen: seen.stream.done)
def done_is_last(seen: Stream) -> Findings:
    for frame in [frame for frame in seen.stream.after_done if frame.event.data != DONE][:1]:
        yield Finding(frame.at, "nothing after [DONE]", preview(frame.event.data))


@rule("stream.done-once", when=lambda seen: seen.stream.done, after=("stream.done-is-last",))
def done_once(seen: Stream) -> Findings:
    for frame in seen.stream.after_done[:1]:
        yield Finding(frame.at, "one [DONE]", "another")


def _bytes_are_exact(seen: Stream) -> bool:
    """Editors and YAML trim the end of a saved file, so only bytes that we took ourselves can tell."""
    exchange = seen.reply.exchange
    return bool(seen.stream.done and (exchange.timing or seen.reply.headers) and exchange.ending != "abandoned")


@rule("stream.done-closed", when=_bytes_are_exact)
def done_closed(seen: Stream) -> Findings:
    if (done := seen.stream.done) and not done.event.closed:
        yield Finding(done.at, "a blank line after [DONE]", "the body ends without one")


@rule("stream.no-stray-lines", after=("response.media-type", "stream.frames-are-json", "stream.done"))
def no_stray_lines(seen: Stream) -> Findings:
    strays = [aside for aside in seen.stream.asides if aside.kind == "unknown" and not _HARMLESS.match(aside.line)]
    for stray in strays[:1]:
        yield Finding("body", "only fields and comments", preview(stray.line))


@rule("stream.closes", when=lambda seen: seen.stream.done and seen.reply.exchange.timing)
def closes(seen: Stream) -> Findings:
    if seen.reply.exchange.ending in ("lingered", "timeout", "cut"):
        how = "it was cut" if seen.reply.exchange.ending == "cut" else "it stayed open"
        yield Finding("end of stream", "a clean end soon after [DONE]", how)


@rule("stream.not-buffered", when=lambda seen: seen.reply.intent and "baseline" in seen.reply.intent.known)
def not_buffered(seen: Stream) -> Findings:
    """A slow start and then a burst is buffering only if a short answer starts much sooner."""
    times = seen.reply.text_arrivals()
    baseline = seen.reply.intent.known["baseline"] if seen.reply.intent else 0
    if len(times) < 8 or (times[-1] - times[0] < 0.05 and times[-1] < 1.25 * baseline + 0.15):
        yield Undecided("the answer was too short or too fast to tell")
    elif (spread := times[-1] - times[0]) < min(0.05, (times[0] - baseline) / 10):
        actual = f"{len(times)} frames within {spread * 1000:.0f} ms, after {times[0]:.2f} s"
        is_second = seen.reply.intent and "second" in seen.reply.intent.known  # one pause may be the network's, or ours
        yield Finding("body", "frames as they are produced", actual) if is_second else Undecided(ONE_BURST)


@rule("stream.pings", when=lambda seen: (timing := seen.reply.exchange.timing) and timing.arrivals)
def pings_fill_silence(seen: Stream) -> Findings:
    if timing := seen.reply.exchange.timing:
        gap = timing.longest_gap
        if seen.reply.intent and seen.reply.intent.kind == "scripted":  # we know that the upstream had begun
            gap = max(gap, timing.headers)
        if gap >= LONGEST_SILENCE:
            yield Finding("body", "a comment such as `: ping` after 8 s of silence", f"{gap:.1f} s without a byte")
