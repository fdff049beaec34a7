"""Each bad gateway ends in an honest report, and nothing is lost when the run itself is cut short."""

import asyncio
import itertools
import os
import signal
import ssl
import sys
import zlib
from functools import cache
from pathlib import Path

import pytest
import trustme
from msgspec.structs import replace

from conftest import FIXTURES, KEY, demo, evidence, failing, in_thread, python, read_report, run_against, wireproof
from wireproof.config import Settings
from wireproof.contract import load_contracts
from wireproof.engine import embedded, live
from wireproof.engine.output import Output
from wireproof.live import retry
from wireproof.live.session import Session
from wireproof.reference import admission
from wireproof.reference.gateway import Reference
from wireproof.reference.turn import ErrorReply, encode
from wireproof.report import folder
from wireproof.rules.registry import RULES
from wireproof.serving import AbortError, Outgoing, play, serve, url_of

JSON, SSE = {"content-type": "application/json"}, {"content-type": "text/event-stream"}


@cache
def bomb():
    packer = zlib.compressobj(wbits=31)
    return b"".join(packer.compress(bytes(1 << 20)) for _ in range(40)) + packer.flush()


def answering(status, headers, parts):
    async def handler(request):
        return Outgoing(status, headers, play(parts()))

    return handler


def forever(*parts):
    return lambda: itertools.islice(itertools.cycle(parts), 4000)


async def hangs(request):
    await asyncio.sleep(60)


def error(status, code):
    return lambda: [encode(ErrorReply(status, code, "No.").envelope())]


BAD = {
    "hangs before the headers": hangs,
    "hangs after the headers": answering(200, SSE, lambda: [60.0]),
    "pings for ever": answering(200, SSE, forever(b": ping\n\n", 0.02)),
    "one endless line": answering(200, SSE, forever(b"data: " + b"x" * 65536, 0.0)),
    "endless frames": answering(200, SSE, forever(b"data: {}\n\n" * 6000, 0.0)),
    "endless tiny frames": answering(200, SSE, lambda: [b"data: {}\n\n" * 390_000]),
    "a reset": answering(200, JSON, lambda: [b"{", AbortError]),
    "a gzip bomb": answering(200, JSON | {"content-encoding": "gzip"}, lambda: [bomb()]),
    "deep JSON": answering(200, JSON, lambda: [b"[" * 10_000 + b"]" * 10_000]),
    "a redirect": answering(307, {"location": "/elsewhere"}, list),
    "a login page": answering(200, {"content-type": "text/html"}, lambda: [b"<html>Sign in</html>"]),
    "always 429": answering(429, JSON, error(429, "rate_limited")),
    "always 500": answering(500, JSON, error(500, "upstream_error")),
}


@pytest.mark.parametrize("name", BAD)
async def test_a_gateway_that_is_bad_from_the_start(name, monkeypatch):
    monkeypatch.setattr(Session, "patience", 3)
    timeout = 1 if name.startswith(("hangs", "pings")) else 30
    report = await run_against(BAD[name], "openai", models=("m",), timeout=timeout)
    broke_a_rule = name.startswith(("hangs after", "pings", "one endless", "endless", "a gzip", "deep"))
    assert report.gate.exit_code == (1 if broke_a_rule else 3)
    assert not [problem for problem in report.incomplete if "bug" in problem]
    assert Path("out/exchanges.jsonl").stat().st_size < 10 << 20


def with_bad_streams(name, bad):
    """A sound gateway, but for its streams. `bad` collects the requests for them."""
    gateway = Reference(load_contracts("openai"))

    async def handler(request):
        turn = gateway.admit(request)
        bad.extend([turn] * turn.streams)
        return await BAD[name](request) if turn.streams else gateway.respond(turn)

    return handler


@pytest.mark.parametrize("name", BAD)
async def test_a_gateway_whose_streams_are_bad(name):
    bad = []
    report = await run_against(with_bad_streams(name, bad), "openai", timeout=0.5)
    assert report.gate.exit_code in (1, 3)
    assert not [problem for problem in report.incomplete if "bug" in problem]
    if name.startswith(("hangs", "pings")):
        assert report.verdict == "incomplete"
        assert len(bad) < 25


