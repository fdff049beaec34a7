"""What a finding or an oddity will do to a client, going by the measured faults that showed the same."""

from collections import defaultdict
from collections.abc import Iterator, Set
from functools import cache
from typing import NamedTuple

from wireproof.clients.catalog import Client, Expectation, Outcome, catalog
from wireproof.clients.measurements import Sign, Trial, trials_for
from wireproof.contract.definition import matches_any

MODES = ("plain", "streamed")
ANYWHERE = "anywhere"  # the place of a breach of which only the rule is known


class Seen(NamedTuple):
    """A sign in the evidence, with the request that showed it."""

    sign: Sign
    mode: str = ""  # none if it belongs to the whole run, or to both modes
    request: str = ""  # as "case: cause"; none for a recording
    is_masked: bool = False  # it may be only a symptom of another finding
    is_rare: bool = False  # its rule held in most exchanges


class Forecast(NamedTuple):
    outcome: Outcome
    how: str  # a phrase that follows the client's name


UNMEASURED = Forecast("at_risk", "may fail, though it bore the breaches of this rule that were measured")


def gravest(forecasts: list[Forecast | None]) -> Forecast | None:
    return min(filter(None, forecasts), key=lambda each: each.outcome != "breaks", default=None)


@cache
def trials_by_rule(protocol: str) -> dict[str, list[Trial]]:
    found = defaultdict(list)
    for trial in trials_for(protocol):
        for rule in {sign.rule for sign in trial.signs}:
            found[rule].append(trial)
    return dict(found)


def _has_broken_any_client(protocol: str, rule: str) -> bool:
    alone = [trial for trial in trials_by_rule(protocol)[rule] if {sign.rule for sign in trial.signs} == {rule}]
    return any(effect.is_grave for trial in alone for effect in trial.harmed.values())


def _as_risk(found: Forecast | None) -> Forecast | None:
    return found._replace(outcome="at_risk") if found else None


def _is_doubtful(seen: Seen) -> bool:
    may_be_chance = seen.is_rare and seen.sign.rule in catalog().chance_rules
    return may_be_chance or matches_any(seen.request, catalog().unusual_requests)


def _type_of(kind: str) -> str:
    """A constant, such as 'end_turn', is a string like any other."""
    return "a string" if kind.startswith("'") else kind


