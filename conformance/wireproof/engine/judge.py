"""Tallies over many exchanges, in order: counts and findings for each rule, and the comparisons."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator

from wireproof.contract import Contracts
from wireproof.engine.accounting import Accounting
from wireproof.engine.examine import CLIENT, Examined, Examiner, Note, Omission, Passes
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
        return self._take(exchange, self.examiner.examine(exchange))

    def add_all(self, exchanges: list[Exchange]) -> None:
        for exchange, examined in zip(exchanges, self.examiner.examine_all(exchanges), strict=True):
            self._take(exchange, examined)

    def merge(self, note: Note, fetch: Fetch, reply: Reply | None = None) -> Outcomes:
        """Take in an examined exchange, in order, and return what the rules that compare exchanges made of it."""
        self.exchanges += 1
        self.observed[note.protocol, note.observed] += 1
        self.whole += note.whole
        if note.generates:
            (self.answered if note.whole else self.unanswered).add(note.protocol)
        compared = self._compare(note)
        if compared.failed or compared.undecided or compared.crashed:
            self._record(note, compared, fetch)
        if note.streamed or note.trace.receipt is False:
            self.samples.add(note, fetch, reply)
        self._recent.append((note.trace.source, fetch))
        return compared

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

    def _take(self, exchange: Exchange, examined: Examined) -> Outcomes:
        if not examined:
            self._skip(exchange)
            return Outcomes()
        reply, outcomes = examined
        note = self.examiner.note(reply, outcomes)
        self.passes[note.protocol, note.model, tuple(outcomes.passed)] += 1
        compared = self.merge(note, lambda: exchange, reply)
        outcomes.failed = compared.failed
        if reply.intent:
            self._count_decided(note, [*outcomes.passed, *compared.passed], compared)
            self.accounting.add(reply, outcomes, self.contracts[note.protocol])
        return outcomes

    def _skip(self, exchange: Exchange) -> None:
        if exchange.intent:  # a first request that was turned away, which the run reports by itself
            self.passed_over += 1
            self.accounting.spend.requests += 1
        else:
            self.pass_over(self.examiner.omission(exchange))

    def _compare(self, note: Note) -> Outcomes:
        """Add to the exchange's own results, whose failures can block a comparison."""
        compared = Outcomes([], note.findings, note.undecided, note.crashed, note.masked)
        with_history = self.histories[note.protocol].add(note.trace)
        self.examiner.rulebooks[note.protocol].apply((with_history,), compared)
        self.passes[note.protocol, note.model, tuple(compared.passed)] += 1
        return compared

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


def _request_kind(note: Note) -> RequestKind:
    is_streamed = note.asked_stream or note.streamed
    return RequestKind(note.asked_model, note.case, note.cause, "streamed" if is_streamed else "plain")
