"""Resolving references to files, anchors and `$id`s into JSON pointers within one document."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote, urldefrag, urlsplit

import msgspec
from referencing import Anchor, Registry, Resource, Specification
from referencing.exceptions import Unresolvable

from wireproof.contract.folders import read
from wireproof.contract.nodes import children, descendants
from wireproof.errors import InputError
from wireproof.wire.exchange import Json

if TYPE_CHECKING:
    from referencing._core import Resolver

FILES = "x-files"  # where the parts of other files are kept


def _id_of(node: Any) -> str | None:
    identifier = node.get("$id") if isinstance(node, dict) else None
    return identifier if isinstance(identifier, str) and not identifier.startswith("#") else None


def _anchors_in(specification: Specification[Any], node: Any) -> Iterator[Anchor[Any]]:
    for keyword in ("$anchor", "$dynamicAnchor"):
        if isinstance(node, dict) and isinstance(node.get(keyword), str):
            yield Anchor(name=node[keyword], resource=specification.create_resource(node))  # type: ignore[call-arg]


# JSON Schema's own specification would not look for anchors under `components` or `paths`.
_OPENAPI: Specification[Any] = Specification(  # type: ignore[call-arg]
    name="OpenAPI",
    id_of=_id_of,
    subresources_of=lambda node: (child for _, child in children(node)),
    anchors_in=_anchors_in,
    maybe_in_subresource=lambda segments, resolver, subresource: resolver.in_subresource(subresource),
)


class _RemoteError(Exception):
    """A reference leads to something other than a local file."""


class Bundler:
    """Rewrites the references of a copy of one document, and gathers what they refer to in other files."""

    def __init__(self, path: Path, document: Json, section: str) -> None:
        self._path, self._section = path, section
        self._document: Json = msgspec.to_builtins(document)
        self._files: dict[str, Resource[Any]] = {}  # by URI
        self._parts: Json = {}  # of other files, by name
        self._pointers = {id(node): quote(pointer, safe="/~${}") for pointer, node in descendants(self._document)}
        self._rewritten: dict[int, Json] = {}  # by identity

    def bundle(self) -> Json:
        uri, root = self._path.resolve().as_uri(), _OPENAPI.create_resource(self._document)
        registry: Registry[Any] = Registry(retrieve=self._retrieve)  # type: ignore[call-arg]
        self._rewrite(self._document, registry.with_resource(uri, root).crawl().resolver(uri), f"{self._path}#", True)
        for node in self._rewritten.values():
            node.pop("$id", None)
        if self._parts:
            self._document.setdefault(FILES, {})[self._section] = self._parts
        return self._document

    def _retrieve(self, uri: str) -> Resource[Any]:
        address = urlsplit(uri)
        if address.scheme != "file" or address.netloc:
            raise _RemoteError
        if uri not in self._files:
            path = Path(re.sub(r"^/(?=[A-Za-z]:)", "", unquote(address.path)))  # Windows writes /C:/folder
            self._files[uri] = _OPENAPI.create_resource(msgspec.to_builtins(read(path)))
        return self._files[uri]

    def _rewrite(self, node: Json, resolver: "Resolver[Any]", place: str, is_at_home: bool) -> None:
        """`is_at_home` says that "#" means the document itself, and not another file or a schema with an `$id`."""
        if id(node) in self._rewritten:
            return
        self._rewritten[id(node)] = node
        if "$dynamicRef" in node:
            node["$ref"] = node.pop("$dynamicRef")
        reference = node.get("$ref")
        # A plain pointer stays as it is: in an overlay, it may lead into the document underneath.
        if isinstance(reference, str) and not (is_at_home and reference.startswith("#/")):
            node["$ref"] = f"#{self._pointer_to(reference, resolver, place)}"
        for step, child in children(node):
            inner = resolver.in_subresource(_OPENAPI.create_resource(child))
            self._rewrite(child, inner, place + step, is_at_home and not _id_of(child))

    def _pointer_to(self, reference: str, resolver: "Resolver[Any]", place: str) -> str:
        try:
            resolved = resolver.lookup(reference)
        except (Unresolvable, ValueError, TypeError) as error:
            raise InputError(f"{place}: {reference} {_why_unresolved(error)}") from None
        target = resolved.contents
        if id(target) not in self._pointers:
            name = self._unused_name(reference)
            self._parts[name] = target
            self._pointers[id(target)] = f"/{FILES}/{self._section}/{name}"
            if isinstance(target, dict):
                file, fragment = urldefrag(reference)
                self._rewrite(target, resolved.resolver, f"{file or place.partition('#')[0]}#{fragment}", False)
        return self._pointers[id(target)]

    def _unused_name(self, reference: str) -> str:
        """The last step of a reference, since error messages show it."""
        name = re.sub(r"[^\w-]", "_", re.split("[/#]", reference.rstrip("/#"))[-1], flags=re.ASCII) or "_"
        while name in self._parts:
            name += "_"
        return name


def _why_unresolved(error: BaseException | None) -> str:
    while error:
        if isinstance(error, _RemoteError):
            return "refers to the network; save it beside the document"
        if isinstance(error, InputError):
            return f"cannot be read: {error}"
        error = error.__cause__
    return "refers to nothing"
