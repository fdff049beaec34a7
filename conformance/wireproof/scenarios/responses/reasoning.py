"""Reasoning, and sending a whole output back."""

from wireproof.live.gateway import ONE_WORD, Gateway, together
from wireproof.reply import Reply
from wireproof.rules.responses.objects import ENCRYPTED_REASONING
from wireproof.scenarios.common.limits import run_into_cap
from wireproof.scenarios.common.text import LONG
from wireproof.scenarios.registry import scenario
from wireproof.scenarios.responses.requests import message
from wireproof.wire.exchange import Json

QUESTION = "Is 91 a prime number? Reply with a single word."
ROOM_TO_REASON = 256  # tokens


async def _ask_for_reasoning(gateway: Gateway, effort: str, mode: Json) -> Reply | None:
    """A sound answer, with reasoning if the model has any."""
    request = gateway.ask([message("user", QUESTION)], max_tokens=ROOM_TO_REASON) | mode
    reasoning = {"store": False, "include": [ENCRYPTED_REASONING], "reasoning": {"effort": effort, "summary": "auto"}}
    reply, outcomes = await gateway.judged(request | reasoning, "reasoning", kind="optional")
    if reply.refused and not reply.failure:
        reply, outcomes = await gateway.judged(gateway.ask([message("user", ONE_WORD)]) | mode, "chat")
    # Sending a broken item back would make two findings of one defect.
    is_sound = not any(rule.endswith(".schema") or rule.startswith("items.") for rule in outcomes.failed)
    return reply if reply.ok and is_sound else None


@scenario("responses.own-output", serves=["accepts.own-output", "reasoning.encrypted"], protocol="responses")
async def own_output(gateway: Gateway) -> None:
    """Reasoning with a summary and its encrypted form, in both modes. Both outputs then go back whole, as input.

    A model that reasons is also given the least cap.
    """
    plain, streamed = await together(
        [_ask_for_reasoning(gateway, "medium", {}), _ask_for_reasoning(gateway, "low", {"stream": True})]
    )
    history: list[Json] = []
    for reply in (plain, streamed):
        # A server may refuse reasoning that has no item after it.
        if reply and reply.answer and reply.text and not _repeats_an_id(reply, history):
            history += [*reply.sent["input"], *gateway.protocol.write_follow_up(reply.answer, [])]
    if history:
        await gateway.send(gateway.ask([*history, message("user", ONE_WORD)]), "own-output")
    if plain and plain.answer and plain.answer.shows_reasoning and "limits.length-at-cap" in gateway.contract.rules:
        await _reason_into_cap(gateway, plain.sent)


async def _reason_into_cap(gateway: Gateway, accepted: Json) -> None:
    """A request that was accepted, now with a long task and a cap that may run out while the model reasons."""
    cap = {gateway.protocol.cap_field: gateway.protocol.least_cap}
    await run_into_cap(gateway, accepted | cap | {"input": [message("user", LONG)]})


def _repeats_an_id(reply: Reply, history: list[Json]) -> bool:
    """A server may refuse an input in which two items have one id."""
    assert reply.answer
    taken = [item["id"] for item in history if "id" in item]
    return any(item.get("id") in taken for item in reply.protocol.write_follow_up(reply.answer, []))