class Forecaster:
    """For one protocol's evidence. Signs are read together, since one fault may show as several."""

    def __init__(self, protocol: str, signs: Set[Sign]) -> None:
        self._protocol, self._signs = protocol, signs
        self._rules = {sign.rule for sign in signs}
        self._measured: dict[tuple[str, Sign, str], Forecast | None] = {}

    def forecast(self, client: Client, seen: Seen) -> Forecast | None:
        """None if it does the client no harm."""
        if matches_any(seen.sign.place, catalog().unread_places):
            return None
        if not self._modes(client, seen):
            return None
        found = gravest(
            [
                self._as_refusal(seen),
                _expected(client.expected, seen),
                self._as_measured(client, seen),
                _expected(catalog().risks, seen),
            ]
        )
        return _as_risk(found) if seen.is_masked else found

    def _modes(self, client: Client, seen: Seen) -> list[str]:
        """Those in which the client could meet it. A comparison of two answers is filed under either one's mode."""
        is_in_one_mode = seen.mode and not matches_any(seen.sign.rule, catalog().comparing_rules)
        modes = [seen.mode] if is_in_one_mode else list(MODES)
        return [mode for mode in modes if mode == "streamed" or not client.only_streams]

    def _as_refusal(self, seen: Seen) -> Forecast | None:
        if not matches_any(seen.sign.rule, catalog().refusal_rules):
            return None
        if matches_any(seen.request, catalog().ordinary_requests):
            return Forecast("breaks", "gets an error for an ordinary request")
        return Forecast("at_risk", "gets an error if it sends such a request")

    def _as_measured(self, client: Client, seen: Seen) -> Forecast | None:
        if matches_any(seen.sign.rule, catalog().refusal_rules + catalog().unrelated_rules):
            return None
        found = gravest(
            [self._in_mode(client.resembles or client.id, seen.sign, mode) for mode in self._modes(client, seen)]
        )
        if found and client.resembles:
            return Forecast("at_risk", f"may do as {client.resembles}, which {found.how}")
        return _as_risk(found) if _is_doubtful(seen) else found

    def _in_mode(self, client: str, sign: Sign, mode: str) -> Forecast | None:
        if (client, sign, mode) not in self._measured:
            self._measured[client, sign, mode] = self._from_nearest_trials(client, sign, mode)
        return self._measured[client, sign, mode]

    def _from_nearest_trials(self, client: str, sign: Sign, mode: str) -> Forecast | None:
        of_rule = [trial for trial in trials_by_rule(self._protocol).get(sign.rule, ()) if trial.effect_on(client)]
        if same := self._with_the_sign(of_rule, sign, mode):
            return _from_trials(same, client)
        if not sign.rule:  # one oddity says nothing of another
            return _from_trials([trial for trial in of_rule if trial.mode == mode and sign in trial.signs], client)
        alike = next(filter(None, _ever_less_alike(of_rule, sign, mode)), [])
        found = _from_trials(alike, client)
        is_told_by_rule = sign.place == ANYWHERE or all(Sign(sign.rule) in trial.signs for trial in alike)
        if is_told_by_rule:
            return found
        if found:
            return found._replace(how=f"{found.how}, going by like faults")
        return UNMEASURED if _has_broken_any_client(self._protocol, sign.rule) else None

    def _with_the_sign(self, trials: list[Trial], sign: Sign, mode: str) -> list[Trial]:
        """Those whose signs are all in the evidence and account for the most of it, or else whose rules are."""
        same = [trial for trial in trials if trial.mode == mode and sign in trial.signs]
        if whole := [trial for trial in same if self._signs >= set(trial.signs)]:
            return [trial for trial in whole if not any(set(trial.signs) < set(other.signs) for other in whole)]
        return [trial for trial in same if all(other.rule in self._rules for other in trial.signs)]


def _ever_less_alike(of_rule: list[Trial], sign: Sign, mode: str) -> Iterator[list[Trial]]:
    """The trials with this type of value here, with any value here, with the sign among others, and of its rule."""
    alone = [trial for trial in of_rule if all(other.rule in ("", sign.rule) for other in trial.signs)]
    in_mode = [trial for trial in alone if trial.mode == mode]
    here = [(trial, other) for trial in in_mode for other in trial.signs if other.place == sign.place]
    yield [trial for trial, other in here if _type_of(other.kind) == _type_of(sign.kind)]
    yield [trial for trial, _ in here]
    yield [trial for trial in of_rule if trial.mode == mode and sign in trial.signs]
    yield in_mode
    yield alone
    yield of_rule


def _from_trials(trials: list[Trial], client: str) -> Forecast | None:
    """It breaks a client only if it failed under every one of these faults, and under one in ordinary use."""
    effects = [effect for trial in trials if (effect := trial.effect_on(client))]
    harms = sorted((effect for effect in effects if effect.is_harm), key=lambda effect: not effect.is_grave)
    if not harms:
        return None
    if harms[0].is_grave and all(effect.is_failure for effect in effects):
        return Forecast("breaks", harms[0].how)
    return Forecast("at_risk", harms[0].how if len(harms) == len(effects) else f"sometimes {harms[0].how}")


def _expected(expectations: tuple[Expectation, ...], seen: Seen) -> Forecast | None:
    for each in expectations:
        parts = zip([*seen.sign, seen.request], [each.rules, each.places, each.kinds, each.requests], strict=True)
        if all(matches_any(text, globs) for text, globs in parts):
            return Forecast(each.outcome, each.how)
    return None


def forecast_for_rule(protocol: str, client: Client, rule: str) -> Forecast | None:
    """What a breach of a rule does, when nothing more is known of it."""
    return Forecaster(protocol, set()).forecast(client, Seen(Sign(rule, ANYWHERE)))


def was_measured(protocol: str, client: Client, rule: str) -> bool:
    return any(trial.effect_on(client.id) for trial in trials_by_rule(protocol).get(rule, ()))
