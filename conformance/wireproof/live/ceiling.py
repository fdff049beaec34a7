"""Keeping each request within the output tokens that are reserved for it."""

from typing import Any

from wireproof.contract import Contract
from wireproof.conversation import NO_CAP, Prompt
from wireproof.live.facts import Facts
from wireproof.live.session import Allowance
from wireproof.protocols.base import WireProtocol
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_int

UNCAPPED = 64  # tokens reserved for a request that a stop or a hang-up bounds, and not its cap
CAP_SLACK = 4  # tokens reserved beyond a cap under a token budget, since some servers miss a cap by a few
COMMON_LETTER = "e"  # as a stop sequence, any sentence soon meets it
NO_BOUND = "nothing would keep a request without a cap within --max-output-tokens"


def fields_for(protocol: WireProtocol, **options: Any) -> Json:
    """The request fields that these neutral options become."""
    plain = protocol.write_request(Prompt(messages=[]))
    written = protocol.write_request(Prompt(messages=[], **options))
    return {name: value for name, value in written.items() if plain.get(name) != value}


def bound(body: Json, contract: Contract, facts: Facts, *, is_strict: bool) -> tuple[Json, Allowance] | None:
    """The request in a form whose cost is bounded, with that bound. None if it has no such form.

    `is_strict` is for a run with a token budget, which trusts no stop sequence and watches every stream.
    """
    protocol = contract.protocol
    options = protocol.read_options(body)
    choices = options.choices or 1
    cap = as_int(body.get(facts.cap_alias or protocol.cap_field))
    if cap is not None and 0 < cap < NO_CAP:
        if is_strict:
            tokens = (cap + CAP_SLACK) * choices
            return body, Allowance(tokens, hang_up_after=tokens)
        return body, Allowance(cap * choices)
    if not body.get(protocol.history_field):  # there is nothing to answer, and it may be the request's whole point
        return body, Allowance(UNCAPPED * choices, hang_up_after=0)

    will_reason = facts.always_reasons or (facts.reasons and options.effort != "none")
    if is_strict and will_reason and not facts.shows_reasoning:  # it would spend before we saw any output
        return None
    if is_strict or will_reason:
        hang_up_after = UNCAPPED // 2 if options.cap_alias else 0  # the cap's other name may well be obeyed
        return body | fields_for(protocol, stream=True), Allowance(UNCAPPED * choices, hang_up_after)
    return _stop_fields(contract, facts) | body, Allowance(UNCAPPED * choices, hang_up_after=UNCAPPED * choices)


def _stop_fields(contract: Contract, facts: Facts) -> Json:
    """The fields that stop an answer early, if the contract and the model take them."""
    fields = fields_for(contract.protocol, stops=(COMMON_LETTER,)) if contract.protocol.has_stops else {}
    is_unusable = any(name in facts.refused or f"/{name}" in contract.profile.hold_back for name in fields)
    return {} if is_unusable else fields
