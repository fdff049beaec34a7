"""Views that compare exchanges. Each exchange leaves a small trace, and a bounded window remembers them."""

from collections import Counter, OrderedDict, deque
from hashlib import blake2b

import msgspec
from msgspec import Struct

from wireproof.chat import as_dict, as_text
from wireproof.contract import Contract
from wireproof.reply import Reply
from wireproof.rules.views import POOLS, number, numeric

WINDOW = 20_000  # exchanges
TEXT_KEPT = 400
_encode = msgspec.json.Encoder().encode


class Trace(Struct, gc=False, array_like=True):
    """All that later exchanges need to know of this one."""

    source: str
    request_ids: list[tuple[str, str]] = []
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
    pools: list[tuple[str, float, float]] = []  # name, percent used, when it resets


def trace_of(reply: Reply, contract: Contract) -> Trace:
    trace = Trace(reply.exchange.source)
    if name := contract.profile.request_id_header:
        trace.request_ids = [(key, value[:200]) for key in (name, "x-request-id") if (value := reply.headers.get(key))]
    if not ((completion := reply.completion) and completion.choices and reply.whole) or reply.failure:
        return trace
    choice = completion.choices[0]
    trace.completion_id = as_text(completion.head.get("id"))[:200]
    trace.streamed = reply.stream is not None
    if (fields := reply.ask.fields) and not (reply.stream and reply.stream.malformed):
        modeless = {key: value for key, value in fields.items() if key != "stream" and key != "stream_options"}
        trace.twin = blake2b(_encode(modeless), digest_size=12).digest()
        trace.prompt_tokens = min(max(reply.tokens("prompt_tokens") or 0, 0), 1 << 40)
        trace.completion_tokens = min(max(reply.tokens("completion_tokens") or 0, 0), 1 << 40)
        trace.text, trace.garbled = choice.text[:TEXT_KEPT], "\ufffd" in choice.text.rstrip("\ufffd")
        trace.finish = "" if choice.calls or choice.reasoning else as_text(choice.reason)[:40]
    prefix = contract.profile.unmetered_prefix
    if reply.intent and not (prefix and as_text(fields.get("model")).startswith(prefix)):
        trace.receipt = b'"wellspring"' in reply.body
    if timing := reply.exchange.timing:
        trace.started, trace.ended = timing.started, timing.started + timing.ended
        for pool in POOLS:
            figures = as_dict(as_dict(completion.receipt).get(pool))
            used, reset = numeric(figures.get("used_pct")), numeric(figures.get("resets_in_seconds"))
            if not (figures or reply.stream):  # a stream's headers are estimates
                used, reset = (number(reply.headers.get(f"x-{pool}-{part}")) for part in ("used-pct", "reset"))
            if used is not None and reset:
                trace.pools.append((pool, float(used), trace.ended + reset))
    return trace


class Sequel(Struct, gc=False):
    """One exchange, against those before it."""

    now: Trace
    same_id: str | None  # where its completion id was first seen
    same_request_ids: list[tuple[str, str, str]]  # header, value, where
    twin: Trace | None  # the same request in the other mode
    metered: deque[Trace]  # the latest exchanges with quota figures


class Totals(Struct):
    """A whole live run."""

    receipts: Counter[tuple[bool, bool]]  # by (streamed, has a receipt)


class History:
    def __init__(self) -> None:
        self.totals = Totals(Counter())
        self._ids: OrderedDict[object, str] = OrderedDict()
        self._twins: OrderedDict[tuple[bytes, bool], Trace] = OrderedDict()
        self._metered: deque[Trace] = deque(maxlen=32)

    def add(self, trace: Trace) -> Sequel:
        ids, twins = self._ids, self._twins
        sequel = Sequel(trace, None, [], None, self._metered)
        if trace.completion_id:
            sequel.same_id = ids.get(trace.completion_id)
            ids[trace.completion_id] = trace.source
        for key in trace.request_ids:
            if key in ids:
                sequel.same_request_ids.append((*key, ids[key]))
            ids[key] = trace.source
        if trace.twin:
            sequel.twin = twins.get((trace.twin, not trace.streamed))
            twins[trace.twin, trace.streamed] = trace
        if trace.pools:
            self._metered.append(trace)
        if trace.receipt is not None:
            self.totals.receipts[trace.streamed, trace.receipt] += 1
        while len(ids) > 3 * WINDOW:
            ids.popitem(last=False)
        if len(twins) > WINDOW:
            twins.popitem(last=False)
        return sequel
