"""Tool calls, and the request's hold on them."""

import re
from itertools import pairwise

from wireproof.conversation import ToolCall, ToolChoice
from wireproof.rules.client_schemas import quoting_gap, schema_gap
from wireproof.rules.registry import Finding, Findings, Group, Undecided, rule
from wireproof.rules.views import Answered, Calls, SchemaCheck
from wireproof.wire.values import as_dict, parse_json, preview

UNASSEMBLED = (Group.CALLS, Group.FRAMING)
INCOMPLETE = (*UNASSEMBLED, "tools.complete")
CUT_CALL = "tools cut"  # the cause of a request whose cap is meant to end within a call
TYPED_CALL = "tools typed"
_MORE_THAN_A_NUMBER = r".*[^\d].*"
LONGEST_ID = 64  # characters; other providers refuse a history with a longer one
SHORTEST_TELLING_FRAGMENT = 4  # characters; a model may well repeat anything shorter


def _whole_function_calls(seen: Calls) -> list[ToolCall]:
    """Calls that should be whole by now: not cut off by the cap, and not of the free-text kind."""
    return [call for choice, call in seen.calls if choice.finish in ("finished", "tool_call") and call.is_function]


@rule("tools.schema", when=lambda seen: seen.reply.calls or "tools.schema" in seen.violations, group=Group.CALLS)
def tools_schema(seen: SchemaCheck) -> Findings:
    yield from seen.claimed_by("tools.schema")


@rule("tools.complete", after=UNASSEMBLED)
def complete(seen: Calls) -> Findings:
    for _, call in seen.calls:
        if not call.id:
            yield Finding(call.id_at, "a non-empty value", "none")
        if call.is_function and not call.name:
            yield Finding(call.name_at, "a non-empty value", "none")
        for at in call.missing_at:
            yield Finding(at, "a non-empty value", "none")


@rule("tools.id-form", after=INCOMPLETE)
def id_form(seen: Calls) -> Findings:
    form = seen.contract.profile.tool_id
    expected = f"an id like {form}" if form else "more than a position number"
    for _, call in seen.calls:
        if call.id and not re.fullmatch(form or _MORE_THAN_A_NUMBER, call.id, re.DOTALL):
            yield Finding(call.id_at, expected, preview(call.id))
        elif len(call.id) > LONGEST_ID:
            yield Finding(call.id_at, f"an id of {LONGEST_ID} characters at most", f"{len(call.id)} characters")


@rule("tools.ids-distinct", when=lambda seen: len(seen.calls) > 1, after=INCOMPLETE)
def ids_distinct(seen: Calls) -> Findings:
    taken = set()
    for choice, call in seen.calls:
        if call.id and (choice.index, call.id) in taken:
            yield Finding(call.id_at, "an id of its own", preview(call.id))
        taken.add((choice.index, call.id))


@rule("tools.arguments-once", when=lambda seen: seen.reply.stream, after=UNASSEMBLED)
def arguments_once(seen: Calls) -> Findings:
    for choice, call in seen.calls:
        if not _was_resent(call):
            continue
        is_plainly_cumulative = len(call.fragments) > 2 and _each_extends_the_last(call)
        if choice.finish == "cap" and not is_plainly_cumulative:
            yield Undecided("the cap cut the call short, and a model may repeat itself")
        elif _ends_with_an_encoded_copy(call):
            yield Finding(call.arguments_at, "no closing copy of the arguments", preview(call.fragments))
        else:
            yield Finding(call.arguments_at, "each fragment sent once", preview(call.fragments))


def _each_extends_the_last(call: ToolCall) -> bool:
    return all(later != earlier and later.startswith(earlier) for earlier, later in pairwise(call.fragments))


def _ends_with_an_encoded_copy(call: ToolCall) -> bool:
    return bool(parse_json(call.fragments[-1])[0] == "".join(call.fragments[:-1]))


def _was_resent(call: ToolCall) -> bool:
    """Whether broken arguments are explained by repetition: of each fragment, or of all so far."""
    fragments, whole = call.fragments, "".join(call.fragments)
    if len(fragments) < 2 or not parse_json(whole)[1]:
        return False
    half = len(whole) // 2
    each_came_twice = fragments[::2] == fragments[1::2]
    all_came_twice = whole[:half] == whole[half:]
    last_repeats_the_rest = _ends_with_an_encoded_copy(call)
    one_came_twice = any(
        earlier == later and len(later) >= SHORTEST_TELLING_FRAGMENT and '"' in later
        for earlier, later in pairwise(fragments)
    )
    return each_came_twice or all_came_twice or last_repeats_the_rest or one_came_twice or _each_extends_the_last(call)


