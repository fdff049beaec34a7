"""Reading untrusted JSON and YAML. Tags never run code, and nesting and aliases are limited."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

import msgspec
import yaml

from wireproof.errors import InputError

MAX_DEPTH = 200
MAX_ALIASED = 32 << 20  # characters that a YAML document may repeat through its aliases
COLLECTION_SIZE = 16  # what a list or a mapping counts as, in characters, apart from its members


class _Loader(yaml.CSafeLoader):
    """Knows only JSON's scalars, so `no`, `012` and dates stay text, and reads any tag as plain data."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if type(node) is yaml.ScalarNode and node.tag == self.DEFAULT_SCALAR_TAG:  # most nodes are text
            return node.value
        return super().construct_object(node, deep)


def _as_plain_data(loader: _Loader, tag: str, node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return loader.construct_mapping(node, deep=True)
    if isinstance(node, yaml.SequenceNode):
        return loader.construct_sequence(node, deep=True)
    if isinstance(node, yaml.ScalarNode) and tag.endswith(("binary", "bytes")):
        return loader.construct_yaml_binary(node)
    return node.value


def _resolve_scalars(kind: str, pattern: str, first_characters: Iterable[str]) -> None:
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{kind}", re.compile(f"(?:{pattern})$"), list(first_characters))


_Loader.add_multi_constructor("", _as_plain_data)
_resolve_scalars("null", r"~|null|Null|NULL|", ["~", "n", "N", ""])
_resolve_scalars("bool", r"true|True|TRUE|false|False|FALSE", "tTfF")
_resolve_scalars("int", r"-?(0|[1-9]\d{0,99})", "-0123456789")
_resolve_scalars("float", r"-?\d+(\.\d+([eE][-+]?\d+)?|[eE][-+]\d+)", "-0123456789")
_resolve_scalars("merge", r"<<", "<")


def _check_limits(data: bytes) -> None:
    """Walk the events first: building a deep document overflows the C stack."""
    sizes: dict[str | None, int] = {}  # by anchor
    opened: list[tuple[str | None, int]] = []  # each open collection's anchor, and the size before it
    size = aliased = 0
    for event in yaml.parse(data, _Loader):
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            sizes[event.anchor] = MAX_ALIASED + 1  # an alias to an open collection never ends
            if len(opened) > MAX_DEPTH:
                raise InputError(f"nested deeper than the limit of {MAX_DEPTH}")
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            size += COLLECTION_SIZE
            sizes[anchor] = size - before
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
            aliased += sizes.get(event.anchor, 0)
            if aliased > MAX_ALIASED:
                raise InputError(f"YAML aliases expand past the limit of {MAX_ALIASED >> 20} MiB")


def parse(data: bytes) -> Any:
    """Parse UTF-8 JSON, or YAML if it does not open like JSON. An error names the line."""
    try:
        if data.lstrip()[:1] in (b"{", b"["):
            return json.loads(data)
        _check_limits(data)
        return yaml.load(data, _Loader)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: invalid JSON: {error.msg}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise InputError(f"line {line}: invalid YAML: {error.problem}") from None
    except RecursionError:
        raise InputError("nested too deeply to read") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # or `!!int x` and the like
        raise InputError(str(error).partition("\n")[0]) from None


def read_text(path: Path) -> str:
    """Read a text file however an editor saved it."""
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 at byte {error.start}; save it as UTF-8") from None


def load(path: Path) -> Any:
    """Read a JSON or YAML file as JSON data, with every key a string."""
    data = read_text(path).encode(errors="replace")
    try:
        return msgspec.to_builtins(parse(data), str_keys=True)
    except (InputError, TypeError) as error:
        raise InputError(f"{path}: {error}") from None


def load_trusted(path: Path) -> Any:
    """As `load`, for a YAML file of wireproof's own. It skips the limits, which take a second pass."""
    return msgspec.to_builtins(yaml.load(path.read_bytes(), _Loader), str_keys=True)
