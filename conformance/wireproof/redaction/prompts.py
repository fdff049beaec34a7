"""Taking users' prompts out of an exchange that a report will show. The request keeps its shape and its options."""

import json
import re
from typing import Any

from msgspec.structs import replace

from wireproof.redaction import masking
from wireproof.wire.exchange import Exchange
from wireproof.wire.values import as_dict, parse_json

LONGEST_OPTION = 100  # characters; a longer string is withheld under any name
SHORTEST_ECHO = 12  # characters; a shorter text may be in a response by chance

# Fields whose strings are settings or identifiers. The strings of every other field are withheld.
_OPTIONS = frozenset(
    {"model", "role", "type", "name", "id", "status", "stop", "stop_sequences", "tool_choice", "mode", "include"}
    | {"call_id", "tool_call_id", "tool_use_id", "previous_response_id", "effort", "summary"}
    | {"detail", "format", "encoding_format", "media_type", "modalities", "service_tier", "truncation", "verbosity"}
)
_SCHEMAS = frozenset({"parameters", "input_schema", "schema"})  # answers are judged against these
_SCHEMA_PROSE = frozenset({"description", "title", "examples", "default"})
_USER_DATA = frozenset({"input", "metadata", "variables"})  # as objects, even their field names are the user's


def without_prompts(exchange: Exchange) -> Exchange:
    """Withhold the texts of a user's request, there and where the response repeats one whole.

    Our own requests hold nothing private, and are returned as they are.
    """
    request = exchange.request
    if exchange.intent or not (request and request.body):
        return exchange
    sent, malformed = parse_json(request.body)
    withheld: set[str] = set()
    try:
        shown = json.dumps(_withhold(sent, "", withheld), ensure_ascii=False)
    except RecursionError:
        malformed = "nested too deeply"
    if malformed:
        shown = f"[{len(request.body)} bytes withheld]"
    exchange = replace(exchange, request=replace(request, body=shown.encode()))
    body = exchange.response.body if exchange.response else b""
    return masking.edit_response(exchange, masking.merged(_echoes(body, withheld) + _repeated_fields(body, sent)))


def _withhold(value: Any, field: str, withheld: set[str], *, in_schema: bool = False) -> Any:
    """A copy of a field's value with a placeholder for each private text. Those texts are added to `withheld`."""
    if isinstance(value, list):
        if field in _USER_DATA and value and type(value[0]) is int:  # a text to embed, as token ids
            return []
        return [_withhold(item, field, withheld, in_schema=in_schema) for item in value]
    if isinstance(value, dict):
        if field in _USER_DATA and not in_schema and not _is_message(value):
            withheld.update(item for item in value.values() if isinstance(item, str))
            return {}
        in_schema = in_schema or field in _SCHEMAS
        speaker = "name" if "role" in value else None  # a message's `name` is a person's, not a tool's
        return {
            name: _withhold(item, "" if name == speaker else name, withheld, in_schema=in_schema)
            for name, item in value.items()
        }
    if not (isinstance(value, str) and value):
        return value
    is_option = field not in _SCHEMA_PROSE if in_schema else _is_option(field)
    if is_option and len(value) <= LONGEST_OPTION:
        return value
    withheld.add(value)
    return _placeholder(value)


def _is_option(field: str) -> bool:
    return field in _OPTIONS or field.endswith("_effort")


def _is_message(value: dict[str, Any]) -> bool:
    """Whether an object under `input` is an item of the conversation, as opposed to a tool's arguments."""
    return "role" in value or ("type" in value and not value.keys().isdisjoint({"id", "call_id", "summary"}))


def _placeholder(text: str) -> str:
    return f"[{len(text)} characters withheld]"


def _echoes(body: bytes, withheld: set[str]) -> list[masking.Edit]:
    edits = []
    for text in withheld:
        if len(text) >= SHORTEST_ECHO:
            spellings = {json.dumps(text, ensure_ascii=is_ascii)[1:-1].encode() for is_ascii in (True, False)}
            for spelling in spellings:
                spans = masking.spans_of(spelling, body)
                edits += [(start, end, _placeholder(text).encode()) for start, end in spans]
    return edits


def _repeated_fields(body: bytes, sent: Any) -> list[masking.Edit]:
    """Edits for short texts that a response repeats under the request's own names, as it may its metadata."""
    fields = as_dict(sent) | as_dict(as_dict(sent).get("metadata"))
    edits = []
    for name, text in fields.items():
        if isinstance(text, str) and 0 < len(text) < SHORTEST_ECHO and not _is_option(name):
            field = re.compile(rf'"{re.escape(name)}"\s*:\s*"({re.escape(text)})"'.encode())
            edits += [(*found.span(1), _placeholder(text).encode()) for found in field.finditer(body)]
    return edits
