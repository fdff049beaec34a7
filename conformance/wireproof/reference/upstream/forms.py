"""Each protocol's own awkward but legal ways to write an answer. A form is named after the script that uses it."""

from collections.abc import Callable
from copy import deepcopy

from wireproof.reference import citations
from wireproof.reference.turn import Turn
from wireproof.reference.upstream import scripts
from wireproof.wire.exchange import Json

Form = Callable[[list[Json]], object]  # changes a stream's events, or a list that holds one plain body
PADDING = "x" * 1_100_000  # past the 1 MiB at which many line readers give up
_SECOND_THOUGHT = " Or so."


def write_events(turn: Turn, script: str) -> list[Json]:
    writer, answer = turn.endpoint.stream_writer(turn), turn.answer
    events = writer.start()
    for token in answer.reasoning:
        events += writer.reasoning(token)
    for position, token in enumerate(answer.text):
        if position == len(answer.text) // 2 and script == "blocks":
            events += writer.end_block()
        elif position == len(answer.text) // 2 and script == "reasons-again":
            events += writer.reasoning(_SECOND_THOUGHT)
        events += writer.text(token)
    events += writer.calls(answer.calls)
    ending = writer.finish()
    events += citations.cite_in_ending(turn, ending, scripts.CITED_URL) if script == "cited" else ending
    _apply_forms(turn, script, events, _STREAM_FORMS)
    renumber(events)
    return events


def write_body(turn: Turn, script: str) -> Json:
    body = deepcopy(turn.endpoint.write_body(turn))
    if script == "cited":
        citations.cite_in_body(turn, body, scripts.CITED_URL)
    _apply_forms(turn, script, [body], _PLAIN_FORMS)
    return body


def renumber(events: list[Json]) -> None:
    for number, event in enumerate(events):
        if "sequence_number" in event:
            event["sequence_number"] = number


def _apply_forms(turn: Turn, script: str, documents: list[Json], forms: dict[tuple[str, str], Form]) -> None:
    if form := forms.get((turn.endpoint.name, script)):
        form(documents)
    if turn.endpoint.name == "chat":
        for message in _chat_messages(documents):
            if "reasoning" in message:  # gateways know it by either name
                message["reasoning_content"] = message["reasoning"]


def _pad_a_line(events: list[Json]) -> None:
    max(events[:-1], key=lambda event: len(str(event.get("delta") or event.get("choices"))))["obfuscation"] = PADDING


# Chat


def _chat_messages(documents: list[Json]) -> list[Json]:
    choices = [choice for document in documents for choice in document["choices"]]
    return [choice["delta"] if "delta" in choice else choice["message"] for choice in choices]


def _call_chunks(chunks: list[Json]) -> list[Json]:
    return [chunk for chunk in chunks if chunk["choices"] and "tool_calls" in chunk["choices"][0]["delta"]]


def _entry(chunk: Json) -> Json:
    entry: Json = chunk["choices"][0]["delta"]["tool_calls"][0]
    return entry


def _finishing(chunks: list[Json]) -> int:
    return next(at for at, chunk in enumerate(chunks) if chunk["choices"] and chunk["choices"][0]["finish_reason"])


def _text_with_finish(chunks: list[Json]) -> None:
    last_text = _finishing(chunks) - 1
    chunks[last_text + 1]["choices"][0]["delta"] = chunks[last_text]["choices"][0]["delta"]
    del chunks[last_text]


def _usage_with_finish(chunks: list[Json]) -> None:
    if "usage" in chunks[-1]:
        usage = chunks.pop()["usage"]
        chunks[-1]["usage"] = usage


def _two_calls_in_one_delta(chunks: list[Json]) -> None:
    first, second, *_ = _call_chunks(chunks)
    first["choices"][0]["delta"]["tool_calls"].append(_entry(second))
    chunks.remove(second)


def _whole_calls_in_one_chunk(chunks: list[Json]) -> None:
    opened: dict[int, Json] = {}
    for chunk in _call_chunks(chunks):
        entry = _entry(chunk)
        if opened.setdefault(entry["index"], entry) is not entry:
            opened[entry["index"]]["function"]["arguments"] += entry["function"]["arguments"]
            chunks.remove(chunk)


def _line_break_between_calls(chunks: list[Json]) -> None:
    calls = _call_chunks(chunks)
    start = chunks.index(calls[0])
    in_turn = sorted(calls, key=lambda chunk: _entry(chunk)["index"])
    line_break = chunks[0] | {"choices": [{"index": 0, "delta": {"content": "\n"}, "finish_reason": None}]}
    in_turn.insert(in_turn.index(calls[1]), line_break)
    chunks[start : start + len(calls)] = in_turn


def _name_after_opening(chunks: list[Json]) -> None:
    opening, *rest = [_entry(chunk) for chunk in _call_chunks(chunks) if _entry(chunk)["index"] == 0]
    rest[0]["function"]["name"], opening["function"]["name"] = opening["function"]["name"], ""


def _empty_chunks(chunks: list[Json]) -> None:
    blank = chunks[0] | {"choices": [{"index": 0, "delta": {"content": ""}, "finish_reason": None}]}
    chunks.insert(2, blank)
    chunks.insert(0, chunks[0] | {"choices": [], "prompt_filter_results": []})


def _chat_without_usage(documents: list[Json]) -> None:
    documents[:] = [document for document in documents if document["choices"]]
    documents[0].pop("usage", None)


