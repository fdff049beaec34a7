"""Faults and legal oddities that need no knowledge of a protocol's fields, so that any protocol can declare them."""

import hashlib
from collections.abc import Collection
from typing import Any, NamedTuple

from msgspec.structs import replace

from wireproof.reference.faults.moves import (
    accept,
    break_off,
    first,
    header,
    nth,
    only,
    plain,
    put,
    refuse,
    refused,
    rewrite,
    sent,
    streamed,
)
from wireproof.reference.faults.registry import Change, Declarer
from wireproof.reference.turn import Stage, Turn
from wireproof.serving import AbortError

PAST_SIZE_LIMIT = 5 << 20  # bytes
LARGE_BODY = 1 << 19  # bytes
PAST_ANY_CAP = 60  # tokens
ODD_LENGTH = 61  # bytes, so that pieces end within lines and characters
_is_story, _is_unicode = sent("story"), sent("끝")


def set_prompt(**fields: Any) -> Change:
    return lambda turn: setattr(turn, "prompt", replace(turn.prompt, **fields))


def set_answer(**fields: Any) -> Change:
    return lambda turn: vars(turn.answer).update(fields)


def set_calls(**fields: Any) -> Change:
    def change(turn: Turn) -> None:
        for call in turn.answer.calls:
            vars(call).update(fields)

    return change


def set_status(status: int) -> Change:
    return lambda turn: setattr(turn, "status", status)


def add_header(name: str, value: str) -> Change:
    return lambda turn: turn.headers.update({name: value})


def _is_story_without_reasoning(turn: Turn) -> bool:
    return _is_story(turn) and turn.prompt.effort in (None, "none")


def _is_second_turn_of_loop(turn: Turn) -> bool:
    """Whether a history of one-word answers ends with a tool's result, as that of the round trip does."""
    messages = turn.prompt.messages
    answers = [message.text for message in messages if message.role == "assistant"]
    return turn.is_completion and messages[-1].role == "tool" and answers[:3] == ["OK"] * 3


def _has_cut_call(turn: Turn) -> bool:
    return any(call.is_cut for call in turn.answer.calls)


def _let_in(turn: Turn) -> None:
    turn.refusal = None


def _echo_key(turn: Turn) -> None:
    headers = turn.request.headers or {}
    turn.headers["x-debug"] = headers.get("authorization") or headers.get("x-api-key", "")


def _mix_streams(turn: Turn) -> None:
    if sent("one two ")(turn):
        turn.answer.text[-1] = turn.state.setdefault("first word", turn.answer.text[-1])


def _buffer(turn: Turn) -> None:
    turn.wire = [0.01 * len(turn.wire), b"".join(part for part in turn.wire if isinstance(part, bytes))]


def _unclose(turn: Turn) -> None:
    last = turn.wire[-1]
    assert isinstance(last, bytes)
    turn.wire[-1] = last.removesuffix(b"\n")


def _repeat_last_event(turn: Turn) -> None:
    turn.wire.append(turn.endpoint.frame(turn.chunks[-1]))


def _garble(turn: Turn) -> None:
    turn.answer.text = [token.replace("🌊", "\ufffd") for token in turn.answer.text]


def _lose_a_word(turn: Turn) -> None:
    turn.answer.text[1] = ""


def _number_calls(turn: Turn) -> None:
    for position, call in enumerate(turn.answer.calls):
        call.id = str(100 * turn.state["completions"] + position)


def _share_first_id(turn: Turn) -> None:
    for call in turn.answer.calls:
        call.id = turn.answer.calls[0].id


def _restart_ids(turn: Turn) -> None:
    for position, call in enumerate(turn.answer.calls):
        call.id = f"call_{position}"


def _split_bytes(turn: Turn) -> None:
    body = b"".join(part for part in turn.wire if isinstance(part, bytes))
    turn.wire = [body[start : start + ODD_LENGTH] for start in range(0, len(body), ODD_LENGTH)]


def _ignore_choice(mode: str, *, by_name: bool = False) -> Change:
    def condition(turn: Turn) -> bool:
        choice = turn.prompt.tool_choice
        return choice is not None and choice.mode == mode and bool(choice.names) == by_name

    return only(condition, set_prompt(tool_choice=None))


class _Entry(NamedTuple):
    name: str
    trips: str
    stage: Stage
    apply: Change
    cases: str
    needs: str = ""


