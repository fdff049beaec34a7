"""Stored responses, which a later request can continue or refer to."""

from copy import deepcopy
from dataclasses import dataclass

from wireproof.wire.exchange import Json

MOST_RESPONSES = 2000  # the oldest is then forgotten


@dataclass
class Stored:
    response: Json
    history: list[Json]  # the items that led to it, and then its output


class Store:
    def __init__(self) -> None:
        self.responses: dict[str, Stored] = {}

    def keep(self, fields: Json, response: Json) -> None:
        if not response["store"]:
            return
        response = deepcopy(response)  # a fault may still change the one that is sent
        self.responses[response["id"]] = Stored(response, self.history(fields) + response["output"])
        if len(self.responses) > MOST_RESPONSES:
            del self.responses[next(iter(self.responses))]

    def retrieve(self, response_id: str) -> Json:
        return deepcopy(self.responses[response_id].response)

    def history(self, fields: Json) -> list[Json]:
        """The items of the previous response, and then the request's own, with references to stored ones resolved."""
        previous = self.responses.get(fields.get("previous_response_id") or "")
        given = fields.get("input", [])
        items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        return (previous.history if previous else []) + [self._resolved(item) for item in items]

    def _resolved(self, item: Json) -> Json:
        if item.get("type") != "item_reference":
            return item
        outputs = (output for stored in self.responses.values() for output in stored.response["output"])
        return next((output for output in outputs if output["id"] == item["id"]), item)
