"""What Hypothesis draws: the order of rounds in a default run, and under `fuzz` new traits and faults."""

import random
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Any, TypeVar

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wireproof.conversation import Message, Tool
from wireproof.generate import invalid
from wireproof.generate.fields import field_trait, number_at, open_fields
from wireproof.generate.forms import has_type
from wireproof.generate.histories import STEPS, round_of
from wireproof.generate.invalid import InvalidRequest
from wireproof.generate.schema import RequestField
from wireproof.generate.tool_schemas import PROPERTIES, object_of
from wireproof.generate.traits import ASSISTANT, Trait
from wireproof.generate.valid import Catalog, pack

T = TypeVar("T")
BYTES_PER_DRAW = 4096
MOST_STEPS = 6  # in a drawn round
MOST_KNOWN_TRAITS = 6  # beside a new one

_TEXTS = st.text(min_size=1, max_size=24)
_SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e300, 1e300) | _TEXTS
_JSON_VALUES = _SCALARS | st.lists(_SCALARS, max_size=3) | st.dictionaries(_TEXTS, _SCALARS, max_size=3)
_PROPERTY_SCHEMAS = st.recursive(
    st.sampled_from(list(PROPERTIES.values())),
    lambda inner: st.one_of(
        st.builds(object_of, first=inner, second=inner),
        inner.map(lambda schema: {"type": "array", "items": schema}),
        inner.map(lambda schema: {"anyOf": [schema, {"type": "null"}]}),
    ),
    max_leaves=4,
)


def draw_many(strategy: st.SearchStrategy[T], seed: int) -> Iterator[T]:
    """Draw from seeded bytes. Hypothesis's own search mixes in constants from whatever has been imported."""
    drawn: list[T] = []

    @settings(database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(strategy)
    def collect(value: T) -> None:
        drawn.append(value)

    source = random.Random(seed)
    while True:
        collect.hypothesis.fuzz_one_input(source.randbytes(BYTES_PER_DRAW))  # type: ignore[attr-defined]
        yield from drawn
        drawn.clear()


def orders(count: int) -> st.SearchStrategy[list[int]]:
    return st.permutations(range(count))


def default_packs(catalog: Catalog, seed: int) -> list[list[Trait]]:
    """Every trait of the catalog, in a few requests."""
    order = next(draw_many(orders(len(catalog.traits)), seed))
    return pack(catalog.traits, [catalog.traits[index] for index in order])


def wild_packs(catalog: Catalog) -> st.SearchStrategy[list[Trait]]:
    """The traits of one request: a new one, among known ones of its group."""

    @st.composite
    def among_known(draw: st.DrawFn, new: Trait) -> list[Trait]:
        known = [trait for trait in catalog.traits if trait.group == new.group and trait is not new]
        others = draw(st.permutations(known))[: draw(st.integers(0, MOST_KNOWN_TRAITS))]
        traits = [trait for trait in catalog.traits if trait in others]
        return next(each for each in pack([new, *traits], [*others, new]) if new in each)

    sources = [_rounds(catalog), _texts(catalog), _numbers(catalog), st.sampled_from(catalog.traits)]
    if catalog.has_tools:
        sources.append(_tools(catalog))
    return st.one_of(sources).filter(catalog.allows).flatmap(among_known)


def _rounds(catalog: Catalog) -> st.SearchStrategy[Trait]:
    """Any sequence of steps in which the protocol allows each pair."""

    def is_allowed(steps: Sequence[str]) -> bool:
        previous = {"call": "result"}
        names = [f"{step}-after-{previous.get(before, before)}" for before, step in pairwise(["user", *steps])]
        return not any(fnmatchcase(name, glob) for name in names for glob in catalog.forms.left_out)

    def trait(steps: Sequence[Any]) -> Trait:
        name = "user-" + "-".join(steps)
        requires = (catalog.tool,) if "call" in steps else ()
        return Trait(name, "history", round=catalog.writer.items(*round_of(name, steps)), requires=requires)

    return st.lists(st.sampled_from(STEPS), min_size=2, max_size=MOST_STEPS).filter(is_allowed).map(trait)


def _texts(catalog: Catalog) -> st.SearchStrategy[Trait]:
    def trait(text: str) -> Trait:
        return Trait("text-drawn", round=catalog.writer.items(Message.of("user", f"say {text}"), ASSISTANT))

    return _TEXTS.map(trait)


def _numbers(catalog: Catalog) -> st.SearchStrategy[Trait]:
    """A top-level number between its bounds."""
    numeric = [
        (site, form)
        for site, forms, _ in open_fields(catalog.writer, catalog.forms, [])
        for form in forms
        if form.get("type") in ("integer", "number") and "enum" not in form
    ]

    def trait(field: tuple[str, dict[str, Any]], percent: int) -> Trait:
        site, form = field
        value = number_at(form, percent / 100)
        if catalog.schema.is_optional(site):
            return field_trait(site, "drawn", value, "refusable", ())
        return field_trait(site, "drawn", value, "listed", ())

    return st.builds(trait, st.sampled_from(numeric), st.integers(1, 99)) if numeric else st.nothing()


def _tools(catalog: Catalog) -> st.SearchStrategy[Trait]:
    def trait(schema: dict[str, Any]) -> Trait:
        tools = catalog.writer.tools(Tool("drawn", object_of(value=schema)))
        return Trait("schema-drawn", "tool-schema", tools=tools, requires=(catalog.tool,))

    return _PROPERTY_SCHEMAS.map(trait)


def wild_faults(catalog: Catalog) -> st.SearchStrategy[InvalidRequest]:
    """A request with one fault: the field, the kind of fault and a value of the wrong type are all drawn."""
    places = [place for place in invalid.places(catalog) if place[1].path]

    @st.composite
    def faults(draw: st.DrawFn) -> InvalidRequest | None:
        request, field = draw(st.sampled_from(places))
        known = list(invalid.faults_at(catalog.schema, field))
        drawn = _JSON_VALUES.filter(lambda value: _is_wrong_type(field, value)).map(
            lambda value: invalid.Fault("type", field.site, field.path, value)
        )
        fault = draw(st.sampled_from(known) | drawn if known else drawn)
        return invalid.planted(catalog.schema, request, fault)

    return faults().filter(lambda broken: broken is not None)  # type: ignore[return-value]


def _is_wrong_type(field: RequestField, value: Any) -> bool:
    """Null is left out: many servers read it as absent. So are numbers where a cap or a count could be read."""
    if value is None or any(has_type(form, value) for form in field.forms):
        return False
    return not (isinstance(field.value, int) and isinstance(value, float))
