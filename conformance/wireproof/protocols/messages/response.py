"""A message's blocks and counts, from a plain body or a stream, made into an answer."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from wireproof.conversation import MOST_ITEMS, Answer, Choice, Delta, Finish, ToolCall, Usage, UsagePointers
from wireproof.protocols.messages.grammar import Breach
from wireproof.wire.exchange import Json
from wireproof.wire.frames import place
from wireproof.wire.values import as_dict, as_int, as_list, as_text, parse_json

FINISHES: dict[str, Finish] = {  # the last name of each kind is the one that findings use
    "stop_sequence": "finished",
    "end_turn": "finished",
    "model_context_window_exceeded": "cap",
    "max_tokens": "cap",
    "tool_use": "tool_call",
    "refusal": "filtered",
}
THINKING_BLOCKS = ("thinking", "redacted_thinking")
HOSTED_CALL_BLOCKS = ("server_tool_use", "mcp_tool_use")
CACHE_COUNTS = ("cache_creation_input_tokens", "cache_read_input_tokens")
_USAGE_POINTERS = UsagePointers(
    input="/input_tokens",
    output="/output_tokens",
    cached="/cache_read_input_tokens",
    reasoning="/output_tokens_details/thinking_tokens",
)


class Block(Struct, gc=False):
    """One content block: as it stands in a body or was started in a stream, and what its deltas added."""

    type: str
    start: Json
    frame: int
    pointer: str
    pieces: list[Delta] = []  # of its text, its thinking or its input's JSON, whichever its type has
    signatures: list[Delta] = []
    citations: list[Any] = []

    def at(self, pointer: str = "") -> str:
        return place(self.frame, self.pointer + pointer)

    def joined(self, field: str) -> str:
        """The text that a field started with, and every piece."""
        return as_text(self.start.get(field)) + "".join([piece.text for piece in self.pieces])

    @property
    def input_json(self) -> str:
        """Fragments that join to nothing leave the input as it started."""
        return "".join([piece.text for piece in self.pieces]) or input_text(self.start)

    @property
    def is_direct_call(self) -> bool:
        """Whether the model itself calls a client's tool. Code that the server runs can call one too."""
        return self.type == "tool_use" and as_dict(self.start.get("caller")).get("type") in (None, "direct")


class Ending(Struct, gc=False):
    """The object that holds `stop_reason` and `stop_sequence`: a whole message, or the delta of `message_delta`."""

    fields: Json
    frame: int
    pointer: str

    def at(self, pointer: str = "") -> str:
        return place(self.frame, self.pointer + pointer)


class MessageAnswer(Answer, gc=False, kw_only=True):
    blocks: Sequence[Block] = ()
    ending: Ending | None = None
    usages: Sequence[Usage] = ()  # the counts as they stood after each event that had some
    breaches: Sequence[Breach] = ()  # of a stream's grammar

    @property
    def has_thinking(self) -> bool:
        """Whether it has a thinking block, even a redacted one or one with only a signature."""
        return any(block.type in THINKING_BLOCKS for block in self.blocks)

    @property
    def shows_reasoning(self) -> bool:
        return self.has_thinking or super().shows_reasoning


def input_text(block: Json) -> str:
    """A call's input as JSON text. A missing input is the schema's to report, and counts as empty."""
    try:
        return msgspec.json.encode(block.get("input", {})).decode()
    except RecursionError:
        return ""


def read_body(body: Json) -> MessageAnswer | None:
    if "content" not in body and body.get("type") != "message":
        return None
    usages = [read_usage(body["usage"], 0, "/usage")] if type(body.get("usage")) is dict else []
    answer = MessageAnswer(native=body, blocks=whole_blocks(body, 0, ""), ending=Ending(body, 0, ""), usages=usages)
    return completed(answer)


def whole_blocks(message: Json, frame: int, pointer: str) -> list[Block]:
    return [
        Block(as_text(block.get("type")), block, frame, f"{pointer}/content/{position}")
        for position, block in enumerate(as_list(message.get("content")))
        if type(block) is dict
    ]


