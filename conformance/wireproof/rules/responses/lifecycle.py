"""The order of a stream's events. `protocols/responses/grammar.py` has the states and transitions."""

from wireproof.protocols.responses.events import CORE_ITEMS, FAILED, MESSAGE, type_of
from wireproof.protocols.responses.grammar import Clause, State
from wireproof.protocols.responses.reader import StreamedPart
from wireproof.protocols.responses.response import ResponsesAnswer
from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.rules.responses.views import ResponseEvents
from wireproof.rules.views import Traffic
from wireproof.wire.frames import place
from wireproof.wire.values import as_dict, as_list, as_text, preview

UNREADABLE = (Group.FRAMING, "events.schema")
# For each clause of the grammar, the rules whose failure would make a breach of it a mere symptom.
_CLAUSE_COMES_AFTER: dict[Clause, tuple[str | Group, ...]] = {
    Clause.CREATED_FIRST: (Group.FRAMING,),
    Clause.NOTHING_AFTER_FAILURE: (),
    Clause.ITEM_ADDED: (Group.FRAMING, "items.schema"),
    Clause.ITEM_INDEX: (Group.FRAMING, Clause.ITEM_ADDED),
    Clause.ITEM_STEADY: (Group.FRAMING, Clause.ITEM_ADDED, Clause.ITEM_INDEX),
    Clause.PART_INDEX: (Group.FRAMING, Clause.ITEM_ADDED, Clause.ITEM_INDEX),
    Clause.PART_ADDED: (Group.FRAMING, Clause.ITEM_ADDED, Clause.ITEM_INDEX, Clause.PART_INDEX),
    Clause.NOTHING_AFTER_DONE: (Group.FRAMING, Clause.ITEM_ADDED, Clause.ITEM_INDEX, Clause.PART_INDEX),
}


def _register_clause(clause: Clause) -> None:
    @rule(clause.value, after=_CLAUSE_COMES_AFTER[clause])
    def report_breaches(seen: ResponseEvents) -> Findings:
        for breach in seen.reader.breaches.get(clause, ()):
            yield Finding(breach.at, breach.expected, breach.actual)


for _clause in Clause:
    _register_clause(_clause)


@rule("lifecycle.starts-empty", when=lambda seen: seen.reader.created)
def starts_empty(seen: ResponseEvents) -> Findings:
    created = seen.reader.created
    assert created
    if output := as_list(as_dict(created.value.get("response")).get("output")):
        yield Finding(place(created.number, "/response/output"), "[]", preview(output))


@rule("lifecycle.one-id", when=lambda seen: seen.reader.snapshots, after=[Clause.CREATED_FIRST, "identity.filled"])
def one_id(seen: ResponseEvents) -> Findings:
    first_id, first_at = "", ""
    for frame in seen.reader.snapshots:
        response_id = as_text(as_dict(frame.value.get("response")).get("id"))
        if not first_id:
            first_id, first_at = response_id, frame.at
        elif response_id and response_id != first_id:
            yield Finding(f"{frame.at} /response/id", f"{preview(first_id)}, as in {first_at}", preview(response_id))
            return


@rule(
    "lifecycle.end-matches-status", when=lambda seen: seen.reader.terminal, after=["status.schema"], group=Group.FINISH
)
def end_matches_status(seen: ResponseEvents) -> Findings:
    assert seen.reader.terminal
    name, status = type_of(seen.reader.terminal), seen.answer.status
    due = name.removeprefix("response.")
    if status and status != due:
        yield Finding(seen.answer.at("/status"), f'"{due}" in {name}', preview(status))


@rule("lifecycle.marker-is-last", when=lambda seen: seen.stream.end, group=Group.FRAMING)
def marker_is_last(seen: ResponseEvents) -> Findings:
    assert seen.stream.end
    if seen.stream.fillers:
        expected = f"[DONE] after {type_of(seen.stream.end)}, or not at all"
        yield Finding(seen.stream.fillers[0].at, expected, f"[DONE] before {seen.stream.end.at}")


def _failed_to_its_end(seen: Traffic) -> bool:
    return bool(seen.reply.stream and seen.reply.stream.error and seen.reply.whole)


@rule("lifecycle.error-then-failed", when=_failed_to_its_end, protocol="responses")
def error_then_failed(seen: Traffic) -> Findings:
    answer = seen.reply.answer
    terminal = answer.reader.terminal if isinstance(answer, ResponsesAnswer) and answer.reader else None
    expected = f"{FAILED} after the error"
    if terminal is None:
        yield Finding("end of stream", expected, "the body ends without it")
    elif type_of(terminal) != FAILED:
        yield Finding(terminal.at, expected, type_of(terminal))


@rule(
    "items.closed",
    when=lambda seen: seen.is_completed,
    after=[*UNREADABLE, "items.schema", "lifecycle.end-matches-status", Clause.ITEM_ADDED, Clause.ITEM_INDEX],
    group=Group.CALLS,
)
def items_closed(seen: ResponseEvents) -> Findings:
    for item in seen.reader.items:
        if item.state is not State.DONE and item.type in CORE_ITEMS:
            expected = f"response.output_item.done for the {item.type} that {item.first.at} opens"
            yield Finding(seen.answer.at().removesuffix(" /response"), expected, "response.completed")


def _missing_done_event(part: StreamedPart) -> str:
    if part.deltas and not part.text_done:
        return f"a done event for the deltas from {place(part.deltas[0].frame)}"
    if part.added and not part.done:
        return f"a done event for the part that {part.added.at} adds"
    return ""


@rule("parts.closed", when=lambda seen: seen.is_completed, after=[Group.FRAMING, *Clause, "items.closed"])
def parts_closed(seen: ResponseEvents) -> Findings:
    for item in seen.reader.items:
        for holder in item.parts:
            for part in item.parts_in(holder):
                if item.done and (expected := _missing_done_event(part)):
                    yield Finding(item.done.at, expected, "response.output_item.done")


@rule("parts.text-as-deltas", after=[*UNREADABLE, *Clause, "sums.text"])
def text_comes_as_deltas(seen: ResponseEvents) -> Findings:
    for item in seen.answer.items:
        if item.type != MESSAGE or not item.streamed:
            continue
        with_deltas = {part.position for part in item.streamed.parts_in("content") if part.deltas}
        for position, part in enumerate(as_list(item.fields.get("content"))):
            if position not in with_deltas and (text := as_text(as_dict(part).get("text"))):
                yield Finding(item.at(f"/content/{position}/text"), "deltas before the text", f"only {preview(text)}")
