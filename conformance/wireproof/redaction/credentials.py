"""Which parts of a request or a response are credentials."""

import base64
import re
from collections.abc import Iterator
from urllib.parse import unquote

from wireproof.wire.exchange import Exchange, Request

KEY_HEADERS = ("authorization", "api-key", "x-api-key")
SECRET_NAME = re.compile(
    r"(^|[-_])(authorization|auth|cookie|(api)?key|token|jwt|secret|password|passwd|pwd|sig|signature|credentials?)$",
    re.IGNORECASE,
)
PLAIN_HEADER = re.compile(r"accept|content-|x-stainless-|(host|user-agent|connection|anthropic-version)$")
_EVERYDAY = (  # text that sound responses hold; some local servers' usual keys are in it
    "redacted assistant chat.completion.chunk completion_tokens function invalid_api_key invalid_request_error "
    "authorization embedding llamacpp lm-studio"
)
_USERINFO = re.compile(r"(?<=://)[^/?#]*(?=@)")
_PARAMETER = re.compile(r"(?<=[?&#])([^=&#]+)=([^&#]*)")
_UNKNOWN_PARAMETER = re.compile(r"(?<=[?&#])(?!(?:[\w-]*version|after|limit|order|stream)=)([^=&#]+)=[^&#]*")
# Such as LiteLLM's api_key, and the keys of Azure's data sources. A bare "key" must also look like one.
_IN_BODY = re.compile(
    rb'"(?:key(?="\s*:\s*"(?=[^"]{16})[^"\d]*\d)'
    rb'|[\w-]*(?:api[-_]?key|access_key|secret|password|connection_string|(?:access|auth|session)_token))"'
    rb'\s*:\s*"([^"\\]+)"',
    re.IGNORECASE,
)


def searchable(secret: str) -> bool:
    """A word such as "test" or "assistant" turns up in bodies by chance, so it is masked only where it was sent."""
    long_enough = len(secret) >= 8 or (len(secret) >= 6 and not secret.isalpha() and not secret.isdigit())
    return long_enough and secret.strip("[]") not in _EVERYDAY


def key_of(request: Request | None) -> str:
    """The API key in a request's headers, if it has one."""
    if request and request.headers:
        for name in KEY_HEADERS:
            if value := request.headers.get(name):
                return value.rpartition(" ")[2]
    return ""


def accepted_key(exchange: Exchange) -> str:
    """The key of imported or proxied traffic, unless it is a placeholder or the gateway refused it."""
    key = key_of(exchange.request)
    refused = exchange.response and exchange.response.status in (401, 403)
    return key if len(key) >= 12 and not refused and key[0] not in "<[{$*" else ""


def url_secrets(url: str) -> list[str]:
    """Credentials in a URL's user part and query."""
    found = [value for name, value in _PARAMETER.findall(url) if SECRET_NAME.search(name) or name == "code"]
    if userinfo := _USERINFO.search(url):
        found.append(userinfo[0].rstrip(":").rpartition(":")[2])
    return [unquote(value) for value in found]


def mask_url(url: str) -> str:
    """Any parameter may be a credential, so only a few well-known ones keep their values."""
    return _UNKNOWN_PARAMETER.sub(r"\1=redacted", _USERINFO.sub("redacted", url))


def _password(authorization: str) -> str:
    try:
        return base64.b64decode(authorization.removeprefix("Basic "), validate=True).decode().partition(":")[2]
    except ValueError:
        return ""


def credentials_in(exchange: Exchange) -> Iterator[str]:
    """Those that a body might repeat. A cookie such as a timestamp would match by chance, so it is left out."""
    request, response = exchange.request, exchange.response
    sent, got = (request and request.headers) or {}, (response and response.headers) or {}
    yield from url_secrets(request.url) if request else ()
    yield from (sent[name].rpartition(" ")[2] for name in sent if name != "cookie" and SECRET_NAME.search(name))
    yield _password(sent.get("authorization", ""))
    if request and request.body and not exchange.intent:
        yield from (value.decode(errors="replace") for value in _IN_BODY.findall(request.body))
    cookies = re.findall(r'="?([^;"]*)', sent.get("cookie", ""))
    cookies += re.findall(r'(?:^|,\s*)[^=;,\s]+="?([^;,"]*)', got.get("set-cookie", ""))
    yield from (value for value in cookies if len(value) >= 12 and not value.replace(".", "").isdigit())
