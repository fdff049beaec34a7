"""Views that compare exchanges. Each exchange leaves a small trace, and a bounded window remembers them."""

from collections import Counter, deque
from hashlib import blake2b
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from wireproof.chat import as_text
from wireproof.contract import Contract
from wireproof.contract.headers import NUMBERS
from wireproof.receipt import POOLS
from wireproof.reply import Reply

T = TypeVar("T")
WINDOW = 10_000  # exchanges
TEXT_KEPT = 400
_encode = msgspec.json.Encoder().encode


class Trace(Struct, gc=False, array_like=True):
    """All that later exchanges need to know of this one."""

    source: str
    request_id: str = ""  # from the profile's own header
    log_id: str = ""  # from x-request-id
    completion_id: str = ""
    streamed: bool = False
    twin: bytes = b""  # a digest of the request, less its mode
    prompt_tokens: int = 0
    completion_tokens: int = 0
    text: str = ""
    garbled: bool = False
    finish: str = ""
    receipt: bool | None = None  # None where none is due
    started: float = 0
    ended: float = 0
    pools: tuple[tuple[str, float, float], ...] = ()  # name, percent used, when it resets


def trace_of(reply: Reply, contract: Contract) -> Trace:
    trace, completion = Trace(reply.exchange.source), reply.completion
    if name := contract.profile.request_id_header:
        trace.request_id, trace.log_id = reply.headers.get(name, "")[:200], reply.headers.get("x-request-id", "")[:200]
    if not (completion and completion.choices and reply.whole) or reply.failure:
        return trace
    choice, fields = completion.choices[0], reply.ask.fields
    trace.completion_id = as_text(completion.head.get("id"))[:200]
    trace.streamed = reply.stream is not None
    if fields and not (reply.stream and reply.stream.malformed):
        modeless = fields.copy()
        modeless.pop("stream", None)
        modeless.pop("stream_options", None)
        trace.twin = blake2b(_encode(modeless), digest_size=12).digest()
        trace.prompt_tokens, trace.completion_tokens = (
            reply.counted("prompt_tokens"),
            reply.counted("completion_tokens"),
        )
        trace.text, trace.garbled = choice.text[:TEXT_KEPT], "\ufffd" in choice.text.rstrip("\ufffd")
        trace.finish = "" if choice.calls or choice.reasoning else as_text(choice.reason)[:40]
    if reply.intent and contract.profile.meters(reply.model):
        trace.receipt = b'"wellspring"' in reply.body
    if timing := reply.exchange.timing:
        trace.started, trace.ended = timing.started, timing.started + timing.ended
        figures = [(name, used, reset) for name, used, reset in _quota(reply) if used is not None and reset]
        trace.pools = tuple((name, float(used), trace.ended + reset) for name, used, reset in figures)
    return trace


def _quota(reply: Reply) -> list[tuple[str, float | None, float | None]]:
    """Each pool's use and the seconds to its reset. A stream's headers are estimates, so they do not count."""
    if reply.receipt:
        return [(name, pool.used_pct, pool.resets_in_seconds) for name, pool in reply.receipt.pools]
    sent = {} if reply.stream else reply.headers
    return [(name, NUMBERS[sent.get(f"x-{name}-used-pct")], NUMBERS[sent.get(f"x-{name}-reset")]) for name in POOLS]


class Sequel(Struct, gc=False):
    """One exchange, against those before it."""

    now: Trace
    same_id: str | None  # where its completion id was last seen
    same_request_id: str | None
    same_log_id: str | None
    twin: Trace | None  # the same request in the other mode
    metered: deque[Trace]  # the latest exchanges with quota figures


class Totals(Struct):
    """A whole live run."""

    receipts: Counter[tuple[bool, bool]]  # by (streamed, has a receipt)


class _Window(Generic[T]):
    """Remembers at least the last WINDOW keys, and at most twice as many."""

    def __init__(self) -> None:
        self._new: dict[str | bytes, T] = {}
        self._old: dict[str | bytes, T] = {}

    def swap(self, key: str | bytes, value: T) -> T | None:
        """Store a value, and give the one that was there. An empty key is never stored."""
        if not key:
            return None
        if len(self._new) >= WINDOW:
            self._new, self._old = {}, self._new
        earlier = self._new.get(key) or self._old.get(key)
        self._new[key] = value
        return earlier


class History:
    def __init__(self) -> None:
        self.totals = Totals(Counter())
        self._ids, self._request_ids, self._log_ids = _Window[str](), _Window[str](), _Window[str]()
        self._twins = _Window[Trace]()
        self._metered: deque[Trace] = deque(maxlen=32)

    def add(self, trace: Trace) -> Sequel:
        if trace.pools:
            self._metered.append(trace)
        if trace.receipt is not None:
            self.totals.receipts[trace.streamed, trace.receipt] += 1
        source, twin = trace.source or "an earlier exchange", self._twins.swap(trace.twin, trace)
        return Sequel(
            trace,
            self._ids.swap(trace.completion_id, source),
            self._request_ids.swap(trace.request_id, source),
            self._log_ids.swap(trace.log_id, source),
            twin if twin and twin.streamed != trace.streamed else None,
            self._metered,
        )
