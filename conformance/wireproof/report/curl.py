"""A command that sends a request again. Secrets are left to environment variables."""

import hashlib
import re

from wireproof.redaction.credentials import KEY_HEADERS
from wireproof.redaction.masking import MASK
from wireproof.report import text
from wireproof.wire.exchange import Exchange

REQUESTS = "long-requests"  # the folder beside a report for the bodies that no command line can hold
LONGEST_BODY = 12_000  # bytes
MOST_HEADERS = 40
DIGEST_SHOWN = 12  # hexadecimal digits
_CURL_SETS = ("host", "content-length", "connection", "user-agent", "accept-encoding", "accept", "transfer-encoding")


def needs_file(body: bytes) -> bool:
    return len(body) > LONGEST_BODY or b"\0" in body


def file_for(body: bytes) -> str:
    """The path of a request's body from the report's folder."""
    return f"{REQUESTS}/{hashlib.sha256(body).hexdigest()[:DIGEST_SHOWN]}.json"


def command(exchange: Exchange) -> str:
    if not (request := exchange.request):
        return ""
    headers = request.headers or {}
    words = ["curl -sSiN" + (" --compressed" if "accept-encoding" in headers else "")]
    if request.method != ("GET" if request.body is None else "POST"):
        words += ["-X", text.shell(request.method.encode(errors="replace"))]
    words += ["--url", text.shell(request.url.encode(errors="replace"))]
    made_up_key = exchange.intent.context.authorization if exchange.intent else None
    for name, value in list(headers.items())[:MOST_HEADERS]:
        if _is_worth_sending(name):
            words += ["-H", _header(name, value, made_up_key)]
    if request.body is not None:
        if "content-type" not in headers:
            words += ["-H", "'content-type: application/json'"]
        words.append(_data(request.body))
    return " ".join(words)


def _data(body: bytes) -> str:
    return f"--data-binary @{file_for(body)}" if needs_file(body) else f"--data-raw {text.shell(body)}"


def _is_worth_sending(header: str) -> bool:
    """Not one that curl sets itself, an SDK's telemetry, or a name that is unsafe in a shell."""
    is_plain_name = re.fullmatch(r"[a-z0-9_-]+", header) is not None
    return is_plain_name and header not in _CURL_SETS and not header.startswith("x-stainless")


def _header(name: str, value: str, made_up_key: str | None) -> str:
    if made_up_key and name in KEY_HEADERS:  # it is no secret
        value = made_up_key if name == "authorization" else made_up_key.removeprefix("Bearer ")
    if value not in (MASK, f"Bearer {MASK}"):
        return text.shell(f"{name}: {value}".encode(errors="replace"))
    variable = "WIREPROOF_API_KEY" if name in KEY_HEADERS else name.upper().replace("-", "_")
    return f'"{name}: {value.replace(MASK, "${" + variable + "}")}"'
