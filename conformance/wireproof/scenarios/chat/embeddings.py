"""Embeddings: each form of input and of output, and the key."""

from wireproof.live.gateway import Gateway, together
from wireproof.reply import Reply
from wireproof.rules.chat.listings import KnownLength
from wireproof.scenarios.common.refusals import with_authorization
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json
from wireproof.wire.values import as_dict, as_list

PATH = "/embeddings"
TEXT = "the sea"
TWO_ALIKE = [TEXT, TEXT, "a tax return"]  # the two equal inputs show the order
TOKEN_IDS = [[101, 102, 103], [104, 105]]  # as LangChain sends text by default
BROKEN: list[Json] = [{}, {"input": ""}, {"input": []}, {"input": {"text": TEXT}}, {"input": TEXT, "dimensions": 0}]


async def _embed(gateway: Gateway, fields: Json, kind: str = "valid", known: KnownLength | None = None) -> Reply:
    context = Context(named=bool(gateway.session.settings.embedding_model))
    context = context.with_details(known) if known else context
    request = {"model": gateway.facts.embedding_model} | fields
    return await gateway.send(request, "embeddings", kind=kind, path=PATH, other_model=True, context=context)


def _first_vector(reply: Reply) -> list[object]:
    entries = as_list(as_dict(reply.json).get("data")) if reply.ok else []
    return as_list(as_dict(entries[0]).get("embedding")) if entries else []


@scenario("embeddings.inputs", serves=["accepts.embeddings", "embeddings.*"], protocol="chat")
async def inputs(gateway: Gateway) -> None:
    """One string and a list, and then each option, token ids and broken inputs, which may be refused."""
    one, _ = await together(_embed(gateway, {"input": value}) for value in (TEXT, TWO_ALIKE))
    if not (length := len(_first_vector(one))):
        return
    await together(
        [
            _embed(gateway, {"input": TEXT, "encoding_format": "float"}, "optional"),
            _embed(gateway, {"input": TWO_ALIKE, "encoding_format": "base64"}, "optional", KnownLength(length)),
            _embed(gateway, {"input": TEXT, "dimensions": max(length // 2, 1)}, "optional"),
            _embed(gateway, {"input": TOKEN_IDS}, "optional"),
            *(_embed(gateway, fields, "invalid") for fields in BROKEN),
        ]
    )


@scenario("auth.embeddings", serves="auth.key-required", needs="embeddings", protocol="chat")
async def without_key(gateway: Gateway) -> None:
    """Embeddings without a key."""
    request = {"model": gateway.facts.embedding_model, "input": TEXT}
    await gateway.send(request, "key absent", path=PATH, **with_authorization(""))
