"""Reasoning efforts, and Chat's optional request fields."""

from wireproof.live.gateway import ONE_WORD, Gateway, together
from wireproof.scenarios.common.features import THINK
from wireproof.scenarios.common.limits import run_into_cap
from wireproof.scenarios.common.text import LONG
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context
from wireproof.wire.values import as_text

QUESTION = "Is JSON a data format? Be brief."
YES_OR_NO = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}
JSON_OBJECT = {"type": "json_object"}
JSON_SCHEMA = {"type": "json_schema", "json_schema": {"name": "ok", "strict": True, "schema": YES_OR_NO}}


@scenario(
    "reasoning.efforts",
    serves=["refuses.bad-effort", "accepts.listed-efforts", "errors.efforts-listed"],
    protocol="chat",
)
async def efforts(gateway: Gateway) -> None:
    """A made-up effort, and then each real one. The refusal may list those that this model accepts."""
    profile = gateway.contract.profile
    refusal, _ = await gateway.both(
        gateway.ask(max_tokens=1, reasoning_effort="wireproof"), "effort made-up", kind="invalid"
    )
    promised = "accepts.listed-efforts" in gateway.contract.rules
    listed = profile.efforts_in(as_text(refusal.error.get("message"))) if promised else []
    sends = []
    for number, effort in enumerate(profile.efforts):
        ask = gateway.ask(THINK, max_tokens=12, reasoning_effort=effort, stream=number % 2 == 1)
        if gateway.facts.effort == effort:  # every other case sends it
            continue
        if effort in listed:
            sends.append(gateway.send(ask, "listed-effort"))
        elif listed:
            sends.append(gateway.send(ask | {"max_tokens": 1}, f"effort {effort}", kind="invalid"))
        else:
            sends.append(gateway.send(ask, f"effort {effort}", kind="optional"))
    if promised and "medium" not in profile.efforts:  # other vendors' usual value
        foreign = gateway.ask(max_tokens=1, reasoning_effort="medium")
        sends.append(gateway.send(foreign, "effort medium", kind="invalid"))
    await together(sends)


@scenario("features.n", serves="features.n", protocol="chat")
async def several_choices(gateway: Gateway) -> None:
    """Two choices."""
    await gateway.both(gateway.ask(LONG, n=2), "n", kind="optional")


@scenario("features.logprobs", serves="features.logprobs", protocol="chat")
async def logprobs(gateway: Gateway) -> None:
    """Log probabilities, and then their alternatives under a JSON schema, where most tokens are impossible."""
    requests = [gateway.ask(logprobs=True), gateway.ask(logprobs=True, top_logprobs=2, stream=True)]
    plain, streamed = await together(gateway.send(request, "logprobs", kind="optional") for request in requests)
    if plain.ok and not streamed.ok:
        await gateway.send(gateway.ask(logprobs=True, stream=True), "logprobs", kind="optional")
    if plain.ok:
        constrained = gateway.ask(QUESTION, logprobs=True, top_logprobs=3, response_format=JSON_SCHEMA)
        await gateway.send(constrained, "logprobs with response_format", kind="optional")


@scenario("features.response-format", serves="features.response-format", protocol="chat")
async def response_format(gateway: Gateway) -> None:
    """JSON mode and a schema, on a prompt that would not give JSON by itself."""
    asks = [gateway.ask(QUESTION, max_tokens=20, response_format=form) for form in (JSON_OBJECT, JSON_SCHEMA)]
    await together(gateway.both(ask, "response_format", kind="optional") for ask in asks)


@scenario("features.stream-usage", serves="features.stream-usage", protocol="chat")
async def stream_usage(gateway: Gateway) -> None:
    """Usage on request, for a stream that meets its cap, beside its plain twin."""
    ask = gateway.ask(LONG, max_tokens=9)
    streamed = ask | {"stream": True, "stream_options": {"include_usage": True}}
    await together([run_into_cap(gateway, ask), run_into_cap(gateway, streamed, "optional")])


@scenario("features.max-completion-tokens", serves="features.max-completion-tokens", protocol="chat")
async def max_completion_tokens(gateway: Gateway) -> None:
    """The newer name for the cap, on a task that ends soon even if the cap is ignored."""
    ask = gateway.ask("Repeat exactly: red green blue black white pink grey brown", max_completion_tokens=2)
    del ask["max_tokens"]
    await gateway.both(ask | {"stop": "."}, "max_completion_tokens", kind="optional")


@scenario("features.developer-role", serves="features.developer-role", protocol="chat")
async def developer_role(gateway: Gateway) -> None:
    """A developer message. If it is dropped, the prompt is counted as if it were not there."""
    without = await gateway.send(gateway.ask(max_tokens=1))
    messages = [
        {"role": "developer", "content": "Answer in English, and be brief."},
        {"role": "user", "content": ONE_WORD},
    ]
    ask = gateway.ask(messages, max_tokens=2)  # another cap, so that a faulty cache is not taken for a dropped message
    context = Context(prompt_without=without.input_tokens)
    await gateway.both(ask, "developer role", kind="optional", context=context)
