"""Whether each real client will work through a gateway, from the evidence alone. Waivers do not change it."""

from collections.abc import Iterable
from typing import NamedTuple

from wireproof.clients.catalog import Client, catalog
from wireproof.clients.forecast import Forecast, Forecaster, Seen, forecast_for_rule, gravest
from wireproof.clients.measurements import Sign, heading_for
from wireproof.clients.observations import PLAIN, STREAMED, STREAMED_CALL
from wireproof.clients.oddities import Oddity
from wireproof.clients.refusals import Refusals
from wireproof.protocols import PROTOCOLS
from wireproof.report.result import ClientResult, Harm, Report, RuleResult, Sighting

Observed = Iterable[tuple[str, tuple[str, ...]]]  # each is a protocol, and the observations of one of its exchanges


class Cause(NamedTuple):
    subject: str  # a rule's id, or words for a legal behaviour
    forecast: Forecast
    is_rule: bool = False


def add_readiness(report: Report, observed: Observed) -> None:
    """Fill in the report's `clients`, and the `harms` of each finding."""
    by_protocol = {
        protocol: _Readiness(report, protocol, [each for name, each in observed if name == protocol])
        for protocol in PROTOCOLS
    }
    report.clients = [by_protocol[protocol].of(client) for client in catalog().clients for protocol in client.protocols]
    for readiness in by_protocol.values():
        readiness.add_harms()


def _seen(rule: RuleResult, sighting: Sighting) -> Seen:
    sign = Sign(rule.id, sighting.place, sighting.kind)
    return Seen(
        sign, sighting.request.mode, sighting.request.label, bool(sighting.blocked_by), rule.failed < rule.passed
    )


class _Readiness:
    """Of the clients of one protocol."""

    def __init__(self, report: Report, protocol: str, observations: list[tuple[str, ...]]) -> None:
        self._report, self._protocol = report, protocol
        self._rules = [rule for rule in report.rules if rule.protocol == protocol]
        self._observed = {name for observed in observations for name in observed}
        self._refusals = Refusals(protocol, observations, is_live=report.run.mode == "run")
        self._findings = {
            rule.id: list(dict.fromkeys(_seen(rule, each) for each in rule.sightings if not each.restates))
            for rule in self._rules
        }
        self._oddities = {each.value: [Seen(Sign("", each))] for each in Oddity if each in self._observed}
        unmasked = [seen for each in (self._findings | self._oddities).values() for seen in each if not seen.is_masked]
        self._forecaster = Forecaster(protocol, {seen.sign for seen in unmasked})

    def of(self, client: Client) -> ClientResult:
        version = heading_for(self._protocol).versions.get(client.id, "")
        result = ClientResult(
            id=client.id, protocol=self._protocol, outcome="works", version=version, basis=client.basis
        )
        if causes := self._causes(client):
            result.outcome = causes[0].forecast.outcome
            result.rules = [cause.subject for cause in causes if cause.is_rule]
            result.reasons = [f"{cause.subject}, so it {cause.forecast.how}" for cause in map(_as_sentence, causes)]
        elif lack := self._lack_of_evidence(client):
            result.outcome, result.reasons = "untested", [lack]
        elif client.only_streams and not self._refusals.took_imitation_of(client):
            result.reasons = [f"no request of its own shape and size was sent; a run with --client {client.id} does so"]
        return result

    def _gravest(self, client: Client, evidence: Iterable[Seen]) -> Forecast | None:
        return gravest([self._forecaster.forecast(client, seen) for seen in evidence])

    def _causes(self, client: Client) -> list[Cause]:
        """Those that break it come first."""
        causes = [Cause(words, forecast) for words, forecast in self._refusals.met_by(client).items()]
        for subject, evidence in (self._findings | self._oddities).items():
            if forecast := self._gravest(client, evidence):
                causes.append(Cause(subject, forecast, is_rule=subject in self._findings))
        return sorted(causes, key=lambda cause: cause.forecast.outcome != "breaks")

    def _lack_of_evidence(self, client: Client) -> str:
        report = self._report
        own = next((each for each in report.protocols if each.protocol == self._protocol), None)
        if self._protocol in report.run.not_served:
            return f"{self._protocol} is not served"
        if not (own and own.exchanges):
            return f"the evidence has no exchange on {self._protocol}"
        needed = [STREAMED, STREAMED_CALL] if client.only_streams else [PLAIN, STREAMED, STREAMED_CALL]
        if lacking := [name for name in needed if name not in self._observed]:
            return f"the evidence lacks {' and '.join(lacking)}"
        if own.verdict == "incomplete" or report.run.stopped:
            return "the evidence is incomplete"
        for rule in self._rules:
            if rule.id in report.run.rules_left_out and forecast_for_rule(self._protocol, client, rule.id):
                return f"{rule.id} was left out, and a breach of it could harm this client"
        return ""

    def add_harms(self) -> None:
        clients = [client for client in catalog().clients if self._protocol in client.protocols]
        for rule in self._rules:
            for example in rule.findings:
                sign = Sign(rule.id, example.place, example.kind)
                evidence = [seen for seen in self._findings[rule.id] if seen.sign == sign and not seen.is_masked]
                forecasts = {client.id: self._gravest(client, evidence) for client in clients}
                harms = [Harm(client, *forecast) for client, forecast in forecasts.items() if forecast]
                example.harms = sorted(harms, key=lambda harm: harm.outcome != "breaks")


def _as_sentence(cause: Cause) -> Cause:
    return cause._replace(subject=f"{cause.subject} is broken") if cause.is_rule else cause
