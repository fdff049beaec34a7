"""Responses requests, read into neutral values and written from them."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from wireproof.conversation import (
    Image,
    Message,
    Options,
    OutputFormat,
    Part,
    Prompt,
    Reasoning,
    Role,
    Text,
    Tool,
    ToolCall,
    ToolChoice,
    ToolResult,
)
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_bool, as_dict, as_int, as_list, as_number, as_text, without_nulls

_ROLES: tuple[Role, ...] = ("system", "developer", "user", "assistant")
_CLIENT_TOOLS = ("function", "custom")


def read_options(body: Json) -> Options:
    options = Options(
        model=as_text(body.get("model")),
        stream=as_bool(body.get("stream") or False),
        cap=as_int(body.get("max_output_tokens")),
        choices=1,
        temperature=as_number(body.get("temperature")),
        top_p=as_number(body.get("top_p")),
        native=body,
    )
    if reasoning := body.get("reasoning"):
        options.effort = as_text(as_dict(reasoning).get("effort")) or None
    if text := body.get("text"):
        options.output_format = _read_format(as_dict(as_dict(text).get("format")))
    if tools := body.get("tools"):
        _read_tools(as_list(tools), options)
    if choice := body.get("tool_choice"):
        options.tool_choice = _read_tool_choice(choice)
    options.parallel_calls = as_bool(body.get("parallel_tool_calls"))
    return options


def _read_format(wanted: Json) -> OutputFormat | None:
    if wanted.get("type") == "json_object":
        return OutputFormat()
    if wanted.get("type") == "json_schema":
        return OutputFormat(wanted.get("schema"), as_text(wanted.get("name")))
    return None


def _read_tools(entries: list[Any], options: Options) -> None:
    tools: list[Json] = []
    for entry in map(as_dict, entries):
        if entry.get("type") == "namespace":
            tools += map(as_dict, as_list(entry.get("tools")))
        else:
            tools.append(entry)
    options.tools = [_read_tool(tool) for tool in tools if tool.get("type") in _CLIENT_TOOLS]
    options.has_hosted_tools = len(options.tools) < len(tools)


def _read_tool(tool: Json) -> Tool:
    return Tool(
        as_text(tool.get("name")),
        tool.get("parameters"),
        as_text(tool.get("description")),
        as_bool(tool.get("strict")),
    )


def _read_tool_choice(choice: Any) -> ToolChoice | None:
    if choice in ("auto", "none", "required"):
        return ToolChoice(choice)
    fields = as_dict(choice)
    if fields.get("type") in _CLIENT_TOOLS and (name := as_text(fields.get("name"))):
        return ToolChoice("required", (name,))
    if fields.get("type") != "allowed_tools":
        return None
    allowed = [as_dict(tool) for tool in as_list(fields.get("tools"))]
    if any(tool.get("type") not in _CLIENT_TOOLS for tool in allowed):
        return None  # a hosted tool or a whole namespace may meet it
    names = tuple(as_text(tool.get("name")) for tool in allowed)
    if fields.get("mode") in ("none", "required"):
        return ToolChoice(fields["mode"], names)
    return ToolChoice("auto", names)


def read_messages(body: Json) -> list[Message]:
    """The assistant's reasoning, text and calls are separate items here, and are joined into one turn."""
    messages = []
    if instructions := as_text(body.get("instructions")):
        messages.append(Message.of("system", instructions))
    items = body.get("input")
    if type(items) is str:
        return [*messages, Message.of("user", items)]
    turns = [turn for item in as_list(items) if (turn := _read_item(as_dict(item)))]
    for role, group in groupby(turns, key=lambda turn: turn.role):
        if role == "assistant":
            messages.append(Message(role, [part for turn in group for part in turn.parts]))
        else:
            messages += group
    return messages


