"""No secret reaches a file or the terminal, and a leak is reported all the same."""

import base64
import json
import re
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import answers
import samples
from conftest import KEY, demo, everything_written, failing, failing_in, in_thread, python, run_against, wireproof
from test_recordings import judged, written
from wireproof import Reply, judge
from wireproof.contract import load_contracts
from wireproof.engine.verify import verify
from wireproof.protocols import PROTOCOLS
from wireproof.redaction import Redactor
from wireproof.reference.gateway import Reference
from wireproof.reference.turn import ErrorReply
from wireproof.serving import Outgoing, play, serve

SECRET = "tok/en+4f9a7c21d0e8b6"
OTHERS = ["header-secret-91f3", "url-password-77ab", "query-secret-5c2e", "cookie-secret-3d4f"]


def escaped(text):
    return "".join(f"\\u{ord(char):04X}" for char in text)


def echoing_gateway():
    gateway = Reference(load_contracts("square1"))

    async def handler(request):
        turn = gateway.admit(request)
        turn.headers["set-cookie"] = f"session={OTHERS[3]}; Path=/"
        if "top_p" in turn.fields:
            turn.refusal = ErrorReply(400, "invalid_request", f"{request.headers} {request.url} {OTHERS}")
        return gateway.respond(turn)

    return serve(handler)


@pytest.mark.parametrize("front_end", ["command", "pytest"])
async def test_no_secret_is_written_or_shown(front_end):
    Path("wireproof.toml").write_text(f'profile = "square1"\nout = "out"\nheaders = {{ X-Tenant = "{OTHERS[0]}" }}')
    async with echoing_gateway() as url:
        env = {"WIREPROOF_BASE_URL": url.replace("//", f"//user:{OTHERS[1]}@") + f"/v1?api_key={OTHERS[2]}"}
        suite = ["pytest", "--pyargs", "wireproof.suite", "--showlocals", "--log-level=DEBUG", "--junitxml=out/j.xml"]
        arguments = suite if front_end == "pytest" else ["wireproof", "run"]
        done = await in_thread(python, "-m", *arguments, "--alluredir", "out/allure", env=env)
    assert done.returncode == 1
    assert "auth.key-not-echoed" in failing_in()
    assert [secret for secret in [KEY, *OTHERS] if secret in done.text + everything_written()] == []


async def test_a_key_split_across_frames_is_hidden_and_reported_in_replay_too():
    assert failing(await demo("key-in-pieces")) == {"auth.key-not-echoed"}
    assert KEY[5:10] not in everything_written().replace("sq-arca-", "")
    assert wireproof("replay", "out", "--profile", "square1", "--out", "again").returncode == 1
    assert failing_in("again") == {"auth.key-not-echoed"}


@given(st.lists(st.integers(0, len(SECRET)), max_size=6))
def test_any_split_is_redacted(cuts):
    edges = [0, *sorted(cuts), len(SECRET)]
    pieces = [SECRET[start:end] for start, end in pairwise(edges)]
    clean = Redactor({SECRET: "key"}).scrub(samples.exchange(samples.stream("é ", *pieces, "!")))
    assert Reply(clean).text == "é [redacted]!"
    assert [leak.secret for leak in clean.leaks] == ["key"]


@pytest.mark.parametrize(
    "body",
    [
        samples.completion(SECRET),
        json.dumps(samples.completion("@")).replace("@", escaped(SECRET)),
        json.dumps(samples.completion(SECRET)).replace("/", "\\/"),
        samples.stream(SECRET[:7], SECRET[7:]),
    ],
)
def test_a_key_in_an_imported_recording_is_hidden_and_reported(body):
    sent = {"Authorization": f"Bearer {SECRET}", "Cookie": f"a={OTHERS[3]}", "X-Tenant": OTHERS[0]}
    Path("log.jsonl").write_text(
        samples.jsonl(samples.line(body, sent_headers=sent, url=f"{samples.URL}?key={OTHERS[2]}"))
    )
    done = wireproof("replay", "log.jsonl", "--profile", "openai", "--out", "out")
    assert done.returncode == 1
    assert failing_in() == {"auth.key-not-echoed"}
    written = done.text + everything_written()
    assert [part for part in [SECRET[7:], escaped(SECRET)[-30:], *OTHERS] if part in written] == []


@pytest.mark.parametrize(
    "how",
    [
        {"url": f"{samples.URL}?api-version=1&code={OTHERS[0]}"},
        {"sent_headers": {"authorization": "Basic " + base64.b64encode(f"user:{OTHERS[0]}".encode()).decode()}},
        {"ask": samples.ASK | {"api_key": OTHERS[0]}},
        {"ask": samples.ASK | {"data_sources": [{"authentication": {"key": OTHERS[0]}}]}},
    ],
)
def test_other_credentials_in_a_recording_are_hidden_where_sent_and_echoed(how):
    assert OTHERS[0] not in repr(Redactor().scrub(samples.exchange(samples.completion(OTHERS[0]), **how)))


