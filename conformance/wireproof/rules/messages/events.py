"""The shape, the names and the order of a stream's events.

The codec takes each stream through the tables in `protocols/messages/grammar.py`. These rules report its breaches.
"""

from collections.abc import Iterator

from wireproof.protocols.messages.events import DONE, type_of
from wireproof.protocols.messages.grammar import Breach, Defect
from wireproof.rules.messages.views import MessageEvents
from wireproof.rules.registry import Finding, Findings, Group, Undecided, rule
from wireproof.rules.views import UNCLAIMED, SchemaCheck, Traffic
from wireproof.wire.frames import Frame, place
from wireproof.wire.values import preview

# Events may be missing after any of these, which would look like a breach of the grammar.
_EVENTS_LOST = ("stream.utf8", "stream.frames-are-json", "stream.done", "stream.done-is-last", "events.schema")
_BADLY_STARTED = (*_EVENTS_LOST, "events.start-first", "events.start-once")
_BADLY_INDEXED = (*_BADLY_STARTED, "blocks.indexed", "blocks.open")


def _breaches(seen: MessageEvents, *defects: Defect) -> Iterator[tuple[Breach, Frame]]:
    for breach in seen.answer.breaches:
        if breach.defect in defects:
            yield breach, seen.stream.frames[breach.frame - 1]


def _has_blocks(seen: MessageEvents) -> bool:
    return bool(seen.answer.blocks or seen.answer.breaches)


@rule(
    "events.schema",
    when=lambda seen: seen.reply.stream,
    after=["response.media-type"],
    group=Group.SCHEMA,
    protocol="messages",
)
def events_schema(seen: SchemaCheck) -> Findings:
    yield from seen.claimed_by(UNCLAIMED)


@rule(
    "events.named",
    when=lambda seen: seen.reply.stream and seen.reply.stream.frames,
    after=["events.schema"],
    protocol="messages",
)
def events_named(seen: Traffic) -> Findings:
    """Streams that fail are judged too: SDKs skip an error that has no `event:` line, and report no failure."""
    assert seen.reply.stream
    for frame in seen.reply.stream.frames:
        event, name = frame.value, frame.event.name
        if type(event) is dict and event.get("type") != name and type(event.get("type")) is str:
            due = f"event: {event['type']:.80}"
            if name:
                yield Finding(frame.at, due, f"event: {name:.80}")
            else:
                yield Finding(frame.at, f"the line `{due}`", "no event line")
            return


@rule("stream.no-done-marker", after=["stream.done"])
def no_done_marker(seen: MessageEvents) -> Findings:
    for frame in [*seen.stream.fillers, *seen.stream.after_end]:
        if frame.event.data == DONE:
            yield Finding(frame.at, "no end marker but message_stop", "[DONE]")


@rule("events.start-first", after=_EVENTS_LOST, group=Group.FRAMING)
def start_is_first(seen: MessageEvents) -> Findings:
    for _, frame in _breaches(seen, Defect.START_NOT_FIRST):
        yield Finding(frame.at, "message_start", type_of(frame))


@rule("events.start-once", after=[*_EVENTS_LOST, "events.start-first"], group=Group.FRAMING)
def start_comes_once(seen: MessageEvents) -> Findings:
    for _, frame in _breaches(seen, Defect.START_REPEATED):
        yield Finding(frame.at, "one message_start", f"another, after that in frame {seen.answer.native_frame}")


@rule("blocks.indexed", when=_has_blocks, after=_BADLY_STARTED, group=Group.FRAMING)
def blocks_are_indexed(seen: MessageEvents) -> Findings:
    for breach, frame in _breaches(seen, Defect.INDEX_OUT_OF_ORDER, Defect.INDEX_REUSED):
        remark = ", which an earlier block has" if breach.defect is Defect.INDEX_REUSED else ""
        yield Finding(place(frame.number, "/index"), breach.due, preview(frame.value.get("index")) + remark)


