"""A gateway that keeps a profile's contract on every protocol, unless it is given faults."""

import secrets
from collections.abc import Iterable
from email.utils import formatdate

from wireproof.contract import Contracts
from wireproof.errors import unknown
from wireproof.reference import admission, model
from wireproof.reference.chat import ChatEndpoint
from wireproof.reference.endpoint import Endpoint
from wireproof.reference.faults import Fault
from wireproof.reference.messages import MessagesEndpoint
from wireproof.reference.meter import Meter, pool_headers
from wireproof.reference.responses import ResponsesEndpoint
from wireproof.reference.turn import ErrorReply, Operation, Stage, Turn, encode, path_of
from wireproof.serving import Outgoing, Part, play
from wireproof.wire.exchange import Json, Request

ENDPOINTS = (ChatEndpoint, ResponsesEndpoint, MessagesEndpoint)
OWN_MODELS = (admission.CHAT_MODEL, admission.TOOLLESS_MODEL, admission.EMBEDDING_MODEL)


def _served(named: list[str], known: list[str]) -> list[str]:
    for name in named:
        if name not in (*known, "all"):
            raise unknown("protocol", name, [*known, "all"])
    return named if named and "all" not in named else known


class Reference:
    def __init__(
        self,
        contracts: Contracts,
        faults: Iterable[Fault] = (),
        *,
        protocols: Iterable[str] = (),
        keys: tuple[str, ...] = (admission.KEY, admission.LEGACY_KEY),
        other_models: tuple[str, ...] | None = None,
        first_token: float = 0,
        per_token: float = 0,
        rpm: int = 100_000,
        window: float = 60,
    ) -> None:
        """It serves the named `protocols`, or else all of them.

        With `other_models`, it lists those too and answers to any name that is not plainly made up.
        """
        self.endpoints: dict[str, Endpoint] = {kind.name: kind(contracts[kind.name]) for kind in ENDPOINTS}
        self.faults = list(faults)
        self.meter = Meter(rpm, window)
        self.state: Json = {"completions": 0, "abandoned": 0}
        self._served = _served(list(protocols), list(self.endpoints))
        self._admission = admission.Admission(keys, any_model=other_models is not None)
        self._models = list(dict.fromkeys([*OWN_MODELS, *(other_models or ())]))
        self._first_token = first_token
        self._per_token = per_token

    def add_models(self, names: tuple[str, ...]) -> None:
        self._admission.own_models.update(names)
        self._models += [name for name in names if name not in self._models]

    async def __call__(self, request: Request) -> Outgoing:
        return self.respond(self.admit(request))

    def admit(self, request: Request) -> Turn:
        """Read a request, and decide whether to refuse it."""
        turn = Turn(request, *self._route(request), self.state)
        self.apply_faults("arrive", turn)
        turn.endpoint, turn.operation = self._route(turn.request)
        turn.refusal = turn.refusal or self._admission.check(turn)
        if not self.meter.admit():
            turn.refusal = ErrorReply(429, "rate_limited", "Too many requests in this window.")
            turn.headers |= self.meter.rate_headers()
        self.state["completions"] += turn.is_completion
        self.apply_faults("admit", turn)
        turn.headers["date"] = formatdate(usegmt=True)
        if turn.endpoint.dialect.metered:
            turn.headers |= {"x-sq1-request-id": secrets.token_hex(12), "x-request-id": f"log-{secrets.token_hex(12)}"}
        return turn

    def _route(self, request: Request) -> tuple[Endpoint, Operation]:
        path = path_of(request)
        for name in self._served:
            operation = self.endpoints[name].operation(request.method, path)
            if operation != "unknown":
                return self.endpoints[name], operation
        is_anthropic_client = bool({"anthropic-version", "x-api-key"} & set(request.headers or {}))
        endpoint = self.endpoints["messages" if is_anthropic_client else "chat"]
        return endpoint, "models" if (request.method, path) == ("GET", "/models") else "unknown"

    def respond(self, turn: Turn) -> Outgoing:
        turn.headers["content-type"] = turn.media
        if turn.refusal:
            turn.status, turn.body = turn.refusal.status, turn.endpoint.write_error(turn.refusal)
            self.apply_faults("error", turn)
        elif turn.operation == "generate":
            self._generate(turn)
            self.write_answer(turn)
        elif turn.operation == "models" or turn.operation == "unknown":  # a fault may let an unknown path in
            turn.body = turn.endpoint.write_models(self._models)
            self.apply_faults("models", turn)
        else:
            turn.body = turn.endpoint.look_up(turn)
            self.apply_faults(turn.operation, turn)
        return self.send(turn)

    def read_prompt(self, turn: Turn) -> None:
        self.apply_faults("ask", turn)
        turn.prompt = turn.endpoint.read_prompt(turn.fields)
        self.apply_faults("prompt", turn)

    def _generate(self, turn: Turn) -> None:
        self.read_prompt(turn)
        dialect = turn.endpoint.dialect
        if turn.thoughts is None:
            turn.thoughts = 0 if (turn.prompt.effort or dialect.default_effort) == "none" else model.USUAL_THOUGHTS
        turn.answer = answer = model.generate(turn.prompt, turn.thoughts)
        if dialect.hides_reasoning:
            answer.hidden_tokens, answer.reasoning = len(answer.reasoning), []

    def write_answer(self, turn: Turn) -> None:
        self.apply_faults("answer", turn)
        self.charge(turn, turn.answer.total_tokens)
        if turn.streams:
            turn.chunks = turn.endpoint.stream_writer(turn).whole()
            self.apply_faults("chunks", turn)
        else:
            turn.body = turn.endpoint.write_body(turn)
            self.apply_faults("plain", turn)

    def charge(self, turn: Turn, tokens: int) -> None:
        """Set the quota headers and the receipt. A request on the user's own provider key has neither."""
        if turn.endpoint.dialect.metered and not turn.prompt.model.startswith("@"):
            receipt = self.meter.charge(tokens)
            turn.headers |= self.meter.rate_headers() | pool_headers(receipt)
            turn.receipt = {"wellspring": receipt}

    def send(self, turn: Turn) -> Outgoing:
        self.apply_faults("head", turn)
        parts: list[Part] = [self._first_token if turn.is_completion else 0]
        if turn.chunks:
            for chunk in turn.chunks:
                parts += [turn.endpoint.frame(chunk), self._per_token]
            parts.append(turn.endpoint.end_of_stream)
        else:
            parts += [self._per_token * len(turn.answer.text), encode(turn.body)]
        turn.wire = [part for part in parts if part]
        self.apply_faults("wire", turn)
        return Outgoing(turn.status, turn.headers, play(turn.wire, on_hang_up=self._note_hang_up))

    def _note_hang_up(self) -> None:
        self.state["abandoned"] += 1

    def apply_faults(self, stage: Stage, turn: Turn) -> None:
        for fault in self.faults:
            change = fault.apply if fault.stage == stage else fault.also.get(stage)
            if change and fault.applies_to(turn):
                change(turn)
