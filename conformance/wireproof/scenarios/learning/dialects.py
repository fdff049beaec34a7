"""For each protocol, the parameters that a correct model may refuse, and how to fit a request to it."""

import hashlib
from collections.abc import Callable, Container
from dataclasses import dataclass, field

from wireproof.config import ModelFacts
from wireproof.errors import check_known
from wireproof.protocols import PROTOCOLS
from wireproof.scenarios.learning.refusals import EFFORTS
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, as_list, as_text

SHORT_ID_LENGTH = 9  # letters or digits; the strictest service takes nothing else

Rewrite = Callable[[Json, Container[str]], Json]  # takes a request, and the call ids that the gateway itself made


def _unchanged(body: Json, _own_ids: Container[str]) -> Json:
    return body


@dataclass(frozen=True)
class Dialect:
    """A parameter that is in none of these lists is never excused."""

    incidental: tuple[str, ...]  # a request still makes its point without them
    essential: tuple[str, ...]  # a hand-written request that has one is about it
    effort_fields: tuple[str, ...]
    untranslatable: tuple[str, ...] = ()  # essential, and excused only in front of the scripted upstream
    companions: dict[str, str] = field(default_factory=dict)  # by parameter: one that is invalid without it
    cap_alias: str = ""
    may_raise_cap: bool = True  # whether a model may insist on more than the protocol's least cap
    defaults: Json = field(default_factory=dict)  # sent with every request, unless the gateway refuses them
    shorten_call_ids: Rewrite = _unchanged
    close_turn: Rewrite = _unchanged


def _short_id(call_id: str, own_ids: Container[str]) -> str:
    is_short = len(call_id) == SHORT_ID_LENGTH and call_id.isascii() and call_id.isalnum()
    if is_short or call_id in own_ids:
        return call_id
    return hashlib.sha256(call_id.encode(errors="replace")).hexdigest()[:SHORT_ID_LENGTH]


def _with_short_id(holder: object, name: str, own_ids: Container[str]) -> object:
    if call_id := as_text(as_dict(holder).get(name)):
        return as_dict(holder) | {name: _short_id(call_id, own_ids)}
    return holder


def _shorten_chat_call_ids(body: Json, own_ids: Container[str]) -> Json:
    messages = []
    for message in as_list(body.get("messages")):
        if calls := as_list(as_dict(message).get("tool_calls")):
            messages.append(message | {"tool_calls": [_with_short_id(call, "id", own_ids) for call in calls]})
        else:
            messages.append(_with_short_id(message, "tool_call_id", own_ids))
    return body | {"messages": messages} if messages else body


def _close_chat_turn(body: Json, own_ids: Container[str]) -> Json:
    """Make a made-up call part of an earlier turn, where it needs no signature of the model's."""
    messages = as_list(body.get("messages"))
    for message in map(as_dict, reversed(messages)):
        if message.get("role") == "user":
            break
        if any(as_text(as_dict(call).get("id")) not in own_ids for call in as_list(message.get("tool_calls"))):
            ending = [{"role": "assistant", "content": "OK"}, {"role": "user", "content": "Go on."}]
            return body | {"messages": [*messages, *ending]}
    return body


DIALECTS = {
    "chat": Dialect(
        incidental=("temperature", "top_p", "presence_penalty", "frequency_penalty", "seed", "parallel_tool_calls"),
        essential=("stop", "logprobs", "top_logprobs", "logit_bias", "n"),
        effort_fields=("reasoning_effort",),
        companions={"logprobs": "top_logprobs"},
        cap_alias="max_completion_tokens",
        shorten_call_ids=_shorten_chat_call_ids,
        close_turn=_close_chat_turn,
    ),
    "responses": Dialect(
        incidental=("temperature", "top_p", "presence_penalty", "frequency_penalty", "parallel_tool_calls"),
        essential=("top_logprobs",),
        effort_fields=("reasoning",),
        may_raise_cap=False,
        defaults={"store": False},
    ),
    "messages": Dialect(
        incidental=("temperature", "top_p", "top_k"),
        essential=(),
        untranslatable=("stop_sequences",),
        effort_fields=("thinking", "output_config"),
        may_raise_cap=False,
    ),
}


def check_facts(facts: ModelFacts) -> None:
    """Refuse a mistyped name among the facts that the settings give."""
    dialects = DIALECTS.values()
    cap_fields = {each.cap_field for each in PROTOCOLS.values()} | {each.cap_alias for each in dialects}
    parameters = {name for each in dialects for name in each.incidental + each.essential}
    check_known("cap_field", filter(None, [facts.cap_field]), cap_fields - {""})
    check_known("parameter that a model may refuse", facts.refuses or (), parameters)
    check_known("effort", filter(None, [facts.effort, facts.tools_effort, *(facts.efforts or ())]), EFFORTS)
