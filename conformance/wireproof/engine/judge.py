"""Tallies over many exchanges, in order: counts and findings for each rule, and the comparisons."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import partial

from msgspec import Struct

from wireproof.contract import Contracts
from wireproof.engine.accounting import Accounting
from wireproof.engine.examine import CLIENT, Examiner, Note, Omission, Passes
from wireproof.engine.failing import FailingExchanges
from wireproof.engine.identity import is_restated
from wireproof.engine.samples import Samples
from wireproof.engine.tally import Fetch, Occurrence, Tally
from wireproof.reply import Reply
from wireproof.report.result import RequestKind, qualified
from wireproof.rules import Outcomes
from wireproof.rules.history import History
from wireproof.rules.registry import Finding
from wireproof.rules.rulebook import Masked
from wireproof.wire.exchange import Exchange

MOST_PROBLEMS = 50
MOST_OMISSIONS = 5000  # pairs of a file and an endpoint
OTHER_OMISSIONS = Omission("other files", "too many to list", "")
RECENT = 256  # exchanges that a comparison can show as its other side


class Arrival(Struct, gc=False):
    """An examined exchange as the judge takes it in."""

    note: Note
    fetch: Fetch
    reply: Reply | None = None  # None if it was parsed in another process


class Judge:
    """Its memory does not grow with the number of exchanges. It records nothing of the rules in `left_out`."""

    def __init__(self, contracts: Contracts, left_out: Iterable[str] = (), examiner: Examiner | None = None) -> None:
        self.contracts = contracts
        self.left_out = frozenset(left_out)
        self.examiner = examiner or Examiner(contracts)
        self.histories: dict[str, History] = defaultdict(History)  # by protocol
        self.passes: Passes = Counter()
        self.decided: dict[tuple[str, str], Counter[RequestKind]] = defaultdict(Counter)  # of our own requests
        self.tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)  # by protocol and rule
        self.client_faults = Tally()
        self.failing = FailingExchanges()
        self.accounting = Accounting()
        self.samples = Samples(contracts)
        self.timelines = self.samples.timelines
        self.observed = Counter[tuple[str, tuple[str, ...]]]()  # exchanges, by protocol and by what they showed
        self.exchanges = self.whole = self.passed_over = self.damaged = 0
        self.omissions = Counter[Omission]()
        self.unreadable: list[str] = []  # not yet redacted
        self.unanswered: set[str] = set()  # the protocols on which a request for an answer got no whole one
        self.answered: set[str] = set()  # and those on which one did
        self.crashes: dict[str, dict[str, str]] = defaultdict(dict)  # by protocol and rule
        self._recent: deque[tuple[str, Fetch]] = deque(maxlen=RECENT)

    @property
    def by_protocol(self) -> Counter[str]:
        """The number of exchanges of each protocol."""
        counts = Counter[str]()
        for (protocol, _), count in self.observed.items():
            counts[protocol] += count
        return counts

    def add(self, exchange: Exchange) -> Outcomes:
        """Judge one more exchange in this process."""
        return self.add_all([exchange])[0]

    def add_all(self, exchanges: list[Exchange]) -> list[Outcomes]:
        all_examined = self.examiner.examine_all(exchanges)
        arrivals, own_outcomes = [], []
        for exchange, examined in zip(exchanges, all_examined, strict=True):
            if examined:
                reply, outcomes = examined
                note = self.examiner.note(reply, outcomes)
                self.passes[note.protocol, note.model, tuple(outcomes.passed)] += 1
                arrivals.append(Arrival(note, partial(_in_hand, exchange), reply))
                own_outcomes.append(outcomes)
            else:
                self._skip(exchange)
        for arrival, outcomes, compared in zip(arrivals, own_outcomes, self.merge(arrivals), strict=True):
            if arrival.reply and arrival.reply.intent:
                self._count_decided(arrival.note, [*outcomes.passed, *compared.passed], compared)
                self.accounting.add(arrival.reply, outcomes, self.contracts[arrival.note.protocol])
        return [examined[1] if examined else Outcomes() for examined in all_examined]

    def merge(self, arrivals: list[Arrival]) -> list[Outcomes]:
        """Take in examined exchanges, in order, and return what the rules that compare exchanges made of them."""
        notes = [arrival.note for arrival in arrivals]
        self._count(notes)
        all_compared = self._compare(notes)
        for arrival, compared in zip(arrivals, all_compared, strict=True):
            note = arrival.note
            if compared.failed or compared.undecided or compared.crashed:
                self._record(note, compared, arrival.fetch)
            if note.streamed or note.trace.receipt is False:
                self.samples.add(note, arrival.fetch, arrival.reply)
            self._recent.append((note.trace.source, arrival.fetch))
        return all_compared

    def pass_over(self, omission: Omission, count: int = 1) -> None:
        """Note exchanges that were not judged, or with a count of 0 a whole file."""
        self.passed_over += count
        if omission.protocol:
            self.unanswered.add(omission.protocol)
        is_listed = len(self.omissions) < MOST_OMISSIONS or omission in self.omissions
        self.omissions[omission if is_listed else OTHER_OMISSIONS] += count

    def note_damage(self, messages: list[str]) -> None:
        self.damaged += len(messages)
        self.unreadable += messages[: MOST_PROBLEMS - len(self.unreadable)]

    def kept_exchanges(self) -> Iterator[Exchange]:
        """The exchanges that a report will show, not yet redacted."""
        for tally in [*self.tallies.values(), self.client_faults]:
            for kept in tally.kept.values():
                yield kept.exchange
                if kept.other:
                    yield kept.other

    def _skip(self, exchange: Exchange) -> None:
        if exchange.intent:  # a first request that was turned away, which the run reports by itself
            self.passed_over += 1
            self.accounting.spend.requests += 1
        else:
            self.pass_over(self.examiner.omission(exchange))

    def _count(self, notes: list[Note]) -> None:
        self.exchanges += len(notes)
        self.whole += sum([note.whole for note in notes])
        self.observed.update([(note.protocol, note.observed) for note in notes])
        self.answered.update([note.protocol for note in notes if note.generates and note.whole])
        self.unanswered.update([note.protocol for note in notes if note.generates and not note.whole])

    def _compare(self, notes: list[Note]) -> list[Outcomes]:
        """Add to each exchange's own results, whose failures can block a comparison."""
        all_compared = [Outcomes([], note.findings, note.undecided, note.crashed, note.masked) for note in notes]
        pairs = list(zip(notes, all_compared, strict=True))
        for protocol in dict.fromkeys([note.protocol for note in notes]):
            history = self.histories[protocol]
            self.examiner.rulebooks[protocol].apply_to_all(
                [((history.add(note.trace),), compared) for note, compared in pairs if note.protocol == protocol]
            )
        self.passes.update([(note.protocol, note.model, tuple(compared.passed)) for note, compared in pairs])
        return all_compared

    def _count_decided(self, note: Note, passed: list[str], outcomes: Outcomes) -> None:
        request = _request_kind(note)
        masked = [rule for rule, found in outcomes.masked.items() if found.findings]
        for rule in [*passed, *outcomes.failed, *masked]:
            self.decided[note.protocol, rule][request] += 1

    def _record(self, note: Note, outcomes: Outcomes, fetch: Fetch) -> None:
        source = note.trace.source
        occurrence = Occurrence(_request_kind(note), source, note.size, fetch, self._find_recent)
        for rule, error in outcomes.crashed.items():
            self.crashes[note.protocol].setdefault(rule, f"{error} on {source}")
        failed = {rule: findings for rule, findings in outcomes.failed.items() if rule not in self.left_out}
        for rule, reason in outcomes.undecided.items():
            if rule in self.left_out:
                continue
            if findings := self._record_undecided(note, rule, reason, outcomes, occurrence):
                failed[rule] = findings
        for rule, findings in failed.items():
            tally = self.client_faults if rule == CLIENT else self.tallies[note.protocol, rule]
            tally.add_failure(note.model, source)
            tally.add_findings(findings, occurrence)
        if failed:
            self.failing.add(source, [rule if rule == CLIENT else qualified(note.protocol, rule) for rule in failed])

    def _record_undecided(
        self, note: Note, rule: str, reason: str, outcomes: Outcomes, occurrence: Occurrence
    ) -> list[Finding]:
        """If only rules that are left out mask its findings, record nothing and return those as failures."""
        masked = outcomes.masked.get(rule) or Masked([], [])
        blocking = [finding for blocker in masked.by for finding in outcomes.failed[blocker]]
        restates = all(is_restated(finding, blocking) for finding in masked.findings)
        if not restates and self._are_left_out(note.protocol, masked.by):
            return masked.findings
        tally = self.tallies[note.protocol, rule]
        tally.add_undecided(note.model, reason)
        tally.blocked_by.update(masked.by)
        tally.masked[note.model] += bool(masked.findings)
        tally.add_findings(masked.findings, occurrence, tuple(masked.by), restates=restates)
        return []

    def _are_left_out(self, protocol: str, blockers: list[str]) -> bool:
        """Whether the must rules among them are all left out, so that nothing else would report the failure."""
        rules = self.contracts[protocol].rules
        musts = {rule for rule in blockers if rules[rule].level == "must"}
        return bool(musts) and musts <= self.left_out

    def _find_recent(self, source: str) -> Exchange | None:
        return next((fetch() for own, fetch in reversed(self._recent) if own == source), None)


def _in_hand(exchange: Exchange) -> Exchange:
    """Fetch an exchange that needs no reading again."""
    return exchange


def _request_kind(note: Note) -> RequestKind:
    is_streamed = note.asked_stream or note.streamed
    return RequestKind(note.asked_model, note.case, note.cause, "streamed" if is_streamed else "plain")
