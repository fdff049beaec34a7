"""A trait for each simple field that the loaded document lists, at each of its bounds."""

from collections.abc import Iterator, Sequence
from typing import Any

from wireproof.generate.schema import LARGEST, SOME_TEXT, TAGS, RequestField
from wireproof.generate.traits import Group, ProtocolForms, Trait, Writer
from wireproof.wire.exchange import Json

MOST_OPTIONS = 3  # of one enum, since each takes a request of its own
MOST_ITEMS = 16  # in a list of strings
USUAL_SHARE = 0.35  # where between its bounds a number's usual value lies
# The sender sets the first two. The tool cases send the others, with room for a call.
_NOT_DRAWN = ("/model", "/stream", "/tools", "/tool_choice")


def number_range(form: Json) -> tuple[float, float]:
    """The least and the greatest number that we send for a form."""
    step = 1 if form["type"] == "integer" else 0.01
    low = form.get("minimum", form.get("exclusiveMinimum", 1 - step) + step)
    high = form.get("maximum", form.get("exclusiveMaximum", low + 1 + step) - step)
    return max(low, min(high, -LARGEST)), min(high, max(low, LARGEST))


def number_at(form: Json, share: float) -> float:
    low, high = number_range(form)
    number = low + (high - low) * share
    return int(number) if form["type"] == "integer" else round(number, 6)


def _values(form: Json, *, takes_text: bool) -> dict[str, Any]:
    """Values of one form by their labels, the usual one first. There are none for what takes knowledge to fill."""
    kind = form.get("type")
    if "enum" in form:
        return {str(option): option for option in form["enum"][:MOST_OPTIONS] if option is not None}
    if kind == "boolean":
        return {"false": False, "true": True}
    if kind in ("integer", "number"):
        return {f"{number:g}": number for number in (number_at(form, USUAL_SHARE), *number_range(form))}
    if kind == "string" and takes_text and not form.keys() & {"pattern", "format"}:
        longest = form.get("maxLength", 0)
        return {"text": SOME_TEXT} | ({"longest": "x" * longest} if 0 < longest <= LARGEST else {})
    if kind == "array" and takes_text and form.get("items") == {"type": "string"}:
        most = min(form.get("maxItems", 2), MOST_ITEMS)
        return {"one-item": ["END"], "most-items": [f"END{index}" for index in range(most)]}
    return {}


def open_fields(
    writer: Writer, forms: ProtocolForms, carriers: Sequence[Trait]
) -> Iterator[tuple[str, list[Json], tuple[Trait, ...]]]:
    """Each field that a drawn request could add: its site, its forms, and the trait that has a place for it."""
    schema, protocol = writer.schema, writer.protocol
    seen = {*_NOT_DRAWN, *forms.not_drawn, f"/{protocol.cap_field}", f"/{protocol.history_field}"}
    seen |= {site for carrier in carriers for site in carrier.values}
    for requires in [(), *((carrier,) for carrier in carriers)]:
        for parent in schema.walk(writer.request(requires)):
            for name in _absent_names(parent):
                site = schema.child_site(parent, name)
                if site not in seen and not schema.is_held_back(site):
                    seen.add(site)
                    yield site, schema.forms(parent.properties[name], site), requires


def _absent_names(parent: RequestField) -> list[str]:
    return [name for name in parent.properties if name not in parent.value and name not in TAGS]


def field_trait(site: str, label: str, value: Any, group: Group, requires: tuple[Trait, ...]) -> Trait:
    name = ".".join(step for step in site.split("/") if step not in ("", "*"))
    return Trait(f"{name}={label}", group, values={site: value}, requires=requires)


def field_traits(writer: Writer, forms: ProtocolForms, carriers: Sequence[Trait]) -> Iterator[Trait]:
    """`carriers` are the traits that hold the objects in which fields are looked for."""
    schema = writer.schema
    for site, field_forms, requires in open_fields(writer, forms, carriers):
        is_top_level = site.count("/") == 1
        takes_text = is_top_level or site in forms.text_sites  # inside a turn, text may have to be a real id
        values = [pair for form in field_forms for pair in _values(form, takes_text=takes_text).items()]
        if is_top_level and any(form.get("type") == "null" for form in field_forms):  # as SDKs write an unset field
            yield field_trait(site, "null", None, "refusable" if schema.is_optional(site) else "history", ())
        if not schema.is_optional(site):
            yield from (field_trait(site, label, value, "listed", requires) for label, value in values)
        elif is_top_level:
            yield from (field_trait(site, label, value, "refusable", ()) for label, value in values[:1])
    cap_site = f"/{writer.protocol.cap_field}"
    if not any(carrier.values.get(cap_site) == schema.least_cap for carrier in carriers):
        yield field_trait(cap_site, "least", schema.least_cap, "listed", ())