def read_usage(counts: Json, frame: int, pointer: str) -> Usage:
    prompt = as_int(counts.get("input_tokens"))
    if prompt is not None and prompt >= 0:  # adding to a negative count would hide it
        for name in CACHE_COUNTS:
            prompt += max(as_int(counts.get(name)) or 0, 0)
    return Usage(
        prompt,
        as_int(counts.get("output_tokens")),
        cached=as_int(counts.get("cache_read_input_tokens")),
        reasoning=as_int(as_dict(counts.get("output_tokens_details")).get("thinking_tokens")),
        native=counts,
        pointers=_USAGE_POINTERS,
        frame=frame,
        pointer=pointer,
    )


def completed(answer: MessageAnswer) -> MessageAnswer:
    """Fill in an answer's neutral fields from its own."""
    answer.id = as_text(answer.native.get("id"))
    answer.model = as_text(answer.native.get("model"))
    answer.choices = [_choice(answer.blocks, answer.ending)]
    answer.used_hosted_tools = any(block.type in HOSTED_CALL_BLOCKS for block in answer.blocks)
    if answer.usages and not _ran_no_model(answer):
        answer.usage = answer.usages[-1]
    return answer


def _ran_no_model(answer: MessageAnswer) -> bool:
    """A call that the server's own code makes spends no tokens, and its zeros are no counts."""
    if answer.usages[-1].output != 0:
        return False
    return any(block.type == "tool_use" and not block.is_direct_call for block in answer.blocks)


def _choice(blocks: Sequence[Block], ending: Ending | None) -> Choice:
    choice = Choice()
    texts = [block for block in blocks if block.type == "text"]
    if texts:
        choice.text = "".join([block.joined("text") for block in texts])
        choice.deltas = [delta for block in texts for delta in block.pieces or [_whole_text(block)]]
        choice.text_pointer = "/delta/text" if texts[0].pieces else f"{texts[0].pointer}/text"
    if len(texts) < len(blocks):
        choice.reasoning = "".join([block.joined("thinking") for block in blocks if block.type == "thinking"])
        choice.calls = [_call(block) for block in blocks if block.type == "tool_use"][:MOST_ITEMS]
    if ending and (reason := ending.fields.get("stop_reason")):
        choice.finish = FINISHES.get(as_text(reason), "other")
        choice.native_finish, choice.finish_at = reason, ending.at("/stop_reason")
        choice.matched_stop = as_text(ending.fields.get("stop_sequence")) or None
    return choice


def _whole_text(block: Block) -> Delta:
    return Delta(block.frame, as_text(block.start.get("text")))


def _call(block: Block) -> ToolCall:
    fragments = [piece for piece in block.pieces if piece.text]
    return ToolCall(
        as_text(block.start.get("id")),
        as_text(block.start.get("name")),
        block.input_json,
        fragments=[fragment.text for fragment in fragments],
        at=block.at(),
        id_at=block.at("/id"),
        name_at=block.at("/name"),
        arguments_at=place(fragments[0].frame, "/delta/partial_json") if fragments else block.at("/input"),
    )


def own_turn(answer: Answer) -> Json:
    """The answer as a client sends it back, with the blocks and fields that we do not know.

    Blank text blocks are left out: an answer may hold them, and a request may not.
    """
    blocks = answer.blocks if isinstance(answer, MessageAnswer) else ()
    kept = [block for block in blocks if block.type != "text" or block.joined("text").strip()]
    return {"role": "assistant", "content": [_assembled(block) for block in kept]}


def _assembled(block: Block) -> Json:
    fields = block.start | {"type": block.type}
    if block.type in ("text", "thinking"):
        fields[block.type] = block.joined(block.type)
    elif block.pieces:
        fields["input"] = as_dict(parse_json(block.input_json)[0])
    if block.signatures:
        fields["signature"] = block.signatures[-1].text
    elif block.type == "thinking":
        fields.setdefault("signature", "")
    if block.citations:
        fields["citations"] = [*as_list(fields.get("citations")), *block.citations]
    return fields
