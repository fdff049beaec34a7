"""Messages requests, read into neutral values and written from them."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from wireproof.conversation import (
    Image,
    Message,
    Options,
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
from wireproof.protocols.messages.response import input_text
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_bool, as_dict, as_int, as_list, as_number, as_text, parse_json, without_nulls

_PLAIN_FIELDS = {"model", "messages", "stream", "max_tokens", "system"}
_INSTRUCTION_ROLES = ("system", "developer")
_CLIENT_TOOL_TYPES = ("custom", "bash_", "computer_", "text_editor_", "memory_")  # the server runs every other type
_ANY_OBJECT = {"type": "object", "properties": {}}
_DATA_URI = re.compile(r"data:([^;,]*);base64,(.*)", re.DOTALL)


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
    options.temperature = as_number(body.get("temperature"))
    options.top_p = as_number(body.get("top_p"))
    options.stops = tuple(stop for stop in as_list(body.get("stop_sequences")) if as_text(stop))
    output = as_dict(body.get("output_config"))
    is_thinking_off = as_dict(body.get("thinking")).get("type") == "disabled"
    options.effort = "none" if is_thinking_off else as_text(output.get("effort")) or None
    if wanted := as_dict(output.get("format") or body.get("output_format")):
        options.output_format = OutputFormat(wanted.get("schema"))


def _read_tools(body: Json, options: Options) -> None:
    tools = [as_dict(tool) for tool in as_list(body.get("tools"))]
    hosted = [as_text(tool.get("name")) for tool in tools if _is_hosted(tool)]
    options.tools = [_read_tool(tool) for tool in tools]
    options.has_hosted_tools = bool(hosted or body.get("mcp_servers"))
    choice = as_dict(body.get("tool_choice"))
    options.tool_choice = _read_tool_choice(choice, hosted)
    if type(is_single := choice.get("disable_parallel_tool_use")) is bool:
        options.parallel_calls = not is_single


def _is_hosted(tool: Json) -> bool:
    return not (as_text(tool.get("type")) or "custom").startswith(_CLIENT_TOOL_TYPES)


def _read_tool(tool: Json) -> Tool:
    return Tool(
        as_text(tool.get("name")),
        tool.get("input_schema"),
        as_text(tool.get("description")),
        as_bool(tool.get("strict")),
    )


def _read_tool_choice(choice: Json, hosted: list[str]) -> ToolChoice | None:
    mode, name = choice.get("type"), as_text(choice.get("name"))
    if mode in ("auto", "none"):
        return ToolChoice(mode)
    if mode == "any" or (mode == "tool" and name in hosted):  # a hosted tool's call is no call to the client
        return ToolChoice("required")
    if mode == "tool" and name:
        return ToolChoice("required", (name,))
    return None


def read_messages(body: Json) -> list[Message]:
    messages = []
    if system := body.get("system"):
        messages.append(Message("system", _read_parts(system)))
    for turn in map(as_dict, as_list(body.get("messages"))):
        messages += _read_turn(turn)
    return messages


def _read_turn(turn: Json) -> list[Message]:
    """A user's turn may hold tool results and then its own words, which are two neutral messages."""
    parts = _read_parts(turn.get("content"))
    if turn.get("role") in ("assistant", "system"):
        return [Message(turn["role"], parts)]
    results = [part for part in parts if isinstance(part, ToolResult)]
    if not results:
        return [Message("user", parts)]
    rest = [part for part in parts if not isinstance(part, ToolResult)]
    return [Message("tool", results), Message("user", rest)] if rest else [Message("tool", results)]


def _read_parts(content: Any) -> list[Part]:
    if type(content) is str:
        return [Text(content)]
    parts = (_read_block(as_dict(block)) for block in as_list(content))
    return [part for part in parts if part is not None]


def _read_block(block: Json) -> Part | None:
    match block.get("type"):
        case "thinking":
            return Reasoning(as_text(block.get("thinking")), as_text(block.get("signature")))
        case "redacted_thinking":
            return Reasoning("", as_text(block.get("data")))
        case "tool_use":
            return ToolCall(as_text(block.get("id")), as_text(block.get("name")), input_text(block))
        case "tool_result":
            return _read_result(block)
        case _:
            return _read_text_or_image(block)


