"""Drives one Python SDK as an application would. It runs in the clients' own environment.

It prints the SDK's version, and then answers each line of JSON (a task) with a line of JSON (what the SDK gave).
"""

import asyncio
import json
import sys
from functools import cache
from importlib.metadata import version
from types import SimpleNamespace

SYSTEM = "You are terse."
RESULT = "12 degrees"
MOST_STEPS = 4
WEATHER = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "days": {"type": "integer"}},
    "required": ["city", "days"],
}
TOOLS = {"get_weather": WEATHER, "get_time": {"type": "object", "properties": {}}}
VERDICT = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}


def given(**options):
    return {name: value for name, value in options.items() if value}


def result(task, text, calls, finish, usage):
    return {"text": json.loads(text) if task.schema else text or "", "calls": calls, "finish": finish, "usage": usage}


def counts(usage, *names):
    return [getattr(usage, name, None) for name in names]


@cache
def openai_client(url, key):
    import openai

    return openai.AsyncOpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0)


def chat_choice(choice):
    return {"type": "function", "function": {"name": choice}} if choice in TOOLS else choice


async def join_chunks(stream):
    """What an application does with a raw stream, after the SDK's own examples."""
    text, calls, finish, usage = "", {}, None, None
    async for chunk in stream:
        usage = chunk.usage or usage
        for choice in chunk.choices or ():
            finish = choice.finish_reason or finish
            text += choice.delta.content or ""
            for piece in choice.delta.tool_calls or ():
                call = calls.setdefault(piece.index, {"type": "function", "function": {"arguments": ""}})
                call |= given(id=piece.id, extra_content=getattr(piece, "extra_content", None))
                call["function"] |= given(name=piece.function.name)
                call["function"]["arguments"] += piece.function.arguments or ""
    return {"role": "assistant", "content": text} | given(tool_calls=list(calls.values())), finish, usage


async def chat_step(task, request):
    completions = openai_client(task.url, task.key).chat.completions
    if task.style == "stream":
        return await join_chunks(await completions.create(**request, stream=True))
    if task.style == "helper":
        async with completions.stream(**request) as stream:
            async for _ in stream:
                pass
            completion = stream.current_completion_snapshot
    else:
        completion = await completions.create(**request)
    choice = completion.choices[0]
    calls = [
        {
            "id": call.id,
            "type": call.type,
            "function": {"name": call.function.name, "arguments": call.function.arguments},
        }
        | given(extra_content=getattr(call, "extra_content", None))
        for call in choice.message.tool_calls or ()
    ]
    message = {"role": choice.message.role, "content": choice.message.content} | given(tool_calls=calls)
    return message, choice.finish_reason, completion.usage


async def openai_chat(task):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": task.prompt}]
    request = {"model": task.model, "messages": messages} | given(
        max_completion_tokens=task.cap,
        stop=task.stop,
        tools=task.tools and [{"type": "function", "function": {"name": n, "parameters": p}} for n, p in TOOLS.items()],
        tool_choice=chat_choice(task.choice),
        response_format=task.schema and {"type": "json_schema", "json_schema": {"name": "verdict", "schema": VERDICT}},
        stream_options=task.style != "plain" and {"include_usage": True},
        reasoning_effort=task.reasoning and "low",
    )
    made = []
    for _ in range(MOST_STEPS):
        message, finish, usage = await chat_step(task, request)
        calls = message.get("tool_calls", [])
        made += [[call["function"]["name"], json.loads(call["function"]["arguments"])] for call in calls]
        if not calls:
            break
        messages += [message, *({"role": "tool", "tool_call_id": call.get("id"), "content": RESULT} for call in calls)]
        request.pop("tool_choice", None)
    return result(task, message["content"], made, finish, counts(usage, "prompt_tokens", "completion_tokens"))


async def responses_step(task, request):
    """The response, and the text that an application would have shown."""
    responses = openai_client(task.url, task.key).responses
    if task.style == "plain":
        response = await responses.create(**request)
        return response, response.output_text
    if task.style == "helper":
        async with responses.stream(**request) as stream:
            response = await stream.get_final_response()
        return response, response.output_text
    response, text = None, ""
    async for event in await responses.create(**request, stream=True):
        if event.type == "response.output_text.delta":
            text += event.delta
        elif event.type in ("response.completed", "response.incomplete", "response.failed"):
            response = event.response
    return response, text


