"""Responses bodies and streams, assembled into an answer."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from wireproof.conversation import Answer, Choice, Delta, Finish, ToolCall, Usage, UsagePointers
from wireproof.protocols.responses.events import ARGUMENTS_KEY, FUNCTION_CALL, MESSAGE, REASONING, type_of
from wireproof.protocols.responses.reader import StreamedItem, StreamedPart, StreamReader
from wireproof.protocols.responses.request import reasoning_text
from wireproof.wire.exchange import Json
from wireproof.wire.frames import Frame, Stream, place
from wireproof.wire.values import as_dict, as_int, as_list, as_text

UNFINISHED = ("queued", "in_progress")
_INCOMPLETE_FINISHES: dict[str, Finish] = {"max_output_tokens": "cap", "content_filter": "filtered"}
_USAGE_POINTERS = UsagePointers(
    input="/input_tokens",
    output="/output_tokens",
    total="/total_tokens",
    cached="/input_tokens_details/cached_tokens",
    reasoning="/output_tokens_details/reasoning_tokens",
)


class Item(Struct, gc=False):
    """An output item in its last form, with its place. `streamed` holds its events, if it had any."""

    type: str
    fields: Json
    frame: int
    pointer: str
    streamed: StreamedItem | None = None

    def at(self, pointer: str = "") -> str:
        return place(self.frame, self.pointer + pointer)


class ResponsesAnswer(Answer, gc=False, kw_only=True):
    """`native` is the response object: the body, or the last one in a stream."""

    status: str = ""
    output: Sequence[Item] = ()  # the items of `native`
    items: Sequence[Item] = ()  # those that a stream's events gave, or else the same
    reader: StreamReader | None = None


def read_body(body: Json) -> ResponsesAnswer | None:
    if "output" not in body and body.get("object") != "response":
        return None
    if "deleted" in body:
        return None
    answer = _answer(body, 0, "")
    answer.items = answer.output
    if answer.status == "failed":
        answer.failure = "a response with the status failed"
    if answer.status not in UNFINISHED:
        answer.choices = [_choice(answer, answer.status)]
    return answer


def read_stream(stream: Stream) -> ResponsesAnswer:
    reader = StreamReader()
    reader.read(stream.frames[: stream.end.number] if stream.end else stream.frames)
    last = reader.terminal or reader.created
    answer = _answer(as_dict(last.value.get("response")), last.number, "/response") if last else ResponsesAnswer()
    answer.reader = reader
    answer.items = [_last_form(item) for item in reader.items] or answer.output
    if not reader.terminal:
        answer.usage = None
    if answer.items or reader.terminal:
        answer.choices = [_choice(answer, _ending(reader.terminal, answer.status))]
    return answer


def _ending(terminal: Frame | None, status: str) -> str:
    """How a stream ended: as its terminal event says, or as incomplete if only its status says that."""
    if terminal is None:
        return ""
    return status if status == "incomplete" else type_of(terminal).removeprefix("response.")


def _answer(response: Json, frame: int, pointer: str) -> ResponsesAnswer:
    output = [
        Item(as_text(fields.get("type")), fields, frame, f"{pointer}/output/{position}")
        for position, fields in enumerate(as_list(response.get("output")))
        if type(fields) is dict
    ]
    return ResponsesAnswer(
        id=as_text(response.get("id")),
        model=as_text(response.get("model")),
        usage=_read_usage(response.get("usage"), frame, f"{pointer}/usage"),
        native=response,
        native_frame=frame,
        native_pointer=pointer,
        status=as_text(response.get("status")),
        output=output,
    )


def _read_usage(counts: Any, frame: int, pointer: str) -> Usage | None:
    if type(counts) is not dict:
        return None
    return Usage(
        input=as_int(counts.get("input_tokens")),
        output=as_int(counts.get("output_tokens")),
        total=as_int(counts.get("total_tokens")),
        cached=as_int(as_dict(counts.get("input_tokens_details")).get("cached_tokens")),
        reasoning=as_int(as_dict(counts.get("output_tokens_details")).get("reasoning_tokens")),
        native=counts,
        pointers=_USAGE_POINTERS,
        frame=frame,
        pointer=pointer,
    )


def _last_form(streamed: StreamedItem) -> Item:
    frame: Frame = streamed.done or streamed.added or streamed.first
    return Item(streamed.type, as_dict(frame.value.get("item")), frame.number, "/item", streamed)


def _choice(answer: ResponsesAnswer, ending: str) -> Choice:
    choice = Choice(finish_at=answer.at("/status"), native_finish=ending or None)
    deltas: list[Delta] = []
    calls: list[ToolCall] = []
    for item in answer.items:
        if item.type == MESSAGE:
            _add_message(item, choice, deltas)
        elif item.type == REASONING:
            choice.reasoning += _streamed_reasoning(item.streamed) or reasoning_text(item.fields)
        elif item.type in ARGUMENTS_KEY:
            calls.append(_call(item))
        elif item.type.endswith("_call"):
            answer.used_hosted_tools = True
    choice.text = "".join([delta.text for delta in deltas])
    choice.deltas, choice.calls = deltas, calls
    if ending == "completed":
        choice.finish = "tool_call" if calls else "finished"
    elif ending == "incomplete":
        reason = as_text(as_dict(answer.native.get("incomplete_details")).get("reason"))
        choice.finish = _INCOMPLETE_FINISHES.get(reason, "other")
        choice.native_finish = f"incomplete: {reason}"
    elif ending:
        choice.finish = "other"
    return choice


def _add_message(item: Item, choice: Choice, deltas: list[Delta]) -> None:
    """Add a message's text as its deltas gave it, or else as its parts hold it."""
    streamed_parts = item.streamed.parts_in("content") if item.streamed else []
    if any(part.deltas for part in streamed_parts):
        choice.text_pointer = "/delta"
        for part in streamed_parts:
            if part.text_key == "refusal":
                choice.refusal += _streamed_text(part)
            elif part.deltas or not part.text_done:
                deltas += part.deltas
            else:
                deltas.append(Delta(part.text_done.number, _streamed_text(part)))
        return
    for position, fields in enumerate(map(as_dict, as_list(item.fields.get("content")))):
        if fields.get("type") == "refusal":
            choice.refusal += as_text(fields.get("refusal"))
        elif type(text := fields.get("text")) is str:
            choice.text_pointer = choice.text_pointer or f"{item.pointer}/content/{position}/text"
            deltas.append(Delta(item.frame, text))


