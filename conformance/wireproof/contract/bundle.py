"""Loading an OpenAPI file as one self-contained document, in which every `$ref` is a JSON pointer."""

from pathlib import Path

from wireproof.contract.folders import read
from wireproof.contract.nodes import descendants
from wireproof.errors import InputError
from wireproof.wire.exchange import Json


def load_bundled(path: Path, section: str = "vendor") -> Json:
    """Read a document with the parts of other local files that it refers to, which go under x-files/`section`."""
    document = read(path)
    if not isinstance(document, dict):
        raise InputError(f"{path}: not an OpenAPI document")
    try:
        if not any(_needs_resolving(node) for _, node in descendants(document)):
            return document
        from wireproof.contract.resolving import Bundler  # its library is slow to import

        return Bundler(path, document, section).bundle()
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path}: an `$id` is not a URI: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply to read") from None


def _needs_resolving(node: Json) -> bool:
    return "$id" in node or "$dynamicRef" in node or not str(node.get("$ref", "#/")).startswith("#/")
