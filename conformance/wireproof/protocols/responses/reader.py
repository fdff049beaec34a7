"""Runs a stream's events through the grammar, and keeps each item and part as the events built it."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from wireproof.conversation import Delta
from wireproof.protocols.responses.events import ERROR, EVENT_TYPES, EventType, Scope, Step, type_of
from wireproof.protocols.responses.grammar import TRANSITIONS, Clause, State
from wireproof.wire.exchange import Json
from wireproof.wire.frames import Frame, place
from wireproof.wire.values import as_dict, as_int, as_text, preview

MOST_BREACHES = 3  # kept for one clause, since one defect usually repeats in every frame
_STEADY_FIELDS = ("type", "call_id", "name")


class Breach(Struct, frozen=True, gc=False):
    at: str
    expected: str
    actual: str


class StreamedPart(Struct, gc=False):
    """A content part, a summary part, or the arguments of a call."""

    holder: str  # the item's field that holds it
    index: int  # as its events give it
    position: int  # among the item's parts in the same holder, in order of arrival
    state: State
    text_key: str = "text"
    deltas: list[Delta] = []
    added: Frame | None = None
    text_done: Frame | None = None
    done: Frame | None = None

    @property
    def joined(self) -> str:
        return "".join([delta.text for delta in self.deltas])


class StreamedItem(Struct, gc=False):
    id: str
    type: str
    index: int
    first: Frame
    state: State = State.UNSEEN
    added: Frame | None = None
    done: Frame | None = None
    parts: dict[str, dict[int, StreamedPart]] = {}  # by holder, and then by index

    def parts_in(self, holder: str) -> list[StreamedPart]:
        return list(self.parts[holder].values()) if holder in self.parts else []


class StreamReader:
    """After `read`, `items` holds what the events built and `breaches` what they broke."""

    def __init__(self) -> None:
        self.state = State.UNSEEN
        self.snapshots: list[Frame] = []  # the events that hold the whole response
        self.created: Frame | None = None
        self.terminal: Frame | None = None
        self.items: list[StreamedItem] = []
        self.breaches: dict[Clause, list[Breach]] = {}
        self._by_index: dict[int | None, StreamedItem] = {}
        self._by_id: dict[str, StreamedItem] = {}

    def read(self, frames: Iterable[Frame]) -> None:
        # Most events are deltas for the same part as the one before. They change no state, so they skip the tables.
        last_address, part = None, None
        for frame in frames:
            event = frame.value
            if type(event) is not dict:
                continue
            get = event.get
            address = (get("type"), get("item_id"), get("output_index"), get("content_index"), get("summary_index"))
            if part is None or address != last_address or address[0] is None:
                last_address, part = address, self._read_event(frame)
            if part is not None and type(text := get("delta")) is str:
                part.deltas.append(Delta(frame.number, text))

    def _read_event(self, frame: Frame) -> StreamedPart | None:
        """Take one event through the tables. Returns the part that it belongs to, if it is a delta."""
        name = type_of(frame)
        kind = EVENT_TYPES.get(name)
        if kind and kind.scope is Scope.RESPONSE:
            self._read_snapshot(frame, kind.step)
            return None
        # A refusal may come in place of the whole response, and an event without a type is the schema's to report.
        is_exempt = self.state is State.UNSEEN and name in (ERROR, "")
        if self.state is not State.OPEN and not is_exempt:
            self.state = self._advance(Scope.RESPONSE, self.state, Step.CONTINUE, frame)
        if kind is None:
            return None
        if kind.scope is Scope.ITEM and kind.step is not Step.CONTINUE:
            self._read_item_event(frame, kind.step)
            return None
        item = self._find_item(frame, frame.value.get("item_id"), "/item_id", kind.item_type)
        item.state = self._advance(Scope.ITEM, item.state, Step.CONTINUE, frame)
        return self._read_part_event(frame, kind, item) if kind.scope is Scope.PART else None

    def _advance(self, scope: Scope, state: State, step: Step, frame: Frame) -> State:
        transition = TRANSITIONS[scope][state, step]
        if transition.breaks:
            self._note(transition.breaks, frame, "", transition.expected, type_of(frame))
        return transition.state

    def _note(self, clause: Clause, frame: Frame, pointer: str, expected: str, actual: Any) -> None:
        breaches = self.breaches.setdefault(clause, [])
        if len(breaches) < MOST_BREACHES:
            breaches.append(Breach(place(frame.number, pointer), expected, preview(actual)))

    def _read_snapshot(self, frame: Frame, step: Step) -> None:
        self.state = self._advance(Scope.RESPONSE, self.state, step, frame)
        self.snapshots.append(frame)
        if step is Step.OPEN:
            self.created = self.created or frame
        elif step is Step.CLOSE:
            self.terminal = self.terminal or frame

    def _read_item_event(self, frame: Frame, step: Step) -> None:
        fields = as_dict(frame.value.get("item"))
        if step is Step.OPEN:
            item = self._item_to_add(frame, fields)
            item.added = item.added or frame
        else:
            item = self._find_item(frame, fields.get("id"), "/item/id", "")
            item.done = frame
            self._check_steady(item, frame, fields)
        item.type = item.type or as_text(fields.get("type"))
        item.state = self._advance(Scope.ITEM, item.state, step, frame)

    def _item_to_add(self, frame: Frame, fields: Json) -> StreamedItem:
        """A new item, unless this very one has had events before."""
        item_id, item_type = as_text(fields.get("id")), as_text(fields.get("type"))
        index = as_int(frame.value.get("output_index"))
        known = self._by_index.get(index)
        if known and known.id == item_id and known.type in ("", item_type):
            return known
        if index is not None and index != len(self.items):
            self._note(Clause.ITEM_INDEX, frame, "/output_index", f"{len(self.items)}, the next index", index)
        return self._new_item(frame, item_id, item_type)

    def _new_item(self, frame: Frame, item_id: str, item_type: str) -> StreamedItem:
        index = as_int(frame.value.get("output_index"))
        item = StreamedItem(item_id, item_type, len(self.items) if index is None else index, frame)
        self.items.append(item)
        self._by_index[item.index] = item
        if item_id:
            self._by_id[item_id] = item
        return item

    def _find_item(self, frame: Frame, given_id: Any, id_pointer: str, item_type: str) -> StreamedItem:
        """The item that an event is for. Its index and its id both name it, so either may be wrong or absent."""
        item_id, index = as_text(given_id), as_int(frame.value.get("output_index"))
        at_index, with_id = self._by_index.get(index), self._by_id.get(item_id)
        if index is None and with_id is None and self.items:
            at_index = self.items[-1]
        if at_index and item_type and at_index.type not in ("", item_type):
            at_index = None
        if with_id and item_type and with_id.type not in ("", item_type):
            with_id = None

        if at_index and item_id == at_index.id:
            return at_index
        if with_id and not (at_index and with_id.state is State.DONE and with_id.index != index):
            if index is not None and index != with_id.index:
                self._note(Clause.ITEM_INDEX, frame, "/output_index", f"{with_id.index}, its item's index", index)
            return with_id
        if at_index:
            if item_id and at_index.id:
                self._note(Clause.ITEM_STEADY, frame, id_pointer, f"{preview(at_index.id)}, its item's id", item_id)
            return at_index
        return self._new_item(frame, item_id, item_type)

    def _check_steady(self, item: StreamedItem, frame: Frame, fields: Json) -> None:
        """A field that is absent, or of the wrong type, is the schema's to report."""
        if not item.added:
            return
        added = as_dict(item.added.value.get("item"))
        for name in _STEADY_FIELDS:
            before, now = added.get(name), fields.get(name)
            if before != now and type(before) is str and type(now) is str:
                expected = f"{preview(before)}, as in frame {item.added.number}"
                self._note(Clause.ITEM_STEADY, frame, f"/item/{name}", expected, now)

    def _read_part_event(self, frame: Frame, kind: EventType, item: StreamedItem) -> StreamedPart | None:
        part = self._find_part(frame, kind, item)
        part.state = self._advance(Scope.PART, part.state, kind.step, frame)
        part.text_key = kind.text_key or part.text_key
        if kind.step is Step.CONTINUE:
            return part
        if kind.step is Step.OPEN:
            part.added = frame
        elif kind.step is Step.END_TEXT:
            part.text_done = frame
        else:
            part.done = frame
        return None

    def _find_part(self, frame: Frame, kind: EventType, item: StreamedItem) -> StreamedPart:
        """The part that an event is for. Without an index it is the latest one, unless the event adds a part."""
        parts = item.parts.setdefault(kind.holder, {})
        latest = next(reversed(parts.values()), None)
        index = as_int(frame.value.get(kind.index_key))
        if index in parts:
            return parts[index]
        if latest and kind.step is not Step.OPEN:
            if index is None:
                return latest
            if latest.state is State.OPEN and not latest.deltas:  # it was added just now, under another index
                self._note(Clause.PART_INDEX, frame, f"/{kind.index_key}", f"{latest.index}, its part's index", index)
                return latest
        position = len(parts)
        if index is not None and index != position:
            self._note(Clause.PART_INDEX, frame, f"/{kind.index_key}", f"{position}, the item's next index", index)
        state = State.UNSEEN if kind.needs_added_part else State.ASSUMED
        part = StreamedPart(kind.holder, position if index is None else index, position, state)
        parts[part.index] = part
        return part
