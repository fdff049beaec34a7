"""The one result type, from which every report is written. report.json is this, as it is."""

from typing import Literal

import msgspec
from msgspec import Struct

from wireproof.protocols import DEFAULT
from wireproof.waivers import Waiver

Verdict = Literal["conformant", "nonconformant", "incomplete"]
Outcome = Literal["pass", "fail", "not_applicable", "inconclusive"]
MarkKind = Literal["text", "reasoning", "tool", "finish", "usage", "receipt", "ping", "stray", "error", "done", "other"]
# Of an exchange. A `line` of a stream belongs to no frame, and `text` is the answer that its frames add up to.
Part = Literal["request", "head", "body", "frame", "line", "text", "end"]
Mode = Literal["run", "replay", "proxy"]
FULL_RUN = "full run"
FIRST_LAYOUT, LAYOUT = 1, 2


def qualified(protocol: str, rule: str) -> str:
    """A rule's name among those of every protocol: its id for the default protocol, and else `protocol:id`."""
    return rule if protocol == DEFAULT.name else f"{protocol}:{rule}"


def status_for(outcome: Outcome, level: str) -> str:
    """An outcome in a reader's words."""
    if outcome == "fail" and level != "must":
        return "warn"
    return "untested" if outcome == "not_applicable" else outcome


class Run(Struct, kw_only=True):
    """What the evidence cannot say of itself. With the evidence, it decides the whole report."""

    mode: Mode
    suite: str
    profile: str
    date: str
    contract_sha256: str
    layout: int = FIRST_LAYOUT  # of the folder; the first has no seals on its evidence, and no sightings
    vendor_spec: str = ""
    target: str = ""
    seed: int = 0
    protocols: list[str] = []  # those that a live run set out to test
    features: dict[str, list[str]] = {}  # by model
    features_by_protocol: dict[str, dict[str, list[str]]] = {}  # and then by model
    unavailable: dict[str, str] = {}  # why a model could not be tested at all
    unavailable_by_protocol: dict[str, dict[str, str]] = {}  # the same, where it holds for one protocol only
    not_served: dict[str, str] = {}  # the reason, by protocol; one that is in `protocols` was asked for by name
    also_served: list[str] = []  # protocols that the gateway serves and the run did not test
    facts: dict[str, dict[str, list[str]]] = {}  # what was learned, in sentences, by protocol and model
    lost: dict[str, dict[str, dict[str, str]]] = {}  # why a rule's requests could not be sent, by protocol and model
    passes_alone: dict[str, list[str]] = {}  # by protocol: failed rules whose request passed with no other in flight
    plugins: dict[str, str] = {}  # SHA-256 by name
    weakened: list[str] = []  # each rule that a custom profile drops or lowers
    narrowed: list[str] = []  # how the user made it less than the full suite
    rules_left_out: list[str] = []
    stopped: list[str] = []  # why it did not finish
    evidence: dict[str, str] = {}  # SHA-256 by file
    inputs: dict[str, Literal["named", "found", "skipped"]] = {}  # of a replay: how each file came in, in order
    hidden_at: list[tuple[str, int, int]] = []  # of a replay: source, offset and length of each exported key in it
    directory: str = ""  # of a replay: where it was run, as seen from the output folder


class Harm(Struct, frozen=True):
    """What a real client does when it meets a finding."""

    client: str  # its id
    outcome: Literal["breaks", "at_risk"]
    how: str  # a phrase that follows the client's name, such as "raises APIError"


class Example(Struct, kw_only=True):
    """The simplest of a rule's like findings, which are those with the same place and kind."""

    at: str
    expected: str
    actual: str
    source: str = ""
    case: str = ""
    cause: str = ""  # what that request tried
    model: str = ""
    caller: str = ""  # the test that made a watched call
    exhibit: int | None = None  # an index into Report.exhibits
    span: int | None = None  # an index into that exhibit's spans
    other_at: str = ""  # for a comparison: the place in the other exchange, or in the upstream's side of this one
    other_source: str = ""
    other_exhibit: int | None = None
    other_span: int | None = None
    place: str = ""
    kind: str = ""
    count: int = 1  # of exchanges with a like finding
    blocked_by: tuple[str, ...] = ()  # failed rules of which it may be only a symptom
    harms: list[Harm] = []


