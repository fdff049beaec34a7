"""No secret reaches a file or the terminal, and a leak is reported all the same."""

import base64
import json
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import samples
from conftest import KEY, demo, everything_written, failing, failing_in, in_thread, python, run_against, wireproof
from wireproof import Reply, judge
from wireproof.contract import load_contracts
from wireproof.redaction import Redactor
from wireproof.reference.gateway import Reference
from wireproof.reference.turn import Refusal
from wireproof.serving import serve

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
            turn.refusal = Refusal(400, "invalid_request", f"{request.headers} {request.url} {OTHERS}")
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
    assert (done.returncode, "auth.key-not-echoed" in failing_in()) == (1, True)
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
    assert (Reply(clean).text, [leak.secret for leak in clean.leaks]) == ("é [redacted]!", ["key"])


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
    assert (done.returncode, failing_in()) == (1, {"auth.key-not-echoed"})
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
    assert ("is not set" in report.incomplete[0], SECRET in everything_written()) == (True, False)


def test_an_echo_of_a_refused_key_is_no_leak():
    body = {"error": {"message": f"Wrong key: {SECRET}", "type": "invalid_request_error"}}
    assert judge(samples.exchange(body, status=401, sent_headers={"authorization": f"Bearer {SECRET}"})).ok


@pytest.mark.parametrize("key", ["assistant", "completion", "api_key"])
async def test_an_everyday_word_as_key_raises_no_alarm(key):
    report = await run_against(Reference(load_contracts("square1"), keys=(key,)), key=key, level="quick")
    assert (report.verdict, failing(report)) == ("conformant", set())


def test_a_short_word_as_key_corrupts_no_evidence():
    sound = samples.exchange(samples.completion("a test"), sent_headers={"authorization": "Bearer test"})
    clean = Redactor({"test": "key"}).scrub(sound)
    assert (clean.response, clean.request.headers) == (sound.response, {"authorization": "Bearer [redacted]"})


def test_a_plain_word_under_the_name_key_corrupts_no_evidence():
    sound = samples.exchange(samples.completion(), ask=samples.ASK | {"metadata": {"key": "assistant"}})
    assert Redactor().scrub(sound).response == sound.response


def test_a_cookie_that_holds_a_timestamp_corrupts_no_evidence():
    sound = samples.exchange(samples.completion(), headers={"set-cookie": f"seen={samples.HEAD['created']}; Path=/"})
    assert Redactor().scrub(sound).response.body == sound.response.body


def test_a_key_goes_over_plain_http_only_to_loopback():
    done = wireproof("run", "--base-url", "http://gateway.invalid", "--profile", "openai")
    assert (done.returncode, "--allow-insecure-http" in done.text, Path("reports").exists()) == (2, True, False)
