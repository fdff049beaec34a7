"""Oddities that the contract allows. None of them may raise an alarm."""

import json

from wireproof.reference.endpoint import Endpoint
from wireproof.reference.faults.messages import legal
from wireproof.reference.faults.messages.edits import (
    BLOCK_DELTA,
    BLOCK_START,
    BLOCK_STOP,
    DELTA,
    START,
    STOP,
    completions,
    deltas,
    insert_before,
    prepend_block,
    put_usage,
)
from wireproof.reference.faults.moves import (
    GONE,
    break_off,
    events,
    once,
    only,
    put,
    refuse,
    rewrite,
    sent,
    streamed,
)
from wireproof.reference.faults.registry import Change
from wireproof.reference.messages import writer
from wireproof.reference.turn import ErrorReply, Stage, Turn, named_frame
from wireproof.wire.exchange import Json

PING = {"type": "ping"}
TEXT = "chat.* limits.*"
TOOLS = "tools.*"
THINKING = "thinking.*"
COUNTS = "count.* prompt.* chat.unicode"
_SEARCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}
_OVERLOADED = named_frame(writer.write_error(ErrorReply(529, "overloaded", "Overloaded.")))


def _declare(name: str, stage: Stage, change: Change, cases: str = TEXT) -> None:
    legal(f"messages-{name}", stage, change, cases=cases)


def _ping_everywhere(turn: Turn) -> None:
    turn.chunks = [*(each for event in turn.chunks for each in (PING, event)), PING]


def _has_no_tools(turn: Turn) -> bool:
    return not turn.prompt.tools


def _unknown_types(turn: Turn) -> None:
    prepend_block(turn, {"type": "hologram"}, {"type": "hologram_delta"})
    if turn.streams:
        turn.chunks.insert(0, {"type": "weather_report"})


def _blank_text_first(turn: Turn) -> None:
    prepend_block(turn, {"type": "text", "text": ""}, {"type": "text_delta", "text": ""})


def _citation(turn: Turn) -> None:
    if deltas(turn, "text_delta") and not turn.answer.reasoning:
        cited = {"type": "citations_delta", "citation": {"type": "char_location", "cited_text": "OK"}}
        insert_before(turn, BLOCK_STOP, {"type": BLOCK_DELTA, "index": 0, "delta": cited})


def _whole_input_in_start(turn: Turn) -> None:
    if turn.answer.finish != "tool_call":
        return
    starts = [event["content_block"] for event in events(turn, BLOCK_START)]
    for block, call in zip([each for each in starts if "input" in each], turn.answer.calls, strict=True):
        block["input"] = json.loads(call.arguments)
    for delta in deltas(turn, "input_json_delta"):
        delta["partial_json"] = ""


def _programmatic_call(turn: Turn) -> None:
    """A call from the server's own code: the whole message in the start, and no tokens spent."""
    message: Json = writer.write_body(turn) | {"usage": {"input_tokens": 0, "output_tokens": 0}}
    for block in message["content"]:
        block["caller"] = {"type": "code_execution_20250825", "tool_id": "srvtoolu_1"}
    turn.chunks = [{"type": START, "message": message}, {"type": STOP}]


def _server_tool(turn: Turn) -> None:
    prepend_block(turn, {"type": "web_search_tool_result", "tool_use_id": _SEARCH["id"], "content": []})
    prepend_block(turn, dict(_SEARCH), {"type": "input_json_delta", "partial_json": '{"query": "sea"}'})
    if turn.streams:
        put("message/usage/input_tokens", 1, on=START)(turn)


def _text_beside_calls(turn: Turn) -> None:
    if turn.answer.finish == "tool_call":
        turn.answer.text = ["Wait."]


def _read_from_cache(turn: Turn) -> None:
    turn.answer.cached_tokens = turn.answer.input_tokens - 1


def _without_cache_counts(turn: Turn) -> None:
    put_usage("input_tokens", turn.answer.input_tokens)(turn)
    put_usage("cache_read_input_tokens", GONE)(turn)
    put_usage("cache_creation_input_tokens", None)(turn)


def _only_output_in_delta(turn: Turn) -> None:
    put("usage", lambda usage: {"output_tokens": usage["output_tokens"]}, on=DELTA)(turn)


def _hide_thinking_text(turn: Turn) -> None:
    put("content/*/thinking", lambda _: "")(turn)
    put("delta/thinking", lambda _: "")(turn)


