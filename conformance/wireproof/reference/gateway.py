"""A gateway that keeps a profile's contract, unless it is given faults."""

import hashlib
import json
import secrets
from collections.abc import Iterable
from email.utils import formatdate

from wireproof.contract import Contracts
from wireproof.reference import admission, model
from wireproof.reference.faults import Fault
from wireproof.reference.meter import Meter, pool_headers
from wireproof.reference.turn import DONE, Refusal, Stage, Turn, encode, frame
from wireproof.serving import Outgoing, Part, play
from wireproof.wire.exchange import Json, Request


class Reference:
    def __init__(
        self,
        contracts: Contracts,
        faults: Iterable[Fault] = (),
        *,
        keys: tuple[str, ...] = (admission.KEY, admission.LEGACY_KEY),
        other_models: tuple[str, ...] | None = None,
        first_token: float = 0,
        per_token: float = 0,
        rpm: int = 100_000,
        window: float = 60,
    ) -> None:
        """With `other_models`, it lists those too and answers to any name that is not plainly made up."""
        self.dialect = admission.DIALECTS.get(contracts.name, admission.DIALECTS["openai"])
        self.faults = list(faults)
        self.meter = Meter(rpm, window)
        self.state: Json = {"completions": 0, "abandoned": 0}
        self._admission = admission.Admission(contracts["chat"], self.dialect, keys, any_model=other_models is not None)
        self._models = (
            admission.CHAT_MODEL,
            admission.TOOLLESS_MODEL,
            admission.EMBEDDING_MODEL,
            *(other_models or ()),
        )
        self._first_token, self._per_token = first_token, per_token

    async def __call__(self, request: Request) -> Outgoing:
        return self.respond(self.admit(request))

    def admit(self, request: Request) -> Turn:
        turn = Turn(request, self.state)
        turn.refusal = self._admission.check(turn)
        if not self.meter.admit():
            turn.refusal = Refusal(429, "rate_limited", "Too many requests in this window.")
            turn.headers |= self.meter.rate_headers()
        self.state["completions"] += turn.is_completion
        self._stage("admit", turn)
        turn.headers["date"] = formatdate(usegmt=True)
        if self.dialect.metered:
            turn.headers |= {"x-sq1-request-id": secrets.token_hex(12), "x-request-id": f"log-{secrets.token_hex(12)}"}
        return turn

    def respond(self, turn: Turn) -> Outgoing:
        turn.headers["content-type"] = turn.media
        if turn.refusal:
            turn.status, turn.body = turn.refusal.status, turn.refusal.envelope()
            self._stage("error", turn)
        elif turn.path == "/models":
            turn.body = {"object": "list", "data": [self._entry(name) for name in dict.fromkeys(self._models)]}
            self._stage("models", turn)
        elif turn.path == "/embeddings":
            turn.body = _embeddings(turn.fields)
            self._stage("embeddings", turn)
        else:
            self._complete(turn)
        self._stage("head", turn)
        parts: list[Part] = [self._first_token * turn.is_completion]
        if turn.chunks:
            parts += [*(part for chunk in turn.chunks for part in (frame(chunk), self._per_token)), DONE]
        else:
            parts += [self._per_token * len(turn.answer.text), encode(turn.body)]
        turn.wire = [part for part in parts if part]
        self._stage("wire", turn)
        return Outgoing(turn.status, turn.headers, play(turn.wire, on_hang_up=self._note_hang_up))

    def _note_hang_up(self) -> None:
        self.state["abandoned"] += 1

    def _stage(self, stage: Stage, turn: Turn) -> None:
        for fault in self.faults:
            if fault.stage == stage:
                fault.apply(turn)

    def _entry(self, name: str) -> Json:
        able = name not in (admission.TOOLLESS_MODEL, admission.EMBEDDING_MODEL)
        entry: Json = {"id": name, "object": "model", "created": 0, "owned_by": "wireproof"}
        abilities = dict.fromkeys(("supports_tools", "supports_images", "supports_reasoning"), able)
        limits = {"max_output_tokens": model.MAX_OUTPUT, "max_input_tokens": admission.WINDOW}
        return entry | abilities | limits if self.dialect.metered else entry

    def _complete(self, turn: Turn) -> None:
        self._stage("ask", turn)
        fields = turn.fields
        effort = fields.get("reasoning_effort", "low" if self.dialect.hides_reasoning else "none")
        turn.answer = answer = model.answer(fields, thoughts=fields.get("thoughts", 0 if effort == "none" else 2))
        if self.dialect.hides_reasoning:
            answer.unseen_tokens, answer.reasoning = len(answer.reasoning), []
        self._stage("answer", turn)
        extras = self.charge(turn, answer.usage["total_tokens"])
        if turn.streams:
            turn.chunks = answer.chunks(fields["model"])
            if self.reports_usage(fields):
                turn.chunks.append(answer.chunk(fields["model"], usage=answer.usage, **extras))
        else:
            turn.body = answer.body(fields["model"]) | extras | self.echo(fields)
        for document in turn.documents if fields.get("logprobs") is True and not self.dialect.metered else ():
            for choice in document["choices"]:
                choice["logprobs"] = {"content": [{"token": "OK", "logprob": -0.1, "bytes": None, "top_logprobs": []}]}
        self._stage("chunks" if turn.streams else "plain", turn)

    def reports_usage(self, fields: Json) -> bool:
        return self.dialect.metered or bool((fields.get("stream_options") or {}).get("include_usage"))

    def charge(self, turn: Turn, tokens: int) -> Json:
        """Set the quota headers, and give the fields that carry the receipt."""
        if not self.dialect.metered or turn.fields["model"].startswith("@"):
            return {}
        receipt = self.meter.charge(tokens)
        turn.headers |= self.meter.rate_headers() | pool_headers(receipt)
        return {"wellspring": receipt}

    def echo(self, fields: Json) -> Json:
        metadata = fields.get("metadata") if self.dialect.echoes_metadata else None
        coerced = {
            key: value if isinstance(value, str) else json.dumps(value) for key, value in (metadata or {}).items()
        }
        return {"metadata": coerced} if coerced else {}


def _embeddings(fields: Json) -> Json:
    texts = [fields["input"]] if isinstance(fields["input"], str) else fields["input"]
    vectors = [[byte / 255 for byte in hashlib.sha256(encode(text)).digest()[:8]] for text in texts]
    data = [{"object": "embedding", "index": index, "embedding": vector} for index, vector in enumerate(vectors)]
    return {"object": "list", "data": data, "model": fields["model"], "usage": {"prompt_tokens": 2, "total_tokens": 2}}
