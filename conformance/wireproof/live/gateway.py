"""One model at one gateway, as scenarios see it."""

import asyncio
import copy
import itertools
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec

from wireproof.contract import Contract
from wireproof.conversation import Message, Prompt
from wireproof.errors import IncompleteError
from wireproof.live.delivery import Delivery, Judged
from wireproof.live.health import Health, Kind
from wireproof.live.pacing import advised_wait
from wireproof.live.session import USUAL, SendOptions, Session
from wireproof.redaction.credentials import KEY_HEADERS
from wireproof.reply import DENIED, Reply
from wireproof.wire.exchange import Headers, Intent, Json, Request
from wireproof.wire.values import as_dict

T = TypeVar("T")
MODES: tuple[Json, Json] = ({}, {"stream": True})
ONE_WORD = "Reply with the single word: OK"


@dataclass
class Facts:
    """What the preflight learned about a model, and the run since."""

    features: set[str] = field(default_factory=set)
    defaults: Json = field(default_factory=dict)  # fields that every request carries
    effort: str | None = None  # the reasoning effort that every request carries
    least_cap: int = 1  # the smallest cap that the document allows
    entry: Json = field(default_factory=dict)  # its entry in the model list
    embedding_model: str = ""
    toolless_model: str = ""
    catalog_served: bool = False
    always_reasons: bool = False
    pool: list[Json] = field(default_factory=list)  # its drawn requests
    health: Health = field(default_factory=Health)


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like gather, but what is in flight is paid for, so it ends and is recorded before an error is raised."""
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results  # type: ignore[return-value]


class Gateway:
    """Sends requests for one case. Each exchange is redacted, stored and judged on the way."""

    def __init__(self, session: Session, contract: Contract, model: str, facts: Facts | None = None) -> None:
        self.session, self.model, self.facts = session, model, facts or Facts()
        self.contract, self.protocol = contract, contract.protocol
        self.case = "preflight"

    def __repr__(self) -> str:
        return f"<Gateway {self.model} at {self.session.target.name}>"

    def for_case(self, case: str) -> "Gateway":
        gateway = copy.copy(self)
        gateway.case = case
        return gateway

    def write(self, messages: str | Sequence[Message] = ONE_WORD, *, cap: int = 4, **options: Any) -> Json:
        """A request in this gateway's protocol, with a small cap. `options` are the fields of `Options`."""
        turns = [Message.of("user", messages)] if isinstance(messages, str) else messages
        options = {"model": self.model, "effort": self.facts.effort} | options
        cap = max(cap, self.facts.least_cap) if cap > 0 else cap
        return self.facts.defaults | self.protocol.write_request(Prompt(messages=turns, cap=cap, **options))

    def ask(self, prompt: str | list[Json] = ONE_WORD, *, max_tokens: int = 4, **fields: Any) -> Json:
        """As `write`, with the messages and the other fields in the protocol's own form."""
        if isinstance(prompt, str):
            return self.write(prompt, cap=max_tokens) | fields
        return self.write(cap=max_tokens) | {self.protocol.history_field: prompt} | fields

    def bare(self, model: str, prompt: str = ONE_WORD, *, cap: int = 1) -> Json:
        """A request for any model, without the reasoning effort that was learned for this one."""
        return self.write(prompt, cap=cap, model=model, effort=None)

    async def send(self, body: Json | bytes | None, cause: str = "chat", **how: Any) -> Reply:
        """Send a request, and retry it while the gateway fails in a way that may pass."""
        return (await self.judged(body, cause, **how))[0]

    async def both(self, body: Json, cause: str = "chat", **how: Any) -> tuple[Reply, Reply]:
        """Send a request plain and streamed, since many faults show in one mode only."""
        plain, streamed = await together(self.send(body | mode, cause, **how) for mode in MODES)
        return plain, streamed

    async def judged(
        self,
        body: Json | bytes | None,
        cause: str,
        *,
        path: str = "",
        method: str = "",
        headers: Headers | None = None,
        authorization: str | None = None,
        options: SendOptions = USUAL,
        **why: Any,
    ) -> Judged:
        """As `send`, with what the rules made of it. `why` holds the intent's other fields."""
        path = path or self.protocol.path
        sent = self.session.target.request_headers(self.protocol)
        if authorization is not None:
            sent = {name: value for name, value in sent.items() if name not in KEY_HEADERS}
            sent |= self.protocol.auth_headers(authorization.removeprefix("Bearer ")) if authorization else {}
        if body is not None:
            sent["content-type"] = "application/json"
        data = msgspec.json.encode(body) if isinstance(body, dict) else body
        method = method or ("GET" if body is None else "POST")
        request = Request(method, self.session.target.url(path), sent | (headers or {}), data)
        intent = Intent(why.pop("kind", "valid"), cause, self.case, self.model, protocol=self.protocol.name, **why)
        kind = Kind(path, intent.kind, as_dict(body).get("stream") is True, "tools" in as_dict(body))
        control = self.for_case("control").control
        return await Delivery(self.session, self.facts.health, request, intent, options, kind, control).run()

    async def control(self, *, first: bool = False) -> Reply:
        """The plainest request, until it works. If it never does, the fault is no one request's, and the run ends."""
        backoff, patience = 0.25, self.session.patience
        for attempt in itertools.count(1):
            reply = await self.send(
                self.write(), "control", options=SendOptions(retry=False, slot=False), attempt=attempt
            )
            if not reply.failure and (first or reply.ok):
                return reply
            wait = advised_wait(reply) or backoff
            if attempt >= _worth_trying(reply, first) or wait > patience:
                break
            await self.session.budget.sleep(wait)
            backoff, patience = min(2 * backoff, 16), patience - wait
        if not first:
            self.session.budget.stop(IncompleteError(f"the control request stopped working: {reply.gist}"))
        return reply


def _worth_trying(reply: Reply, first: bool) -> int:
    """How many attempts a control that fails in this way deserves."""
    if reply.status in DENIED or (not reply.status and "Connect" in reply.failure):
        return 1 if first else 2
    return 2 if reply.exchange.ending == "timeout" else 20 if reply.status == 429 else 6
