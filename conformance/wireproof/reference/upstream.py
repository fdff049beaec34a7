"""An OpenAI-style upstream for the gateway under test, which follows scripts and records its side."""

import asyncio
import json
import re
import time
from collections import defaultdict
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from msgspec.structs import replace

from wireproof.contract import load_contracts
from wireproof.redaction.credentials import key_of
from wireproof.reference import scripts
from wireproof.reference.faults.moves import accept
from wireproof.reference.gateway import Reference
from wireproof.serving import AbortError, Outgoing, play
from wireproof.wire.exchange import Ending, Exchange, Request, Response, Timing

# Faults that a gateway need not check for: deep ones, bounds and enums. Refusing them here would make
# a gateway that turns upstream errors into 500 look as if it had crashed on them.
_TOLERATED = re.compile(
    r"(?!/messages)(/\w+/|/\w+ needs (m..imum|maxItems|one of))|/messages/\d+/(tool_calls|content/)"
)
MOST_SIDES = 4  # of a gateway's retries for one marker


class Upstream:
    def __init__(self, models: tuple[str, ...], caller_key: str) -> None:
        self._ordinary = Reference(load_contracts("openai"), keys=(), other_models=models)
        self._caller_key = caller_key
        self._sides: dict[bytes, list[asyncio.Future[Exchange]]] = defaultdict(list)
        self.completions = 0

    async def __call__(self, request: Request) -> Outgoing:
        self.completions += request.method == "POST"
        found = scripts.MARKER.search(request.body or b"")
        try:
            fields = dict(json.loads(request.body or b"")) if found else {}
        except (ValueError, TypeError):
            found = None
        if not found:
            turn = self._ordinary.admit(replace(request, url=request.url[max(request.url.rfind("/v1/"), 0) :]))
            if turn.refusal and _TOLERATED.match(turn.refusal.message):
                accept(turn)
            return self._ordinary.respond(turn)
        credential = key_of(request)
        # A caller's key that was passed through has a rule of its own, so it is not echoed as well.
        # Nor is what a JavaScript gateway sends when it has no key.
        echoed = "none" if credential in (self._caller_key, "undefined") else credential
        status, media, parts = scripts.perform(found[1].decode(), fields, echoed)
        outgoing = Outgoing(status, {"content-type": media}, play(parts))
        outgoing.body = self._recorded(found[0], request, Response(status, {"content-type": media}, b""), outgoing.body)
        return outgoing

    async def _recorded(
        self, marker: bytes, request: Request, head: Response, parts: AsyncGenerator[bytes, None]
    ) -> AsyncGenerator[bytes, None]:
        self._sides[marker].append(side := asyncio.get_running_loop().create_future())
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

    async def sides(self, request: Request) -> tuple[Exchange, ...]:
        """This side of a marked request, once it has ended."""
        found = scripts.MARKER.search(request.body or b"")
        sides = self._sides.pop(found[0], [])[-MOST_SIDES:] if found else []
        with suppress(ValueError):  # none reached us
            await asyncio.wait(sides, timeout=scripts.SLOW + 1)
        return tuple(side.result() for side in sides if side.done())