def _read_result(block: Json) -> ToolResult:
    content = block.get("content")
    blocks = [{"type": "text", "text": content}] if type(content) is str else as_list(content)
    parts = [part for inner in blocks if (part := _read_text_or_image(as_dict(inner))) is not None]
    return ToolResult(as_text(block.get("tool_use_id")), parts, block.get("is_error") is True)


def _read_text_or_image(block: Json) -> Text | Image | None:
    if block.get("type") == "text":
        return Text(as_text(block.get("text")))
    if block.get("type") != "image":
        return None
    source = as_dict(block.get("source"))
    if source.get("type") == "base64":
        return Image(f"data:{as_text(source.get('media_type'))};base64,{as_text(source.get('data'))}")
    return Image(as_text(source.get("url")))


def write_request(prompt: Prompt) -> Json:
    instructions = list(takewhile(lambda message: message.role in _INSTRUCTION_ROLES, prompt.messages))
    system = [part for message in instructions for part in message.parts]
    fields = {
        "model": prompt.model,
        "max_tokens": prompt.cap,
        "system": _write_content(system) if system else None,
        "messages": [write_message(message) for message in _with_results_joined(prompt.messages[len(instructions) :])],
        "stop_sequences": list(prompt.stops) or None,
        "tools": [_write_tool(tool) for tool in prompt.tools] or None,
        "tool_choice": _write_tool_choice(prompt.tool_choice, prompt.parallel_calls),
        "temperature": prompt.temperature,
        "top_p": prompt.top_p,
        "thinking": _write_thinking(prompt.effort),
        "output_config": _write_output_config(prompt) or None,
        "stream": prompt.stream or None,
    }
    return without_nulls(fields) | prompt.native


def _with_results_joined(messages: Sequence[Message]) -> list[Message]:
    """The results of one turn's calls must all be in the next turn."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1].role == message.role == "tool":
            joined[-1] = Message("tool", [*joined[-1].parts, *message.parts])
        else:
            joined.append(message)
    return joined


def write_message(message: Message) -> Json:
    role = {"tool": "user", "developer": "system"}.get(message.role, message.role)
    return {"role": role, "content": _write_content(message.parts)}


def _write_content(parts: Sequence[Part]) -> str | list[Json]:
    if len(parts) == 1 and isinstance(parts[0], Text):
        return parts[0].text
    return [_write_block(part) for part in parts]


def _write_block(part: Part) -> Json:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    if isinstance(part, Image):
        return {"type": "image", "source": _write_image_source(part.url)}
    if isinstance(part, Reasoning):
        return {"type": "thinking", "thinking": part.text, "signature": part.signature}
    if isinstance(part, ToolCall):
        return {"type": "tool_use", "id": part.id, "name": part.name, "input": as_dict(parse_json(part.arguments)[0])}
    result = {"type": "tool_result", "tool_use_id": part.call_id, "content": _write_content(part.parts)}
    return result | {"is_error": True} if part.is_error else result


def _write_image_source(url: str) -> Json:
    if inline := _DATA_URI.fullmatch(url):
        return {"type": "base64", "media_type": inline[1], "data": inline[2]}
    return {"type": "url", "url": url}


def _write_tool(tool: Tool) -> Json:
    fields = {
        "name": tool.name,
        "description": tool.description or None,
        "input_schema": _ANY_OBJECT if tool.schema is None else tool.schema,
        "strict": tool.strict,
    }
    return without_nulls(fields)


def _write_tool_choice(choice: ToolChoice | None, parallel_calls: bool | None) -> Json | None:
    if choice is None and parallel_calls is None:
        return None
    choice = choice or ToolChoice("auto")
    written: Json = {"type": "any" if choice.mode == "required" else choice.mode}
    if choice.mode == "required" and len(choice.names) == 1:
        written = {"type": "tool", "name": choice.names[0]}
    if parallel_calls is not None and choice.mode != "none":
        written["disable_parallel_tool_use"] = not parallel_calls
    return written


def _write_thinking(effort: str | None) -> Json | None:
    if effort is None:
        return None
    return {"type": "disabled" if effort == "none" else "adaptive"}


def _write_output_config(prompt: Prompt) -> Json:
    config: Json = {}
    if prompt.effort not in (None, "none"):
        config["effort"] = prompt.effort
    if wanted := prompt.output_format:
        config["format"] = {"type": "json_schema", "schema": _ANY_OBJECT if wanted.schema is None else wanted.schema}
    return config
