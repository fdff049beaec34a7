"""A provider for the gateway under test, on every protocol. It follows scripts, and records its side."""

import asyncio
import re
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from msgspec.structs import replace

from wireproof.contract import load_contracts
from wireproof.conversation import Text
from wireproof.redaction.credentials import key_of
from wireproof.reference import admission, model
from wireproof.reference.faults.moves import accept
from wireproof.reference.gateway import Reference
from wireproof.reference.turn import ErrorReply, Turn, encode
from wireproof.reference.upstream import scripts
from wireproof.reference.upstream.compression import choose_encoding, compressed
from wireproof.reference.upstream.delivery import Performance, perform
from wireproof.serving import AbortError, Outgoing, play
from wireproof.wire.exchange import Ending, Exchange, Request, Response, Timing

MOST_SIDES = 4  # of a gateway's retries for one marker
MOST_MARKERS = 1000  # whose sides nobody has collected
REFUSAL_PREFIX = "upstream refusal: "  # by which a rule tells a real refusal from a scripted one
LEAST_RESPONSES_CAP = 16
# Faults that a gateway need not check for: deep ones, bounds and enums. Refusing them in an unscripted request
# would make a gateway that turns upstream errors into 500 look as if it had crashed on them.
_TOLERATED = re.compile(
    r"(?!/messages|/input)(/\w+/|/\w+ needs (m..imum|maxItems|one of))|/(messages|input)/\d+/(tool_calls|content/)"
)


def _let_through(turn: Turn) -> None:
    """Answer a request despite its fault: as it stands if the model can, and else as a plain one."""
    turn.refusal = None
    if turn.operation == "embeddings":
        return
    try:
        prompt = turn.endpoint.read_prompt(turn.fields)
        is_answerable = (prompt.cap or 0) > 0 and prompt.choices in (None, 1) and model.generate(prompt, 0)
    except admission.WRONG_SHAPE:
        is_answerable = False
    if not is_answerable:
        accept(turn)


def _empty_text(turn: Turn) -> ErrorReply | None:
    """Anthropic refuses it, though its document allows it."""
    parts = [part for message in turn.prompt.messages for part in message.parts]
    if turn.endpoint.name == "messages" and Text("") in parts:
        return turn.endpoint.malformed("/messages needs text blocks that are not empty.")
    return None


def _count_one_token_at_least_cap(turn: Turn) -> None:
    """The gateway may have raised a smaller cap to this one, which is legal. Only a scripted request can show it."""
    if turn.endpoint.name == "responses" and turn.prompt.cap == LEAST_RESPONSES_CAP:
        turn.answer.counted_output = 1
        turn.answer.counted_reasoning = min(turn.answer.reasoning_tokens, 1)


class _Provider(Reference):
    def write_answer(self, turn: Turn) -> None:
        _count_one_token_at_least_cap(turn)
        super().write_answer(turn)


class Upstream:
    def __init__(self, models: tuple[str, ...] = (), caller_key: str = "") -> None:
        self._provider = _Provider(load_contracts("openai"), keys=(), other_models=models)
        self._caller_key = caller_key
        self._sides: dict[bytes, list[asyncio.Future[Exchange]]] = {}
        self.completions = 0

    async def __call__(self, request: Request) -> Outgoing:
        self.completions += request.method == "POST"
        without_prefix = request.url[max(request.url.rfind("/v1/"), 0) :]
        turn = self._provider.admit(replace(request, url=without_prefix))
        marker = scripts.MARKER.search(request.body or b"")
        if marker and turn.operation == "generate":
            return self._follow_script(request, turn, marker)
        if turn.refusal and _TOLERATED.match(turn.refusal.message):
            _let_through(turn)
        return self._provider.respond(turn)

    def _follow_script(self, request: Request, turn: Turn, marker: re.Match[bytes]) -> Outgoing:
        script = marker[1].decode()
        if turn.refusal and _is_for_another_rule(turn.refusal):
            turn.refusal = None
        turn.refusal = turn.refusal or _empty_text(turn)
        performance = (
            _refuse(turn, turn.refusal) if turn.refusal else perform(turn, script, self._quotable_key(request))
        )
        headers = {"content-type": performance.media} | performance.headers
        head = Response(performance.status, dict(headers), b"")
        body = self._recorded(marker[0], request, head, play(performance.parts))
        if script == "compressed" and (encoding := choose_encoding((request.headers or {}).get("accept-encoding", ""))):
            return Outgoing(performance.status, headers | {"content-encoding": encoding}, compressed(encoding, body))
        return Outgoing(performance.status, headers, body)

    def _quotable_key(self, request: Request) -> str:
        """A caller's key that was passed through has a rule of its own, and "undefined" is JavaScript for no key."""
        credential = key_of(request)
        return "none" if credential in (self._caller_key, "undefined") else credential

    async def _recorded(
        self, marker: bytes, request: Request, head: Response, parts: AsyncGenerator[bytes, None]
    ) -> AsyncGenerator[bytes, None]:
        side = self._new_side(marker)
        started, body, arrivals = time.time(), b"", []
        ending: Ending = "abandoned"
        try:
            async with aclosing(parts):
                async for part in parts:
                    body += part
                    arrivals.append((len(body), round(time.time() - started, 4)))
                    yield part
            ending = "complete"
        except AbortError:
            ending = "cut"
            raise
        finally:
            timing = Timing(started, 0, round(time.time() - started, 4), arrivals)
            side.set_result(Exchange(request, replace(head, body=body), ending, timing=timing))

    def _new_side(self, marker: bytes) -> asyncio.Future[Exchange]:
        side: asyncio.Future[Exchange] = asyncio.get_running_loop().create_future()
        self._sides[marker] = [*self._sides.get(marker, []), side][-MOST_SIDES:]
        if len(self._sides) > MOST_MARKERS:
            del self._sides[next(iter(self._sides))]
        return side

    async def sides(self, request: Request) -> tuple[Exchange, ...]:
        """This side of a marked request, once it has ended."""
        marker = scripts.MARKER.search(request.body or b"")
        sides = self._sides.pop(marker[0], []) if marker else []
        if sides:
            await asyncio.wait(sides, timeout=scripts.SLOW + 1)
        return tuple(side.result() for side in sides if side.done())


def _is_for_another_rule(refusal: ErrorReply) -> bool:
    """A made-up signature only warns, so it is let through for its own rule to find."""
    return "signature" in refusal.message or refusal.code == "invalid_encrypted_content"


def _refuse(turn: Turn, refusal: ErrorReply) -> Performance:
    refusal.message = REFUSAL_PREFIX + refusal.message
    return Performance(refusal.status, "application/json", [encode(turn.endpoint.write_error(refusal))])
