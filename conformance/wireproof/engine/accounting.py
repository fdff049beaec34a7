"""What our own requests cost, which of them are still owed an answer, and what a relay kept of them."""

from typing import NamedTuple

from wireproof.contract import Contract
from wireproof.live.retry import is_unanswered
from wireproof.reply import Reply
from wireproof.report.result import Spend
from wireproof.rules import Outcomes
from wireproof.rules.relay.survival import Survival, survivals


class OwnRequest(NamedTuple):
    """Every attempt at one request has the same."""

    protocol: str
    model: str
    case: str
    cause: str
    body: bytes


class Accounting:
    def __init__(self) -> None:
        self.spend = Spend()
        self.unanswered: dict[OwnRequest, str] = {}  # how its last attempt failed
        self.survivals: set[tuple[str, Survival]] = set()  # of scripted requests, each with its model

    def add(self, reply: Reply, outcomes: Outcomes, contract: Contract) -> None:
        intent, request = reply.intent, reply.exchange.request
        if not (intent and request):
            return
        self.spend.requests += 1
        if reply.status == 200 and reply.answer:
            self.spend.completions += 1
            self.spend.prompt_tokens += reply.input_tokens
            self.spend.output_tokens += reply.output_tokens or _frames_with_output(reply)
            self.spend.spent_on_reasoning += _spent_cap_on_reasoning(reply, contract)
        if intent.kind == "scripted":
            self.survivals.update((intent.model, each) for each in survivals(reply, contract))
        own = OwnRequest(reply.protocol.name, intent.model, intent.case, intent.cause, request.body or b"")
        if is_unanswered(reply, outcomes):
            self.unanswered[own] = reply.failure
        else:
            self.unanswered.pop(own, None)


def _frames_with_output(reply: Reply) -> int:
    """An estimate of the output tokens of a stream that has no usage."""
    frames = reply.stream.events if reply.stream else []
    return sum(bool(reply.protocol.read_frame(frame).output) for frame in frames)


def _spent_cap_on_reasoning(reply: Reply, contract: Contract) -> bool:
    if not (reply.answer and reply.choices) or reply.choices[0].finish != "cap":
        return False
    if reply.text or reply.options.tools or reply.options.effort == "none":
        return False
    return bool(reply.answer.shows_reasoning) or "reasoning" in contract.profile.features
