"""Legal things in an answer that a real client was seen not to bear. This runs on every exchange, so it is brief."""

from collections.abc import Iterator
from enum import StrEnum

from wireproof.conversation import Answer
from wireproof.protocols.chat.response import ChatAnswer
from wireproof.protocols.messages.events import MESSAGE_EVENTS
from wireproof.protocols.messages.grammar import KNOWN_BLOCKS
from wireproof.protocols.messages.response import MessageAnswer
from wireproof.protocols.responses.events import type_of
from wireproof.protocols.responses.response import Item, ResponsesAnswer
from wireproof.reply import Reply
from wireproof.wire.frames import Stream
from wireproof.wire.sse import BOM
from wireproof.wire.values import as_dict, as_text

_MARKED_FIELDS = (BOM + b"data:", BOM + b"event:")  # before a comment, the mark costs no event
_CARRIAGE_RETURN = ord("\r")
_RESPONSE_EVENT_NAMES = ("response.", "keepalive")  # as they begin
_MESSAGE_EVENT_NAMES = frozenset({*MESSAGE_EVENTS, "ping", "error", ""})


class Oddity(StrEnum):
    """The stored measurements have these words."""

    MARK_BEFORE_OPENING = "a stream starts with a byte order mark"
    MARK_BEFORE_OUTPUT = "a stream starts with a byte order mark and then with output"
    BARE_RETURNS = "a stream's lines end in a bare carriage return"
    USAGE_NOT_LAST = "a chunk follows the one with the usage"
    SIGNED_CALL = "a tool call has extra_content that must be sent back"
    NEW_EVENT = "a stream has an event of a type that the protocol lacks"
    CALL_WITHOUT_STATUS = "a streamed call is done without a status"
    SEVERAL_MESSAGES = "an answer is split into several messages"
    UNSTORED_REASONING = "a reasoning item is not stored, though the request did not forbid it"
    NEW_BLOCK = "an answer has a block of a type that the protocol lacks"


def oddities(reply: Reply) -> tuple[Oddity, ...]:
    found: list[Oddity] = []
    answer, stream = reply.answer, reply.stream
    if stream and stream.frames:
        found += _of_framing(reply, stream)
    if isinstance(answer, ChatAnswer):
        found += _of_chat(reply, answer)
    elif isinstance(answer, ResponsesAnswer):
        found += _of_responses(reply, answer)
    elif isinstance(answer, MessageAnswer):
        found += _of_messages(answer, stream)
    return tuple(found)


def _of_framing(reply: Reply, stream: Stream) -> Iterator[Oddity]:
    if reply.body.startswith(_MARKED_FIELDS):
        has_output = reply.protocol.read_frame(stream.frames[0]).output
        yield Oddity.MARK_BEFORE_OUTPUT if has_output else Oddity.MARK_BEFORE_OPENING
    if reply.body[-1] == _CARRIAGE_RETURN:
        yield Oddity.BARE_RETURNS


def _of_chat(reply: Reply, answer: Answer) -> Iterator[Oddity]:
    if reply.stream and answer.usage and answer.usage.frame < reply.stream.events[-1].number:
        yield Oddity.USAGE_NOT_LAST
    if reply.calls and b'"thought_signature"' in reply.body:
        yield Oddity.SIGNED_CALL


def _of_responses(reply: Reply, answer: ResponsesAnswer) -> Iterator[Oddity]:
    names = set(map(type_of, reply.stream.events)) if reply.stream else ()
    if any(name and not name.startswith(_RESPONSE_EVENT_NAMES) for name in names):
        yield Oddity.NEW_EVENT
    if reply.calls and any(map(_is_done_without_status, answer.items)):
        yield Oddity.CALL_WITHOUT_STATUS
    if len(answer.items) == 1:
        return
    types = [item.type for item in answer.items]
    if types.count("message") > 1 and not reply.calls:
        yield Oddity.SEVERAL_MESSAGES
    is_unstored = answer.native.get("store") is False and reply.options.native.get("store", True) is True
    if is_unstored and "reasoning" in types and reply.options.native:
        yield Oddity.UNSTORED_REASONING


def _is_done_without_status(item: Item) -> bool:
    done = item.streamed.done if item.streamed and item.type == "function_call" else None
    return done is not None and not as_text(as_dict(done.value.get("item")).get("status"))


def _of_messages(answer: MessageAnswer, stream: Stream | None) -> Iterator[Oddity]:
    if stream and not _MESSAGE_EVENT_NAMES.issuperset([frame.event.name for frame in stream.events]):
        yield Oddity.NEW_EVENT
    for block in answer.blocks:
        if block.type not in KNOWN_BLOCKS and not block.type.endswith("_tool_result"):
            yield Oddity.NEW_BLOCK
            return
