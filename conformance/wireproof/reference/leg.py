"""The upstream's half of one relayed turn. A fault of the relay is a change to it."""

from dataclasses import dataclass, field

from wireproof.wire.exchange import Headers, Json

PING_AFTER = 8.0  # seconds of silence


@dataclass
class Leg:
    protocol: str = "chat"
    body: Json = field(default_factory=dict)
    headers: Headers = field(default_factory=dict)
    own_stops: tuple[str, ...] = ()  # those that the relay applies itself
    own_cap: int | None = None
    piece_kind: str = ""  # of the latest piece of the answer: "text" or "reasoning"
    piece: str = ""
    cited_url: str = ""
    has_usage: bool = True
    status: int = 0  # of a refusal
    failure: str = ""  # in the upstream's own words
    ping_after: float | None = PING_AFTER
    hold_for: float = 0  # seconds before the first frame is passed on
    closes_with_client: bool = True
