"""Tool calls, whole and in deltas, and the request's hold on them."""

import re
from functools import lru_cache
from itertools import pairwise

import msgspec

from wireproof.chat import ToolCall, as_dict, as_text, parse_json
from wireproof.contract.schema import Schema, preview
from wireproof.rules.registry import Finding, Findings, Undecided, rule
from wireproof.rules.views import Calls, Chat, Shape

_ASSEMBLY = ("tools.schema", "tools.id-steady", "chunks.choice-index", "stream.frames-are-json", "stream.done")
_FINISH = ("finish.known", "finish.reached", "finish.is-last", "choices.present")


def _streamed(seen: Calls) -> object:
    return seen.reply.stream


def _functions(seen: Calls) -> list[ToolCall]:
    """Calls that should be whole by now: not cut off by the cap, and not of the free-text kind."""
    return [
        call
        for choice, call in seen.calls
        if choice.reason in ("stop", "tool_calls") and call.parts[0].get("type") != "custom"
    ]


@rule("tools.schema", when=lambda shape: shape.concerns("tools"))
def tools_schema(shape: Shape) -> Findings:
    yield from shape.violations.get("tools", ())


@rule("tools.id-steady", when=_streamed, after=("tools.schema",))
def id_steady(seen: Calls) -> Findings:
    for _, call in seen.calls:
        if len(set(call.ids)) > 1:
            yield Finding(f"{call.at}/id", f"one id for the call at index {call.index}", preview(call.ids))


@rule("tools.complete", after=_ASSEMBLY)
def complete(seen: Calls) -> Findings:
    for _, call in seen.calls:
        kinds = [part["type"] for part in call.parts if part.get("type")]
        for name, value in [("id", call.id), ("type", kinds), ("function/name", call.name or "custom" in kinds)]:
            if not value:
                yield Finding(f"{call.at}/{name}", "a non-empty value", "none")


@rule("tools.id-form", after=(*_ASSEMBLY, "tools.complete"))
def id_form(seen: Calls) -> Findings:
    form = seen.contract.profile.tool_id or r".*[^\d].*"
    for _, call in seen.calls:
        if not re.fullmatch(form, call.id, re.DOTALL):
            expected = f"an id like {form}" if seen.contract.profile.tool_id else "more than a position number"
            yield Finding(f"{call.at}/id", expected, preview(call.id))


@rule("tools.ids-distinct", when=lambda seen: len(seen.calls) > 1, after=(*_ASSEMBLY, "tools.complete"))
def ids_distinct(seen: Calls) -> Findings:
    taken = set()
    for choice, call in seen.calls:
        if (choice.index, call.id) in taken:
            yield Finding(f"{call.at}/id", "an id of its own", preview(call.id))
        taken.add((choice.index, call.id))


@rule("tools.indexes", when=_streamed, after=_ASSEMBLY)
def indexes_run_from_zero(seen: Calls) -> Findings:
    for choice in seen.reply.choices:
        indexes = sorted(call.index or 0 for call in choice.calls)
        if indexes != list(range(len(indexes))):
            yield Finding(f"{choice.calls[0].at}/index", "indexes that run from 0", preview(indexes))


@rule("tools.opening-delta", when=_streamed, after=(*_ASSEMBLY, "tools.complete"))
def opening_delta(seen: Calls) -> Findings:
    for _, call in seen.calls:
        blanks = [part for part in call.parts[1:] if "" in (part.get("id"), as_dict(part.get("function")).get("name"))]
        if len(call.names) > 1 and len(set(call.names)) == 1:
            yield Finding(f"{call.at}/function/name", "the name in one delta", f"{len(call.names)} times")
        elif not (call.parts[0].get("type") and call.parts[0].get("id")):
            yield Finding(call.at, "id and type in the call's first delta", preview(call.parts[0]))
        elif blanks:
            yield Finding(call.at, "id and name left out of later deltas", preview(blanks[0]))


@rule("tools.arguments-once", when=_streamed, after=_ASSEMBLY)
def arguments_once(seen: Calls) -> Findings:
    for choice, call in seen.calls:
        if not _resent(call):
            continue
        if choice.reason == "length" and not (len(call.fragments) > 2 and _grows(call.fragments)):
            yield Undecided("the cap cut the call short, and a model may repeat itself")
        else:
            yield Finding(f"{call.at}/function/arguments", "each fragment sent once", preview(call.fragments))


def _grows(fragments: list[str]) -> bool:
    return all(later != earlier and later.startswith(earlier) for earlier, later in pairwise(fragments))


