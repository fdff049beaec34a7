"""A stand-in for a language model: it repeats, tells a story, calls tools, and keeps to caps and stops."""

import json
import re
from itertools import cycle, islice

from wireproof.conversation import Message, Part, Prompt, Reasoning, Text, Tool, ToolCall, ToolChoice, ToolResult
from wireproof.reference.generation import CALL_OVERHEAD, Call, Generation
from wireproof.reference.instances import object_for

MAX_OUTPUT = 4096
USUAL_THOUGHTS = 2  # tokens of reasoning at any effort
MESSAGE_OVERHEAD = 3  # input tokens for each message and each tool
IMAGE_TOKENS = 8
STORY_TOKENS = 600
_STORY = " The old sailor watched the grey waves roll toward a distant harbour while gulls circled over his boat."
_REPEAT = "Repeat exactly: "


def tokens(text: str) -> list[str]:
    """Each word with the spaces before it."""
    return re.findall(r" *[^ ]+| +", text)


def input_tokens(prompt: Prompt) -> int:
    parts = [part for message in prompt.messages for part in message.parts]
    overhead = MESSAGE_OVERHEAD * (len(prompt.messages) + len(prompt.tools))
    return overhead + sum(map(_part_tokens, parts)) + sum(map(_tool_tokens, prompt.tools))


def _part_tokens(part: Part) -> int:
    if isinstance(part, Text | Reasoning):
        return len(tokens(part.text))
    if isinstance(part, ToolCall):
        return CALL_OVERHEAD + len(tokens(part.arguments))
    if isinstance(part, ToolResult):
        return sum(map(_part_tokens, part.parts))
    return IMAGE_TOKENS


def _tool_tokens(tool: Tool) -> int:
    return len(tokens(f"{tool.name} {tool.description} {json.dumps(tool.schema)}"))


def generate(prompt: Prompt, thoughts: int) -> Generation:
    """Answer a valid prompt, after reasoning for so many tokens."""
    cap = MAX_OUTPUT if prompt.cap is None else min(prompt.cap, MAX_OUTPUT)
    answer = Generation(
        reasoning=[" hmm"] * min(thoughts, cap), input_tokens=input_tokens(prompt), choices=prompt.choices or 1
    )
    room = cap - len(answer.reasoning)
    if calls := _wanted_calls(prompt):
        _add_calls(answer, calls, room)
    else:
        _add_text(answer, _wanted_text(prompt), room)
        apply_stops(answer, prompt.stops)
    return answer


def _add_calls(answer: Generation, calls: list[Call], room: int) -> None:
    answer.finish = "tool_call"
    for call in calls:
        if call.tokens > room:
            answer.finish = "cap"
            if room > CALL_OVERHEAD:
                answer.calls.append(Call(call.name, "".join(call.fragments[: room - CALL_OVERHEAD]), is_cut=True))
            return
        answer.calls.append(call)
        room -= call.tokens


def _add_text(answer: Generation, wanted: list[str], room: int) -> None:
    answer.text = wanted[:room]
    answer.finish = "cap" if len(wanted) > room else "finished"


def apply_stops(answer: Generation, stops: tuple[str, ...]) -> None:
    written = "".join(answer.text)
    if met := [stop for stop in stops if stop and stop in written]:
        answer.matched_stop = min(met, key=written.index)
        answer.text = tokens(written[: written.index(answer.matched_stop)])
        answer.finish = "finished"


def _last_turn(prompt: Prompt) -> Message:
    turns = [message for message in prompt.messages if message.role not in ("system", "developer")]
    return turns[-1] if turns else Message("user", [])


def _wanted_text(prompt: Prompt) -> list[str]:
    question = _last_turn(prompt).text
    if prompt.output_format:
        return tokens(json.dumps(object_for(prompt.output_format.schema)))
    if question.startswith(_REPEAT):
        return tokens(question.removeprefix(_REPEAT))
    if "story" in question:
        return list(islice(cycle(tokens(_STORY)), STORY_TOKENS))
    return ["OK", ",", " here", " it", " is."]


def _wanted_calls(prompt: Prompt) -> list[Call]:
    """It calls the first tool that it may, when it must or is asked about the weather; twice for "this and that"."""
    choice, last = prompt.tool_choice or ToolChoice("auto"), _last_turn(prompt)
    allowed = [tool for tool in prompt.tools if not choice.names or tool.name in choice.names]
    is_tempted = choice.mode == "auto" and last.role == "user" and "weather" in last.text
    if not allowed or not (is_tempted or choice.mode == "required"):
        return []
    count = 2 if " and " in last.text and prompt.parallel_calls is not False else 1
    return [Call(allowed[0].name, json.dumps(object_for(allowed[0].schema))) for _ in range(count)]
