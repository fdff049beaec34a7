"""A Chat body, or the entries of a stream's chunks, assembled into an answer."""

from collections.abc import Sequence
from typing import Any

from wireproof.conversation import (
    MOST_ITEMS,
    Answer,
    Choice,
    Delta,
    Finish,
    FrameContent,
    ToolCall,
    Usage,
    UsagePointers,
)
from wireproof.wire.exchange import Json
from wireproof.wire.frames import Frame, FrameKind, place
from wireproof.wire.values import as_dict, as_int, as_list, as_text

DONE = b"[DONE]"
OUTPUT_FIELDS = ("content", "tool_calls", "reasoning")  # the fields of a delta that carry what the model wrote
FINISHES: dict[str, Finish] = {
    "stop": "finished",
    "length": "cap",
    "function_call": "tool_call",
    "tool_calls": "tool_call",
    "content_filter": "filtered",
}
_USAGE_POINTERS = UsagePointers(
    input="/prompt_tokens",
    output="/completion_tokens",
    total="/total_tokens",
    cached="/prompt_tokens_details/cached_tokens",
    reasoning="/completion_tokens_details/reasoning_tokens",
)


class Piece(Delta, gc=False):
    """One entry of `choices`: a whole message (frame 0) or one delta."""

    position: int
    raw: Json
    message: Json
    finish: Any

    def at(self, pointer: str = "") -> str:
        return place(self.frame, f"/choices/{self.position}{pointer}")

    def within(self, pointer: str = "") -> str:
        """The place of a field of the message or delta."""
        return self.at(("/delta" if self.frame else "/message") + pointer)


class ChatCall(ToolCall, gc=False, kw_only=True):
    """A tool call with the entries of `tool_calls` that it was assembled from. A plain body has one."""

    index: int | None
    entries: list[Json]  # without later ones that bring nothing but arguments
    fragments: list[str]
    ids: list[str]  # each non-empty id that was sent
    names: list[str]


class ChatChoice(Choice, gc=False, kw_only=True):
    calls: Sequence[ChatCall] = ()
    pieces: Sequence[Piece] = ()  # all of `deltas` but those that differ from the one before only in their text
    last_piece: Piece | None = None  # the first piece with a finish reason


class ChatAnswer(Answer, gc=False, kw_only=True):
    choices: Sequence[ChatChoice] = ()
    usage_frames: Sequence[Frame] = ()  # every chunk with usage. The last one gives `usage`.


def classify(frame: Frame) -> FrameKind:
    chunk = frame.value
    if frame.event.name == "error":
        return "error"
    if type(chunk) is not dict:
        return "end" if frame.event.data == DONE else "event"
    if chunk.get("error"):
        return "error"
    if chunk.get("id") == "" and chunk.get("object") == "":  # as Azure frames its filter results
        return "filler"
    return "event"


def read_frame(frame: Frame) -> FrameContent:
    chunk = as_dict(frame.value)
    content = FrameContent(has_usage=type(chunk.get("usage")) is dict)
    for choice in map(as_dict, as_list(chunk.get("choices"))[:MOST_ITEMS]):
        delta = as_dict(choice.get("delta"))
        content.text += as_text(delta.get("content")) + as_text(delta.get("refusal"))
        content.reasoning += as_text(delta.get("reasoning") or delta.get("reasoning_content"))
        content.finishes |= bool(choice.get("finish_reason"))
        for entry in as_list(delta.get("tool_calls"))[:MOST_ITEMS]:
            function = as_dict(as_dict(entry).get("function"))
            content.call += as_text(function.get("name")) + as_text(function.get("arguments"))
    return content


def read_body(body: Json) -> ChatAnswer | None:
    if "choices" not in body:
        return None
    choices = []
    for position, raw in enumerate(as_list(body["choices"])[:MOST_ITEMS]):
        if type(raw) is dict:
            piece = read_piece(0, position, raw, "message")
            choices.append(assemble(as_int(raw.get("index")), [piece], [piece], piece.text))
    return answer_of(body, 0, choices, read_usage(body.get("usage"), 0))


def answer_of(head: Json, head_frame: int, choices: list[ChatChoice], usage: Usage | None) -> ChatAnswer:
    return ChatAnswer(
        id=as_text(head.get("id")),
        model=as_text(head.get("model")),
        choices=choices,
        usage=usage,
        native=head,
        native_frame=head_frame,
    )


