"""The grammar of agent histories, and the traits that cover it.

    history := opening? round* user
    round   := user step* assistant
    step    := user | assistant | calls results | system | developer

A history never ends in a made-up call's result: some services want a signature on each call of the current turn.
The tool cases send that ending, with the gateway's own call.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args

from wireproof.conversation import Image, Message, Part, Text, Tool, ToolCall, ToolResult
from wireproof.generate import samples
from wireproof.generate.traits import ASSISTANT, USER, Group, Trait, Writer
from wireproof.wire.exchange import Json

Step = Literal["user", "assistant", "call", "system", "developer"]
STEPS: tuple[Step, ...] = get_args(Step)
TOOL_NAME = "get_weather"
# A model imitates the history. Only this question leads to calls there, so the last, plain one gets a word.
QUESTION = Message.of("user", "Weather in Oslo?")
ARGUMENTS = '{"city": "Oslo"}'
RESULT = (Text("12 degrees"),)
TWO_PARTS = (Text("Be brief."), Text(samples.PLAIN))
CALL_ID_LENGTH = 9  # some services take no other
CAP_WITH_TOOLS = 3  # too few tokens for a small model to write a broken call, to which some servers answer 500
TOOL_ROUND = "call-after-user"

# The simplest round with each step, where refusing it explains the refusal of the others.
_SIMPLEST = {"call": TOOL_ROUND, "system": "system-after-assistant", "developer": "developer-first"}
_LISTED_ORDERS = ("assistant-after-user", TOOL_ROUND)
_SPELLINGS = ("scripts", "line-breaks", "markup", "control-characters")  # of samples.AWKWARD


def declared_tool(writer: Writer) -> Trait:
    """The tool that past calls name. Its schema also suits `strict`, and its round shows an answer without a call."""
    schema = {
        "type": "object",
        "properties": {"city": {"type": "string"}},
        "required": ["city"],
        "additionalProperties": False,
    }
    cap = {f"/{writer.protocol.cap_field}": max(CAP_WITH_TOOLS, writer.schema.least_cap)}
    tools = writer.tools(Tool(TOOL_NAME, schema, "The weather in a city."))
    return Trait("tool", round=writer.items(USER, ASSISTANT), tools=tools, values=cap)


def call_id(label: str) -> str:
    """An id that is the same for one label in every run."""
    return hashlib.sha256(label.encode()).hexdigest()[:CALL_ID_LENGTH]


def call_turns(
    label: str,
    *,
    count: int = 1,
    name: str = TOOL_NAME,
    arguments: str = ARGUMENTS,
    before: Sequence[Part] = (),
    result: Sequence[Text | Image] = RESULT,
    is_error: bool = False,
    results_reversed: bool = False,
) -> list[Message]:
    """An assistant's turn with calls, and the turn with their results."""
    ids = [call_id(f"{label} {number}") for number in range(count)]
    calls = [ToolCall(each, name, arguments) for each in ids]
    results = [ToolResult(each, result, is_error) for each in ids]
    return [Message("assistant", [*before, *calls]), Message("tool", results[::-1] if results_reversed else results)]


def call_trait(name: str, group: Group, tool: Trait, writer: Writer, items: Sequence[Json]) -> Trait:
    """A round around the items of some calls and their results."""
    round_ = [*writer.items(QUESTION), *items, *writer.items(ASSISTANT)]
    return Trait(name, group, round=round_, requires=(tool,), variant_of=TOOL_ROUND)


def round_of(label: str, steps: Sequence[Step]) -> list[Message]:
    """A user's turn, these steps, and whatever it takes to end with the assistant's turn."""
    turns = [QUESTION if "call" in steps else USER]
    for number, step in enumerate(steps):
        if step == "call":
            turns += call_turns(f"{label} {number}")
        else:
            turns.append({"user": USER, "assistant": ASSISTANT}.get(step) or Message.of(step, "Be brief."))
    if turns[-1].role == "assistant":
        return turns
    last_speaker = next(turn.role for turn in reversed(turns) if turn.role not in ("system", "developer"))
    return [*turns, USER, ASSISTANT] if last_speaker == "assistant" else [*turns, ASSISTANT]


def history_traits(writer: Writer, tool: Trait, *, has_images: bool) -> list[Trait]:
    traits = [*_openings(writer), *_orders(writer, tool), *_contents(writer), *_call_forms(writer, tool)]
    return [*traits, *_images(writer, tool)] if has_images else traits


