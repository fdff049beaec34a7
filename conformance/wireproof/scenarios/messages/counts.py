"""`count_tokens`, the prompt cache, and whether each part of a request adds to the input count."""

from msgspec import Struct

from wireproof.conversation import Tool
from wireproof.live.gateway import Gateway, together
from wireproof.protocols.messages import COUNT_PATH
from wireproof.reply import Reply
from wireproof.rules.common.prompts import ShorterPrompt
from wireproof.rules.messages.usage import SamePrompt, ShorterCount
from wireproof.scenarios.common.prompts import lengthen_parts, send_shortest, write_rich, write_simple
from wireproof.scenarios.common.refusals import with_authorization
from wireproof.scenarios.common.tools import WEATHER
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json
from wireproof.wire.values import as_dict, as_int

# Words of three letters, so that a tokenizer, a count of words and a count of characters all nearly agree.
SENTENCE = "the old cat and the big dog sat all day "
CACHEABLE = SENTENCE * 110  # providers cache a prompt from 1,024 tokens up
LARGE_TOOL = Tool(WEATHER.name, WEATHER.schema, SENTENCE * 10)
_NOT_COUNTED = ("max_tokens", "stream")


def _with(*details: Struct) -> Context:
    context = Context()
    for each in details:
        context = context.with_details(each)
    return context


def _to_count(request: Json) -> Json:
    return {name: value for name, value in request.items() if name not in _NOT_COUNTED}


async def _count(gateway: Gateway, request: Json, *details: Struct, query: str = "") -> Reply:
    return await gateway.send(_to_count(request), "count", path=COUNT_PATH + query, context=_with(*details))


def _counted(reply: Reply) -> int | None:
    return as_int(as_dict(reply.json).get("input_tokens")) if reply.ok else None


@scenario("count.parts", serves=["accepts.count-tokens", "count.*"], protocol="messages")
async def count_parts(gateway: Gateway) -> None:
    """A count, and then the same with a system prompt, with a tool, with a broken body and without the key."""
    counted = _counted(await _count(gateway, gateway.write()))
    if counted is None:
        return
    longer = {
        "a system prompt": gateway.write() | {"system": SENTENCE * 10},
        "system blocks": gateway.write() | {"system": [{"type": "text", "text": SENTENCE * 10}]},
    }
    if "tools" in gateway.facts.features:
        longer["a tool"] = gateway.write(tools=[LARGE_TOOL])
    await together(
        _count(gateway, request, ShorterCount(part, counted), query="?beta=true") for part, request in longer.items()
    )
    await _count_badly(gateway)


async def _count_badly(gateway: Gateway) -> None:
    request = _to_count(gateway.write())
    await gateway.send(b'{"model": "m", "messages": [', "not-json count", path=COUNT_PATH, kind="invalid")
    await gateway.send(request | {"messages": 5}, "type /messages", path=COUNT_PATH, kind="invalid")
    if "key" in gateway.facts.features:
        await gateway.send(request, "key absent from a count", path=COUNT_PATH, **with_authorization(""))


async def _send(gateway: Gateway, request: Json, *details: Struct) -> Reply:
    """A refusal of these shapes is another case's to report, and a small window may refuse the long one."""
    return await gateway.send(request, "longer prompt", kind="optional", context=_with(*details))


@scenario("prompt.growth", serves=["prompt.all-used", "usage.cache-once", "count.near"], protocol="messages")
async def prompt_growth(gateway: Gateway) -> None:
    """One request, then the same with a longer system prompt, with longer turns, and with a prompt to cache."""
    if shortest := await send_shortest(gateway, write_rich, write_simple):
        shorter = ShorterPrompt("longer system blocks", shortest.input_tokens)
        await together([lengthen_parts(gateway, shortest), _cache(gateway, shortest.request, shorter)])


async def _cache(gateway: Gateway, request: Json, shorter: ShorterPrompt) -> Reply:
    """Send a long prompt twice, so that the second answer can come from the cache."""
    cached = {"type": "text", "text": CACHEABLE, "cache_control": {"type": "ephemeral"}}
    request = request | {"system": [cached, {"type": "text", "text": request["system"]}]}
    first = await _send(gateway, request, shorter)
    if not (first.ok and first.usage) or first.input_tokens <= shorter.input_tokens:
        return first
    count = await gateway.send(_to_count(request), "long count", path=COUNT_PATH, kind="optional")
    known = SamePrompt(_counted(count), as_int(first.usage.native.get("input_tokens")), first.input_tokens)
    return await _send(gateway, request, known)
