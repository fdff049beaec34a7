"""Faults in status, media type and framing, and the framings that are legal."""

from wireproof.reference.faults.common.moves import Entry, add_header, is_story, is_unicode, set_status
from wireproof.reference.faults.moves import (
    first,
    header,
    hold_until_end,
    nth,
    only,
    plain,
    refuse,
    rewrite,
    sent,
    streamed,
)
from wireproof.reference.turn import Turn
from wireproof.serving import AbortError

PAST_SIZE_LIMIT = 5 << 20  # bytes
ODD_LENGTH = 61  # bytes, so that pieces end within lines and characters


def _unclose(turn: Turn) -> None:
    last = turn.wire[-1]
    assert isinstance(last, bytes)
    turn.wire[-1] = last.removesuffix(b"\n")


def _repeat_last_event(turn: Turn) -> None:
    turn.wire.append(turn.endpoint.frame(turn.chunks[-1]))


def _split_bytes(turn: Turn) -> None:
    body = b"".join(part for part in turn.wire if isinstance(part, bytes))
    turn.wire = [body[start : start + ODD_LENGTH] for start in range(0, len(body), ODD_LENGTH)]


TRANSFER = [
    Entry("answers-with-201", "response.status", "head", plain(only(sent("save_plan"), set_status(201))), "tools.cut"),
    Entry(
        "stream-as-json",
        "response.media-type",
        "head",
        streamed(header("content-type", "application/json")),
        "limits.cap",
    ),
    Entry("plain-as-text", "response.media-type", "head", plain(header("content-type", "text/plain")), "limits.cap"),
    Entry("endless-body", "response.bounded", "wire", only(is_unicode, first(b" " * PAST_SIZE_LIMIT)), "chat.unicode"),
    Entry("false-gzip", "response.decodable", "error", add_header("content-encoding", "gzip"), "errors.unknown-model"),
    Entry(
        "nan", "body.json", "wire", plain(only(is_story, rewrite(b'"usage"', b'"score": NaN, "usage"'))), "limits.cap"
    ),
    Entry(
        "split-character", "stream.utf8", "wire", streamed(rewrite("🌊".encode(), "🌊".encode()[:2])), "chat.unicode"
    ),
    Entry("ping-as-data", "stream.frames-are-json", "wire", first(b"data: ping\n\n"), "limits.cap"),
    Entry("ends-twice", "stream.done-is-last", "wire", streamed(_repeat_last_event), "limits.cap"),
    Entry("unclosed-end", "stream.done-closed", "wire", streamed(_unclose), "limits.cap"),
    Entry("stray-line", "stream.no-stray-lines", "wire", first(b"ping\n\n"), "limits.cap"),
    Entry(
        "cut-after-end",
        "stream.closes",
        "wire",
        streamed(lambda turn: turn.wire.extend([0.02, AbortError])),
        "limits.cap",
    ),
    Entry("buffered", "stream.not-buffered", "wire", streamed(hold_until_end), "stream.pace"),
]
LEGAL = [
    Entry("crlf", "", "wire", streamed(rewrite(b"\n", b"\r\n")), "chat.unicode"),
    Entry(
        "comments",
        "",
        "wire",
        streamed(rewrite(b"\ndata: ", b"\n: keepalive\ndata: "), first(b": hello\n\n")),
        "chat.unicode",
    ),
    Entry(
        "no-space-after-colon",
        "",
        "wire",
        streamed(rewrite(b"\ndata: ", b"\ndata:"), rewrite(b"event: ", b"event:")),
        "chat.unicode",
    ),
    Entry(
        "id-and-retry-fields",
        "",
        "wire",
        streamed(rewrite(b"\ndata: ", b"\nid: 1\nretry: 3000\ndata: ")),
        "chat.unicode",
    ),
    Entry("split-bytes", "", "wire", streamed(_split_bytes), "chat.unicode"),
    Entry("passing-503", "", "admit", only(nth(3), refuse(503, "overloaded")), "limits.cap"),
]
