"""Which of the things that a client sends a gateway refuses, and has never been seen to take."""

from collections.abc import Iterable

from wireproof.clients.catalog import Client
from wireproof.clients.forecast import Forecast
from wireproof.clients.measurements import heading_for
from wireproof.clients.observations import BLAMED, REFUSED, TOOK
from wireproof.protocols import PROTOCOLS

ERROR = "gets an error"


def imitation_of(client: str, request: str = "") -> str:
    """The cause, and so the trait, of one request that imitates a client."""
    return f"{request} as {client} sends it"


def _traits(observed: Iterable[str], prefix: str) -> set[str]:
    return {each.removeprefix(prefix) for each in observed if each.startswith(prefix)}


class Refusals:
    def __init__(self, protocol: str, observations: list[tuple[str, ...]], *, is_live: bool) -> None:
        """Each of `observations` is of one exchange."""
        self._protocol, self._is_live = protocol, is_live
        self._taken = {trait for observed in observations for trait in _traits(observed, TOOK)}
        self._certain: set[str] = set()
        self._suspected: set[str] = set()
        cap_field = PROTOCOLS[protocol].cap_field
        if is_live and self._taken and cap_field not in self._taken:  # a run uses another name only if it must
            self._certain.add(cap_field)
        suspects = [_traits(each, BLAMED) | _traits(each, REFUSED) for each in observations]
        for traits in sorted((each - self._taken for each in suspects), key=len):
            if len(traits) == 1:
                self._certain |= traits
            elif self._certain.isdisjoint(traits):
                self._suspected |= traits

    def met_by(self, client: Client) -> dict[str, Forecast]:
        """By what was refused. In a recording, the caller may just have sent a wrong value."""
        sent = {*client.sends, *heading_for(self._protocol).sends.get(client.id, ())}
        sent |= {trait for trait in self._certain if trait.endswith(imitation_of(client.id))}
        met = {
            f"the gateway may refuse {trait}": Forecast("at_risk", ERROR) for trait in sorted(sent & self._suspected)
        }
        for trait in sorted(sent & self._certain):
            met[f"the gateway refuses {trait}"] = Forecast("breaks" if self._is_live else "at_risk", ERROR)
        if client.cap_field in self._certain - sent:
            met[f"the gateway refuses {client.cap_field}"] = Forecast("at_risk", f"{ERROR} if it sets a cap")
        return met

    def took_imitation_of(self, client: Client) -> bool:
        return any(trait.endswith(imitation_of(client.id)) for trait in self._taken)
