"""Playing cases on the models that have passed the preflight, and telling the report what was learned."""

from dataclasses import dataclass, field

from wireproof.config import ALL
from wireproof.contract import Contract
from wireproof.contract.definition import matches_any
from wireproof.errors import IncompleteError, describe_bug
from wireproof.live.gateway import Gateway, together
from wireproof.live.session import Session
from wireproof.protocols import PROTOCOLS
from wireproof.report.result import Run
from wireproof.rules.plugins import BUILT_IN_MODULES
from wireproof.scenarios.common import preflight
from wireproof.scenarios.load import find_what_passes_alone
from wireproof.scenarios.registry import Phase, Scenario


@dataclass
class Live:
    """A session whose preflight has passed. `stopped` collects why any case could not finish."""

    session: Session
    gateways: list[Gateway] = field(default_factory=list)  # one for each protocol and model
    unavailable_by_protocol: dict[str, dict[str, str]] = field(default_factory=dict)  # the reason, by model
    not_served: dict[str, str] = field(default_factory=dict)  # the reason, by protocol
    also_served: list[str] = field(default_factory=list)
    passes_alone: dict[str, list[str]] = field(default_factory=dict)  # rules, by protocol
    stopped: list[str] = field(default_factory=list)
    unfinished: dict[str, str] = field(default_factory=dict)  # the reason, by case
    _played: dict[str, Scenario] = field(default_factory=dict)

    def add(self, contract: Contract, prepared: preflight.Prepared) -> None:
        self.gateways += prepared.gateways
        self.gateways.sort(key=lambda gateway: list(PROTOCOLS).index(gateway.protocol.name))
        if prepared.unavailable:
            self.unavailable_by_protocol[contract.protocol.name] = prepared.unavailable

    @property
    def unavailable(self) -> dict[str, str]:
        """Why each model that answered on no protocol did not."""
        working = {gateway.model for gateway in self.gateways}
        tested = {gateway.protocol.name for gateway in self.gateways}
        if len(tested | self.unavailable_by_protocol.keys()) > 1:
            return {}
        reasons = [each for by_model in self.unavailable_by_protocol.values() for each in by_model.items()]
        return {model: why for model, why in reasons if model not in working}

    @property
    def features(self) -> dict[str, list[str]]:
        found: dict[str, set[str]] = {}
        for gateway in self.gateways:
            found.setdefault(gateway.model, set()).update(gateway.facts.features)
        return {model: sorted(names) for model, names in found.items()} | {model: [] for model in self.unavailable}

    @property
    def features_by_protocol(self) -> dict[str, dict[str, list[str]]]:
        found: dict[str, dict[str, list[str]]] = {}
        for gateway in self.gateways:
            found.setdefault(gateway.protocol.name, {})[gateway.model] = sorted(gateway.facts.features)
        for protocol, reasons in self.unavailable_by_protocol.items():
            found.setdefault(protocol, {}).update({model: [] for model in reasons})
        return found

    def describe(self, run: Run) -> None:
        """Write into a run's facts all that this session has found out, apart from why it stopped."""
        run.features |= self.features
        run.features_by_protocol |= self.features_by_protocol
        run.unavailable |= self.unavailable
        run.unavailable_by_protocol |= self.unavailable_by_protocol
        run.not_served |= self.not_served
        run.also_served = self.also_served
        run.passes_alone |= self.passes_alone
        named = self.session.settings.protocols
        if ALL in named:
            run.protocols = [name for name in run.protocols if name in named or name not in self.not_served]
        for gateway in self.gateways:
            protocol, learner = gateway.protocol.name, gateway.facts.learner
            if learner and (sentences := learner.describe()):
                run.facts.setdefault(protocol, {})[gateway.model] = sentences
            if lost := self._lost_rules(gateway):
                run.lost.setdefault(protocol, {}).setdefault(gateway.model, {}).update(lost)

    def _lost_rules(self, gateway: Gateway) -> dict[str, str]:
        """For each rule that depends on a request which could not be put to the model, why it could not."""
        lost: dict[str, str] = {}
        testable = [row.id for row in gateway.contract.rules.values() if row.needs in ("", *gateway.facts.features)]
        for (case_id, kind, cause), why in gateway.facts.withheld.items():
            case = self._played.get(case_id)
            served = [rule for rule in testable if case and matches_any(rule, case.serves)]
            for rule in filter(None, [*served, gateway.contract.answer_rule(kind, cause)]):
                lost.setdefault(rule, why)
        return lost

    def lacking(self, case: Scenario) -> list[str]:
        """For each gateway that a case applies to, the feature that it lacks for it, or ""."""
        gateways = [gateway for gateway in self.gateways if case.applies_to(gateway.contract)]
        return [case.lacks(gateway.contract, gateway.facts.features) for gateway in gateways]

    async def play_suite(self, cases: list[Scenario]) -> None:
        """Play the cases, look for other protocols beside them, and then try what failed again alone."""
        await together([self._look_for_other_protocols(), self.play_all(cases)])
        if not self.stopped:
            self.passes_alone = await find_what_passes_alone(self.session)

    async def _look_for_other_protocols(self) -> None:
        settings, gateway = self.session.settings, self.gateways[0]
        if settings.protocols or settings.cases or settings.level == "quick":
            return
        others = [protocol for protocol in PROTOCOLS.values() if protocol is not gateway.protocol]
        try:
            self.also_served = await preflight.other_protocols_served(gateway, others)
        except IncompleteError:  # the cases meet the same stop, and report it
            return

    async def play_all(self, cases: list[Scenario]) -> None:
        def in_phase(phase: Phase) -> list[Scenario]:
            return [case for case in cases if case.phase == phase]

        async def in_turn() -> None:
            await together(self.play(case) for case in in_phase("drawn") + in_phase("main"))
            for case in in_phase("quiet") + in_phase("late"):
                await self.play(case)

        await together([*map(self.play, in_phase("background")), in_turn()])

    async def play(self, case: Scenario) -> None:
        """One case on every model that has what it needs."""
        self._played[case.id] = case
        able = [
            gateway
            for gateway in self.gateways
            if case.applies_to(gateway.contract) and not case.lacks(gateway.contract, gateway.facts.features)
        ]
        for group in _groups(case.phase, able):
            await together(self._play(case, gateway) for gateway in group)

    async def _play(self, case: Scenario, gateway: Gateway) -> None:
        try:
            await case.play(gateway.for_case(case.id))
        except IncompleteError as error:
            self._stop(case, str(error))
        except OSError:
            raise
        except Exception as error:  # it must not cost the user the other cases
            culprit = "wireproof" if case.origin == BUILT_IN_MODULES else "the profile's plugin"
            self._stop(case, describe_bug(f"the case {case.id}", error, culprit))

    def _stop(self, case: Scenario, reason: str) -> None:
        self.unfinished[case.id] = reason
        if reason not in self.stopped:
            self.stopped.append(reason)


def _groups(phase: Phase, gateways: list[Gateway]) -> list[list[Gateway]]:
    """The gateways on which a case runs at the same time, one group after another."""
    if phase == "late":
        return [[gateway] for gateway in gateways]
    if phase == "quiet":
        models = dict.fromkeys(gateway.model for gateway in gateways)
        return [[gateway for gateway in gateways if gateway.model == model] for model in models]
    return [gateways]
