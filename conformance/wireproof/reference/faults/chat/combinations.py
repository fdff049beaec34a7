"""Faults that show only with options together, at their defaults, or in parts of a request that contradict."""

from wireproof.conversation import Message, Text, ToolCall
from wireproof.reference.faults.chat import fault, legal
from wireproof.reference.faults.moves import GONE, Condition, ignore, only, put, refuse, sent
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import Stage, Turn

DEFAULTS, TOGETHER, LOGPROBS = "features.defaults", "features.together", "features.logprobs"
VALID, INVALID, PARTS = "generated.valid", "generated.invalid", "prompt.parts"
ENTRY = "choices/*/logprobs/content/*"
NO_5XX = "errors.no-5xx-on-bad-input"
CRASH = refuse(500, "upstream_error")


def _fault(name: str, rule: str, stage: Stage, change: Change, cases: str) -> None:
    fault(name, rule, stage, change, "openai", cases=cases)


def _legal(name: str, stage: Stage, change: Change, cases: str) -> None:
    legal(name, stage, change, "openai", cases=cases)


def _header_has(name: str, text: str) -> Condition:
    return lambda turn: turn.is_completion and text in (turn.request.headers or {}).get(name, "")


def _body_has(text: str) -> Condition:
    """Unlike `sent`, it holds for a request that is being refused too."""
    return lambda turn: text.encode() in (turn.request.body or b"")


def _force_mode(turn: Turn) -> None:
    turn.fields["stream"] = True


def _keep_last_part(turn: Turn) -> None:
    turn.prompt.messages = [
        Message("user", message.parts[-1:]) if message.role == "user" else message for message in turn.prompt.messages
    ]


def _keep_first_system_prompt(turn: Turn) -> None:
    first, *others = turn.prompt.messages
    turn.prompt.messages = [first, *(message for message in others if message.role != "system")]


def _drop_text_beside_calls(turn: Turn) -> None:
    for message in turn.prompt.messages:
        if any(isinstance(part, ToolCall) for part in message.parts):
            message.parts = [part for part in message.parts if not isinstance(part, Text)]


def _count_by_characters(turn: Turn) -> None:
    turn.answer.input_tokens = len(str([turn.fields["messages"], turn.fields.get("tools")])) // 4


_fault("refuses-text-format", "accepts.defaults", "admit", only(sent('{"type":"text"}'), refuse()), DEFAULTS)
_legal("refuses-any-format", "admit", only(sent("response_format"), refuse(message="No response_format.")), DEFAULTS)
_fault("500-on-empty-bias", NO_5XX, "admit", only(sent('"logit_bias":{}'), CRASH), DEFAULTS)

_fault("no-usage-after-call", "features.stream-usage", "ask", only(sent('"tools"'), ignore("stream_options")), TOGETHER)
_fault(
    "format-lost-beside-tools",
    "features.response-format",
    "ask",
    only(sent('"tools"'), ignore("response_format")),
    TOGETHER,
)
_fault("ignores-allowed-tools", "tools.choice", "ask", only(sent("allowed_tools"), ignore("tool_choice")), TOGETHER)
_legal("refuses-allowed-tools", "admit", only(sent("allowed_tools"), refuse()), TOGETHER)

_fault("ignores-top-logprobs", "features.logprobs-complete", "ask", ignore("top_logprobs"), LOGPROBS)
_fault("null-logprob", "features.logprobs-complete", "plain", put(f"{ENTRY}/logprob", None), LOGPROBS)
_legal("logprobs-without-bytes", "plain", put(f"{ENTRY}/bytes", GONE), LOGPROBS)
_fault("details-as-list", "usage.schema", "plain", put("usage/prompt_tokens_details", []), "chat.modes")
_legal("null-details", "plain", put("usage/prompt_tokens_details", {"cached_tokens": None}), "chat.modes")

_fault("keeps-last-part", "prompt.all-used", "prompt", _keep_last_part, PARTS)
_fault("keeps-first-system-prompt", "prompt.all-used", "prompt", _keep_first_system_prompt, PARTS)
_fault("drops-text-beside-calls", "prompt.all-used", "prompt", _drop_text_beside_calls, PARTS)
_legal("counts-by-characters", "answer", _count_by_characters, PARTS)

_fault(
    "refuses-charset", "accepts.histories", "admit", only(_header_has("content-type", "charset"), refuse(415)), VALID
)
_fault(
    "accept-decides-mode",
    "response.media-type",
    "admit",
    only(_header_has("accept", "event-stream"), _force_mode),
    VALID,
)
_fault("500-on-special-token", NO_5XX, "admit", only(sent("<|endoftext|>"), CRASH), VALID)
_fault("500-on-undeclared-choice", NO_5XX, "admit", only(_body_has("get_forecast"), CRASH), INVALID)
_fault("500-on-empty-stop", NO_5XX, "admit", only(_body_has('"stop":[""]'), CRASH), INVALID)
_fault("500-on-no-input", NO_5XX, "admit", only(_body_has('"input":[]'), CRASH), "embeddings.inputs")
