"""Which parts of a request or a response are credentials."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from wireproof.exchange import Exchange, Request

KEY_HEADERS = ("authorization", "api-key", "x-api-key")
SECRET_NAME = re.compile(
    r"(^|[-_])(authorization|auth|cookie|(api)?key|token|secret|password|sig|signature|credentials?)$", re.IGNORECASE
)
PLAIN_HEADER = re.compile(r"accept|content-|x-stainless-|(host|user-agent|connection|anthropic-version)$")
_USERINFO = re.compile(r"(?<=://)[^/?#]*(?=@)")
_PARAMETER = re.compile(r"(?<=[?&])([^=&#]+)=([^&#]*)")


def searchable(secret: str) -> bool:
    """A short word such as "test" turns up in bodies by chance, so it is masked only where it was sent."""
    long_enough = len(secret) >= 8 or (len(secret) >= 6 and not secret.isalpha() and not secret.isdigit())
    return long_enough and secret.strip("[]") != "redacted"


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
    found = [value for name, value in _PARAMETER.findall(url) if SECRET_NAME.search(name)]
    if userinfo := _USERINFO.search(url):
        found.append(userinfo[0].rstrip(":").rpartition(":")[2])
    return [unquote(value) for value in found]


def mask_url(url: str) -> str:
    url = _USERINFO.sub("redacted", url)
    return _PARAMETER.sub(lambda found: f"{found[1]}=redacted" if SECRET_NAME.search(found[1]) else found[0], url)


def credentials_in(exchange: Exchange) -> Iterator[str]:
    """Those that a body might repeat. A cookie such as a timestamp would match by chance, so it is left out."""
    request, response = exchange.request, exchange.response
    sent, got = (request and request.headers) or {}, (response and response.headers) or {}
    yield from url_secrets(request.url) if request else ()
    yield from (sent[name].rpartition(" ")[2] for name in sent if name != "cookie" and SECRET_NAME.search(name))
    cookies = re.findall(r'="?([^;"]*)', sent.get("cookie", ""))
    cookies += re.findall(r'(?:^|,\s*)[^=;,\s]+="?([^;,"]*)', got.get("set-cookie", ""))
    yield from (value for value in cookies if len(value) >= 12 and not value.replace(".", "").isdigit())
