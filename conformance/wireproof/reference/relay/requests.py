"""A prompt, written for an upstream of each protocol."""

import re
from collections.abc import Sequence
from itertools import groupby

from wireproof.conversation import Image, Message, Part, Prompt, Reasoning, Text, Tool, ToolCall, ToolResult
from wireproof.reference import model
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, parse_json, without_nulls

LEAST_RESPONSES_CAP = 16
_INSTRUCTIONS = ("system", "developer")
_DATA_URI = re.compile(r"data:([^;,]*);base64,(.*)", re.DOTALL)


def _sampling(prompt: Prompt) -> Json:
    return {"model": prompt.model, "temperature": prompt.temperature, "top_p": prompt.top_p, "stream": prompt.stream}


def _function(tool: Tool, schema_field: str = "parameters") -> Json:
    schema = tool.schema or {"type": "object", "properties": {}}
    fields = {"name": tool.name, "description": tool.description or None, schema_field: schema, "strict": tool.strict}
    return without_nulls(fields)


def _offered(prompt: Prompt) -> Sequence[Tool]:
    """A choice among several names is carried by offering only those tools."""
    choice = prompt.tool_choice
    if choice and choice.names and not _named(prompt):
        return [tool for tool in prompt.tools if tool.name in choice.names]
    return prompt.tools


def _named(prompt: Prompt) -> str:
    choice = prompt.tool_choice
    return choice.names[0] if choice and choice.mode == "required" and len(choice.names) == 1 else ""


def _mode(prompt: Prompt) -> str | None:
    return prompt.tool_choice.mode if prompt.tool_choice and prompt.tools else None


def _results_together(messages: Sequence[Message]) -> list[Message]:
    """Responses allows instructions between two results. The other protocols need them after the last."""
    ordered = list(messages)
    for position in range(1, len(ordered) - 1):
        before, middle, after = ordered[position - 1 : position + 2]
        if before.role == after.role == "tool" and middle.role in ("system", "developer"):
            ordered[position : position + 2] = after, middle
    return ordered


def _turns(prompt: Prompt) -> list[Message]:
    """The messages, with an assistant's consecutive ones joined, and each run of results too."""
    turns = []
    for role, run in groupby(_results_together(prompt.messages), key=lambda message: message.role):
        messages = list(run)
        if role in ("assistant", "tool"):
            messages = [Message(role, [part for message in messages for part in message.parts])]
        turns += messages
    return turns


# Chat


def for_chat(prompt: Prompt) -> Json:
    named = _named(prompt)
    fields = _sampling(prompt) | {
        "messages": [message for turn in _turns(prompt) for message in _chat_messages(turn)],
        "max_tokens": prompt.cap,
        "stop": list(prompt.stops) or None,
        "tools": [{"type": "function", "function": _function(tool)} for tool in _offered(prompt)] or None,
        "tool_choice": {"type": "function", "function": {"name": named}} if named else _mode(prompt),
        "parallel_tool_calls": prompt.parallel_calls,
        "reasoning_effort": prompt.effort,
        "stream_options": {"include_usage": True} if prompt.stream else None,
    }
    if wanted := prompt.output_format:
        described = {"type": "json_schema", "json_schema": {"name": wanted.name, "schema": wanted.schema}}
        fields["response_format"] = described if wanted.schema else {"type": "json_object"}
    return without_nulls(fields)


def _chat_messages(turn: Message) -> list[Json]:
    if turn.role == "tool":
        return _chat_results([part for part in turn.parts if isinstance(part, ToolResult)])
    message: Json = {"role": turn.role, "content": _chat_content(turn.parts)}
    if reasoning := "".join(part.text for part in turn.parts if isinstance(part, Reasoning)):
        message["reasoning_content"] = reasoning
    for call in turn.parts:
        if isinstance(call, ToolCall):
            function = {"name": call.name, "arguments": call.arguments}
            message.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function})
    return [message]


def _chat_results(results: list[ToolResult]) -> list[Json]:
    """A tool's message cannot hold an image, so images follow in a user's."""
    messages = [
        {"role": "tool", "tool_call_id": result.call_id, "content": Message("tool", [result]).text}
        for result in results
    ]
    images = [part for result in results for part in result.parts if isinstance(part, Image)]
    return [*messages, {"role": "user", "content": _chat_content(images)}] if images else messages


def _chat_content(parts: Sequence[Part]) -> str | list[Json]:
    content: list[Json] = []
    for part in parts:
        if isinstance(part, Text):
            content.append({"type": "text", "text": part.text})
        elif isinstance(part, Image):
            content.append({"type": "image_url", "image_url": {"url": part.url}})
    return content or ""


# Responses


