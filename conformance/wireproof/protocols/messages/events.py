"""A stream's events, taken through the tables of `grammar` and assembled into an answer."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from wireproof.conversation import Delta, FrameContent, Usage
from wireproof.protocols.messages.grammar import (
    BLOCK_DELTA,
    BLOCK_START,
    BLOCK_STOP,
    BLOCK_TRANSITIONS,
    DELTA_TYPES,
    KNOWN_BLOCKS,
    MESSAGE_DELTA,
    MESSAGE_START,
    MESSAGE_STOP,
    MESSAGE_TRANSITIONS,
    BlockState,
    Breach,
    Defect,
    MessageState,
)
from wireproof.protocols.messages.response import Block, Ending, MessageAnswer, completed, read_usage, whole_blocks
from wireproof.wire.exchange import Json
from wireproof.wire.frames import Frame, FrameKind, Stream
from wireproof.wire.values import as_dict, as_int, as_text, without_nulls

DONE = b"[DONE]"  # Chat's end marker, which some gateways send here too
MESSAGE_EVENTS = frozenset(MESSAGE_TRANSITIONS[MessageState.UNSTARTED])


def type_of(frame: Frame) -> str:
    """An event's type, from its JSON or else from its `event:` line."""
    return as_text(as_dict(frame.value).get("type")) or frame.event.name


def classify(frame: Frame) -> FrameKind:
    event = frame.value
    if type(event) is not dict:
        if frame.event.data == DONE:
            return "filler"
        return "error" if frame.event.name == "error" else "event"
    if event.get("type") == BLOCK_DELTA:  # nearly every frame
        return "event"
    kind = type_of(frame)
    if kind == "error" or frame.event.name == "error" or (not kind and event.get("error")):
        return "error"
    return "end" if kind == MESSAGE_STOP else "event"


def read_frame(frame: Frame) -> FrameContent:
    event = as_dict(frame.value)
    added = as_dict(event.get("content_block") or event.get("delta"))
    return FrameContent(
        text=as_text(added.get("text")),
        reasoning=as_text(added.get("thinking")),
        call=as_text(added.get("name")) + as_text(added.get("partial_json")),
        finishes=bool(added.get("stop_reason")),
        has_usage=type(event.get("usage")) is dict,
    )


def read_stream(stream: Stream) -> MessageAnswer:
    machine = _Machine()
    for frame in stream.events:
        if type(frame.value) is dict and not machine.extend(frame):
            machine.advance(frame)
    answer = completed(machine.answer)
    if answer.usage and not machine.has_final_count:  # the start's output count says nothing of the whole
        answer.usage = replace(answer.usage, output=None)
    return answer


class _Run(Struct, gc=False):
    """Consecutive deltas of one type to one block. None of them changes a state, so only the first is checked."""

    index: int
    type: str
    field: str
    pieces: list[Delta]