def _redacted_thinking(turn: Turn) -> None:
    prepend_block(turn, {"type": "redacted_thinking", "data": "c2VhbGVk"})


def _think_unasked(turn: Turn) -> None:
    turn.thoughts = 1


def _never_think(turn: Turn) -> None:
    turn.thoughts = 0


def _think_only_on_a_budget(turn: Turn) -> None:
    if not sent("budget_tokens")(turn):
        turn.thoughts = 0


def _say_nothing(turn: Turn) -> None:
    turn.answer.text, turn.answer.finish, turn.answer.matched_stop = [], "finished", None


def _estimate_count(turn: Turn) -> None:
    turn.body["input_tokens"] = len(turn.request.body or b"") // 4


def _openai_list(turn: Turn) -> None:
    turn.body = Endpoint.write_models(turn.endpoint, [entry["id"] for entry in turn.body["data"]])


def _frameworks_404(turn: Turn) -> None:
    turn.status, turn.headers["content-type"], turn.wire = 404, "text/plain", [b"404 page not found"]


def _is_prefilled(turn: Turn) -> bool:
    return turn.is_completion and turn.prompt.messages[-1].role == "assistant"


def _samples(turn: Turn) -> bool:
    return turn.is_completion and bool(turn.fields.keys() & {"temperature", "top_p", "top_k"})


_declare("pings-everywhere", "chunks", _ping_everywhere)
_declare("padded-json", "wire", streamed(rewrite(b"}\n\n", b"   }  \n\n")))
_declare("unknown-fields", "head", put("x_vendor", {"region": "kr"}))
_declare("unknown-types", "head", completions(only(_has_no_tools, _unknown_types)))
_declare("blank-text-block", "head", completions(_blank_text_first), f"{TEXT} tools.round-trip")
_declare("no-blocks", "answer", only(_has_no_tools, _say_nothing))
_declare("citations", "chunks", _citation)
_declare("model-alias", "plain", put("model", "reference-chat-20260101"))
_declare("any-id-prefix", "plain", put("id", lambda value: f"chatcmpl-{value}"))
_declare("passing-error-event", "wire", only(once(sent('"stream":true')), break_off(_OVERLOADED)))

_declare(
    "no-cache-counts",
    "head",
    completions(_without_cache_counts),
    COUNTS,
)
_declare("mostly-cached", "answer", _read_from_cache, COUNTS)
_declare(
    "odd-cache-breakdown", "head", completions(put_usage("cache_creation", {"ephemeral_5m_input_tokens": 7})), COUNTS
)
_declare("output-at-start", "chunks", put("message/usage/output_tokens", 1, on=START), "chat.*")
_declare("only-output-in-delta", "chunks", _only_output_in_delta)
_declare("estimated-count", "count_tokens", _estimate_count, COUNTS)
_declare("no-count-tokens", "wire", only(lambda turn: turn.operation == "count_tokens", _frameworks_404), COUNTS)
_declare("openai-model-list", "models", _openai_list, "models.*")

_declare("text-beside-calls", "answer", _text_beside_calls, TOOLS)
_declare("whole-input-in-start", "chunks", _whole_input_in_start, TOOLS)
_declare(
    "direct-caller", "plain", only(lambda turn: turn.answer.calls, put("content/*/caller", {"type": "direct"})), TOOLS
)
_declare("programmatic-call", "chunks", only(lambda turn: turn.answer.finish == "tool_call", _programmatic_call), TOOLS)
_declare("server-tool", "head", completions(_server_tool), "chat.unicode tools.round-trip")

_declare("hidden-thinking", "head", completions(_hide_thinking_text), THINKING)
_declare("redacted-thinking", "head", completions(only(sent('"thinking"'), _redacted_thinking)), THINKING)
_declare("thinks-unasked", "prompt", _think_unasked, "")
_declare("never-thinks", "prompt", _never_think, THINKING)
_declare("thinks-on-a-budget", "prompt", _think_only_on_a_budget, THINKING)

_declare(
    "refuses-prefill", "admit", only(_is_prefilled, refuse(message="This model takes no prefill.")), "generated.valid"
)
_declare("refuses-sampling", "admit", only(_samples, refuse(message="Sampling is not supported.")), "generated.valid")
_declare("no-request-id", "error", put("request_id", None), "errors.*")
