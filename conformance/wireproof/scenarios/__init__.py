"""What to send: `common/`, and one folder for each protocol and each vendor."""

from collections.abc import Iterable

from wireproof.clients.observations import IMITATION
from wireproof.config import Settings
from wireproof.contract import Contract
from wireproof.contract.definition import matches_any
from wireproof.discovery import import_all
from wireproof.errors import InputError, unknown
from wireproof.rules.plugins import plugins_by_origin
from wireproof.rules.registry import ANY_PROTOCOL
from wireproof.scenarios.registry import SCENARIOS, SCENARIOS_BY_ORIGIN, Scenario

import_all(__name__)  # importing a module registers its scenarios


def plan(contracts: Iterable[Contract], settings: Settings) -> list[Scenario]:
    """The cases that the settings select, among those that apply to any of these contracts."""
    contracts = list(contracts)
    cases = [case for case in _declared(contracts) if any(map(case.applies_to, contracts))]
    for glob in settings.cases:
        if not any(matches_any(case.id, [glob]) for case in cases):
            raise unknown("case", glob, [case.id for case in cases])
    return [case for case in cases if _is_selected(case, settings)]


def _is_selected(case: Scenario, settings: Settings) -> bool:
    if case.id.startswith(IMITATION):  # its prompts may be large, so it is sent only for a client that is named
        return case.id.removeprefix(IMITATION) in settings.clients or case.id in settings.cases
    if settings.cases:
        return matches_any(case.id, settings.cases)
    return case.quick or settings.level == "full"


def _declared(contracts: list[Contract]) -> list[Scenario]:
    """wireproof's own cases, and then those of the contracts' plugins."""
    cases = dict(SCENARIOS)
    for contract in contracts:
        for origin, code in plugins_by_origin(contract).items():
            for case in SCENARIOS_BY_ORIGIN[origin].values():
                if cases.setdefault(case.id, case) is not case:
                    raise InputError(f"{code.path}: the case {case.id} is declared twice")
                _check_served(case, contract)
        _check_skipped(contract, list(cases))
    return list(cases.values())


def _check_skipped(contract: Contract, known: list[str]) -> None:
    for glob in contract.profile.skip_cases:
        if not any(matches_any(name, [glob]) for name in known):
            raise InputError(f"`skip_cases` of {contract.name} has an {unknown('case', glob, known)}")


def _check_served(case: Scenario, contract: Contract) -> None:
    """Refuse a mistyped rule in `serves`, since the case would never run."""
    if case.protocol not in (ANY_PROTOCOL, contract.protocol.name):
        return
    known = [*contract.rules, *contract.definition.dropped]
    for glob in case.serves:
        if not any(matches_any(name, [glob]) for name in known):
            raise InputError(f"the case {case.id} serves an {unknown('rule', glob, known)}")