def _resent(call: ToolCall) -> bool:
    """Whether broken arguments are explained by repetition: of each fragment, or of all so far."""
    fragments, whole = call.fragments, call.arguments
    if len(fragments) < 2 or not parse_json(whole)[1]:
        return False
    half = len(whole) // 2
    before_last = whole[: -len(fragments[-1])]
    return (
        fragments[::2] == fragments[1::2]
        or whole[:half] == whole[half:]
        or _grows(fragments)
        or before_last in (fragments[-1], parse_json(fragments[-1])[0])
        or any(len(a) > 3 and a == b and '"' in a for a, b in pairwise(fragments))
    )


@rule("tools.arguments-json", after=(*_ASSEMBLY, "tools.arguments-once", "tools.complete"))
def arguments_json(seen: Calls) -> Findings:
    for call in (calls := _functions(seen)):
        if type(parse_json(call.arguments)[0]) is not dict:
            yield Finding(f"{call.at}/function/arguments", "one JSON object", preview(call.arguments))
    if not calls:
        yield Undecided("the cap cut the call short")


@rule("tools.declared", when=lambda seen: seen.reply.ask.tools, after=(*_ASSEMBLY, "tools.complete"))
def declared(seen: Calls) -> Findings:
    for call in _functions(seen):
        if call.name not in seen.reply.ask.tools:
            yield Finding(f"{call.at}/function/name", "a declared tool", preview(call.name))


@lru_cache(maxsize=256)
def _compiled(schema: bytes) -> Schema | None:
    try:
        return Schema(as_dict(parse_json(schema)[0]))
    except ValueError:  # the client's schema is at fault, not the gateway
        return None


def schema_gap(schema: object, value: object) -> tuple[str, str] | None:
    """The first way, as (expected, actual), in which a value misses a schema that the client supplied."""
    compiled = _compiled(msgspec.json.encode(schema))
    for found in compiled.violations(value) if compiled else ():
        return f"{found.expected} at {found.pointer or 'the top'}", found.actual
    return None


@rule("tools.arguments-fit", when=lambda seen: seen.reply.ask.tools, after=(*_ASSEMBLY, "tools.arguments-json"))
def arguments_fit(seen: Calls) -> Findings:
    for call in _functions(seen):
        arguments, malformed = parse_json(call.arguments)
        if not malformed and (gap := schema_gap(seen.reply.ask.tools.get(call.name), arguments)):
            yield Finding(f"{call.at}/function/arguments", *gap)


@rule("tools.single", when=lambda seen: seen.reply.ask.fields.get("parallel_tool_calls") is False, after=_ASSEMBLY)
def single_call(seen: Calls) -> Findings:
    for choice in seen.reply.choices:
        for call in choice.calls[1:2]:
            yield Finding(call.at, "one call, as parallel_tool_calls is false", f"{len(choice.calls)} calls")


def _directs(chat: Chat) -> bool:
    return bool(chat.ask.tools and chat.choices) and chat.ask.fields.get("tool_choice") not in (None, "auto")


@rule(
    "tools.choice",
    when=_directs,
    after=(*_ASSEMBLY, *_FINISH, "tools.complete", "tools.declared", "body.schema", "chunks.schema"),
)
def choice_honoured(chat: Chat) -> Findings:
    wanted = chat.ask.fields["tool_choice"]
    name = as_text(as_dict(as_dict(wanted).get("function")).get("name"))
    for choice in chat.choices:
        called = [call.name for call in choice.calls]
        if wanted == "none" and called:
            yield Finding(choice.calls[0].at, "no call, as tool_choice is none", preview(called))
        elif (wanted == "required" and not called) or (name and name not in called):
            if choice.reason in ("length", "content_filter") and not any(other in chat.ask.tools for other in called):
                yield Undecided("the cap was reached before a call")
            else:
                expected = f"a call to {name or 'a tool'}, as tool_choice demands"
                yield Finding(choice.pieces[-1].within(), expected, preview(called or choice.text))


@rule(
    "tools.finish", when=lambda chat: chat.ask.tools or chat.reply.calls, after=(*_ASSEMBLY, *_FINISH, "tools.choice")
)
def finish_matches_calls(chat: Chat) -> Findings:
    free = chat.ask.fields and chat.ask.fields.get("tool_choice") in (None, "auto")
    for choice in chat.choices:
        if choice.finish and choice.calls and choice.reason == "stop" and free:
            yield Finding(choice.finish.at("/finish_reason"), '"tool_calls" after a call', '"stop"')
        elif choice.finish and choice.reason == "tool_calls" and not choice.calls:
            yield Finding(choice.finish.at("/finish_reason"), "a call with this finish", "no call")
