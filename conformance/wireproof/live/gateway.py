"""One model at one gateway, as scenarios see it."""

import asyncio
import copy
import itertools
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec

from wireproof.chat import as_dict
from wireproof.errors import IncompleteError
from wireproof.exchange import Intent, Json, Request
from wireproof.live.delivery import Delivery, Judged
from wireproof.live.health import Health, Kind
from wireproof.live.pacing import advised_wait
from wireproof.live.session import USUAL, Manner, Session
from wireproof.redaction.credentials import KEY_HEADERS
from wireproof.reply import DENIED, Reply

T = TypeVar("T")
MODES: tuple[Json, Json] = ({}, {"stream": True})
ONE_WORD = "Reply with the single word: OK"


@dataclass
class Facts:
    """What the preflight learned about a model, and the run since."""

    features: set[str] = field(default_factory=set)
    defaults: Json = field(default_factory=dict)  # fields that every request carries
    least_cap: int = 1  # the smallest max_tokens that the document allows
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

    def __init__(self, session: Session, model: str, facts: Facts | None = None) -> None:
        self.session, self.model, self.facts = session, model, facts or Facts()
        self.contract = session.contract
        self.case = "preflight"

    def __repr__(self) -> str:
        return f"<Gateway {self.model} at {self.session.target.name}>"

    def for_case(self, case: str) -> "Gateway":
        gateway = copy.copy(self)
        gateway.case = case
        return gateway

    def ask(self, prompt: str | list[Json] = ONE_WORD, *, max_tokens: int = 4, **fields: Any) -> Json:
        """A chat request with a small cap, from a prompt or a list of messages."""
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        cap = max(max_tokens, self.facts.least_cap) if max_tokens > 0 else max_tokens
        return {"model": self.model, "messages": messages, "max_tokens": cap} | self.facts.defaults | fields

    def bare(self, model: str, prompt: str = ONE_WORD, *, max_tokens: int = 1) -> Json:
        """A request for any model, without the reasoning effort that was learned for this one."""
        request = self.ask(prompt, max_tokens=max_tokens, model=model)
        request.pop("reasoning_effort", None)
        return request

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
        path: str = "/chat/completions",
        authorization: str | None = None,
        manner: Manner = USUAL,
        **why: Any,
    ) -> Judged:
        """As `send`, with what the rules made of it. `why` holds the intent's other fields."""
        headers = self.session.target.request_headers()
        if authorization is not None:
            headers = {name: value for name, value in headers.items() if name not in KEY_HEADERS}
            headers |= {"authorization": authorization} if authorization else {}
        if body is not None:
            headers["content-type"] = "application/json"
        data = msgspec.json.encode(body) if isinstance(body, dict) else body
        request = Request("GET" if body is None else "POST", self.session.target.url(path), headers, data)
        intent = Intent(why.pop("kind", "valid"), cause, self.case, self.model, **why)
        kind = Kind(path, intent.kind, as_dict(body).get("stream") is True, "tools" in as_dict(body))
        control = self.for_case("control").control
        return await Delivery(self.session, self.facts.health, request, intent, manner, kind, control).run()

    async def control(self, *, first: bool = False) -> Reply:
        """The plainest request, until it works. If it never does, the fault is no one request's, and the run ends."""
        backoff, patience = 0.25, self.session.patience
        for attempt in itertools.count(1):
            reply = await self.send(self.ask(), "control", manner=Manner(retry=False, slot=False), attempt=attempt)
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
