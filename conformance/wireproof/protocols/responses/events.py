"""The event types of a Responses stream, and what each one does."""

from enum import StrEnum

from msgspec import Struct

from wireproof.conversation import FrameContent
from wireproof.wire.frames import Frame, FrameKind
from wireproof.wire.values import as_dict, as_text

DONE = b"[DONE]"
CREATED, FAILED, ERROR = "response.created", "response.failed", "error"
COMPLETED, INCOMPLETE = "response.completed", "response.incomplete"
MESSAGE, REASONING, FUNCTION_CALL, CUSTOM_CALL = "message", "reasoning", "function_call", "custom_tool_call"
CORE_ITEMS = (MESSAGE, REASONING, FUNCTION_CALL, CUSTOM_CALL)  # the others belong to hosted tools, or are unknown
ARGUMENTS_KEY = {FUNCTION_CALL: "arguments", CUSTOM_CALL: "input"}


class Scope(StrEnum):
    """What an event is about. A response holds items, and an item holds parts."""

    RESPONSE = "response"
    ITEM = "item"
    PART = "part"


class Step(StrEnum):
    """What an event does to the response, item or part that it is about."""

    OPEN = "open"
    CONTINUE = "continue"
    END_TEXT = "end the text"
    CLOSE = "close"


class EventType(Struct, frozen=True):
    scope: Scope
    step: Step
    item_type: str = ""  # the only type of item that has such events
    holder: str = ""  # the item's field that holds the part: a list of parts, or a call's arguments
    index_key: str = ""  # the event's field that gives the part's position in that list
    text_key: str = ""  # the field with the whole text, in the event that ends the text
    needs_added_part: bool = True


def _text_events(
    prefix: str, item_type: str, holder: str, text_key: str, *, needs_added_part: bool = True
) -> dict[str, EventType]:
    index_key = f"{holder}_index" if holder in ("content", "summary") else ""
    steps = {"delta": Step.CONTINUE, "done": Step.END_TEXT}
    return {
        f"response.{prefix}.{suffix}": EventType(
            Scope.PART, step, item_type, holder, index_key, text_key, needs_added_part
        )
        for suffix, step in steps.items()
    }


EVENT_TYPES: dict[str, EventType] = {
    CREATED: EventType(Scope.RESPONSE, Step.OPEN),
    "response.queued": EventType(Scope.RESPONSE, Step.CONTINUE),
    "response.in_progress": EventType(Scope.RESPONSE, Step.CONTINUE),
    COMPLETED: EventType(Scope.RESPONSE, Step.CLOSE),
    INCOMPLETE: EventType(Scope.RESPONSE, Step.CLOSE),
    FAILED: EventType(Scope.RESPONSE, Step.CLOSE),
    "response.output_item.added": EventType(Scope.ITEM, Step.OPEN),
    "response.output_text.annotation.added": EventType(Scope.ITEM, Step.CONTINUE, MESSAGE),
    "response.output_item.done": EventType(Scope.ITEM, Step.CLOSE),
    "response.content_part.added": EventType(Scope.PART, Step.OPEN, "", "content", "content_index"),
    "response.content_part.done": EventType(Scope.PART, Step.CLOSE, "", "content", "content_index"),
    "response.reasoning_summary_part.added": EventType(Scope.PART, Step.OPEN, REASONING, "summary", "summary_index"),
    "response.reasoning_summary_part.done": EventType(Scope.PART, Step.CLOSE, REASONING, "summary", "summary_index"),
    **_text_events("output_text", MESSAGE, "content", "text"),
    **_text_events("refusal", MESSAGE, "content", "refusal"),
    **_text_events("reasoning_summary_text", REASONING, "summary", "text"),
    # Raw reasoning has two names, OpenAI's and that of Open Responses. Neither document gives it part events.
    **_text_events("reasoning_text", REASONING, "content", "text", needs_added_part=False),
    **_text_events("reasoning", REASONING, "content", "text", needs_added_part=False),
    **_text_events("function_call_arguments", FUNCTION_CALL, "arguments", "arguments", needs_added_part=False),
    **_text_events("custom_tool_call_input", CUSTOM_CALL, "input", "input", needs_added_part=False),
}
_FRAME_KINDS: dict[str, FrameKind] = {COMPLETED: "end", INCOMPLETE: "end", FAILED: "error", ERROR: "error"}


def type_of(frame: Frame) -> str:
    """An event's type. The `event:` line stands in for a missing one, so that the rest can still be judged."""
    event = frame.value
    name = event.get("type") if type(event) is dict else None
    return name if type(name) is str else frame.event.name


def classify(frame: Frame) -> FrameKind:
    event = frame.value
    if type(event) is dict and type(name := event.get("type")) is str:
        return _FRAME_KINDS.get(name, "event")
    if frame.event.name == ERROR or as_dict(event).get("error"):  # the official SDKs raise from Chat's form too
        return "error"
    if type(event) is dict:
        return _FRAME_KINDS.get(frame.event.name, "event")
    return "filler" if frame.event.data == DONE else "event"


def read_frame(frame: Frame) -> FrameContent:
    event, kind = as_dict(frame.value), EVENT_TYPES.get(type_of(frame))
    if kind is None:
        return FrameContent()
    if kind.scope is Scope.RESPONSE:
        has_usage = type(as_dict(event.get("response")).get("usage")) is dict
        return FrameContent(finishes=classify(frame) == "end", has_usage=has_usage)
    if kind.scope is Scope.ITEM and kind.step is Step.OPEN:
        return FrameContent(call=as_text(as_dict(event.get("item")).get("name")))
    delta = as_text(event.get("delta"))
    if kind.item_type == MESSAGE:
        return FrameContent(text=delta)
    if kind.item_type == REASONING:
        return FrameContent(reasoning=delta)
    return FrameContent(call=delta)
