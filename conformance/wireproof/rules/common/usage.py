"""Token counts."""

from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.rules.views import Answered, Counts, SchemaCheck
from wireproof.wire.values import as_dict, as_int


@rule("usage.schema", when=lambda seen: seen.reply.usage or "usage.schema" in seen.violations)
def usage_schema(seen: SchemaCheck) -> Findings:
    yield from seen.claimed_by("usage.schema")


def _owes_usage(seen: Answered) -> object:
    return seen.choices and (not seen.reply.stream or seen.reply.protocol.streams_usage_unasked)


@rule("usage.reported", when=_owes_usage, after=["usage.schema", Group.FRAMING])
def usage_reported(seen: Answered) -> Findings:
    if seen.answer.usage is None:
        yield Finding("end of stream" if seen.reply.stream else "/usage", "token counts", "none")


@rule("usage.not-negative")
def not_negative(seen: Counts) -> Findings:
    usage = seen.usage
    if seen.input < 0:
        yield Finding(usage.at(usage.pointers.input), "0 or more", str(seen.input))
    if seen.output < 0:
        yield Finding(usage.at(usage.pointers.output), "0 or more", str(seen.output))
    if (usage.total or 0) < 0:
        yield Finding(usage.at(usage.pointers.total), "0 or more", str(usage.total))


@rule("usage.total-is-sum", when=lambda seen: seen.usage.total is not None, after=["usage.not-negative"])
def total_is_sum(seen: Counts) -> Findings:
    usage, due = seen.usage, seen.input + seen.output
    if usage.total != due:
        yield Finding(usage.at(usage.pointers.total), f"{seen.input} + {seen.output} = {due}", str(usage.total))


@rule("usage.not-zero", after=["usage.total-is-sum"])
def not_zero(seen: Counts) -> Findings:
    reply, usage = seen.reply, seen.usage
    if seen.input == 0 and not (reply.intent and reply.intent.kind == "invalid"):
        yield Finding(usage.at(usage.pointers.input), "the prompt counted", "0")
    elif seen.output == 0 and (reply.text or reply.calls):
        yield Finding(usage.at(usage.pointers.output), "the output counted", "0")


def _details(seen: Counts) -> list[tuple[str, int, object]]:
    """Each count's pointer and value, with the object that breaks it down, where the response has one."""
    native, pointers = seen.usage.native, seen.usage.pointers
    totals = [(pointers.input, seen.input), (pointers.output, seen.output)]
    return [(pointer, total, details) for pointer, total in totals if (details := native.get(f"{pointer[1:]}_details"))]


@rule(
    "usage.details-within-totals",
    when=_details,
    after=["usage.schema", "usage.not-negative", "usage.total-is-sum", "usage.not-zero"],
)
def details_within_totals(seen: Counts) -> Findings:
    for pointer, total, details in _details(seen):
        for name, count in as_dict(details).items():
            if name.endswith("_tokens") and not 0 <= (as_int(count) or 0) <= total:
                yield Finding(seen.usage.at(f"{pointer}_details/{name}"), f"0 to {pointer[1:]}, {total}", str(count))
