"""A stand-in for a language model: it repeats, tells a story, calls tools, and keeps to caps and stops."""

import json
import re
from itertools import cycle, islice
from typing import Any

from wireproof.reference.turn import Answer, Call
from wireproof.wire.exchange import Json

MAX_OUTPUT = 4096
_STORY = "The old sailor watched the grey waves roll toward a distant harbour while gulls circled over his boat."
_SAMPLES = {"string": "Oslo", "integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else " ".join(str(part.get("text", "")) for part in content)


def tokens(text: str) -> list[str]:
    return re.findall(r" ?[^ ]+", text)


def prompt_tokens(fields: Json) -> int:
    return sum(len(tokens(text_of(message))) + 3 for message in fields["messages"]) + 4 * len(fields.get("tools") or ())


def answer(fields: Json, thoughts: int = 0) -> Answer:
    """Answer a valid request, after reasoning for so many tokens."""
    cap = min(fields.get("max_completion_tokens") or fields.get("max_tokens") or MAX_OUTPUT, MAX_OUTPUT)
    result = Answer(
        [], reasoning=[" hmm"] * min(thoughts, cap), prompt_tokens=prompt_tokens(fields), choices=fields.get("n") or 1
    )
    room = cap - len(result.reasoning)
    if calls := _calls(fields):
        result.calls = calls[: room // 6]
        result.finish = "tool_calls" if result.calls == calls else "length"
        return result
    wanted = _text(fields)
    result.text, result.finish = wanted[:room], "length" if len(wanted) > room else "stop"
    stop, written = fields.get("stop") or [], "".join(result.text)
    if hits := [
        written.index(item) for item in ([stop] if isinstance(stop, str) else stop) if item and item in written
    ]:
        result.text, result.finish = tokens(written[: min(hits)]), "stop"
    return result


def _text(fields: Json) -> list[str]:
    prompt, form = text_of(fields["messages"][-1]), fields.get("response_format") or {}
    if form.get("type") in ("json_object", "json_schema"):
        return tokens(json.dumps(_instance(form.get("json_schema", {}).get("schema"))))
    if prompt.startswith("Repeat exactly: "):
        return tokens(prompt.partition(": ")[2])
    if "story" in prompt:
        return list(islice(cycle(tokens(" " + _STORY)), 600))
    return ["OK", ",", " here", " it", " is."]


def _calls(fields: Json) -> list[Call]:
    functions = [tool["function"] for tool in fields.get("tools") or () if "function" in tool]
    choice, last = fields.get("tool_choice", "auto"), fields["messages"][-1]
    if isinstance(choice, dict):
        functions = [function for function in functions if function["name"] == choice.get("function", {}).get("name")]
    elif choice == "none" or (choice == "auto" and (last["role"] != "user" or "weather" not in text_of(last))):
        return []
    count = 2 if " and " in text_of(last) and fields.get("parallel_tool_calls") is not False else 1
    return [
        Call(function["name"], json.dumps(_instance(function.get("parameters")))) for function in functions[:1] * count
    ]


def _instance(schema: Any) -> Json:
    """An object with a schema's required properties."""
    properties = (schema or {}).get("properties", {})
    return {
        name: _SAMPLES.get(str(properties.get(name, {}).get("type"))) for name in (schema or {}).get("required", ())
    }
