"""Views that compare exchanges. Each exchange leaves a small trace, and a bounded window remembers them."""

from collections import Counter, deque
from hashlib import sha256
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from wireproof.contract import Contract
from wireproof.reply import Reply
from wireproof.rules.registry import root_view
from wireproof.rules.square1.receipt import has_receipt, quota_figures

T = TypeVar("T")
WINDOW = 10_000  # exchanges
TEXT_KEPT, ID_KEPT = 400, 200  # characters
_encode = msgspec.json.Encoder().encode


class Trace(Struct, gc=False, array_like=True):
    """All that later exchanges need to know of this one."""

    source: str
    request_id: str = ""  # from the profile's own header
    log_id: str = ""  # from x-request-id
    answer_id: str = ""
    call_id: str = ""  # of its first tool call
    call_id_at: str = ""
    streamed: bool = False
    twin: bytes = b""  # a digest of the request, less its mode
    input_tokens: int = 0
    output_tokens: int = 0
    text: str = ""
    garbled: bool = False
    finish: str = ""
    receipt: bool | None = None  # None where none is due
    started: float = 0
    ended: float = 0
    pools: tuple[tuple[str, float, float], ...] = ()  # name, percent used, when it resets


def trace_of(reply: Reply, contract: Contract) -> Trace:
    trace, answer = Trace(reply.exchange.source), reply.answer
    if name := contract.profile.request_id_header:
        trace.request_id = reply.headers.get(name, "")[:ID_KEPT]
        trace.log_id = reply.headers.get("x-request-id", "")[:ID_KEPT]
    if not (answer and answer.choices and reply.whole) or reply.failure:
        return trace
    if reply.exchange.request and reply.exchange.request.method.upper() != "POST":
        return trace  # a stored answer that is fetched again rightly repeats its ids
    trace.answer_id = answer.id[:ID_KEPT]
    if calls := answer.choices[0].calls:
        trace.call_id, trace.call_id_at = calls[0].id[:ID_KEPT], calls[0].id_at
    trace.streamed = reply.stream is not None
    if reply.options.native and not (reply.stream and reply.stream.malformed):
        _note_answer(reply, trace)
    if reply.intent and contract.profile.meters(reply.model):
        trace.receipt = has_receipt(reply)
    if timing := reply.exchange.timing:
        trace.started, trace.ended = timing.started, timing.started + timing.ended
        trace.pools = tuple((name, used, trace.ended + reset) for name, used, reset in quota_figures(reply))
    return trace


def _note_answer(reply: Reply, trace: Trace) -> None:
    """Keep what the same request's answer in the other mode is compared with."""
    modeless = reply.options.native.copy()
    modeless.pop("stream", None)
    modeless.pop("stream_options", None)
    choice = reply.choices[0]
    trace.twin = sha256(_encode(modeless)).digest()
    trace.input_tokens, trace.output_tokens = reply.input_tokens, reply.output_tokens
    trace.text = choice.text[:TEXT_KEPT]
    trace.garbled = "\ufffd" in choice.text.rstrip("\ufffd")  # a cap may cut the last character in half
    may_hide_a_call = choice.finish == "cap" and reply.options.tools  # the cap can cut one before any of it is sent
    trace.finish = "" if choice.calls or choice.reasoning or may_hide_a_call else choice.finish or ""


class WithHistory(Struct, gc=False):
    """One exchange, against those before it."""

    now: Trace
    same_id: str | None  # where its completion id was last seen
    same_call_id: str | None
    same_request_id: str | None
    same_log_id: str | None
    twin: Trace | None  # the same request in the other mode
    metered: tuple[Trace, ...]  # the latest exchanges with quota figures, if this one has any


class Totals(Struct):
    """A whole live run."""

    receipts: Counter[tuple[bool, bool]]  # by (streamed, has a receipt)
    first_without_receipt: dict[bool, str] = {}  # its source, by whether it was streamed


root_view(WithHistory)
root_view(Totals)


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
        self._call_ids = _Window[str]()
        self._twins = _Window[Trace]()
        self._metered: deque[Trace] = deque(maxlen=32)

    def add(self, trace: Trace) -> WithHistory:
        if trace.pools:
            self._metered.append(trace)
        if trace.receipt is not None:
            self.totals.receipts[trace.streamed, trace.receipt] += 1
        if trace.receipt is False:
            self.totals.first_without_receipt.setdefault(trace.streamed, trace.source)
        source, twin = trace.source or "an earlier exchange", self._twins.swap(trace.twin, trace)
        return WithHistory(
            trace,
            self._ids.swap(trace.answer_id, source),
            self._call_ids.swap(trace.call_id, source) if trace.call_id else None,
            self._request_ids.swap(trace.request_id, source),
            self._log_ids.swap(trace.log_id, source),
            twin if twin and twin.streamed != trace.streamed else None,
            tuple(self._metered) if trace.pools else (),
        )