def read_usage(counts: Any, frame: int) -> Usage | None:
    if type(counts) is not dict:
        return None
    usage = Usage(
        as_int(counts.get("prompt_tokens")),
        as_int(counts.get("completion_tokens")),
        as_int(counts.get("total_tokens")),
        native=counts,
        pointers=_USAGE_POINTERS,
        frame=frame,
    )
    if details := counts.get("prompt_tokens_details"):
        usage.cached = as_int(as_dict(details).get("cached_tokens"))
    if details := counts.get("completion_tokens_details"):
        usage.reasoning = as_int(as_dict(details).get("reasoning_tokens"))
    return usage


def read_piece(frame: int, position: int, raw: Json, key: str) -> Piece:
    message = raw[key] if type(raw.get(key)) is dict else {}  # not as_dict, since this runs for every frame
    text = message.get("content")
    return Piece(frame, text if type(text) is str else "", position, raw, message, raw.get("finish_reason"))


def assemble(index: int | None, pieces: list[Piece], deltas: list[Delta], text: str) -> ChatChoice:
    first = pieces[0]
    holder = "delta" if first.frame else "message"
    text_pointer = f"/choices/{first.position}/{holder}/content"
    choice = ChatChoice(index=index, text=text, deltas=deltas, pieces=pieces, text_pointer=text_pointer)
    thoughts, refusals = [], []
    calls: list[ChatCall] = []
    for piece in pieces:
        message = piece.message
        if thought := message.get("reasoning") or message.get("reasoning_content"):
            thoughts.append(as_text(thought))
        if refusal := message.get("refusal"):
            refusals.append(as_text(refusal))
        if entries := message.get("tool_calls"):
            for position, entry in enumerate(map(as_dict, as_list(entries)[:MOST_ITEMS])):
                _add_entry(_call_for(calls, piece, position, entry), entry)
        if piece.finish and not choice.last_piece:
            choice.last_piece = piece
    choice.reasoning, choice.refusal = "".join(thoughts), "".join(refusals)
    choice.calls = [_joined(call) for call in calls] if calls else ()
    if last := choice.last_piece:
        choice.finish = FINISHES.get(as_text(last.finish), "other")
        choice.native_finish, choice.finish_at = last.finish, last.at("/finish_reason")
    return choice


def _call_for(calls: list[ChatCall], piece: Piece, position: int, entry: Json) -> ChatCall:
    """The call that an entry belongs to. A delta with no index continues the last call, unless its id is new."""
    index = as_int(entry.get("index")) if piece.frame else position
    for call in reversed(calls[-MOST_ITEMS:]):
        if call.index == index and (index is not None or entry.get("id") in (None, "", call.id)):
            return call
    at = piece.within(f"/tool_calls/{position}")
    call = ChatCall("", "", "", at=at, index=index, entries=[], fragments=[], ids=[], names=[])
    call.id_at, call.name_at, call.arguments_at = f"{at}/id", f"{at}/function/name", f"{at}/function/arguments"
    calls.append(call)
    return call


def _add_entry(call: ChatCall, entry: Json) -> None:
    function = as_dict(entry.get("function"))
    if fragment := as_text(function.get("arguments")):
        call.fragments.append(fragment)
    if call.entries and entry.keys() == {"index", "function"} and function.keys() == {"arguments"}:
        return
    call.entries.append(entry)
    if call_id := as_text(entry.get("id")):
        call.ids.append(call_id)
        call.id = call.ids[0]
    if name := as_text(as_dict(entry.get("function") or entry.get("custom")).get("name")):
        call.names.append(name)


def _joined(call: ChatCall) -> ChatCall:
    """Fill in the name and arguments once every entry has come."""
    call.arguments = "".join(call.fragments)
    is_one_name_repeated = len(set(call.names)) == 1
    call.name = call.names[0] if is_one_name_repeated else "".join(call.names)
    call.is_function = call.entries[0].get("type") != "custom"
    if not any(entry.get("type") for entry in call.entries):
        call.missing_at = [f"{call.at}/type"]
    return call


def own_turn(answer: Answer) -> Json:
    """The first choice as a client sends it back, with the fields that we do not know."""
    if not (isinstance(answer, ChatAnswer) and answer.choices):
        return {"role": "assistant", "content": ""}
    choice = answer.choices[0]
    if not choice.pieces[0].frame:
        return choice.pieces[0].message
    turn: Json = {}
    for piece in choice.pieces:
        for name, value in piece.message.items():
            if type(value) is str and type(turn.get(name)) is str:
                turn[name] += value
            elif value is not None and name != "tool_calls":
                turn[name] = value
    turn |= {"role": "assistant", "content": choice.text or (None if choice.calls else "")}
    if choice.calls:
        turn["tool_calls"] = [_whole_call(call) for call in choice.calls]
    return turn


def _whole_call(call: ChatCall) -> Json:
    fields = {name: value for entry in call.entries for name, value in entry.items() if value and name != "index"}
    return fields | {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
