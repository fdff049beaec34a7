"""Invalid requests: a valid one plus exactly one named fault."""

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from wireproof.conversation import Tool, ToolChoice
from wireproof.generate.forms import has_type, type_of
from wireproof.generate.histories import TOOL_NAME
from wireproof.generate.schema import LARGEST, Path, RequestField, RequestSchema
from wireproof.generate.traits import Trait, Writer
from wireproof.generate.valid import Catalog
from wireproof.wire.exchange import Json

FaultKind = Literal["type", "missing", "null", "pattern", "enum", "bound", "odd"]
MISSING = object()
DEEPEST_ADDED = 3  # steps in the path of a field that no trait has
_WRONG_TYPES = ("wrong", 7, [7], {"wrong": 7})
_MISMATCHES = ("not a match!", "dotted.name", "näme", "")


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    site: str
    path: Path
    value: Any  # put at the path; MISSING removes the field


@dataclass(frozen=True)
class InvalidRequest:
    fault: Fault
    cause: str
    request: Json


def changed(request: Json, path: Path, value: Any) -> Json:
    """A copy with one value replaced, or removed if it is MISSING."""
    result = copy.deepcopy(request)
    holder: Any = result
    for step in path[:-1]:
        holder = holder[step]
    if value is MISSING:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return result


def places(catalog: Catalog) -> Iterator[tuple[Json, RequestField]]:
    """Each kind of field in the smallest valid request that has it. A list's later items count as another kind."""
    schema, seen = catalog.schema, set()
    requests = sorted(_specimens(catalog), key=lambda request: len(str(request)))
    for request in requests:  # grows as fields are added
        for field in schema.walk(request):
            is_later = len(field.path) > 1 and field.path[1] != 0
            tag = field.value.get("role") or field.value.get("type") if isinstance(field.value, dict) else None
            kind = (_cause_site(schema, field.site), type_of(field.value), str(tag), is_later)
            if kind not in seen:
                seen.add(kind)
                yield request, field
                requests += _with_absent_fields(catalog, request, field)


def _specimens(catalog: Catalog) -> list[Json]:
    """Valid requests with one trait each."""
    writer = catalog.writer
    traits = [trait for trait in catalog.traits if trait.group == "listed" or trait.name == "result-parts"]
    if catalog.has_tools:
        for choice in (ToolChoice("auto"), ToolChoice("required", (TOOL_NAME,))):
            traits.append(Trait("tool-choice", values=writer.values(tool_choice=choice), requires=(catalog.tool,)))
    least_cap = {writer.protocol.cap_field: catalog.schema.least_cap}
    requests = [writer.request([]), *(writer.request([trait]) | least_cap for trait in traits)]
    return [request for request in requests if catalog.schema.accepts(request)]


def _with_absent_fields(catalog: Catalog, request: Json, parent: RequestField) -> Iterator[Json]:
    """The request with each field that this object lacks, so that fields which no trait has are broken too."""
    schema = catalog.schema
    is_vendors_own = bool(parent.path) and parent.path[0] not in schema.own_names
    if len(parent.path) >= DEEPEST_ADDED or is_vendors_own:
        return
    for name, node in parent.properties.items():
        if name not in parent.value:
            site = schema.child_site(parent, name)
            form = next((form for form in schema.forms(node, site) if form.get("type") != "null"), {})
            larger = changed(request, (*parent.path, name), schema.example(form, site))
            if schema.accepts(larger):
                yield larger


def faults_at(schema: RequestSchema, field: RequestField) -> Iterator[Fault]:
    """Each fault that may be planted in one value, or in the fields that it requires."""
    for name in field.form.get("required", ()):
        if isinstance(field.value, dict) and name in field.value:
            site, path = schema.child_site(field, name), (*field.path, name)
            yield Fault("missing", site, path, MISSING)
            yield Fault("null", site, path, None)
    if field.path:
        for kind, value in _wrong_values(schema, field):
            yield Fault(kind, field.site, field.path, value)


def _wrong_values(schema: RequestSchema, field: RequestField) -> Iterator[tuple[FaultKind, Any]]:
    for value in _WRONG_TYPES:
        if not any(has_type(form, value) for form in field.forms):
            yield "type", value
            break
    if "enum" in field.form and isinstance(field.value, str):
        yield "enum", "wireproof-other"
    if "pattern" in field.form and isinstance(field.value, str):
        yield from (("pattern", text) for text in _MISMATCHES)
    yield from (("bound", value) for value in _past_bounds(schema, field))


def _past_bounds(schema: RequestSchema, field: RequestField) -> Iterator[Any]:
    form, value = field.form, field.value
    if type_of(value) in ("integer", "number"):
        if "minimum" in form:
            yield form["minimum"] - 1
        may_cost_more = schema.is_held_back(field.site) or field.path == (schema.protocol.cap_field,)
        if "maximum" in form and not may_cost_more:
            yield form["maximum"] + 1
    if isinstance(value, str) and form.get("maxLength", LARGEST) < LARGEST:
        yield "x" * (form["maxLength"] + 1)
    if isinstance(value, list) and form.get("minItems"):
        yield value[: form["minItems"] - 1]
    if isinstance(value, list) and value and form.get("maxItems", LARGEST) < LARGEST:
        yield _distinct_items(schema, field, form["maxItems"] + 1)


def _distinct_items(schema: RequestSchema, field: RequestField, count: int) -> list[Any]:
    """Items like those of a list, so that its only fault is its length."""
    if field.site == "/tools":
        return Writer(schema).tools(*(Tool(f"tool_{index}") for index in range(count)))
    last = field.value[-1]
    return [f"{last}{index}" if isinstance(last, str) else last for index in range(count)]


def _cause_site(schema: RequestSchema, site: str) -> str:
    """Content parts are alike in every role, so their sites do not name it."""
    return re.sub(r"^(/\w+)/\w+/content/", r"\1/*/content/", site) if schema.is_in_history(site) else site


def planted(schema: RequestSchema, request: Json, fault: Fault) -> InvalidRequest | None:
    """The request with this fault, or None if the contract allows the result after all."""
    broken = changed(request, fault.path, fault.value)
    if schema.accepts(broken):
        return None
    return InvalidRequest(fault, f"{fault.kind} {_cause_site(schema, fault.site)}", broken)


def combined(requests: Sequence[InvalidRequest], base: Json, history_field: str) -> Json:
    """A valid request with as many of these faults as it can hold: all in a list, and the first in any other field."""
    fields: Json = {}
    for broken in requests:
        name = str(broken.fault.path[0])
        value = broken.request.get(name)
        if name not in fields:
            fields[name] = value
        elif isinstance(value, list) and isinstance(fields[name], list):
            fields[name] = fields[name] + [item for item in value if name == history_field or item not in fields[name]]
    return base | fields


def break_each(catalog: Catalog) -> dict[str, list[InvalidRequest]]:
    """The invalid requests for each cause. After the first come other values, and later places in a list."""
    found: dict[str, list[InvalidRequest]] = {}
    seen = set()
    for request, field in places(catalog):
        for fault in faults_at(catalog.schema, field):
            is_later = len(fault.path) > 1 and fault.path[1] != 0
            variation = (fault.kind, _cause_site(catalog.schema, fault.site), repr(fault.value), is_later)
            if variation not in seen and (broken := planted(catalog.schema, request, fault)):
                seen.add(variation)
                found.setdefault(broken.cause, []).append(broken)
    return dict(sorted(found.items()))
