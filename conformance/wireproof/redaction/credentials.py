"""Which parts of a request or a response are credentials."""

import base64
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from wireproof.wire.exchange import Exchange, Request

KEY_HEADERS = ("authorization", "x-api-key", "api-key")
KEY_VARIABLES = ("WIREPROOF_API_KEY", "WIREPROOF_LEGACY_KEY")
SHORTEST_SEARCHABLE = 6  # characters
SHORTEST_COOKIE = 12
SECRET_NAME = re.compile(
    r"(^|[-_])(authorization|auth|cookie|(?<!idempotency-)(api)?key|token|jwt|secret|password|passwd|pwd"
    r"|sig|signature|credentials?)$",
    re.IGNORECASE,
)
PLAIN_HEADER = re.compile(r"accept|content-|x-stainless-|(host|user-agent|connection|[a-z]+-(version|beta))$")

_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]{1,15}|[A-Z]{1,15}|\d{1,13}|[a-z-]{1,11}|[a-z]{1,12}(?:[_.][a-z]{1,12}){1,2}")
_WELL_KNOWN_KEYS = frozenset({"ollama", "llamacpp", "lm-studio", "llama-cpp", "vllm", "litellm"})  # of local servers
_PLACEHOLDER = re.compile(
    r"|[<\[{$].*[>\]}]|\$[A-Z_]+|[*x.]{3,}|\D*(?:redact|scrub|filtered|masked|removed|dummy_)\D*", re.IGNORECASE
)
_USERINFO = re.compile(r"(?<=://)[^/?#]*(?=@)")
_PARAMETER = re.compile(r"(?<=[?&#])([^=&#?]+)=([^&#]*)")
_UNKNOWN_PARAMETER = re.compile(r"(?<=[?&#])(?!(?:[\w-]*version|after|limit|order|stream|beta)=)([^=&#?]+)=[^&#]*")
_COOKIE = re.compile(r'="?([^;"]*)')
_SET_COOKIE = re.compile(r'(?:^|,\s*)[^=;,\s]+="?([^;,"]*)')

# A JSON field that is named like a credential. Its quotes are escaped where the JSON is itself inside a string.
_FIELD_ENDINGS = (b"key", b"secret", b"password", b"token", b"authorization", b"connection_string")
# Read backwards, such a field starts with its colon, and a search for one fixed character is several times as quick.
_FIELD_ENDING_BACKWARDS = re.compile(rb':\s*+"\\*+((?i:%s))' % b"|".join(ending[::-1] for ending in _FIELD_ENDINGS))
_FIELD_NAME = re.compile(
    rb"(?:(?:api|access|secret|private|subscription|virtual|master)[-_]?key|secret|password|authorization"
    rb"|connection_string|(?:access|auth|authorization|session|refresh|bearer|api|id)[-_]?token)$"
)
_BARE_FIELD_NAMES = (b"key", b"token")  # these hold other things too, so the value must look like a credential
_RANDOM_VALUE = re.compile(rb"(?=\D*\d)\S{16,}")
_FIELD_VALUE = re.compile(rb'\\*"\s*:\s*\[?\s*\\*"(?:Bearer |Basic )?((?:[^"\\]|\\+/)+)')
_LONGEST_FIELD_NAME = 24  # of the endings above


@lru_cache(maxsize=1024)
def searchable(secret: str) -> bool:
    """Whether text that equals a secret must be that secret. A word such as "test" turns up by chance."""
    is_common = _WORD_OR_NUMBER.fullmatch(secret) or secret in _WELL_KNOWN_KEYS
    return len(secret) >= SHORTEST_SEARCHABLE and not is_common


@lru_cache(maxsize=1024)
def is_placeholder(value: str) -> bool:
    """Whether a value is empty, or is what a recorder wrote in place of a credential."""
    return _PLACEHOLDER.fullmatch(value) is not None


def is_well_known(key: str) -> bool:
    """Whether a key is a local server's own name, which its correct responses hold."""
    return key in _WELL_KNOWN_KEYS


def exported_keys(*variables: str) -> list[str]:
    """The keys in wireproof's own environment variables, and in these."""
    values = (os.environ.get(name, "").strip().removeprefix("Bearer ") for name in (*KEY_VARIABLES, *variables))
    return [value for value in dict.fromkeys(values) if value]