def for_responses(prompt: Prompt) -> Json:
    named = _named(prompt)
    fields = _sampling(prompt) | {
        "input": [item for message in prompt.messages for item in _items(message)],
        "max_output_tokens": None if prompt.cap is None else max(prompt.cap, LEAST_RESPONSES_CAP),
        "tools": [{"type": "function"} | _function(tool) for tool in _offered(prompt)] or None,
        "tool_choice": {"type": "function", "name": named} if named else _mode(prompt),
        "parallel_tool_calls": prompt.parallel_calls,
        "reasoning": {"effort": prompt.effort} if prompt.effort else None,
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if wanted := prompt.output_format:
        described = {"type": "json_schema", "name": wanted.name, "schema": wanted.schema}
        fields["text"] = {"format": described if wanted.schema else {"type": "json_object"}}
    return without_nulls(fields)


def _items(message: Message) -> list[Json]:
    items: list[Json] = []
    for part in message.parts:
        if isinstance(part, ToolCall):
            items.append({"type": "function_call", "call_id": part.id, "name": part.name, "arguments": part.arguments})
        elif isinstance(part, ToolResult):
            output = [_input_part(inner) for inner in part.parts] or ""
            items.append({"type": "function_call_output", "call_id": part.call_id, "output": output})
        elif isinstance(part, Reasoning):
            summary = [{"type": "summary_text", "text": part.text}]
            if part.signature:
                items.append({"type": "reasoning", "summary": summary, "encrypted_content": part.signature})
        else:
            is_own_text = message.role == "assistant" and isinstance(part, Text)
            content = Message("assistant", [part]).text if is_own_text else [_input_part(part)]
            items.append({"type": "message", "role": message.role, "content": content})
    return items


def _input_part(part: Text | Image) -> Json:
    if isinstance(part, Image):
        return {"type": "input_image", "image_url": part.url, "detail": "auto"}
    return {"type": "input_text", "text": part.text}


# Messages


def for_messages(prompt: Prompt) -> Json:
    turns = _turns(prompt)
    system = _blocks([part for turn in turns if turn.role in _INSTRUCTIONS for part in turn.parts])
    messages = [
        {"role": "assistant" if turn.role == "assistant" else "user", "content": blocks}
        for turn in turns
        if turn.role not in _INSTRUCTIONS and (blocks := _blocks(turn.parts))
    ]
    fields: Json = _sampling(prompt) | {
        "system": system or None,
        "messages": messages or [{"role": "user", "content": "."}],
        "max_tokens": model.MAX_OUTPUT if prompt.cap is None else prompt.cap,
        "stop_sequences": list(prompt.stops) or None,
        "tools": [_function(tool, "input_schema") for tool in _offered(prompt)] or None,
        "tool_choice": _messages_choice(prompt) if prompt.tools else None,
    }
    if prompt.effort not in (None, "none"):
        fields["thinking"] = {"type": "adaptive"}
        fields["output_config"] = {"effort": "low" if prompt.effort == "minimal" else prompt.effort}
    if wanted := prompt.output_format:
        described = {"type": "json_schema", "schema": wanted.schema or {"type": "object"}}
        fields.setdefault("output_config", {})["format"] = described
    return without_nulls(fields)


def _messages_choice(prompt: Prompt) -> Json:
    mode, named = _mode(prompt) or "auto", _named(prompt)
    choice: Json = {"type": "tool", "name": named} if named else {"type": "any" if mode == "required" else mode}
    if prompt.parallel_calls is False and mode != "none":
        choice["disable_parallel_tool_use"] = True
    return choice


def _blocks(parts: Sequence[Part]) -> list[Json]:
    return [block for part in parts if (block := _block(part))]


def _block(part: Part) -> Json | None:
    """None for what Messages refuses and a model does not need: blank text, and reasoning that is not signed."""
    if isinstance(part, Text):
        return {"type": "text", "text": part.text} if part.text.strip() else None
    if isinstance(part, Image):
        inline = _DATA_URI.fullmatch(part.url)
        source = {"type": "base64", "media_type": inline[1], "data": inline[2]} if inline else None
        return {"type": "image", "source": source or {"type": "url", "url": part.url}}
    if isinstance(part, Reasoning):
        return {"type": "thinking", "thinking": part.text, "signature": part.signature} if part.signature else None
    if isinstance(part, ToolCall):
        arguments = as_dict(parse_json(part.arguments)[0])
        return {"type": "tool_use", "id": _safe_id(part.id), "name": part.name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": _safe_id(part.call_id), "content": _blocks(part.parts)}
    return result | {"is_error": part.is_error}


def _safe_id(call_id: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", lambda odd: f"-{ord(odd[0]):x}-", call_id)


WRITERS = {"chat": for_chat, "responses": for_responses, "messages": for_messages}
