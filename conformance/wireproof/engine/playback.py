"""Serving recordings back, so that an application can be tested without a key."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from wireproof import protocols
from wireproof.engine.proxy import own_error
from wireproof.errors import InputError
from wireproof.recordings import sources
from wireproof.recordings.meaning import Meaning, meaning_of, nearest
from wireproof.redaction import Redactor
from wireproof.redaction.credentials import exported_keys, sent_credentials
from wireproof.reply import EVENT_STREAM, Reply
from wireproof.serving import HOP_BY_HOP, AbortError, Outgoing, Part, play
from wireproof.wire.compression import unpacked_request
from wireproof.wire.exchange import Exchange, Headers, Request

SECONDS_BETWEEN_EVENTS = 0.001  # where a recording kept no times
_STALE_HEADERS = {*HOP_BY_HOP, "content-length", "content-encoding"}
_HEADER = re.compile(r"[\w-]+ (?:[!-~](?:[ -~]*[!-~])?)?", re.ASCII)  # a recording may hold some that HTTP cannot carry

_Kind = tuple[str, bool, bool]  # the endpoint, whether it streams, and whether it was refused


class Playback:
    """Answers a request with the recording of one that means the same. Several such recordings take turns.

    Any other request is refused, or if `loose`, gets the next recording for its endpoint and mode.
    """

    def __init__(self, paths: Iterable[str], *, loose: bool = False) -> None:
        exchanges = list(sources.exchanges(paths))
        self._redactor = Redactor()
        self._redactor.learn([*exported_keys(), *sent_credentials(exchanges)])
        self._loose = loose
        by_meaning: dict[Meaning, list[Reply]] = defaultdict(list)
        by_kind: dict[_Kind, list[Reply]] = defaultdict(list)
        for exchange in filter(_is_playable, exchanges):
            reply = Reply(self._redactor.scrub(exchange))
            meaning = meaning_of(reply.exchange.request or _implied_request(reply))
            by_meaning[meaning].append(reply)
            by_kind[meaning.endpoint, bool(reply.stream or reply.options.stream), reply.refused].append(reply)
        if not by_meaning:
            raise InputError("the recordings hold no response to play back")
        self._sources = {meaning: replies[0].exchange.source for meaning, replies in by_meaning.items()}
        self._by_meaning = {meaning: _InTurn(replies) for meaning, replies in by_meaning.items()}
        self._by_kind = {kind: _InTurn(replies) for kind, replies in by_kind.items()}

    async def __call__(self, request: Request) -> Outgoing:
        try:
            request = unpacked_request(request)
        except InputError as error:
            return own_error(413, str(error))
        asked = Reply(self._redactor.scrub(Exchange(request, None)))  # masked as the recorded requests are
        meaning = meaning_of(asked.exchange.request or request)
        recordings = self._by_meaning.get(meaning)
        if self._loose and not recordings:
            recordings = self._of_the_same_kind(meaning.endpoint, streams=bool(asked.options.stream))
        if not recordings:
            return own_error(404, self._why_refused(meaning))
        reply = recordings.take(asked.protocol.name)
        return Outgoing(reply.status or 200, _headers(reply), play(_parts(reply.exchange, reply.body)))

    def _of_the_same_kind(self, endpoint: str, *, streams: bool) -> "_InTurn | None":
        for kind in [(endpoint, streams, False), (endpoint, streams, True), (endpoint, not streams, True)]:
            if kind in self._by_kind:
                return self._by_kind[kind]
        return None

    def _why_refused(self, meaning: Meaning) -> str:
        candidates = [recorded for recorded in self._sources if recorded.endpoint == meaning.endpoint]
        if not candidates:
            return f"no recording is of {meaning.endpoint}"
        closest = nearest(meaning, candidates)
        how = f"differs in {closest.differences_from(meaning)}" if closest.fields else "was saved without its request"
        hint = "" if self._loose else " Record this request, or serve with --loose."
        return f"this request was not recorded. The nearest recording, {self._sources[closest]}, {how}.{hint}"


class _InTurn:
    """Recordings that are played one after another, and then from the first again."""

    def __init__(self, replies: list[Reply]) -> None:
        self._any = itertools.cycle(replies)
        self._by_protocol = {
            name: itertools.cycle(own)
            for name in protocols.PROTOCOLS
            if (own := [reply for reply in replies if reply.protocol.name == name])
        }

    def take(self, protocol: str) -> Reply:
        """Protocols may share a path, as for the model list, and then a client gets a recording of its own."""
        return next(self._by_protocol.get(protocol, self._any))


def _is_playable(exchange: Exchange) -> bool:
    """A run's requests with a made-up key look like its others, and their refusals must not answer those."""
    has_made_up_key = exchange.intent is not None and exchange.intent.context.authorization is not None
    return exchange.response is not None and not has_made_up_key


def _implied_request(reply: Reply) -> Request:
    """The method and path that a response recorded without its request is for."""
    method, path = reply.protocol.operation_shown(reply.json).split()
    return Request(method, path)


def _headers(reply: Reply) -> Headers:
    headers = {"content-type": EVENT_STREAM if reply.stream else "application/json"}
    for name, value in reply.headers.items():
        if name not in _STALE_HEADERS and _HEADER.fullmatch(f"{name} {value}"):
            headers[name] = value
    return headers


def _parts(exchange: Exchange, body: bytes) -> Iterator[Part]:
    """The recorded chunks at their recorded pace, or one event at a time where no times were kept."""
    sent = 0
    if exchange.timing and exchange.timing.arrivals:
        clock = exchange.timing.headers
        for end, seconds in exchange.timing.arrivals:
            yield from (seconds - clock, body[sent:end])
            sent, clock = end, seconds
    else:
        for event in body.split(b"\n\n")[:-1]:
            yield from (event + b"\n\n", SECONDS_BETWEEN_EVENTS)
            sent += len(event) + 2
    yield body[sent:]
    if exchange.ending == "cut":
        yield AbortError
