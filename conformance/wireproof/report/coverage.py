"""What a run decided and what it did not: by model, by protocol and by client."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from wireproof.report.result import ClientResult, ModelResult, Report, RuleResult, status_for
from wireproof.report.summary import status_of

UNDECIDED = ("inconclusive", "not_applicable")
ONLY_WHEN = "judged only when "  # opens the reason of a rule whose occasion a run cannot bring about
NO_OCCASION = "judged only on an occasion that did not come"
CLIENT_LABELS = {
    "untested": "Clients not tested",
    "works": "Clients that work",
    "at_risk": "Clients at risk",
    "breaks": "Clients that break",
}


class Gap(NamedTuple):
    """Must rules that were not decided, for one reason."""

    reason: str
    rules: list[RuleResult]


def models_on(report: Report, protocol: str) -> list[ModelResult]:
    return [result for result in report.models if result.protocol == protocol]


def undecided_on(report: Report, rule: RuleResult) -> list[str]:
    """The models on which a rule was not decided, though it was on another."""
    if rule.outcome in UNDECIDED:
        return []
    return [result.model for result in models_on(report, rule.protocol) if result.outcomes[rule.id] in UNDECIDED]


def overall_status(report: Report, rule: RuleResult) -> str:
    """As `status_of`, with `partly` for a rule that passed on only some models."""
    status = status_of(report, rule)
    return "partly" if status == "pass" and undecided_on(report, rule) else status


def status_on(report: Report, rule: RuleResult, result: ModelResult) -> str:
    outcome = result.outcomes[rule.id]
    is_waived = outcome == "fail" and status_of(report, rule) == "waived"
    return "waived" if is_waived else status_for(outcome, rule.level)


def counts_on(report: Report, result: ModelResult) -> Counter[str]:
    return Counter(status_on(report, rule, result) for rule in report.rules if rule.protocol == result.protocol)


def gaps_of(report: Report) -> list[Gap]:
    """The largest first."""
    by_reason: dict[str, list[RuleResult]] = {}
    for rule in report.rules:
        if rule.level == "must" and rule.name not in report.gate.failing:
            for reason in _why_undecided(report, rule):
                by_reason.setdefault(reason, []).append(rule)
    return sorted((Gap(*entry) for entry in by_reason.items()), key=lambda gap: -len(gap.rules))


def _why_undecided(report: Report, rule: RuleResult) -> Iterator[str]:
    if rule.outcome in UNDECIDED:
        yield NO_OCCASION if rule.reason.startswith(ONLY_WHEN) else rule.reason
    for model in undecided_on(report, rule):
        reason = report.run.lost.get(rule.protocol, {}).get(model, {}).get(rule.id, "decided only on other models")
        yield f"on {model}: {reason}"


def count_rules(gaps: list[Gap]) -> int:
    return len({rule.name for gap in gaps for rule in gap.rules})


def tested_clients(report: Report) -> list[ClientResult]:
    """Those on the protocols that the run covers, and those that the gate requires."""
    protocols = {each.protocol for each in report.protocols}
    return [each for each in report.clients if each.protocol in protocols or each.id in report.gate.clients]


def client_names(report: Report, outcome: str) -> list[str]:
    """Each client once, with the protocols on which it has this outcome."""
    by_id: dict[str, list[ClientResult]] = {}
    for client in tested_clients(report):
        if client.outcome == outcome:
            by_id.setdefault(client.id, []).append(client)
    return [client_name(report, *results) for results in by_id.values()]


def client_name(report: Report, client: ClientResult, *on_other_protocols: ClientResult) -> str:
    details = [each.protocol for each in (client, *on_other_protocols)] if len(report.protocols) > 1 else []
    if client.basis == "documented":
        details.append("from its documentation")
    return f"{client.id} ({', '.join(details)})" if details else client.id