async def openai_responses(task):
    items = [{"role": "user", "content": task.prompt}]
    request = {"model": task.model, "instructions": SYSTEM, "input": items} | given(
        max_output_tokens=task.cap,
        tools=task.tools and [{"type": "function", "name": n, "parameters": p} for n, p in TOOLS.items()],
        tool_choice={"type": "function", "name": task.choice} if task.choice in TOOLS else task.choice,
        text=task.schema and {"format": {"type": "json_schema", "name": "verdict", "schema": VERDICT}},
        reasoning=task.reasoning and {"effort": "low", "summary": "auto"},
    )
    made = []
    for _ in range(MOST_STEPS):
        response, text = await responses_step(task, request)
        calls = [item for item in response.output if item.type == "function_call"]
        made += [[call.name, json.loads(call.arguments)] for call in calls]
        if not calls:
            break
        items += response.output
        items += [{"type": "function_call_output", "call_id": call.call_id, "output": RESULT} for call in calls]
        request.pop("tool_choice", None)
    return result(task, text, made, response.status, counts(response.usage, "input_tokens", "output_tokens"))


@cache
def anthropic_client(url, key):
    import anthropic

    return anthropic.AsyncAnthropic(base_url=url, api_key=key, max_retries=0)


async def messages_step(task, request):
    messages = anthropic_client(task.url, task.key).messages
    if task.style == "plain":
        return await messages.create(**request)
    async with messages.stream(**request) as stream:
        return await stream.get_final_message()


async def anthropic_messages(task):
    turns = [{"role": "user", "content": task.prompt}]
    choices = {"required": {"type": "any"}, "none": {"type": "none"}, "get_time": {"type": "tool", "name": "get_time"}}
    request = {"model": task.model, "system": SYSTEM, "messages": turns, "max_tokens": task.cap or 2048} | given(
        stop_sequences=task.stop,
        tools=task.tools and [{"name": name, "input_schema": schema} for name, schema in TOOLS.items()],
        tool_choice=choices.get(task.choice),
        thinking=task.reasoning and {"type": "enabled", "budget_tokens": 1024},
    )
    made = []
    for _ in range(MOST_STEPS):
        message = await messages_step(task, request)
        if message.stop_reason != "tool_use":  # as in Anthropic's own loop
            break
        calls = [block for block in message.content if block.type == "tool_use"]
        made += [[call.name, call.input] for call in calls]
        results = [{"type": "tool_result", "tool_use_id": call.id, "content": RESULT} for call in calls]
        turns += [{"role": "assistant", "content": message.content}, {"role": "user", "content": results}]
        request.pop("tool_choice", None)
    text = "".join(block.text for block in message.content if block.type == "text")
    return result(task, text, made, message.stop_reason, counts(message.usage, "input_tokens", "output_tokens"))


@cache
def langchain_model(url, key, name):
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(base_url=f"{url}/v1", api_key=key, model=name, max_retries=0, stream_usage=True)


async def langchain_step(task, model, messages):
    if task.style == "plain":
        return await model.ainvoke(messages)
    first, *rest = [chunk async for chunk in model.astream(messages)]
    return first + rest if rest else first


async def langchain_chat(task):
    from langchain_core.messages import ToolMessage

    options = given(
        max_completion_tokens=task.cap,
        stop=task.stop,
        tools=task.tools and [{"type": "function", "function": {"name": n, "parameters": p}} for n, p in TOOLS.items()],
        tool_choice=chat_choice(task.choice),
        response_format=task.schema and {"type": "json_schema", "json_schema": {"name": "verdict", "schema": VERDICT}},
        reasoning_effort=task.reasoning and "low",
    )
    messages, made = [("system", SYSTEM), ("user", task.prompt)], []
    for _ in range(MOST_STEPS):
        answer = await langchain_step(task, langchain_model(task.url, task.key, task.model).bind(**options), messages)
        made += [[call["name"], call["args"]] for call in answer.tool_calls]
        if not answer.tool_calls:
            break
        messages += [answer, *(ToolMessage(RESULT, tool_call_id=call["id"]) for call in answer.tool_calls)]
        options.pop("tool_choice", None)
    usage = [(answer.usage_metadata or {}).get(name) for name in ("input_tokens", "output_tokens")]
    return result(task, answer.content, made, answer.response_metadata.get("finish_reason"), usage)


