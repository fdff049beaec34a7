"""Playback answers what was recorded, and nothing else."""

import json
from pathlib import Path

import anthropic
import openai
import pytest
import zstandard

import answers
import samples
from conftest import FIXTURES, in_thread
from wireproof import Request
from wireproof.engine.playback import Playback
from wireproof.protocols import PROTOCOLS
from wireproof.serving import serve

CHAT = "/v1/chat/completions"


def playback(*lines, loose=False):
    Path("log.jsonl").write_text(samples.jsonl(*lines))
    return Playback(["log.jsonl"], loose=loose)


async def answer(server, path, body=None, headers=None):
    """The status and the text of the response."""
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    outgoing = await server(Request("GET" if body is None else "POST", path, headers or {}, data))
    return outgoing.status, b"".join([part async for part in outgoing.body]).decode()


def capital(country, city):
    return samples.line(samples.completion(city), ask=answers.request("chat", f"What is the capital of {country}?"))


async def test_each_request_gets_its_own_recording_whatever_the_order_of_its_fields():
    server = playback(capital("France", "Paris"), capital("Japan", "Tokyo"))
    ask = {"max_tokens": 16, "messages": [{"content": "What is the capital of Japan?", "role": "user"}], "model": "m"}
    assert "Tokyo" in (await answer(server, CHAT, ask))[1]


async def test_an_unrecorded_request_is_refused_with_the_nearest_recording():
    server = playback(samples.line(samples.completion()), capital("France", "Paris"))
    status, text = await answer(server, CHAT, answers.request("chat", "What is the capital of Peru?"))
    assert status == 404
    assert json.loads(text)["error"]["message"] == (
        "wireproof: this request was not recorded. The nearest recording, log.jsonl:2, differs in "
        '/messages/0/parts/0/text: recorded "What is the capital of France?", sent "What is the capital of Peru?". '
        "Record this request, or serve with --loose."
    )


async def test_loose_playback_gives_the_next_recording_for_the_endpoint():
    server = playback(capital("France", "Paris"), loose=True)
    assert "Paris" in (await answer(server, CHAT, samples.ASK))[1]
    assert (await answer(server, "/v1/models"))[0] == 404


def said(*parts):
    return {"messages": [{"role": "user", "content": list(parts)}]}


HI = {"type": "text", "text": "Hi"}


@pytest.mark.parametrize(
    ("protocol", "change"),
    [
        ("chat", said(HI)),
        ("chat", {"stream": False, "n": 1, "temperature": None, "user": "someone", "metadata": {"run": "7"}}),
        ("chat", {"max_tokens": None, "max_completion_tokens": 16}),
        ("responses", {"input": "Hi"}),
        ("responses", {"input": [{"role": "user", "content": [{"type": "input_text", "text": "Hi"}]}]}),
        ("messages", said(HI | {"cache_control": {"type": "ephemeral"}})),
    ],
)
async def test_another_spelling_of_a_request_is_answered(protocol, change):
    server = playback(*map(answers.line, PROTOCOLS))
    status, text = await answer(server, PROTOCOLS[protocol].path, answers.request(protocol) | change)
    assert status == 200
    assert json.loads(text) == answers.PLAIN[protocol]


@pytest.mark.parametrize(
    ("protocol", "change"),
    [
        ("chat", {"model": "other"}),
        ("chat", {"stream": True}),
        ("chat", {"seed": 1}),
        ("chat", {"logprobs": True}),
        ("chat", said(HI, {"type": "file", "file": {"file_id": "file-1"}})),
        ("responses", {"previous_response_id": "resp_0"}),
        ("responses", {"tools": [{"type": "web_search"}]}),
        ("messages", {"system": "Be brief."}),
        ("messages", {"top_k": 16}),
    ],
)
async def test_a_request_that_means_something_else_is_refused(protocol, change):
    server = playback(*map(answers.line, PROTOCOLS))
    status, _ = await answer(server, PROTOCOLS[protocol].path, answers.request(protocol) | change)
    assert status == 404


async def test_a_compressed_request_is_answered():
    packed = zstandard.compress(json.dumps(answers.request("responses")).encode())
    status, _ = await answer(playback(answers.line("responses")), "/responses", packed, {"content-encoding": "zstd"})
    assert status == 200


async def test_the_official_sdks_read_answers_and_refusals():
    async with serve(playback(*map(answers.line, PROTOCOLS))) as url:
        responses = openai.OpenAI(base_url=f"{url}/v1", api_key="unused").responses
        messages = anthropic.Anthropic(base_url=url, api_key="unused").messages
        assert (await in_thread(responses.create, **answers.request("responses"))).output_text == "Hi"
        assert (await in_thread(messages.create, **answers.request("messages"))).content[0].text == "Hi"
        with pytest.raises(anthropic.NotFoundError, match="was not recorded"):
            await in_thread(messages.create, **answers.request("messages", "Bye"))


async def test_our_own_evidence_is_played_as_it_was_recorded():
    recording = FIXTURES / "square1/passing/pings.jsonl"
    server = Playback([str(recording)])
    for line in map(json.loads, recording.read_text().splitlines()):
        assert (await answer(server, CHAT, line["request"]["body"].encode()))[1] == line["response"]["body"]


async def test_a_recording_without_its_request_answers_only_for_the_model_list():
    listing = {"status": 200, "headers": {"x-a": "a\nb", "x-b": "b"}, "body": {"object": "list", "data": []}}
    server = playback({"response": listing}, {"response": samples.line(samples.completion())["response"]})
    outgoing = await server(Request("GET", "/v1/models"))
    assert outgoing.headers == {"content-type": "application/json", "x-b": "b"}
    assert "was saved without its request" in (await answer(server, CHAT, samples.ASK))[1]


async def test_chunk_boundaries_are_kept():
    timing = {"started": 1, "headers": 0, "ended": 1, "arrivals": [[3, 0.01], [9, 0.02]]}
    outgoing = await playback(samples.line("data: a\n\n") | {"timing": timing})(samples.exchange("data: a\n\n").request)
    assert [part async for part in outgoing.body if part] == [b"dat", b"a: a\n\n"]


async def test_a_key_of_another_recording_is_not_served():
    secret = "tok_4f9a7c21d0e8b6"
    server = playback(
        samples.line(samples.completion(secret)), answers.line("messages", sent_headers={"x-api-key": secret})
    )
    assert '"[redacted]"' in (await answer(server, CHAT, samples.ASK))[1]
