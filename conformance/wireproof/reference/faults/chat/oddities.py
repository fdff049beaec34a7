"""Oddities that the contracts allow, and each documented error. None of them may raise an alarm."""

import gzip
from functools import partial

from msgspec.structs import replace

from wireproof.contract.profile import load_definition
from wireproof.conversation import Message
from wireproof.reference import admission, model
from wireproof.reference.chat.writer import write_call
from wireproof.reference.faults.chat import deltas, legal
from wireproof.reference.faults.chat.streams import ERROR_EVENT
from wireproof.reference.faults.moves import (
    GONE,
    break_off,
    first,
    header,
    nth,
    once,
    only,
    plain,
    put,
    refuse,
    refused,
    rewrite,
    sent,
    streamed,
)
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import Turn
from wireproof.serving import AbortError

PING = b": ping\n\n"


def _joined(turn: Turn) -> bytes:
    return b"".join(part for part in turn.wire if isinstance(part, bytes))


def _gzip(turn: Turn) -> None:
    turn.headers["content-encoding"] = "gzip"
    turn.wire = [gzip.compress(_joined(turn))]


def _tiny_writes(turn: Turn) -> None:
    data = _joined(turn)
    turn.wire = [part for start in range(0, len(data), 7) for part in (data[start : start + 7], 0.0)]


def _own_receipt_frame(turn: Turn, *, envelope: bool) -> None:
    if "wellspring" in turn.chunks[-1]:
        receipt = {"wellspring": turn.chunks[-1].pop("wellspring")}
        turn.chunks.append(turn.chunks[0] | {"choices": []} | receipt if envelope else receipt)


def _usage_with_finish(turn: Turn) -> None:
    if "usage" in turn.chunks[-1]:
        last = turn.chunks.pop()
        turn.chunks[-1] = last | {"choices": turn.chunks[-1]["choices"]}


def _share_chunks(turn: Turn) -> None:
    if len(texts := deltas(turn, "content")) > 1 and not turn.answer.reasoning and turn.answer.choices == 1:
        texts[0].update(turn.chunks.pop(0)["choices"][0]["delta"] | texts[0])
        last = -2 if "usage" in turn.chunks[-1] else -1
        finish = turn.chunks.pop(last)["choices"][0]["finish_reason"]
        turn.chunks[last]["choices"][0]["finish_reason"] = finish


def _whole_calls(turn: Turn) -> None:
    calls = [write_call(call) for call in turn.answer.calls]
    for number, delta in enumerate(deltas(turn, "tool_calls")):
        delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls) if number == 0]


def _always_says(text: str) -> Change:
    """Answer as a model that says this whatever it is asked. The prompt is still counted."""

    def change(turn: Turn) -> None:
        prompt = replace(turn.prompt, messages=[Message.of("user", f"Repeat exactly: {text}")])
        counted, turn.answer = turn.answer.input_tokens, model.generate(prompt, len(turn.answer.reasoning))
        turn.answer.input_tokens = counted

    return change


def _is_for_another_model(turn: Turn) -> bool:
    is_other = turn.fields.get("model") in (admission.TOOLLESS_MODEL, admission.EMBEDDING_MODEL)
    return is_other and not refused("api_key")(turn)


def _error(code: str, status: int) -> Change:
    return lambda turn: setattr(turn, "refusal", admission.documented_error(code, status))