def test_any_unknown_url_parameter_is_hidden():
    clean = Redactor().scrub(samples.exchange({}, url=f"{samples.URL}?api-version=1&t={SECRET}#at={SECRET}"))
    assert clean.request.url == f"{samples.URL}?api-version=1&t=redacted#at=redacted"


@pytest.mark.parametrize("field", ["content", "refusal"])
def test_a_key_split_between_another_choices_frames_is_found(field):
    pieces = [(0, SECRET[:7]), (1, "other"), (0, SECRET[7:])]
    chunks = [samples.chunk({}) | {"choices": [{"index": index, "delta": {field: text}}]} for index, text in pieces]
    result = judge(samples.exchange(samples.sse(*chunks), sent_headers={"authorization": f"Bearer {SECRET}"}))
    assert "auth.key-not-echoed" in [found.rule for found in result.failures]


async def test_a_key_given_as_the_name_of_its_variable_is_not_shown():
    report = await run_against(Reference(load_contracts("square1")), key=None, key_env=SECRET)
    assert "is not set" in report.incomplete[0]
    assert SECRET not in everything_written()


def test_an_echo_of_a_refused_key_is_no_leak():
    body = {"error": {"message": f"Wrong key: {SECRET}", "type": "invalid_request_error"}}
    assert judge(samples.exchange(body, status=401, sent_headers={"authorization": f"Bearer {SECRET}"})).ok


@pytest.mark.parametrize("key", ["assistant", "completion", "api_key"])
async def test_an_everyday_word_as_key_raises_no_alarm(key):
    report = await run_against(Reference(load_contracts("square1"), keys=(key,)), key=key, level="quick")
    assert report.verdict == "conformant"
    assert failing(report) == set()


def test_a_short_word_as_key_corrupts_no_evidence():
    sound = samples.exchange(samples.completion("a test"), sent_headers={"authorization": "Bearer test"})
    clean = Redactor({"test": "key"}).scrub(sound)
    assert clean.response == sound.response
    assert clean.request.headers == {"authorization": "Bearer [redacted]"}


def test_a_plain_word_under_the_name_key_corrupts_no_evidence():
    sound = samples.exchange(samples.completion(), ask=samples.ASK | {"metadata": {"key": "assistant"}})
    assert Redactor().scrub(sound).response == sound.response


def test_a_cookie_that_holds_a_timestamp_corrupts_no_evidence():
    sound = samples.exchange(samples.completion(), headers={"set-cookie": f"seen={samples.HEAD['created']}; Path=/"})
    assert Redactor().scrub(sound).response.body == sound.response.body


def test_a_key_goes_over_plain_http_only_to_loopback():
    done = wireproof("run", "--base-url", "http://gateway.invalid", "--profile", "openai")
    assert done.returncode == 2
    assert "--allow-insecure-http" in done.text
    assert not Path("reports").exists()


def refusal(message, **how):
    """It breaks the error envelope, so a report quotes it."""
    return samples.line({"detail": message}, 500, **how)


@pytest.mark.parametrize(
    "carrier",
    [
        samples.jsonl(samples.line(samples.completion(), sent_headers={"x-api-key": SECRET})),
        samples.jsonl(samples.line({}, url="https://other.example/", sent_headers={"authorization": SECRET})),
        samples.jsonl(samples.line(samples.completion(), sent_headers={"x-config": json.dumps({"apiKey": SECRET})})),
        samples.jsonl(samples.line({}, ask=samples.ASK | {"extra_headers": {"Authorization": f"Bearer {SECRET}"}})),
        samples.jsonl(samples.line({}, ask=samples.ASK | {"config": json.dumps({"api_key": SECRET})})),
        samples.jsonl(samples.line({}, sent_headers={"authorization": f"Bearer {SECRET}"}))[:-20],
    ],
    ids=["header", "other traffic", "JSON header", "body", "JSON in the body", "damaged line"],
)
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_key_of_a_later_file_is_hidden(carrier, jobs):
    judged(written("a.jsonl", samples.jsonl(refusal(f"held by {SECRET}"))), written("b.jsonl", carrier), jobs=jobs)
    assert "held by [redacted]" in everything_written()
    assert SECRET[7:] not in everything_written()


def test_the_exported_key_is_hidden_and_the_replay_verifies_without_it(monkeypatch):
    monkeypatch.setenv("WIREPROOF_API_KEY", SECRET)
    judged(written("log.jsonl", samples.jsonl(refusal(f"bad key {SECRET}"))))
    monkeypatch.delenv("WIREPROOF_API_KEY")
    assert SECRET[7:] not in everything_written()
    assert verify(Path("out")).mismatches == []