class RequestKind(Struct, frozen=True, gc=False, omit_defaults=True):
    """What identifies a request from one run to the next. A recording has no case or cause."""

    model: str = ""
    case: str = ""
    cause: str = ""
    mode: Literal["plain", "streamed", ""] = ""

    @property
    def label(self) -> str:
        return f"{self.case}: {self.cause}" if self.case else ""


class Sighting(Struct, kw_only=True, omit_defaults=True):
    """A finding's identity, which survives a rerun, with how often it was seen and its first occurrence."""

    request: RequestKind
    place: str  # `at`, without frame numbers and list positions
    kind: str  # of the value that was found
    blocked_by: tuple[str, ...] = ()  # if there are any, the finding is masked and does not count for the verdict
    restates: bool = False  # it is masked, and at the very place of a finding that blocks it
    count: int = 1  # of exchanges
    source: str = ""
    at: str = ""
    expected: str = ""
    actual: str = ""

    @property
    def label(self) -> str:
        return f"{self.place}: {self.kind}" if self.place else ""


class Mark(Struct, array_like=True):
    """One thing in a stream: what, and when it arrived (None if that was not recorded)."""

    kind: MarkKind
    seconds: float | None


class Row(Struct, kw_only=True, omit_defaults=True):
    """A frame of a stream, or a line that belongs to none. Each of the two is numbered from 1."""

    part: Literal["frame", "line"]
    number: int
    kinds: list[MarkKind]
    seconds: float | None = None
    event: str = ""  # the frame's name
    gist: str = ""
    left_out_before: int = 0  # rows for which there was no room


class Span(Struct, frozen=True, omit_defaults=True):
    """The lines that a finding is about, counted from 0 in one part of an exhibit."""

    part: Part
    number: int = 0  # of the row
    first: int = 0
    last: int = 0
    note: str = ""  # what is missing there


class Exhibit(Struct, kw_only=True):
    """An exchange, redacted and cut down for display."""

    source: str
    case: str = ""
    cause: str = ""
    caller: str = ""
    request: str = ""
    head: str = ""
    body: str = ""  # a plain body
    frames: dict[int, str] = {}  # or the data of each frame in `rows`, by number
    rows: list[Row] = []
    text: str = ""  # the answer that the frames add up to
    spans: list[Span] = []
    ending: str = "complete"
    curl: str = ""
    long_request: bytes = b""  # the body, if `curl` reads it from a file
    withholds_prompts: bool = False
    timeline: list[Mark] = []
    first_token: float | None = None
    longest_gap: float | None = None


class RuleResult(Struct, kw_only=True):
    id: str
    level: Literal["must", "should"]
    outcome: Outcome
    findings: list[Example]  # one for each place and kind, the simplest first; `failed` counts the exchanges
    says: str
    cites: str
    why: str
    fix: str
    protocol: str = DEFAULT.name
    passed: int = 0
    failed: int = 0
    undecided: int = 0
    reason: str = ""  # why it is inconclusive or not applicable
    where: list[tuple[str, str]] = []  # each (model, case) that failed
    sources: list[str] = []  # the exchanges that failed; if fewer than `failed`, see Report.failing_list
    sightings: list[Sighting] = []
    judged: list[tuple[RequestKind, int]] = []  # if it has sightings: how many of our own requests it decided
    masked: list[Example] = []  # findings on exchanges where a rule that it depends on failed
    blocked_by: list[str] = []  # the failed rules that kept it from being decided on some exchange

    @property
    def name(self) -> str:
        return qualified(self.protocol, self.id)

    @property
    def status(self) -> str:
        return status_for(self.outcome, self.level)


class ModelResult(Struct):
    model: str
    verdict: Verdict
    outcomes: dict[str, Outcome]
    protocol: str = DEFAULT.name
    untested: list[str] = []  # must rules that a full run decides, and that this one did not reach


class ProtocolResult(Struct):
    protocol: str
    verdict: Verdict
    exchanges: int


class PassedOver(Struct):
    """Recorded traffic that was not judged."""

    file: str
    what: str  # the endpoint, or the reason
    count: int  # of exchanges; 0 for a whole file that was not read