legal(
    "pings",
    "wire",
    streamed(lambda turn: setattr(turn, "wire", [part for data in turn.wire for part in (PING, data)])),
    cases="chat.* tools.round-trip",
)
legal("ping-inside-event", "wire", streamed(rewrite(b"}\n\n", b"}\n: ping\n\n")), cases="chat.* tools.round-trip")
legal("slow-with-pings", "wire", only(once(sent('"stream":true')), first(8.0, PING, 5.0)), cases="chat.modes")
legal("crlf", "wire", streamed(rewrite(b"\n", b"\r\n")), cases="chat.* tools.round-trip")
legal("cr", "wire", streamed(rewrite(b"\n", b"\r")), cases="chat.* tools.round-trip")
legal("no-space", "wire", streamed(rewrite(b"data: {", b"data:{")), cases="chat.* tools.round-trip")
legal("multi-line-data", "wire", streamed(rewrite(b', "model"', b',\ndata: "model"')), cases="chat.* tools.round-trip")
legal(
    "other-fields",
    "wire",
    streamed(rewrite(b"data: {", b"id: 7\nretry: 3000\nevent: message\ndata: {")),
    cases="chat.* tools.round-trip",
)
legal("byte-order-mark", "wire", first(b"\xef\xbb\xbf"), cases="chat.* tools.round-trip")
legal("tiny-writes", "wire", only(sent("[DONE]"), _tiny_writes), cases="chat.* tools.round-trip")
legal("gzip", "wire", _gzip, cases="chat.* tools.round-trip")
legal("leading-whitespace", "wire", plain(lambda turn: turn.wire.insert(0, b"\n \n")), cases="chat.* tools.round-trip")
legal(
    "charset",
    "head",
    header(
        "content-type",
        lambda turn: "Text/Event-Stream; charset=utf-8" if turn.streams else "application/json;charset=UTF-8",
    ),
    cases="chat.* tools.round-trip",
)
legal("extra-fields", "head", put("x_vendor", {"region": "kr"}), cases="chat.* tools.round-trip")
legal("model-alias", "chunks", put("model", "reference-chat-2026-01-01"), cases="chat.* tools.round-trip")
legal(
    "null-usage",
    "chunks",
    lambda turn: [chunk.setdefault("usage", None) for chunk in turn.chunks],
    cases="chat.* tools.round-trip",
)
legal(
    "empty-choices",
    "chunks",
    lambda turn: turn.chunks.insert(0, turn.chunks[0] | {"choices": []}),
    cases="chat.* tools.round-trip",
)
legal("usage-with-finish", "chunks", _usage_with_finish, cases="chat.* tools.round-trip")
legal("shared-chunks", "chunks", _share_chunks, cases="chat.* tools.round-trip")
legal("whole-calls", "chunks", _whole_calls, cases="tools.*")
legal(
    "empty-tool-calls",
    "plain",
    lambda turn: turn.body["choices"][0]["message"].setdefault("tool_calls", []),
    cases="chat.* tools.round-trip",
)
legal(
    "forced-call-stops",
    "plain",
    only(
        sent('"tool_choice":"required"'),
        put("choices/*/finish_reason", lambda reason: reason.replace("tool_calls", "stop")),
    ),
    cases="tools.*",
)
legal("receipt-in-own-frame", "chunks", partial(_own_receipt_frame, envelope=True), cases="chat.* tools.round-trip")
legal("bare-receipt", "chunks", partial(_own_receipt_frame, envelope=False), cases="chat.* tools.round-trip")
legal("one-receipt-omitted", "head", only(nth(4), put("wellspring", GONE)), cases="chat.* tools.round-trip")
legal(
    "null-resets-at",
    "head",
    only(id, put("wellspring/session/resets_at", None), put("wellspring/weekly/request_pct", GONE)),
    cases="chat.* tools.round-trip",
)
legal(
    "estimated-stream-headers",
    "head",
    streamed(header("x-session-used-pct", "50"), header("x-session-remaining-pct", "50")),
    cases="chat.* tools.round-trip",
)
legal("dull-model", "answer", _always_says("Hm"))
legal(
    "long-reasoner",
    "ask",
    only(lambda turn: turn.fields.get("reasoning_effort") != "none", lambda turn: setattr(turn, "thoughts", 500)),
)
legal("always-reasons", "admit", only(sent('"reasoning_effort":"none"'), refuse()), "subq")
legal("refuses-unlisted", "admit", only(sent('"seed"'), refuse()))
legal(
    "refuses-features",
    "admit",
    only(lambda turn: turn.fields.keys() & {"n", "logprobs", "response_format", "stream_options"}, refuse()),
    "openai",
    cases="features.* chat.modes",
)
legal("takes-no-tools", "admit", only(sent('"tools"'), refuse()), "openai", cases="tools.* chat.modes")
legal(
    "echoes-wrong-key",
    "error",
    only(refused("api_key"), lambda turn: put("error/message", f"Not a key: {turn.request.headers}")(turn)),
    cases="auth.*",
)
for _name, _change in [
    ("other-models-disabled", _error("model_disabled", 503)),
    ("other-models-spent", _error("model_quota_exceeded", 429)),
    ("other-models-closed", _error("guest_expired", 403)),
]:
    legal(_name, "admit", only(_is_for_another_model, _change))
legal("toolless-model-is-not-chat", "admit", only(refused("tools_not_supported"), refuse(400, "model_not_chat")))
legal(
    "ends-at-the-cap",
    "answer",
    only(sent("story"), _always_says("I am not able to write stories.")),
    "subq",
    cases="limits.*",
)
legal("passing-cut", "wire", only(once(sent('"stream":true')), break_off(AbortError)), cases="chat.* tools.round-trip")
legal(
    "passing-error-event",
    "wire",
    only(once(sent('"stream":true')), break_off(ERROR_EVENT)),
    cases="chat.* tools.round-trip",
)
legal(
    "every-seventh-fails",
    "admit",
    only(lambda turn: turn.is_completion and turn.state["completions"] % 7 == 0, _error("upstream_error", 500)),
)

# `passing-CODE` answers one completion with that error, and `always-CODE` every one.
for _code, _status in load_definition("square1").profile.codes.items():
    if _status > 401:
        legal(f"passing-{_code}", "admit", only(nth(4), _error(_code, _status)), cases="chat.*")
        legal(f"always-{_code}", "admit", only(lambda turn: turn.is_completion, _error(_code, _status)))