def _openings(writer: Writer) -> Iterator[Trait]:
    system = Message.of("system", "Be brief.")
    yield Trait("system-first", **writer.opening(system))
    yield Trait("system-parts", variant_of="system-first", **writer.opening(Message("system", TWO_PARTS)))
    yield Trait("two-system-first", "history", variant_of="system-first", **writer.opening(system, system))
    yield Trait("empty-system", "history", variant_of="system-first", **writer.opening(Message.of("system", "")))
    yield Trait("developer-first", "history", **writer.opening(Message.of("developer", "Be brief.")))
    yield Trait("assistant-first", "history", **writer.opening(Message.of("assistant", "Hello.")))


def _orders(writer: Writer, tool: Trait) -> Iterator[Trait]:
    """Each step straight after a user's turn, an assistant's turn and a tool's result."""
    leads: dict[str, list[Step]] = {"user": [], "assistant": ["assistant"], "result": ["call"]}
    for previous, lead in leads.items():
        for step in STEPS:
            name, steps = f"{step}-after-{previous}", [*lead, step]
            if name in ("user-after-assistant", "assistant-after-result"):  # two rounds in a row; the tool round
                continue
            simplest = _SIMPLEST.get(step) or _SIMPLEST.get(steps[0], "")
            yield Trait(
                name,
                "listed" if name in _LISTED_ORDERS else "history",
                round=writer.items(*round_of(name, steps)),
                requires=(tool,) if "call" in steps else (),
                variant_of="" if simplest == name else simplest,
            )


def _contents(writer: Writer) -> Iterator[Trait]:
    yield Trait("user-parts", ending=writer.items(Message("user", TWO_PARTS)))
    yield Trait("assistant-parts", round=writer.items(USER, Message("assistant", TWO_PARTS)))
    yield Trait("empty-user", "history", round=writer.items(Message.of("user", ""), ASSISTANT))
    yield Trait("empty-assistant", "history", round=writer.items(USER, Message.of("assistant", "")))
    yield Trait("blank-assistant", "history", round=writer.items(USER, Message.of("assistant", "\n\n")))
    special = Message.of("user", "What does <|endoftext|> mean?")  # tiktoken raises on it by default
    yield Trait("text-special-token", "history", round=writer.items(special, ASSISTANT))
    for spelling, text in zip(_SPELLINGS, samples.AWKWARD, strict=True):
        yield Trait(f"text-{spelling}", round=writer.items(Message.of("user", text), Message.of("assistant", text)))


def _call_forms(writer: Writer, tool: Trait) -> Iterator[Trait]:
    def form(label: str, group: Group, **how: Any) -> Trait:
        return call_trait(label, group, tool, writer, writer.items(*call_turns(label, **how)))

    awkward = " ".join(samples.AWKWARD[:3])
    nested = {"city": "Oslo", "days": [1, 2.5], "detail": {"wind": True, "unit": None}}
    yield form("result-parts", "history", result=TWO_PARTS)
    yield form("result-unicode", "listed", arguments=json.dumps({"city": "서울 👩‍👩‍👧"}), result=[Text(awkward)])
    yield form("result-json-array", "history", result=[Text('[{"degrees": 12}, null]')])
    yield form("result-json-number", "history", result=[Text("12")])
    yield form("call-of-removed-tool", "history", name="get_forecast")
    yield form("empty-result", "history", result=[Text("")])
    yield form("error-result", "history", result=[Text("No such city.")], is_error=True)
    yield form("text-beside-call", "history", before=[Text("I will look.")])
    yield form("parallel-calls", "history", count=2)
    yield form("results-out-of-order", "history", count=2, results_reversed=True)
    yield form("no-arguments", "history", arguments="{}")
    yield form("nested-arguments", "history", arguments=json.dumps(nested))
    yield form("empty-arguments", "history", arguments="")
    yield form("cut-off-arguments", "history", arguments=ARGUMENTS[:-4])


def _images(writer: Writer, tool: Trait) -> Iterator[Trait]:
    parts: list[Text | Image] = [Text(samples.PLAIN), Image(samples.IMAGE_URL)]
    yield Trait("user-image", round=writer.items(Message("user", parts), ASSISTANT))
    alone = writer.items(Message("user", parts[1:]), ASSISTANT)
    yield Trait("image-without-text", "history", round=alone, variant_of="user-image")
    in_result = writer.items(QUESTION, *call_turns("result-image", result=parts), ASSISTANT)
    yield Trait("result-image", "history", round=in_result, requires=(tool,), variant_of="user-image")
