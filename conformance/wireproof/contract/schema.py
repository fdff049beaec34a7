"""A compiled JSON Schema that says exactly what is wrong."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import jsonschema_rs
from msgspec import Struct

from wireproof.wire.exchange import Json
from wireproof.wire.values import preview


class Violation(Struct, frozen=True, gc=False):
    pointer: str
    expected: str
    actual: str


class Schema:
    """A self-contained JSON Schema 2020-12. It never fetches a reference."""

    def __init__(self, source: Json) -> None:
        self.source = source
        self._validator = jsonschema_rs.Draft202012Validator(source, validate_formats=True, offline=True)
        self.accepts = self._validator.is_valid

    def violations(self, value: Any) -> list[Violation]:
        if self.accepts(value):
            return []
        try:
            errors = list(islice(self._validator.iter_errors(value), 20))
        except ValueError:  # the validator will not copy a value this deep into its report
            return [Violation("", "a value that fits the schema", "one nested too deeply to explain")]
        return [_describe(cause) for error in errors for cause in _causes(error)]


def _causes(error: Any) -> Iterator[Any]:
    """Within anyOf or oneOf, follow the branch that the value was plainly meant to be."""
    if error.kind.name not in ("anyOf", "oneOf"):
        yield error
        return
    depth = len(error.instance_path)

    def unlikeness(branch: list[Any]) -> tuple[bool, int, int]:
        wrong_type = any(part.kind.name == "type" and len(part.instance_path) == depth for part in branch)
        return wrong_type, sum(part.kind.name in ("const", "enum") for part in branch), len(branch)

    nearest: list[Any] = min(error.kind.context, key=unlikeness, default=[])
    if not nearest or unlikeness(nearest)[0]:
        yield error
    else:
        for part in nearest:
            yield from _causes(part)


def _describe(error: Any) -> Violation:
    pointer = "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in error.instance_path)
    kind, actual = error.kind.name, preview(error.instance)
    if kind == "required":
        return Violation(f"{pointer}/{error.kind.property}", "this field", "it is missing")
    if kind in ("anyOf", "oneOf"):
        parts = [part for branch in error.kind.context for part in branch if part.kind.name == "type"]
        types = sorted({name for part in parts for name in part.kind.types})
        return Violation(pointer, " or ".join(types) or "exactly one of the documented forms", actual)
    if kind == "type":
        return Violation(pointer, " or ".join(sorted(error.kind.types)), actual)
    [*details] = error.kind.as_dict().values()
    detail = preview(details[0]) if details and kind != "propertyNames" else ""
    wording = {"const": "", "enum": "one of ", "additionalProperties": "none of the fields "}
    return Violation(pointer, f"{wording.get(kind, kind + ' ')}{detail}".strip(), actual)
