"""How views and rules are declared. A rule's level and words are in the profile's ledger, under the same id."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from types import NoneType
from typing import Any, TypeVar, get_args, get_type_hints

from msgspec import Struct

from wireproof.errors import InputError, unknown
from wireproof.protocols import PROTOCOLS
from wireproof.rules.plugins import BUILT_IN_MODULES, origin_of

ANY_PROTOCOL = ""


class Finding(Struct, frozen=True, gc=False):
    """One breach. `at` is a JSON pointer, a header, a frame, or another named place."""

    at: str
    expected: str
    actual: str
    other_at: str = ""  # for a finding that compares two exchanges, or two sides of one: the place in the other
    other_source: str = ""  # that other exchange's source, or "upstream"


class Undecided(Struct, frozen=True, gc=False):
    """The occasion came, but the evidence settles nothing."""

    reason: str
    wants_second_sample: bool = False  # the same probe once more would settle it


class Group(Enum):
    """Rules whose failure makes part of a response unreliable. Another rule can come `after` a whole group."""

    FRAMING = "the stream could not be read whole"
    SCHEMA = "the body or an event has the wrong shape"
    CALLS = "the tool calls could not be assembled"
    FINISH = "the reason for ending is not known"
    TEXT = "the text is not what the model wrote"


Findings = Iterator[Finding | Undecided]
Check = TypeVar("Check", bound=Callable[[Any], Findings])
Builder = TypeVar("Builder", bound=Callable[[Any], object])


class View(Struct, frozen=True):
    """A kind of evidence that rules can ask for. `build` derives it from its parent, or returns None."""

    kind: type
    parent: type | None = None  # None for a view that the engine itself supplies
    build: Callable[[Any], object] | None = None
    protocol: str = ANY_PROTOCOL


class Rule(Struct, frozen=True):
    id: str
    view: type
    check: Callable[[Any], Findings]
    when: Callable[[Any], object] | None = None
    after: frozenset[str | Group] = frozenset()
    group: Group | None = None
    protocol: str = ANY_PROTOCOL


VIEWS: dict[type, View] = {}
RULES_BY_ORIGIN: dict[str, dict[tuple[str, str], Rule]] = defaultdict(dict)  # then by protocol and id
RULES = RULES_BY_ORIGIN[BUILT_IN_MODULES]


def check_protocol(name: str) -> None:
    if name != ANY_PROTOCOL and name not in PROTOCOLS:
        raise unknown("protocol", name, PROTOCOLS)


def root_view(kind: type) -> None:
    VIEWS[kind] = View(kind)


def view(*, protocol: str = ANY_PROTOCOL) -> Callable[[Builder], Builder]:
    """Register a function that takes one view and returns another, or None if the evidence for it is not there."""
    check_protocol(protocol)

    def register(build: Builder) -> Builder:
        parent = _view_of_parameter(build)
        kind = _returned_class(build)
        if kind in VIEWS:
            raise InputError(f"the view {kind.__name__} is declared twice")
        VIEWS[kind] = View(kind, parent.kind, build, protocol or parent.protocol)
        return build

    return register


def rule(
    name: str,
    *,
    when: Callable[[Any], object] | None = None,
    after: Iterable[str | Group] = (),
    group: Group | None = None,
    protocol: str = ANY_PROTOCOL,
) -> Callable[[Check], Check]:
    """Register a pure function of the view that its parameter's annotation names.

    The rule is not applicable without that view, or unless `when` holds. Where a rule in `after` has failed,
    its findings count as symptoms of that failure. It is for the protocol of its view, unless one is given.
    """
    if not isinstance(name, str):
        raise InputError('give the rule its id, as in @rule("vendor.clause")')
    check_protocol(protocol)
    blockers = frozenset([after] if isinstance(after, str) else after)

    def register(check: Check) -> Check:
        needed = _view_of_parameter(check)
        own_protocol = protocol or needed.protocol
        declared = RULES_BY_ORIGIN[origin_of(check)]
        overlapping = [ANY_PROTOCOL, own_protocol] if own_protocol else [ANY_PROTOCOL, *PROTOCOLS]
        if any((other, name) in declared for other in overlapping):
            raise InputError(f"the rule {name} is declared twice")
        declared[own_protocol, name] = Rule(name, needed.kind, check, when, blockers, group, own_protocol)
        return check

    return register


def rules_for(protocol: str, origin: str = BUILT_IN_MODULES) -> dict[str, Rule]:
    return {each.id: each for each in RULES_BY_ORIGIN[origin].values() if each.protocol in (ANY_PROTOCOL, protocol)}


def _annotations(function: Callable[..., object]) -> dict[str, Any]:
    """They are text under `from __future__ import annotations`, so they are evaluated here."""
    try:
        return get_type_hints(function)
    except NameError as error:
        raise InputError(f"{function.__name__}: an annotation cannot be resolved: {error}") from None


def _view_of_parameter(function: Callable[..., object]) -> View:
    kinds = [kind for name, kind in _annotations(function).items() if name != "return"]
    if len(kinds) != 1 or kinds[0] not in VIEWS:
        known = ", ".join(sorted({kind.__name__ for kind in VIEWS}))
        raise InputError(f"{function.__name__}: annotate its one parameter with a view: {known}")
    return VIEWS[kinds[0]]


def _returned_class(build: Callable[..., object]) -> type:
    returned = _annotations(build).get("return")
    kinds = [kind for kind in get_args(returned) or [returned] if isinstance(kind, type) and kind is not NoneType]
    if len(kinds) != 1:
        raise InputError(f"{build.__name__}: annotate its result with the view's class, as in `-> MyView | None`")
    return kinds[0]
