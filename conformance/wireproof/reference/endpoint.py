"""What the reference gateway needs from each protocol that it serves."""

from abc import ABC, abstractmethod
from typing import ClassVar

from wireproof.contract import Contract
from wireproof.conversation import Prompt
from wireproof.reference.dialect import Dialect, dialect_of
from wireproof.reference.generation import Call
from wireproof.reference.turn import ErrorReply, Operation, Turn, named_frame
from wireproof.wire.exchange import Headers, Json


class StreamWriter(ABC):
    """Writes a stream piece by piece, so that a relay can use it too. Each method gives the next events."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn

    @abstractmethod
    def start(self) -> list[Json]: ...

    @abstractmethod
    def reasoning(self, text: str) -> list[Json]: ...

    @abstractmethod
    def text(self, text: str) -> list[Json]: ...

    @abstractmethod
    def calls(self, calls: list[Call]) -> list[Json]: ...

    def end_block(self) -> list[Json]:
        """Close the open block or item, where the protocol has them, so that more text starts another."""
        return []

    @abstractmethod
    def finish(self) -> list[Json]:
        """The ending, with the reason and the usage that `turn.answer` now holds."""

    @abstractmethod
    def fail(self, error: ErrorReply) -> list[Json]:
        """The ending of a stream that failed."""

    def whole(self) -> list[Json]:
        answer = self.turn.answer
        events = self.start()
        for token in answer.reasoning:
            events += self.reasoning(token)
        for token in answer.text:
            events += self.text(token)
        return events + self.calls(answer.calls) + self.finish()


class Endpoint(ABC):
    """One protocol's side of one gateway."""

    name: ClassVar[str]
    path: ClassVar[str]  # of the operation that generates an answer
    history_field: ClassVar[str]
    smallest_request: ClassVar[Json]  # without its model
    stream_writer: ClassVar[type[StreamWriter]]
    end_of_stream: ClassVar[bytes] = b""  # what follows the last event
    results_follow_at_once: ClassVar[bool] = True  # nothing may come between a call and its result

    def __init__(self, contract: Contract | None) -> None:
        self.contract = contract
        self.dialect = dialect_of(contract) if contract else Dialect()

    def operation(self, method: str, path: str) -> Operation:
        return "generate" if (method, path) == ("POST", self.path) else "unknown"

    def offered_keys(self, headers: Headers) -> list[str]:
        scheme, _, key = headers.get("authorization", "").partition(" ")
        return [key] if scheme == "Bearer" else []

    @abstractmethod
    def read_prompt(self, fields: Json) -> Prompt:
        """Read a request. One of the wrong shape may raise any of `admission.WRONG_SHAPE`."""

    @abstractmethod
    def check(self, turn: Turn) -> ErrorReply | None:
        """The protocol's own reasons to refuse a request that has been read into `turn.prompt`."""

    def malformed(self, message: str) -> ErrorReply:
        return ErrorReply(400, self.dialect.malformed_code, message)

    @abstractmethod
    def write_body(self, turn: Turn) -> Json:
        """`turn.answer` as a plain response."""

    def keep(self, turn: Turn, response: Json) -> None:  # noqa: B027
        """Store a finished response, where the protocol has state."""

    @abstractmethod
    def look_up(self, turn: Turn) -> Json:
        """The response to one of the protocol's other operations, apart from the model list."""

    def write_models(self, names: list[str]) -> Json:
        entries = [{"id": name, "object": "model", "created": 0, "owned_by": "wireproof"} for name in names]
        return {"object": "list", "data": entries}

    def write_error(self, refusal: ErrorReply) -> Json:
        return refusal.envelope()

    def frame(self, event: Json) -> bytes:
        return named_frame(event)