CALLS = []  # that the frameworks below have run in the present task


async def get_weather(city: str, days: int) -> str:
    CALLS.append(["get_weather", {"city": city, "days": days}])
    return RESULT


async def get_time() -> str:
    CALLS.append(["get_time", {}])
    return RESULT


@cache
def pydantic_agent(url, key, name, has_tools, has_schema):
    from pydantic_ai import Agent, NativeOutput, StructuredDict
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel(name, provider=OpenAIProvider(openai_client=openai_client(url, key)))
    output = NativeOutput(StructuredDict(VERDICT, name="verdict")) if has_schema else str
    return Agent(model, instructions=SYSTEM, tools=[get_weather, get_time] if has_tools else [], output_type=output)


async def read_events(_, events):
    async for _ in events:
        pass


async def pydantic_chat(task):
    agent = pydantic_agent(task.url, task.key, task.model, task.tools, task.schema)
    run = await agent.run(
        task.prompt,
        model_settings=given(
            max_tokens=task.cap, stop_sequences=task.stop, openai_reasoning_effort=task.reasoning and "low"
        ),
        event_stream_handler=None if task.style == "plain" else read_events,
    )
    usage = counts(run.response.usage, "input_tokens", "output_tokens")
    return {"text": run.output, "calls": CALLS, "finish": run.response.finish_reason, "usage": usage}


@cache
def agents_tools():
    from agents import function_tool

    return [function_tool(get_weather), function_tool(get_time)]


async def agents_responses(task):
    from agents import Agent, ModelSettings, OpenAIResponsesModel, Runner

    reasoning = task.reasoning and {"effort": "low", "summary": "auto"}
    agent = Agent(
        name="assistant",
        instructions=SYSTEM,
        model=OpenAIResponsesModel(task.model, openai_client(task.url, task.key)),
        model_settings=ModelSettings(**given(max_tokens=task.cap, tool_choice=task.choice, reasoning=reasoning)),
        tools=agents_tools() if task.tools else [],
        output_type=bool if task.schema else None,
    )
    if task.style == "plain":
        run = await Runner.run(agent, task.prompt, max_turns=MOST_STEPS)
    else:
        run = Runner.run_streamed(agent, task.prompt, max_turns=MOST_STEPS)
        await read_events(None, run.stream_events())
    usage = counts(run.context_wrapper.usage, "input_tokens", "output_tokens")
    return {"text": run.final_output, "calls": CALLS, "finish": None, "usage": usage}


CLIENTS = {  # the package, and a function for each protocol
    "openai-python": ("openai", {"chat": openai_chat, "responses": openai_responses}),
    "anthropic-python": ("anthropic", {"messages": anthropic_messages}),
    "langchain": ("langchain-openai", {"chat": langchain_chat}),
    "pydantic-ai": ("pydantic-ai-slim", {"chat": pydantic_chat}),
    "openai-agents": ("openai-agents", {"responses": agents_responses}),
}


async def attempt(drive, task):
    CALLS.clear()
    try:
        async with asyncio.timeout(task.timeout) as deadline:
            given_back = await drive(task)
    except Exception as error:
        given_back = {"error": type(error).__name__, "message": str(error)[:300]}
        given_back["status"] = getattr(error, "status_code", None)
    return {"hung": True} if deadline.expired() else given_back


async def main(client):
    package, drivers = CLIENTS[client]
    print(json.dumps(version(package)), flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        task = SimpleNamespace(**json.loads(line))
        print(json.dumps(await attempt(drivers[task.protocol], task), default=repr), flush=True)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
