"""A stream tells its answer several times: in deltas, in done events, and in the final output. All must agree."""

from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from typing import Any

from wireproof.protocols.responses.events import ARGUMENTS_KEY, CORE_ITEMS, MESSAGE
from wireproof.protocols.responses.grammar import Clause
from wireproof.protocols.responses.reader import StreamedPart
from wireproof.protocols.responses.response import Item
from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.rules.responses.lifecycle import UNREADABLE
from wireproof.rules.responses.views import ResponseEvents
from wireproof.wire.frames import place
from wireproof.wire.values import as_dict, as_list, as_text, preview

CONTEXT = 24  # characters shown before the first difference of two long texts
_DISORDERED: tuple[str | Group, ...] = (*UNREADABLE, *Clause, "items.schema", "tools.schema", "sequence.rises")


def _difference(at: str, expected: str, source: str, actual: str) -> Finding:
    """A finding that shows two texts from shortly before the place where they part."""
    shared = sum(takewhile(bool, map(eq, expected, actual)))
    start = max(shared - CONTEXT, 0)
    dots = "…" if start else ""
    return Finding(at, f"{preview(dots + expected[start:], 80)}, as in {source}", preview(dots + actual[start:], 80))


def _copies(part: StreamedPart, item: Item) -> Iterator[tuple[int, str, Any]]:
    """The frame, pointer and value of each whole copy of a part's text, in the order of arrival."""
    key = part.text_key
    if part.text_done:
        yield part.text_done.number, f"/{key}", part.text_done.value.get(key)
    if part.done:
        yield part.done.number, f"/part/{key}", as_dict(part.done.value.get("part")).get(key)
    if not (item.streamed and item.streamed.done):
        return
    if item.type in ARGUMENTS_KEY:
        yield item.frame, f"/item/{key}", item.fields.get(key)
    elif part.position < len(content := as_list(item.fields.get("content"))):
        yield item.frame, f"/item/content/{part.position}/{key}", as_dict(content[part.position]).get(key)
    else:
        yield item.frame, "/item/content", ""


def _first_disagreement(part: StreamedPart, item: Item) -> Finding | None:
    expected, source = part.joined or None, "the joined deltas"
    for frame, pointer, text in _copies(part, item):
        if type(text) is not str:
            continue
        if expected is None:
            expected, source = text, place(frame)
        elif text != expected:
            return _difference(place(frame, pointer), expected, source, text)
    return None


def _disagreements(seen: ResponseEvents, holders: dict[str, str]) -> Findings:
    """`holders` gives, for each type of item to compare, the field that holds its parts."""
    for item in seen.answer.items:
        if item.streamed and item.type in holders:
            for part in item.streamed.parts_in(holders[item.type]):
                if finding := _first_disagreement(part, item):
                    yield finding


@rule("sums.text", after=_DISORDERED, group=Group.TEXT)
def text_adds_up(seen: ResponseEvents) -> Findings:
    return _disagreements(seen, {MESSAGE: "content"})


@rule("sums.arguments", when=lambda seen: seen.reply.calls, after=_DISORDERED, group=Group.CALLS)
def arguments_add_up(seen: ResponseEvents) -> Findings:
    return _disagreements(seen, ARGUMENTS_KEY)


def _has_final_output(seen: ResponseEvents) -> bool:
    return bool(seen.stream.end and not seen.stream.error and seen.answer.output)


def _streamed_items(seen: ResponseEvents) -> list[Item]:
    return [item for item in seen.answer.items if item.streamed]


def _is_done(item: Item) -> bool:
    return bool(item.streamed and item.streamed.done)


def _types(items: list[Item]) -> list[str]:
    return [item.type for item in items]


def _comparable(seen: ResponseEvents) -> tuple[list[Item], list[Item]]:
    """The streamed and the final items, less those of hosted tools. An item that was never done may be left out."""
    streamed = [item for item in _streamed_items(seen) if item.type in CORE_ITEMS]
    final = [item for item in seen.answer.output if item.type in CORE_ITEMS]
    if len(final) < len(streamed):
        streamed = [item for item in streamed if _is_done(item)]
    return streamed, final


def _message_text(item: Item) -> str:
    parts = map(as_dict, as_list(item.fields.get("content")))
    return "".join([as_text(part.get("text")) or as_text(part.get("refusal")) for part in parts])


def _changes(done: Item, final: Item) -> Findings:
    source = place(done.frame)
    if done.type == MESSAGE and (text := _message_text(done)) != _message_text(final):
        yield _difference(final.at("/content"), text, source, _message_text(final))
    elif done.type in ARGUMENTS_KEY:
        for name in ("call_id", "name", ARGUMENTS_KEY[done.type]):
            before, now = as_text(done.fields.get(name)), as_text(final.fields.get(name))
            if before != now:
                yield _difference(final.at(f"/{name}"), before, source, now)


@rule("sums.final-output", when=_has_final_output, after=[*_DISORDERED, "items.closed", "sums.text", "sums.arguments"])
def final_output_agrees(seen: ResponseEvents) -> Findings:
    streamed, final = _comparable(seen)
    final_types = {item.type for item in seen.answer.output}
    lacks_a_type = any(_is_done(item) and item.type not in final_types for item in seen.answer.items)
    if lacks_a_type or _types(streamed) != _types(final):
        expected = f"the items that the events gave, {preview(_types(_streamed_items(seen)))}"
        yield Finding(seen.answer.at("/output"), expected, preview(_types([*seen.answer.output])))
        return
    for done, last in zip(streamed, final, strict=True):
        if _is_done(done) and done.fields != last.fields:
            yield from _changes(done, last)


@rule("sums.final-ids", when=_has_final_output, after=[*_DISORDERED, "sums.final-output"])
def final_ids_agree(seen: ResponseEvents) -> Findings:
    for done, last in zip(*_comparable(seen), strict=False):
        before, now = done.fields.get("id"), last.fields.get("id")
        if before != now and before and now:
            yield Finding(last.at("/id"), f"{preview(before)}, as in {place(done.frame)}", preview(now))


@rule("sums.final-not-empty", when=lambda seen: seen.stream.end and not seen.stream.error, after=["response.schema"])
def final_output_not_empty(seen: ResponseEvents) -> Findings:
    if not seen.answer.output and (done := [item for item in seen.answer.items if _is_done(item)]):
        yield Finding(seen.answer.at("/output"), f"the items that the events gave, {preview(_types(done))}", "[]")
