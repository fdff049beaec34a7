"""What a finding or an oddity will do to a client, going by the measured faults that showed the same."""

from collections import defaultdict
from collections.abc import Iterator, Set
from functools import cache
from typing import NamedTuple

from wireproof.clients.catalog import Client, Expectation, Outcome, catalog
from wireproof.clients.measurements import Effect, Sign, Trial, trials_for
from wireproof.contract.definition import matches_any

MODES = ("plain", "streamed")


class Seen(NamedTuple):
    """A sign in the evidence, with the request that showed it."""

    sign: Sign
    mode: str = ""  # none if it belongs to the whole run, or to both modes
    request: str = ""  # as "case: cause"; none for a recording
    is_masked: bool = False  # it may be only a symptom of another finding


class Forecast(NamedTuple):
    outcome: Outcome
    how: str  # a phrase that follows the client's name


def gravest(forecasts: list[Forecast | None]) -> Forecast | None:
    return min(filter(None, forecasts), key=lambda each: each.outcome != "breaks", default=None)


@cache
def trials_by_rule(protocol: str) -> dict[str, list[Trial]]:
    found = defaultdict(list)
    for trial in trials_for(protocol):
        for rule in {sign.rule for sign in trial.signs}:
            found[rule].append(trial)
    return dict(found)


def _type_of(kind: str) -> str:
    """A constant, such as 'end_turn', is a string like any other."""
    return "a string" if kind.startswith("'") else kind


class Forecaster:
    """For one protocol's evidence. Signs are read together, since one fault may show as several."""

    def __init__(self, protocol: str, signs: Set[Sign]) -> None:
        self._protocol, self._signs = protocol, signs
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
        is_doubtful = seen.is_masked or matches_any(seen.request, catalog().unusual_requests)
        return found._replace(outcome="at_risk") if found and is_doubtful else found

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
        if matches_any(seen.sign.rule, catalog().refusal_rules + catalog().key_rules):
            return None
        found = gravest(
            [self._in_mode(client.resembles or client.id, seen.sign, mode) for mode in self._modes(client, seen)]
        )
        if found and client.resembles:
            return Forecast("at_risk", f"may do as {client.resembles}, which {found.how}")
        return found

    def _in_mode(self, client: str, sign: Sign, mode: str) -> Forecast | None:
        if (client, sign, mode) not in self._measured:
            self._measured[client, sign, mode] = _from_effects(self._nearest_effects(client, sign, mode))
        return self._measured[client, sign, mode]

    def _nearest_effects(self, client: str, sign: Sign, mode: str) -> list[Effect]:
        tried = [trial for trial in trials_by_rule(self._protocol).get(sign.rule, ()) if trial.effect_on(client)]
        nearest = next(filter(None, self._ever_less_alike(tried, sign, mode)), [])
        return [effect for trial in nearest if (effect := trial.effect_on(client))]

    def _ever_less_alike(self, of_rule: list[Trial], sign: Sign, mode: str) -> Iterator[list[Trial]]:
        """The trials that explain the most signs, those with this sign, its type of value, its place, and its rule."""
        in_mode = [trial for trial in of_rule if trial.mode == mode]
        same = [trial for trial in in_mode if sign in trial.signs]
        whole = [trial for trial in same if self._signs >= set(trial.signs)]
        yield [trial for trial in whole if not any(set(trial.signs) < set(other.signs) for other in whole)]
        yield same
        if not sign.rule:  # one oddity says nothing of another
            return
        here = [(trial, other) for trial in in_mode for other in trial.signs if other[:2] == sign[:2]]
        yield [trial for trial, other in here if _type_of(other.kind) == _type_of(sign.kind)]
        yield [trial for trial, _ in here]
        yield in_mode
        yield of_rule


def _from_effects(effects: list[Effect]) -> Forecast | None:
    """It breaks a client only if every like fault did."""
    harms = sorted((effect for effect in effects if effect.is_harm), key=lambda effect: not effect.is_grave)
    if not harms:
        return None
    if all(effect.is_grave for effect in effects):
        return Forecast("breaks", harms[0].how)
    return Forecast("at_risk", harms[0].how if len(harms) == len(effects) else f"sometimes {harms[0].how}")


def _expected(expectations: tuple[Expectation, ...], seen: Seen) -> Forecast | None:
    for each in expectations:
        is_there = matches_any(seen.sign.place, each.places) and matches_any(seen.request, each.requests)
        if matches_any(seen.sign.rule, each.rules) and is_there:
            return Forecast(each.outcome, each.how)
    return None


def forecast_for_rule(protocol: str, client: Client, rule: str) -> Forecast | None:
    """What a breach of a rule does, when nothing more is known of it."""
    return Forecaster(protocol, set()).forecast(client, Seen(Sign(rule, "anywhere")))


def was_measured(protocol: str, client: Client, rule: str) -> bool:
    return any(trial.effect_on(client.id) for trial in trials_by_rule(protocol).get(rule, ()))
