"""No secret reaches a file from a live run on Responses or Messages, and an echo is reported all the same."""

import pytest

from conftest import KEY, everything_written, failing, run_against
from wireproof.contract import load_contracts
from wireproof.reference.gateway import Reference
from wireproof.reference.turn import ErrorReply
from wireproof.report import terminal

HEADER, COOKIE = "header-secret-91f3", "cookie-secret-3d4f"


def in_a_refusal(turn):
    if turn.streams:
        turn.refusal = ErrorReply(400, "invalid_request", f"{turn.request.headers} {COOKIE}")


def in_a_header(turn):
    turn.headers["x-debug"] = str(turn.request.headers)


@pytest.mark.parametrize("protocol", ["responses", "messages"])
@pytest.mark.parametrize("echo", [in_a_refusal, in_a_header])
async def test_an_echo_of_the_request_is_hidden_and_reported(echo, protocol):
    gateway = Reference(load_contracts("openai"))

    async def handler(request):
        turn = gateway.admit(request)
        turn.headers["set-cookie"] = f"session={COOKIE}; Path=/"
        echo(turn)
        return gateway.respond(turn)

    how = {"protocols": (protocol,), "level": "quick", "headers": {"X-Tenant": HEADER}, "alluredir": "out/allure"}
    report = await run_against(handler, "openai", **how)
    assert "auth.key-not-echoed" in failing(report)
    written = terminal.render(report) + everything_written()
    assert [secret for secret in (KEY, HEADER, COOKIE) if secret in written] == []


@pytest.mark.parametrize("protocol", ["responses", "messages"])
async def test_a_key_in_an_answers_id_is_hidden(protocol):
    """An id goes back to the gateway in later requests, and in their URLs."""
    gateway = Reference(load_contracts("openai"))

    async def with_key(parts):
        async for part in parts:
            yield part.replace(b'"resp_', f'"resp_{KEY}_'.encode()).replace(b'"msg_', f'"msg_{KEY}_'.encode())

    async def handler(request):
        outgoing = await gateway(request)
        outgoing.body = with_key(outgoing.body)
        return outgoing

    report = await run_against(
        handler,
        "openai",
        protocols=(protocol,),
        cases=("tools.*", "*.stored") if protocol == "responses" else ("tools.*",),
    )
    assert "auth.key-not-echoed" in failing(report)
    assert KEY not in everything_written()