@pytest.mark.parametrize("protocol", ["responses", "messages"])
@pytest.mark.parametrize("name", BAD)
async def test_bad_streams_on_the_other_protocols(name, protocol, monkeypatch):
    monkeypatch.setattr(Session, "patience", 1)
    never_ends = name.startswith(("hangs", "pings"))
    how = {"protocols": (protocol,), "cases": ("chat.unicode",), "timeout": 0.5 if never_ends else 30}
    report = await run_against(with_bad_streams(name, []), "openai", **how)
    assert report.gate.exit_code in (1, 3)
    assert not [problem for problem in report.incomplete if "bug" in problem]
    if never_ends:
        assert failing(report) == set()


async def test_bodies_that_are_too_large_are_not_put_down_to_the_timeout(monkeypatch):
    monkeypatch.setattr(retry, "MOST_ENDLESS", 1)
    report = await run_against(with_bad_streams("endless tiny frames", []), "openai", level="quick")
    assert "requests never ended" in report.incomplete[0]
    assert "--timeout" not in report.incomplete[0]


async def test_a_tls_failure_is_one_clear_message():
    async with serve(hangs) as url:
        output = Output("run", Settings(profile="openai", base_url=url.replace("http", "https"), out="out"))
        await live.run(output, KEY)
    report = output.close()
    assert report.gate.exit_code == 3
    assert "SSL" in report.incomplete[0]
    assert len(evidence()) == 1


@pytest.mark.parametrize(
    ("name", "bundle", "message"),
    [
        ("127.0.0.1", "ca.pem", "refused the key"),
        ("127.0.0.1", "", "CERTIFICATE_VERIFY_FAILED"),
        ("gateway.example", "ca.pem", "IP address mismatch"),
    ],
)
async def test_the_key_goes_only_to_a_trusted_certificate(name, bundle, message):
    authority, context, received = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    authority.issue_cert(name).configure_cert(context)
    authority.cert_pem.write_to_path("ca.pem")

    async def refuse(reader, writer):
        received.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(b"HTTP/1.1 401 Unauthorized\r\ncontent-length: 0\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", ssl=context) as server:
        url = url_of(server.sockets[0]).replace("http", "https")
        output = Output("run", Settings(profile="openai", base_url=url, ca_bundle=bundle, out="out"))
        await live.run(output, KEY)
    assert message in output.close().incomplete[0]
    assert (KEY in str(received)) == (message == "refused the key")


def test_a_bad_ca_bundle_is_a_usage_error():
    Path("ca.pem").write_text(ssl.PEM_HEADER)
    done = wireproof("run", "--base-url", "https://127.0.0.1:1", "--profile", "openai", "--ca-bundle", "ca.pem")
    assert done.returncode == 2
    assert "ca.pem: not a usable CA bundle" in done.text


@pytest.mark.parametrize(
    ("interrupt", "protocol"), [(signal.SIGINT, "chat"), (signal.SIGTERM, "messages"), (signal.SIGKILL, "all")]
)
async def test_an_interrupted_run_keeps_its_evidence(interrupt, protocol):
    async with embedded.reference(load_contracts("square1"), first_token=0.3) as url:
        arguments = ["-m", "wireproof", "run", "--base-url", url, "--profile", "square1", "--out", "out"]
        arguments += ["--protocol", protocol]
        process = await asyncio.create_subprocess_exec(
            sys.executable, *arguments, env=os.environ | {"WIREPROOF_API_KEY": KEY}, stdout=-1, stderr=-1
        )
        await process.stderr.readline()  # the preflight has passed
        process.send_signal(interrupt)
        _, errors = await process.communicate()
    assert b"Traceback" not in errors
    if interrupt != signal.SIGKILL:
        assert process.returncode == 3
        assert read_report()["incomplete"] == ["the run was interrupted"]
        assert wireproof("verify", "out").returncode == 0
    assert wireproof("replay", "out", "--profile", "square1", "--out", "again").returncode == 0
    assert read_report("again")["exchanges"] >= 3


