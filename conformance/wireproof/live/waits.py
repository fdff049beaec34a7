"""Reading rate-limit headers, and how long a refusal asks a client to wait."""

import re
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

from wireproof.reply import Reply
from wireproof.wire.exchange import Headers
from wireproof.wire.values import as_text

LONGEST_WINDOW = 120  # seconds; a later reset belongs to a quota, which is not waited for
RESET_MARGIN = 0.5  # seconds, since a reset time may be rounded down
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1, "ms": 0.001, "": 1}
_DURATION = re.compile(r"\d{1,15}(\.\d+)?|(\d{1,15}(\.\d+)?(ms|[hms]))+", re.ASCII)
_SECONDS_IN_PROSE = re.compile(r"(\d+(?:\.\d+)?) ?(?:초|s\b|sec)")
_SMALL_NUMBER = re.compile(r"(?<![\w.-])(\d\d?)\b")

Resource = Literal["requests", "tokens"]
RESOURCES: tuple[Resource, ...] = ("requests", "tokens")


def duration(text: str) -> float | None:
    """Seconds from `12`, `1.5s`, `20ms` or `6m0s`."""
    text = text.strip()
    if not _DURATION.fullmatch(text):
        return None
    return sum(float(count) * _SECONDS_IN[unit] for count, unit in re.findall(r"([\d.]+)(ms|[hms]|)", text))


def seconds_until(text: str) -> float | None:
    """Seconds from a duration, an HTTP date or an RFC 3339 time. A time without a zone is in GMT."""
    if (seconds := duration(text)) is not None:
        return seconds
    parse = datetime.fromisoformat if text[:4].isdigit() else parsedate_to_datetime
    try:
        moment = parse(text)
        return max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return None


def rate_limit(headers: Headers, part: Literal["limit", "remaining", "reset"], resource: Resource) -> float | None:
    """The number in a header such as `x-ratelimit-reset-tokens`. Some services write `...-ratelimit-tokens-reset`."""
    endings = (f"ratelimit-{part}-{resource}", f"ratelimit-{resource}-{part}")
    for name, value in headers.items():
        if name.endswith(endings):
            return seconds_until(value) if part == "reset" else duration(value)
    return None


def advised_wait(reply: Reply) -> float | None:
    """The seconds that a refusal asks us to wait, or None if it does not say."""
    if (milliseconds := duration(reply.headers.get("retry-after-ms", ""))) is not None:
        return milliseconds * _SECONDS_IN["ms"]
    if (seconds := seconds_until(reply.headers.get("retry-after", ""))) is not None:
        return seconds
    if reply.status == 429:
        return _until_reset(reply.headers)
    if reply.status == 529:
        return _wait_in_message(as_text(reply.error.get("message")))
    return None


def _until_reset(headers: Headers) -> float | None:
    """The wait for the limit that was reached. If requests remain, it was the limit on tokens."""
    resets = {resource: rate_limit(headers, "reset", resource) or 0 for resource in RESOURCES}
    used_up = [resets[resource] for resource in RESOURCES if not rate_limit(headers, "remaining", resource)]
    wait = max(used_up, default=0) or resets["tokens"]
    return wait + RESET_MARGIN if 0 < wait <= LONGEST_WINDOW else None


def _wait_in_message(message: str) -> float | None:
    found = _SECONDS_IN_PROSE.search(message) or _SMALL_NUMBER.search(message)
    return float(found[1]) if found else None
