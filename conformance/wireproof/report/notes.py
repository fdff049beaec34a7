"""What every report says in any format: notes on the run, verdicts of its parts, and the findings to lead with."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec.structs import replace

from wireproof.report.result import Example, Report, RuleResult, Run, Sighting, Verdict, qualified
from wireproof.report.text import plural

PASSES_ALONE = "passes alone, and fails under load"


class Note(NamedTuple):
    """Both label and text may quote a gateway or a user."""

    label: str
    text: str
    tone: Literal["error", "warning", "info"] = "info"

    def __str__(self) -> str:
        return f"{self.label}: {self.text}"


def notes_of(report: Report) -> list[Note]:
    """The gravest come last."""
    return background_of(report) + causes_of(report)[::-1]


def causes_of(report: Report) -> list[Note]:
    """What fails the gate apart from broken rules, and then what limits the claim that the verdict makes."""
    gate, run = report.gate, report.run
    return [
        *(Note("Waiver", text, "error") for text in gate.problems),
        *(Note("Client", text, "error") for text in gate.client_problems),
        *(Note("Incomplete", text, "warning") for text in report.incomplete),
        *(Note("Unreadable", text, "error") for text in report.unreadable),
        *(Note("Narrowed", text) for text in run.narrowed),
        *(Note("Custom profile", text, "warning") for text in run.weakened),
    ]


def background_of(report: Report, most: int | None = None) -> list[Note]:
    """With `most`, the rest of the information under each label is only counted."""
    notes = [*_on_models(report), *_on_coverage(report), *_on_contract(report.run), *_on_gate(report)]
    shown = []
    for label, group in groupby(notes, key=lambda note: note.label):
        some = list(group)
        if most is not None and len(some) > most and some[0].tone == "info":
            some[most:] = [Note(label, f"and {len(some) - most} more, in report.json")]
        shown += some
    return shown


def _on_models(report: Report) -> Iterator[Note]:
    run = report.run
    for protocol, by_model in run.facts.items():
        for model, facts in by_model.items():
            yield from (Note(f"Learned about {model_name(report, protocol, model)}", fact) for fact in facts)
    for result in report.models:
        lost = run.lost.get(result.protocol, {}).get(result.model, {})
        musts = {rule.id for rule in report.rules if rule.protocol == result.protocol and rule.level == "must"}
        label = f"Required rules not tested on {model_name(report, result.protocol, result.model)}"
        for rule, reason in lost.items():
            if rule in musts and result.outcomes[rule] == "not_applicable":
                yield Note(label, f"{qualified(result.protocol, rule)} ({reason})", "warning")


def _on_coverage(report: Report) -> Iterator[Note]:
    run = report.run
    if report.spend and (spent := report.spend.spent_on_reasoning):
        yield Note(
            "Reasoning", f"{spent} {plural('completion', spent)} spent the whole cap on reasoning, which is legal"
        )
    yield from (Note("Not served", f"{protocol} ({reason})") for protocol, reason in run.not_served.items())
    if run.also_served:
        served = " and ".join(run.also_served)
        yield Note("Other protocols", f"the gateway also serves {served}; to test all, give --protocol all")
    for each in report.passed_over_by_file:
        yield Note("Passed over", f"{each.file}: {each.what}" + (f" ({each.count})" if each.count else ""))
    if report.failing_list:
        yield Note("Failing exchanges", f"all are listed in {report.failing_list}")


def _on_contract(run: Run) -> Iterator[Note]:
    yield from (Note("Plugin", f"{name}, SHA-256 {digest}") for name, digest in run.plugins.items())


def _on_gate(report: Report) -> Iterator[Note]:
    gate = report.gate
    yield from (Note("Unused waiver", text) for text in gate.notes)
    for rule, reason in gate.hidden.items():
        yield Note("Undecided behind a waived or ignored rule", f"{rule} ({reason})", "warning")


def model_name(report: Report, protocol: str, model: str) -> str:
    return f"{model} ({protocol})" if len(report.protocols) > 1 else model


def verdicts_of_parts(report: Report) -> list[tuple[str, Verdict]]:
    """A verdict for each protocol and each model, where there are several.

    With several of both, a protocol's models are listed only if their verdicts differ.
    """
    parts = []
    if len(report.protocols) > 1:
        parts += [(each.protocol, each.verdict) for each in report.protocols]
    if len({each.model for each in report.models}) > 1:
        overall = {(each.protocol, each.verdict) for each in report.protocols if len(report.protocols) > 1}
        differing = {each.protocol for each in report.models if (each.protocol, each.verdict) not in overall}
        models = [each for each in report.models if each.protocol in differing]
        parts += [(model_name(report, each.protocol, each.model), each.verdict) for each in models]
    return parts


def translation_table(report: Report) -> list[list[str]]:
    """A row of headings, and a row for each subject. A cell is empty where that was not tried."""
    translations = report.translations
    subjects = dict.fromkeys(subject for each in translations for subject in each.subjects)
    rows = [[subject, *(each.subjects.get(subject, "") for each in translations)] for subject in subjects]
    return [["Subject", *(each.name for each in translations)], *rows] if rows else []


def rules_to_show(report: Report) -> list[RuleResult]:
    """Every rule that failed or fails the gate: those that fail the gate first, and waived ones last."""
    failing = report.gate.failing
    rules = [rule for rule in report.rules if rule.outcome == "fail" or rule.name in failing]
    return sorted(
        rules, key=lambda rule: (rule.name not in failing, rule.name in report.gate.waived, rule.level != "must")
    )


def leading_examples(report: Report, rule: RuleResult) -> list[Example]:
    """A rule's examples or, where waivers cover some of its findings, examples of those that fail the gate."""
    failing = [rule.sightings[position] for position in report.gate.failing.get(rule.name, ())]
    if not failing or failing == [sighting for sighting in rule.sightings if not sighting.blocked_by]:
        return rule.findings
    return examples_of(rule, failing)


def examples_of(rule: RuleResult, sightings: list[Sighting]) -> list[Example]:
    """One example for each place and kind among some of a rule's sightings."""
    groups: dict[str, list[Sighting]] = {}
    for sighting in sightings:
        groups.setdefault(sighting.label, []).append(sighting)
    return [replace(_example_of(rule, alike), count=sum(each.count for each in alike)) for alike in groups.values()]


def _example_of(rule: RuleResult, alike: list[Sighting]) -> Example:
    """The rule's own example if it is one of these findings, since only that has its exchange attached."""
    first = alike[0]
    origins = {(each.request.model, each.request.case) for each in alike}
    for example in rule.findings + rule.masked:
        is_alike = (example.place, example.kind, example.blocked_by) == (first.place, first.kind, first.blocked_by)
        if not is_alike or (example.model, example.case) not in origins:
            continue
        if not first.at or any(each.source == example.source for each in alike):
            return example
    return Example(
        at=first.at or first.place,
        expected=first.expected or rule.says,
        actual=first.actual or first.kind,
        source=first.source,
        case=first.request.case,
        cause=first.request.cause,
        model=first.request.model,
        place=first.place,
        kind=first.kind,
        blocked_by=first.blocked_by,
    )
