"""Requests that must be refused and that no schema describes: bodies, keys, models and paths."""

import re

from wireproof.chat import as_int
from wireproof.exchange import Json
from wireproof.generate import samples
from wireproof.live.gateway import Gateway, together
from wireproof.live.pacing import duration
from wireproof.live.session import ONCE, Manner
from wireproof.scenarios.registry import scenario

NO_SUCH_MODEL = "wireproof-no-such-model"
MOST_TO_PROVOKE = 300


@scenario("errors.bodies", serves="refuses.bad-json", quick=True)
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
        {}, "unknown-path", path="/wireproof-no-such-path", kind="invalid", deniable=True, manner=ONCE, dispensable=True
    )


@scenario("errors.embedding-model", serves="refuses.embedding-model")
async def embedding_model(gateway: Gateway) -> None:
    """A chat request for an embedding model."""
    await gateway.both(gateway.bare(gateway.facts.embedding_model), "embedding-model", kind="invalid", other_model=True)


@scenario("errors.long-input", serves="refuses.long-input", phase="late")
async def long_input(gateway: Gateway) -> None:
    """A prompt past the model's window. A gateway that accepts it bills for it, so this is opt-in."""
    words = int(1.2 * min(as_int(gateway.facts.entry.get("max_input_tokens")) or 2_000_000, 20_000_000))
    await gateway.send(gateway.ask("word " * words, max_tokens=1), "long-input", kind="invalid")


@scenario("errors.rate-limit", serves="errors.code-status", needs="rate-limit", phase="late")
async def rate_limit(gateway: Gateway) -> None:
    """Unpaced requests until a 429. That can lock an account for a while, so this is opt-in."""
    ask, how, most = gateway.ask(max_tokens=1), Manner(retry=False, paced=False), MOST_TO_PROVOKE
    while most > 0:
        reply = await gateway.send(ask, "flood", manner=how, dispensable=True)
        remaining = duration(reply.headers.get("x-ratelimit-remaining-requests", "")) or 0
        most = 0 if reply.failure or remaining > most else most - 1


@scenario("auth.keys", serves="auth.key-required", quick=True)
async def keys(gateway: Gateway) -> None:
    """No key, a malformed one, and a wrong one of the right form."""
    key = gateway.session.target.key
    family = re.match(r"([a-z]{2,4}[-_]){1,2}(?=.{16})", key)  # such as sk-proj-, which is no secret
    prefix = gateway.contract.profile.key_prefix or (family and family[0]) or "sk-"
    wrong = prefix + ("0123456789abcdef" * 16)[: max(len(key) - len(prefix), 16)][::-1]
    attempts = {"absent": "", "malformed": "Bearer not-a-key", "wrong": f"Bearer {wrong}"}
    ask = gateway.ask(max_tokens=1)
    await together(gateway.both(ask, f"key {name}", **_with_authorization(value)) for name, value in attempts.items())


def _with_authorization(value: str) -> Json:
    return {"kind": "invalid", "deniable": True, "authorization": value, "known": {"authorization": value}}


@scenario("auth.catalog", serves="auth.catalog-needs-key")
async def catalog_without_key(gateway: Gateway) -> None:
    """The model list without a key."""
    if gateway.facts.catalog_served:
        await gateway.send(None, "catalog-without-key", path="/models", **_with_authorization(""))


@scenario("auth.embeddings", serves="auth.key-required", needs="embeddings")
async def embeddings_without_key(gateway: Gateway) -> None:
    """Embeddings without a key."""
    ask = {"model": gateway.facts.embedding_model, "input": "the sea"}
    await gateway.send(ask, "key absent", path="/embeddings", **_with_authorization(""))


@scenario("auth.legacy-key", serves="accepts.legacy-key")
async def legacy_key(gateway: Gateway) -> None:
    """The user's legacy key."""
    await gateway.both(
        gateway.ask(), "legacy-key", deniable=True, authorization=f"Bearer {gateway.session.target.legacy_key}"
    )


@scenario("byok.malformed", serves="refuses.bad-byok")
async def bad_byok(gateway: Gateway) -> None:
    """BYOK names that can reach no real provider."""
    models = {
        "bare": "@",
        "no model": "@wireproof-none",
        "no provider": "@/model",
        "made-up provider": "@wireproof-none/model",
        "made-up label": "@wireproof-none:label/model",
    }
    await together(
        gateway.both(gateway.bare(model), f"byok {name}", kind="invalid", deniable=True)
        for name, model in models.items()
    )


@scenario("byok.named", serves="accepts.byok")
async def byok(gateway: Gateway) -> None:
    """The BYOK model that the user named, which spends their own provider key."""
    ask = gateway.bare(gateway.session.settings.byok_model, max_tokens=8)
    await gateway.both(ask, "byok", other_model=True, known={"named": True})


@scenario("errors.unlisted-fields", serves="accepts.unlisted-fields")
async def unlisted_fields(gateway: Gateway) -> None:
    """OpenAI's fields that the contract leaves out. They may be ignored or refused."""
    fields = {"n": 1, "seed": 1, "presence_penalty": 0, "frequency_penalty": 0, "logprobs": False}
    ask = gateway.ask(samples.PLAIN, max_tokens=1, response_format={"type": "text"}, **fields)
    streamed = ask | {"stream": True, "stream_options": {"include_usage": True}}
    await together(gateway.send(form, "unlisted-fields", kind="optional") for form in (ask, streamed))
