"""Thinking blocks, error types and the model list."""

from wireproof.contract.schema import Schema
from wireproof.protocols.base import MODELS
from wireproof.protocols.messages.response import MessageAnswer
from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.rules.views import Refusal, SchemaCheck
from wireproof.wire.values import as_dict, as_list, preview

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    500: "api_error",
    529: "overloaded_error",
}
_LISTED_MODEL = {
    "required": ["type", "display_name", "created_at"],
    "properties": {
        "type": {"const": "model"},
        "display_name": {"type": "string"},
        "created_at": {"type": "string", "format": "date-time"},
    },
}
_MODEL_PAGE = Schema(
    {
        "required": ["has_more", "first_id", "last_id"],
        "properties": {
            "data": {"items": _LISTED_MODEL},
            "has_more": {"type": "boolean"},
            "first_id": {"type": ["string", "null"]},
            "last_id": {"type": ["string", "null"]},
        },
    }
)


def _has_thinking(seen: SchemaCheck) -> bool:
    answer = seen.reply.answer
    return isinstance(answer, MessageAnswer) and answer.has_thinking


@rule(
    "thinking.schema",
    when=lambda seen: "thinking.schema" in seen.violations or _has_thinking(seen),
    group=Group.SCHEMA,
    protocol="messages",
)
def thinking_schema(seen: SchemaCheck) -> Findings:
    yield from seen.claimed_by("thinking.schema")


def _has_due_type(seen: Refusal) -> bool:
    """A 500 to a bad request of ours is a fault in itself, whatever its type."""
    reply = seen.reply
    is_crash = reply.status == 500 and reply.intent is not None and reply.intent.kind in ("invalid", "optional")
    return reply.status in ERROR_TYPES and bool(reply.error) and not is_crash


@rule(
    "errors.type-status",
    when=_has_due_type,
    after=["errors.envelope", "auth.key-required"],
    protocol="messages",
)
def type_fits_status(seen: Refusal) -> Findings:
    status, named = seen.reply.status or 0, seen.reply.error.get("type")
    if named != ERROR_TYPES[status]:
        yield Finding("/error/type", f'"{ERROR_TYPES[status]}" with status {status}', preview(named))


def _is_anthropics_list(seen: SchemaCheck) -> bool:
    """OpenAI's list is legal here, since a gateway has one /v1/models for both kinds of client."""
    if seen.operation.name != MODELS or seen.violations:
        return False
    page = as_dict(seen.reply.json)
    return "object" not in page and not any("object" in as_dict(entry) for entry in as_list(page.get("data")))


@rule("models.page", when=_is_anthropics_list, protocol="messages")
def model_page(seen: SchemaCheck) -> Findings:
    for found in _MODEL_PAGE.violations(seen.reply.json):
        yield Finding(found.pointer, found.expected, found.actual)
