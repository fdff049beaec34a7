"""How one model has fared so far, which decides how much patience its next failure gets."""

import math
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from wireproof.reply import Reply

MOST_HANGS = 3  # in a row, for one kind of request


class Kind(NamedTuple):
    """Requests that are likely to fare alike."""

    path: str
    intent: str
    streamed: bool
    with_tools: bool

    @property
    def rows(self) -> tuple[str, ...]:
        """The wider groups in which 429s are counted."""
        return ("all", "streamed" if self.streamed else "plain", *(["invalid"] if self.intent == "invalid" else []))


@dataclass
class Health:
    fastest: float = math.inf  # seconds that the quickest completion took
    failed_in_a_row: int = 0  # less those of kinds that are known to be broken
    is_flaky: bool = False  # some request has failed and then worked
    controls: int = 0  # that have worked
    hangs: Counter[Kind] = field(default_factory=Counter)
    confirmed: Counter[Kind] = field(default_factory=Counter)
    limited_since: dict[str, float] = field(default_factory=dict)  # when each unbroken row of 429s began

    def note_limit(self, reply: Reply, kind: Kind) -> None:
        """Only a request that was sent after a row began can end it. A refusal may pass by the limiter."""
        sent = reply.exchange.timing.started if reply.exchange.timing else 0
        for row in kind.rows:
            if reply.status == 429:
                self.limited_since.setdefault(row, time.time())
            elif (reply.choices or row == "invalid") and sent > self.limited_since.get(row, sent):
                del self.limited_since[row]

    def limited_for(self, kind: Kind) -> float:
        return time.time() - min(self.limited_since.get(row, math.inf) for row in kind.rows)

    @property
    def most_hangs(self) -> int:
        """Once one kind of request has been given up, another gets a single chance."""
        return 1 if max(self.hangs.values(), default=0) >= MOST_HANGS else MOST_HANGS
