"""Faults in completions, usage, limits, quota, the other endpoints and relaying."""

import time

from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import (
    GONE,
    header,
    ignore,
    nth,
    only,
    plain,
    put,
    rewrite,
    sent,
    streamed,
)
from wireproof.reference.turn import Turn

MESSAGE = "choices/*/message"


def _set_usage(turn: Turn, prompt: int | None = None, output: int | None = None) -> None:
    for usage in [document["usage"] for document in turn.documents if "usage" in document]:
        usage["prompt_tokens"] = usage["prompt_tokens"] if prompt is None else prompt
        usage["completion_tokens"] = usage["completion_tokens"] if output is None else output
        usage["total_tokens"] = usage["prompt_tokens"] + usage["completion_tokens"]


def _stop_late(turn: Turn) -> None:
    if isinstance(stop := turn.fields.get("stop"), str) and turn.answer.finish == "finished":
        turn.answer.text[-1:] = ["".join(turn.answer.text[-1:]) + stop]


def _leak_part_of_stop(turn: Turn) -> None:
    if "green" in str(stop := turn.fields.get("stop")) and isinstance(stop, list):
        turn.answer.text = ["red", " green"]


def _cut_out_stop(turn: Turn) -> None:
    if turn.fields.get("stop") == ["green blue"]:
        turn.answer.text = ["red ", " black", " white", " pink"]


def _mix(turn: Turn) -> None:
    if turn.streams and "Repeat" in str(turn.fields["messages"]) and len(turn.answer.text) == 3:
        turn.answer.text[-1] = turn.state.setdefault("first word", turn.answer.text[-1])


def _reverse_vectors(turn: Turn) -> None:
    vectors = [entry["embedding"] for entry in turn.body["data"]]
    for entry in turn.body["data"]:
        entry["embedding"] = vectors.pop()


def _use_falls(turn: Turn) -> None:
    used = round(90 - turn.state["completions"] / 10, 1)
    put("wellspring/session/used_pct", used)(turn)
    put("wellspring/session/remaining_pct", round(100 - used, 1))(turn)


fault("html-type", "response.media-type", "head", plain(header("content-type", "text/plain")), cases="chat.modes")
fault(
    "false-gzip",
    "response.decodable",
    "error",
    lambda turn: turn.headers.update({"content-encoding": "gzip"}),
    cases="auth.catalog",
)
fault(
    "endless-body",
    "response.bounded",
    "wire",
    only(nth(5), lambda turn: turn.wire.insert(0, b" " * (5 << 20))),
    cases="generated.valid",
)
fault("nan", "body.json", "wire", plain(rewrite(b'"object"', b'"score": NaN, "object"')), cases="chat.modes")
fault(
    "blank-body", "body.json", "wire", only(nth(1), lambda turn: setattr(turn, "wire", [b"\n\n"])), cases="chat.modes"
)
fault(
    "error-in-200",
    "body.no-error",
    "plain",
    put("error", {"message": "Busy.", "type": "server_error"}),
    cases="chat.modes",
)
fault("no-created", "body.schema", "plain", put("created", GONE), cases="chat.modes")
fault("wrong-object", "body.schema", "plain", put("object", "text_completion"), cases="chat.modes")
fault("null-choices", "body.schema", "plain", put("choices", None), cases="chat.modes")
fault("null-reasoning", "body.schema", "plain", put(f"{MESSAGE}/reasoning", None), cases="chat.modes")
fault("no-choices", "choices.present", "plain", put("choices", []), cases="chat.modes")
fault("choice-from-one", "choices.indexed", "plain", put("choices/*/index", 1), cases="chat.modes")
fault("native-finish", "finish.known", "plain", put("choices/*/finish_reason", "end_turn"), cases="chat.modes")
fault("blank-model", "identity.filled", "chunks", put("model", ""), cases="chat.modes")
fault("blank-id", "identity.filled", "chunks", put("id", ""), cases="chat.modes")
fault(
    "created-in-ms",
    "identity.created",
    "answer",
    lambda turn: setattr(turn.answer, "created", int(time.time() * 1000)),
    cases="chat.modes",
)
fault("same-id", "identity.unique", "answer", lambda turn: setattr(turn.answer, "id", "1"), cases="chat.modes")
fault(
    "half-a-control-token",
    "content.no-markup",
    "plain",
    only(sent('"stop"'), put(f"{MESSAGE}/content", "<|im_")),
    cases="limits.stop",
)
fault(
    "think-tags",
    "content.no-markup",
    "plain",
    only(nth(1), put(f"{MESSAGE}/content", "<think>hm</think>OK")),
    cases="chat.modes",
)
fault("mixed-streams", "concurrency.no-mixing", "answer", _mix, cases="concurrency.streams")

