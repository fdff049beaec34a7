"""Faults in a stream's framing and chunks."""

import secrets

from wireproof.reference.faults.registry import (
    GONE,
    Change,
    deltas,
    fault,
    header,
    ignore,
    once,
    only,
    plain,
    put,
    rewrite,
    sent,
    streamed,
)
from wireproof.reference.turn import DONE, Refusal, Turn, frame
from wireproof.serving import AbortError, Part

DELTA = "choices/*/delta"


def first(*parts: Part) -> Change:
    return streamed(lambda turn: setattr(turn, "wire", [*parts, *turn.wire]))


def break_off(*parts: Part) -> Change:
    """End a stream after two frames."""
    return streamed(lambda turn: setattr(turn, "wire", [*turn.wire[:2], *parts]))


def _cumulative(turn: Turn) -> None:
    text = ""
    for delta in deltas(turn, "content") if sent("story")(turn) and "stop" not in turn.fields else ():
        text = delta["content"] = text + delta["content"]


def _replay_once(turn: Turn) -> None:
    if len(texts := deltas(turn, "content")) > 20:
        texts[10]["content"] = "".join(delta["content"] for delta in texts[:11])


def _counting_index(turn: Turn) -> None:
    for number, chunk in enumerate(turn.chunks[:-1]):
        chunk["choices"][0]["index"] = number


def _finish_early(turn: Turn) -> None:
    turn.chunks.insert(1, turn.chunks.pop(-2))


def _lose_last_word(turn: Turn) -> None:
    for delta in deltas(turn, "content")[3:][-1:] if "stop" not in turn.fields else ():
        delta["content"] = ""


def _buffer(turn: Turn) -> None:
    turn.wire = [0.01 * len(turn.wire), b"".join(part for part in turn.wire if isinstance(part, bytes))]


_FILLER = {"id": "", "object": "", "created": 0, "model": "", "choices": [], "prompt_filter_results": []}
ERROR_EVENT = frame(Refusal(500, "upstream_error", "The upstream failed.").envelope())

fault("stream-as-json", "response.media-type", "head", streamed(header("content-type", "application/json")))
fault("stream-untyped", "response.media-type", "head", streamed(header("content-type", GONE)))
fault("ignores-stream", "response.media-type", "admit", ignore("stream"))
fault(
    "plain-as-stream",
    "response.media-type",
    "wire",
    plain(header("content-type", "text/event-stream"), lambda turn: turn.wire.append(b"\n\n" + DONE)),
)
fault("split-character", "stream.utf8", "wire", streamed(rewrite("🌊".encode(), "🌊".encode()[:2])))
fault("ping-as-data", "stream.frames-are-json", "wire", first(b"data: : ping\n\n"))
fault("splits-on-u2028", "stream.frames-are-json", "wire", streamed(rewrite("\u2028".encode(), b"\n\ndata: ")))
fault("lowercase-done", "stream.frames-are-json", "wire", rewrite(DONE, DONE.lower()))
fault("no-done", "stream.done", "wire", rewrite(DONE, b""))
fault("only-done", "choices.present", "wire", streamed(lambda turn: setattr(turn, "wire", [DONE])))
fault(
    "chunk-after-done", "stream.done-is-last", "wire", streamed(lambda turn: turn.wire.append(frame(turn.chunks[-1])))
)
fault("done-twice", "stream.done-once", "wire", rewrite(DONE, DONE * 2))
fault("unclosed-done", "stream.done-closed", "wire", rewrite(DONE, DONE[:-1]))
fault("stray-line", "stream.no-stray-lines", "wire", first(b"ping\n\n"))
fault("lingers", "stream.closes", "wire", streamed(only(sent("[DONE]"), lambda turn: turn.wire.append(60.0))))
fault("buffered", "stream.not-buffered", "wire", streamed(_buffer))
fault("silent", "stream.pings", "wire", streamed(only(sent("[DONE]"), lambda turn: turn.wire.insert(1, 12.3))))
fault("always-cut", "errors.no-repeated-failure", "wire", only(sent("[DONE]"), break_off(AbortError)))
fault("always-error-event", "errors.no-repeated-failure", "wire", only(sent("[DONE]"), break_off(ERROR_EVENT)))
fault(
    "bare-error-event",
    "errors.event-envelope",
    "wire",
    only(once(sent('"stream":true')), break_off(frame({"error": "Busy."}))),
)

fault("json-keepalive", "chunks.schema", "wire", first(frame({"type": "keepalive"})))
fault("null-frame", "chunks.schema", "wire", first(frame(None)))
fault("usage-without-choices", "chunks.schema", "chunks", lambda turn: turn.chunks[-1].pop("choices"))
fault("wrong-chunk-object", "chunks.schema", "chunks", put("object", "chat.completion"))
fault("id-changes", "chunks.one-id", "chunks", put("id", lambda _: secrets.token_hex(8)))
fault(
    "created-changes", "chunks.steady", "chunks", lambda turn: turn.chunks[-1].update(created=turn.answer.created + 1)
)
fault("filler-chunk", "chunks.no-filler", "wire", first(frame(_FILLER)))
fault("counting-index", "chunks.choice-index", "chunks", only(sent("story"), _counting_index))
fault("role-repeated", "chunks.role", "chunks", put(f"{DELTA}/role", "assistant"))
fault("no-role", "chunks.role", "chunks", put(f"{DELTA}/role", GONE))
fault("cumulative", "chunks.not-cumulative", "chunks", _cumulative)
fault("replays-text", "chunks.not-cumulative", "chunks", _replay_once)
fault("empty-finish", "finish.known", "chunks", put("choices/*/finish_reason", lambda reason: reason or ""))
fault("never-finishes", "finish.reached", "chunks", put("choices/*/finish_reason", None))
fault("text-after-finish", "finish.is-last", "chunks", _finish_early)
fault(
    "finishes-twice", "finish.once", "chunks", lambda turn: turn.chunks[-1].update(choices=turn.chunks[-2]["choices"])
)
fault("no-finish-key", "finish.key-present", "wire", streamed(rewrite(b', "finish_reason": null', b"")))
fault(
    "garbled", "twins.no-garbling", "chunks", put(f"{DELTA}/content", lambda text: text.replace("🌊", "\ufffd\ufffd"))
)
fault(
    "done-as-hidden-stop", "twins.no-text-lost", "ask", streamed(lambda turn: turn.fields.setdefault("stop", "[DONE]"))
)
fault("loses-text", "twins.no-text-lost", "chunks", _lose_last_word)
fault("no-stream-usage", "stream.final-usage", "chunks", put("usage", GONE))
fault(
    "usage-first",
    "stream.final-usage",
    "chunks",
    lambda turn: turn.chunks[0].update(usage=turn.chunks[-1].pop("usage")),
)
fault(
    "receipt-first",
    "wellspring.is-last",
    "chunks",
    lambda turn: turn.chunks.insert(-1, {"wellspring": turn.chunks[-1].pop("wellspring")}),
)