def _read_item(item: Json) -> Message | None:
    """None for an item with no neutral form, such as a reference or a hosted tool's call."""
    call_id, name = as_text(item.get("call_id")), as_text(item.get("name"))
    match item.get("type"):
        case "message" | None if "content" in item:
            role: Role = item["role"] if item.get("role") in _ROLES else "user"
            return Message(role, _read_content(item["content"]))
        case "input_text" | "input_image":
            return Message("user", _read_content([item]))
        case "function_call":
            return Message("assistant", [ToolCall(call_id, name, as_text(item.get("arguments")))])
        case "custom_tool_call":
            return Message("assistant", [ToolCall(call_id, name, as_text(item.get("input")), is_function=False)])
        case "function_call_output" | "custom_tool_call_output":
            return Message("tool", [ToolResult(call_id, _read_content(item.get("output")))])
        case "reasoning":
            return Message("assistant", [Reasoning(reasoning_text(item), as_text(item.get("encrypted_content")))])
    return None


def reasoning_text(item: Json) -> str:
    """A reasoning item's raw text, or else its summary."""
    parts = as_list(item.get("content")) or as_list(item.get("summary"))
    return "".join([as_text(as_dict(part).get("text")) for part in parts])


def _read_content(content: Any) -> list[Text | Image]:
    if type(content) is str:
        return [Text(content)]
    parts: list[Text | Image] = []
    for part in map(as_dict, as_list(content)):
        if part.get("type") == "input_image":
            parts.append(Image(as_text(part.get("image_url"))))
        elif type(part.get("text")) is str:
            parts.append(Text(part["text"]))
    return parts


def write_request(prompt: Prompt) -> Json:
    fields = {
        "model": prompt.model,
        "input": [item for message in prompt.messages for item in write_message(message)],
        "max_output_tokens": prompt.cap,
        "tools": [_write_tool(tool) for tool in prompt.tools] or None,
        "tool_choice": prompt.tool_choice and _write_tool_choice(prompt.tool_choice),
        "parallel_tool_calls": prompt.parallel_calls,
        "temperature": prompt.temperature,
        "top_p": prompt.top_p,
        "reasoning": {"effort": prompt.effort} if prompt.effort else None,
        "text": prompt.output_format and {"format": _write_format(prompt.output_format)},
        "stream": prompt.stream or None,
    }
    return without_nulls(fields) | prompt.native


def write_message(message: Message) -> list[Json]:
    """Each call, result and piece of reasoning is an item of its own, so one turn may become several."""
    items = []
    for is_content, parts in groupby(message.parts, key=lambda part: isinstance(part, Text | Image)):
        if is_content:
            content = _write_content(list(parts), message.role)
            items.append({"type": "message", "role": message.role, "content": content})
        else:
            items += [_write_item(part) for part in parts if not isinstance(part, Text | Image)]
    return items


def _write_item(part: Reasoning | ToolCall | ToolResult) -> Json:
    if isinstance(part, Reasoning):
        summary = [{"type": "summary_text", "text": part.text}] if part.text else []
        return without_nulls({"type": "reasoning", "summary": summary, "encrypted_content": part.signature or None})
    if isinstance(part, ToolCall):
        return {"type": "function_call", "call_id": part.id, "name": part.name, "arguments": part.arguments}
    return {"type": "function_call_output", "call_id": part.call_id, "output": _write_content(part.parts, "tool")}


def _write_content(parts: Sequence[Part], role: Role) -> str | list[Json]:
    if not parts:
        return ""
    if len(parts) == 1 and isinstance(parts[0], Text):
        return parts[0].text
    return [_write_part(part, role) for part in parts if isinstance(part, Text | Image)]


def _write_part(part: Text | Image, role: Role) -> Json:
    if isinstance(part, Image):
        return {"type": "input_image", "image_url": part.url, "detail": "auto"}
    return {"type": "output_text" if role == "assistant" else "input_text", "text": part.text}


def _write_tool(tool: Tool) -> Json:
    fields = {
        "type": "function",
        "name": tool.name,
        "description": tool.description or None,
        "parameters": tool.schema,
        "strict": tool.strict,
    }
    return without_nulls(fields)


def _write_tool_choice(choice: ToolChoice) -> str | Json:
    if not choice.names:
        return choice.mode
    named = [{"type": "function", "name": name} for name in choice.names]
    if choice.mode == "required" and len(named) == 1:
        return named[0]
    return {"type": "allowed_tools", "mode": choice.mode, "tools": named}


def _write_format(wanted: OutputFormat) -> Json:
    if wanted.schema is None:
        return {"type": "json_object"}
    return {"type": "json_schema", "name": wanted.name, "strict": True, "schema": wanted.schema}
