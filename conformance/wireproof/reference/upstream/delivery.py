"""How the upstream puts each script on the wire: framing, timing, compression and failures."""

import re
from dataclasses import dataclass, field

from wireproof.reference.turn import DONE, ErrorReply, Turn, encode
from wireproof.reference.upstream import forms, scripts
from wireproof.serving import AbortError, Part
from wireproof.wire.exchange import Headers, Json

RETRY_AFTER = "2"  # seconds
PACE, BEFORE_A_CUT, BETWEEN_WRITES = 0.15, 0.03, 0.004  # seconds
MOST_SPLITS = 8  # of one frame
_HTML = b"<html><body><h1>Bad Gateway</h1></body></html>"
_BROKEN_JSON = b'{"id": "broken", "model": "scripted", "usage": {"inp'


@dataclass
class Performance:
    status: int
    media: str
    parts: list[Part]
    headers: Headers = field(default_factory=dict)


def perform(turn: Turn, script: str, credential: str) -> Performance:
    """As careless providers do, each error quotes the credential that was sent."""
    error = ErrorReply(500, "scripted_failure", f"The request with the key {credential} failed.")
    if script in scripts.FAILURES and script.startswith("status-"):
        error.status = int(script.removeprefix("status-"))
        return _refusal(turn, error)
    if script == "garbage-html":
        return Performance(200, "text/html", [_HTML])
    if script == "garbage-empty":
        return Performance(200, turn.media, [])
    if script == "garbage-json":
        return Performance(200, turn.media, [b"data: " + _BROKEN_JSON + b"\n\n" if turn.streams else _BROKEN_JSON])
    turn.answer = scripts.answer_for(script, turn.prompt)
    parts = _stream(turn, script, error) if turn.streams else _plain(turn, script, error)
    return Performance(200, f"{turn.media}; charset=utf-8" if script == "awkward" else turn.media, parts)


def _refusal(turn: Turn, error: ErrorReply) -> Performance:
    if error.status == 502:  # from a proxy in front of the provider
        return Performance(error.status, "text/html", [_HTML])
    headers = {"retry-after": RETRY_AFTER} if error.status == 429 else {}
    return Performance(error.status, "application/json", [encode(turn.endpoint.write_error(error))], headers)


def _plain(turn: Turn, script: str, error: ErrorReply) -> list[Part]:
    if script == "failed":
        writer = turn.endpoint.stream_writer(turn)
        last = writer.fail(error)[-1]
        return [encode(last.get("response", last))]
    body = encode(forms.write_body(turn, script))
    if script in scripts.MID_STREAM:
        return [body[: len(body) // 2], AbortError]
    return _split(b"\n \n" + body) if script == "awkward" else [body]


def _stream(turn: Turn, script: str, error: ErrorReply) -> list[Part]:
    if script in scripts.FAILURES:
        return _failing_stream(turn, script, error)
    events = forms.write_events(turn, script)
    frames = _frames(turn, events) + [turn.endpoint.end_of_stream] * bool(turn.endpoint.end_of_stream)
    middle = len(frames) // 2
    match script:
        case "awkward" | "calls":
            return _awkwardly_framed(frames)
        case "terse-ending" if turn.endpoint.name == "responses":  # as servers other than OpenAI's end it
            return [*frames, DONE]
        case "paced":
            return _paced(frames, PACE)
        case "disconnect":
            return _paced(frames, scripts.SLOW / len(frames))
        case "stall-head":
            return [scripts.STALL, *frames]
        case "stall-first":
            return [frames[0], scripts.STALL, *frames[1:]]
        case "stall-middle":
            return [*frames[:middle], scripts.STALL, *frames[middle:]]
        case "stall-in-line":
            half = len(frames[middle]) // 2
            return [
                *frames[:middle],
                frames[middle][:half],
                scripts.STALL,
                frames[middle][half:],
                *frames[middle + 1 :],
            ]
    return [*frames]


def _failing_stream(turn: Turn, script: str, error: ErrorReply) -> list[Part]:
    writer = turn.endpoint.stream_writer(turn)
    events = writer.start()
    if script == "cut-cleanly-in-call":
        calls = writer.calls(turn.answer.calls[:1])
        events += calls[: len(calls) // 2]
    elif script != "error-event-first":
        events += [event for token in turn.answer.text[:2] for event in writer.text(token)]
    begun = _paced(_frames(turn, events), BEFORE_A_CUT)
    if script == "cut":
        return [*begun, AbortError]
    if script.startswith("cut-cleanly"):
        return begun
    announcements = writer.fail(error)  # Responses has two, and a server may send either alone
    ending = announcements[-1:] if script == "failed" else announcements[:1]
    forms.renumber(events + ending)
    return [*begun, *_frames(turn, ending), turn.endpoint.end_of_stream]


def _frames(turn: Turn, events: list[Json]) -> list[bytes]:
    return [turn.endpoint.frame(event) for event in events]


def _paced(frames: list[bytes], seconds: float) -> list[Part]:
    return [part for data in frames for part in (data, seconds)]


def _awkwardly_framed(frames: list[bytes]) -> list[Part]:
    """Every other frame has a comment, CRLF and no space after its colons. Each is split across writes."""
    parts = []
    for number, data in enumerate(frames[:-1]):
        if number % 2:
            data = b": comment\n" + re.sub(rb"(?m)^(data|event): ", rb"\1:", data)
            data = data.replace(b"\n", b"\r\n")
        parts += _split(data)
    return [*parts, frames[-1]]


def _split(data: bytes) -> list[Part]:
    """Separate writes that end inside a character, between CR and LF, and in the middle of a line."""
    cuts = [found.end() for found in re.finditer(rb"[\xc2-\xf4]|\r(?=\n)", data)][:MOST_SPLITS] or [len(data) // 2]
    pieces = [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]
    return _paced(pieces, BETWEEN_WRITES)
