"""One exchange through every rule that needs no other. Any process can do it, in any order."""

import re
from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from wireproof import protocols
from wireproof.clients.observations import observe
from wireproof.contract import Contracts
from wireproof.contract.document import Operation
from wireproof.contract.schema import Schema
from wireproof.protocols.base import WireProtocol, path_of
from wireproof.redaction import Redactor, leaks_of_own_key
from wireproof.redaction.credentials import exported_keys, sent_credentials
from wireproof.reply import Reply
from wireproof.rules import Outcomes, Rulebook
from wireproof.rules.history import Trace, trace_of
from wireproof.rules.registry import Finding
from wireproof.rules.rulebook import Masked
from wireproof.rules.views import Traffic
from wireproof.wire.exchange import Exchange, Request

CLIENT = "client"  # findings about a recorded request are filed under this, apart from every rule
LONGEST_ENDPOINT = 120
_OPAQUE_SEGMENT = re.compile(r"(?<=/)(?:[^/]{20,}|(?=[^/]*\d)[^/]{10,})")
Examined = tuple[Reply, Outcomes] | None  # None if the exchange is not ours to judge
Passes = Counter[tuple[str, str, tuple[str, ...]]]  # exchanges by protocol, by model and by the rules that they passed


class Note(Struct, gc=False, array_like=True):
    """What the judge needs of an examined exchange. It is small, since it may cross between processes."""

    trace: Trace
    protocol: str
    model: str  # of our own requests only
    asked_model: str
    case: str
    cause: str
    undecided: dict[str, str]
    crashed: dict[str, str]
    streamed: bool
    whole: bool  # or ours: the judge knows which of those are still owed an answer
    findings: dict[str, list[Finding]]
    masked: dict[str, Masked]
    asked_stream: bool
    size: int  # of the request's body, or else of the response's
    generates: bool  # it is for the protocol's main operation, as opposed to the model list and the like
    observed: tuple[str, ...]  # what matters to clients and breaks no rule


class Omission(Struct, frozen=True, array_like=True):
    """An exchange that was passed over."""

    file: str
    what: str  # its endpoint
    protocol: str  # set if it asked one of our protocols for an answer, and so should have been judged


