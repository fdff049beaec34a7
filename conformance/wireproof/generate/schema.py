"""The request schema as a generator needs it, and a walk of a request beside it.

A `site` is a JSON pointer that names a kind of place: `*` stands for any index, and a field of an item in the
history is named by the item's role, or else by its type. `/messages/user/content` is one.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from wireproof.contract import Contract
from wireproof.contract.schema import Schema
from wireproof.errors import InputError
from wireproof.generate.forms import Flattener, has_type
from wireproof.wire.exchange import Json

Path = tuple[str | int, ...]
TAGS = ("role", "type")  # the fields that tell the alternatives of an object apart
LARGEST = 1024  # a bound past this costs too much to reach
SOME_TEXT = "wireproof"


@dataclass(frozen=True)
class RequestField:
    """One value in a request, with what the schema says of it."""

    path: Path
    site: str
    value: Any
    forms: list[Json]  # all that the schema allows here
    form: Json  # the one that this value takes

    @property
    def properties(self) -> Json:
        """The schema of each field that this value may have."""
        return self.form.get("properties", {}) if isinstance(self.value, dict) else {}


class RequestSchema:
    """The schema of a request for an answer, with the profile's prose limits laid over it."""

    def __init__(self, contract: Contract) -> None:
        own = contract.own_operations[contract.protocol.operation].request
        loaded = contract.generation.request or own
        if not loaded:
            raise InputError(f"the document gives no schema for a request to {contract.protocol.path}")
        self.schema: Schema = loaded
        self.profile, self.protocol = contract.profile, contract.protocol
        self._own = own or loaded
        self._flattener = Flattener(loaded.source)
        self._history_item = f"/{self.protocol.history_field}/*"

    @cached_property
    def own_names(self) -> set[str]:
        """The name of every field in the profile's own document, at any depth."""
        return set(_property_names(self._own.source))

    @cached_property
    def fields(self) -> Json:
        """The schema of each top-level field."""
        properties: Json = self.forms(self.schema.source, "")[0].get("properties", {})
        return properties

    @cached_property
    def required(self) -> Json:
        """A value for each field that a vendor's document requires, beyond those that every request has."""
        always_sent = ("model", self.protocol.history_field, self.protocol.cap_field)
        example = self.example(self.forms(self.schema.source, "")[0], "")
        return {name: value for name, value in example.items() if name not in always_sent}

    @cached_property
    def least_cap(self) -> int:
        return max(math.ceil(self.limit(self.protocol.cap_field, "minimum") or 1), self.protocol.least_cap)

    def limit(self, field: str, keyword: str) -> Any:
        """A keyword, such as maxItems, of one top-level field."""
        forms = self.forms(self.fields.get(field, {}), f"/{field}")
        return next((form[keyword] for form in forms if keyword in form), None)

    def forms(self, node: Any, site: str) -> list[Json]:
        """The alternatives of the schema at a site. The document's keywords win over the profile's limits."""
        limits = self.profile.limits.get(site)
        forms = self._flattener.forms(node)
        return [limits | form for form in forms] if limits else forms

    def example(self, form: Json, site: str, depth: int = 4) -> Any:
        """A small value of one form: an object has its required fields, and an array one item."""
        kind = form.get("type", "object" if "properties" in form else "string")
        if form.get("enum"):
            return form["enum"][0]
        if kind == "object":
            if not depth:
                return {}
            example = {}
            for name in form.get("required", ()):
                child = self.forms(form.get("properties", {}).get(name), f"{site}/{name}")[0]
                example[name] = self.example(child, f"{site}/{name}", depth - 1)
            return example
        if kind == "array":
            item = self.forms(form.get("items"), f"{site}/*")[0]
            return [self.example(item, f"{site}/*", depth - 1)] if depth else []
        return {"string": SOME_TEXT, "boolean": False, "null": None}.get(kind, form.get("minimum", 1))

    def is_held_back(self, site: str) -> bool:
        return any(fnmatchcase(site, glob) for glob in self.profile.hold_back)

    def is_optional(self, site: str) -> bool:
        """Whether a gateway may refuse the field: the profile says so, or has never heard of it."""
        return site in self.profile.optional or site.rpartition("/")[2] not in self.own_names

    def may_ignore(self, site: str) -> bool:
        """Whether a gateway may let a faulty value of this field through."""
        return self.is_optional(site) or (self.is_held_back(site) and site not in self.profile.validated)

    def is_in_history(self, site: str) -> bool:
        return site.startswith(self._history_item.removesuffix("*"))

    def accepts(self, request: Json) -> bool:
        """Whether a request fits the loaded document and the profile's limits."""
        if not self.schema.accepts(request):
            return False
        limited = (field for field in self.walk(request) if field.site in self._limits)
        return all(self._limits[field.site].accepts(field.value) for field in limited)

    def own_document_refuses(self, request: Json, name: str) -> bool:
        """Whether the profile's own document refuses a top-level value. A vendor's may say only `string` for it."""
        return any(found.pointer == f"/{name}" for found in self._own.violations(request))

    @cached_property
    def _limits(self) -> dict[str, Schema]:
        return {site: Schema(keywords) for site, keywords in self.profile.limits.items()}

    def child_site(self, parent: RequestField, name: str) -> str:
        if parent.site == self._history_item and name not in TAGS:
            tag = parent.value.get("role") or parent.value.get("type")
            return f"/{self.protocol.history_field}/{tag}/{name}"
        return f"{parent.site}/{name}"

    def walk(self, request: Json) -> Iterator[RequestField]:
        """Every value of a request that the schema describes, parents first."""
        return self._walk(request, self.schema.source, (), "")

    def _walk(self, value: Any, node: Any, path: Path, site: str) -> Iterator[RequestField]:
        forms = self.forms(node, site)
        field = RequestField(path, site, value, forms, self._form_of(value, forms))
        yield field
        for name, child in field.properties.items():
            if name in value:
                yield from self._walk(value[name], child, (*path, name), self.child_site(field, name))
        if isinstance(value, list) and "items" in field.form:
            for index, item in enumerate(value):
                yield from self._walk(item, field.form["items"], (*path, index), f"{site}/*")

    def _form_of(self, value: Any, forms: list[Json]) -> Json:
        typed = [form for form in forms if has_type(form, value)] or [{}]
        if not isinstance(value, dict):
            return typed[0]
        return next((form for form in typed if self._is_meant(form, value)), typed[0])

    def _is_meant(self, form: Json, value: Json) -> bool:
        """Whether an object has this form's tags and required fields."""
        properties = form.get("properties", {})
        for tag in TAGS:
            if tag in properties and tag in value:
                options = self._flattener.forms(properties[tag])
                if all("enum" in option and value[tag] not in option["enum"] for option in options):
                    return False
        return all(name in value for name in form.get("required", ()))


def _property_names(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        yield from node.get("properties", ())
        yield from _property_names(list(node.values()))
    elif isinstance(node, list):
        for child in node:
            yield from _property_names(child)
