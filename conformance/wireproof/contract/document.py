"""The operations of an OpenAPI document, each compiled when first needed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from wireproof.contract.headers import values_of
from wireproof.contract.references import escape, follow, json_schema
from wireproof.contract.schema import Schema
from wireproof.errors import InputError
from wireproof.wire.exchange import Json

JSON = "application/json"
_METHODS = ("get", "put", "post", "delete", "patch", "head", "options")


@contextmanager
def placed(place: str) -> Iterator[None]:
    """Name the place in the document where reading or compiling went wrong."""
    try:
        yield
    except (TypeError, AttributeError):
        raise InputError(f"{place}: a value here is of the wrong kind, such as a list for an object") from None
    except ValueError as error:
        steps = [str(step) for step in getattr(error, "instance_path", ())]  # the validator's own place
        within = f" (in {'/'.join([steps[1].rpartition('.')[0], *steps[2:]])})" if steps[:1] == ["$defs"] else ""
        raise InputError(f"{place}: {str(error).splitlines()[0]:.200}{within}") from None


class Documented:
    """What a document says of one status: its headers, and a schema for each media type."""

    def __init__(self, document: Json, node: Json) -> None:
        self.content = {
            media.partition(";")[0].strip().lower(): Schema(json_schema(document, (entry or {}).get("schema", {})))
            for media, entry in (node.get("content") or {}).items()
        }
        headers = {name.lower(): follow(document, entry) for name, entry in (node.get("headers") or {}).items()}
        headers.pop("content-type", None)  # OpenAPI says to ignore it
        schemas = {name: follow(document, entry.get("schema", {})) for name, entry in headers.items()}
        required = [name for name, entry in headers.items() if entry.get("required")]
        self.header_names = list(schemas)
        self.casts = [(name, values_of(document, own)) for name, own in schemas.items() if own.get("type") != "string"]
        self.headers = Schema(json_schema(document, {"properties": schemas, "required": required}))
        self.json = next((schema for media, schema in self.content.items() if media.endswith("json")), None)


class Operation:
    """One method on one path. `name` leaves out a leading /v1, so documents agree on it."""

    def __init__(self, document: Json, method: str, path: str, node: Json) -> None:
        self.method = method.upper()
        self.path = path.removeprefix("/v1") if path.startswith("/v1/") else path
        self.name = f"{self.method} {self.path}"
        self._document, self._node = document, node
        self._place = f"#/paths/{escape(path)}/{method}"
        self._by_status: dict[int, Documented | None] = {}

    def matches(self, method: str, path: str) -> bool:
        pattern = re.sub(r"\\\{.*?\\\}", "[^/]+", re.escape(self.path.rstrip("/")))
        return method == self.method and re.fullmatch(rf"(.*/v\d+)?{pattern}", path) is not None

    @cached_property
    def statuses(self) -> list[str]:
        with placed(f"{self._place}/responses"):
            return [key for key in self._node.get("responses", {}) if not key.startswith("x-")]

    def response(self, status: int) -> Documented | None:
        if status not in self._by_status:
            keys = [key for key in (str(status), f"{status // 100}XX", "default") if key in self.statuses]
            self._by_status[status] = self.documented(keys[0]) if keys else None
        return self._by_status[status]

    def documented(self, key: str) -> Documented:
        with placed(f"{self._place}/responses/{key}"):
            return Documented(self._document, follow(self._document, self._node["responses"][key]))

    @cached_property
    def request(self) -> Schema | None:
        with placed(f"{self._place}/requestBody"):
            content = follow(self._document, self._node.get("requestBody", {})).get("content", {})
            if JSON not in content:
                return None
            return Schema(json_schema(self._document, content[JSON].get("schema", {}), unsent="readOnly"))

    def event(self, key: str) -> Json | None:
        """The schema of one stream frame, if the document gives one. It is known by its property `key`."""
        with placed(f"{self._place}/responses/200"):
            content = follow(self._document, self._node.get("responses", {}).get("200", {})).get("content", {})
            entry = content.get("text/event-stream") or {}
            node = self._find_event(entry.get("schema", {}), key, depth=4)
            return json_schema(self._document, node) if node else None

    def _find_event(self, node: Any, key: str, depth: int) -> Json | None:
        """Documents give the frame itself, or wrap it in a union of events, each with its `data`."""
        schema = follow(self._document, node)
        properties = schema.get("properties", {})
        if key in properties or "allOf" in schema:
            return schema
        inner = [*schema.get("oneOf", ()), *schema.get("anyOf", ())]
        if len([part for part in inner if self._find_event(part, key, 0)]) > 1:
            return schema
        inner += [part for part in (properties.get("data"), schema.get("items")) if part]
        return next(filter(None, (self._find_event(part, key, depth - 1) for part in inner)), None) if depth else None


def operations(document: Json, wanted: tuple[str, ...]) -> dict[str, Operation]:
    """Every operation by name; those with the fewest path parameters come first, and so match first."""
    if not str(document.get("openapi")).startswith(("3.0", "3.1")):
        raise InputError(f"#/openapi: expected version 3.0 or 3.1, not {document.get('openapi')!r:.40}")
    with placed("#/paths"):
        paths = [
            entry for entry in document.get("paths", {}).items() if entry[0].startswith("/") and "?" not in entry[0]
        ]
    found = []
    for path, item in sorted(paths, key=lambda entry: entry[0].count("{")):
        with placed(f"#/paths/{escape(path)}"):
            nodes = {key: follow(document, node) for key, node in follow(document, item).items() if key in _METHODS}
        found += [Operation(document, method, path, node) for method, node in nodes.items()]
    named = {operation.name: operation for operation in found}
    for name in wanted:  # under a longer prefix, such as /api/v1
        method, path = name.split()
        twins = [
            op for op in found if op.method == method and op.path.endswith(path if name == wanted[0] else "/v1" + path)
        ]
        if name not in named and twins:
            named[name], twins[0].name = twins[0], name
    return named