def key_of(request: Request | None) -> str:
    """The API key in a request's headers, if it has one."""
    if request and request.headers:
        for name in KEY_HEADERS:
            if value := request.headers.get(name):
                return value.rpartition(" ")[2]
    return ""


def accepted_key(exchange: Exchange) -> str:
    """The key of imported or proxied traffic, unless the gateway refused it. It may be a placeholder."""
    if exchange.response and exchange.response.status in (401, 403):
        return ""
    return key_of(exchange.request)


def url_secrets(url: str) -> list[str]:
    """Credentials in a URL's user part and query."""
    found = [value for name, value in _PARAMETER.findall(url) if SECRET_NAME.search(name) or name == "code"]
    if userinfo := _USERINFO.search(url):
        found.append(userinfo[0].rstrip(":").rpartition(":")[2])
    return [unquote(value) for value in found]


def mask_url(url: str) -> str:
    """Any parameter may be a credential, so only a few well-known ones keep their values."""
    return _UNKNOWN_PARAMETER.sub(r"\1=redacted", _USERINFO.sub("redacted", url))


def header_secrets(name: str, value: str) -> list[str]:
    """Credentials in one header of a request."""
    if name == "cookie":
        return _long_cookies(_COOKIE.findall(value))
    found = json_secrets(value.encode(errors="replace")) if '"' in value else []
    if SECRET_NAME.search(name):
        found.append(value.rpartition(" ")[2])
    if value.startswith("Basic "):
        found.append(_basic_password(value))
    return found


def json_secrets(data: bytes) -> list[str]:
    """The values of the fields that are named like credentials, at any depth. The JSON may be damaged."""
    found = []
    for ending in _FIELD_ENDING_BACKWARDS.finditer(data[::-1]):
        name_end = len(data) - ending.start(1)
        value = _FIELD_VALUE.match(data, name_end)
        if value and _is_credential(data[max(name_end - _LONGEST_FIELD_NAME, 0) : name_end].lower(), value[1]):
            found.append(value[1].replace(b"\\", b"").decode(errors="replace"))
    return found


def _is_credential(text_up_to_name_end: bytes, value: bytes) -> bool:
    name = text_up_to_name_end.rpartition(b'"')[2]
    if name in _BARE_FIELD_NAMES:
        return _RANDOM_VALUE.fullmatch(value) is not None
    return _FIELD_NAME.search(name) is not None


def _basic_password(authorization: str) -> str:
    try:
        user, _, password = base64.b64decode(authorization.removeprefix("Basic "), validate=True).partition(b":")
        return (password or user).decode()
    except ValueError:
        return ""


def _long_cookies(values: list[str]) -> list[str]:
    """A short cookie, or one that is a timestamp, would match other text by chance."""
    return [value for value in values if len(value) >= SHORTEST_COOKIE and not value.replace(".", "").isdigit()]


def credentials_in(exchange: Exchange) -> Iterator[str]:
    """Every credential that an exchange carries, and that a body might repeat."""
    if request := exchange.request:
        yield from url_secrets(request.url)
        for name, value in (request.headers or {}).items():
            yield from header_secrets(name, value)
        if request.body and not exchange.intent:
            yield from json_secrets(request.body)
    if response := exchange.response:
        yield from _long_cookies(_SET_COOKIE.findall((response.headers or {}).get("set-cookie", "")))
        if (response.status or 0) >= 400:  # an error may quote the gateway's own settings
            yield from filter(searchable, json_secrets(response.body))


def sent_credentials(exchanges: list[Exchange]) -> set[str]:
    """The credentials in many requests. Each distinct URL and header is read once, which keeps a replay quick."""
    requests = [exchange.request for exchange in exchanges if exchange.request and not exchange.intent]
    found = set(json_secrets(b"\n".join([request.body for request in requests if request.body])))
    for url in {request.url for request in requests}:
        found.update(url_secrets(url))
    headers: set[tuple[str, str]] = set().union(*[request.headers.items() for request in requests if request.headers])
    for name, value in headers:
        found.update(header_secrets(name, value))
    return found
