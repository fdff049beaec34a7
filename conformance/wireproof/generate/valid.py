"""Every trait that a contract allows, and a few requests that between them have them all."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property

from wireproof.contract import Contract
from wireproof.conversation import Message
from wireproof.errors import IncompleteError
from wireproof.generate.fields import field_traits
from wireproof.generate.histories import declared_tool, history_traits
from wireproof.generate.samples import PLAIN
from wireproof.generate.schema import RequestSchema
from wireproof.generate.tool_schemas import tool_traits
from wireproof.generate.traits import ASSISTANT, ProtocolForms, Trait, Writer, can_share, with_required

LARGE_BODY = 1 << 20  # bytes; the most that nginx takes by default
MOST_TRAITS = 32  # in one request, so that a small model on a CPU can read it in time
_HALF_EMOJI = "HALF-EMOJI"


def _padded(body: bytes) -> bytes:
    """White space between JSON tokens costs no model tokens."""
    return b"{" + body[1:].rjust(LARGE_BODY - 1)


def _with_lone_surrogate(body: bytes) -> bytes:
    """What JavaScript sends after it has cut a string inside an emoji."""
    return body.replace(_HALF_EMOJI.encode(), rb"\ud83d")


def _escaped(body: bytes) -> bytes:
    """As Python writes JSON by default: in ASCII, with surrogate pairs."""
    return json.dumps(json.loads(body), separators=(",", ":")).encode()


class Catalog:
    """The traits of one contract, for a model with or without tools and images."""

    def __init__(self, contract: Contract, forms: ProtocolForms, *, has_tools: bool, has_images: bool) -> None:
        self.schema, self.forms = RequestSchema(contract), forms
        self.writer = Writer(self.schema)
        self.tool = declared_tool(self.writer)
        self.has_tools = has_tools and not self.schema.is_held_back("/tools")
        self.has_images = has_images
        for found in self.schema.schema.violations(self.writer.request([])):
            wanted = f"{found.expected} at {found.pointer or 'the top'}"
            raise IncompleteError(f"no drawn request fits the document, which wants {wanted}")

    @cached_property
    def traits(self) -> list[Trait]:
        """Each trait that the document, the profile and the model's features allow."""
        shapes = self._allowed(
            [
                self.tool,
                *history_traits(self.writer, self.tool, has_images=self.has_images),
                *tool_traits(self.writer, self.tool),
                *self.forms.own_traits(self.writer, self.tool),
            ]
        )
        carriers = [trait for trait in shapes if trait.group == "listed"]
        return shapes + self._allowed([*field_traits(self.writer, self.forms, carriers), *self._encodings()])

    def _encodings(self) -> Iterator[Trait]:
        yield Trait("one-mebibyte", "large-body", rewrite=_padded)
        ending = self.writer.items(Message.of("user", f"{PLAIN} {_HALF_EMOJI}"))
        yield Trait("lone-surrogate", "refusable", ending=ending, rewrite=_with_lone_surrogate)
        wave = self.writer.items(Message.of("user", "é 🌊"), ASSISTANT)
        yield Trait("escaped-json", "history", round=wave, rewrite=_escaped)
        yield Trait("charset", "history", headers={"content-type": "application/json; charset=utf-8"})
        # SDKs send one Accept header whatever the mode, and only `stream` decides the mode.
        yield Trait("accept-json", "history", headers={"accept": "application/json"}, mode={"stream": True})
        yield Trait("accept-events", "history", headers={"accept": "text/event-stream, application/json"}, mode={})

    def _allowed(self, traits: Sequence[Trait]) -> list[Trait]:
        return [self._adjusted(trait) for trait in traits if self.allows(trait)]

    def allows(self, trait: Trait) -> bool:
        if any(fnmatchcase(trait.name, glob) for glob in self.forms.left_out):
            return False
        if not self.has_tools and any(each.tools or "/tools" in each.values for each in with_required([trait])):
            return False
        if any(self.schema.is_held_back(site) for site in trait.values):
            return False
        request = self.writer.request([trait])
        if any(self.schema.own_document_refuses(request, site[1:]) for site in trait.values):
            return False
        return self.schema.accepts(request)

    def _adjusted(self, trait: Trait) -> Trait:
        """A trait in the group that this contract gives it."""
        group = trait.group
        if group != "refusable":
            group = self.forms.groups.get(trait.name, group)
        if group == "listed" and trait.name in self.forms.stated_bounds and not self._is_stated_bound(trait):
            group = "inferred-bound"
        return replace(trait, group=group, reserves=self.forms.reserves.get(trait.name, trait.reserves))

    def _is_stated_bound(self, trait: Trait) -> bool:
        """Whether the document itself, without the profile's limits, has this trait's number as a bound."""
        [(site, number)] = trait.values.items()
        forms = self.schema.forms(self.schema.fields[site[1:]], site="")
        return any(number in (form.get("minimum"), form.get("maximum")) for form in forms)


def pack(traits: Sequence[Trait], drawn_order: Sequence[Trait]) -> list[list[Trait]]:
    """Few lists of traits, each of which one request can have.

    Which traits go together follows `traits`, so that the cost is the same for every seed. Their order within a
    request follows `drawn_order`, except that openings stay in the order in which they make sense.
    """
    packs: list[list[Trait]] = []
    for trait in sorted(traits, key=lambda trait: not trait.slots):  # those that are hard to place go first
        with_room = (each for each in packs if _has_room(each, trait))
        if chosen := next(with_room, None):
            chosen.append(trait)
        else:
            packs.append([trait])
    return [sorted(each, key=lambda trait: -1 if trait.opening else drawn_order.index(trait)) for each in packs]


def _has_room(traits: list[Trait], trait: Trait) -> bool:
    return len(traits) < MOST_TRAITS and traits[0].group == trait.group and can_share([*traits, trait])
