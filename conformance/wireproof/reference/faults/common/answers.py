"""Faults in text, usage, limits and tool calls."""

from wireproof.reference.faults.common.moves import (
    Entry,
    add_header,
    is_story,
    is_unicode,
    set_answer,
    set_calls,
    set_prompt,
)
from wireproof.reference.faults.moves import (
    only,
    refuse,
    restart_call_ids,
    sent,
    share_first_id,
    streamed,
)
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import Turn

PAST_ANY_CAP = 60  # tokens


def _is_story_without_reasoning(turn: Turn) -> bool:
    return is_story(turn) and turn.prompt.effort in (None, "none")


def _is_second_turn_of_loop(turn: Turn) -> bool:
    """Whether a history of one-word answers ends with a tool's result, as that of the round trip does."""
    messages = turn.prompt.messages
    answers = [message.text for message in messages if message.role == "assistant"]
    return sent('"OK"')(turn) and turn.is_completion and messages[-1].role == "tool" and answers[:3] == ["OK"] * 3


def _has_cut_call(turn: Turn) -> bool:
    return any(call.is_cut for call in turn.answer.calls)


def _mix_streams(turn: Turn) -> None:
    if sent("one two ")(turn):
        turn.answer.text[-1] = turn.state.setdefault("first word", turn.answer.text[-1])


def _overestimate_input(turn: Turn) -> None:
    turn.answer.input_tokens *= 2


def _garble(turn: Turn) -> None:
    turn.answer.text = [token.replace("🌊", "\ufffd") for token in turn.answer.text]


def _lose_a_word(turn: Turn) -> None:
    if len(turn.answer.text) > 1:
        turn.answer.text[1] = ""


def _number_calls(turn: Turn) -> None:
    for position, call in enumerate(turn.answer.calls):
        call.id = str(100 * turn.state["completions"] + position)


def _ignore_choice(mode: str, *, by_name: bool = False) -> Change:
    def condition(turn: Turn) -> bool:
        choice = turn.prompt.tool_choice
        return choice is not None and choice.mode == mode and bool(choice.names) == by_name

    return only(condition, set_prompt(tool_choice=None))


ANSWERS = [
    Entry("same-id", "identity.unique", "answer", only(is_story, set_answer(id="0" * 24)), "limits.cap"),
    Entry(
        "think-tags",
        "content.no-markup",
        "answer",
        only(is_unicode, set_answer(text=["<think>", "hm"])),
        "chat.unicode",
    ),
    Entry("negative-usage", "usage.not-negative", "answer", set_answer(input_tokens=-1), "limits.cap"),
    Entry(
        "ignores-cap",
        "limits.cap",
        "prompt",
        only(_is_story_without_reasoning, set_prompt(cap=PAST_ANY_CAP)),
        "limits.cap",
    ),
    Entry(
        "completed-at-cap",
        "limits.length-at-cap",
        "answer",
        only(is_story, set_answer(finish="finished")),
        "limits.cap",
    ),
    Entry("estimated-usage", "twins.prompt-tokens", "answer", streamed(_overestimate_input), "limits.cap"),
    Entry("garbled", "twins.no-garbling", "answer", streamed(_garble), "chat.unicode"),
    Entry("loses-text", "twins.no-text-lost", "answer", streamed(only(is_story, _lose_a_word)), "limits.cap"),
    Entry("mixed-streams", "concurrency.no-mixing", "answer", _mix_streams, "concurrency.streams"),
    Entry(
        "remaining-alone",
        "quota.headers-sane",
        "head",
        add_header("x-ratelimit-remaining-requests", "-1"),
        "limits.cap",
    ),
]
TOOLS = [
    Entry("number-as-call-id", "tools.id-form", "answer", _number_calls, "tools.named"),
    Entry("same-call-id", "tools.ids-distinct", "answer", share_first_id, "tools.parallel"),
    Entry("call-ids-restart", "tools.ids-fresh", "answer", restart_call_ids, "tools.named"),
    Entry("empty-arguments", "tools.arguments-json", "answer", set_calls(arguments=""), "tools.named"),
    Entry("wrong-arguments", "tools.arguments-fit", "answer", set_calls(arguments='{"town": 7}'), "tools.parallel"),
    Entry(
        "cut-call-completed",
        "tools.cut-reports-cap",
        "answer",
        only(_has_cut_call, set_answer(finish="tool_call")),
        "tools.cut",
    ),
    Entry("markup-in-name", "tools.declared", "answer", set_calls(name="get_weather<|channel|>"), "tools.parallel"),
    Entry("ignores-parallel", "tools.single", "prompt", set_prompt(parallel_calls=None), "tools.parallel"),
    Entry("ignores-required", "tools.choice", "prompt", _ignore_choice("required"), "tools.round-trip"),
    Entry("ignores-named", "tools.choice", "prompt", _ignore_choice("required", by_name=True), "tools.named"),
    Entry("ignores-none", "tools.choice", "prompt", _ignore_choice("none"), "tools.none"),
    Entry(
        "refuses-tool-results", "accepts.tools", "admit", only(_is_second_turn_of_loop, refuse()), "tools.round-trip"
    ),
]
