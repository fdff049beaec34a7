"""Stored responses: continuing one, fetching one, and not storing one."""

from urllib.parse import quote

from wireproof.conversation import Message, Text, ToolChoice, ToolResult
from wireproof.live.cleanup import leftover
from wireproof.live.gateway import ONE_WORD, Gateway, together
from wireproof.live.session import ONCE
from wireproof.protocols.responses.request import write_message
from wireproof.reply import Reply
from wireproof.rules.responses.objects import ENCRYPTED_REASONING
from wireproof.rules.responses.state import Continued, Fetched
from wireproof.scenarios.common.tools import RESULT, ROOM, WEATHER, terse
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json

UNKNOWN_RESPONSE = "resp_" + "0123456789abcdef" * 3
UNKNOWN_CONVERSATION = "conv_" + "0123456789abcdef" * 3
SETTINGS: Json = {
    "include": [ENCRYPTED_REASONING],
    "prompt_cache_key": "wireproof",
    "metadata": {"purpose": "conformance"},
    "text": {},
    "previous_response_id": None,
    "tools": [],
}


def response_id(reply: Reply) -> str:
    return reply.answer.id if reply.ok and reply.answer else ""


def stored_path(stored_id: str) -> str:
    return f"/responses/{quote(stored_id, safe='')}"


@leftover("responses")
def stored_response(reply: Reply) -> str:
    """Where a response that the gateway may have stored is. Its own word counts for more than the request's."""
    if not (reply.answer and reply.answer.id and type(reply.sent) is dict):
        return ""
    stored = reply.answer.native.get("store", reply.sent.get("store"))
    return "" if stored is False else stored_path(reply.answer.id)


async def fetch(gateway: Gateway, stored_id: str, cause: str, **how: object) -> Reply:
    """A server that keeps no state need not have this route, so any answer ends the attempt."""
    return await gateway.send(None, cause, path=stored_path(stored_id), options=ONCE, dispensable=True, **how)


@scenario("responses.stored", serves=["state.*", "refuses.previous-with-conversation"], protocol="responses")
async def stored(gateway: Gateway) -> None:
    """Store a response, and continue it with the same input again. Then the same in streams, and fetch both."""
    request = gateway.write() | {"input": ONE_WORD, "store": True}
    first = await gateway.send(request, "store", kind="optional")
    if not response_id(first):
        return
    following = request | {"previous_response_id": response_id(first)}
    second = await gateway.send(following, "continuation", kind="optional", context=_continuing(first))
    if not (second.ok and _shows_state(second, first)):
        return
    both_histories = following | {"conversation": UNKNOWN_CONVERSATION}
    await gateway.send(both_histories, "previous-with-conversation", kind="invalid")
    streamed = await _chain_tool_loop(gateway) or await gateway.send(
        following | {"stream": True}, "continuation", kind="optional", context=_continuing(first)
    )
    for reply in (first, streamed):
        if response_id(reply):
            context = Context().with_details(Fetched(response_id(reply), _final_text(reply)))
            await fetch(gateway, response_id(reply), "fetch", kind="optional", context=context)


def _continuing(previous: Reply) -> Context:
    return Context().with_details(Continued(previous.input_tokens))


async def _chain_tool_loop(gateway: Gateway) -> Reply | None:
    """Stream a call, and continue it with its result alone. Returns the call's reply, or None if there was no call."""
    if "tools" not in gateway.facts.features:
        return None
    request = gateway.write(terse(), cap=ROOM, tools=[WEATHER], tool_choice=ToolChoice("required"), stream=True)
    called, outcomes = await gateway.judged(request | {"store": True}, "stored call", kind="optional")
    is_sound = not any(gateway.contract.rules[rule].level == "must" for rule in outcomes.failed)
    if not (is_sound and response_id(called) and called.calls and called.choices[0].finish == "tool_call"):
        return None
    results = write_message(Message("tool", [ToolResult(call.id, [Text(RESULT)]) for call in called.calls]))
    # The tools and the choice stay as they were, so that only the history can change the input count.
    chained = request | {"input": results, "previous_response_id": response_id(called)}
    await gateway.send(chained, "chained-result", context=_continuing(called))
    return called


def _shows_state(continued: Reply, first: Reply) -> bool:
    """A gateway that ignores the id has that one fault, and not also those of a gateway that keeps state."""
    return not first.input_tokens or continued.input_tokens != first.input_tokens


def _final_text(reply: Reply) -> str:
    """The text of the response object, which is what is stored even if a stream's deltas differ from it."""
    final = reply.protocol.read_body(reply.answer.native) if reply.answer else None
    return final.choices[0].text if final and final.choices else ""


@scenario("responses.unstored", serves=["refuses.un*-previous", "accepts.settings"], protocol="responses")
async def unstored(gateway: Gateway) -> None:
    """Continue a made-up response. Then make responses with `store: false`, and try to continue and fetch them."""
    made_up = gateway.write() | {"previous_response_id": UNKNOWN_RESPONSE}
    refusals = await gateway.both(made_up, "unknown-previous", kind="invalid")
    request = gateway.write() | {"store": False}
    replies = await gateway.both(request | SETTINGS, "settings with store false")
    if not all(refusal.refused and not refusal.failure for refusal in refusals):
        return
    if not any(map(response_id, replies)):
        replies = await gateway.both(request, "store false", kind="optional")
    await together(_look_for(gateway, response_id(reply)) for reply in replies if response_id(reply))


async def _look_for(gateway: Gateway, unstored_id: str) -> None:
    following = gateway.write() | {"previous_response_id": unstored_id}
    if (await gateway.send(following, "unstored-previous", kind="invalid")).refused:
        await fetch(gateway, unstored_id, "unstored-fetch", kind="invalid")
