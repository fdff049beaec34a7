"""A Chat request, read into a prompt."""

from typing import Any

from wireproof.conversation import (
    Image,
    Message,
    OutputFormat,
    Part,
    Prompt,
    Reasoning,
    Text,
    Tool,
    ToolCall,
    ToolChoice,
    ToolResult,
)
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, as_int


def read_prompt(fields: Json) -> Prompt:
    stop = fields.get("stop") or ()
    return Prompt(
        model=fields["model"],
        messages=[_message(message) for message in fields["messages"]],
        stream=fields.get("stream") is True,
        cap=as_int(fields.get("max_completion_tokens") or fields.get("max_tokens")),
        choices=as_int(fields.get("n")),
        stops=(stop,) if isinstance(stop, str) else tuple(stop),
        tools=[_tool(tool["function"]) for tool in fields.get("tools") or () if "function" in tool],
        tool_choice=_tool_choice(fields.get("tool_choice")),
        parallel_calls=fields.get("parallel_tool_calls"),
        temperature=fields.get("temperature"),
        top_p=fields.get("top_p"),
        effort=fields.get("reasoning_effort"),
        output_format=_output_format(as_dict(fields.get("response_format"))),
        stream_usage=bool(as_dict(fields.get("stream_options")).get("include_usage")),
        native=fields,
    )


def _message(message: Json) -> Message:
    content = _content(message.get("content"))
    if message["role"] == "tool":
        return Message("tool", [ToolResult(message["tool_call_id"], content)])
    parts: list[Part] = []
    if reasoning := message.get("reasoning_content") or message.get("reasoning"):
        parts.append(Reasoning(str(reasoning)))
    parts += content
    parts += [_call(call) for call in message.get("tool_calls") or ()]
    return Message(message["role"], parts)


def _content(content: Any) -> list[Text | Image]:
    if isinstance(content, str):
        return [Text(content)]
    parts: list[Text | Image] = []
    for part in content or ():
        if part.get("type") == "image_url":
            parts.append(Image(part["image_url"]["url"]))
        elif "text" in part:
            parts.append(Text(part["text"]))
    return parts


def _call(call: Json) -> ToolCall:
    if "custom" in call:
        return ToolCall(call["id"], call["custom"]["name"], call["custom"]["input"], is_function=False)
    return ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"])


def _tool(function: Json) -> Tool:
    return Tool(function["name"], function.get("parameters"), function.get("description") or "", function.get("strict"))


def _tool_choice(choice: Any) -> ToolChoice | None:
    if choice is None:
        return None
    if choice in ("auto", "none", "required"):
        return ToolChoice(choice)
    if allowed := choice.get("allowed_tools"):
        return ToolChoice(allowed["mode"], tuple(_name(tool) for tool in allowed["tools"]))
    return ToolChoice("required", (_name(choice),))


def _name(tool: Json) -> str:
    return str((tool.get("function") or tool["custom"])["name"])


def _output_format(wanted: Json) -> OutputFormat | None:
    if wanted.get("type") not in ("json_object", "json_schema"):
        return None
    described = as_dict(wanted.get("json_schema"))
    return OutputFormat(described.get("schema"), described.get("name", "answer"))
