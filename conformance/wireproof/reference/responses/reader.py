"""A Responses request, read into a prompt."""

from typing import Any

from wireproof.conversation import (
    Image,
    Message,
    OutputFormat,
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


def read_prompt(fields: Json, items: list[Json]) -> Prompt:
    """`items` is the whole history, stored turns included."""
    messages = [Message.of("system", fields["instructions"])] if fields.get("instructions") else []
    messages += [message for item in items if (message := _message(item))]
    return Prompt(
        model=fields["model"],
        messages=messages,
        stream=fields.get("stream") is True,
        cap=as_int(fields.get("max_output_tokens")),
        tools=[_tool(tool) for tool in fields.get("tools") or () if tool["type"] == "function"],
        tool_choice=_tool_choice(fields.get("tool_choice")),
        parallel_calls=fields.get("parallel_tool_calls"),
        temperature=fields.get("temperature"),
        top_p=fields.get("top_p"),
        effort=as_dict(fields.get("reasoning")).get("effort"),
        output_format=_output_format(as_dict(as_dict(fields.get("text")).get("format"))),
        native=fields,
    )


def _message(item: Json) -> Message | None:
    """None for an item that the model does not read, such as a hosted tool's call."""
    match item.get("type", "message"):
        case "message":
            return Message(item["role"], _content(item["content"]))
        case "reasoning":
            summary = "".join(part["text"] for part in item["summary"])
            return Message("assistant", [Reasoning(summary, item.get("encrypted_content") or "")])
        case "function_call":
            return Message("assistant", [ToolCall(item["call_id"], item["name"], item["arguments"])])
        case "custom_tool_call":
            return Message("assistant", [ToolCall(item["call_id"], item["name"], item["input"], is_function=False)])
        case "function_call_output" | "custom_tool_call_output":
            return Message("tool", [ToolResult(item["call_id"], _content(item["output"]))])
    return None


def _content(content: Any) -> list[Text | Image]:
    if isinstance(content, str):
        return [Text(content)]
    parts: list[Text | Image] = []
    for part in content:
        if part["type"] == "input_image":
            parts.append(Image(part.get("image_url") or ""))
        elif "text" in part:
            parts.append(Text(part["text"]))
    return parts


def _tool(tool: Json) -> Tool:
    return Tool(tool["name"], tool.get("parameters"), tool.get("description") or "", tool.get("strict"))


def _tool_choice(choice: Any) -> ToolChoice | None:
    if choice is None:
        return None
    if choice in ("auto", "none", "required"):
        return ToolChoice(choice)
    if choice["type"] == "allowed_tools":
        return ToolChoice(choice.get("mode", "auto"), tuple(tool.get("name", "") for tool in choice["tools"]))
    return ToolChoice("required", (choice.get("name", ""),))


def _output_format(wanted: Json) -> OutputFormat | None:
    if wanted.get("type") not in ("json_object", "json_schema"):
        return None
    return OutputFormat(wanted.get("schema"), wanted.get("name", "answer"))
