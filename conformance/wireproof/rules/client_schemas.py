"""Checking a model's output against a schema that the client supplied."""

from functools import lru_cache

import msgspec

from wireproof.contract.schema import Schema, Violation
from wireproof.wire.values import as_dict, parse_json, preview


@lru_cache(maxsize=256)
def _compiled(schema: bytes) -> Schema | None:
    try:
        return Schema(as_dict(parse_json(schema)[0]))
    except ValueError:  # the client's schema is at fault, not the gateway
        return None


def schema_gap(schema: object, value: object) -> Violation | None:
    """The first way in which a value misses the schema, with its pointer worded into `expected`."""
    compiled = _compiled(msgspec.json.encode(schema))
    violations = compiled.violations(value) if compiled else []
    if not violations:
        return None
    first = violations[0]
    return Violation(first.pointer, f"{first.expected} at {first.pointer or 'the top'}", first.actual)


def quoting_gap(schema: object, arguments: object) -> Violation | None:
    """An argument that misses its schema only by its quotes, as when a server parses calls without the schema."""
    for name, value in as_dict(arguments).items():
        own_schema = as_dict(as_dict(schema).get("properties")).get(name)
        requoted = parse_json(value)[0] if isinstance(value, str) else preview(value)
        if (
            isinstance(value, str | int | float)
            and schema_gap(own_schema, value)
            and not schema_gap(own_schema, requoted)
        ):
            return Violation(f"/{name}", f"{preview(requoted)} at /{name}", preview(value))
    return None
