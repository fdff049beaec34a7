"""The few exchanges that a report draws on although they broke no rule by themselves."""

from collections import Counter, defaultdict

from wireproof.contract import Contracts
from wireproof.engine.examine import Note
from wireproof.engine.tally import Fetch
from wireproof.reply import Reply
from wireproof.report.exhibits import timeline_of
from wireproof.report.result import Exhibit, Speed
from wireproof.report.speed import Pace, pace_of, speed_of
from wireproof.wire.exchange import Exchange

MOST_TIMELINES = 20  # for each protocol
MOST_PACES = 60  # for each model on each protocol
MOST_MODELS = 50


class Samples:
    def __init__(self, contracts: Contracts) -> None:
        self._contracts = contracts
        self.timelines: list[Exhibit] = []
        self._timelines_by_protocol = Counter[str]()
        self._paces: dict[tuple[str, str], list[Pace | None]] = defaultdict(list)  # by protocol and model
        self._without_receipt: dict[tuple[str, bool], Exchange] = {}  # the first, by protocol and by whether streamed

    def add(self, note: Note, fetch: Fetch, reply: Reply | None) -> None:
        """`reply` is None if the exchange was parsed in another process."""
        if note.trace.receipt is False and (note.protocol, note.streamed) not in self._without_receipt:
            self._without_receipt[note.protocol, note.streamed] = fetch()
        if not note.streamed:
            return
        wants_timeline = self._timelines_by_protocol[note.protocol] < MOST_TIMELINES
        wants_pace = bool(note.trace.started) and self._wants_pace(note)
        if not (wants_timeline or wants_pace):
            return
        contract = self._contracts[note.protocol]
        reply = reply or Reply(fetch(), contract.protocol)
        if wants_timeline:
            self._timelines_by_protocol[note.protocol] += 1
            self.timelines.append(timeline_of(reply, contract.profile.receipt_field))
        if wants_pace:
            self._paces[note.protocol, note.model or note.asked_model].append(pace_of(reply))

    def _wants_pace(self, note: Note) -> bool:
        paces = self._paces.get((note.protocol, note.model or note.asked_model))
        return len(self._paces) < MOST_MODELS if paces is None else len(paces) < MOST_PACES

    def find(self, source: str) -> Exchange | None:
        """The exchange that a finding about the whole run gives as its example."""
        return next((exchange for exchange in self._without_receipt.values() if exchange.source == source), None)

    def speeds(self) -> list[Speed]:
        """The models' names are not yet redacted."""
        measured = {key: list(filter(None, paces)) for key, paces in self._paces.items()}
        return [speed_of(protocol, model, paces) for (protocol, model), paces in measured.items() if paces]