class Examiner:
    """Judges exchanges as they came. Its redactor learns every credential that they carry."""

    def __init__(self, contracts: Contracts) -> None:
        self.contracts = contracts
        self.rulebooks = {name: Rulebook(contract) for name, contract in contracts.by_protocol.items()}
        self.redactor = Redactor()

    def examine(self, exchange: Exchange) -> Examined:
        return self.examine_all([exchange])[0]

    def examine_redacted(self, exchange: Exchange) -> Examined:
        """As `examine`, with findings that are fit to show at once."""
        examined = self.examine(exchange)
        if examined and examined[1].failed:
            self.redactor.learn(exported_keys())
            examined[1].failed = self.redacted_findings(exchange, examined[1].failed)
        return examined

    def redacted_findings(self, exchange: Exchange, failed: dict[str, list[Finding]]) -> dict[str, list[Finding]]:
        """The same findings without secrets. They quote the exchange, so they are made again from its redacted form."""
        again = self.examine(self.redactor.scrub(exchange))
        remade = again[1].failed if again else {}
        text = self.redactor.text
        return {
            rule: [
                replace(found, at=text(found.at), expected=text(found.expected), actual=text(found.actual))
                for found in remade.get(rule, findings)
            ]
            for rule, findings in failed.items()
        }

    def examine_all(self, exchanges: list[Exchange]) -> list[Examined]:
        self.redactor.learn(sent_credentials(exchanges))
        return self.apply_rules(exchanges)

    def apply_rules(self, exchanges: list[Exchange]) -> list[Examined]:
        """Each stage runs over all the exchanges before the next begins, which suits the processor's caches."""
        read = [self._read(exchange) for exchange in exchanges]
        viewed = [found and self._view(*found) for found in read]
        for name, rulebook in self.rulebooks.items():
            rulebook.apply_to_all(
                [(views, outcomes) for reply, views, outcomes in filter(None, viewed) if reply.protocol.name == name]
            )
        return [found and (found[0], found[2]) for found in viewed]

    def _read(self, exchange: Exchange) -> tuple[Reply, Operation | None] | None:
        """The parsed exchange and the operation that it is for, or None if it is not ours to judge."""
        request, is_recorded = exchange.request, exchange.intent is None
        if is_recorded and not exchange.response:
            return None
        protocol = protocols.identify(exchange)
        contract = self.contracts[protocol.name] if protocol else self.contracts.own
        operation = contract.route(request.method, request.url) if request else None
        if request and is_recorded:
            is_other_api = operation and not protocol and operation.name in contract.protocol_operations
            if is_other_api or not operation:
                return None
        reply = Reply(exchange, contract.protocol)
        if not request:
            operation = contract.operations.get(contract.protocol.operation_shown(reply.json))
        if not is_recorded:
            return None if self._is_users_slip(reply) else (reply, operation)
        if leaks := leaks_of_own_key(reply):
            reply.exchange = replace(exchange, leaks=leaks)
        return reply, operation

    def _view(self, reply: Reply, operation: Operation | None) -> tuple[Reply, list[object], Outcomes]:
        request, outcomes, protocol = reply.exchange.request, Outcomes(), reply.protocol.name
        try:
            schema = operation.request if operation and not reply.intent and request and request.body else None
            if schema and not schema.accepts(reply.sent) and not _is_for_a_cloud(reply):
                outcomes.failed[CLIENT] = _client_faults(reply, schema)
            traffic = Traffic.of(reply, self.contracts[protocol], operation)
            return reply, self.rulebooks[protocol].views_of(traffic), outcomes
        except Exception as error:  # our bug, or a broken part of a vendor's document
            outcomes.crashed["reading the exchange"] = type(error).__name__
            return reply, [], outcomes

    def _is_users_slip(self, reply: Reply) -> bool:
        """Whether a first request was turned away for a wrong URL, key or model, which is not the gateway's fault."""
        intent, status = reply.intent, reply.status or 0
        if not (intent and intent.case == "preflight" and intent.cause in ("control", "first catalog")):
            return False
        is_turned_away = status not in (200, 429) or reply.is_web_page
        is_quota_spent = reply.code in self.contracts[reply.protocol.name].profile.exhausted
        return status < 500 and is_turned_away and not is_quota_spent

    def note(self, reply: Reply, outcomes: Outcomes) -> Note:
        intent, request = reply.intent, reply.exchange.request
        asked = intent.model if intent else reply.model[:100]
        return Note(
            trace_of(reply, self.contracts[reply.protocol.name]),
            reply.protocol.name,
            intent.model if intent else "",
            asked,
            intent.case if intent else "",
            intent.cause if intent else "",
            outcomes.undecided,
            outcomes.crashed,
            reply.stream is not None,
            reply.whole or intent is not None,
            outcomes.failed,
            outcomes.masked,
            type(reply.sent) is dict and reply.sent.get("stream") is True,
            len(request.body if request and request.body else reply.body),
            _asks_for_answer(request, reply.protocol) if request else reply.answer is not None,
            observe(reply),
        )

    def omission(self, exchange: Exchange) -> Omission:
        """Describe an exchange that `examine` passed over."""
        request, protocol = exchange.request, protocols.identify(exchange)
        what = f"{request.method} {endpoint_of(request.url)}"[:LONGEST_ENDPOINT] if request else "no request"
        if not exchange.response:
            what += " (no response recorded)"
        generates = protocol and request and not exchange.intent and _asks_for_answer(request, protocol)
        return Omission(file_of(exchange.source), what, protocol.name if protocol and generates else "")


def _asks_for_answer(request: Request, protocol: WireProtocol) -> bool:
    return request.method.upper() == "POST" and path_of(request.url).endswith((protocol.path, *protocol.other_paths))


def _is_for_a_cloud(reply: Reply) -> bool:
    """Whether a request went to a cloud's own path for the protocol. Such requests have another form."""
    request = reply.exchange.request
    return request is not None and path_of(request.url).endswith(reply.protocol.other_paths)


def file_of(source: str) -> str:
    """The file in a source such as `log.jsonl:3` or `cassette.yaml#2`."""
    return source.rstrip("0123456789")[:-1]


def endpoint_of(url: str) -> str:
    """A URL's path, with `{id}` for each part that may be an id or a credential."""
    return _OPAQUE_SEGMENT.sub("{id}", path_of(url)) or "/"


def _client_faults(reply: Reply, schema: Schema) -> list[Finding]:
    if reply.sent_malformed:
        return [Finding("request body", "JSON", reply.sent_malformed)]
    found = schema.violations(reply.sent)[0]
    return [Finding(f"request {found.pointer}", found.expected, found.actual)]
