"""An exchange made fit to show: cut down, with a curl line and a stream's timeline."""

import re

from wireproof.redaction.credentials import KEY_HEADERS
from wireproof.redaction.masking import MASK
from wireproof.redaction.prompts import without_prompts
from wireproof.reply import Reply
from wireproof.report import text
from wireproof.report.result import Exhibit, Mark, MarkKind
from wireproof.wire.exchange import Exchange, Headers
from wireproof.wire.frames import Frame, Stream
from wireproof.wire.values import as_dict

BODY_SHOWN, FRAME_SHOWN, LONGEST_CURL_BODY = 6000, 1200, 12_000  # bytes
LONGEST_URL, LONGEST_HEADER_NAME, LONGEST_HEADER_VALUE = 300, 80, 200  # characters
HEADERS_SHOWN, MARKS_SHOWN = 40, 150
END_FRAMES = 4  # shown at each end of a stream
_CURL_SETS = ("host", "content-length", "connection", "user-agent", "accept-encoding", "accept", "transfer-encoding")


def _cut(data: bytes, limit: int) -> str:
    shown = data[:limit].decode(errors="backslashreplace")
    return shown if len(data) <= limit else f"{shown}… ({len(data)} bytes in all)"


def _first_headers(headers: Headers | None) -> list[tuple[str, str]]:
    return list((headers or {}).items())[:HEADERS_SHOWN]


def _head(first_line: str, headers: Headers | None) -> str:
    lines = [f"{name[:LONGEST_HEADER_NAME]}: {value[:LONGEST_HEADER_VALUE]}" for name, value in _first_headers(headers)]
    return "\n".join([first_line, *lines])


def curl(exchange: Exchange) -> str:
    """A command that sends the request again. Secrets are left to environment variables."""
    if not (request := exchange.request):
        return ""
    headers = request.headers or {}
    words = ["curl -sSiN" + (" --compressed" if "accept-encoding" in headers else "")]
    if request.method != ("GET" if request.body is None else "POST"):
        words += ["-X", text.shell(request.method.encode(errors="replace"))]
    words += ["--url", text.shell(request.url.encode(errors="replace"))]
    made_up_key = exchange.intent.context.authorization if exchange.intent else None
    for name, value in _first_headers(headers):
        if _is_worth_sending(name):
            words += ["-H", _curl_header(name, value, made_up_key)]
    if request.body is not None:
        if "content-type" not in headers:
            words += ["-H", "'content-type: application/json'"]
        fits = len(request.body) <= LONGEST_CURL_BODY and b"\0" not in request.body
        words += ["--data-raw", text.shell(request.body)] if fits else ["--data-binary @request.json"]
    return " ".join(words)


def _is_worth_sending(header: str) -> bool:
    """Not one that curl sets itself, an SDK's telemetry, or a name that is unsafe in a shell."""
    is_plain_name = re.fullmatch(r"[a-z0-9_-]+", header) is not None
    return is_plain_name and header not in _CURL_SETS and not header.startswith("x-stainless")


def _curl_header(name: str, value: str, made_up_key: str | None) -> str:
    if made_up_key and name in KEY_HEADERS:  # it is no secret
        value = made_up_key if name == "authorization" else made_up_key.removeprefix("Bearer ")
    if value not in (MASK, f"Bearer {MASK}"):
        return text.shell(f"{name}: {value}".encode(errors="replace"))
    variable = "WIREPROOF_API_KEY" if name in KEY_HEADERS else name.upper().replace("-", "_")
    return f'"{name}: {value.replace(MASK, "${" + variable + "}")}"'


def exhibit(reply: Reply, frames: set[int] | None = None, receipt_field: str = "") -> Exhibit:
    """With `frames` None, only the timeline. Otherwise the messages too, with those frames and a stream's ends."""
    exchange, intent = reply.exchange, reply.intent
    shown = Exhibit(source=exchange.source, caller=exchange.caller)
    if intent:
        shown.case, shown.cause = intent.case, intent.cause
    shown.ending = f"{exchange.ending} {exchange.detail}".strip()
    if reply.stream:
        _add_timeline(shown, reply, reply.stream, receipt_field)
    if frames is not None:
        _add_messages(shown, Reply(without_prompts(exchange), reply.protocol), frames)
    return shown


def _add_messages(shown: Exhibit, reply: Reply, wanted: set[int]) -> None:
    if request := reply.exchange.request:
        shown.request = _head(f"{request.method} {request.url[:LONGEST_URL]}", request.headers)
        if request.body:
            shown.request += "\n\n" + _cut(request.body, BODY_SHOWN)
    shown.curl = curl(reply.exchange)
    shown.head = _head(f"status {reply.status or 'not recorded'}", reply.headers)
    if not (reply.stream and (frames := reply.stream.frames)):
        shown.body = _cut(reply.body, BODY_SHOWN)
        return
    numbers = {number + step for number in wanted for step in (-1, 0, 1)}
    numbers |= {frame.number for frame in frames[:END_FRAMES] + frames[-END_FRAMES:]}
    shown.frames = {frame.number: _cut(frame.event.data, FRAME_SHOWN) for frame in frames if frame.number in numbers}


def _marks(reply: Reply, frame: Frame, receipt_field: str) -> list[Mark]:
    """What one frame holds. The last chunk may hold a finish, usage and the receipt at once."""
    content, kind = reply.protocol.read_frame(frame), reply.protocol.classify(frame)
    kinds: dict[MarkKind, object] = {
        "reasoning": content.reasoning,
        "text": content.text,
        "tool": content.call,
        "finish": content.finishes,
        "usage": content.has_usage,
        "receipt": receipt_field and as_dict(frame.value).get(receipt_field),
        "error": kind == "error" or (frame.malformed and kind == "event"),
        "done": kind == "end",
    }
    seconds = reply.arrival(frame.event.end)
    return [Mark(kind, seconds) for kind, holds in kinds.items() if holds] or [Mark("other", seconds)]


def _add_timeline(shown: Exhibit, reply: Reply, stream: Stream, receipt_field: str) -> None:
    step = len(stream.frames) // MARKS_SHOWN + 1
    frames = stream.frames[:-END_FRAMES:step] + stream.frames[-END_FRAMES:]
    placed = [(frame.event.end, mark) for frame in frames for mark in _marks(reply, frame, receipt_field)]
    pings = [aside for aside in stream.asides if aside.kind == "comment"][:MARKS_SHOWN]
    placed += [(ping.end, Mark("ping", reply.arrival(ping.end))) for ping in pings]
    shown.timeline = [mark for _, mark in sorted(placed, key=lambda entry: entry[0])]
    marks = (mark for frame in stream.frames for mark in _marks(reply, frame, receipt_field))
    shown.first_token = next((mark.seconds for mark in marks if mark.kind in ("text", "reasoning", "tool")), None)
    if (timing := reply.exchange.timing) and timing.arrivals:
        shown.longest_gap = round(timing.longest_gap, 4)
