"""Stored responses, which a later request can continue or refer to."""

from copy import deepcopy
from dataclasses import dataclass

from wireproof.wire.exchange import Json

MOST_RESPONSES = 2000  # the oldest is then forgotten
_PART_TYPES = ("input_text", "input_file")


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

    def previous(self, fields: Json) -> Stored | None:
        """The response that a request continues: the one that it names, or the last one of its conversation."""
        conversation = fields.get("conversation")
        if not conversation:
            return self.responses.get(fields.get("previous_response_id") or "")
        named = {"id": conversation} if isinstance(conversation, str) else conversation
        members = (
            stored for stored in reversed(self.responses.values()) if stored.response.get("conversation") == named
        )
        return next(members, None)

    def history(self, fields: Json) -> list[Json]:
        """The items of the previous response, and then the request's own, with references to stored ones resolved."""
        previous, given = self.previous(fields), fields.get("input", [])
        is_one_message = isinstance(given, str) or any(item.get("type") in _PART_TYPES for item in given)
        items = [{"role": "user", "content": given}] if is_one_message else given
        return (previous.history if previous else []) + [self._resolved(item) for item in items]

    def _resolved(self, item: Json) -> Json:
        if item.get("type") != "item_reference":
            return item
        outputs = (output for stored in self.responses.values() for output in stored.response["output"])
        return next((output for output in outputs if output["id"] == item["id"]), item)
