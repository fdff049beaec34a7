"""A compiled JSON Schema that says exactly what is wrong."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import jsonschema_rs
from msgspec import Struct

from wireproof.wire.exchange import Json
from wireproof.wire.values import preview

MOST_ERRORS = 20  # explained for one value
TAGS = ("type", "role")  # properties that tell the branches of a union apart, the most telling first
_UNIONS = ("anyOf", "oneOf")
_FIXED_VALUES = ("const", "enum")
_WORDING = {"const": "", "enum": "one of", "additionalProperties": "none of the fields"}
Error = Any  # the validator's ValidationError, whose `kind` has other fields for each keyword
Branch = list[Error]  # what one branch of a union objects to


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
            errors = list(islice(self._validator.iter_errors(value), MOST_ERRORS))
        except ValueError:  # the validator will not copy a value this deep into its report
            return [Violation("", "a value that fits the schema", "one nested too deeply to explain")]
        return list(dict.fromkeys(violation for error in errors for violation in _explain(error)))


def escape(step: str) -> str:
    """One step of a JSON pointer."""
    return step.replace("~", "~0").replace("/", "~1")


def _explain(error: Error) -> Iterator[Violation]:
    """Describe an error. In a union, describe what the branch that the value was meant to be objects to."""
    if error.kind.name not in _UNIONS:
        yield _describe(error)
        return
    if not all(error.kind.context):  # a branch has no objection, so several fit
        yield Violation(_pointer(error), "exactly one of the documented forms", preview(error.instance))
        return
    depth = len(error.instance_path)
    branches = _branches(error)
    candidates = [branch for branch in branches if not _type_errors(branch, depth)]
    if not candidates:
        types = {name for branch in branches for part in _type_errors(branch, depth) for name in part.kind.types}
        yield Violation(_pointer(error), " or ".join(sorted(types)), preview(error.instance))
        return
    for tag in TAGS:
        meant = [branch for branch in candidates if not _tag_errors(branch, depth, tag)]
        if not meant:
            yield _unknown_tag([part for branch in candidates for part in _tag_errors(branch, depth, tag)])
            return
        candidates = meant
    for part in min(candidates, key=_distance):
        yield from _explain(part)


def _branches(union: Error) -> list[Branch]:
    """The branches of a union, with those of any union directly within it."""
    flattened = []
    for branch in union.kind.context:
        inner = next((part for part in branch if _is_failed_union_at(part, union.instance_path)), None)
        if inner is None:
            flattened.append(branch)
        else:
            others = [part for part in branch if part is not inner]
            flattened += [[*others, *inner_branch] for inner_branch in _branches(inner)]
    return flattened


def _is_failed_union_at(error: Error, path: list[str | int]) -> bool:
    return error.kind.name in _UNIONS and error.instance_path == path and all(error.kind.context)


def _type_errors(branch: Branch, depth: int) -> list[Error]:
    return [part for part in branch if part.kind.name == "type" and len(part.instance_path) == depth]


def _tag_errors(branch: Branch, depth: int, tag: str) -> list[Error]:
    return [part for part in branch if part.instance_path[depth:] == [tag]]


def _distance(branch: Branch) -> tuple[int, int, int]:
    """How unlike a value is to a branch. A branch that excludes the value with `not` is the least likely."""
    keywords = [part.kind.name for part in branch]
    return keywords.count("not"), sum(keyword in _FIXED_VALUES for keyword in keywords), len(keywords)


def _unknown_tag(errors: list[Error]) -> Violation:
    """One violation for a tag that every branch refuses, with the values that any branch takes."""
    allowed = [error.kind.expected_value for error in errors if error.kind.name == "const"]
    allowed += [option for error in errors if error.kind.name == "enum" for option in error.kind.options]
    if not allowed:
        return next(_explain(errors[0]))
    distinct = list({preview(value): value for value in allowed}.values())
    return Violation(_pointer(errors[0]), f"one of {preview(distinct)}", preview(errors[0].instance))


def _pointer(error: Error) -> str:
    return "".join(f"/{escape(str(step))}" for step in error.instance_path)


def _describe(error: Error) -> Violation:
    keyword, pointer, actual = error.kind.name, _pointer(error), preview(error.instance)
    if keyword == "required":
        return Violation(f"{pointer}/{escape(error.kind.property)}", "this field", "it is missing")
    if keyword == "type":
        return Violation(pointer, " or ".join(sorted(error.kind.types)), actual)
    details = list(error.kind.as_dict().values())
    detail = preview(details[0]) if details and keyword != "propertyNames" else ""
    return Violation(pointer, f"{_WORDING.get(keyword, keyword)} {detail}".strip(), actual)
