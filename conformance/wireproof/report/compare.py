"""Two runs as a list of changes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from msgspec.structs import replace

from wireproof.report.matching import covers, waivers_for
from wireproof.report.notes import examples_of
from wireproof.report.result import FIRST_LAYOUT, Example, Report, RuleResult, Sighting
from wireproof.report.terminal import finding_lines
from wireproof.report.text import line

SHOWN = 3  # examples of one change, as text
DECIDED = ("pass", "fail")
OF_NEW_RUN = ("Regressions", "New warnings")  # the sections whose examples are from it
STATUSES = {
    "Regressions": "fail",
    "New warnings": "warn",
    "Fixes": "fixed",
    "Gone findings": "gone",
    "Lost coverage": "untested",
}


@dataclass
class Change:
    """`rule` and `examples` are from the new run for what appeared, and from the old one for what went."""

    rule: RuleResult
    model: str = ""  # only where the runs have several
    examples: list[Example] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.rule.name} ({self.model})" if self.model else self.rule.name


@dataclass
class Diff:
    old: Report
    new: Report
    unreachable: str = ""  # if set, nothing was compared
    became_incomplete: str = ""
    regressions: list[Change] = field(default_factory=list)
    new_warnings: list[Change] = field(default_factory=list)
    fixes: list[Change] = field(default_factory=list)
    gone_findings: list[Change] = field(default_factory=list)  # of rules that still fail in another way
    lost_coverage: list[Change] = field(default_factory=list)

    @property
    def sections(self) -> dict[str, list[Change]]:
        """Those that hold something, by title."""
        every = {
            "Regressions": self.regressions,
            "New warnings": self.new_warnings,
            "Fixes": self.fixes,
            "Gone findings": self.gone_findings,
            "Lost coverage": self.lost_coverage,
        }
        return {title: changes for title, changes in every.items() if changes}

    @property
    def title(self) -> str:
        if self.unreachable:
            return "Nothing to compare"
        counts = [f"{title.lower()}: {len(changes)}" for title, changes in self.sections.items()]
        return ("Worse than before" if self.is_worse else "No regression") + (
            f" ({', '.join(counts)})" if counts else ""
        )

    def reason_now(self, rule: RuleResult) -> str:
        """Why the new run did not decide a rule of the old one."""
        now = _counterpart(self.new, rule)
        return now.reason if now else "the new run does not have this rule"

    @property
    def is_worse(self) -> bool:
        if self.unreachable:
            return self.new.verdict != "conformant"
        fails_on_warning = self.new_warnings and self.new.gate.fail_on_warnings
        return bool(self.regressions or self.became_incomplete or fails_on_warning)


def diff(old: Report, new: Report) -> Diff:
    result = Diff(old, new, unreachable=_unreachable("new", new) or _unreachable("old", old))
    if result.unreachable:
        return result
    if new.verdict == "incomplete" and old.verdict != "incomplete":
        reason = (new.incomplete + new.unreadable)[0]
        result.became_incomplete = f"The verdict went from {old.verdict} to incomplete: {reason}"
    _add_what_appeared(result)
    _add_what_went(result)
    listed = {change.name for change in result.regressions + result.new_warnings}
    result.lost_coverage = [change for change in _lost_coverage(old, new) if change.name not in listed]
    return result


def _unreachable(which: str, report: Report) -> str:
    run = report.run
    if run.mode != "run" or run.features or not run.stopped or report.verdict == "nonconformant":
        return ""
    return f"Nothing to compare, since the {which} run could not test its target: {run.stopped[0]}"


def _add_what_appeared(result: Diff) -> None:
    old, new = result.old, result.new
    for rule in new.rules:
        appeared = _unknown_to(old, rule, new)
        serious = [sighting for sighting in appeared if _is_serious(sighting, rule, new)]
        result.regressions += _changes(rule, serious, result)
        result.new_warnings += _changes(rule, [each for each in appeared if each not in serious], result)


def _add_what_went(result: Diff) -> None:
    old, new = result.old, result.new
    for rule in old.rules:
        if not (now := _counterpart(new, rule)):
            continue
        went = [sighting for sighting in _unknown_to(new, rule, old) if _was_tried_again(sighting, now, new)]
        for change in _changes(rule, [sighting for sighting in went if not sighting.blocked_by], result):
            is_fixed = _outcome(new, now, change.model) == "pass"
            (result.fixes if is_fixed else result.gone_findings).append(change)


def _counterpart(report: Report, rule: RuleResult) -> RuleResult | None:
    return next((other for other in report.rules if other.id == rule.id and other.protocol == rule.protocol), None)


def _unknown_to(other: Report, rule: RuleResult, own: Report) -> list[Sighting]:
    """The rule's sightings that waivers written from the other run would not cover."""
    if not (rule.sightings and (theirs := _counterpart(other, rule))):
        return rule.sightings
    is_by_rule_only = FIRST_LAYOUT in (own.run.layout, other.run.layout)
    is_other_model = _models(own).isdisjoint(_models(other))  # such runs are compared model against model

    def uncovered(sightings: list[Sighting], known: list[Sighting]) -> list[Sighting]:
        waivers = waivers_for(theirs, known, other.run, "seen before", date.max)
        if is_by_rule_only:
            waivers = [replace(each, findings=(), mode="", requests=(), except_requests=()) for each in waivers]
        if is_other_model:
            waivers = [replace(each, model="") for each in waivers]
        return [each for each in sightings if not any(covers(waiver, rule, each) for waiver in waivers)]

    counted = [each for each in rule.sightings if not each.blocked_by]
    masked = [each for each in rule.sightings if each.blocked_by and not is_by_rule_only]
    counted_there = [each for each in theirs.sightings if not each.blocked_by]
    return uncovered(counted, counted_there) + uncovered(masked, theirs.sightings)