fault("usage-as-text", "usage.schema", "plain", put("usage/total_tokens", str), cases="chat.modes")
fault("empty-usage", "usage.schema", "chunks", lambda turn: turn.chunks[0].update(usage={}), cases="chat.modes")
fault("no-usage", "usage.reported", "plain", put("usage", GONE), "openai", cases="chat.modes")
fault("negative-usage", "usage.not-negative", "plain", lambda turn: _set_usage(turn, prompt=-1), cases="chat.modes")
fault(
    "wrong-total", "usage.total-is-sum", "plain", put("usage/total_tokens", lambda total: total + 1), cases="chat.modes"
)
fault("zero-usage", "usage.not-zero", "chunks", lambda turn: _set_usage(turn, 0, 0), cases="chat.modes")
fault(
    "huge-details",
    "usage.details-within-totals",
    "plain",
    put("usage/prompt_tokens_details", {"cached_tokens": 99999}),
    cases="chat.modes",
)
fault("estimated-usage", "twins.prompt-tokens", "chunks", lambda turn: _set_usage(turn, prompt=999), cases="chat.modes")
fault(
    "ignores-cap",
    "limits.cap",
    "ask",
    only(sent("story"), lambda turn: turn.fields.update(max_tokens=60)),
    cases="limits.cap",
)
fault(
    "reasons-past-cap",
    "limits.cap-with-reasoning",
    "answer",
    lambda turn: turn.answer.reasoning.extend(turn.answer.reasoning * 20),
    cases="reasoning.efforts",
)
fault(
    "stop-at-cap",
    "limits.length-at-cap",
    "answer",
    only(sent("story"), lambda turn: setattr(turn.answer, "finish", "finished")),
    cases="limits.cap",
)
fault("stream-ignores-stop", "limits.stop", "ask", streamed(ignore("stop")), cases="limits.stop")
fault("includes-stop", "limits.stop", "answer", _stop_late, cases="limits.stop")
fault(
    "stop-within-token-only",
    "limits.stop",
    "ask",
    only(sent('["green blue"]'), ignore("stop")),
    cases="limits.stop-across-tokens",
)
fault("leaks-part-of-stop", "limits.stop-cuts-cleanly", "answer", _leak_part_of_stop, cases="limits.stop-across-tokens")
fault("goes-on-after-stop", "limits.stop-cuts-cleanly", "answer", _cut_out_stop, cases="limits.stop-across-tokens")
fault(
    "keeps-held-text",
    "limits.stop-cuts-cleanly",
    "answer",
    only(sent("pinkzq"), lambda turn: turn.answer.text.pop()),
    cases="limits.stop-across-tokens",
)