def _has_spent_its_cap(seen: Calls) -> bool:
    reply = seen.reply
    if reply.output_tokens:
        return reply.output_tokens == reply.options.cap
    return reply.intent is not None and reply.intent.cause == CUT_CALL


@rule("tools.cut-reports-cap", when=_has_spent_its_cap, after=[*INCOMPLETE, Group.FINISH, "tools.arguments-once"])
def cut_call_reports_the_cap(seen: Calls) -> Findings:
    choice, call = seen.calls[-1]
    tool = seen.reply.options.tool(call.name)
    is_empty_by_design = not call.arguments and not (tool and as_dict(tool.schema).get("required"))
    is_cut = call.is_function and parse_json(call.arguments)[1] and not is_empty_by_design
    if is_cut and choice.finish in ("finished", "tool_call"):
        expected = f'"{seen.reply.protocol.finish_names["cap"]}", since the cap cut the arguments short'
        yield Finding(
            choice.finish_at, expected, f"{preview(choice.native_finish)} after {preview(call.arguments, 60)}"
        )


@rule("tools.arguments-json", after=[*INCOMPLETE, "tools.arguments-once", "tools.cut-reports-cap"])
def arguments_json(seen: Calls) -> Findings:
    calls = _whole_function_calls(seen)
    if not calls:
        yield Undecided("the cap cut the call short")
    for call in calls:
        if type(parse_json(call.arguments)[0]) is not dict:
            yield Finding(call.arguments_at, "one JSON object", preview(call.arguments))


@rule("tools.declared", when=lambda seen: seen.reply.options.tools, after=INCOMPLETE)
def declared(seen: Calls) -> Findings:
    for call in _whole_function_calls(seen):
        if call.name and not seen.reply.options.tool(call.name):
            yield Finding(call.name_at, "a declared tool", preview(call.name))


@rule(
    "tools.arguments-fit",
    when=lambda seen: seen.reply.options.tools,
    after=[*UNASSEMBLED, "tools.arguments-json", "tools.cut-reports-cap"],
)
def arguments_fit(seen: Calls) -> Findings:
    for call in _whole_function_calls(seen):
        tool = seen.reply.options.tool(call.name)
        arguments, malformed = parse_json(call.arguments)
        if not tool or malformed:
            continue
        if not _is_hard_for_a_model(seen):
            gap = schema_gap(tool.schema, arguments)
        else:
            gap = quoting_gap(tool.schema, arguments)
        if gap:
            yield Finding(call.arguments_at, gap.expected, gap.actual)


def _is_hard_for_a_model(seen: Calls) -> bool:
    """A small model may miss the richer schemas that we send, so of those only the gateway's part is judged."""
    return seen.reply.intent is not None and seen.reply.intent.cause in (TYPED_CALL, CUT_CALL)


@rule("tools.single", when=lambda seen: seen.reply.options.parallel_calls is False, after=UNASSEMBLED)
def single_call(seen: Calls) -> Findings:
    for choice in seen.reply.choices:
        if len(choice.calls) > 1:
            yield Finding(choice.calls[1].at, "one call, as parallel calls are off", f"{len(choice.calls)} calls")


def _directs_the_model(seen: Answered) -> bool:
    wanted = seen.options.tool_choice
    return bool(seen.options.tools and seen.choices and wanted and (wanted.mode != "auto" or wanted.names))


def _is_obeyed(wanted: ToolChoice, called: list[str]) -> bool:
    if wanted.mode == "required" and len(wanted.names) == 1:  # one named tool, which other calls may accompany
        return wanted.names[0] in called
    if wanted.names and not set(called) <= set(wanted.names):
        return False
    return wanted.mode == "auto" or bool(called)


@rule("tools.choice", when=_directs_the_model, after=[*INCOMPLETE, Group.FINISH, Group.SCHEMA, "tools.declared"])
def choice_honoured(seen: Answered) -> Findings:
    wanted = seen.options.tool_choice
    assert wanted
    for choice in seen.choices:
        called = [call.name for call in choice.calls]
        if wanted.mode == "none":
            if called:
                yield Finding(choice.calls[0].at, "no call, as tool_choice is none", preview(called))
        elif _is_obeyed(wanted, called):
            continue
        elif choice.refusal and not called:
            yield Undecided("the model refused to answer")
        elif not called and seen.options.has_hosted_tools and not wanted.names:
            yield Undecided("a tool that the server runs may have met the choice")
        elif choice.finish in ("cap", "filtered", "other") and not any(map(seen.options.tool, called)):
            yield Undecided("the answer was cut off before a call")
        else:
            expected = f"a call to {' or '.join(wanted.names) or 'a tool'}, as tool_choice demands"
            at = choice.calls[0].name_at if called else choice.text_at()
            yield Finding(at, expected, preview(called or choice.text))
