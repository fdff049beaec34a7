"""Where each rule draws its line: the last legal form, the first faulty one, and what it leaves undecided."""

import json
from datetime import UTC, datetime
from email.utils import formatdate
from functools import cache

import pytest
from msgspec.structs import replace

from samples import ASK, HEAD, URL, chunk, completion, exchange, sse, stream
from wireproof.contract import load_contracts
from wireproof.engine.examine import Examiner
from wireproof.rules.history import History
from wireproof.wire.exchange import Context, Intent, Response, Timing

PASS, FAIL, OPEN, SKIP = "pass", "fail", "undecided", "not applicable"
NOW = HEAD["created"]
OPENING, STOP = chunk({"role": "assistant"}), chunk({}, "stop")
TOOLS = {"tools": [{"type": "function", "function": {"name": name}} for name in "fg"]}
FORCED = TOOLS | {"tool_choice": {"type": "function", "function": {"name": "g"}}}
CUSTOM = {"id": "call_a", "type": "custom", "custom": {"name": "f", "input": "free text"}}
JSON_MODE = {"response_format": {"type": "json_schema", "json_schema": {"name": "s", "schema": {"required": ["a"]}}}}
NO_EFFORT = {"reasoning_effort": "none", "max_tokens": 8}
SYSTEM = {"messages": [{"role": "system", "content": "Be kind."}, *ASK["messages"]]}
ORPHAN = {"messages": [{"role": "tool", "tool_call_id": "call_a", "content": "mild"}]}
PARTS, IMAGE = [{"type": "text", "text": text} for text in "ab"], {"type": "image_url"}
PARTIAL = sse(OPENING, chunk({"content": "Hi"})).removesuffix("data: [DONE]\n\n")


def user(*parts):
    return {"messages": [{"role": "user", "content": parts}]}


def usage(output=2, prompt=3, **details):
    return {"usage": {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output} | details}


def said(text="Hi", finish="stop", output=2, ask=None, message=None, **fields):
    choice = {"index": 0, "message": {"role": "assistant", "content": text} | (message or {}), "finish_reason": finish}
    return exchange(completion(**{"choices": [choice]} | usage(output) | fields), ask=ASK | (ask or {}))


def streamed(*texts, finish="stop", output=0, **ask):
    deltas = [chunk(text if isinstance(text, dict) else {"content": text}) for text in texts]
    last = chunk({}, finish) | (usage(output) if output else {})
    return exchange(sse(OPENING, *deltas, last), ask=ASK | {"stream": True} | ask)


def called(*fragments, finish="tool_calls", **ask):
    opening = {"index": 0, "id": "call_a", "type": "function", "function": {"name": "f"}}
    parts = [opening, *({"index": 0, "function": {"arguments": text}} for text in fragments)]
    return streamed(*({"tool_calls": [part]} for part in parts), finish=finish, **TOOLS | ask)


def refused(status=429, headers=None, **error):
    return exchange(
        {"error": {"message": "No.", "type": "error", "code": "no"} | error}, status=status, headers=headers
    )


def probe(seen, cause="plain", kind="valid", confirming=False, **known):
    return replace(seen, intent=Intent(kind, cause, confirming=confirming, context=Context(**known)))


def ended(seen, ending="complete", at=1):
    return replace(seen, ending=ending, timing=Timing(NOW, 0, at))


def paced(first, spread, count=8, headers=0):
    """A stream whose text arrives evenly, from `first` to `first + spread`."""
    seen = streamed(*"abcdefghij"[:count])
    ends = [at + 2 for at in range(len(seen.response.body)) if seen.response.body.startswith(b"\n\n", at)]
    times = [first, *(first + spread * step / (count - 1) for step in range(count)), first + spread, first + spread]
    return replace(seen, timing=Timing(NOW, headers, times[-1], list(zip(ends, times, strict=True))))


def receipt(used=10, left=90, rpm=5, seconds=3600, skew=0, headers=None, **pool):
    at = datetime.fromtimestamp(NOW + seconds + skew, UTC).isoformat()
    pool = {"used_pct": used, "remaining_pct": left, "resets_at": at, "resets_in_seconds": seconds} | pool
    block = {"request_id": "r", "session": pool, "weekly": pool, "rpm": {"limit": 10, "remaining": rpm}}
    return exchange(completion(wellspring=block), headers=headers)


