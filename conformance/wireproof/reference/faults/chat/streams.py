"""Faults in a stream's framing and chunks."""

import secrets

from wireproof.reference.faults.chat import deltas, fault
from wireproof.reference.faults.moves import (
    GONE,
    break_off,
    first,
    header,
    hold_until_end,
    ignore,
    once,
    only,
    plain,
    put,
    rewrite,
    sent,
    streamed,
)
from wireproof.reference.turn import DONE, ErrorReply, Turn, frame
from wireproof.serving import AbortError

DELTA = "choices/*/delta"


def _cumulative(turn: Turn) -> None:
    if "stop" in turn.fields or not sent("story")(turn):
        return
    text = ""
    for delta in deltas(turn, "content"):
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
    texts = deltas(turn, "content")
    if len(texts) > 3 and "stop" not in turn.fields:
        texts[-1]["content"] = ""


_FILLER = {"id": "", "object": "", "created": 0, "model": "", "choices": [], "prompt_filter_results": []}
ERROR_EVENT = frame(ErrorReply(500, "upstream_error", "The upstream failed.").envelope())

fault(
    "stream-as-json",
    "response.media-type",
    "head",
    streamed(header("content-type", "application/json")),
    cases="chat.modes",
)
fault("stream-untyped", "response.media-type", "head", streamed(header("content-type", GONE)), cases="chat.modes")
fault("ignores-stream", "response.media-type", "admit", ignore("stream"), cases="chat.modes")
fault(
    "plain-as-stream",
    "response.media-type",
    "wire",
    plain(header("content-type", "text/event-stream"), lambda turn: turn.wire.append(b"\n\n" + DONE)),
    cases="chat.modes",
)
fault(
    "split-character", "stream.utf8", "wire", streamed(rewrite("🌊".encode(), "🌊".encode()[:2])), cases="chat.unicode"
)
fault("ping-as-data", "stream.frames-are-json", "wire", first(b"data: : ping\n\n"), cases="chat.modes")
fault(
    "splits-on-u2028",
    "stream.frames-are-json",
    "wire",
    streamed(rewrite("\u2028".encode(), b"\n\ndata: ")),
    cases="chat.unicode",
)
fault("lowercase-done", "stream.frames-are-json", "wire", rewrite(DONE, DONE.lower()), cases="chat.modes")
fault("no-done", "stream.done", "wire", rewrite(DONE, b""), cases="chat.modes")
fault("only-done", "choices.present", "wire", streamed(lambda turn: setattr(turn, "wire", [DONE])), cases="chat.modes")
fault(
    "chunk-after-done",
    "stream.done-is-last",
    "wire",
    streamed(lambda turn: turn.wire.append(frame(turn.chunks[-1]))),
    cases="chat.modes",
)
fault("done-twice", "stream.done-once", "wire", rewrite(DONE, DONE * 2), cases="chat.modes")
fault("unclosed-done", "stream.done-closed", "wire", rewrite(DONE, DONE[:-1]), cases="chat.modes")
fault("stray-line", "stream.no-stray-lines", "wire", first(b"ping\n\n"), cases="chat.modes")
fault(
    "lingers",
    "stream.closes",
    "wire",
    streamed(only(sent("[DONE]"), lambda turn: turn.wire.append(60.0))),
    cases="chat.unicode",
)
fault("buffered", "stream.not-buffered", "wire", streamed(hold_until_end), cases="stream.pace")
fault(
    "silent",
    "stream.pings",
    "wire",
    streamed(only(sent("[DONE]"), lambda turn: turn.wire.insert(1, 12.3))),
    cases="chat.unicode",
)
fault(
    "always-cut",
    "errors.no-repeated-failure",
    "wire",
    only(sent("[DONE]"), break_off(AbortError)),
    cases="chat.unicode",
)
fault(
    "always-error-event",
    "errors.no-repeated-failure",
    "wire",
    only(sent("[DONE]"), break_off(ERROR_EVENT)),
    cases="chat.unicode",
)
fault(
    "bare-error-event",
    "errors.event-envelope",
    "wire",
    only(once(sent('"stream":true')), break_off(frame({"error": "Busy."}))),
    cases="chat.modes",
)

fault("json-keepalive", "chunks.schema", "wire", first(frame({"type": "keepalive"})), cases="chat.modes")
fault("null-frame", "chunks.schema", "wire", first(frame(None)), cases="chat.modes")
fault(
    "usage-without-choices", "chunks.schema", "chunks", lambda turn: turn.chunks[-1].pop("choices"), cases="chat.modes"
)
fault("wrong-chunk-object", "chunks.schema", "chunks", put("object", "chat.completion"), cases="chat.modes")
fault("id-changes", "chunks.one-id", "chunks", put("id", lambda _: secrets.token_hex(8)), cases="chat.modes")
fault(
    "created-changes",
    "chunks.steady",
    "chunks",
    lambda turn: turn.chunks[-1].update(created=turn.answer.created + 1),
    cases="chat.modes",
)
fault("filler-chunk", "chunks.no-filler", "wire", first(frame(_FILLER)), cases="chat.modes")
fault("counting-index", "chunks.choice-index", "chunks", only(sent("story"), _counting_index), cases="stream.pace")
fault("role-repeated", "chunks.role", "chunks", put(f"{DELTA}/role", "assistant"), cases="chat.modes")
fault("no-role", "chunks.role-present", "chunks", put(f"{DELTA}/role", GONE), cases="chat.modes")
fault("cumulative", "chunks.not-cumulative", "chunks", _cumulative, cases="stream.pace")
fault("replays-text", "chunks.not-cumulative", "chunks", _replay_once, cases="stream.pace")
fault(
    "empty-finish",
    "finish.known",
    "chunks",
    put("choices/*/finish_reason", lambda reason: reason or ""),
    cases="chat.modes",
)
fault("never-finishes", "finish.reached", "chunks", put("choices/*/finish_reason", None), cases="chat.modes")
fault("text-after-finish", "finish.is-last", "chunks", _finish_early, cases="chat.modes")
fault(
    "finishes-twice",
    "finish.once",
    "chunks",
    lambda turn: turn.chunks[-1].update(choices=turn.chunks[-2]["choices"]),
    cases="chat.modes",
)
fault(
    "no-finish-key",
    "finish.key-present",
    "wire",
    streamed(rewrite(b', "finish_reason": null', b"")),
    cases="chat.modes",
)
fault(
    "garbled",
    "twins.no-garbling",
    "chunks",
    put(f"{DELTA}/content", lambda text: text.replace("🌊", "\ufffd\ufffd")),
    cases="chat.unicode",
)
fault(
    "done-as-hidden-stop",
    "twins.no-text-lost",
    "ask",
    streamed(lambda turn: turn.fields.setdefault("stop", "[DONE]")),
    cases="chat.unicode",
)
fault("loses-text", "twins.no-text-lost", "chunks", _lose_last_word, cases="chat.modes")
fault("no-stream-usage", "stream.final-usage", "chunks", put("usage", GONE), cases="chat.modes")
fault(
    "usage-first",
    "stream.final-usage",
    "chunks",
    lambda turn: turn.chunks[0].update(usage=turn.chunks[-1].pop("usage")),
    cases="chat.modes",
)
fault(
    "receipt-first",
    "wellspring.is-last",
    "chunks",
    lambda turn: turn.chunks.insert(-1, {"wellspring": turn.chunks[-1].pop("wellspring")}),
    cases="chat.modes",
)
