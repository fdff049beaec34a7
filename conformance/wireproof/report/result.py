"""The one result type, from which every report is written. report.json is this, as it is."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from wireproof import documents
from wireproof.errors import InputError
from wireproof.protocols import DEFAULT

Verdict = Literal["conformant", "nonconformant", "incomplete"]
Outcome = Literal["pass", "fail", "not_applicable", "inconclusive"]
MarkKind = Literal["text", "reasoning", "tool", "finish", "usage", "receipt", "ping", "error", "done", "other"]
Mode = Literal["run", "replay", "proxy"]


class Run(Struct, kw_only=True):
    """What the evidence cannot say of itself. With the evidence, it decides the whole report."""

    mode: Mode
    suite: str
    profile: str
    date: str
    contract_sha256: str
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
    directory: str = ""  # of a replay: where it was run, as seen from the output folder


class Example(Struct, kw_only=True):
    """A finding, with the exchange that it is in."""

    at: str
    expected: str
    actual: str
    source: str = ""
    case: str = ""
    model: str = ""
    exhibit: int | None = None  # an index into Report.exhibits


class Mark(Struct, array_like=True):
    """One thing in a stream: what, and when it arrived (None if that was not recorded)."""

    kind: MarkKind
    seconds: float | None


class Exhibit(Struct, kw_only=True):
    """An exchange, redacted and cut down for display."""

    source: str
    case: str = ""
    cause: str = ""
    request: str = ""
    head: str = ""
    body: str = ""  # a plain body
    frames: dict[int, str] = {}  # or some of a stream's data events, by number
    ending: str = "complete"
    curl: str = ""
    timeline: list[Mark] = []
    first_token: float | None = None
    longest_gap: float | None = None


class RuleResult(Struct, kw_only=True):
    id: str
    level: Literal["must", "should"]
    outcome: Outcome
    findings: list[Example]  # a few; `failed` counts the exchanges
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

    @property
    def status(self) -> str:
        """The outcome in a reader's words."""
        words = {"fail": "fail" if self.level == "must" else "warn", "not_applicable": "untested"}
        return words.get(self.outcome, self.outcome)


class ModelResult(Struct):
    model: str
    verdict: Verdict
    outcomes: dict[str, Outcome]
    protocol: str = DEFAULT.name


class PassedOver(Struct):
    """Recorded traffic that was not judged."""

    file: str
    what: str  # the endpoint, or the reason
    count: int  # of exchanges; 0 for a whole file that was not read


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
    waived: dict[str, str] = {}  # the reason, by rule
    problems: list[str] = []


class Report(Struct, kw_only=True):
    format: Literal[1]
    verdict: Verdict
    exchanges: int
    run: Run
    rules: list[RuleResult]
    models: list[ModelResult] = []
    incomplete: list[str] = []
    unreadable: list[str] = []
    passed_over: int = 0
    passed_over_by_file: list[PassedOver] = []
    client_faults: int = 0
    client_examples: list[Example] = []
    spend: Spend | None = None
    gate: Gate = msgspec.field(default_factory=Gate)
    exhibits: list[Exhibit] = []

    def with_status(self, *statuses: str) -> list[RuleResult]:
        return [rule for status in statuses for rule in self.rules if rule.status == status]

    @property
    def scope(self) -> str:
        """What kind of claim the verdict makes. Only a full run is a certificate."""
        if self.run.mode != "run":
            return "recorded traffic"
        return "partial run" if self.run.narrowed else "run on another document" if self.run.vendor_spec else "full run"

    @property
    def title(self) -> str:
        return " ".join(filter(None, [self.run.target or ", ".join(list(self.run.evidence)[:2]), *self.run.features]))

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


def read_report(folder: Path) -> Report:
    path = folder if folder.is_file() else folder / "report.json"
    try:
        return msgspec.json.decode(documents.read_text(path), type=Report)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: not a wireproof report: {error}") from None