def spent(before, after, gap=5, seconds=3600, later=None):
    """Two exchanges of one second each, which start `gap` seconds apart."""
    first, second = receipt(before, seconds=seconds), receipt(after, seconds=later or seconds - gap)
    return [replace(first, timing=Timing(NOW, 0, 1)), replace(second, timing=Timing(NOW + gap, 0, 1))]


def rated(remaining=5, reset=60):
    figures = {"limit": 10, "remaining": remaining, "reset": reset}
    return exchange(completion(), headers={f"x-ratelimit-{name}-requests": str(n) for name, n in figures.items()})


def pooled(used, left):
    figures = {"used-pct": used, "remaining-pct": left, "reset": 60}
    return exchange(completion(), headers={f"x-session-{name}": str(n) for name, n in figures.items()})


def rounded(header, exact):
    return receipt(exact, headers={"x-session-used-pct": header})


def embedded(sent, *vectors, **fields):
    data = [{"object": "embedding", "index": at, "embedding": vector} for at, vector in enumerate(vectors)]
    body = {"object": "list", "model": "m", "data": data, "usage": {"prompt_tokens": 1, "total_tokens": 1}}
    return exchange(body, ask={"model": "m", "input": sent} | fields, url=URL.replace("chat/completions", "embeddings"))


def twins(plain, text, finish="stop", output=4, counted=4):
    return [said(plain, finish, output), streamed(text, finish=finish, output=counted)]


def stopped(text, unstopped="red green blue", stop="green"):
    return probe(said(text, ask={"stop": [stop]}), unstopped=unstopped)


def detailed(**details):
    return said(**usage(prompt_tokens_details=details))


def with_call_id(call_id, **fields):
    call = {"id": call_id, "type": "function", "function": {"name": "f", "arguments": "{}"}}
    return said(None, "tool_calls", message={"tool_calls": [call]}, ask=TOOLS, **fields)


def typed(arguments):
    types = {"count": "integer", "zip": "string", "floors": "array"}
    schema = {"properties": {name: {"type": kind} for name, kind in types.items()}, "required": list(types)}
    tool = {"type": "function", "function": {"name": "f", "parameters": schema}}
    return probe(called(arguments, tools=[tool]), "tools typed")


def stopped_while_reasoning(text, reasoning):
    return probe(said(text, message={"reasoning": reasoning}, ask={"stop": ["e"]}), "stop while reasoning")


def two_choices(second_finish, output):
    [first] = completion()["choices"]
    choices = [first | {"finish_reason": "length"}, first | {"index": 1, "finish_reason": second_finish}]
    return said(output=output, choices=choices, ask={"n": 2, "max_tokens": 4})


def with_usage_chunks(*counts, **stream_options):
    chunks = [STOP | {"choices": []} | usage(count) for count in counts]
    return exchange(sse(OPENING, STOP, *chunks), ask=ASK | {"stream": True, "stream_options": stream_options})


def daily(resets_at):
    return refused(code="model_quota_exceeded", resets_at=resets_at)


def unmetered(plain, streams, *others):
    return [probe(seen) for seen in [said()] * plain + [streamed("Hi")] * streams + list(others)]


LATE, CUT = ended(exchange(PARTIAL), "timeout"), ended(exchange(PARTIAL), "cut")
GONE = ended(exchange(PARTIAL), "abandoned")
THOUGHT = usage(completion_tokens_details={"reasoning_tokens": 1})

