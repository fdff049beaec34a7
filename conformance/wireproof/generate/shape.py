"""The request schema as a generator needs it: flat alternatives, and a walk of a request beside them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from wireproof.contract import Contract
from wireproof.contract.schema import Schema
from wireproof.errors import InputError
from wireproof.wire.exchange import Json

Path = tuple[str | int, ...]
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


def type_of(value: Any) -> str:
    return _TYPES.get(type(value), "null")


def fits(form: Json, value: Any) -> bool:
    """Whether a value has this form's type."""
    return form.get("type") in (None, type_of(value)) or (form["type"], type_of(value)) == ("number", "integer")


@dataclass(frozen=True)
class Spot:
    """A value in a request. `site` names its kind of place, such as /messages/user/content."""

    path: Path
    site: str
    value: Any
    forms: list[Json]  # all that the schema allows here
    form: Json  # the one that this value takes

    def child_site(self, name: str) -> str:
        if self.site == "/messages/*" and name != "role":
            return f"/messages/{self.value.get('role')}/{name}"
        return f"{self.site}/{name}"


class Shape:
    """The chat request's schema, with the profile's prose limits laid over it."""

    def __init__(self, contract: Contract) -> None:
        schema, own = contract.generation.request, contract.own_operations[contract.protocol.operation].request
        if not (schema := schema or own):
            raise InputError("the document gives no schema for a chat request")
        self.schema: Schema = schema
        self.profile, self.protocol = contract.profile, contract.protocol
        self._flat: dict[int, list[Json]] = {}
        self._kept: list[Any] = []  # holds the nodes that `_flat` knows by id
        self._own = own or schema
        self.own_names = set(_names(self._own.source))

    def held_back(self, site: str) -> bool:
        return any(fnmatchcase(site, glob) for glob in self.profile.hold_back)

    def is_optional(self, site: str) -> bool:
        """Whether a gateway may refuse the field: the profile says so, or has never heard of it."""
        return site in self.profile.optional or site.rpartition("/")[2] not in self.own_names

    def is_nonsense(self, request: Json, path: Path) -> bool:
        """Whether the profile's own document refuses a value. A vendor's may say only `string` for a few keywords."""
        pointer = "".join(f"/{step}" for step in path)
        gaps = self._own.violations({"model": "m"} | request) if self._own is not self.schema else []
        return any(gap.pointer == pointer for gap in gaps)

    def may_ignore(self, site: str) -> bool:
        """Whether a gateway may let a faulty value of this field through."""
        return self.is_optional(site) or (self.held_back(site) and site not in self.profile.validated)

    @cached_property
    def fields(self) -> Json:
        properties: Json = self.forms(self.schema.source, "")[0].get("properties", {})
        return properties

    @cached_property
    def required(self) -> Json:
        """A value for each field that a vendor's document requires beyond the model and the messages."""
        plain = {"string": "wireproof", "boolean": False, "array": [], "object": {}}
        ours = ("model", self.protocol.history_field, self.protocol.cap_field)
        names = [name for name in self.forms(self.schema.source, "")[0].get("required", ()) if name not in ours]
        forms = {name: self.forms(self.fields.get(name, {}), f"/{name}")[0] for name in names}
        return {
            name: form.get("enum", [plain.get(form.get("type", ""), form.get("minimum", 1))])[0]
            for name, form in forms.items()
        }

    @cached_property
    def least_cap(self) -> int:
        return max(math.ceil(self.limit(self.protocol.cap_field, "minimum") or 1), self.protocol.least_cap)

    def limit(self, field: str, keyword: str) -> Any:
        """A keyword, such as maxItems, of one top-level field."""
        forms = self.forms(self.fields.get(field, {}), f"/{field}")
        return next((form[keyword] for form in forms if keyword in form), None)

    def forms(self, node: Any, site: str) -> list[Json]:
        """A schema as alternatives that each have one type and no reference or combinator."""
        limits = self.profile.limits.get(site)
        return [limits | form for form in self._flatten(node)] if limits else self._flatten(node)

    def _flatten(self, node: Any) -> list[Json]:
        if not isinstance(node, dict):
            return [{}]
        if id(node) not in self._flat:
            self._kept.append(node)
            self._flat[id(node)] = [{}]  # what a schema that contains itself finds
            forms = _typed(node)
            groups = [[part] for part in node.get("allOf", ())]
            groups += [node[key] for key in ("anyOf", "oneOf") if key in node]
            if "$ref" in node:
                groups.append([self.schema.source["$defs"][node["$ref"].rpartition("/")[2]]])
            for group in groups:
                others = [form for part in group for form in self._flatten(part)]
                forms = [both for form in forms for other in others if (both := _both(form, other)) is not None][:64]
            self._flat[id(node)] = forms or [{}]
        return self._flat[id(node)]

    def walk(self, value: Any, node: Any = None, path: Path = (), site: str = "") -> Iterator[Spot]:
        """Every value that the schema describes, parents first. A caller may add to a parent as it passes."""
        forms = self.forms(self.schema.source if node is None else node, site)
        typed = [form for form in forms if fits(form, value)] or [{}]
        form = next((form for form in typed if self._is_meant(form, value)), typed[0])
        yield (spot := Spot(path, site, value, forms, form))
        if isinstance(value, dict):
            for name, child in form.get("properties", {}).items():
                if name in value:
                    yield from self.walk(value[name], child, (*path, name), spot.child_site(name))
        elif isinstance(value, list) and "items" in form:
            for index, item in enumerate(value):
                yield from self.walk(item, form["items"], (*path, index), f"{site}/*")

    def _is_meant(self, form: Json, value: Any) -> bool:
        """Objects tell their alternatives apart by `role` or `type`."""
        properties = form.get("properties", {}) if isinstance(value, dict) else {}
        return all(
            any(value[name] in option.get("enum", [value[name]]) for option in self._flatten(properties[name]))
            for name in ("role", "type")
            if name in properties and name in value
        )

    def errors(self, request: Json) -> list[Path]:
        """Where jsonschema, which shares no code with the generator or the judge, finds a request invalid."""
        paths = [tuple(error.absolute_path) for error in self._validators[""].iter_errors(request)]
        return paths or [
            spot.path
            for spot in self.walk(request)
            if spot.site and spot.site in self._validators and not self._validators[spot.site].is_valid(spot.value)
        ]

    @cached_property
    def _validators(self) -> dict[str, Any]:
        from jsonschema import Draft202012Validator

        schemas = {"": self.schema.source} | self.profile.limits
        return {site: Draft202012Validator(schema) for site, schema in schemas.items()}


def _typed(node: Json) -> list[Json]:
    """A schema's own keywords, once for each type that it allows."""
    own = {key: value for key, value in node.items() if key not in ("$ref", "$defs", "allOf", "anyOf", "oneOf")}
    if "const" in own:
        own["enum"] = [own.pop("const")]
    types = own.get("type") or list(dict.fromkeys(map(type_of, own.get("enum", ()))))
    return [own | {"type": name} for name in ([types] if isinstance(types, str) else types)] or [own]


def _both(one: Json, other: Json) -> Json | None:
    if one.get("type") and other.get("type") and one["type"] != other["type"]:
        return None
    both = one | other
    if "properties" in both:
        both["properties"] = one.get("properties", {}) | other.get("properties", {})
    if "required" in both:
        both["required"] = [*one.get("required", ()), *other.get("required", ())]
    return both


def _names(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        yield from node.get("properties", ())
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _names(child)