def _chat_refusal(documents: list[Json]) -> None:
    for message in _chat_messages(documents):
        if message.get("content"):
            message["refusal"], message["content"] = message["content"], None
    _finish_with_stop(documents)


def _finish_with_stop(documents: list[Json]) -> None:
    for choice in (choice for document in documents for choice in document["choices"]):
        if choice["finish_reason"]:
            choice["finish_reason"] = "stop"


# Responses


def _without(*types: str) -> Form:
    def drop(events: list[Json]) -> None:
        events[:] = [event for event in events if event["type"] not in types]

    return drop


def _response(documents: list[Json]) -> Json:
    response: Json = documents[-1].get("response", documents[-1])
    return response


def _overlapping_calls(events: list[Json]) -> None:
    """Both calls are opened, their deltas alternate, and then both are closed."""
    by_call = [[event for event in events if event.get("output_index") == index] for index in (0, 1)]

    def step(event: Json) -> tuple[bool, int]:
        return event["type"].endswith(".done"), by_call[event["output_index"]].index(event)

    events[2:-1] = sorted(events[2:-1], key=step)


def _keepalive(events: list[Json]) -> None:
    events.insert(len(events) // 2, {"type": "keepalive", "sequence_number": 0})


def _two_messages(bodies: list[Json]) -> None:
    [first] = output = bodies[0]["output"]
    output.append(deepcopy(first) | {"id": first["id"] + "b"})
    _halve(first["content"][0], output[1]["content"][0])


def _halve(first: Json, second: Json) -> None:
    middle = first["text"].index(" ", len(first["text"]) // 2)
    first["text"], second["text"] = first["text"][:middle], first["text"][middle:]


def _responses_refusal(documents: list[Json]) -> None:
    response = _response(documents)
    response.update(status="completed", incomplete_details=None)
    items = [*response["output"], *(event["item"] for event in documents if "item" in event)]
    for item in items:
        item["content"] = [_refusal_part(part) for part in item["content"]]
        item["status"] = item["status"].replace("incomplete", "completed")
    for event in documents:
        if "part" in event:
            event["part"] = _refusal_part(event["part"])
        if event.get("type") == "response.output_text.done":
            event["refusal"] = event.pop("text")
        if "type" in event:
            event["type"] = event["type"].replace("output_text", "refusal").replace("incomplete", "completed")


def _refusal_part(part: Json) -> Json:
    return {"type": "refusal", "refusal": part["text"]}


# Messages


def _pings(events: list[Json]) -> None:
    for position in (len(events) - 2, 2, 1):
        events.insert(position, {"type": "ping"})


def _only_output_at_the_end(events: list[Json]) -> None:
    events[-2]["usage"] = {"output_tokens": events[-2]["usage"]["output_tokens"]}


def _cache_writes(documents: list[Json]) -> None:
    """Some of the input went into the cache. A stream says so only at its start."""
    usage = documents[0].get("message", documents[0])["usage"]
    usage["input_tokens"] -= scripts.CACHE_WRITES
    usage["cache_creation_input_tokens"] = scripts.CACHE_WRITES
    if len(documents) > 1:
        _only_output_at_the_end(documents)


def _empty_input_fragments(events: list[Json]) -> None:
    """Each call begins with an empty fragment, and one without arguments has no other."""
    for event in list(events):
        if event["type"] == "content_block_start":
            empty = {"type": "input_json_delta", "partial_json": ""}
            events.insert(
                events.index(event) + 1, {"type": "content_block_delta", "index": event["index"], "delta": empty}
            )
        elif event.get("delta", {}).get("partial_json") == "{}":
            events.remove(event)


def _two_text_blocks(bodies: list[Json]) -> None:
    content = bodies[0]["content"]
    content.append(dict(content[0]))
    _halve(*content)


_BOTH_MODES: dict[tuple[str, str], Form] = {
    ("chat", "no-usage"): _chat_without_usage,
    ("chat", "named-call"): _finish_with_stop,  # as OpenAI ends a call that was asked for by name
    ("chat", "refusal"): _chat_refusal,
    ("responses", "no-usage"): lambda documents: _response(documents).update(usage=None),
    ("responses", "refusal"): _responses_refusal,
    ("messages", "cached"): _cache_writes,
}
_PLAIN_FORMS = _BOTH_MODES | {("responses", "blocks"): _two_messages, ("messages", "blocks"): _two_text_blocks}
_STREAM_FORMS = _BOTH_MODES | {
    ("chat", "awkward"): _empty_chunks,
    ("chat", "length"): _text_with_finish,
    ("chat", "terse-ending"): _usage_with_finish,
    ("chat", "calls"): _two_calls_in_one_delta,
    ("chat", "whole-calls"): _whole_calls_in_one_chunk,
    ("chat", "text-and-calls"): _line_break_between_calls,
    ("chat", "late-name"): _name_after_opening,
    ("chat", "long-line"): _pad_a_line,
    ("responses", "awkward"): _keepalive,
    ("responses", "calls"): _overlapping_calls,
    ("responses", "whole-calls"): _without("response.function_call_arguments.delta"),
    ("responses", "terse-ending"): _without("response.in_progress"),
    ("responses", "long-line"): _pad_a_line,
    ("messages", "awkward"): _pings,
    ("messages", "terse-ending"): _only_output_at_the_end,
    ("messages", "whole-calls"): _empty_input_fragments,
    ("messages", "long-line"): _pad_a_line,
}
