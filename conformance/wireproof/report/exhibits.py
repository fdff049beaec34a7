"""An exchange made fit to show: cut down, with a curl line and a stream's timeline."""

import re

from wireproof.redaction.masking import MASK
from wireproof.redaction.prompts import without_prompts
from wireproof.reply import Reply
from wireproof.report import text
from wireproof.report.result import Exhibit, Mark, MarkKind
from wireproof.wire.exchange import Exchange, Headers
from wireproof.wire.frames import Frame, Stream
from wireproof.wire.values import as_dict

BODY_SHOWN, FRAME_SHOWN, MARKS_SHOWN, CURL_BODY = 6000, 1200, 150, 12_000
_CURL_SETS = ("host", "content-length", "connection", "user-agent", "accept-encoding", "accept", "transfer-encoding")


def _cut(data: bytes, limit: int) -> str:
    shown = data[:limit].decode(errors="backslashreplace")
    return shown if len(data) <= limit else f"{shown}… ({len(data)} bytes in all)"


def _lines(first: str, headers: Headers | None) -> str:
    return "\n".join([first, *(f"{name[:80]}: {value[:200]}" for name, value in list((headers or {}).items())[:40])])


def curl(exchange: Exchange) -> str:
    """A command that sends the request again. Secrets are left to environment variables."""
    if not (request := exchange.request):
        return ""
    words = ["curl -sSiN" + (" --compressed" if "accept-encoding" in (request.headers or {}) else "")]
    if request.method != ("GET" if request.body is None else "POST"):
        words += ["-X", text.shell(request.method.encode(errors="replace"))]
    words += ["--url", text.shell(request.url.encode(errors="replace"))]
    for name, value in list((request.headers or {}).items())[:40]:
        if exchange.intent and name == "authorization":
            value = exchange.intent.context.authorization or value  # a made-up key is no secret
        if name in _CURL_SETS or not re.fullmatch(r"[a-z0-9_-]+", name) or name.startswith("x-stainless"):
            continue
        variable = "WIREPROOF_API_KEY" if name == "authorization" else name.upper().replace("-", "_")
        masked = value in (MASK, f"Bearer {MASK}")
        header = f'"{name}: {value.replace(MASK, "${" + variable + "}")}"'
        words += ["-H", header if masked else text.shell(f"{name}: {value}".encode(errors="replace"))]
    if request.body is not None:
        if "content-type" not in (request.headers or {}):
            words += ["-H", "'content-type: application/json'"]
        fits = len(request.body) <= CURL_BODY and b"\0" not in request.body
        words += ["--data-raw", text.shell(request.body)] if fits else ["--data-binary @request.json"]
    return " ".join(words)


def exhibit(reply: Reply, frames: set[int] | None = None) -> Exhibit:
    """With `frames` None, only the timeline. Otherwise the messages too, and those frames among the ends."""
    exchange, intent = reply.exchange, reply.intent
    shown = Exhibit(source=exchange.source, case=intent.case if intent else "", cause=intent.cause if intent else "")
    shown.ending = f"{exchange.ending} {exchange.detail}".strip()
    if reply.stream:
        _draw(reply, reply.stream, shown)
    if frames is None:
        return shown
    if (exchange := without_prompts(exchange)) is not reply.exchange:
        reply = Reply(exchange, reply.protocol)
    if request := exchange.request:
        shown.request = _lines(f"{request.method} {request.url[:300]}", request.headers)
        shown.request += "\n\n" + _cut(request.body, BODY_SHOWN) if request.body else ""
    shown.curl, shown.head = curl(exchange), _lines(f"status {reply.status or 'not recorded'}", reply.headers)
    if reply.stream and (events := reply.stream.frames):
        near = [frame for frame in events if any(abs(frame.number - number) <= 1 for number in frames)]
        kept = sorted({frame.number: frame for frame in events[:4] + near + events[-4:]}.items())
        shown.frames = {number: _cut(frame.event.data, FRAME_SHOWN) for number, frame in kept}
    else:
        shown.body = _cut(reply.body, BODY_SHOWN)
    return shown


def _marks(reply: Reply, frame: Frame) -> list[Mark]:
    """What one frame holds. The last chunk may hold a finish, usage and the receipt at once."""
    content, kind = reply.protocol.read_frame(frame), reply.protocol.classify(frame)
    kinds: dict[MarkKind, object] = {
        "reasoning": content.reasoning,
        "text": content.text,
        "tool": content.call,
        "finish": content.finishes,
        "usage": content.has_usage,
        "receipt": as_dict(frame.value).get("wellspring"),
        "error": kind == "error" or (frame.malformed and kind == "event"),
        "done": kind == "end",
    }
    seconds = reply.arrival(frame.event.end)
    return [Mark(kind, seconds) for kind, holds in kinds.items() if holds] or [Mark("other", seconds)]


def _draw(reply: Reply, stream: Stream, shown: Exhibit) -> None:
    step = len(stream.frames) // MARKS_SHOWN + 1
    frames = stream.frames[:-4:step] + stream.frames[-4:]
    placed = [(frame.event.end, mark) for frame in frames for mark in _marks(reply, frame)]
    pings = [aside for aside in stream.asides if aside.kind == "comment"][:MARKS_SHOWN]
    placed += [(ping.end, Mark("ping", reply.arrival(ping.end))) for ping in pings]
    shown.timeline = [mark for _, mark in sorted(placed, key=lambda entry: entry[0])]
    marks = (mark for frame in stream.frames for mark in _marks(reply, frame))
    shown.first_token = next((mark.seconds for mark in marks if mark.kind in ("text", "reasoning", "tool")), None)
    if (timing := reply.exchange.timing) and timing.arrivals:
        shown.longest_gap = round(timing.longest_gap, 4)