async def test_an_interrupted_run_deletes_what_it_stored_even_in_an_unfinished_stream():
    gateway, is_streaming = Reference(load_contracts("openai")), asyncio.Event()

    async def stall(parts):
        yield await anext(parts)
        await asyncio.sleep(1)  # for the run to read that first event
        is_streaming.set()
        await asyncio.sleep(60)

    async def handler(request):
        turn = gateway.admit(request)
        outgoing = gateway.respond(turn)
        if turn.streams and turn.fields.get("store"):
            outgoing.body = stall(outgoing.body)
        return outgoing

    async with serve(handler) as url:
        arguments = f"-m wireproof run --base-url {url} --profile openai --protocol responses --case responses.stored"
        process = await asyncio.create_subprocess_exec(
            sys.executable, *arguments.split(), env=os.environ | {"WIREPROOF_API_KEY": KEY}, stdout=-1, stderr=-1
        )
        await asyncio.wait_for(is_streaming.wait(), 60)
        assert len(stored_by(gateway)) == 3
        process.send_signal(signal.SIGINT)
        await process.communicate()
    assert process.returncode == 3
    assert stored_by(gateway) == {}


def stored_by(gateway):
    return gateway.endpoints["responses"].store.responses


@pytest.mark.parametrize(("status", "failures", "sent"), [(500, 1, 3), (429, 1, 3), (405, 9, 1)])
async def test_deleting_goes_on_after_a_failure_that_may_pass(status, failures, sent):
    gateway, deletions = Reference(load_contracts("openai")), []

    async def handler(request):
        if request.method == "DELETE":
            deletions.append(request)
            if len(deletions) <= failures:
                return await answering(status, JSON, error(status, "no"))(request)
        return await gateway(request)

    await run_against(handler, "openai", protocols=("responses",), cases=("responses.stored",))
    assert len(deletions) == sent


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
async def test_a_full_disk_is_a_clear_error(monkeypatch):
    output = Output("run", Settings(profile="square1", out="out"))
    monkeypatch.setattr(Output, "evidence", Path("/dev/full"))
    with pytest.raises(OSError, match="No space left"):
        await embedded.demo(output)
    Path("file").touch()
    done = wireproof("demo", "--out", "file/out")
    assert done.returncode == 2
    assert "Error: file/out: Not a directory" in done.text


async def test_a_new_run_never_destroys_an_earlier_one():
    await demo(level="quick")
    first = Path("out/exchanges.jsonl").read_bytes()
    assert wireproof("replay", "out/exchanges.jsonl", "--profile", "square1", "--out", "out").returncode == 0
    assert Path("out/exchanges.jsonl").read_bytes() == first
    await demo(level="quick")
    archives = sorted(Path("out/earlier").iterdir())
    assert [(archive / "exchanges.jsonl").read_bytes() for archive in archives] == [first, first]


async def test_two_runs_at_once_never_share_a_folder():
    with folder.claimed(Path("reports/latest"), or_beside=False), folder.claimed(Path("out"), or_beside=False):
        done = wireproof("demo", "--out", "out")
        assert done.returncode == 2
        assert "another run is writing there" in done.text
        async with embedded.reference(load_contracts("square1")) as url:
            suite = f"--pyargs wireproof.suite --wireproof-profile square1 --wireproof-base-url {url} -n 2 -k modes"
            done = await in_thread(python, "-m", "pytest", *suite.split())
    assert done.returncode == 0
    assert "reports/latest-2/report.html" in done.text
    assert read_report("reports/latest-2")["exchanges"] > 2
    assert list(Path("reports/latest").iterdir()) == []


async def test_a_bug_in_one_rule_is_ours_and_spoils_no_other(monkeypatch):
    monkeypatch.setitem(
        RULES, ("chat", "chunks.one-id"), replace(RULES["chat", "chunks.one-id"], check=lambda view: 1 / 0)
    )
    report = await demo(level="quick", models=(admission.CHAT_MODEL,))
    assert report.gate.exit_code == 3
    assert len(report.with_status("pass")) > 60
    assert "a bug in wireproof, not in the gateway: chunks.one-id raised ZeroDivisionError" in report.incomplete[0]
    assert failing(await demo("no-done", level="quick")) == {"stream.done"}


def test_start_up_leaves_out_what_replay_does_not_need():
    done = python("-X", "importtime", "-m", "wireproof", "replay", FIXTURES / "subq/passing", "--profile", "subq")
    loaded = {text.rpartition("| ")[2].strip() for text in done.text.splitlines()}
    assert "wireproof.rules" in loaded
    assert not loaded & {"openapi_core", "hypothesis", "httpx", "jsonschema", "uvicorn"}
