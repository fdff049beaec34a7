"""One exchange through every rule that needs no other. It keeps no state, so any process can do it."""

import re
from collections import Counter

from msgspec import Struct

from wireproof.chat import as_dict
from wireproof.contract import Contract
from wireproof.contract.document import CHAT, EMBEDDINGS, MODELS, Operation
from wireproof.contract.schema import Schema
from wireproof.exchange import Exchange
from wireproof.redaction import Redactor
from wireproof.redaction.credentials import accepted_key
from wireproof.redaction.masking import reveals
from wireproof.reply import Reply
from wireproof.rules import Outcomes, Rulebook
from wireproof.rules.history import Trace, trace_of
from wireproof.rules.registry import Finding
from wireproof.rules.views import Traffic, views_of

CLIENT = "client"  # findings about a recorded request are filed under this, apart from every rule
Examined = tuple[Reply, Outcomes] | None  # None if the exchange is not ours to judge
Passes = Counter[tuple[str, tuple[str, ...]]]  # exchanges by model and by the rules that they passed
_OTHER_API = re.compile(r"api\.anthropic\.com|googleapis(?!.*/openai)")
_VERSIONED = re.compile(r"/v\d+[a-z\d]*/")


class Note(Struct, gc=False, array_like=True):
    """What the judge needs of an examined exchange. It is small, since it may cross between processes."""

    trace: Trace
    model: str  # of our own requests only
    asked_model: str
    case: str
    cause: str
    failed: list[str]
    undecided: dict[str, str]
    crashed: dict[str, str]
    streamed: bool
    whole: bool  # or ours: the judge knows which of those are still owed an answer


class Examiner:
    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        self.rulebook = Rulebook(contract)
        self.redactor = Redactor()

    def examine(self, exchange: Exchange) -> Examined:
        return self.examine_all([exchange])[0]

    def examine_all(self, exchanges: list[Exchange]) -> list[Examined]:
        """Each stage runs over all the exchanges before the next begins, which suits the processor's caches."""
        read = [self._read(exchange) for exchange in exchanges]
        viewed = [found and self._view(*found) for found in read]
        return [found and (found[0], self.rulebook.apply(found[1], found[2])) for found in viewed]

    def _read(self, exchange: Exchange) -> tuple[Reply, Operation | None] | None:
        request, intent = exchange.request, exchange.intent
        operation = self.contract.route(request.method, request.url) if request else None
        if not intent and (not exchange.response or (request and not operation)):
            return None
        reply = Reply(exchange)
        operation = operation if request else self.contract.operations.get(operation_shown(reply))
        if self._is_foreign(reply, operation):
            return None
        if not intent and (key := accepted_key(exchange)) and reveals(reply, key):
            reply = Reply(self.redactor.scrub(exchange))
        return reply, operation

    def _view(self, reply: Reply, operation: Operation | None) -> tuple[Reply, list[Traffic], Outcomes]:
        request, outcomes = reply.exchange.request, Outcomes()
        try:
            schema = operation.request if operation and not reply.intent and request and request.body else None
            if schema and not schema.accepts(reply.sent):
                outcomes.failed[CLIENT] = _client_faults(reply, schema)
            return reply, [*views_of(reply, self.contract, operation)], outcomes
        except Exception as error:  # our bug, or a broken part of a vendor's document
            outcomes.crashed["reading the exchange"] = type(error).__name__
            return reply, [], outcomes

    def _is_foreign(self, reply: Reply, operation: Operation | None) -> bool:
        intent, request = reply.intent, reply.exchange.request
        if intent:  # a wrong URL, key or model is the user's slip, not the gateway's fault
            at_the_door = intent.case == "preflight" and intent.cause in ("control", "first catalog")
            status = reply.status or 0
            turned_away = status not in (200, 429) or reply.is_web_page
            return at_the_door and status < 500 and turned_away and reply.code not in self.contract.profile.exhausted
        if not (request and operation and operation.name in (MODELS, EMBEDDINGS)):
            return False
        # Other APIs, and web pages, have these paths too.
        is_other_api = "anthropic-version" in (request.headers or {}) or _OTHER_API.search(request.url)
        has_our_fields = "input" in reply.ask.fields or as_dict(reply.json).keys() & {"data", "error"}
        return bool(is_other_api or not (has_our_fields or _VERSIONED.search(request.url)))

    def note(self, reply: Reply, outcomes: Outcomes) -> Note:
        intent = reply.intent
        asked = intent.model if intent else reply.model[:100]
        return Note(
            trace_of(reply, self.contract),
            intent.model if intent else "",
            asked,
            intent.case if intent else "",
            intent.cause if intent else "",
            [*outcomes.failed],
            outcomes.undecided,
            outcomes.crashed,
            reply.stream is not None,
            reply.whole or intent is not None,
        )


def operation_shown(reply: Reply) -> str:
    """A recording without its request is taken for chat, unless it is plainly one of the two lists."""
    body = as_dict(reply.json)
    if body.get("object") != "list" or "choices" in body:
        return CHAT
    return EMBEDDINGS if b'"embedding"' in reply.body else MODELS


def _client_faults(reply: Reply, schema: Schema) -> list[Finding]:
    if reply.sent_malformed:
        return [Finding("request body", "JSON", reply.sent_malformed)]
    found = schema.violations(reply.sent)[0]
    return [Finding(f"request {found.pointer}", found.expected, found.actual)]