_TRANSFER = [
    _Entry("answers-with-201", "response.status", "head", plain(only(sent("save_plan"), set_status(201))), "tools.cut"),
    _Entry(
        "stream-as-json",
        "response.media-type",
        "head",
        streamed(header("content-type", "application/json")),
        "limits.cap",
    ),
    _Entry("plain-as-text", "response.media-type", "head", plain(header("content-type", "text/plain")), "limits.cap"),
    _Entry(
        "endless-body", "response.bounded", "wire", only(_is_unicode, first(b" " * PAST_SIZE_LIMIT)), "chat.unicode"
    ),
    _Entry("false-gzip", "response.decodable", "error", add_header("content-encoding", "gzip"), "errors.unknown-model"),
    _Entry(
        "nan", "body.json", "wire", plain(only(_is_story, rewrite(b'"usage"', b'"score": NaN, "usage"'))), "limits.cap"
    ),
    _Entry(
        "split-character", "stream.utf8", "wire", streamed(rewrite("🌊".encode(), "🌊".encode()[:2])), "chat.unicode"
    ),
    _Entry("ping-as-data", "stream.frames-are-json", "wire", first(b"data: ping\n\n"), "limits.cap"),
    _Entry("ends-twice", "stream.done-is-last", "wire", streamed(_repeat_last_event), "limits.cap"),
    _Entry("unclosed-end", "stream.done-closed", "wire", streamed(_unclose), "limits.cap"),
    _Entry("stray-line", "stream.no-stray-lines", "wire", first(b"ping\n\n"), "limits.cap"),
    _Entry(
        "cut-after-end",
        "stream.closes",
        "wire",
        streamed(lambda turn: turn.wire.extend([0.02, AbortError])),
        "limits.cap",
    ),
    _Entry("buffered", "stream.not-buffered", "wire", streamed(_buffer), "stream.pace"),
]
_ANSWERS = [
    _Entry("same-id", "identity.unique", "answer", only(_is_story, set_answer(id="0" * 24)), "limits.cap"),
    _Entry(
        "think-tags",
        "content.no-markup",
        "answer",
        only(_is_unicode, set_answer(text=["<think>", "hm"])),
        "chat.unicode",
    ),
    _Entry("negative-usage", "usage.not-negative", "answer", set_answer(input_tokens=-1), "limits.cap"),
    _Entry(
        "ignores-cap",
        "limits.cap",
        "prompt",
        only(_is_story_without_reasoning, set_prompt(cap=PAST_ANY_CAP)),
        "limits.cap",
    ),
    _Entry(
        "completed-at-cap",
        "limits.length-at-cap",
        "answer",
        only(_is_story, set_answer(finish="finished")),
        "limits.cap",
    ),
    _Entry("estimated-usage", "twins.prompt-tokens", "answer", streamed(set_answer(input_tokens=999)), "limits.cap"),
    _Entry("garbled", "twins.no-garbling", "answer", streamed(_garble), "chat.unicode"),
    _Entry("loses-text", "twins.no-text-lost", "answer", streamed(only(_is_story, _lose_a_word)), "limits.cap"),
    _Entry("mixed-streams", "concurrency.no-mixing", "answer", _mix_streams, "concurrency.streams"),
    _Entry(
        "remaining-alone",
        "quota.headers-sane",
        "head",
        add_header("x-ratelimit-remaining-requests", "-1"),
        "limits.cap",
    ),
]
_TOOLS = [
    _Entry("number-as-call-id", "tools.id-form", "answer", _number_calls, "tools.named"),
    _Entry("same-call-id", "tools.ids-distinct", "answer", _share_first_id, "tools.parallel"),
    _Entry("call-ids-restart", "tools.ids-fresh", "answer", _restart_ids, "tools.named"),
    _Entry("empty-arguments", "tools.arguments-json", "answer", set_calls(arguments=""), "tools.named"),
    _Entry("wrong-arguments", "tools.arguments-fit", "answer", set_calls(arguments='{"town": 7}'), "tools.parallel"),
    _Entry(
        "cut-call-completed",
        "tools.cut-reports-cap",
        "answer",
        only(_has_cut_call, set_answer(finish="tool_call")),
        "tools.cut",
    ),
    _Entry("markup-in-name", "tools.declared", "answer", set_calls(name="get_weather<|channel|>"), "tools.parallel"),
    _Entry("ignores-parallel", "tools.single", "prompt", set_prompt(parallel_calls=None), "tools.parallel"),
    _Entry("ignores-required", "tools.choice", "prompt", _ignore_choice("required"), "tools.round-trip"),
    _Entry("ignores-named", "tools.choice", "prompt", _ignore_choice("required", by_name=True), "tools.named"),
    _Entry("ignores-none", "tools.choice", "prompt", _ignore_choice("none"), "tools.none"),
    _Entry(
        "refuses-tool-results", "accepts.tools", "admit", only(_is_second_turn_of_loop, refuse()), "tools.round-trip"
    ),
]
_REFUSALS = [
    _Entry(
        "wordy-retry-after", "errors.retry-after", "error", add_header("retry-after", "soon"), "errors.unknown-model"
    ),
    _Entry(
        "key-hash-in-401",
        "errors.no-internals",
        "error",
        only(refused("api_key"), put("error/message", f"No row for {hashlib.sha256().hexdigest()}")),
        "auth.keys",
    ),
    _Entry(
        "always-cut", "errors.no-repeated-failure", "wire", only(_is_unicode, break_off(AbortError)), "chat.unicode"
    ),
    _Entry(
        "500-on-bad-model",
        "errors.no-5xx-on-bad-input",
        "admit",
        only(refused("model_not_found"), refuse(500, "upstream_error")),
        "errors.unknown-model",
    ),
    _Entry(
        "bad-json-422", "refuses.bad-json", "error", only(refused("invalid_json"), set_status(422)), "errors.bodies"
    ),
    _Entry(
        "array-422", "refuses.malformed", "error", only(refused("The body needs"), set_status(422)), "errors.bodies"
    ),
    _Entry(
        "any-model", "refuses.unknown-model", "admit", only(refused("model_not_found"), accept), "errors.unknown-model"
    ),
    _Entry(
        "default-model", "refuses.missing-model", "admit", only(refused("/model needs"), accept), "generated.invalid"
    ),
    _Entry(
        "cuts-long-input",
        "refuses.long-input",
        "admit",
        only(refused("context window"), accept),
        "errors.long-input",
        "long-input",
    ),
    _Entry(
        "anything-goes", "refuses.unknown-path", "admit", only(refused("unknown_path"), _let_in), "errors.unknown-path"
    ),
    _Entry(
        "streams-skip-auth",
        "auth.key-required",
        "admit",
        only(lambda turn: refused("api_key")(turn) and turn.fields.get("stream"), accept),
        "auth.keys",
    ),
    _Entry(
        "open-catalog",
        "auth.catalog-needs-key",
        "admit",
        only(lambda turn: turn.operation == "models", _let_in),
        "auth.catalog",
    ),
    _Entry("key-in-header", "auth.key-not-echoed", "head", _echo_key, "limits.cap"),
    _Entry(
        "no-catalog",
        "accepts.catalog",
        "admit",
        only(lambda turn: turn.operation == "models", refuse(404, "unknown_path")),
        "models.list",
        "model",
    ),
    _Entry(
        "refuses-images", "accepts.images", "admit", only(sent("Name the colour"), refuse()), "images.inline", "images"
    ),
    _Entry("refuses-unicode", "accepts.valid-requests", "admit", only(_is_unicode, refuse()), "chat.unicode"),
    _Entry(
        "small-bodies-only",
        "accepts.large-body",
        "admit",
        only(lambda turn: len(turn.request.body or b"") > LARGE_BODY, refuse(413)),
        "generated.valid",
    ),
    _Entry(
        "refuses-schema-references", "accepts.tool-schemas", "admit", only(sent('"$ref"'), refuse()), "generated.valid"
    ),
    _Entry(
        "wedged-by-abandon",
        "concurrency.works-after-abandon",
        "admit",
        only(lambda turn: turn.state["abandoned"], refuse(500, "upstream_error")),
        "concurrency.abandon",
        "slow tokens",
    ),
]
_LEGAL = [
    _Entry("crlf", "", "wire", streamed(rewrite(b"\n", b"\r\n")), "chat.unicode"),
    _Entry(
        "comments",
        "",
        "wire",
        streamed(rewrite(b"\ndata: ", b"\n: keepalive\ndata: "), first(b": hello\n\n")),
        "chat.unicode",
    ),
    _Entry(
        "no-space-after-colon",
        "",
        "wire",
        streamed(rewrite(b"\ndata: ", b"\ndata:"), rewrite(b"event: ", b"event:")),
        "chat.unicode",
    ),
    _Entry(
        "id-and-retry-fields",
        "",
        "wire",
        streamed(rewrite(b"\ndata: ", b"\nid: 1\nretry: 3000\ndata: ")),
        "chat.unicode",
    ),
    _Entry("split-bytes", "", "wire", streamed(_split_bytes), "chat.unicode"),
    _Entry("passing-503", "", "admit", only(nth(3), refuse(503, "overloaded")), "limits.cap"),
]


def declare_common_faults(declarer: Declarer, leave_out: Collection[str] = ()) -> None:
    """`leave_out` holds the rules that the protocol does not have, or trips in a way of its own."""
    for entry in [*_TRANSFER, *_ANSWERS, *_TOOLS, *_REFUSALS, *_LEGAL]:
        if entry.trips not in leave_out:
            name = declarer.prefix + entry.name
            declarer.fault(name, entry.trips, entry.stage, entry.apply, needs=entry.needs, cases=entry.cases)
