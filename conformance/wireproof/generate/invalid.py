"""Invalid requests: a valid one plus exactly one named fault. And making a request smaller."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from wireproof.generate.shape import Path, Shape, Spot, fits
from wireproof.generate.valid import LARGEST
from wireproof.wire.exchange import Json

MISSING = object()
_WRONG_TYPES = ("wrong", 7, [7], {"wrong": 7})
_MISMATCHES = ("not a match!", "dotted.name", "näme", "")


@dataclass(frozen=True)
class Broken:
    fault: str  # missing, type, enum, pattern or bound
    site: str
    path: Path
    request: Json
    is_variation: bool  # the same fault again, with another value or later in a list

    @property
    def cause(self) -> str:
        return f"{self.fault} {self.site}"


def changed(request: Json, path: Path, value: Any) -> Json:
    """A copy with one value replaced, or removed if it is MISSING."""
    result = holder = copy.deepcopy(request)
    for step in path[:-1]:
        holder = holder[step]  # type: ignore[index]
    if value is MISSING:
        del holder[path[-1]]  # type: ignore[arg-type]
    else:
        holder[path[-1]] = value  # type: ignore[index]
    return result


def _faults(shape: Shape, spot: Spot) -> Iterator[tuple[str, str, Path, Any]]:
    """Each (fault, site, path, value) that can be planted at one spot."""
    form, value = spot.form, spot.value
    if isinstance(value, dict):
        for name in [name for name in form.get("required", ()) if name in value]:
            yield "missing", spot.child_site(name), (*spot.path, name), MISSING
    if not spot.path:
        for name, node in shape.fields.items():  # fields that no valid draw holds can be wrong too
            if name not in value:
                forms = shape.forms(node, f"/{name}")
                yield from _faults(shape, Spot((name,), f"/{name}", None, forms, forms[0]))
        return
    wrong: list[tuple[str, Any]] = [
        ("type", other) for other in _WRONG_TYPES if not any(fits(f, other) for f in spot.forms)
    ][:1]
    if "enum" in form and form.get("type") == "string":
        wrong.append(("enum", "wireproof-other"))
    if "pattern" in form and isinstance(value, str):
        wrong += [("pattern", text) for text in _MISMATCHES]
    if "minimum" in form:
        wrong.append(("bound", form["minimum"] - 1))
    if "maximum" in form and not shape.held_back(spot.site) and spot.site != "/max_tokens":
        wrong.append(("bound", form["maximum"] + 1))
    if isinstance(value, str) and form.get("maxLength", LARGEST) < LARGEST:
        wrong.append(("bound", "x" * (form["maxLength"] + 1)))
    if isinstance(value, list) and form.get("minItems"):
        wrong.append(("bound", value[: form["minItems"] - 1]))
    if isinstance(value, list) and value and form.get("maxItems", LARGEST) < LARGEST:
        wrong.append(("bound", [_variant(value[-1], index) for index in range(form["maxItems"] + 1)]))
    yield from ((fault, spot.site, spot.path, other) for fault, other in wrong)


def _variant(item: Any, index: int) -> Any:
    """Another item like this one, so that a list's only fault is its length."""
    if isinstance(item, dict) and "function" in item:
        return item | {"function": {"name": f"tool_{index}"}}
    return f"{item}{index}" if isinstance(item, str) else item


def _core(shape: Shape, request: Json, field: str | int) -> Json:
    """A request with no more than one field needs around it."""
    keep = {"model", "messages", "reasoning_effort", field, *shape.required}
    keep |= {"tools"} if field in ("tool_choice", "parallel_tool_calls") else set()
    core = {key: value for key, value in request.items() if key in keep} | {"max_tokens": shape.least_cap}
    return core if field == "messages" else core | {"messages": [{"role": "user", "content": "Reply with one word."}]}


def break_each(shape: Shape, pool: list[Json]) -> list[Broken]:
    """One confirmed invalid request for each fault that the pool has a place for."""
    found: dict[tuple[str, str, object], list[Broken]] = defaultdict(list)
    tried = set()
    for request in sorted(pool, key=lambda request: len(str(request["messages"]))):
        for spot in shape.walk(request):
            for fault, site, path, value in _faults(shape, spot):
                site = re.sub(r"^/messages/\w+/content/", "/messages/*/content/", site)  # parts are alike in every role
                kind = (fault, site, (len(value) if isinstance(value, list) else value) if fault == "bound" else "")
                is_later = len(path) > 1 and path[1] != 0
                variation = value if value in _MISMATCHES[1:] else is_later
                if (kind, variation) not in tried:
                    tried.add((kind, variation))
                    if _fails_only_at(shape, broken := changed(_core(shape, request, path[0]), path, value), path):
                        found[kind].append(Broken(fault, site, path, broken, is_variation=bool(found[kind])))
    return sorted((broken for some in found.values() for broken in some), key=lambda broken: broken.cause)


def _fails_only_at(shape: Shape, request: Json, path: Path) -> bool:
    errors = shape.errors(request)
    return bool(errors) and all(error == path[: len(error)] or error[: len(path)] == path for error in errors)


def smaller(shape: Shape, request: Json) -> Iterator[Json]:
    """Valid requests with less in them, the boldest cuts first."""
    kept = ("model", "messages", "max_tokens", "stream", "reasoning_effort")
    messages = request["messages"]
    plain = [{"role": "user", "content": "Reply with one word."}]
    options = [{key: value for key, value in request.items() if key in kept}, request | {"messages": plain}]
    options += [changed(request, (key,), MISSING) for key in request if key not in kept]
    options += [request | {"messages": messages[:index] + messages[index + 2 :]} for index in range(1, len(messages))]
    options += [request | {"messages": messages[1:]}, {key: value for key, value in request.items() if key != "stream"}]
    for option in options:
        roles = "".join(str(message["role"])[0] for message in option["messages"])
        sensible = re.fullmatch(r"s?u(au|at)*", roles) and (
            "tools" in option or not option.keys() & {"tool_choice", "parallel_tool_calls"}
        )
        paired = sum("tool_calls" in message for message in option["messages"]) == roles.count("t")
        if option != request and sensible and paired and not shape.errors(option):
            yield option
