"""The operations of an OpenAPI document, each compiled when first needed."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

from wireproof.contract.headers import reader_of, schema_of
from wireproof.contract.references import follow, json_schema, parts_of
from wireproof.contract.schema import Schema, escape
from wireproof.errors import InputError
from wireproof.protocols.base import path_of
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, as_list, as_text

T = TypeVar("T")
JSON = "application/json"
EVENT_STREAM = "text/event-stream"
DEEPEST_WRAPPING = 4  # unions, arrays and `data` fields around the schema of a frame
_METHODS = ("get", "put", "post", "delete", "patch", "head", "options")
_VERSION_PREFIX = r".*/v\d+[a-z\d]*"


@contextmanager
def placed(place: str) -> Iterator[None]:
    """Name the place in the document where reading or compiling went wrong."""
    try:
        yield
    except (TypeError, AttributeError):
        raise InputError(f"{place}: a value here is of the wrong kind, such as a list for an object") from None
    except RecursionError:
        raise InputError(f"{place}: the schema is nested too deeply, or is a branch of itself") from None
    except ValueError as error:
        raise InputError(f"{place}: {str(error).splitlines()[0]:.200}{_component_at_fault(error)}") from None


def _component_at_fault(error: ValueError) -> str:
    """The place in `$defs` where the validator found a schema wrong, under the component's own name."""
    steps = [str(step) for step in getattr(error, "instance_path", ())]
    if steps[:1] != ["$defs"]:
        return ""
    component = steps[1].rpartition(".")[0]
    return f" (in {'/'.join([component, *steps[2:]])})"


def _schemas_by_media(node: Json) -> Json:
    """The schema of each media type of a response or a request body. Parameters such as charset are dropped."""
    content = node.get("content") or {}
    return {key.partition(";")[0].strip().lower(): (entry or {}).get("schema", {}) for key, entry in content.items()}


def _most_specific(content: Mapping[str, T], media: str) -> T | None:
    for key in (media, f"{media.partition('/')[0]}/*", "*/*"):
        if key in content:
            return content[key]
    return None


class Documented:
    """What a document says of one status: its headers, and a schema for each media type."""

    def __init__(self, document: Json, node: Json) -> None:
        self.content = {media: Schema(json_schema(document, own)) for media, own in _schemas_by_media(node).items()}
        json_schemas = (schema for media, schema in self.content.items() if media.endswith("json"))
        self.json = _most_specific(self.content, JSON) or next(json_schemas, None)

        headers = {name.lower(): follow(document, entry) for name, entry in (node.get("headers") or {}).items()}
        headers.pop("content-type", None)  # OpenAPI says to ignore it
        schemas = {name: schema_of(entry) for name, entry in headers.items()}
        required = [name for name, entry in headers.items() if entry.get("required")]
        self.header_names = list(headers)
        self.headers = Schema(json_schema(document, {"properties": schemas, "required": required}))
        readers = {name: reader_of(document, entry) for name, entry in headers.items()}
        self.casts = [(name, reader) for name, reader in readers.items() if reader is not None]

    def json_schema_for(self, media: str) -> Schema | None:
        """The schema of a JSON body with this media type. An unlisted or non-JSON type gets the usual one."""
        if media == JSON or not media.endswith("json"):
            return self.json
        return _most_specific(self.content, media) or self.json


