"""The Python API: judge one exchange, or one httpx response."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import httpx

from wireproof.contract import Contract, load_contracts
from wireproof.engine.examine import CLIENT, Examiner
from wireproof.errors import InputError
from wireproof.live.gateway import Gateway
from wireproof.reply import Reply
from wireproof.report.text import line
from wireproof.rules import Outcomes
from wireproof.rules.rulebook import author_of
from wireproof.wire.compression import unpacked_request
from wireproof.wire.exchange import Exchange, Request, Response, fold_headers

__all__ = ["Exchange", "Finding", "Gateway", "Judgement", "Reply", "Request", "Response", "judge"]


@dataclass(frozen=True)
class Finding:
    rule: str
    at: str
    expected: str
    actual: str

    def __str__(self) -> str:
        return line(f"{self.rule} at {self.at}: expected {self.expected}, got {self.actual}")


@dataclass(frozen=True)
class Judgement:
    """What the rules made of one exchange. Rules that compare exchanges have no part in it."""

    passed: tuple[str, ...]
    failures: tuple[Finding, ...]  # must rules
    warnings: tuple[Finding, ...]  # should rules
    client_faults: tuple[Finding, ...]  # the request's own
    problem: str = ""  # why the response could not be judged in full

    @property
    def ok(self) -> bool:
        return not (self.failures or self.problem)

    def __bool__(self) -> bool:
        return self.ok

    def assert_conformant(self) -> None:
        __tracebackhide__ = True
        if not self.ok:
            raise AssertionError("\n".join(map(str, self.failures)) or self.problem)


@lru_cache(maxsize=16)
def _examiner(profile: str, spec: str | Path | None) -> Examiner:
    return Examiner(load_contracts(profile, Path(spec) if spec else None))


def judge(subject: Exchange | httpx.Response, profile: str = "openai", *, spec: str | Path | None = None) -> Judgement:
    """Judge a response against a profile, or a vendor's OpenAPI document under that profile."""
    examiner = _examiner(profile, spec)
    exchange = subject if isinstance(subject, Exchange) else _from_httpx(subject)
    examined = examiner.examine_redacted(exchange)
    if not examined:
        return Judgement((), (), (), (), "the contract does not describe this exchange")
    reply, outcomes = examined
    problem = "" if reply.whole else f"the response is not whole: {exchange.ending}"
    return judgement(outcomes, examiner.contracts[reply.protocol.name], problem)


def judgement(outcomes: Outcomes, contract: Contract, problem: str = "") -> Judgement:
    by_level: dict[str, list[Finding]] = defaultdict(list)
    for rule, findings in outcomes.failed.items():
        level = CLIENT if rule == CLIENT else contract.rules[rule].level
        by_level[level] += [Finding(rule, found.at, found.expected, found.actual) for found in findings]
    crashes = [
        f"a bug in {author_of(rule, contract)}, not in the gateway: {error} in {rule}"
        for rule, error in outcomes.crashed.items()
    ]
    return Judgement(
        passed=tuple(outcomes.passed),
        failures=tuple(by_level["must"]),
        warnings=tuple(by_level["should"]),
        client_faults=tuple(by_level[CLIENT]),
        problem="; ".join(crashes) or problem,
    )


def _from_httpx(response: httpx.Response) -> Exchange:
    try:
        got = Response(response.status_code, fold_headers(response.headers.multi_items()) or None, response.content)
    except RuntimeError:
        raise InputError("read the response before judging it: call read() or aread()") from None
    return Exchange(_request_of(response), got)


def _request_of(response: httpx.Response) -> Request | None:
    try:
        sent = response.request
    except RuntimeError:  # the response was made by hand
        return None
    try:
        body: bytes | None = sent.content
    except RuntimeError:  # it was streamed, and is gone
        body = None
    return unpacked_request(Request(sent.method, str(sent.url), fold_headers(sent.headers.multi_items()), body))
