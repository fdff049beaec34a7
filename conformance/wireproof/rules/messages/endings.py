"""The reason for ending, and how it agrees with the calls and the stop sequences."""

from wireproof.rules.common.tools import UNASSEMBLED
from wireproof.rules.messages.views import WholeMessage
from wireproof.rules.registry import Finding, Findings, Group, Undecided, rule
from wireproof.rules.relay.scope import may_be_translated
from wireproof.wire.values import preview

_CHAT_REASONS = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use"}


def _has_reason(seen: WholeMessage) -> bool:
    return type(seen.choice.native_finish) is str


@rule("finish.not-chat", when=_has_reason, group=Group.FINISH)
def reason_is_not_chats(seen: WholeMessage) -> Findings:
    reason = seen.choice.native_finish
    if reason in _CHAT_REASONS:
        yield Finding(
            seen.choice.finish_at, f'a reason of this protocol, such as "{_CHAT_REASONS[reason]}"', f'"{reason}"'
        )


@rule(
    "finish.known",
    when=lambda seen: seen.answer.ending and type(seen.answer.ending.fields.get("stop_reason")) is str,
    after=["finish.not-chat", "finish.reached"],
    group=Group.FINISH,
)
def reason_is_known(seen: WholeMessage) -> Findings:
    assert seen.answer.ending
    reason, known = seen.answer.ending.fields["stop_reason"], seen.contract.profile.finish_reasons
    if reason not in known:
        yield Finding(seen.answer.ending.at("/stop_reason"), f"one of {', '.join(known)}", preview(reason))


@rule("finish.sequence-key", when=_has_reason, after=["limits.stop-named", Group.FRAMING])
def sequence_key_is_present(seen: WholeMessage) -> Findings:
    """A client lays a stream's ending over its start, so the key may be in either."""
    ending = seen.answer.ending
    if ending and "stop_sequence" not in ending.fields and "stop_sequence" not in seen.answer.native:
        yield Finding(ending.at("/stop_sequence"), "this field, null if no stop was met", "it is missing")


@rule(
    "tools.finish",
    when=lambda seen: seen.options.tools or seen.choice.calls or seen.choice.finish == "tool_call",
    after=[*UNASSEMBLED, Group.FINISH, Group.SCHEMA, "tools.choice"],
)
def reason_matches_calls(seen: WholeMessage) -> Findings:
    choice = seen.choice
    if choice.native_finish == "end_turn" and any(block.is_direct_call for block in seen.answer.blocks):
        yield Finding(choice.finish_at, '"tool_use" after a call', '"end_turn"')
    elif choice.native_finish == "tool_use" and not choice.calls:
        yield Finding(choice.finish_at, "a tool_use block with this reason", "no call")


def _speaks_of_stops(seen: WholeMessage) -> bool:
    choice = seen.choice
    return bool(seen.options.stops or choice.matched_stop or choice.native_finish == "stop_sequence")


@rule("limits.stop-named", when=_speaks_of_stops, after=[Group.FINISH, Group.SCHEMA])
def stop_is_named(seen: WholeMessage) -> Findings:
    choice, stops, ending = seen.choice, seen.options.stops, seen.answer.ending
    if not ending:
        yield Undecided("the message has no ending")
        return
    at, named = ending.at("/stop_sequence"), choice.matched_stop
    if choice.native_finish != "stop_sequence":
        if named:
            yield Finding(at, f"null, as the reason is {preview(choice.native_finish)}", preview(named))
    elif not named:
        yield Finding(at, "the stop sequence that was met", "none")
    elif seen.options.native and named not in stops:
        yield Finding(at, f"one of the requested sequences, {preview(stops)}", preview(named))


def _first_stop_met(seen: WholeMessage) -> str:
    """The requested stop that comes first in the same prompt's answer without stops, or "" if none comes."""
    unstopped = (seen.reply.intent and seen.reply.intent.context.unstopped) or ""
    return min((stop for stop in seen.options.stops if stop in unstopped), key=unstopped.find, default="")


@rule(
    "limits.stop-reported",
    when=lambda seen: _first_stop_met(seen) and not may_be_translated(seen.reply),  # Chat never names its stop
    after=[Group.FINISH, Group.SCHEMA, Group.FRAMING, "limits.stop", "limits.stop-named"],
)
def stop_is_reported(seen: WholeMessage) -> Findings:
    """An answer that ends just where the stop stood has met it. So has one that twice ends short of a common letter."""
    assert seen.reply.intent
    choice, context, stop = seen.choice, seen.reply.intent.context, _first_stop_met(seen)
    before = (context.unstopped or "").partition(stop)[0]
    ends_at_the_stop = choice.text.strip() == before.strip() and not choice.reasoning
    if choice.native_finish == "stop_sequence":
        if ends_at_the_stop and choice.matched_stop != stop and seen.answer.ending:
            yield Finding(seen.answer.ending.at("/stop_sequence"), preview(stop), preview(choice.matched_stop))
    elif choice.finish == "cap" and seen.reply.output_tokens >= (seen.options.cap or 0):
        yield Undecided("the cap came before the stop")
    elif ends_at_the_stop or (context.second and choice.finish == "finished"):
        yield Finding(choice.finish_at, f'"stop_sequence", as {preview(stop)} was met', preview(choice.native_finish))
    else:
        yield Undecided("the model answered differently the second time", wants_second_sample=len(stop) == 1)
