"""Faults in completions, usage, limits, quota, the other endpoints and relaying."""

import time

from wireproof.reference.faults.registry import (
    GONE,
    fault,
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
    if isinstance(stop := turn.fields.get("stop"), str) and turn.answer.finish == "stop":
        turn.answer.text[-1:] = ["".join(turn.answer.text[-1:]) + stop]


def _leak_part_of_stop(turn: Turn) -> None:
    if "green" in str(stop := turn.fields.get("stop")) and isinstance(stop, list):
        turn.answer.text.append(" green")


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


fault("html-type", "response.media-type", "head", plain(header("content-type", "text/plain")))
fault("false-gzip", "response.decodable", "error", lambda turn: turn.headers.update({"content-encoding": "gzip"}))
fault("endless-body", "response.bounded", "wire", only(nth(5), lambda turn: turn.wire.insert(0, b" " * (5 << 20))))
fault("nan", "body.json", "wire", plain(rewrite(b'"object"', b'"score": NaN, "object"')))
fault("blank-body", "body.json", "wire", only(nth(1), lambda turn: setattr(turn, "wire", [b"\n\n"])))
fault("error-in-200", "body.no-error", "plain", put("error", {"message": "Busy.", "type": "server_error"}))
fault("no-created", "body.schema", "plain", put("created", GONE))
fault("wrong-object", "body.schema", "plain", put("object", "text_completion"))
fault("null-choices", "body.schema", "plain", put("choices", None))
fault("null-reasoning", "body.schema", "plain", put(f"{MESSAGE}/reasoning", None))
fault("no-choices", "choices.present", "plain", put("choices", []))
fault("choice-from-one", "choices.indexed", "plain", put("choices/*/index", 1))
fault("native-finish", "finish.known", "plain", put("choices/*/finish_reason", "end_turn"))
fault("blank-model", "identity.filled", "chunks", put("model", ""))
fault("blank-id", "identity.filled", "chunks", put("id", ""))
fault(
    "created-in-ms", "identity.created", "answer", lambda turn: setattr(turn.answer, "created", int(time.time() * 1000))
)
fault("same-id", "identity.unique", "answer", lambda turn: setattr(turn.answer, "id", "chatcmpl-1"))
fault("half-a-control-token", "content.no-markup", "plain", only(sent('"stop"'), put(f"{MESSAGE}/content", "<|im_")))
fault("think-tags", "content.no-markup", "plain", only(nth(1), put(f"{MESSAGE}/content", "<think>hm</think>OK")))
fault("mixed-streams", "concurrency.no-mixing", "answer", _mix)

fault("usage-as-text", "usage.schema", "plain", put("usage/total_tokens", str))
fault("empty-usage", "usage.schema", "chunks", lambda turn: turn.chunks[0].update(usage={}))
fault("no-usage", "usage.reported", "plain", put("usage", GONE), "openai")
fault("negative-usage", "usage.not-negative", "plain", lambda turn: _set_usage(turn, prompt=-1))
fault("wrong-total", "usage.total-is-sum", "plain", put("usage/total_tokens", lambda total: total + 1))
fault("zero-usage", "usage.not-zero", "chunks", lambda turn: _set_usage(turn, 0, 0))
fault(
    "huge-details", "usage.details-within-totals", "plain", put("usage/prompt_tokens_details", {"cached_tokens": 99999})
)
fault("estimated-usage", "twins.prompt-tokens", "chunks", lambda turn: _set_usage(turn, prompt=999))
fault("ignores-cap", "limits.cap", "ask", only(sent("story"), lambda turn: turn.fields.update(max_tokens=60)))
fault(
    "reasons-past-cap",
    "limits.cap-with-reasoning",
    "answer",
    lambda turn: turn.answer.reasoning.extend(turn.answer.reasoning * 20),
)
fault(
    "stop-at-cap",
    "limits.length-at-cap",
    "answer",
    only(sent("story"), lambda turn: setattr(turn.answer, "finish", "stop")),
)
fault("stream-ignores-stop", "limits.stop", "ask", streamed(ignore("stop")))
fault("includes-stop", "limits.stop", "answer", _stop_late)
fault("stop-within-token-only", "limits.stop", "ask", only(sent('["green blue"]'), ignore("stop")))
fault("leaks-part-of-stop", "limits.stop-cuts-cleanly", "answer", _leak_part_of_stop)
fault("goes-on-after-stop", "limits.stop-cuts-cleanly", "answer", _cut_out_stop)
fault(
    "keeps-held-text", "limits.stop-cuts-cleanly", "answer", only(sent("pinkzq"), lambda turn: turn.answer.text.pop())
)

fault("go-duration", "response.headers", "head", header("x-ratelimit-reset-requests", "6m0s"))
fault("percent-sign", "response.headers", "head", header("x-weekly-used-pct", "12%"))
fault("no-weekly-reset", "quota.headers-present", "head", header("x-weekly-reset", GONE))
fault("epoch-reset", "quota.headers-sane", "head", header("x-session-reset", lambda turn: str(int(time.time()) + 60)))
fault("negative-remaining", "quota.headers-sane", "head", header("x-ratelimit-remaining-requests", "-1"))
fault(
    "remaining-alone",
    "quota.headers-sane",
    "head",
    plain(lambda turn: turn.headers.update({"x-ratelimit-remaining-requests": "5"})),
    "openai",
)
fault(
    "stale-headers",
    "quota.headers-match-receipt",
    "head",
    plain(header("x-session-used-pct", "77.5"), header("x-session-remaining-pct", "22.5")),
)
fault("use-falls", "quota.use-never-falls", "chunks", _use_falls)
fault(
    "no-request-id-on-401",
    "request-id.present",
    "head",
    only(lambda turn: turn.status == 401, header("x-sq1-request-id", GONE)),
)
fault(
    "one-id-twice", "request-id.distinct", "head", header("x-request-id", lambda turn: turn.headers["x-sq1-request-id"])
)
fault("fixed-request-id", "request-id.unique", "head", header("x-sq1-request-id", "1"))
fault("receipt-bad-date", "wellspring.schema", "plain", put("wellspring/weekly/resets_at", "next Monday"))
fault("receipt-no-rpm", "wellspring.schema", "chunks", put("wellspring/rpm", GONE))
fault(
    "receipt-in-usage",
    "wellspring.beside-usage",
    "plain",
    lambda turn: turn.body["usage"].update(wellspring=turn.body.pop("wellspring")),
)
fault("no-stream-receipts", "wellspring.present", "chunks", put("wellspring", GONE))
fault("receipt-unbalanced", "wellspring.figures", "chunks", put("wellspring/weekly/remaining_pct", 50))
fault("receipt-long-decimals", "wellspring.figures", "plain", put("wellspring/session/request_pct", 0.12345))
fault(
    "receipt-wrong-zone",
    "wellspring.resets-agree",
    "plain",
    put("wellspring/session/resets_at", lambda at: at[:-6] + "+09:00"),
)

fault(
    "ignores-effort-none", "reasoning.none-spends-nothing", "ask", lambda turn: turn.fields.update(thoughts=500), "subq"
)
fault(
    "shows-reasoning",
    "reasoning.hidden",
    "chunks",
    lambda turn: turn.chunks[0]["choices"][0]["delta"].update(reasoning_content="Hm."),
    "subq",
)
fault("no-metadata-echo", "metadata.echoed", "plain", put("metadata", GONE), "subq")
fault("echoes-empty-metadata", "metadata.echoed", "plain", only(sent('"metadata":{}'), put("metadata", {})), "subq")
fault("metadata-not-coerced", "metadata.echoed", "plain", put("metadata/count", 7), "subq")
fault(
    "metadata-in-chunks",
    "metadata.not-in-chunks",
    "chunks",
    lambda turn: put("metadata", turn.fields.get("metadata"))(turn),
    "subq",
)
fault("ignores-n", "features.n", "ask", ignore("n"), "openai")
fault("ignores-logprobs", "features.logprobs", "ask", ignore("logprobs"), "openai")
fault("ignores-response-format", "features.response-format", "ask", ignore("response_format"), "openai")
fault("ignores-stream-options", "features.stream-usage", "ask", ignore("stream_options"), "openai")
fault(
    "ignores-max-completion-tokens", "features.max-completion-tokens", "ask", ignore("max_completion_tokens"), "openai"
)
fault(
    "drops-developer",
    "features.developer-role",
    "ask",
    only(sent('"developer"'), lambda turn: turn.fields["messages"].pop(0)),
    "openai",
)

fault("bare-models", "body.schema", "models", put("data/*/object", GONE))
fault("unlisted-model", "models.lists-tested", "models", put("data/0/id", "another"), needs="model")
fault("one-vector", "embeddings.one-per-input", "embeddings", put("data", lambda data: data[:1]))
fault("reversed-vectors", "embeddings.one-per-input", "embeddings", _reverse_vectors)

for _name, _rule, _profile in [
    ("drops-zero", "relay.request-intact", "square1"),
    ("drops-system", "relay.request-intact", "openai"),
    ("drops-last-part", "relay.request-intact", "square1"),
    ("drops-seed", "relay.options-forwarded", "openai"),
    ("no-clamp", "relay.cap-clamped", "square1"),
    ("forwards-metadata", "relay.metadata-withheld", "subq"),
    ("forwards-key", "relay.caller-key-withheld", "square1"),
    ("trims-text", "relay.answer-intact", "square1"),
    ("drops-reasoning", "relay.reasoning-intact", "square1"),
    ("buffers", "relay.frames-as-they-come", "square1"),
    ("no-pings", "stream.pings", "square1"),
    ("hides-cut", "relay.failure-visible", "square1"),
    ("passes-401", "relay.failure-status", "square1"),
    ("leaks-credential", "relay.credential-hidden", "square1"),
    ("ignores-disconnect", "relay.disconnect-passed-on", "square1"),
]:
    fault(f"relay-{_name}", _rule, None, profile=_profile, needs="upstream")
