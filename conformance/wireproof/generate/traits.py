"""Traits, the named parts of a drawn request, and how a request is written from them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from wireproof.conversation import Message, Prompt, Tool
from wireproof.generate.samples import PLAIN
from wireproof.generate.schema import RequestSchema
from wireproof.wire.exchange import Headers, Json

# The profile's `answers` say which rule each group falls under. Only traits of one group share a request.
Group = Literal[
    "listed",  # the contract lists it, so it must be accepted
    "history",  # the protocol's owner accepts it, though a model's template may not
    "tool-schema",
    "large-body",
    "inferred-bound",
    "refusable",  # it may be refused, but not with a 5xx
]
USER, ASSISTANT = Message.of("user", PLAIN), Message.of("assistant", "OK")


@dataclass(frozen=True, eq=False)
class Trait:
    """One thing that a valid request can have. Its items and tools are in the protocol's own form."""

    name: str  # the same in every run, since findings and waivers use it
    group: Group = "listed"
    opening: Sequence[Json] = ()  # items that start the history
    round: Sequence[Json] = ()  # items from a user's turn to an assistant's, which may stand anywhere
    ending: Sequence[Json] = ()  # the last turn, in place of a plain one
    tools: Sequence[Json] = ()
    values: Mapping[str, Any] = field(default_factory=dict)  # by site
    headers: Headers = field(default_factory=dict)
    rewrite: Callable[[bytes], bytes] | None = None  # a change to the body that no JSON value can express
    requires: tuple["Trait", ...] = ()  # traits that a request with this one has too
    variant_of: str = ""  # a simpler trait; if that is refused, this one is not tried
    reserves: tuple[str, ...] = ()  # sites that no other trait in the request may set
    mode: Json | None = None  # the one in which it matters, for a request that is sent in one mode only
    is_alone: bool = False  # it shares a request with no other trait

    @property
    def slots(self) -> set[str]:
        """What only one trait in a request can fill."""
        slots = {*self.values, *self.reserves, *self.headers}
        if self.rewrite:
            slots.add("rewrite")
        if self.ending:
            slots.add("ending")
        if self.opening and self.group == "listed":  # no contract lists two openings in a row
            slots.add("opening")
        return slots

    def builds_on(self, other: "Trait") -> bool:
        return self.variant_of == other.name or any(trait.name == other.name for trait in with_required([self]))


@dataclass(frozen=True, eq=False)
class ProtocolForms:
    """What drawing needs to know of one protocol, beyond its codec and its document."""

    own_traits: Callable[["Writer", Trait], list[Trait]]  # given the trait that declares a tool
    groups: Mapping[str, Group]  # neutral traits that this protocol's contract puts in another group
    left_out: tuple[str, ...]  # globs over the names of neutral traits that the protocol does not allow
    own_oddities: Callable[["Writer", Trait], list[Trait]]  # see generate/oddities.py
    second_modes: int  # how many of the fullest valid requests are sent both plain and streamed
    most_invalid: int  # requests in a default run
    most_oddities_let_through: int  # that we pay for, before the rest are sent as one
    not_drawn: tuple[str, ...] = ()  # sites that the tool cases send, with room for a call
    stated_bounds: tuple[str, ...] = ()  # traits that are `listed` only where the loaded document has their bound
    text_sites: tuple[str, ...] = ()  # fields in the history that take any text, where the document lists them
    reserves: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # `Trait.reserves`, by name


def with_required(traits: Iterable[Trait]) -> list[Trait]:
    """These traits, each once and after those that it requires."""
    found: dict[str, Trait] = {}
    for trait in traits:
        for each in [*with_required(trait.requires), trait]:
            found.setdefault(each.name, each)
    return list(found.values())


def can_share(traits: Sequence[Trait]) -> bool:
    """Whether one request can have all of these."""
    slots = [slot for trait in with_required(traits) for slot in trait.slots]
    return len(slots) == len(set(slots)) and not any(trait.is_alone for trait in traits)


class Writer:
    """Writes neutral values in one protocol's form, and whole requests from traits."""

    def __init__(self, schema: RequestSchema) -> None:
        self.schema, self.protocol = schema, schema.protocol
        self._history = self.protocol.history_field
        self._plain_round = self._write([USER, ASSISTANT])[self._history]
        self._plain_ending = self.items(USER)

    def _write(self, messages: Sequence[Message], **options: Any) -> Json:
        prompt = Prompt(messages=messages, model="model", cap=self.schema.least_cap, **options)
        return self.protocol.write_request(prompt)

    def items(self, *messages: Message) -> list[Json]:
        """Turns as they are written in the middle of a history."""
        items: list[Json] = self._write([USER, ASSISTANT, *messages])[self._history]
        return items[len(self._plain_round) :]

    def opening(self, *messages: Message) -> dict[str, Any]:
        """A trait's fields for turns that start a history. A codec may move instructions to a field of their own."""
        request = self._write([*messages, USER, ASSISTANT])
        return {"opening": request[self._history][: -len(self._plain_round)], "values": self._added(request)}

    def tools(self, *tools: Tool) -> list[Json]:
        written: list[Json] = self._write([USER], tools=tools)["tools"]
        return written

    def values(self, **options: Any) -> Json:
        """The top-level values, by site, that these fields of `Options` become."""
        return self._added(self._write([USER], **options))

    def _added(self, request: Json) -> Json:
        plain = self._write([USER])
        return {f"/{name}": value for name, value in request.items() if name not in plain}

    def request(self, traits: Iterable[Trait]) -> Json:
        """A plain request with these traits, for a made-up model."""
        traits = with_required(traits)
        request: Json = self.schema.required | self._write([USER])
        history = [item for trait in traits for item in trait.opening]
        history += [item for trait in traits for item in trait.round]
        ending = [item for trait in traits for item in trait.ending]
        if history or ending:
            request[self._history] = history + (ending or self._plain_ending)
        if tools := [tool for trait in traits for tool in trait.tools]:
            request["tools"] = tools
        request = {name: _unshared(value) for name, value in request.items()}
        for trait in traits:
            for site, value in trait.values.items():
                self._set(request, site, _unshared(value))
        return request

    def _set(self, request: Json, site: str, value: Any) -> None:
        """Put a value in the first object that has a place for it."""
        parent_site, _, name = site.rpartition("/")
        if not parent_site:
            request[name] = value
            return
        for parent in self.schema.walk(request):
            if name in parent.properties and self.schema.child_site(parent, name) == site:
                parent.value[name] = value
                return


def _unshared(value: Any) -> Any:
    """A copy in which no two places hold the same object, which `deepcopy` does not give."""
    if isinstance(value, dict):
        return {name: _unshared(child) for name, child in value.items()}
    return [_unshared(child) for child in value] if isinstance(value, list) else value
