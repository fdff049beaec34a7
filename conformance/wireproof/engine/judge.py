"""Tallies over many exchanges, in order: counts for each rule, a few examples, and the comparisons."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from wireproof.contract import Contracts
from wireproof.engine.examine import CLIENT, Examined, Examiner, Note, Passes
from wireproof.reply import Reply
from wireproof.report.exhibits import exhibit
from wireproof.report.result import Example, Exhibit, Spend
from wireproof.rules import Outcomes
from wireproof.rules.history import History
from wireproof.wire.exchange import Exchange

Origin = tuple[str, str, str]  # model; case or file; cause
EXAMPLES = 10  # exchanges kept for one rule: up to 4 from one case or file, and 2 with one cause
TIMELINES = 60
MOST_PLACES = 500  # (model, case) pairs remembered for one rule
MOST_PROBLEMS = 50


@dataclass
class Tally:
    failed: Counter[str] = field(default_factory=Counter)  # by model
    undecided: Counter[str] = field(default_factory=Counter)
    reason: str = ""
    examples: list[Example] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)  # of the exchanges kept
    where: set[tuple[str, str]] = field(default_factory=set)

    def has_room(self, origin: Origin) -> bool:
        kept = self.origins
        return len(kept) < EXAMPLES and kept.count(origin) < 2 and sum(each[:2] == origin[:2] for each in kept) < 4


class Judge:
    """Its memory does not grow with the number of exchanges."""

    def __init__(self, contracts: Contracts) -> None:
        self.contracts = contracts
        self.examiner = Examiner(contracts)
        self.histories: dict[str, History] = defaultdict(History)  # by protocol
        self.passes: Passes = Counter()
        self.tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)  # by protocol and rule
        self.exhibits: list[Exhibit] = []
        self.exchanges = self.whole = self.passed_over = self.damaged = 0
        self.unreadable: list[str] = []
        self.crashes: dict[str, str] = {}
        self.unanswered: dict[tuple[str, str, str, bytes], str] = {}
        self.spend = Spend()
        self._timelines = 0
        self.incomplete: list[str] = []
        self.passed_over_by_file: Counter[tuple[str, str]] = Counter()

    def pass_over(self, file: str, what: str, count: int = 1, *, unjudged: bool = False) -> None:
        self.passed_over += count
        self.passed_over_by_file[file, what] += count

    def add(self, exchange: Exchange) -> Outcomes:
        """Judge one more exchange in this process."""
        return self._take(exchange, self.examiner.examine(exchange))

    def add_all(self, exchanges: list[Exchange]) -> None:
        for exchange, examined in zip(exchanges, self.examiner.examine_all(exchanges), strict=True):
            self._take(exchange, examined)

    def _take(self, exchange: Exchange, examined: Examined) -> Outcomes:
        if not examined:
            self.passed_over += 1
            self.spend.requests += exchange.intent is not None
            return Outcomes()
        reply, outcomes = examined
        note = self.examiner.note(reply, outcomes)
        self.passes[note.protocol, note.model, tuple(outcomes.passed)] += 1
        if compared := self.merge(note, lambda: exchange):
            outcomes.failed |= compared.failed
        if reply.intent:
            self._account(reply, outcomes)
        return outcomes

    def merge(self, note: Note, fetch: Callable[[], Exchange]) -> Outcomes | None:
        """Take in an examined exchange, in order. `fetch` is called only for one that will be shown."""
        self.exchanges += 1
        self.whole += note.whole
        # The comparisons see which rules have failed already, so that those can block them.
        compared = Outcomes([], {name: [] for name in note.failed} if note.failed else {}, note.undecided, note.crashed)
        with_history = self.histories[note.protocol].add(note.trace)
        self.examiner.rulebooks[note.protocol].apply((with_history,), compared)
        self.passes[note.protocol, note.model, tuple(compared.passed)] += 1
        if compared.failed or note.undecided or note.crashed or (note.streamed and self._timelines < TIMELINES):
            compared.failed = {name: findings for name, findings in compared.failed.items() if findings}
            self._record(note, compared, fetch)
            return compared
        return None

    def note_damage(self, messages: list[str]) -> None:
        self.damaged += len(messages)
        room = MOST_PROBLEMS - len(self.unreadable)
        self.unreadable += [self.examiner.redactor.text(message)[:400] for message in messages[:room]]

    def _tally(self, note: Note, rule: str) -> Tally:
        return self.tallies["" if rule == CLIENT else note.protocol, rule]

    def _record(self, note: Note, compared: Outcomes, fetch: Callable[[], Exchange]) -> None:
        for name, error in note.crashed.items():
            self.crashes.setdefault(name, f"{error} on {note.trace.source}")
        for name, reason in note.undecided.items():
            tally = self._tally(note, name)
            tally.undecided[note.model] += 1
            tally.reason = tally.reason or reason
        origin, wanted = (note.model, note.case or note.trace.source.rstrip("0123456789"), note.cause), []
        for name in [*note.failed, *compared.failed]:
            tally = self._tally(note, name)
            tally.failed[note.model] += 1
            tally.where.add((note.asked_model, note.case) if len(tally.where) < MOST_PLACES else ("", ""))
            if tally.has_room(origin):
                tally.origins.append(origin)
                wanted.append(name)
        drawn = note.streamed and self._timelines < TIMELINES
        self._timelines += drawn
        if wanted or drawn:
            self._show(note, fetch(), wanted, compared)

    def _show(self, note: Note, exchange: Exchange, wanted: list[str], compared: Outcomes) -> None:
        """Findings quote the exchange, so those that are kept are made again from its redacted form."""
        if not wanted:
            self.exhibits.append(exhibit(Reply(exchange)))
            return
        clean = self.examiner.redactor.scrub(exchange)
        reply, outcomes = self.examiner.examine(clean) or (Reply(clean), Outcomes())
        frames = set()
        for name in wanted:
            for found in outcomes.failed.get(name) or compared.failed.get(name, []):
                expected, actual = (self.examiner.redactor.text(text)[:400] for text in (found.expected, found.actual))
                example = Example(at=found.at[:200], expected=expected, actual=actual, exhibit=len(self.exhibits))
                example.source, example.case, example.model = exchange.source, note.case, note.asked_model
                self._tally(note, name).examples.append(example)
                frames |= {int(number) for number in re.findall(r"^frame (\d+)", found.at)}
        self.exhibits.append(exhibit(reply, frames))

    def _account(self, reply: Reply, outcomes: Outcomes) -> None:
        """Count what our own request cost, and whether it is still owed an answer."""
        intent, request, spend = reply.intent, reply.exchange.request, self.spend
        if not (intent and request):
            return
        spend.requests += 1
        if reply.status == 200 and reply.answer:
            spend.completions += 1
            spend.prompt_tokens += reply.input_tokens
            frames = reply.stream.events if reply.stream and not reply.output_tokens else []
            spend.output_tokens += reply.output_tokens or sum(bool(reply.protocol.read_frame(f).output) for f in frames)
            unseen = reply.choices and reply.choices[0].finish == "cap" and not (reply.text or reply.options.tools)
            profile = self.contracts[reply.protocol.name].profile
            reasons = reply.answer.shows_reasoning or "reasoning" in profile.features
            spend.spent_on_reasoning += bool(unseen and reasons and reply.options.effort != "none")
        key = (intent.model, intent.case, intent.cause, request.body or b"")
        explained = intent.context.fails or (outcomes.failed and (intent.confirming or intent.kind == "scripted"))
        is_owed = not (intent.dispensable or (reply.is_out_of_reach and not intent.context.named))
        if reply.failure and is_owed and not explained:
            self.unanswered[key] = reply.failure
        else:
            self.unanswered.pop(key, None)

    @property
    def client_faults(self) -> Tally:
        return self.tallies["", CLIENT]
