"""The proxy, and the official SDK against the reference gateway."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx
import openai
import pytest

import answers
import samples
from conftest import KEY, everything_written, evidence, failing, failing_in, listening, wireproof
from wireproof.config import Settings
from wireproof.contract import load_contracts
from wireproof.engine.output import Output
from wireproof.engine.proxy import own_error, run_proxy
from wireproof.engine.verify import verify
from wireproof.protocols import PROTOCOLS
from wireproof.reference import admission
from wireproof.reference.faults import named
from wireproof.reference.gateway import Reference
from wireproof.scenarios.chat.samples import tool
from wireproof.serving import AbortError, Outgoing, play, serve

ASK = {"model": admission.CHAT_MODEL, "messages": [{"role": "user", "content": "Tell a story."}], "max_tokens": 5}


@asynccontextmanager
async def proxied(handler, profile="square1"):
    async with serve(handler) as target:
        output, ready = (Output("proxy", Settings(profile=profile, base_url=target, out="out")), asyncio.Future())
        task = asyncio.create_task(run_proxy(output, "127.0.0.1", 0, ready.set_result))
        headers, limits = {"authorization": f"Bearer {KEY}"}, httpx.Limits(max_connections=None)
        async with httpx.AsyncClient(base_url=await ready, headers=headers, limits=limits, timeout=30) as client:
            yield client, output
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def test_bytes_are_relayed_unchanged_and_as_they_arrive():
    go_on = asyncio.Event()

    async def body():
        yield b": ping\r\n\xff"
        await go_on.wait()
        yield b"rest"

    async def handler(request):
        return Outgoing(201, [("x-url", request.url), ("set-cookie", "a=1"), ("set-cookie", "b=2")], body())

    async with proxied(handler) as (client, _), client.stream("POST", "/v1/other?x=%2F") as response:
        pieces = response.aiter_raw()
        assert await anext(pieces) == b": ping\r\n\xff"
        go_on.set()
        assert await anext(pieces) == b"rest"
    assert response.status_code == 201
    assert response.headers["x-url"] == "/v1/other?x=%2F"
    assert response.headers.get_list("set-cookie") == ["a=1", "b=2"]


async def test_a_hundred_streams_at_once_lose_no_exchange():
    async with proxied(Reference(load_contracts("square1"), named(["gzip"]), per_token=0.02)) as (client, output):
        await asyncio.gather(*(client.post("/v1/chat/completions", json=ASK | {"stream": True}) for _ in range(100)))
    report = output.close()
    assert report.exchanges == 100
    assert report.verdict == "conformant"
    assert failing(report) == set()
    assert KEY not in everything_written()


@pytest.mark.parametrize("is_set", [False, True])
async def test_a_key_that_another_client_is_shown_is_hidden_and_reported(is_set, monkeypatch):
    secret = "plain-4f9a7c21d0e8b6"
    monkeypatch.setenv("WIREPROOF_API_KEY", secret * is_set)

    async def tells_the_key(request):
        if secret in str(request.headers):
            return Outgoing(
                200, {"content-type": "application/json"}, play([json.dumps(samples.completion()).encode()])
            )
        return own_error(401, f"expected {secret}")

    async with proxied(tells_the_key, "openai") as (client, output):
        for key in [KEY] if is_set else [secret, KEY]:
            await client.post("/v1/chat/completions", json=samples.ASK, headers={"authorization": f"Bearer {key}"})
    assert failing(output.close()) == {"auth.key-not-echoed"}
    assert secret not in everything_written()


async def test_a_disconnect_and_a_cut_are_passed_on():
    hung_up = asyncio.Event()

    async def handler(request):
        return Outgoing(200, {}, play([b"data: {}\n\n", 60.0 if "slow" in request.url else AbortError], hung_up.set))

    async with proxied(handler) as (client, _):
        async with client.stream("POST", "/v1/chat/completions?slow") as response:
            await anext(response.aiter_raw())
        await asyncio.wait_for(hung_up.wait(), 20)
        with pytest.raises(httpx.RemoteProtocolError):
            await client.post("/v1/chat/completions")
    assert [line["ending"] for line in evidence()] == ["abandoned", "cut"]


def test_the_commands_with_the_official_sdk():
    with (
        listening("serve", "--fault", "pings", "--fault", "wrong-total") as gateway,
        listening("proxy", "--base-url", gateway.url, "--profile", "square1", "--out", "out") as proxy,
    ):
        client = openai.OpenAI(base_url=proxy.url, api_key=KEY)
        plain = client.chat.completions.create(**ASK).choices[0].message.content
        chunks = list(client.chat.completions.create(**ASK, stream=True))
        forced = ASK | {"max_tokens": 40, "tools": [tool("look")], "tool_choice": "required"}
        with client.chat.completions.stream(**forced) as stream:
            [call] = stream.get_final_completion().choices[0].message.tool_calls
        assert admission.CHAT_MODEL in [model.id for model in client.models.list()]
        with pytest.raises(openai.BadRequestError):
            client.chat.completions.create(**ASK | {"model": "other"})
    assert plain == "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)
    assert json.loads(call.function.arguments) == {"city": "Oslo"}
    assert proxy.returncode == 1
    assert gateway.returncode == 0
    assert failing_in() == {"usage.total-is-sum"}
    assert len(evidence()) == 5
    assert proxy.text.startswith("FAIL usage.total-is-sum at /usage/total_tokens")
    assert wireproof("verify", "out").returncode == 0


async def test_a_key_that_is_first_sent_later_is_hidden_in_earlier_evidence():
    keys = [f"tenant-{number:04d}-4f9a7c21" for number in range(120)]

    async def names_the_last_key(request):
        body = samples.completion(keys[-1] if keys[0] in str(request.headers) else "Hi")
        body["id"] = f"chatcmpl-{request.headers['x-number']}"
        return Outgoing(200, {"content-type": "application/json"}, play([json.dumps(body).encode()]))

    async with proxied(names_the_last_key, "openai") as (client, output):
        for number, key in enumerate(keys):
            headers = {"authorization": f"Bearer {key}", "x-number": str(number)}
            await client.post("/v1/chat/completions", json=samples.ASK, headers=headers)
    assert failing(output.close()) == {"auth.key-not-echoed"}
    assert "4f9a7c21" not in everything_written()
    assert verify(Path("out")).mismatches == []


async def test_every_protocol_is_relayed_and_judged_and_its_key_is_hidden():
    secret = "plain-4f9a7c21d0e8b6"
    bodies = {f"/v1{PROTOCOLS[name].path}": answer for name, answer in answers.PLAIN.items()}

    async def gateway(request):
        headers = {"content-type": "application/json", "x-seen": request.headers["x-api-key"]}
        return Outgoing(200, headers, play([json.dumps(bodies[request.url]).encode()]))

    async with proxied(gateway, "openai") as (client, output):
        del client.headers["authorization"]
        for name, protocol in PROTOCOLS.items():
            await client.post(f"/v1{protocol.path}", json=answers.request(name), headers={"x-api-key": secret})
    report = output.close()
    assert {(rule.protocol, rule.id) for rule in report.with_status("fail")} == {
        (name, "auth.key-not-echoed") for name in PROTOCOLS
    }
    assert secret not in everything_written()