class _Machine:
    """Holds the state of the message and of each block, and notes each breach as it assembles the answer."""

    def __init__(self) -> None:
        self.state = MessageState.UNSTARTED
        self.block_states: dict[int, BlockState] = {}
        self.open_indexes: dict[int, None] = {}  # an ordered set
        self.by_index: dict[int, Block] = {}
        self.last_index = -1  # of the block that began last
        self.run: _Run | None = None
        self.has_final_count = False
        self.blocks: list[Block] = []
        self.usages: list[Usage] = []
        self.breaches: list[Breach] = []
        self.answer = MessageAnswer(blocks=self.blocks, usages=self.usages, breaches=self.breaches)

    def extend(self, frame: Frame) -> bool:
        """Take a delta that is like the one before it, as most frames are. Returns False for any other frame."""
        run, event = self.run, frame.value
        if run is None or event.get("index") != run.index or event.get("type") != BLOCK_DELTA:
            return False
        delta = event.get("delta")
        if type(delta) is not dict or delta.get("type") != run.type:
            return False
        text = delta.get(run.field)
        run.pieces.append(Delta(frame.number, text if type(text) is str else ""))
        return True

    def advance(self, frame: Frame) -> None:
        kind = type_of(frame)
        if kind not in MESSAGE_EVENTS:  # a ping, or a type that we do not know
            return
        self.run = None
        self.state, defect = MESSAGE_TRANSITIONS[self.state][kind]
        if defect:
            self._note(defect, frame)
        if kind == MESSAGE_START:
            self._start_message(frame)
        elif kind == MESSAGE_DELTA:
            self._finish_message(frame)
        elif kind == MESSAGE_STOP:
            self._note_open_blocks(frame)
        else:
            self._advance_block(kind, frame)

    def _note(self, defect: Defect, frame: Frame, due: str = "") -> None:
        self.breaches.append(Breach(defect, frame.number, due))

    def _start_message(self, frame: Frame) -> None:
        answer, message = self.answer, as_dict(frame.value.get("message"))
        if answer.native_frame:  # it has started before
            return
        answer.native, answer.native_frame, answer.native_pointer = message, frame.number, "/message"
        self._count(message.get("usage"), frame, "/message/usage")
        if self.state is not MessageState.STARTED or self.blocks:  # it comes late
            return
        self.blocks += whole_blocks(message, frame.number, "/message")
        self.last_index = len(self.blocks) - 1
        if message.get("stop_reason"):
            self.state, answer.ending = MessageState.WHOLE, Ending(message, frame.number, "/message")
            self.has_final_count = True

    def _finish_message(self, frame: Frame) -> None:
        self._note_open_blocks(frame)
        self._count(frame.value.get("usage"), frame, "/usage")
        self.has_final_count |= as_dict(frame.value.get("usage")).get("output_tokens") is not None
        delta = as_dict(frame.value.get("delta"))
        if delta.get("stop_reason") or self.answer.ending is None:
            self.answer.ending = Ending(delta, frame.number, "/delta")

    def _count(self, counts: Any, frame: Frame, pointer: str) -> None:
        """Later counts replace earlier ones, one by one. A null replaces nothing."""
        if type(counts) is dict:
            earlier = self.usages[-1].native if self.usages else {}
            self.usages.append(read_usage(earlier | without_nulls(counts), frame.number, pointer))

    def _note_open_blocks(self, frame: Frame) -> None:
        for index in self.open_indexes:
            self._note(Defect.BLOCK_LEFT_OPEN, frame, str(index))
        self.open_indexes.clear()

    def _advance_block(self, kind: str, frame: Frame) -> None:
        index = self._index_meant(kind, frame)
        self.block_states[index], defect = BLOCK_TRANSITIONS[self.block_states.get(index, BlockState.UNSTARTED)][kind]
        if defect:
            self._note(defect, frame, str(self.last_index + 1))
        if kind == BLOCK_START:
            self._start_block(index, frame)
        elif kind == BLOCK_STOP:
            self.open_indexes.pop(index, None)
        else:
            self._add_delta(index, frame)

    def _index_meant(self, kind: str, frame: Frame) -> int:
        """The block that an event is for. Guessing well at a wrong index keeps one defect from causing others."""
        index = as_int(frame.value.get("index"))
        if index is None:  # the schema reports it
            return self.last_index + 1 if kind == BLOCK_START else self.last_index
        if kind == BLOCK_START or index in self.by_index or self.last_index not in self.open_indexes:
            return index
        known = DELTA_TYPES.get(as_text(as_dict(frame.value.get("delta")).get("type")))
        if known and self.by_index[self.last_index].type not in known.blocks:
            return index
        self._note(Defect.BLOCK_NOT_STARTED, frame)
        return self.last_index

    def _start_block(self, index: int, frame: Frame) -> None:
        if index not in self.by_index and index != self.last_index + 1:
            self._note(Defect.INDEX_OUT_OF_ORDER, frame, str(self.last_index + 1))
        if self.open_indexes and index not in self.open_indexes:
            self._note(Defect.BLOCKS_OVERLAP, frame, str(next(reversed(self.open_indexes))))
        start = as_dict(frame.value.get("content_block"))
        is_same_start_again = index in self.open_indexes and self.by_index[index].start == start
        if not is_same_start_again:
            self._open(index, Block(as_text(start.get("type")), start, frame.number, "/content_block"))

    def _open(self, index: int, block: Block) -> None:
        self.blocks.append(block)
        self.by_index[index], self.open_indexes[index], self.last_index = block, None, index

    def _add_delta(self, index: int, frame: Frame) -> None:
        delta = as_dict(frame.value.get("delta"))
        delta_type = as_text(delta.get("type"))
        known = DELTA_TYPES.get(delta_type)
        if index not in self.by_index:
            self._open(index, Block("", {}, frame.number, "/delta"))
        block = self.by_index[index]
        if known and not block.type:  # its start or its type is missing, so the delta says what it is
            block.type = known.blocks[0]
        if known and block.type in known.blocks:
            self._keep(index, delta, frame.number)
        elif known and block.type in KNOWN_BLOCKS:
            self._note(Defect.DELTA_OF_ANOTHER_TYPE, frame, block.type)

    def _keep(self, index: int, delta: Json, number: int) -> None:
        block, delta_type = self.by_index[index], delta["type"]
        field = DELTA_TYPES[delta_type].field
        added = delta.get(field)
        if delta_type == "citations_delta":
            block.citations.append(added)
        elif delta_type == "signature_delta":
            block.signatures.append(Delta(number, as_text(added)))
        else:
            block.pieces.append(Delta(number, as_text(added)))
            self.run = _Run(index, delta_type, field, block.pieces)
