"""Faults at the edges of generation: cut calls, stops while reasoning, white space, caches, and embeddings."""

import base64
import json
import struct

from msgspec.structs import replace

from wireproof.conversation import Tool
from wireproof.reference.faults.chat import deltas, fault, legal
from wireproof.reference.faults.moves import ignore, only, put, restart_call_ids, sent, streamed
from wireproof.reference.turn import Turn
from wireproof.wire.values import as_dict


def _finish_cut_call_as_whole(turn: Turn) -> None:
    if any(call.is_cut for call in turn.answer.calls):
        turn.answer.finish = "tool_call"


def _stop_in_reasoning(turn: Turn) -> None:
    if turn.answer.reasoning and turn.prompt.stops:
        turn.answer.text, turn.answer.finish = [], "finished"


def _drop_white_space(turn: Turn) -> None:
    for delta in deltas(turn, "content"):
        delta["content"] = delta["content"].replace("\n", "")


def _quote_numbers(turn: Turn) -> None:
    for call in turn.answer.calls:
        if not call.is_cut:
            arguments = json.loads(call.arguments)
            quoted = {name: str(value) for name, value in arguments.items() if type(value) is int}
            call.arguments = json.dumps(arguments | quoted)


def _answer_from_cache(turn: Turn) -> None:
    """The cache's key is the last user message and the settings, but not the other messages."""
    questions = [message.text for message in turn.prompt.messages if message.role == "user"]
    key = repr((questions[-1:], turn.fields | {"messages": None}))
    turn.prompt = turn.state.setdefault(key, turn.prompt)


def _without_nested_properties(tool: Tool) -> Tool:
    properties = as_dict(as_dict(tool.schema).get("properties"))
    flat = {
        name: {key: as_dict(own)[key] for key in as_dict(own) if key != "properties"}
        for name, own in properties.items()
    }
    return replace(tool, schema=tool.schema | {"properties": flat}) if flat else tool


def _flatten_tools(turn: Turn) -> None:
    turn.prompt.tools = [_without_nested_properties(tool) for tool in turn.prompt.tools]


def _leave_tools_uncounted(turn: Turn) -> None:
    turn.answer.input_tokens = sum(len(message.text.split()) + 3 for message in turn.prompt.messages)


def _running_usage(turn: Turn) -> None:
    if usage := turn.chunks[-1].get("usage"):
        for chunk in turn.chunks:
            chunk["usage"] = usage


def _count_one_choice(turn: Turn) -> None:
    turn.answer.counted_output = turn.answer.output_tokens // turn.answer.choices


def _ask_for_usage(turn: Turn) -> None:
    turn.fields["stream_options"] = {"include_usage": True}


def _doubles(vector: str) -> str:
    """The same numbers as 64-bit floats."""
    data = base64.b64decode(vector)
    numbers = struct.unpack(f"<{len(data) // 4}f", data)
    return base64.b64encode(struct.pack(f"<{len(numbers)}d", *numbers)).decode()


def _always_base64(turn: Turn) -> None:
    if turn.operation == "embeddings":
        turn.fields["encoding_format"] = "base64"


fault("cut-call-looks-whole", "tools.cut-reports-cap", "answer", _finish_cut_call_as_whole, cases="tools.cut")
fault(
    "stop-ends-reasoning",
    "limits.stop-spares-reasoning",
    "answer",
    _stop_in_reasoning,
    cases="limits.stop-while-reasoning",
)
fault("drops-line-breaks", "twins.no-text-lost", "chunks", _drop_white_space, cases="chat.white-space")
fault("quoted-numbers", "tools.arguments-fit", "answer", _quote_numbers, cases="tools.typed")
fault("reused-tool-ids", "tools.ids-fresh", "answer", restart_call_ids, "openai", cases="tools.named")
fault(
    "signature-in-tool-id",
    "tools.id-form",
    "plain",
    put("choices/*/message/tool_calls/*/id", lambda call_id: f"{call_id}__thought__{'QUJD' * 20}"),
    "openai",
    cases="tools.named",
)
fault("cache-ignores-history", "prompt.all-used", "prompt", _answer_from_cache, cases="prompt.parts")
fault("drops-nested-properties", "prompt.all-used", "prompt", _flatten_tools, cases="prompt.parts")
legal("tools-not-counted", "answer", _leave_tools_uncounted, cases="prompt.parts")
fault("usage-on-every-chunk", "usage.once", "chunks", _running_usage, "openai", cases="features.stream-usage")
fault("usage-unasked", "usage.only-when-asked", "ask", streamed(_ask_for_usage), "openai", cases="chat.modes")
fault("counts-one-choice", "usage.counts-every-choice", "answer", _count_one_choice, "openai", cases="features.n")

EMBEDDINGS = "embeddings.inputs"
fault(
    "base64-of-doubles",
    "embeddings.encoding",
    "embeddings",
    only(sent("base64"), put("data/*/embedding", _doubles)),
    cases=EMBEDDINGS,
)
fault("base64-unasked", "embeddings.encoding", "admit", only(sent('"float"'), _always_base64), cases=EMBEDDINGS)
fault("ignores-dimensions", "embeddings.dimensions", "admit", ignore("dimensions"), cases=EMBEDDINGS)
legal("numbers-for-base64", "admit", ignore("encoding_format"), cases=EMBEDDINGS)
