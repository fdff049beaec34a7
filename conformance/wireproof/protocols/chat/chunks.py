"""A Chat stream's chunks, sorted by choice."""

from collections import defaultdict
from typing import Any

from msgspec import Struct

from wireproof.conversation import MOST_ITEMS, Delta
from wireproof.protocols.chat.response import ChatAnswer, ChatChoice, Piece, answer_of, assemble, read_piece, read_usage
from wireproof.wire.exchange import Json
from wireproof.wire.frames import Frame, RereadFrame, Stream
from wireproof.wire.values import as_dict, as_int, as_list

_UNKEPT: Json = {}


def read_stream(stream: Stream) -> ChatAnswer:
    head: Json = {}  # the first chunk with an id
    head_frame, usage_frames, collector = 0, [], _Collector()
    for frame in stream.events:
        chunk = frame.value
        if type(chunk) is not dict:
            continue
        if not head_frame and "id" in chunk:
            head, head_frame = chunk, frame.number
        if "usage" in chunk and type(chunk["usage"]) is dict:
            usage_frames.append(frame)
        collector.add(frame, chunk.get("choices"))
    usage = read_usage(usage_frames[-1].value["usage"], usage_frames[-1].number) if usage_frames else None
    answer = answer_of(head, head_frame, collector.choices(), usage)
    answer.usage_frames = usage_frames
    return answer


class _RereadPiece(Piece, gc=False):
    """An entry of a frame that keeps no parsed value. It keeps none either."""

    source: Frame

    @property  # type: ignore[misc]
    def raw(self) -> Json:  # type: ignore[override]
        return as_dict(self.source.value["choices"][self.position])

    @property  # type: ignore[misc]
    def message(self) -> Json:  # type: ignore[override]
        return as_dict(self.raw.get("delta"))


class _Run(Struct, gc=False):
    """Consecutive chunks with one choice, whose entries differ only in their text."""

    entries: list[Json]  # a copy of the first chunk's `choices`
    message: Json  # the delta within that copy
    deltas: list[Delta]


class _Collector:
    """Sorts the entries of a stream's chunks by choice. Of a run, only the first entry is kept whole."""

    def __init__(self) -> None:
        self._deltas: dict[int, list[Delta]] = defaultdict(list)
        self._pieces: dict[int, list[Piece]] = defaultdict(list)
        self._run: _Run | None = None

    def add(self, frame: Frame, entries: Any) -> None:
        if run := self._run:
            try:
                text = run.message["content"] = entries[0]["delta"]["content"]
            except (LookupError, TypeError):
                text = None
            if text and type(text) is str and entries == run.entries:
                run.deltas.append(Delta(frame.number, text))
                return
        self._add_whole(frame, as_list(entries)[:MOST_ITEMS])

    def _add_whole(self, frame: Frame, entries: list[Any]) -> None:
        self._run = None
        for position, raw in enumerate(entries):
            if type(raw) is not dict:
                continue
            index, piece = as_int(raw.get("index")) or 0, read_piece(frame.number, position, raw, "delta")
            if len(entries) == 1 and _brings_only_text(piece):
                message = piece.message.copy()
                self._run = _Run([raw | {"delta": message}], message, self._deltas[index])
            if type(frame) is RereadFrame:
                piece = _RereadPiece(piece.frame, piece.text, position, _UNKEPT, _UNKEPT, piece.finish, frame)
            self._deltas[index].append(piece)
            self._pieces[index].append(piece)

    def choices(self) -> list[ChatChoice]:
        return [
            assemble(index, self._pieces[index], deltas, "".join([delta.text for delta in deltas]))
            for index, deltas in sorted(self._deltas.items())
        ]


def _brings_only_text(piece: Piece) -> bool:
    if not piece.text or piece.finish:
        return False
    return sum(map(bool, piece.message.values())) == 1
