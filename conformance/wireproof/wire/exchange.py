"""Evidence: one request and what came back, whether sent by us, proxied or imported."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

Json = dict[str, Any]
Headers = dict[str, str]  # names in lower case
Details = TypeVar("Details", bound=Struct)

Secret = Literal["key", "upstream key", "possible key"]  # the last is a short key, which may be there by chance
Ending = Literal[
    "complete",
    "cut",  # the connection failed or broke
    "timeout",  # our deadline passed
    "oversize",  # our size cap was reached
    "undecodable",  # the bytes do not fit their Content-Encoding
    "lingered",  # still open a grace period after the frame that ends the stream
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


class Context(Struct, frozen=True, omit_defaults=True, gc=False, kw_only=True):
    """What the sender of a request knew, and a rule needs. Stored evidence has these names, so they never change."""

    second: bool = False  # this is a second sample, sent because the first could have been chance
    fails: bool = False  # the scripted upstream was told to fail
    trial: bool = False  # if this request fails, smaller ones follow, and only the last is held against the gateway
    named: bool = False  # the user named this other model, so the run needs its answer
    authorization: str | None = None  # a made-up credential that was sent in place of the key; "" for none
    models: tuple[str, ...] = ()  # those under test, which the model list should hold
    baseline: float | None = None  # the seconds that a short answer takes
    unstopped: str | None = None  # the answer to the same prompt without a stop
    ceiling: int | None = None  # the model's own limit on output tokens
    prompt_without: int | UnsetType | None = UNSET  # input tokens of the same prompt without the part under test
    omitted: Any = UNSET  # what the response held when the request left out the field under test
    details: dict[str, Json] = {}  # a scenario's own Struct, by its class name

    def with_details(self, details: Struct) -> "Context":
        """Add facts that only one scenario and its rules share."""
        return replace(self, details=self.details | {type(details).__name__: msgspec.to_builtins(details)})

    def read(self, kind: type[Details]) -> Details | None:
        """The facts that `with_details` added, if they are of this kind."""
        stored = self.details.get(kind.__name__)
        return None if stored is None else msgspec.convert(stored, kind)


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
    context: Context = msgspec.field(default_factory=Context, name="known")
    protocol: str = ""  # evidence without one is of the default protocol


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
    caller: str = ""  # the test that made a watched call


def fold_headers(pairs: Iterable[tuple[Any, Any]]) -> Headers:
    """Lower the names, and join repeated headers as HTTP does."""
    headers: Headers = {}
    for name, value in pairs:
        key = str(name).lower()
        if type(value) is not str:
            value = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        headers[key] = f"{headers[key]}, {value}" if key in headers else value
    return headers
