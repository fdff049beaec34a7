"""Square1's legacy keys, BYOK models, unlisted fields and limits on tools."""

from wireproof.generate.schema import RequestSchema
from wireproof.live.gateway import Gateway, together
from wireproof.scenarios.chat import samples
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json


@scenario("errors.embedding-model", serves="refuses.embedding-model", protocol="chat")
async def embedding_model(gateway: Gateway) -> None:
    """A chat request for an embedding model."""
    await gateway.both(gateway.bare(gateway.facts.embedding_model), "embedding-model", kind="invalid", other_model=True)


@scenario("auth.legacy-key", serves="accepts.legacy-key", protocol="chat")
async def legacy_key(gateway: Gateway) -> None:
    """The user's legacy key."""
    await gateway.both(
        gateway.ask(), "legacy-key", deniable=True, authorization=f"Bearer {gateway.session.target.legacy_key}"
    )


@scenario("byok.malformed", serves="refuses.bad-byok", protocol="chat")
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


@scenario("byok.named", serves="accepts.byok", protocol="chat")
async def byok(gateway: Gateway) -> None:
    """The BYOK model that the user named, which spends their own provider key."""
    ask = gateway.bare(gateway.session.settings.byok_model, cap=8)
    await gateway.both(ask, "byok", other_model=True, context=Context(named=True))


@scenario("errors.unlisted-fields", serves="accepts.unlisted-fields", protocol="chat")
async def unlisted_fields(gateway: Gateway) -> None:
    """OpenAI's fields that the contract leaves out. They may be ignored or refused."""
    fields: Json = {"n": 1, "seed": 1, "presence_penalty": 0, "frequency_penalty": 0, "logprobs": False}
    ask = gateway.ask(max_tokens=1, response_format={"type": "text"}, **fields)
    streamed = ask | {"stream": True, "stream_options": {"include_usage": True}}
    await together(gateway.send(form, "unlisted-fields", kind="optional") for form in (ask, streamed))


@scenario("tools.limits", serves="accepts.tool-limits", protocol="chat")
async def limits(gateway: Gateway) -> None:
    """As many tools as the contract allows, one with the longest name."""
    longest = gateway.contract.profile.limits["/tools/*/function/name"]["maxLength"]
    names = [f"t{index}" for index in range(1, RequestSchema(gateway.contract).limit("tools", "maxItems") or 2)]
    tools = [samples.tool(name, parameters=False) for name in [*names, "Az09_-".ljust(longest, "x")]]
    await gateway.both(gateway.ask(tools=tools, tool_choice="none", max_tokens=2), "tool-limits")


@scenario("tools.unsupported", serves="refuses.unsupported-tools", protocol="chat")
async def unsupported(gateway: Gateway) -> None:
    """Tools for a model that lists no support for them."""
    ask = gateway.bare(gateway.facts.toolless_model)
    await gateway.both(
        ask | {"tools": [samples.tool("get_weather")]}, "unsupported-tools", kind="invalid", other_model=True
    )