def test_judge_hides_the_exported_key(monkeypatch):
    monkeypatch.setenv("WIREPROOF_API_KEY", OTHERS[2])
    [failure] = judge(samples.exchange({"detail": f"bad key {OTHERS[2]}"}, status=500)).failures
    assert failure.actual == '{"detail":"bad key [redacted]"}'


def test_a_key_that_a_preview_cut_short_is_hidden():
    assert Redactor({SECRET: None}).text(f"bad key={SECRET[:12]}…") == "bad key=[redacted]…"


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_key_split_across_frames_is_found_on_every_protocol(protocol):
    body = answers.text_deltas(protocol, "a ", SECRET[:7], SECRET[7:], "!")
    how = {"url": answers.url(protocol), "ask": answers.request(protocol), "sent_headers": {"x-api-key": SECRET}}
    exchange = samples.exchange(body, **how)
    assert "auth.key-not-echoed" in [found.rule for found in judge(exchange).failures]
    clean = Redactor().scrub(exchange)
    assert Reply(clean).text == "a [redacted]!"
    assert clean.response.body.count(b"\r\nevent: ") == body.count("\r\nevent: ")


@pytest.mark.parametrize(
    "text",
    [
        "xai-grok-4-1-fast-non-reasoning",
        "hf_Meta-Llama-3-8B-Instruct-GGUF",
        "gAAAAABo7-sk-Qz81kQ02mmTz7Zx81kQ02mmTz7Zx81-hf_kQ02mmTz7Zx81kQ02mmTz7Zx81==",
        "EqQBCkYIBRgCKkDx81kQ02mm/AIzaZx81kQ02mmTz7Zx81kQ02mmTz7Zx81k+02mm",
    ],
)
def test_names_and_signatures_are_not_taken_for_keys(text):
    for body in (samples.completion(text), samples.stream(text, text[:20], text[20:])):
        sound = samples.exchange(body)
        assert Redactor().scrub(sound).response == sound.response


def test_unknown_keys_are_hidden_and_stay_distinct():
    first, second = "sk-proj-Zx81kQ02mmTz7Zx81kQ02mm", "xai-Zx81kQ02mmTz7Zx81kQ02mm"
    masked = Redactor().text(f"{first},{second},{first}").split(",")
    assert "Zx81" not in str(masked)
    assert masked[0] == masked[2]
    assert masked[0] != masked[1]


def test_a_header_that_names_the_model_hides_nothing():
    sound = samples.exchange(samples.completion(model="llama-3-8b"), ask=samples.ASK | {"model": "llama-3-8b"})
    assert Redactor({"llama-3-8b": None}).scrub(sound).response == sound.response


@pytest.mark.parametrize(
    ("key", "message", "outcome"),
    [
        ("tulip", "got Bearer tulip", "fail"),
        ("tulip", "API key: tulip", "fail"),
        ("tulip", "tulip is busy", "inconclusive"),
        ("tulip", "tulips", "pass"),
        ("abc12", "abc12 is busy", "fail"),
    ],
)
def test_an_echo_of_a_short_key_never_passes(key, message, outcome):
    sent = {"authorization": f"Bearer {key}"}
    lines = samples.line(samples.completion(), sent_headers=sent), refusal(message, sent_headers=sent)
    report = judged(written("log.jsonl", samples.jsonl(*lines)))
    assert {rule.id: rule.outcome for rule in report.rules}["auth.key-not-echoed"] == outcome
    assert not re.search(rf"\b{key}\b", everything_written())


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_report_shows_no_prompt(protocol):
    private = "My diagnosis is private."
    ask = answers.request(protocol, private, stops=("END",)) | {"metadata": {"patient": "Ada Quill"}}
    broken = answers.PLAIN[protocol] | {"id": 7, "instructions": private, "metadata": ask["metadata"]}
    report = judged(written("log.jsonl", samples.jsonl(answers.line(protocol, broken, ask))))
    assert "[24 characters withheld]" in report.exhibits[0].request
    assert '"model": "m"' in report.exhibits[0].request
    assert "diagnosis" not in everything_written()
    assert "Quill" not in everything_written()


async def test_a_model_named_like_a_key_is_requested_by_its_name():
    name, asked = "xai-grok-4-1-fast-non-reasoning", set()

    async def gateway(request):
        listing = {"object": "list", "data": [{"id": name, "object": "model", "created": 1, "owned_by": "x"}]}
        asked.update(re.findall(rb'"model": ?"([^"]*)"', request.body or b""))
        body = listing if request.method == "GET" else samples.completion(model=name)
        return Outgoing(200, {"content-type": "application/json"}, play([json.dumps(body).encode()]))

    await run_against(gateway, profile="openai", level="quick")
    assert name.encode() in asked
    assert not any(b"redacted" in model for model in asked)
