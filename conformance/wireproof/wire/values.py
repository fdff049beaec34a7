"""JSON values read tolerantly: a value of the wrong type becomes None or empty.

The schema reports a wrong type, once, and the rules about meaning go on with the rest.
"""

import re
from typing import Any

import msgspec

from wireproof.wire.exchange import Json

LARGEST_NUMBER = 1e30  # arithmetic on anything larger could overflow a float
JSON_ERRORS = (msgspec.DecodeError, UnicodeError, RecursionError)
decode_json = msgspec.json.Decoder().decode
# Half of a surrogate pair is legal JSON that the decoder refuses. The group matches what must be left as it is.
_SURROGATE_ESCAPES = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)


def parse_json(data: bytes | str) -> tuple[Any, str]:
    """Parse strict JSON. Returns (value, ""), or (None, what is wrong). Half a surrogate pair reads as U+FFFD."""
    try:
        return decode_json(data), ""
    except RecursionError:
        return None, "nested too deeply to read"
    except JSON_ERRORS as error:
        encoded = data.encode(errors="replace") if isinstance(data, str) else data
        mended = _SURROGATE_ESCAPES.sub(lambda found: found[1] or rb"\ufffd", encoded)
        return parse_json(mended) if mended != encoded else (None, str(error))


def as_dict(value: Any) -> Json:
    return value if type(value) is dict else {}


def as_list(value: Any) -> list[Any]:
    return value if type(value) is list else []


def as_text(value: Any) -> str:
    return value if type(value) is str else ""


def as_bool(value: Any) -> bool | None:
    return value if type(value) is bool else None


def as_int(value: Any) -> int | None:
    if type(value) is int:
        return value
    if type(value) is float and value.is_integer():  # JSON Schema counts 2.0 as an integer
        return int(value)
    return None


def as_number(value: Any) -> float | None:
    is_number = type(value) in (int, float) and abs(value) < LARGEST_NUMBER
    return value if is_number else None


def preview(value: Any, limit: int = 160) -> str:
    """Show a value as short JSON, or bytes as short text."""
    try:
        data = value if isinstance(value, bytes) else msgspec.json.encode(value)
    except (RecursionError, UnicodeError):
        return "a value that cannot be shown"
    text = data[: 4 * limit + 4].decode(errors="backslashreplace")  # a character takes up to 4 bytes
    if len(text) > limit:
        return text[: limit - 1] + "…"
    return text or "nothing"


def without_nulls(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
