"""Requests that must be refused and that no schema describes: bodies, keys, models and paths."""

import re

from wireproof.live.gateway import Gateway, together
from wireproof.live.session import ONCE, SendOptions
from wireproof.live.waits import rate_limit
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json
from wireproof.wire.values import as_int

NO_SUCH_MODEL = "wireproof-no-such-model"
MOST_TO_PROVOKE = 300


@scenario(
    "errors.bodies",
    serves=["refuses.bad-json", "refuses.malformed", "errors.envelope", "errors.no-5xx-on-bad-input"],
    quick=True,
)
async def bodies(gateway: Gateway) -> None:
    """Bodies that are no JSON, or no JSON object."""
    broken = {
        "not-json cut short": b'{"model": "m", "messages": [',
        "not-json cut short, streamed": b'{"stream": true, "model": "m", "messages": [',
        "not-json prose": b"hello",
        "not-object array": b"[]",
        "not-object string": b'"hello"',
        "not-object null": b"null",
        "not-object number": b"7",
    }
    await together(gateway.send(body, cause, kind="invalid") for cause, body in broken.items())
    await gateway.send(b"", "empty body", kind="invalid")
    await gateway.send(b'{"model": "\xff\xfe"}', "body not in UTF-8", kind="invalid")


@scenario("errors.unknown-model", serves="refuses.unknown-model", quick=True)
async def unknown_model(gateway: Gateway) -> None:
    """A made-up model."""
    deniable = gateway.contract.profile.answers["refuses.unknown-model"].allows(403)
    await gateway.both(gateway.bare(NO_SUCH_MODEL), "unknown-model", kind="invalid", deniable=deniable)


@scenario("errors.unknown-path", serves="refuses.unknown-path")
async def unknown_path(gateway: Gateway) -> None:
    """A made-up path."""
    await gateway.send(
        {},
        "unknown-path",
        path="/wireproof-no-such-path",
        kind="invalid",
        deniable=True,
        options=ONCE,
        dispensable=True,
    )


@scenario("errors.long-input", serves="refuses.long-input", phase="late")
async def long_input(gateway: Gateway) -> None:
    """A prompt past the model's window. A gateway that accepts it bills for it, so this is opt-in."""
    words = int(1.2 * min(as_int(gateway.facts.entry.get("max_input_tokens")) or 2_000_000, 20_000_000))
    request = gateway.write("word " * words, cap=1)
    plain = await gateway.send(request, "long-input", kind="invalid")
    if not plain.ok:  # one bill for such a prompt is enough
        await gateway.send(request | {"stream": True}, "long-input", kind="invalid")


@scenario("errors.rate-limit", serves="errors.code-status", needs="rate-limit", phase="late")
async def flood(gateway: Gateway) -> None:
    """Unpaced requests until a 429. That can lock an account for a while, so this is opt-in."""
    ask, how, most = gateway.write(cap=1), SendOptions(retry=False, paced=False), MOST_TO_PROVOKE
    while most > 0:
        reply = await gateway.send(ask, "flood", options=how, dispensable=True)
        remaining = rate_limit(reply.headers, "remaining", "requests") or 0
        most = 0 if reply.failure or remaining > most else most - 1


@scenario("auth.keys", serves="auth.key-required", quick=True)
async def keys(gateway: Gateway) -> None:
    """No key, a malformed one, and a wrong one of the right form."""
    key = gateway.session.target.key
    family = re.match(r"([a-z]{2,4}[-_]){1,2}(?=.{16})", key)  # such as sk-proj-, which is no secret
    prefix = gateway.contract.profile.key_prefix or (family and family[0]) or "sk-"
    wrong = prefix + ("0123456789abcdef" * 16)[: max(len(key) - len(prefix), 16)][::-1]
    attempts = {"absent": "", "malformed": "Bearer not-a-key", "wrong": f"Bearer {wrong}"}
    ask = gateway.write(cap=1)
    await together(gateway.both(ask, f"key {name}", **with_authorization(value)) for name, value in attempts.items())


def with_authorization(value: str) -> Json:
    return {"kind": "invalid", "deniable": True, "authorization": value, "context": Context(authorization=value)}


@scenario("auth.catalog", serves="auth.catalog-needs-key")
async def catalog_without_key(gateway: Gateway) -> None:
    """The model list without a key."""
    if gateway.facts.catalog_served:
        await gateway.send(None, "catalog-without-key", path="/models", **with_authorization(""))
