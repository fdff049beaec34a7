"""One model at one gateway, as scenarios see it: ask, send, and retry what may pass."""

import asyncio
import copy
from collections import Counter
from collections.abc import Awaitable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from wireproof.chat import as_dict, as_text
from wireproof.errors import IncompleteError
from wireproof.exchange import Intent, Json, Request
from wireproof.live.pacing import advised_wait
from wireproof.live.session import USUAL, Manner, Session
from wireproof.redaction import KEY_HEADERS
from wireproof.reply import Reply
from wireproof.rules import Outcomes

T = TypeVar("T")
ONE_WORD = "Reply with the single word: OK"
QUICK_ATTEMPTS = 3  # before a failing request is tried alone, beside the control
MOST_HANGS, MOST_TIMEOUTS = 3, 12  # in a row for one kind of request, and in all


@dataclass
class Facts:
    """What the preflight learned about a model, and the run since."""

    features: set[str] = field(default_factory=set)
    defaults: Json = field(default_factory=dict)  # fields that every request carries
    entry: Json = field(default_factory=dict)  # its entry in the model list
    embedding_model: str = ""
    toolless_model: str = ""
    catalog_served: bool = False
    pool: list[Json] = field(default_factory=list)  # its drawn requests
    fastest: float = float("inf")  # seconds that the quickest completion took
    hangs: Counter[tuple[object, ...]] = field(default_factory=Counter)
    confirmed: Counter[tuple[object, ...]] = field(default_factory=Counter)


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like gather, but what is in flight is paid for, so it ends and is recorded before an error is raised."""
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results  # type: ignore[return-value]


def said(reply: Reply) -> str:
    """A reply in a few words, for a message that ends the run."""
    if not reply.status:
        return reply.failure
    message = as_text(reply.error.get("message")) or (reply.failure if not reply.refused else "")
    message = message or reply.body[:120].decode(errors="replace")
    return " ".join(f"{reply.status} {reply.code} {message[:200]}".split())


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
        return {"model": self.model, "messages": messages, "max_tokens": max_tokens} | self.facts.defaults | fields

    async def send(self, body: Json | bytes | None, cause: str = "chat", **how: Any) -> Reply:
        """Send a request, and retry it while the gateway fails in a way that may pass."""
        return (await self.judged(body, cause, **how))[0]

    async def both(self, body: Json, cause: str = "chat", **how: Any) -> tuple[Reply, Reply]:
        """Send a request plain and streamed, since many faults show in one mode only."""
        plain, streamed = await together(self.send(form, cause, **how) for form in (body, body | {"stream": True}))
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
    ) -> tuple[Reply, Outcomes]:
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
        kind = (path, intent.kind, as_dict(body).get("stream") is True, "tools" in as_dict(body))
        return await _Delivery(self, request, intent, manner, kind).run()

    async def control(self, *, first: bool = False) -> Reply:
        """The plainest request, until it works. If it never does, the fault is no one request's, and the run ends."""
        wait, patience = 0.25, self.patience
        for attempt in range(1, 100):
            reply = await self.send(self.ask(), "control", manner=Manner(retry=False, slot=False), attempt=attempt)
            if not reply.failure and (first or reply.ok):
                return reply
            hopeless = reply.status in (401, 402, 403) or not (reply.status or "Connect" not in reply.failure)
            slow = reply.exchange.ending == "timeout"
            pause = advised_wait(reply) or wait
            most = 1 if hopeless and first else 2 if slow or hopeless else 99 if reply.status == 429 else 6
            if attempt >= most or pause > patience:
                break
            await self.session.budget.sleep(pause)
            wait, patience = min(2 * wait, 16), patience - pause
        if not first:
            self.session.budget.stop(IncompleteError(f"the control request stopped working: {said(reply)}"))
        return reply

    @property
    def patience(self) -> float:
        """The seconds that one request may spend waiting to be retried."""
        return min(80, 10 * self.session.settings.timeout)


@dataclass
class _Delivery:
    """The attempts at one request."""

    gateway: Gateway
    request: Request
    intent: Intent
    manner: Manner
    kind: tuple[object, ...]

    async def run(self) -> tuple[Reply, Outcomes]:
        session, facts = self.gateway.session, self.gateway.facts
        patience, failures, backoff = self.gateway.patience, 0, 0.1
        while True:
            known_broken = failures > 0 and facts.confirmed[self.kind] >= 2
            reply, outcomes = await self._attempt(self.manner.slot, confirming=known_broken)
            if not (reply.failure and self.manner.retry) or (known_broken and reply.status != 429):
                return reply, outcomes
            if reply.exchange.ending == "timeout":
                session.slots.narrow()
                if (failures := failures + 1) >= 2:
                    return reply, outcomes
                continue
            if reply.status in (429, 503, 529):
                session.slots.narrow()
                backoff = max(backoff, 1 if reply.status == 429 else 0.5)
            wait = advised_wait(reply) or backoff
            if wait > patience:
                session.budget.stop(IncompleteError(f"the gateway would keep us waiting too long: {said(reply)}"))
            if reply.status == 429:
                session.pacer(self.intent.model).pause(wait)
            elif (failures := failures + 1) >= QUICK_ATTEMPTS and (verdict := await self._confirm(wait)):
                return verdict
            await session.budget.sleep(wait)
            patience, backoff = patience - wait, min(2 * backoff, 16)

    async def _confirm(self, wait: float) -> tuple[Reply, Outcomes] | None:
        """With nothing else in flight: the control, then this request twice. None if a 429 got in the way."""
        session, confirmed = self.gateway.session, self.gateway.facts.confirmed
        await session.budget.sleep(wait)
        async with session.slots.take("alone"):
            if confirmed[self.kind] < 2:
                await self.gateway.for_case("control").control()
                reply, outcomes = await self._attempt(slot=False)
                if not reply.failure:
                    return reply, outcomes
            reply, outcomes = await self._attempt(slot=False, confirming=True)
            confirmed[self.kind] += bool(reply.failure and reply.status != 429)
        return None if reply.status == 429 else (reply, outcomes)

    async def _attempt(self, slot: bool, confirming: bool = False) -> tuple[Reply, Outcomes]:
        session, facts = self.gateway.session, self.gateway.facts
        async with (
            session.slots.take("refusal" if self.intent.kind == "invalid" else "completion") if slot else nullcontext()
        ):
            if facts.hangs[self.kind] >= MOST_HANGS:
                raise IncompleteError("some requests were not sent, since others of their kind never ended")
            intent = replace(self.intent, confirming=True) if confirming else self.intent
            reply, outcomes = await session.attempt(self.request, intent, self.manner)
        self.intent = replace(self.intent, attempt=self.intent.attempt + 1)
        endless = reply.exchange.ending in ("timeout", "oversize")
        facts.hangs[self.kind] = facts.hangs[self.kind] + 1 if endless else 0
        session.timeouts += endless and facts.hangs[self.kind] <= MOST_HANGS
        if session.timeouts >= MOST_TIMEOUTS:
            session.budget.stop(IncompleteError(f"{MOST_TIMEOUTS} requests never ended; is --timeout too short?"))
        if not reply.failure:
            session.slots.widen()
        if reply.ok and reply.choices and (timing := reply.exchange.timing):
            facts.fastest = min(facts.fastest, timing.ended)
        return reply, outcomes