def _is_serious(sighting: Sighting, rule: RuleResult, report: Report) -> bool:
    """Whether it breaks a must rule, and is not a possible symptom of a mere warning."""
    blockers = [other for other in report.rules if other.id in sighting.blocked_by and other.protocol == rule.protocol]
    return rule.level == "must" and (not blockers or any(blocker.level == "must" for blocker in blockers))


def _was_tried_again(sighting: Sighting, now: RuleResult, new: Report) -> bool:
    model = sighting.request.model
    if len(new.run.features) > 1 and model and model not in new.run.features:
        return False
    if _outcome(new, now, model) not in DECIDED:
        return False
    tried = {request.label for request, _ in now.judged}
    return not (tried and sighting.request.cause) or sighting.request.label in tried


def _models(report: Report) -> set[str]:
    failing = {sighting.request.model for rule in report.rules for sighting in rule.sightings}
    return {*report.run.features, *failing} - {""}


def _outcome(report: Report, rule: RuleResult, model: str) -> str:
    """On one model if the run has a result for it, and otherwise overall."""
    for result in report.models:
        if result.model == model and result.protocol == rule.protocol:
            return result.outcomes[rule.id]
    return rule.outcome


def _changes(rule: RuleResult, sightings: list[Sighting], result: Diff) -> list[Change]:
    if not sightings:
        return []
    has_several = len(_models(result.old)) > 1 or len(_models(result.new)) > 1
    by_model = defaultdict(list)
    for sighting in sightings:
        by_model[sighting.request.model if has_several else ""].append(sighting)
    return [Change(rule, model, examples_of(rule, some)) for model, some in by_model.items()]


def _lost_coverage(old: Report, new: Report) -> Iterator[Change]:
    is_by_model = len(old.run.features) > 1 and not old.run.features.keys().isdisjoint(new.run.features)
    for rule in old.rules:
        now = _counterpart(new, rule)
        for model in old.run.features if is_by_model else [""]:
            is_model_gone = is_by_model and model not in new.run.features
            is_decided = now and not is_model_gone and _outcome(new, now, model) in DECIDED
            if _outcome(old, rule, model) in DECIDED and not is_decided:
                yield Change(rule, model)


def as_text(result: Diff) -> str:
    lines = [line(text) for text in (result.unreachable, result.became_incomplete) if text]
    for title, changes in result.sections.items():
        lines.append(f"{title}:")
        lines += [f"  {text}" for change in changes for text in _change_lines(change)]
    return "\n".join(lines) or "No change."


def _change_lines(change: Change) -> Iterator[str]:
    yield line(change.name)
    examples = [example for example in change.examples if example.at]
    for example in examples[:SHOWN]:
        yield from finding_lines(example)
        if example.blocked_by:
            yield line(f"  This may be only a symptom of {', '.join(example.blocked_by)}.")
    if len(examples) > SHOWN:
        yield f"  and {len(examples) - SHOWN} more kinds of finding"
