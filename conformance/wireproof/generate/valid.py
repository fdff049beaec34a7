"""Valid requests. We supply a sensible conversation; the schema supplies the fields, forms and bounds."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wireproof.generate import samples
from wireproof.generate.shape import Shape, Spot, type_of
from wireproof.wire.exchange import Json

LARGEST = 1024  # a bound past this costs too much to reach
POOL = 64
_OURS = ("/model", "/stream", "/max_tokens")  # set by the sender, not drawn
_TOOL_FIELDS = ("/tool_choice", "/parallel_tool_calls")


@dataclass(frozen=True)
class Recipe:
    """What to draw for. `wild` adds arbitrary text and numbers to the boundary values."""

    shape: Shape
    features: frozenset[str]
    wild: bool = False

    def can_send(self, request: Json) -> bool:
        """Whether the document allows these fields, whatever it says of the others."""
        plain = {"model": "m", "messages": [{"role": "user", "content": "x"}]} | self.shape.required
        gaps = self.shape.schema.violations(plain | request)
        return not any(gap.pointer[1:].partition("/")[0] in ("", *request) for gap in gaps)

    def texts(self) -> st.SearchStrategy[str]:
        known = st.sampled_from((samples.PLAIN, *samples.AWKWARD))
        return known | st.text(min_size=1, max_size=24).map("say {}".format) if self.wild else known


def scalars(recipe: Recipe, form: Json, site: str) -> st.SearchStrategy[Any]:
    """Values of one form, with its bounds among them. There are none for what needs knowledge to fill."""
    kind = form.get("type")
    if "enum" in form:
        options = [option for option in form["enum"] if option is not None]
        return st.sampled_from(options) if options else st.nothing()
    if kind == "boolean":
        return st.booleans()
    if kind in ("integer", "number"):
        step = 1 if kind == "integer" else 0.01
        low = form.get("minimum", form.get("exclusiveMinimum", 1 - step) + step)
        high = min(form.get("maximum", form.get("exclusiveMaximum", low + 1 + step) - step), max(low, LARGEST))
        inner = st.integers(1, 99) if recipe.wild else st.just(35)
        between = inner.map(lambda share: low + (high - low) * share / 100).map(int if kind == "integer" else float)
        return st.sampled_from([low, high]) | between
    if kind == "string" and not form.keys() & {"pattern", "format"}:
        return (
            st.just("x" * form["maxLength"]) | recipe.texts()
            if 0 < form.get("maxLength", 0) <= LARGEST
            else recipe.texts()
        )
    if kind == "array" and site == "/stop":
        sizes = st.sampled_from([1, min(form.get("maxItems", 2), 16)])
        return sizes.flatmap(lambda size: st.just([f"END{index}" for index in range(size)]))
    return st.nothing()


@st.composite
def _conversations(draw: st.DrawFn, recipe: Recipe, tool_name: str) -> list[Json]:
    def message(role: str) -> Json:
        text = draw(recipe.texts())
        contents: list[Any] = [text, [samples.text_part(text), samples.text_part(samples.PLAIN)]]
        if role == "user" and "images" in recipe.features:
            contents.append([samples.text_part(text), samples.image_part()])
        options = [{"role": role, "content": content} for content in contents[: 1 if role == "assistant" else None]]
        return draw(
            st.sampled_from([option for option in options if recipe.can_send({"messages": [option]})] or options[:1])
        )

    messages = [message("system")] if draw(st.booleans()) else []
    messages.append(message("user"))
    if draw(st.booleans()):
        messages += [message("assistant"), message("user")]
    if tool_name and draw(st.booleans()):
        messages += samples.tool_turn(tool_name)
    return messages


@st.composite
def requests(draw: st.DrawFn, recipe: Recipe, optional: bool = False) -> Json:
    """A request without its model and mode. With `optional`, it has the fields that a gateway may refuse."""
    shape = recipe.shape
    longest = shape.profile.limits.get("/tools/*/function/name", {}).get("maxLength", 8)
    has_tools = "tools" in recipe.features and not optional and draw(st.booleans())
    name = draw(st.sampled_from(["get_weather", "Get-Weather_2".ljust(longest, "x")])) if has_tools else ""
    request: Json = {"messages": draw(_conversations(recipe, name))}
    least = shape.least_cap
    request["max_tokens"] = max(24, least) if has_tools else draw(st.sampled_from([least, least + 2]))
    if has_tools and not shape.held_back("/tools"):
        request["tools"] = [samples.tool(name), samples.tool("get_time", parameters=False)]
        if draw(st.integers(0, 3)) == 0:
            request["tool_choice"] = {"type": "function", "function": {"name": name}}
    for spot in shape.walk(request):
        for field, node in spot.form.get("properties", {}).items() if isinstance(spot.value, dict) else ():
            site = spot.child_site(field)
            if field not in spot.value and _may_add(shape, request, spot, site, optional):
                forms = shape.forms(node, site)
                values = st.one_of([scalars(recipe, form, site) for form in forms])
                if not values.is_empty and (optional or draw(st.integers(0, 3))):
                    spot.value[field] = value = draw(values)
                    is_free_text = isinstance(value, str) and not any(value in form.get("enum", ()) for form in forms)
                    if is_free_text and shape.is_nonsense(request, (*spot.path, field)):
                        del spot.value[field]
    return request


def _may_add(shape: Shape, request: Json, spot: Spot, site: str, optional: bool) -> bool:
    if site in _OURS or shape.held_back(site) or (site in _TOOL_FIELDS and "tools" not in request):
        return False
    if spot.site.endswith("/content/*"):  # a part's fields depend on its type
        return False
    return shape.is_optional(site) and not spot.path if optional else not shape.is_optional(site)


def draw_many(strategy: st.SearchStrategy[Json], seed: int) -> Iterator[Json]:
    """Draw from seeded bytes. Hypothesis's own search mixes in constants from whatever has been imported."""
    drawn: list[Json] = []

    @settings(database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(strategy)
    def collect(request: Json) -> None:
        drawn.append(request)

    source = random.Random(seed)
    while True:
        collect.hypothesis.fuzz_one_input(source.randbytes(4096))  # type: ignore[attr-defined]
        yield from drawn
        drawn.clear()


def traits(shape: Shape, request: Json) -> set[tuple[str, str]]:
    """What a request exercises: each site with its form or boundary, and each awkward text."""
    found = set()
    for spot in shape.walk(request):
        if spot.site.startswith(_TOOL_FIELDS):  # the tool cases send each of these, with room for a call
            continue
        value, form = spot.value, spot.form
        size = len(value) if isinstance(value, str | list) else None
        if "enum" in form or type_of(value) in ("boolean", "integer", "number"):
            found.add((spot.site, repr(value)))
        else:
            is_largest = size and size in (form.get("maxItems"), form.get("maxLength"))
            found.add((spot.site, "largest" if is_largest else type_of(value)))
        if value in samples.AWKWARD and "/content" in spot.site:
            found.add(("text", value))
    return found


def covering(shape: Shape, pool: list[Json]) -> list[Json]:
    """Few requests that between them exercise all that the pool does."""
    candidates = [(traits(shape, request), request) for request in pool]
    wanted = set().union(*(found for found, _ in candidates))
    chosen = []
    while wanted:
        found, request = max(candidates, key=lambda candidate: len(candidate[0] & wanted))
        chosen.append(request)
        wanted -= found
    return chosen