# A rule, its outcome, and the cases that give it. A list is several exchanges in order, judged at the last.
EDGES = [
    # Bodies and chunks
    ("identity.created", PASS, said(created=10**9), said(created=10**10 - 1)),
    ("identity.created", FAIL, said(created=0), said(created=10**10), said(created=NOW * 1000)),
    ("choices.indexed", PASS, said(choices=[completion()["choices"][0] | {"index": at} for at in (1, 0)])),
    ("choices.indexed", SKIP, streamed("Hi")),
    ("body.schema", FAIL, exchange({}), replace(said(), response=Response(None, None, b"{}"))),
    ("body.schema", SKIP, exchange({}, status=302)),
    ("response.media-type", FAIL, refused(400, {"content-type": "text/plain"})),
    ("response.media-type", FAIL, exchange(completion(), headers={"content-type": "", "date": formatdate(NOW)})),
    ("response.media-type", SKIP, exchange(completion(), headers={"content-type": ""})),
    ("response.media-type", FAIL, replace(streamed(), response=replace(streamed().response, body=b"{}"))),
    ("chunks.one-id", FAIL, exchange(sse(OPENING, STOP | {"id": "other"}))),
    ("chunks.steady", FAIL, exchange(sse(OPENING, STOP | {"model": "other"}))),
    ("chunks.choice-index", FAIL, exchange(sse(OPENING, STOP | {"choices": [STOP["choices"][0] | {"index": 1}]}))),
    ("chunks.role", PASS, exchange(sse(chunk({}), OPENING, STOP))),
    ("chunks.not-cumulative", FAIL, streamed("a", "ab", "abcd"), streamed("Hello", " you!", "Hello you!")),
    ("chunks.not-cumulative", PASS, streamed("1", "12", "123"), streamed(*[" very"] * 4), streamed(" the", " there")),
    ("chunks.not-cumulative", PASS, streamed("Hello you!", "Hello you!"), streamed("Good", " day.", "Good day.")),
    ("chunks.not-cumulative", PASS, streamed("Oh", " the", " there"), streamed(" ", " the", " there")),
    # Streams
    ("stream.done", OPEN, exchange(PARTIAL + "data: [done]\n\n")),
    ("stream.done-closed", FAIL, exchange(stream("Hi").rstrip())),
    ("stream.done-closed", SKIP, ended(exchange(stream("Hi").rstrip()), "abandoned"), exchange(PARTIAL)),
    ("stream.closes", FAIL, ended(streamed("Hi"), "cut"), ended(streamed("Hi"), "timeout")),
    ("stream.closes", SKIP, streamed("Hi"), ended(exchange(PARTIAL))),
    ("stream.not-buffered", FAIL, probe(paced(2, 0.045), baseline=0.1, second=True)),
    ("stream.not-buffered", FAIL, probe(paced(1.45, 0), baseline=1, second=True)),
    ("stream.not-buffered", OPEN, probe(paced(2, 0.045), baseline=0.1)),
    ("stream.not-buffered", PASS, probe(paced(2, 0.055), baseline=0.1), probe(paced(0.1, 0.055), baseline=0.1)),
    ("stream.not-buffered", PASS, probe(paced(0.4, 0.04), baseline=0.1)),
    ("stream.not-buffered", OPEN, probe(paced(2, 0, count=7), baseline=0.1, second=True)),
    ("stream.not-buffered", OPEN, probe(paced(1.35, 0), baseline=1, second=True)),
    ("stream.pings", PASS, paced(11.9, 1), paced(20, 1, headers=19), probe(paced(20, 1, headers=19))),
    ("stream.pings", FAIL, paced(12, 1), probe(paced(12, 1, headers=12), kind="scripted")),
    ("stream.pings", SKIP, ended(streamed("Hi"))),
    ("stream.final-usage", PASS, exchange(sse(OPENING, chunk({"content": "Hi"}, "stop") | usage()))),
    # Usage and limits
    ("usage.not-zero", FAIL, said(**usage(prompt=0)), probe(said(**usage(prompt=0))), said(output=0)),
    ("usage.not-zero", PASS, said("", output=0), said(**usage(1, 1)), probe(said(**usage(prompt=0)), kind="invalid")),
    ("usage.details-within-totals", PASS, detailed(cached_tokens=0), detailed(cached_tokens=3), detailed(cost=9)),
    ("usage.details-within-totals", FAIL, detailed(cached_tokens=-1), detailed(cached_tokens=4)),
    ("limits.cap", PASS, said(output=4, ask={"max_tokens": 2, "n": 2}), streamed("a " * 8, max_tokens=2)),
    ("limits.cap", FAIL, said(output=5, ask={"max_tokens": 2, "n": 2}), streamed("a " * 9, max_tokens=2)),
    ("limits.cap", SKIP, said(), said(ask={"max_tokens": 1}, **THOUGHT)),
    ("limits.cap-with-reasoning", FAIL, said(ask={"max_tokens": 1}, **THOUGHT)),
    ("limits.cap-with-reasoning", SKIP, said(**THOUGHT)),
    ("limits.length-at-cap", OPEN, probe(said(ask={"max_tokens": 3}), "long-answer")),
    ("limits.length-at-cap", OPEN, probe(said(ask={"max_tokens": 2}), "long-answer")),
    ("limits.length-at-cap", FAIL, probe(said(ask={"max_tokens": 2}), "long-answer", second=True)),
    ("limits.length-at-cap", FAIL, probe(streamed("a b", max_tokens=2), "long-answer", second=True)),
    ("finish.is-last", FAIL, exchange(sse(OPENING, STOP, chunk({"reasoning": "Hm"})))),
    ("limits.stop", PASS, said("", ask={"stop": "e"}), said("Hi", "length", ask={"stop": "e"})),
    ("limits.stop", OPEN, said("", "length", ask={"stop": "e"})),
    ("limits.stop", SKIP, said()),
    ("limits.stop-cuts-cleanly", PASS, stopped("red"), stopped("red "), stopped("red green blue", stop="blue!")),
    ("limits.stop-cuts-cleanly", FAIL, stopped("red gr"), stopped("red  sky", "red green sky")),
    ("limits.stop-cuts-cleanly", FAIL, stopped("red green", stop="blue!")),
    ("limits.stop-cuts-cleanly", OPEN, stopped("red wine"), stopped("gr"), stopped("red", stop="blue!")),
    ("limits.stop-cuts-cleanly", OPEN, stopped("red  go", "red green go")),
    # Tools
    ("tools.complete", PASS, said(None, "tool_calls", message={"tool_calls": [CUSTOM]})),
    ("tools.arguments-once", FAIL, called("{}", "{}"), called("{", "{", "}", "}"), called("{", '{"a"', '{"a":1}')),
    ("tools.arguments-once", FAIL, called('{"a":', "1}", '{"a":1}'), called("{", '"a":', '"a":', "1}")),
    ("tools.arguments-once", FAIL, called("{", "}", "{", "}"), called("{", "}", json.dumps("{}"))),
    ("tools.arguments-once", FAIL, called("{", "{", '"a"', '"a"', ":1", ":1", "}", "}"), called(*"{{  }}")),
    ("tools.arguments-once", PASS, called('{"a":', '{"a":', "1}}"), called('{"a":', '"b', finish="length")),
    ("tools.arguments-once", PASS, called('{"a":["', '","', '","', finish="length"), called('{"a":', "1000", "1000")),
    ("tools.arguments-json", OPEN, called('{"a":', finish="length")),
    ("tools.arguments-json", FAIL, called('{"a":'), called("[]"), called(finish="stop")),
    ("tools.choice", OPEN, said("", "length", ask=FORCED), said("", "content_filter", ask=FORCED)),
    ("tools.choice", FAIL, called("{", finish="length", **FORCED), said(ask=FORCED)),
    ("tools.choice", SKIP, said(ask={"tool_choice": "required"})),
    ("tools.finish", FAIL, said(finish="tool_calls", ask=TOOLS), called("{}", finish="stop")),
    ("tools.finish", PASS, called("{}", finish="stop", tool_choice="required")),
    # Optional features
    ("features.n", SKIP, said(), said(ask={"n": 1})),
    ("tools.arguments-once", OPEN, called('{"a":[', '"x",', '"x",', finish="length")),
    ("reasoning.hidden", PASS, said(message={"trace_id": "abc"}), said(message={"stop_reason": "end_turn"})),
    ("metadata.echoed", FAIL, said(ask={"metadata": {"a": 1}}, metadata={"a": "true"})),
    ("errors.retry-after", FAIL, refused(429, {"retry-after": "soon GMT"})),
    ("features.response-format", FAIL, said("42", ask={"response_format": {"type": "json_object"}})),
    ("features.response-format", OPEN, said("", ask=JSON_MODE), said('{"a', "length", ask=JSON_MODE)),
    ("features.response-format", FAIL, said("{}", ask=JSON_MODE), said("Sure", "length", ask=JSON_MODE)),
    ("features.max-completion-tokens", PASS, said(output=4, ask={"max_completion_tokens": 2, "n": 2})),
    ("features.max-completion-tokens", PASS, streamed("a " * 5, max_completion_tokens=2)),
    ("features.max-completion-tokens", FAIL, streamed("a " * 6, max_completion_tokens=2)),
    ("features.developer-role", OPEN, probe(refused(400), prompt_without=3), probe(said(), prompt_without=0)),
    ("reasoning.none-spends-nothing", FAIL, said("", "length", ask=NO_EFFORT), said(ask=NO_EFFORT, **THOUGHT)),
    ("reasoning.none-spends-nothing", PASS, said("", "length", ask=NO_EFFORT | {"max_tokens": 7})),
    ("reasoning.none-spends-nothing", PASS, *(said("", "length", ask=NO_EFFORT | x) for x in (TOOLS, {"stop": "e"}))),
    ("metadata.echoed", FAIL, said(metadata={"a": "b"}), said(ask={"metadata": {"a": 1}}, metadata={"a": 1})),
    ("metadata.echoed", PASS, said(metadata={}), said(ask={"metadata": {"a": True}}, metadata={"a": "True"})),
    ("embeddings.one-per-input", PASS, embedded("a", [1.0]), embedded([7], [1.0]), embedded([7, 8], [1.0])),
    ("embeddings.one-per-input", PASS, embedded(["a", "a", "b"], [1.0], [1.0], [1.0])),
    ("embeddings.one-per-input", FAIL, embedded(["a", "b"], [1.0], [1.0, 2.0]), embedded("a", [])),
    # Errors
    ("errors.envelope", PASS, refused(code=None), refused(extra=1)),
    ("errors.envelope", FAIL, refused(code=429), refused(message=None), refused(type=1)),
    ("errors.event-envelope", FAIL, exchange(sse({"error": {"message": "No."}}))),
    ("errors.event-envelope", FAIL, exchange(sse({"error": {"message": "No.", "type": "error", "code": 500}}))),
    ("errors.retry-after", PASS, *(refused(429, {"retry-after": x}) for x in ("0", "1.5", formatdate(usegmt=True)))),
    ("errors.retry-after", FAIL, *(refused(429, {"retry-after": x}) for x in ("-1", "5s", str(NOW)))),
    ("errors.daily-reset", PASS, daily("2027-01-16T09:00:00+09:00"), daily("2027-01-16T00:00:00Z")),
    ("errors.daily-reset", FAIL, daily("2027-01-16T09:00:00Z")),
    ("errors.daily-reset", SKIP, refused(code="model_quota_exceeded"), refused(resets_at="2027-01-16T09:00:00Z")),
    ("errors.efforts-listed", OPEN, probe(refused(400), "effort made-up", "invalid")),
    ("errors.efforts-listed", SKIP, probe(refused(400)), probe(said(), "effort made-up", "invalid")),
    ("errors.no-repeated-failure", FAIL, probe(refused(500), confirming=True), probe(CUT, confirming=True)),
    ("errors.no-repeated-failure", OPEN, probe(CUT), probe(refused(), confirming=True), probe(LATE, confirming=True)),
    ("errors.no-repeated-failure", PASS, probe(said(), confirming=True)),
    ("errors.no-5xx-on-bad-input", OPEN, *(probe(refused(x), "x", "invalid", x != 500) for x in (408, 429, 500))),
    ("concurrency.works-after-abandon", OPEN, probe(refused(503), "after-abandon")),
    ("concurrency.works-after-abandon", PASS, probe(said(), "after-abandon", confirming=True)),
    ("accepts.valid-requests", OPEN, probe(refused(429)), probe(refused(503))),
    # Quota
    ("quota.headers-sane", PASS, rated(0), rated(10), rated(reset=0), pooled(0, 100), pooled(100, 0)),
    ("quota.headers-sane", FAIL, rated(-1), rated(11), rated(reset=-1), rated(reset=NOW), pooled(10, 80)),
    ("wellspring.figures", PASS, receipt(100, 0), receipt(100.5, 0), receipt(33.3, 66.6), receipt(33.4, 66.7)),
    ("wellspring.figures", FAIL, receipt(33.3, 66.5), receipt(33.4, 66.8), receipt(50, 0), receipt(101, -1)),
    ("wellspring.figures", PASS, receipt(rpm=0), receipt(rpm=10), receipt(request_pct=0.29), receipt(request_pct=0.07)),
    ("wellspring.figures", FAIL, receipt(rpm=-1), receipt(rpm=11), receipt(request_pct=0.125), receipt(request_pct=-1)),
    ("wellspring.resets-agree", PASS, receipt(seconds=0), receipt(resets_at=None), receipt(skew=300)),
    ("wellspring.resets-agree", PASS, ended(receipt(skew=-15)), ended(receipt(skew=16))),
    ("wellspring.resets-agree", PASS, ended(receipt(skew=916, headers={"date": formatdate(NOW + 900)}))),
    ("wellspring.resets-agree", FAIL, ended(receipt(skew=-16)), ended(receipt(skew=17)), receipt(skew=9 * 3600)),
    ("wellspring.resets-agree", FAIL, receipt(seconds=-1), receipt(seconds=NOW, resets_at=None)),
    ("wellspring.beside-usage", FAIL, said(message={"wellspring": {}})),
    ("quota.headers-match-receipt", PASS, rounded("12", 12.34), rounded("12.3", 12.34), rounded("12.35", 12.34)),
    ("quota.headers-match-receipt", FAIL, rounded("11", 12.34), rounded("12.2", 12.34), rounded("12.36", 12.34)),
    # Comparisons
    ("quota.use-never-falls", FAIL, spent(10, 9.98), spent(10, 5, later=3700)),
    ("quota.use-never-falls", PASS, spent(10, 9.99), spent(10, 5, gap=1)),
    ("quota.use-never-falls", PASS, spent(10, 0, later=18000), spent(10, 0, seconds=6)),
    ("quota.use-never-falls", SKIP, [ended(exchange(completion(), headers={"x-session-reset": "60"}))] * 2),
    ("wellspring.present", FAIL, unmetered(3, 3), unmetered(3, 0, *[exchange(sse(STOP | {"wellspring": {}}))] * 3)),
    ("wellspring.present", SKIP, unmetered(3, 2)),
    ("wellspring.present", PASS, unmetered(5, 2, receipt())),
    ("request-id.unique", FAIL, [exchange(completion(), headers={"x-request-id": "a"})] * 2),
    ("twins.no-text-lost", FAIL, twins("a b c d", "a d"), twins("a b c d", "b c d"), twins("a b", "", counted=0)),
    ("twins.no-text-lost", FAIL, twins("a b c d", "a b c", "length", counted=0)),
    ("twins.no-text-lost", OPEN, twins("a b c d", "a x d"), twins("a b c d", "a b", counted=2)),
    ("twins.no-text-lost", OPEN, twins("a b c d", "a b", counted=0), twins("a b c", "a c", output=3, counted=3)),
    # Relaying
    ("tools.id-form", PASS, with_call_id("x" * 64)),
    ("tools.id-form", FAIL, with_call_id("x" * 65)),
    ("tools.ids-fresh", PASS, [with_call_id("call_a"), with_call_id("call_b", id="another")]),
    ("tools.ids-fresh", FAIL, [with_call_id("call_a"), with_call_id("call_a", id="another")]),
    ("tools.cut-reports-cap", FAIL, called('{"a": "b', max_tokens=5, output=5), probe(called('{"a'), "tools cut")),
    ("tools.cut-reports-cap", PASS, called('{"a', finish="length", max_tokens=5, output=5)),
    ("tools.cut-reports-cap", PASS, called("{}", max_tokens=5, output=5), called(max_tokens=5, output=5)),
    ("tools.cut-reports-cap", SKIP, called('{"a": "b', max_tokens=9, output=5)),
    ("tools.arguments-fit", FAIL, typed('{"count": "2"}'), typed('{"zip": 12345}'), typed('{"floors": "[3]"}')),
    ("tools.arguments-fit", PASS, typed('{"count": 2, "zip": "12345"}'), typed('{"count": "two"}'), typed("{}")),
    ("limits.cap", FAIL, said(output=6, ask={"max_completion_tokens": 5})),
    ("limits.cap", PASS, said(output=6, ask={"max_completion_tokens": 5, "max_tokens": 6})),
    ("limits.cap", SKIP, probe(said(output=6, ask={"max_completion_tokens": 5}), "max_completion_tokens", "optional")),
    ("limits.stop-spares-reasoning", FAIL, stopped_while_reasoning("", "Okay, l")),
    ("limits.stop-spares-reasoning", PASS, stopped_while_reasoning("391", "Hm"), stopped_while_reasoning("", "Let")),
    ("twins.no-text-lost", FAIL, twins("one\ntwo", "onetwo"), twins("one\n\n two", "one two")),
    ("twins.no-text-lost", PASS, twins("one\n\n two", "one two", counted=0), twins("one two\n", "one two")),
    ("embeddings.encoding", PASS, embedded("a", "AACAPw==", encoding_format="base64")),
    ("embeddings.encoding", PASS, embedded("a", [1.0], encoding_format="base64")),
    ("embeddings.encoding", FAIL, embedded("a", "AACAPw=="), embedded("a", "AACAPw==", encoding_format="float")),
    ("embeddings.encoding", FAIL, *(embedded("a", text, encoding_format="base64") for text in ("not base64!", "AACA"))),
    ("embeddings.dimensions", PASS, embedded("a", [1, 2], dimensions=2)),
    ("embeddings.dimensions", FAIL, embedded("a", [1, 2, 3], dimensions=2)),
    ("usage.counts-every-choice", FAIL, two_choices("length", output=4)),
    ("usage.counts-every-choice", PASS, two_choices("length", output=8)),
    ("usage.counts-every-choice", SKIP, two_choices("stop", output=4)),
    ("usage.only-when-asked", PASS, streamed("Hi", output=2)),
    ("usage.only-when-asked", SKIP, with_usage_chunks(2, include_usage=True)),
    ("usage.only-when-asked", FAIL, with_usage_chunks(2)),
    ("usage.once", FAIL, with_usage_chunks(1, 2, include_usage=True)),
    ("usage.once", SKIP, with_usage_chunks(1, 2, include_usage=True, continuous_usage_stats=True)),
    ("errors.envelope", OPEN, probe(exchange("Internal Server Error", status=500), kind="invalid")),
    ("errors.envelope", FAIL, probe(exchange("Internal Server Error", status=500))),
]


@cache
def examiner(profile):
    return Examiner(load_contracts(profile))


def outcome(rule, case):
    """The outcome under the first profile that has the rule."""
    judge = next(judge for judge in map(examiner, ("openai", "square1", "subq")) if rule in judge.contracts.own.rules)
    history = History()
    for seen in case if isinstance(case, list) else [case]:
        reply, outcomes = judge.examine(seen)
        judge.rulebooks["chat"].apply([history.add(judge.note(reply, outcomes).trace), history.totals], outcomes)
        assert not outcomes.crashed
    if rule in outcomes.undecided:
        reason = outcomes.undecided[rule]
        return reason if reason.startswith("blocked") else OPEN
    return FAIL if rule in outcomes.failed else PASS if rule in outcomes.passed else SKIP


@pytest.mark.parametrize(
    ("rule", "due", "cases"), [pytest.param(rule, due, cases, id=f"{rule} {due}") for rule, due, *cases in EDGES]
)
def test_a_rule_draws_its_line(rule, due, cases):
    assert [outcome(rule, case) for case in cases] == [due] * len(cases)
