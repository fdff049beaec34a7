"""How Chat sends tool calls: their deltas, and the finish reason that goes with them."""

from wireproof.protocols.chat.response import ChatCall
from wireproof.rules.chat.views import Chunks, Completion
from wireproof.rules.common.tools import INCOMPLETE, UNASSEMBLED
from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, preview


def _calls(seen: Completion) -> list[ChatCall]:
    return [call for choice in seen.choices for call in choice.calls]


@rule("tools.id-steady", when=_calls, after=["tools.schema"], group=Group.CALLS)
def id_steady(seen: Chunks) -> Findings:
    for call in _calls(seen):
        if len(set(call.ids)) > 1:
            yield Finding(call.id_at, f"one id for the call at index {call.index}", preview(call.ids))


@rule("tools.indexes", when=_calls, after=UNASSEMBLED)
def indexes_run_from_zero(seen: Chunks) -> Findings:
    for choice in seen.choices:
        indexes = sorted(call.index or 0 for call in choice.calls)
        if indexes != list(range(len(indexes))):
            yield Finding(f"{choice.calls[0].at}/index", "indexes that run from 0", preview(indexes))


def _has_blank_id_or_name(entry: Json) -> bool:
    return "" in (entry.get("id"), as_dict(entry.get("function")).get("name"))


@rule("tools.name-once", when=_calls, after=INCOMPLETE)
def name_is_sent_once(seen: Chunks) -> Findings:
    for call in _calls(seen):
        if len(call.names) > 1 and len(set(call.names)) == 1:
            yield Finding(call.name_at, "the name in one delta", f"{len(call.names)} times")


@rule("tools.opening-delta", when=_calls, after=[*INCOMPLETE, "tools.name-once"])
def opening_delta(seen: Chunks) -> Findings:
    for call in _calls(seen):
        opening, *later = call.entries
        blanks = [entry for entry in later if _has_blank_id_or_name(entry)]
        if not (opening.get("type") and opening.get("id")):
            yield Finding(call.at, "id and type in the call's first delta", preview(opening))
        elif blanks:
            yield Finding(call.at, "id and name left out of later deltas", preview(blanks[0]))


@rule(
    "tools.finish",
    when=lambda seen: seen.options.tools or seen.reply.calls,
    after=[*UNASSEMBLED, Group.FINISH, "tools.choice", "tools.cut-reports-cap"],
)
def finish_matches_calls(seen: Completion) -> Findings:
    request = seen.options.native
    is_left_to_the_model = request and request.get("tool_choice") in (None, "auto")
    for choice in seen.choices:
        if choice.calls and choice.native_finish == "stop" and is_left_to_the_model:
            yield Finding(choice.finish_at, '"tool_calls" after a call', '"stop"')
        elif choice.native_finish == "tool_calls" and not choice.calls:
            yield Finding(choice.finish_at, "a call with this finish", "no call")
