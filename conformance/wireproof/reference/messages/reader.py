"""A Messages request, read into a prompt."""

import json
from itertools import groupby
from typing import Any

from wireproof.conversation import (
    Image,
    Message,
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
from wireproof.wire.values import as_dict, as_int


def read_prompt(fields: Json) -> Prompt:
    messages = [Message("system", _parts(fields["system"]))] if fields.get("system") else []
    for role, turns in groupby(fields["messages"], key=lambda turn: turn["role"]):
        messages += _messages(role, [_parts(turn["content"]) for turn in turns])
    choice = fields.get("tool_choice") or {}
    output_format = as_dict(fields.get("output_config")).get("format")
    return Prompt(
        model=fields["model"],
        messages=messages,
        stream=fields.get("stream") is True,
        cap=as_int(fields.get("max_tokens")),
        stops=tuple(fields.get("stop_sequences") or ()),
        tools=[_tool(tool) for tool in fields.get("tools") or () if tool.get("type") in (None, "custom")],
        tool_choice=_tool_choice(choice),
        parallel_calls=False if choice.get("disable_parallel_tool_use") else None,
        temperature=fields.get("temperature"),
        top_p=fields.get("top_p"),
        effort=_effort(fields),
        output_format=OutputFormat(output_format["schema"]) if output_format else None,
        native=fields,
    )


def _messages(role: Role, turns: list[list[Part]]) -> list[Message]:
    """Consecutive turns of one role. An assistant's are one turn, and tool results are messages of their own."""
    if role == "assistant":
        return [Message(role, [part for parts in turns for part in parts])]
    messages = []
    for parts in turns:
        for is_result, run in groupby(parts, key=lambda part: isinstance(part, ToolResult)):
            messages.append(Message("tool" if is_result else role, list(run)))
    return messages


def _parts(content: Any) -> list[Part]:
    if isinstance(content, str):
        return [Text(content)]
    return [part for block in content if (part := _part(block))]


def _part(block: Json) -> Part | None:
    """None for a block that the model does not read, such as a server tool's result."""
    match block["type"]:
        case "text":
            return Text(block["text"])
        case "image":
            return Image(_image_url(block["source"]))
        case "thinking":
            return Reasoning(block["thinking"], block["signature"])
        case "redacted_thinking":
            return Reasoning("", block["data"])
        case "tool_use":
            return ToolCall(block["id"], block["name"], json.dumps(block["input"], ensure_ascii=False))
        case "tool_result":
            content = [part for part in _parts(block.get("content") or []) if isinstance(part, Text | Image)]
            return ToolResult(block["tool_use_id"], content, bool(block.get("is_error")))
    return None


def _image_url(source: Json) -> str:
    if source["type"] == "base64":
        return f"data:{source['media_type']};base64,{source['data']}"
    return str(source.get("url", ""))


def _tool(tool: Json) -> Tool:
    return Tool(tool["name"], tool["input_schema"], tool.get("description") or "", tool.get("strict"))


def _tool_choice(choice: Json) -> ToolChoice | None:
    if not choice:
        return None
    if choice["type"] == "tool":
        return ToolChoice("required", (choice["name"],))
    return ToolChoice("required" if choice["type"] == "any" else choice["type"])


def _effort(fields: Json) -> str | None:
    if not (thinking := fields.get("thinking")):
        return None
    if thinking["type"] == "disabled":
        return "none"
    return as_dict(fields.get("output_config")).get("effort") or "high"
