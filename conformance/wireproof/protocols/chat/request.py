"""Chat requests, read into neutral values and written from them."""

from collections.abc import Sequence
from typing import Any, get_args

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

_ROLES = get_args(Role)
_PLAIN_FIELDS = {"model", "messages", "stream", "max_tokens"}


def read_options(body: Json) -> Options:
    options = Options(
        model=as_text(body.get("model")),
        stream=as_bool(body.get("stream") or False),
        cap=as_int(body.get("max_tokens")),
        choices=1,
        native=body,
    )
    if not _PLAIN_FIELDS.issuperset(body):
        _read_sampling(body, options)
        _read_tools(body, options)
    return options


def _read_sampling(body: Json, options: Options) -> None:
    newer_cap = as_int(body.get("max_completion_tokens"))
    if newer_cap is not None and (options.cap is None or newer_cap > options.cap):  # a server may go by either
        options.cap, options.cap_alias = newer_cap, "max_completion_tokens"
    options.choices = max(as_int(body.get("n")) or 1, 1)
    options.temperature = as_number(body.get("temperature"))
    options.top_p = as_number(body.get("top_p"))
    options.effort = as_text(body.get("reasoning_effort")) or None
    options.stream_usage = bool(as_dict(body.get("stream_options")).get("include_usage"))
    if stop := body.get("stop"):
        options.stops = tuple(item for item in as_list(stop) or [stop] if as_text(item))
    wanted = as_dict(body.get("response_format"))
    if wanted.get("type") in ("json_object", "json_schema"):
        options.output_format = OutputFormat(as_dict(wanted.get("json_schema")).get("schema"))


def _read_tools(body: Json, options: Options) -> None:
    options.tools = [_read_tool(as_dict(tool)) for tool in as_list(body.get("tools"))]
    options.tool_choice = _read_tool_choice(body.get("tool_choice"))
    options.parallel_calls = as_bool(body.get("parallel_tool_calls"))


def _read_tool(tool: Json) -> Tool:
    function = as_dict(tool.get("function") or tool.get("custom"))
    return Tool(
        as_text(function.get("name")),
        function.get("parameters"),
        as_text(function.get("description")),
        as_bool(function.get("strict")),
    )


def _read_tool_choice(choice: Any) -> ToolChoice | None:
    if choice in ("auto", "none", "required"):
        return ToolChoice(choice)
    if name := _read_tool(as_dict(choice)).name:
        return ToolChoice("required", (name,))
    if allowed := as_dict(as_dict(choice).get("allowed_tools")):
        names = tuple(_read_tool(as_dict(tool)).name for tool in as_list(allowed.get("tools")))
        return ToolChoice("required" if allowed.get("mode") == "required" else "auto", names)
    return None


def read_messages(body: Json) -> list[Message]:
    return [_read_message(as_dict(message)) for message in as_list(body.get("messages"))]


def _read_message(message: Json) -> Message:
    role: Role = message["role"] if message.get("role") in _ROLES else "user"
    content = _read_content(message.get("content"))
    if role == "tool":
        return Message(role, [ToolResult(as_text(message.get("tool_call_id")), content)])
    parts: list[Part] = []
    if reasoning := as_text(message.get("reasoning") or message.get("reasoning_content")):
        parts.append(Reasoning(reasoning))
    parts += content
    for call in map(as_dict, as_list(message.get("tool_calls"))):
        function = as_dict(call.get("function"))
        name, arguments = as_text(function.get("name")), as_text(function.get("arguments"))
        parts.append(ToolCall(as_text(call.get("id")), name, arguments))
    return Message(role, parts)


def _read_content(content: Any) -> list[Text | Image]:
    if type(content) is str:
        return [Text(content)]
    parts: list[Text | Image] = []
    for part in map(as_dict, as_list(content)):
        if part.get("type") == "image_url":
            parts.append(Image(as_text(as_dict(part.get("image_url")).get("url"))))
        elif type(part.get("text")) is str:
            parts.append(Text(part["text"]))
    return parts


def write_request(prompt: Prompt) -> Json:
    fields = {
        "model": prompt.model,
        "messages": [written for message in prompt.messages for written in write_message(message)],
        prompt.cap_alias or "max_tokens": prompt.cap,
        "n": prompt.choices if prompt.choices != 1 else None,
        "stop": list(prompt.stops) or None,
        "tools": [_write_tool(tool) for tool in prompt.tools] or None,
        "tool_choice": prompt.tool_choice and _write_tool_choice(prompt.tool_choice),
        "parallel_tool_calls": prompt.parallel_calls,
        "temperature": prompt.temperature,
        "top_p": prompt.top_p,
        "reasoning_effort": prompt.effort,
        "response_format": prompt.output_format and _write_format(prompt.output_format),
        "stream": prompt.stream or None,
        "stream_options": {"include_usage": True} if prompt.stream and prompt.stream_usage else None,
    }
    return without_nulls(fields) | prompt.native


def write_message(message: Message) -> list[Json]:
    """Chat has one message for each tool result, so one turn may become several."""
    if message.role == "tool":
        results = [part for part in message.parts if isinstance(part, ToolResult)]
        return [{"role": "tool", "tool_call_id": one.call_id, "content": _write_content(one.parts)} for one in results]
    content = [part for part in message.parts if isinstance(part, Text | Image)]
    calls = [_write_call(part) for part in message.parts if isinstance(part, ToolCall)]
    written: Json = {"role": message.role, "content": _write_content(content) if content or not calls else None}
    if reasoning := "".join(part.text for part in message.parts if isinstance(part, Reasoning)):
        written["reasoning_content"] = reasoning
    if calls:
        written["tool_calls"] = calls
    return [written]


def _write_content(parts: Sequence[Text | Image]) -> str | list[Json]:
    if not parts:
        return ""
    if len(parts) == 1 and isinstance(parts[0], Text):
        return parts[0].text
    return [_write_part(part) for part in parts]


def _write_part(part: Text | Image) -> Json:
    if isinstance(part, Image):
        return {"type": "image_url", "image_url": {"url": part.url}}
    return {"type": "text", "text": part.text}


def _write_call(call: ToolCall) -> Json:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def _write_tool(tool: Tool) -> Json:
    function = {
        "name": tool.name,
        "description": tool.description or None,
        "parameters": tool.schema,
        "strict": tool.strict,
    }
    return {"type": "function", "function": without_nulls(function)}


def _write_tool_choice(choice: ToolChoice) -> str | Json:
    if not choice.names:
        return choice.mode
    named = [{"type": "function", "function": {"name": name}} for name in choice.names]
    if choice.mode == "required" and len(named) == 1:
        return named[0]
    return {"type": "allowed_tools", "allowed_tools": {"mode": choice.mode, "tools": named}}


def _write_format(wanted: OutputFormat) -> Json:
    if wanted.schema is None:
        return {"type": "json_object"}
    return {"type": "json_schema", "json_schema": {"name": wanted.name, "strict": True, "schema": wanted.schema}}
