"""`pytest --wireproof-watch` on a project's own tests, which know nothing of wireproof."""

import json
from pathlib import Path

import pytest

import samples
from conftest import KEY, everything_written, evidence, failing_in, in_thread, python, read_report, wireproof
from wireproof.contract import load_contracts
from wireproof.engine import embedded

WATCH = ("--wireproof-watch", "--wireproof-profile", "openai", "--wireproof-out", "out")
SDK_TESTS = """
import asyncio, os, anthropic, httpx, openai, pytest

URL, KEY = os.environ["URL"], os.environ["WIREPROOF_API_KEY"]
ASK = {"model": "reference-chat", "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 20}
client = openai.OpenAI(base_url=URL + "/v1", api_key=KEY)

def test_plain():
    assert client.chat.completions.create(**ASK).choices

def test_streamed():
    assert list(client.chat.completions.create(**ASK, stream=True))

def test_async_streamed():
    async def read():
        async with openai.AsyncOpenAI(base_url=URL + "/v1", api_key=KEY) as own:
            return [chunk async for chunk in await own.chat.completions.create(**ASK, stream=True)]
    assert asyncio.run(read())

def test_responses():
    assert client.responses.create(model="reference-chat", input="Hi").output_text

def test_messages():
    with anthropic.Anthropic(base_url=URL, api_key=KEY).messages.stream(**ASK) as stream:
        assert stream.get_final_text()

def test_first_chunk_only():
    with client.chat.completions.create(**ASK, stream=True) as stream:
        assert next(stream)

def test_other_traffic():
    assert httpx.get(URL + "/health").status_code

@pytest.mark.wireproof_excuse("it is broken on purpose")
def test_excused():
    assert list(client.chat.completions.create(**ASK, stream=True))
"""
MOCKED_TESTS = """
import json, httpx, pytest, respx, vcr

URL = "https://gateway.example/v1/chat/completions"
ASK = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
SOUND, BROKEN, FRAMES = json.load(open("bodies.json"))

@pytest.mark.parametrize("body", [SOUND, BROKEN], ids=["sound", "broken"])
@respx.mock
def test_respx(body):
    respx.post(URL).respond(json=body)
    assert httpx.post(URL, json=ASK).json()["choices"]

def test_vcr():
    with vcr.use_cassette("broken.json", serializer="json", record_mode="none"):
        assert httpx.post(URL, json=ASK).json()["choices"]

def test_a_stream_is_not_held_up():
    written = []
    def frames():
        for frame in FRAMES:
            written.append(frame)
            yield frame.encode()
    answer = lambda request: httpx.Response(200, headers={"content-type": "text/event-stream"}, content=frames())
    client = httpx.Client(transport=httpx.MockTransport(answer))
    with client.stream("POST", URL, json=ASK | {"stream": True}) as response:
        for count, _ in enumerate(response.iter_raw(), 1):
            assert len(written) == count
"""
ONE_CALL = f"""
import httpx

def test_one_call():
    transport = httpx.MockTransport(lambda request: httpx.Response(200, json={samples.completion("Hi")}))
    httpx.Client(transport=transport).post("{samples.URL}", json={samples.ASK})
"""


def run_pytest(*arguments, **how):
    return python("-m", "pytest", "-q", "-rf", "-p", "no:cacheprovider", *arguments, **how)


def failed_tests(done):
    return {line.split()[1].partition("::")[2] for line in done.text.splitlines() if line.startswith("FAILED")}


@pytest.mark.parametrize("workers", [(), ("-n", "2")], ids=["one process", "xdist"])
async def test_a_broken_must_fails_the_test_that_made_the_call(workers):
    Path("test_app.py").write_text(SDK_TESTS)
    async with embedded.reference(load_contracts("openai"), ["no-done"]) as url:
        done = await in_thread(run_pytest, *WATCH, *workers, env={"URL": url})
    assert done.returncode == 1
    assert failed_tests(done) == {"test_streamed", "test_async_streamed"}
    assert failing_in() == {"stream.done"}
    assert {rule["protocol"] for rule in read_report()["rules"]} == {"chat", "responses", "messages"}
    assert len({line["caller"] for line in evidence()}) == 6
    assert KEY not in everything_written() + done.text
    assert wireproof("verify", "out").returncode == 0


def test_calls_that_a_mock_or_a_cassette_answers_are_judged():
    sound = samples.completion()
    broken = samples.completion(usage=samples.USAGE | {"total_tokens": 99})
    frames = [f"{frame}\n\n" for frame in samples.stream("a", "b").split("\n\n")[:-1]]
    Path("bodies.json").write_text(json.dumps([sound, broken, frames]))
    interaction = {
        "request": {"method": "POST", "uri": samples.URL, "headers": {}, "body": ""},
        "response": {"status": {"code": 200, "message": "OK"}, "headers": {}, "body": {"string": json.dumps(broken)}},
    }
    Path("broken.json").write_text(json.dumps({"version": 1, "interactions": [interaction]}))
    Path("test_app.py").write_text(MOCKED_TESTS)
    done = run_pytest(*WATCH)
    assert failed_tests(done) == {"test_respx[broken]", "test_vcr"}
    assert "usage.total-is-sum" in done.text
    assert read_report()["exchanges"] == 4


def test_a_run_that_made_no_call_is_not_green():
    Path("test_app.py").write_text("def test_nothing(): assert True")
    assert run_pytest(*WATCH).returncode == 3


def test_an_option_that_does_nothing_warns():
    Path("test_app.py").write_text("def test_nothing(): assert True")
    done = run_pytest("--wireproof-profile", "openai")
    assert done.returncode == 0
    assert "no effect in this run: --wireproof-profile" in done.text
    assert not Path("reports").exists()


def test_the_one_option_is_enough():
    Path("test_app.py").write_text(ONE_CALL)
    assert run_pytest("--wireproof-watch").returncode == 0
    assert read_report("reports/latest")["exchanges"] == 1


def test_a_required_client_that_was_not_tested_is_not_green():
    Path("test_app.py").write_text(ONE_CALL)
    assert run_pytest(*WATCH, "--wireproof-client", "codex").returncode == 3


def test_a_run_of_excused_tests_passes_and_says_why():
    Path("test_app.py").write_text(ONE_CALL + "import pytest\npytestmark = pytest.mark.wireproof_excuse('broken')")
    done = run_pytest(*WATCH)
    assert done.returncode == 0
    assert "pytest does not fail on the incomplete report" in done.text
