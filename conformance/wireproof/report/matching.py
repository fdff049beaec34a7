"""Which findings a waiver covers, and the waivers that cover what one run saw.

`waive` writes these waivers, and `diff` calls a finding new if the old run's would not cover it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from wireproof.report.result import RequestKind, RuleResult, Run, Sighting
from wireproof.waivers import Waiver

DRAWN_CASES = "generated."  # their requests depend on the seed
FEWEST_SCATTERED = 2  # requests in each mode
Mode = Literal["plain", "streamed", ""]


def is_in_scope(waiver: Waiver, rule: RuleResult) -> bool:
    return fnmatchcase(rule.id, waiver.rule) and waiver.protocol in ("", rule.protocol)


def covers(waiver: Waiver, rule: RuleResult, sighting: Sighting) -> bool:
    if not (is_in_scope(waiver, rule) and _covers_request(waiver, sighting.request)):
        return False
    return not waiver.findings or sighting.label in waiver.findings


def _covers_request(waiver: Waiver, request: RequestKind) -> bool:
    if waiver.models and request.model and request.model not in waiver.models:
        return False
    if waiver.mode not in ("", request.mode) or not fnmatchcase(request.case, waiver.case or "*"):
        return False
    if waiver.requests:
        return request.label in waiver.requests
    return request.label not in waiver.except_requests


class _Reach(NamedTuple):
    """The requests on which a finding is accepted."""

    mode: Mode = ""
    requests: tuple[str, ...] = ()
    except_requests: tuple[str, ...] = ()
    intermittent: bool = False


def waivers_for(rule: RuleResult, sightings: Iterable[Sighting], run: Run, reason: str, expires: date) -> list[Waiver]:
    """Waivers for these findings that exclude every request on which the run saw the rule without them.

    Findings that appeared on the same requests share a waiver, and so do models that have the same findings.
    """
    failures: dict[tuple[str, str], Counter[RequestKind]] = defaultdict(Counter)
    for sighting in sightings:
        failures[sighting.request.model, sighting.label][sighting.request] += sighting.count
    labels: dict[tuple[str, _Reach], list[str]] = defaultdict(list)
    for (model, label), failed in failures.items():
        judged = {request: count for request, count in rule.judged if request.model == model}
        for reach in _reaches(failed, judged, is_whole_run=not (run.narrowed or run.stopped)):
            labels[model, reach].append(label)
    models: dict[tuple[_Reach, tuple[str, ...]], list[str]] = defaultdict(list)
    for (model, reach), some in labels.items():
        models[reach, _listed(some)].append(model)
    return [
        Waiver(
            rule.id,
            reason,
            expires,
            model=_model_field(names, run),
            protocol=rule.protocol,
            findings=findings,
            **reach._asdict(),
        )
        for (reach, findings), names in models.items()
    ]


def _model_field(names: list[str], run: Run) -> str | tuple[str, ...]:
    models = _listed(names) or _listed(run.features)  # a finding of no one model is for those that were tested
    if len(models) > 1:
        return models
    return models[0] if models else ""


def _listed(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(texts) - {""}))


def _reaches(failed: Counter[RequestKind], judged: dict[RequestKind, int], *, is_whole_run: bool) -> list[_Reach]:
    if not judged:  # recordings, whose requests have no case
        return [_Reach(_only_mode(failed))]
    fixed = [request for request in failed if not request.case.startswith(DRAWN_CASES)]
    is_by_chance = any(failed[request] < judged.get(request, 0) for request in fixed)
    clean = [request for request in judged if request not in failed]
    if (is_by_chance and len({request.case for request in fixed}) > 1) or _is_scattered(failed, clean):
        return [_Reach(_only_mode(failed), intermittent=True)]  # the next run will meet it on other requests

    intermittent = is_by_chance or not fixed
    by_mode = _labels_by_mode(failed, clean)
    reaches = []
    for mode, labels in by_mode.items():
        others = {request.label for request in judged if mode in ("", request.mode)} - labels
        if is_whole_run and len(others) < len(labels):  # the shorter list is easier to review
            reaches.append(_Reach(mode, except_requests=_listed(others), intermittent=intermittent))
        else:
            reaches.append(_Reach(mode, requests=_listed(labels), intermittent=intermittent))
    return reaches


def _is_scattered(failed: Iterable[RequestKind], clean: list[RequestKind]) -> bool:
    """Whether some requests fail only when plain and others only when streamed, as chance would have it."""
    clean_labels = {request.label for request in clean}
    one_sided = Counter(request.mode for request in failed if request.label in clean_labels)
    return min(one_sided["plain"], one_sided["streamed"]) >= FEWEST_SCATTERED


def _labels_by_mode(failed: Iterable[RequestKind], clean: list[RequestKind]) -> dict[Mode, set[str]]:
    """The failing requests, under their mode if they passed in the other one, and else under ""."""
    clean_labels = {request.label for request in clean}
    failing = list(failed)
    if (mode := _only_mode(failing)) and any(request.label in clean_labels for request in failing):
        return {mode: {request.label for request in failing}}
    by_mode: dict[Mode, set[str]] = defaultdict(set)
    for request in failing:
        by_mode[request.mode if request.label in clean_labels else ""].add(request.label)
    return by_mode


def _only_mode(requests: Iterable[RequestKind]) -> Mode:
    modes = {request.mode for request in requests}
    return modes.pop() if len(modes) == 1 else ""
