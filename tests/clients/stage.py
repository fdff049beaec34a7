"""The reference gateway with one fault at a time, at one address, and what wireproof sees of each fault."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from wireproof.clients.measurements import Sign
from wireproof.clients.oddities import oddities
from wireproof.contract import load_contracts
from wireproof.engine.examine import Examiner
from wireproof.engine.identity import kind_of, place_of
from wireproof.reference.gateway import Reference
from wireproof.reference.turn import ErrorReply
from wireproof.reply import Reply
from wireproof.serving import play
from wireproof.wire.compression import unpack
from wireproof.wire.exchange import Exchange, Response

ENDLESS_PAUSE = 30  # seconds; a shorter pause is a slow gateway, and is cut to save time
SHORT_PAUSE = 0.02
MOST_REQUESTS = 10  # in one task; a client that sends more is in a loop
contracts_of = cache(load_contracts)


def _state(turn):
    parts = (turn.request, turn.fields, turn.refusal, turn.prompt, turn.thoughts, turn.answer, turn.receipt)
    return repr((parts, turn.status, turn.headers, turn.body, turn.chunks, turn.wire))


@dataclass
class Served:
    exchange: Exchange
    is_changed: bool  # by the fault


class Gateway:
    """The reference gateway, noting what it sends and whether its fault did anything."""

    def __init__(self, profile, fault=None):
        self.served = []
        self._is_changed = False
        self._reference = Reference(contracts_of(profile), [self._watched(fault)] if fault else [])

    def _watched(self, fault):
        def watch(change):
            def watched(turn):
                before = _state(turn)
                with suppress(LookupError):  # a fault may expect a longer answer than this request gets
                    change(turn)
                self._is_changed |= _state(turn) != before

            return watched

        return replace(fault, apply=watch(fault.apply), also={stage: watch(each) for stage, each in fault.also.items()})

    def respond(self, request):
        self._is_changed = False
        turn = self._reference.admit(request)
        if len(self.served) >= MOST_REQUESTS:
            turn.refusal = ErrorReply(400, "too_many_steps", "The client is in a loop.")
        outgoing = self._reference.respond(turn)
        pauses = [part for part in turn.wire if isinstance(part, int | float)]
        body = b"".join(part for part in turn.wire if isinstance(part, bytes))
        response = Response(turn.status, turn.headers, unpack(body))
        ending = "lingered" if max(pauses, default=0) >= ENDLESS_PAUSE else "complete"
        if any(isinstance(part, type) for part in turn.wire):
            ending = "cut"
        self.served.append(Served(Exchange(request, response, ending), self._is_changed))
        outgoing.body = play(map(_hurried, turn.wire))
        return outgoing


def _hurried(part):
    return min(part, SHORT_PAUSE) if isinstance(part, int | float) and part < ENDLESS_PAUSE else part


class Stage:
    """A handler whose gateway can be replaced."""

    def __init__(self):
        self.gateway = None

    async def __call__(self, request):
        return self.gateway.respond(request)


def rehearse(profile, fault, requests):
    """What a fault makes of requests that a client sent to the clean gateway, with no client."""
    gateway = Gateway(profile, fault)
    for request in requests:
        gateway.respond(request)
    return gateway.served


def has_failed(served):
    """Whether the gateway itself said that it could not answer."""
    replies = [Reply(each.exchange) for each in served]
    return any(reply.failure or reply.refused for reply in replies)


@cache
def _examiner(profile):
    return Examiner(contracts_of(profile))


def signs_in(served, profile):
    """The findings and the oddities that a replay of these exchanges gives."""
    signs = set()
    for examined in filter(None, _examiner(profile).examine_all([each.exchange for each in served])):
        reply, outcomes = examined
        signs |= {Sign("", oddity) for oddity in oddities(reply)}
        for rule, findings in outcomes.failed.items():
            signs |= {Sign(rule, place_of(finding.at), kind_of(finding)) for finding in findings}
    return signs
