"""A record of how one model's requests have fared, which the retry policy reads."""

import math
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from wireproof.reply import Reply

MOST_HANGS = 3  # in a row, for one kind of request
OUTAGE = 8  # failures in a row, after which all requests wait for the control
ENOUGH_PROOF = 2  # confirmed failures of one kind, after which another needs no control


class RequestKind(NamedTuple):
    """Requests that are likely to fare alike."""

    path: str
    intent: str
    streamed: bool
    with_tools: bool

    @property
    def groups(self) -> list[str]:
        """The wider groups in which 429s are counted."""
        groups = ["all", "streamed" if self.streamed else "plain"]
        return [*groups, "invalid"] if self.intent == "invalid" else groups


@dataclass
class Health:
    fastest: float = math.inf  # seconds that the quickest completion took
    failed_in_a_row: int = 0  # without those of kinds that are known to be broken
    is_flaky: bool = False  # some request has failed and then worked
    controls: int = 0  # that have worked
    hangs: Counter[RequestKind] = field(default_factory=Counter)  # in a row
    confirmed: Counter[RequestKind] = field(default_factory=Counter)  # failures
    limited_since: dict[str, float] = field(default_factory=dict)  # by group: when its unbroken 429s began

    @property
    def is_in_outage(self) -> bool:
        return self.failed_in_a_row >= OUTAGE

    def is_known_broken(self, kind: RequestKind) -> bool:
        return self.confirmed[kind] >= ENOUGH_PROOF

    def has_given_up_on(self, kind: RequestKind) -> bool:
        """Whether such requests never end. Once one kind has been given up, another gets a single chance."""
        is_any_given_up = max(self.hangs.values(), default=0) >= MOST_HANGS
        return self.hangs[kind] >= (1 if is_any_given_up else MOST_HANGS)

    def limited_for(self, kind: RequestKind) -> float:
        """The seconds for which such requests have had nothing but 429s."""
        now = time.time()
        return now - min(self.limited_since.get(group, now) for group in kind.groups)

    def record(self, reply: Reply, kind: RequestKind, *, is_retried: bool) -> None:
        self.hangs[kind] = self.hangs[kind] + 1 if is_endless(reply) else 0
        if kind.intent == "scripted":  # it may fail on purpose
            return
        self._record_rate_limit(reply, kind)
        if not reply.failure:
            self.failed_in_a_row = 0
        elif is_retried and not (is_endless(reply) or self.confirmed[kind] or reply.status == 429):
            self.failed_in_a_row += 1
        if reply.ok and reply.choices and (timing := reply.exchange.timing):
            self.fastest = min(self.fastest, timing.ended)

    def _record_rate_limit(self, reply: Reply, kind: RequestKind) -> None:
        """Only a request that was sent after the 429s began can end them. A refusal may bypass the limiter."""
        sent = reply.exchange.timing.started if reply.exchange.timing else 0
        for group in kind.groups:
            if reply.status == 429:
                self.limited_since.setdefault(group, time.time())
            elif (reply.choices or group == "invalid") and sent > self.limited_since.get(group, sent):
                del self.limited_since[group]


def is_endless(reply: Reply) -> bool:
    return reply.exchange.ending in ("timeout", "oversize")