class Operation:
    """One method on one path. `name` leaves out a leading /v1, so documents agree on it."""

    def __init__(self, document: Json, method: str, path: str, node: Json) -> None:
        self.method = method.upper()
        self.full_path = path_of(path)
        self.path = self.full_path.removeprefix("/v1") if path.startswith("/v1/") else self.full_path
        self.name = f"{self.method} {self.path}"
        self._document, self._node = document, node
        self._place = f"#/paths/{escape(path)}/{method}"
        self._by_status: dict[int, Documented | None] = {}

    def matches(self, method: str, path: str) -> bool:
        return method == self.method and self._pattern.fullmatch(path) is not None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """The path, by itself or after a version or the base path of one of the document's servers."""
        servers = [as_text(as_dict(server).get("url")) for server in as_list(self._document.get("servers"))]
        prefixes = [_VERSION_PREFIX, *(_template_pattern(path_of(url)) for url in servers)]
        return re.compile(f"({'|'.join(prefixes)})?{_template_pattern(self.path)}")

    @cached_property
    def statuses(self) -> list[str]:
        with placed(f"{self._place}/responses"):
            return [key for key in self._node.get("responses", {}) if not key.startswith("x-")]

    def response(self, status: int) -> Documented | None:
        if status not in self._by_status:
            key = self._key_of(status)
            self._by_status[status] = self.documented(key) if key else None
        return self._by_status[status]

    def _key_of(self, status: int) -> str | None:
        keys = (str(status), f"{status // 100}XX", f"{status // 100}xx", "default")
        return next((key for key in keys if key in self.statuses), None)

    def documented(self, key: str) -> Documented:
        with placed(f"{self._place}/responses/{key}"):
            return Documented(self._document, follow(self._document, self._node["responses"][key]))

    @cached_property
    def request(self) -> Schema | None:
        with placed(f"{self._place}/requestBody"):
            body = follow(self._document, self._node.get("requestBody", {}))
            schema = _most_specific(_schemas_by_media(body), JSON)
            if schema is None:
                return None
            return Schema(json_schema(self._document, schema, unsent="readOnly"))

    def event(self, key: str) -> Json | None:
        """The JSON Schema of one stream frame, if the document gives one. It is known by its property `key`."""
        with placed(f"{self._place}/responses/200"):
            node = self._find_event(_schemas_by_media(self._success).get(EVENT_STREAM, {}), key, DEEPEST_WRAPPING)
            return json_schema(self._document, node) if node else None

    def allow_streams(self) -> None:
        """Add an event stream to the media types of a 200."""
        with placed(f"{self._place}/responses/200"):
            if self._success and EVENT_STREAM not in _schemas_by_media(self._success):
                content = self._success.get("content", {}) | {EVENT_STREAM: {}}
                responses = self._node["responses"] | {self._key_of(200): self._success | {"content": content}}
                self._node = self._node | {"responses": responses}

    @property
    def _success(self) -> Json:
        key = self._key_of(200)
        return follow(self._document, self._node["responses"][key]) if key else {}

    def _find_event(self, node: Any, key: str, depth: int) -> Any:
        """Documents give the frame itself, a union of frames, or a wrapper with the frame as its `data` or items."""
        if not isinstance(node, dict) or depth < 0:
            return None
        schema = follow(self._document, node)
        branches = [*schema.get("oneOf", ()), *schema.get("anyOf", ())]
        framed = [branch for branch in branches if self._has_property(branch, key)]
        if key in schema.get("properties", ()) or "allOf" in schema or len(framed) > 1:
            return node
        for part in [*branches, schema.get("properties", {}).get("data"), schema.get("items")]:
            if found := self._find_event(part, key, depth - 1):
                return found
        return None

    def _has_property(self, schema: Any, key: str) -> bool:
        return any(key in part.get("properties", ()) for part in parts_of(self._document, schema))


def _template_pattern(template: str) -> str:
    """A regular expression for a path in which each {parameter} stands for one step."""
    return "[^/]+".join(map(re.escape, re.split(r"\{.*?\}", template)))


def operations(document: Json, wanted: tuple[str, ...]) -> dict[str, Operation]:
    """Every operation by name. Those with the fewest path parameters come first, and so match first.

    `wanted` names a protocol's operations, the one that generates an answer first. They are found under any base path.
    """
    found = list(_read_operations(document))
    named: dict[str, Operation] = {}
    for operation in found:
        named.setdefault(operation.name, operation)
    generation = named.get(wanted[0]) or _ending_in(found, *wanted[0].split())
    if generation is None:
        return named
    base_path = generation.full_path.removesuffix(wanted[0].split()[1])
    for name in wanted:
        method, path = name.split()
        beside = (each for each in found if each.method == method and each.full_path == base_path + path)
        chosen = next(beside, None) or named.get(name) or _ending_in(found, method, f"/v1{path}")
        if chosen:
            chosen.name = name
            named[name] = chosen
    return named


def _ending_in(found: list[Operation], method: str, path: str) -> Operation | None:
    return next((each for each in found if each.method == method and each.full_path.endswith(path)), None)


def _read_operations(document: Json) -> Iterator[Operation]:
    """A path with a query, such as ?beta=true, comes after the same path without one."""
    if not str(document.get("openapi")).startswith(("3.0", "3.1")):
        raise InputError(f"#/openapi: expected version 3.0 or 3.1, not {document.get('openapi')!r:.40}")
    with placed("#/paths"):
        paths = {path: item for path, item in document.get("paths", {}).items() if path.startswith("/")}
    for path in sorted(paths, key=lambda path: (path.count("{"), "?" in path)):
        with placed(f"#/paths/{escape(path)}"):
            item = follow(document, paths[path]) | paths[path]  # a path item's own fields count beside its $ref
            nodes = {method: follow(document, node) for method, node in item.items() if method in _METHODS}
        for method, node in nodes.items():
            yield Operation(document, method, path, node)