fault("go-duration", "response.headers", "head", header("x-ratelimit-reset-requests", "6m0s"), cases="chat.modes")
fault("percent-sign", "response.headers", "head", header("x-weekly-used-pct", "12%"), cases="chat.modes")
fault("no-weekly-reset", "quota.headers-present", "head", header("x-weekly-reset", GONE), cases="chat.modes")
fault(
    "epoch-reset",
    "quota.headers-sane",
    "head",
    header("x-session-reset", lambda turn: str(int(time.time()) + 60)),
    cases="chat.modes",
)
fault(
    "negative-remaining",
    "quota.headers-sane",
    "head",
    header("x-ratelimit-remaining-requests", "-1"),
    cases="chat.modes",
)
fault(
    "remaining-alone",
    "quota.headers-sane",
    "head",
    plain(lambda turn: turn.headers.update({"x-ratelimit-remaining-requests": "5"})),
    "openai",
    cases="chat.modes",
)
fault(
    "stale-headers",
    "quota.headers-match-receipt",
    "head",
    plain(header("x-session-used-pct", "77.5"), header("x-session-remaining-pct", "22.5")),
    cases="chat.modes",
)
fault("use-falls", "quota.use-never-falls", "chunks", _use_falls, cases="generated.valid")
fault(
    "no-request-id-on-401",
    "request-id.present",
    "head",
    only(lambda turn: turn.status == 401, header("x-sq1-request-id", GONE)),
    cases="auth.embeddings",
)
fault(
    "one-id-twice",
    "request-id.distinct",
    "head",
    header("x-request-id", lambda turn: turn.headers["x-sq1-request-id"]),
    cases="chat.modes",
)
fault("fixed-request-id", "request-id.unique", "head", header("x-sq1-request-id", "1"), cases="chat.modes")
fault(
    "receipt-bad-date",
    "wellspring.schema",
    "plain",
    put("wellspring/weekly/resets_at", "next Monday"),
    cases="chat.modes",
)
fault("receipt-no-rpm", "wellspring.schema", "chunks", put("wellspring/rpm", GONE), cases="chat.modes")
fault(
    "receipt-in-usage",
    "wellspring.beside-usage",
    "plain",
    lambda turn: turn.body["usage"].update(wellspring=turn.body.pop("wellspring")),
    cases="chat.modes",
)
fault(
    "no-stream-receipts",
    "wellspring.present",
    "chunks",
    put("wellspring", GONE),
    cases="chat.* concurrency.streams limits.*",
)
fault(
    "receipt-unbalanced", "wellspring.figures", "chunks", put("wellspring/weekly/remaining_pct", 50), cases="chat.modes"
)
fault(
    "receipt-long-decimals",
    "wellspring.figures",
    "plain",
    put("wellspring/session/request_pct", 0.12345),
    cases="chat.modes",
)
fault(
    "receipt-wrong-zone",
    "wellspring.resets-agree",
    "plain",
    put("wellspring/session/resets_at", lambda at: at[:-6] + "+09:00"),
    cases="chat.modes",
)

fault(
    "ignores-effort-none",
    "reasoning.none-spends-nothing",
    "ask",
    lambda turn: setattr(turn, "thoughts", 500),
    "subq",
    cases="chat.modes",
)
fault(
    "shows-reasoning",
    "reasoning.hidden",
    "chunks",
    lambda turn: turn.chunks[0]["choices"][0]["delta"].update(reasoning_content="Hm."),
    "subq",
    cases="chat.modes",
)
fault("no-metadata-echo", "metadata.echoed", "plain", put("metadata", GONE), "subq", cases="metadata.accepted")
fault(
    "echoes-empty-metadata",
    "metadata.echoed",
    "plain",
    only(sent('"metadata":{}'), put("metadata", {})),
    "subq",
    cases="metadata.empty",
)
fault("metadata-not-coerced", "metadata.echoed", "plain", put("metadata/count", 7), "subq", cases="metadata.accepted")
fault(
    "metadata-in-chunks",
    "metadata.not-in-chunks",
    "chunks",
    lambda turn: put("metadata", turn.fields.get("metadata"))(turn),
    "subq",
    cases="metadata.accepted",
)
fault("ignores-n", "features.n", "ask", ignore("n"), "openai", cases="features.n")
fault("ignores-logprobs", "features.logprobs", "ask", ignore("logprobs"), "openai", cases="features.logprobs")
fault(
    "ignores-response-format",
    "features.response-format",
    "ask",
    ignore("response_format"),
    "openai",
    cases="features.response-format",
)
fault(
    "ignores-stream-options",
    "features.stream-usage",
    "ask",
    ignore("stream_options"),
    "openai",
    cases="features.stream-usage",
)
fault(
    "ignores-max-completion-tokens",
    "features.max-completion-tokens",
    "ask",
    ignore("max_completion_tokens"),
    "openai",
    cases="features.max-completion-tokens",
)
fault(
    "drops-developer",
    "features.developer-role",
    "ask",
    only(sent('"developer"'), lambda turn: turn.fields["messages"].pop(0)),
    "openai",
    cases="features.developer-role",
)

fault("bare-models", "body.schema", "models", put("data/*/object", GONE), cases="chat.modes")
fault("unlisted-model", "models.lists-tested", "models", put("data/0/id", "another"), needs="model", cases="chat.modes")
fault(
    "one-vector",
    "embeddings.one-per-input",
    "embeddings",
    put("data", lambda data: data[:1]),
    cases="embeddings.inputs",
)
fault("reversed-vectors", "embeddings.one-per-input", "embeddings", _reverse_vectors, cases="embeddings.inputs")