@rule("blocks.open", when=_has_blocks, after=[*_BADLY_STARTED, "blocks.indexed"], group=Group.FRAMING)
def events_name_an_open_block(seen: MessageEvents) -> Findings:
    for breach, frame in _breaches(seen, Defect.BLOCK_NOT_STARTED, Defect.BLOCK_ALREADY_STOPPED):
        state = "was never started" if breach.defect is Defect.BLOCK_NOT_STARTED else "has stopped"
        actual = f"{type_of(frame)} for block {preview(frame.value.get('index'))}, which {state}"
        yield Finding(place(frame.number, "/index"), "the index of an open block", actual)


@rule("blocks.delta-fits", when=_has_blocks, after=_BADLY_INDEXED, group=Group.FRAMING)
def delta_fits_its_block(seen: MessageEvents) -> Findings:
    for breach, frame in _breaches(seen, Defect.DELTA_OF_ANOTHER_TYPE):
        expected = f"a delta that fits a {breach.due} block"
        yield Finding(place(frame.number, "/delta/type"), expected, preview(frame.value["delta"]["type"]))


@rule("blocks.stopped", when=_has_blocks, after=_BADLY_INDEXED)
def blocks_are_stopped(seen: MessageEvents) -> Findings:
    for breach, frame in _breaches(seen, Defect.BLOCK_LEFT_OPEN):
        yield Finding(frame.at, f"content_block_stop for block {breach.due}", type_of(frame))


@rule("blocks.one-at-a-time", when=_has_blocks, after=[*_BADLY_INDEXED, "blocks.stopped"])
def one_block_at_a_time(seen: MessageEvents) -> Findings:
    for breach, frame in _breaches(seen, Defect.BLOCKS_OVERLAP):
        yield Finding(frame.at, f"content_block_stop for block {breach.due}", "the start of another block")


@rule("finish.reached", when=lambda seen: seen.stream.end, after=_BADLY_STARTED, group=Group.FINISH)
def finish_is_reached(seen: MessageEvents) -> Findings:
    for _, frame in _breaches(seen, Defect.NO_MESSAGE_DELTA):
        yield Finding(frame.at, "message_delta, with the stop reason", "message_stop")
        return
    ending = seen.answer.ending
    if ending and ending.fields.get("stop_reason") in (None, ""):
        yield Finding(ending.at("/stop_reason"), "the reason for ending", "none")


@rule("finish.is-last", after=[*_BADLY_STARTED, "blocks.open", "blocks.stopped"])
def finish_follows_the_blocks(seen: MessageEvents) -> Findings:
    for _, frame in _breaches(seen, Defect.BLOCK_AFTER_MESSAGE_DELTA):
        yield Finding(frame.at, "no block event after message_delta", type_of(frame))
        return


@rule("finish.once", after=[*_BADLY_STARTED, "blocks.stopped", "finish.is-last"])
def finish_comes_once(seen: MessageEvents) -> Findings:
    for _, frame in _breaches(seen, Defect.MESSAGE_DELTA_REPEATED):
        yield Finding(frame.at, "one message_delta", "another")


def _has_thinking(seen: MessageEvents) -> bool:
    return any(block.type == "thinking" for block in seen.answer.blocks)


@rule("thinking.signed", when=_has_thinking, after=[Group.FRAMING, "thinking.schema"])
def thinking_is_signed(seen: MessageEvents) -> Findings:
    blocks = seen.answer.blocks
    for block in blocks:
        came_whole = not block.pieces and not block.signatures and type(block.start.get("signature")) is str
        if block.type != "thinking" or came_whole:
            continue
        if not block.signatures and block is blocks[-1] and seen.choice.finish == "cap":
            yield Undecided("the cap cut the thinking short")
        elif not block.signatures:
            yield Finding(block.at(), "a signature_delta for this block", "none")
        elif len(block.signatures) > 1:
            yield Finding(place(block.signatures[1].frame), "one signature_delta", str(len(block.signatures)))
        elif block.pieces and block.pieces[-1].frame > block.signatures[0].frame:
            yield Finding(place(block.pieces[-1].frame), "no thinking after the signature", "a thinking_delta")
