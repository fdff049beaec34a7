"""Serving recordings back, so that an application can be tested without a key."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import urlsplit

from wireproof.engine.proxy import own_error
from wireproof.errors import InputError
from wireproof.recordings import sources
from wireproof.redaction import Redactor
from wireproof.reply import Reply
from wireproof.serving import HOP_BY_HOP, AbortError, Outgoing, Part, play
from wireproof.wire.exchange import Exchange, Request
from wireproof.wire.values import as_dict, parse_json

_HEADER = re.compile(r"[\w-]+ (?:[!-~](?:[ -~]*[!-~])?)?", re.ASCII)  # a recording may hold some that HTTP cannot carry


class Playback:
    """Answers with the recording of the same request, or else the next one for that path and mode."""

    def __init__(self, paths: Iterable[str]) -> None:
        groups: dict[object, list[Exchange]] = defaultdict(list)
        for exchange in sources.exchanges(paths):
            if exchange.response:
                clean = Redactor().scrub(exchange)
                reply, request = Reply(clean), clean.request
                endpoint = _endpoint(request.url if request else reply.protocol.operation_shown(reply.json))
                groups[endpoint, repr(_canonical(reply.sent))].append(clean)
                groups[endpoint, bool(reply.stream or reply.options.stream), reply.refused].append(clean)
        if not groups:
            raise InputError("the recordings hold no response to play back")
        self._next = {key: itertools.cycle(group) for key, group in groups.items()}

    async def __call__(self, request: Request) -> Outgoing:
        sent, endpoint = parse_json(request.body or b"")[0], _endpoint(request.url)
        streams = as_dict(sent).get("stream") is True
        keys = [
            (endpoint, repr(_canonical(sent))),
            (endpoint, streams, False),
            (endpoint, streams, True),
            (endpoint, not streams, True),
        ]
        exchange = next((next(self._next[key]) for key in keys if key in self._next), None)
        if not (exchange and (response := exchange.response)):
            return own_error(404, f"no recording answers a {'streamed' if streams else 'plain'} request to this path")
        stale = {*HOP_BY_HOP, "content-length", "content-encoding"}
        headers = {"content-type": "text/event-stream" if Reply(exchange).stream else "application/json"}
        for name, value in (response.headers or {}).items():
            if name not in stale and _HEADER.fullmatch(f"{name} {value}"):
                headers[name] = value
        return Outgoing(response.status or 200, headers, play(_parts(exchange, response.body)))


def _endpoint(url: str) -> str:
    return urlsplit(url).path.rstrip("/").rpartition("/")[2]


def _canonical(sent: object) -> object:
    return sorted(sent.items()) if isinstance(sent, dict) else sent


def _parts(exchange: Exchange, body: bytes) -> Iterable[Part]:
    """The recorded chunks at their recorded pace, or one event at a time where no times were kept."""
    if not (exchange.timing and exchange.timing.arrivals):
        *events, rest = body.split(b"\n\n")
        yield from (part for event in events for part in (event + b"\n\n", 0.001))
        yield rest
        return
    start, clock = 0, exchange.timing.headers
    for end, seconds in exchange.timing.arrivals:
        yield from (seconds - clock, body[start:end])
        start, clock = end, seconds
    yield AbortError if exchange.ending == "cut" else body[start:]
