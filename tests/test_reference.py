"""The reference gateway as the official SDKs meet it, and its stand-in model."""

from pathlib import Path

import anthropic
import jsonschema
import openai
import pytest

from conftest import KEY, demo, failing
from wireproof.contract import load_contracts
from wireproof.conversation import Message, Prompt, Tool, ToolChoice
from wireproof.errors import InputError
from wireproof.reference import model
from wireproof.reference.admission import CHAT_MODEL
from wireproof.reference.gateway import Reference
from wireproof.reference.instances import object_for
from wireproof.serving import serve

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
QUESTION = {"role": "user", "content": "What is the weather?"}


@pytest.fixture
async def url():
    async with serve(Reference(load_contracts("openai"))) as address:
        yield address


@pytest.fixture
async def openai_client(url):
    async with openai.AsyncOpenAI(base_url=f"{url}/v1", api_key=KEY, max_retries=0) as client:
        yield client


@pytest.fixture
async def anthropic_client(url):
    async with anthropic.AsyncAnthropic(base_url=url, api_key=KEY, max_retries=0) as client:
        yield client


async def test_a_chat_tool_loop(openai_client):
    ask = {"model": CHAT_MODEL, "tools": [{"type": "function", "function": {"name": "f", "parameters": CITY}}]}
    async with openai_client.chat.completions.stream(messages=[QUESTION], **ask) as stream:
        [call] = (await stream.get_final_completion()).choices[0].message.tool_calls
    assert call.function.arguments == '{"city": "Oslo"}'
    written = {"id": call.id, "type": "function", "function": {"name": "f", "arguments": call.function.arguments}}
    history = [QUESTION, {"role": "assistant", "tool_calls": [written]}]
    with pytest.raises(openai.BadRequestError, match="a result after the call"):
        await openai_client.chat.completions.create(messages=history, **ask)
    result = {"role": "tool", "tool_call_id": call.id, "content": "mild"}
    answer = await openai_client.chat.completions.create(messages=[*history, result], **ask)
    assert answer.choices[0].message.content == "OK, here it is."


async def test_a_stored_responses_loop(openai_client):
    ask = {"model": CHAT_MODEL, "tools": [{"type": "function", "name": "f", "parameters": CITY}]}
    async with openai_client.responses.stream(input=[QUESTION], reasoning={"effort": "low"}, **ask) as stream:
        first = await stream.get_final_response()
    assert [item.type for item in first.output] == ["reasoning", "function_call"]
    result = {"type": "function_call_output", "call_id": first.output[1].call_id, "output": "mild"}
    second = await openai_client.responses.create(input=[result], previous_response_id=first.id, **ask)
    assert second.output_text == "OK, here it is."
    assert second.usage.input_tokens > first.usage.input_tokens
    assert (await openai_client.responses.retrieve(second.id)).output_text == second.output_text
    await openai_client.responses.delete(second.id)
    with pytest.raises(openai.NotFoundError):
        await openai_client.responses.retrieve(second.id)


async def test_a_messages_loop_with_thinking(anthropic_client):
    ask = {"model": CHAT_MODEL, "tools": [{"name": "f", "input_schema": CITY}], "thinking": {"type": "adaptive"}}
    async with anthropic_client.messages.stream(messages=[QUESTION], max_tokens=64, **ask) as stream:
        first = await stream.get_final_message()
    thinking, call = (block.to_dict() for block in first.content)
    assert call["input"] == {"city": "Oslo"}
    counted = await anthropic_client.messages.count_tokens(messages=[QUESTION], **ask)
    assert counted.input_tokens == first.usage.input_tokens

    def continued(block):
        result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call["id"], "content": "mild"}]}
        history = [QUESTION, {"role": "assistant", "content": [block, call]}, result]
        return anthropic_client.messages.create(messages=history, max_tokens=64, **ask)

    assert (await continued(thinking)).stop_reason == "end_turn"
    with pytest.raises(anthropic.BadRequestError, match="signature"):
        await continued(thinking | {"thinking": "Something else."})


async def test_anthropics_model_list_and_errors(anthropic_client):
    assert CHAT_MODEL in [entry.id async for entry in anthropic_client.models.list()]
    with pytest.raises(anthropic.NotFoundError, match="not_found_error"):
        await anthropic_client.messages.create(model="none", messages=[QUESTION], max_tokens=1)


def requiring(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


NODE = requiring(value={"type": "integer"}, next={"anyOf": [{"$ref": "#/$defs/Node"}, {"type": "null"}]})
SCHEMAS = {
    "types": requiring(a={"type": ["null", "boolean"]}, b={"type": "number"}, c={"enum": ["x"]}, d={"const": 0}),
    "bounds": requiring(a={"type": "integer", "exclusiveMinimum": 7}, b={"type": "string", "minLength": 9}),
    "nesting": requiring(a={"type": "array", "minItems": 2, "items": CITY}, b={"allOf": [CITY, requiring(z={})]}),
    "recursion": {"$ref": "#/$defs/Node", "$defs": {"Node": NODE}},
    "a tree": requiring(children={"type": "array", "items": {"$ref": "#"}}),
}


@pytest.mark.parametrize("schema", SCHEMAS.values(), ids=SCHEMAS)
def test_arguments_fit_their_schema(schema):
    assert list(jsonschema.Draft202012Validator(schema).iter_errors(object_for(schema))) == []


def test_the_cap_cuts_a_call():
    forced = {"tools": [Tool("f", CITY)], "tool_choice": ToolChoice("required")}
    answer = model.generate(Prompt(messages=[Message.of("user", "Hi")], cap=5, **forced), thoughts=0)
    assert answer.finish == "cap"
    assert answer.output_tokens == 5
    assert answer.calls[0].arguments == '{"city": "Os'


def profile_with(text):
    Path("acme").mkdir()
    Path("acme/profile.yaml").write_text(text, encoding="utf-8")
    return "acme"


async def test_a_profile_inherits_its_parents_dialect():
    report = await demo(profile=profile_with("extends: square1\n"), level="quick")
    assert failing(report) == set()
    assert report.verdict == "conformant"


def test_a_mistyped_dialect_is_named():
    with pytest.raises(InputError, match=r"`reference` in profile\.yaml.*meterd"):
        Reference(load_contracts(profile_with("reference: {meterd: true}\n")))
