"""What is known about one model on one protocol."""

from dataclasses import dataclass, field
from typing import Protocol

from wireproof.live.health import Health
from wireproof.live.session import Excuse
from wireproof.reply import Reply
from wireproof.wire.exchange import Intent, Json


class Learner(Protocol):
    """Learns a model's limits from its replies, and fits requests to them."""

    def adapt(self, body: Json, intent: Intent) -> Json | None:
        """The request as the model takes it, or None if its point is a parameter that the model refuses."""

    def review(self, reply: Reply) -> Excuse | None:
        """Learn from a reply. If it is a refusal that is no fault of the gateway's, say why."""

    def describe(self) -> list[str]:
        """What has been learned, in sentences."""


@dataclass
class Facts:
    """What the preflight learned about a model, and the run since."""

    features: set[str] = field(default_factory=set)
    defaults: Json = field(default_factory=dict)  # fields that every request carries
    effort: str | None = None  # the reasoning effort that every request carries
    least_cap: int = 1
    cap_alias: str = ""  # the field that takes its cap, if not the protocol's usual one
    refused: dict[str, str] = field(default_factory=dict)  # by parameter that it refuses: its words
    reasons: bool = False  # it has been seen to reason, or is listed as able to
    always_reasons: bool = False  # even at `effort`
    shows_reasoning: bool = False  # as text, which lets us hang up while it reasons
    entry: Json = field(default_factory=dict)  # its entry in the model list
    embedding_model: str = ""
    toolless_model: str = ""
    catalog_served: bool = False
    health: Health = field(default_factory=Health)
    learner: Learner | None = None
    withheld: dict[tuple[str, str, str], str] = field(default_factory=dict)  # why, by case, kind and cause

    def withhold(self, intent: Intent, why: str) -> None:
        """Note a request that cannot be put to this model."""
        self.withheld.setdefault((intent.case, intent.kind, intent.cause), why)
