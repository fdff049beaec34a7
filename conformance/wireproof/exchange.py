"""Evidence: one request and what came back, whether sent by us, proxied or imported."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, Literal

from msgspec import Struct

Json = dict[str, Any]
Headers = dict[str, str]  # names in lower case

Secret = Literal["key", "upstream key"]
Ending = Literal[
    "complete",
    "cut",  # the connection failed or broke
    "timeout",  # our deadline passed
    "oversize",  # our size cap was reached
    "undecodable",  # the bytes do not fit their Content-Encoding
    "lingered",  # still open after [DONE] and a grace period
    "abandoned",  # the client hung up on purpose
]


class Request(Struct, frozen=True, gc=False):
    """What was sent. `headers` and `body` are None where a recording lacks them."""

    method: str
    url: str
    headers: Headers | None = None
    body: bytes | None = None


class Response(Struct, frozen=True, gc=False):
    """What came back, decompressed. `status` and `headers` are None where a recording lacks them."""

    status: int | None
    headers: Headers | None
    body: bytes


class Intent(Struct, frozen=True, omit_defaults=True, gc=False):
    """Why wireproof sent a request, which decides what the right answer is."""

    kind: Literal["valid", "invalid", "optional", "scripted"]
    cause: str  # what is being tried, or the one named fault
    case: str = ""
    model: str = ""
    attempt: int = 1
    confirming: bool = False  # it has failed before while the control request worked
    deniable: bool = False  # 401 or 403 is an answer here, not a sign that the key stopped working
    dispensable: bool = False  # the run is complete without an answer to it
    other_model: bool = False  # it is for another real model, which may be out of service while ours works
    known: Json = {}  # what the sender knew and a rule needs


class Timing(Struct, frozen=True, gc=False):
    """`started` is in Unix seconds, and every other time in seconds after it."""

    started: float
    headers: float
    ended: float
    arrivals: list[tuple[int, float]] = []  # (bytes of body so far, time)

    @property
    def longest_gap(self) -> float:
        """The longest silence after the headers."""
        times = [self.headers, *(time for _, time in self.arrivals)]
        return max((later - earlier for earlier, later in pairwise(times)), default=0)


class Leak(Struct, frozen=True, gc=False):
    """A secret that redaction found, and where."""

    secret: Secret
    at: str


class Exchange(Struct, frozen=True, gc=False):
    """One request and its response. Rules judge this and nothing else."""

    request: Request | None
    response: Response | None
    ending: Ending = "complete"
    detail: str = ""  # the transport's own words for a bad ending
    intent: Intent | None = None
    timing: Timing | None = None
    leaks: tuple[Leak, ...] = ()
    upstream: tuple["Exchange", ...] = ()  # the scripted upstream's side of this exchange
    source: str = ""  # file and entry


def fold_headers(pairs: Iterable[tuple[Any, Any]]) -> Headers:
    """Lower the names, and join repeated headers as HTTP does."""
    headers: Headers = {}
    for name, value in pairs:
        key = str(name).lower()
        if type(value) is not str:
            value = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        headers[key] = f"{headers[key]}, {value}" if key in headers else value
    return headers