class Translation(Struct):
    """What became of each part of a conversation between a client's protocol and the upstream's."""

    client: str
    upstream: str
    models: list[str]
    subjects: dict[str, Literal["kept", "lost", "refused"]]

    @property
    def name(self) -> str:
        return f"{self.client} to {self.upstream}"


class ClientResult(Struct, kw_only=True):
    """Whether a real client will work through the gateway on one protocol."""

    id: str
    protocol: str
    outcome: Literal["works", "at_risk", "breaks", "untested"]
    rules: list[str] = []  # the ids of those behind the outcome
    reasons: list[str] = []  # sentences that explain the outcome, the gravest first
    version: str = ""  # the one that was measured
    basis: Literal["measured", "documented"] = "measured"


class Speed(Struct, kw_only=True):
    """Medians over one model's streams. Times are in seconds."""

    protocol: str
    model: str
    streams: int
    first_token: float
    slowest_first_token: float
    tokens_per_second: float | None = None
    added_delay: float | None = None  # before the first token, by the gateway in front of the scripted upstream


class Spend(Struct):
    requests: int = 0
    completions: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0
    spent_on_reasoning: int = 0  # completions whose whole cap went on reasoning, which is legal


class Gate(Struct):
    """The exit code, after waivers and `fail_on_warnings`. It never changes the verdict."""

    exit_code: int = 0
    fail_on_warnings: bool = False
    waived: dict[str, str] = {}  # the reason, by the name of each rule whose findings are all waived
    problems: list[str] = []  # expired and stale waivers
    failing: dict[str, list[int]] = {}  # by rule name: the positions in its `sightings` of those that fail the gate
    hidden: dict[str, str] = {}  # by rule name: why a must rule stays undecided behind a waived or ignored one
    clients: list[str] = []  # the ids of those that must work
    client_problems: list[str] = []  # a sentence for each of them that does not
    notes: list[str] = []  # waivers that covered nothing, but are not stale
    waivers: tuple[Waiver, ...] = ()


class Report(Struct, kw_only=True):
    format: Literal[1]
    verdict: Verdict
    exchanges: int
    run: Run
    rules: list[RuleResult]
    models: list[ModelResult] = []
    protocols: list[ProtocolResult] = []
    incomplete: list[str] = []
    unreadable: list[str] = []
    passed_over: int = 0
    passed_over_by_file: list[PassedOver] = []
    client_faults: int = 0
    client_examples: list[Example] = []
    client_sources: list[str] = []
    failing_files: dict[str, dict[str, int]] = {}  # of a replay: failing exchanges by file, and then by rule name
    failing_list: str = ""  # the file beside the report that lists every failing exchange, if these lists are cut
    translations: list[Translation] = []
    clients: list[ClientResult] = []
    speeds: list[Speed] = []
    spend: Spend | None = None
    gate: Gate = msgspec.field(default_factory=Gate)
    exhibits: list[Exhibit] = []

    def with_status(self, *statuses: str) -> list[RuleResult]:
        return [rule for status in statuses for rule in self.rules if rule.status == status]

    @property
    def scope(self) -> str:
        """What kind of claim the verdict makes. Only a full run is a certificate."""
        run = self.run
        if run.mode != "run":
            return "recorded traffic"
        if run.stopped:
            return "stopped run"
        if run.narrowed:
            return "partial run"
        if self.incomplete:
            return "incomplete run"
        return "run on another document" if run.vendor_spec else FULL_RUN

    @property
    def is_certificate(self) -> bool:
        return self.scope == FULL_RUN and self.verdict == "conformant"

    @property
    def subject(self) -> str:
        """The gateway, or the first of the recordings."""
        return self.run.target or ", ".join(list(self.run.evidence)[:2])

    @property
    def title(self) -> str:
        return " ".join(filter(None, [self.subject, *self.run.features]))

    @property
    def tally(self) -> str:
        counts = {
            "passed": "pass",
            "failed": "fail",
            "warned": "warn",
            "inconclusive": "inconclusive",
            "not tested": "untested",
        }
        found = [(len(self.with_status(status)), word) for word, status in counts.items()]
        return ", ".join(f"{count} {word}" for count, word in found if count or word in ("passed", "failed"))
