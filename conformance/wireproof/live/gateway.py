"""One model at one gateway, as scenarios see it."""

import asyncio
import copy
from collections.abc import Awaitable, Iterable, Sequence
from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import replace

from wireproof.contract import Contract
from wireproof.conversation import Message, Prompt
from wireproof.live import ceiling
from wireproof.live.delivery import Action, Delivery
from wireproof.live.facts import Facts
from wireproof.live.health import RequestKind
from wireproof.live.retry import Stage
from wireproof.live.session import USUAL, Allowance, Judged, Outgoing, SendOptions, Session
from wireproof.protocols import DEFAULT
from wireproof.redaction.credentials import KEY_HEADERS
from wireproof.reply import Reply
from wireproof.rules import Outcomes
from wireproof.rules.common.answers import ORDINARY
from wireproof.rules.relay.scope import InRelayRun
from wireproof.wire.exchange import Exchange, Headers, Intent, Json, Request
from wireproof.wire.values import as_dict, as_text, parse_json

__all__ = ["MODES", "ONE_WORD", "Body", "Facts", "Gateway", "together"]

T = TypeVar("T")
Body = Json | bytes | None
MODES: tuple[Json, Json] = ({}, {"stream": True})
ONE_WORD = "Reply with the single word: OK"
SMALL_CAP = 4
MOST_ADAPTATIONS = 8  # times that one request is changed and sent again, each after a clean refusal
TIME_TO_NOTICE = 0.1  # seconds for the gateway to see that we hung up


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like gather, but an error is raised only once all the work has ended, since what is in flight is paid for."""
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return cast(list[T], results)


class Gateway:
    """Sends requests for one case. Each exchange is redacted, stored and judged on the way."""

    def __init__(self, session: Session, contract: Contract, model: str, facts: Facts | None = None) -> None:
        self.session = session
        self.contract = contract
        self.protocol = contract.protocol
        self.model = model
        self.facts = facts or Facts()
        self.case = "preflight"

    def __repr__(self) -> str:
        return f"<Gateway {self.model} at {self.session.target.name}>"

    def for_case(self, case: str) -> "Gateway":
        gateway = copy.copy(self)
        gateway.case = case
        return gateway

    def write(self, messages: str | Sequence[Message] = ONE_WORD, *, cap: int = SMALL_CAP, **options: Any) -> Json:
        """A request in this gateway's protocol, with a small cap. `options` are the fields of `Options`."""
        turns = [Message.of("user", messages)] if isinstance(messages, str) else messages
        options = {"model": self.model, "effort": self.facts.effort} | options
        if cap > 0:
            cap = max(cap, self.facts.least_cap)
        return self.facts.defaults | self.protocol.write_request(Prompt(messages=turns, cap=cap, **options))

    def ask(self, prompt: str | list[Json] = ONE_WORD, **fields: Any) -> Json:
        """As `write`, with the messages and other fields in the protocol's own form, and the cap as in the default."""
        cap = fields.pop(DEFAULT.cap_field, SMALL_CAP)
        if isinstance(prompt, str):
            return self.write(prompt, cap=cap) | fields
        return self.write(cap=cap) | {self.protocol.history_field: prompt} | fields

    def bare(self, model: str, prompt: str = ONE_WORD, *, cap: int = 1) -> Json:
        """A request for any model, without the reasoning effort that was learned for this one."""
        return self.write(prompt, cap=cap, model=model, effort=None)

    async def send(self, body: Body, cause: str = ORDINARY, **how: Any) -> Reply:
        """Send a request, and retry it while the gateway fails in a way that may pass."""
        reply, _ = await self.judged(body, cause, **how)
        return reply

    async def both(self, body: Json, cause: str = ORDINARY, **how: Any) -> tuple[Reply, Reply]:
        """Send a request plain and streamed, since many faults show in one mode only."""
        plain, streamed = await together(self.send(body | mode, cause, **how) for mode in MODES)
        return plain, streamed

    async def judged(
        self,
        body: Body,
        cause: str,
        *,
        path: str = "",
        method: str = "",
        headers: Headers | None = None,
        authorization: str | None = None,
        options: SendOptions = USUAL,
        stage: Stage | None = None,
        hang_up: Action | None = None,
        **why: Any,
    ) -> Judged:
        """As `send`, with what the rules made of it. `why` holds the intent's other fields.

        The request is first fitted to what the model takes, and bounded in cost. If it cannot be, it is not
        sent, and the reply has no status. `stage` is where its retries start, if `options` does not say enough.
        """
        path = path or self.protocol.path
        method = method or ("GET" if body is None else "POST")
        url = self.session.target.url(path, self._other_model(body))
        head = Request(method, url, self._headers(body, authorization) | (headers or {}))
        intent = Intent(why.pop("kind", "valid"), cause, self.case, self.model, protocol=self.protocol.name, **why)
        review = self.facts.learner.review if self.facts.learner else None
        draft = Outgoing(head, self._as_stored(intent), options, review=review)
        stage = stage or ("shared" if options.retry else "once")

        judged = Reply(Exchange(head, None, "abandoned", "it was not sent", draft.intent)), Outcomes()
        previous = None
        for _ in range(MOST_ADAPTATIONS):
            outgoing = self._prepare(draft, body, path)
            if outgoing is None or outgoing.request == previous:
                break
            previous = outgoing.request
            kind = RequestKind(path, intent.kind, as_dict(body).get("stream") is True, "tools" in as_dict(body))
            judged = await Delivery(self.session, self.facts.health, outgoing, kind, self._control, hang_up).run(stage)
            if judged[0].status != 400:
                break
        return judged

    async def control(self) -> Reply:
        """The plainest request, until it works. If it never does, the fault is no one request's, and the run ends."""
        return await self.send(self.write(), "control", options=SendOptions(slot=False), stage="control")

    async def ask_after(self, hang_up: Action, cause: str) -> Reply:
        """Hang up on a stream, and then send the plainest request. Both are repeated while that request fails."""

        async def hang_up_and_wait() -> None:
            await hang_up()
            await self.session.budget.sleep(TIME_TO_NOTICE)

        return await self.send(self.write(), cause, stage="after hang-up", hang_up=hang_up_and_wait)

    def can_afford(self, tokens: int) -> bool:
        """Whether the token budget has room for this much, for a case that is better skipped than cut short."""
        return tokens <= self.session.budget.tokens_left

    def _other_model(self, body: Body) -> str:
        asked = as_text(as_dict(body).get("model"))
        return "" if asked == self.model else asked

    def _as_stored(self, intent: Intent) -> Intent:
        """The intent with no secret in it, its models named as the model list has them, and the kind of run."""
        context, target = intent.context, self.session.target
        if context.unstopped:
            context = replace(context, unstopped=target.redactor.text(context.unstopped))
        if self.session.upstream_sides:
            context = context.with_details(InRelayRun())
        if target.deployment:  # the list has no deployments
            context = replace(context, models=())
        elif context.models == (self.model,):
            context = replace(context, models=(self.facts.entry.get("id", self.model),))
        return replace(intent, context=context)

    async def _control(self) -> None:
        await self.for_case("control").control()

    def _headers(self, body: Body, authorization: str | None) -> Headers:
        """`authorization` replaces the key, and "" leaves it out."""
        headers = self.session.target.request_headers(self.protocol)
        if authorization is not None:
            headers = {name: value for name, value in headers.items() if name not in KEY_HEADERS}
        if authorization:
            headers |= self.session.target.auth_headers(self.protocol, authorization.removeprefix("Bearer "))
        if body is not None:
            headers["content-type"] = "application/json"
        return headers

    def _prepare(self, draft: Outgoing, body: Body, path: str) -> Outgoing | None:
        """The request as it will be sent, or None if it must not be."""
        if path.partition("?")[0] != self.protocol.path:
            return _with_body(draft, body)
        if not isinstance(body, dict):
            return self._prepare_bytes(draft, body)
        if self.session.target.deployment and not as_text(body.get("model")) and body.get(self.protocol.history_field):
            self.facts.withhold(draft.intent, "the URL names the model")
            return None
        learner = self.facts.learner
        adapted = learner.adapt(body, draft.intent) if learner else body
        if adapted is None:
            return None
        bounded = ceiling.bound(adapted, self.contract, self.facts, is_strict=self.session.budget.limits_tokens)
        if bounded is None:
            self.facts.withhold(draft.intent, ceiling.NO_BOUND)
            return None
        adapted, allowance = bounded
        if tokens := draft.options.hang_up_after:
            allowance = Allowance(tokens + ceiling.CAP_SLACK, hang_up_after=tokens)
        return replace(_with_body(draft, adapted), allowance=allowance.plus(draft.options.spare_tokens))

    def _prepare_bytes(self, draft: Outgoing, body: bytes | None) -> Outgoing | None:
        """Bytes are sent as they are. Under a token budget they are not sent if only a change would bound them."""
        is_strict = self.session.budget.limits_tokens
        fields = as_dict(parse_json(body or b"")[0])
        bounded = ceiling.bound(fields, self.contract, self.facts, is_strict=is_strict)
        if bounded is None or (is_strict and bounded[0] != fields):
            self.facts.withhold(draft.intent, ceiling.NO_BOUND)
            return None
        return replace(_with_body(draft, body), allowance=bounded[1])


def _with_body(draft: Outgoing, body: Body) -> Outgoing:
    data = msgspec.json.encode(body) if isinstance(body, dict) else body
    if data and draft.options.rewrite:
        data = draft.options.rewrite(data)
    return replace(draft, request=replace(draft.request, body=data))