def _streamed_text(part: StreamedPart) -> str:
    """Its deltas joined, or else the text in its done event."""
    if joined := part.joined:
        return joined
    return as_text(part.text_done.value.get(part.text_key)) if part.text_done else ""


def _streamed_reasoning(item: StreamedItem | None) -> str:
    if item is None:
        return ""
    return "".join([_streamed_text(part) for part in item.parts_in("content") or item.parts_in("summary")])


def _call(item: Item) -> ToolCall:
    key = ARGUMENTS_KEY[item.type]
    call = ToolCall(
        id=as_text(item.fields.get("call_id")),
        name=as_text(item.fields.get("name")),
        arguments=as_text(item.fields.get(key)),
        is_function=item.type == FUNCTION_CALL,
        at=item.at(),
        id_at=item.at("/call_id"),
        name_at=item.at("/name"),
        arguments_at=item.at(f"/{key}"),
    )
    if item.streamed:
        for part in item.streamed.parts_in(key):
            call.fragments = [delta.text for delta in part.deltas if delta.text]
            if not item.streamed.done:
                call.arguments = _streamed_text(part)
    return call


def own_turn(answer: ResponsesAnswer) -> list[Json]:
    """The items as a client sends them back.

    Reasoning that was neither stored nor returned is only an id that the server cannot look up. A client leaves
    it out, and with it the ids that tie the other items to it.
    """
    items = [item.fields for item in answer.items if item.fields]
    if answer.native.get("store") is not False or not any(map(_is_bare_reasoning, items)):
        return items
    kept = [item for item in items if not _is_bare_reasoning(item)]
    return [{name: value for name, value in item.items() if name != "id"} for item in kept]


def _is_bare_reasoning(item: Json) -> bool:
    return item.get("type") == REASONING and not (item.get("encrypted_content") or item.get("content"))
