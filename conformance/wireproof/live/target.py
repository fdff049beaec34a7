"""Where requests go, and the secrets that go with them."""

import base64
import ipaddress
import os
import re
from functools import lru_cache
from urllib.parse import quote

import httpx

from wireproof import __version__
from wireproof.config import Settings
from wireproof.errors import InputError
from wireproof.live.connections import make_client
from wireproof.protocols import DEFAULT, PROTOCOLS
from wireproof.protocols.base import WireProtocol
from wireproof.redaction import Redactor
from wireproof.redaction.credentials import mask_url, url_secrets
from wireproof.redaction.masking import Label
from wireproof.wire.exchange import Headers

LEGACY_KEY_ENV = "WIREPROOF_LEGACY_KEY"
HIGHEST_PORT = 65535
_SENDABLE = re.compile(r"[ -~]*")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_VERSIONED = re.compile(r"/v\d+[a-z\d]*(/|$)")  # anywhere in the path, as in /v1beta/compatible or /api/v4
_DEPLOYMENT = re.compile(r"(.*)/deployments/([^/]+)")
_GENERATION_PATHS = tuple(protocol.path for protocol in PROTOCOLS.values())
_API_PATHS = _GENERATION_PATHS + tuple(
    operation.split()[1].partition("{")[0] for each in PROTOCOLS.values() for operation in each.other_operations
)
_DEPLOYED_PATHS = tuple(
    name.split()[1] for name in (DEFAULT.operation, *DEFAULT.other_operations) if name.startswith("POST")
)


class Target:
    """A base URL with its credentials. They are read once, here, and its repr shows none of them."""

    def __init__(self, settings: Settings, key: str | None = None) -> None:
        url = _parse(settings.base_url)
        self._settings = settings
        self._url = url.copy_with(userinfo=b"", fragment=None)
        self._loopback = _is_loopback(url.host)
        self._prefix = _api_prefix(url.path)
        deployed = _DEPLOYMENT.fullmatch(self._prefix)
        self.deployment = deployed[2] if deployed else ""  # the model that the URL itself names
        self._root = deployed[1] if deployed else self._prefix
        self.url = lru_cache(maxsize=64)(self._url_of)

        self.key = _key(settings, key)
        self._bearer_only: set[str] = set()  # protocols whose own header for the key was refused
        self.legacy_key = _variable(LEGACY_KEY_ENV)
        self.headers = {name.strip().lower(): _header(name, value) for name, value in settings.headers.items()}
        self.basic_auth = _basic_auth(url)  # for a request that has no key
        secrets = self._other_secrets(url)
        # A key that is set is hidden even where it is not sent.
        keys = [self.legacy_key, self.key, os.environ.get(settings.key_env, "").strip()]
        labels: dict[str, Label] = dict.fromkeys(secrets)
        self.redactor = Redactor(labels | dict.fromkeys(keys, "key"), self.headers)
        self.name = self.redactor.text(mask_url(str(self._url.copy_with(path=self._prefix, query=None))))
        if self.key or self.legacy_key or self.headers or secrets:
            self.require_safe_transport()

    def __repr__(self) -> str:
        return f"<Target {self.name}>"

    def _other_secrets(self, url: httpx.URL) -> list[str]:
        """Those in the URL and the extra headers."""
        secrets = url_secrets(self._settings.base_url)
        secrets += [value for name, value in url.params.multi_items() if "version" not in name]
        secrets += [value.removeprefix("Basic ") for value in self.basic_auth.values()]
        for name, value in self.headers.items():
            names_a_model = any(value in model for model in self._settings.models)
            if name not in ("accept", "content-type") and not names_a_model:
                secrets += [value, value.rpartition(" ")[2]]
        return secrets

    def require_safe_transport(self) -> None:
        if self._url.scheme == "http" and not (self._loopback or self._settings.allow_insecure_http):
            raise InputError(f"{self.name} is plain HTTP, which exposes the key; use https, or --allow-insecure-http")

    def _url_of(self, path: str, other_model: str = "") -> str:
        """The URL of an API path. Under a deployment's URL, a request for another model goes to that model's."""
        path, _, query = path.partition("?")
        prefix = self._root
        if self.deployment and path in _DEPLOYED_PATHS:
            prefix += f"/deployments/{quote(other_model or self.deployment, safe='')}"
        return str(self._url.copy_with(path=prefix + path).copy_merge_params(query))

    def relayed_url(self, target: str) -> str:
        """The URL for a proxied request, whose client may or may not say /v1."""
        path, _, query = target.partition("?")
        if path.startswith(("/v1/", *_API_PATHS)):
            path = self._prefix + path.removeprefix("/v1")
        else:
            path = self._prefix.removesuffix("/v1") + path
        origin = str(self._url.copy_with(path=None, query=None)).rstrip("/")
        queries = "&".join(filter(None, [self._url.query.decode(), query]))
        return f"{origin}{path}?{queries}" if queries else origin + path

    def auth_headers(self, protocol: WireProtocol, key: str) -> Headers:
        """Services that name a deployment or an `api-version` in the URL read the key from `api-key`."""
        headers = (DEFAULT if protocol.name in self._bearer_only else protocol).auth_headers(key)
        if self.deployment or "api-version" in self._url.params:
            return headers | {"api-key": key}
        return headers

    def fall_back_to_bearer(self, protocol: WireProtocol) -> bool:
        """From now on, send the key as a bearer token on this protocol. Returns whether that changes anything."""
        before = self.request_headers(protocol)
        self._bearer_only.add(protocol.name)
        return self.request_headers(protocol) != before

    def request_headers(self, protocol: WireProtocol) -> Headers:
        own = {"user-agent": f"wireproof/{__version__}", "accept": "*/*", "accept-encoding": "gzip"}
        credentials = self.auth_headers(protocol, self.key) if self.key else self.basic_auth
        return own | protocol.request_headers | credentials | self.headers

    def key_in_every_header(self) -> Headers:
        """For a request that should reach the gateway's router, whichever protocol's header it checks first."""
        headers: Headers = {}
        for protocol in PROTOCOLS.values():
            headers |= self.auth_headers(protocol, self.key)
        return headers | self.headers if self.key else {}

    def client(self) -> httpx.AsyncClient:
        return make_client(self._url, self._settings.ca_bundle, may_use_proxy=not self._loopback)


def _parse(base_url: str) -> httpx.URL:
    if not base_url.strip():
        raise InputError("no gateway to test: give --base-url")
    malformed = InputError("the base URL must look like https://gateway.example/v1")  # the URL may hold a secret
    try:
        url = httpx.URL(base_url.strip())
    except httpx.InvalidURL:
        raise malformed from None
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > HIGHEST_PORT:
        raise malformed
    return url


def _api_prefix(path: str) -> str:
    """What comes before the API's own paths. The URL may be a base, with or without /v1, or a whole endpoint."""
    path = path.rstrip("/")
    for ending in _GENERATION_PATHS:
        if path.endswith(ending):
            return path.removesuffix(ending)
    if _VERSIONED.search(path) or _DEPLOYMENT.fullmatch(path):
        return path
    return f"{path}/v1"


def _key(settings: Settings, given: str | None) -> str:
    if settings.keyless:
        return ""
    return _variable(settings.key_env) if given is None else given


def _basic_auth(url: httpx.URL) -> Headers:
    if not url.userinfo:
        return {}
    token = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
    return {"authorization": f"Basic {token}"}


def _variable(name: str) -> str:
    value = os.environ.get(name, "").strip().removeprefix("Bearer ")
    if not _SENDABLE.fullmatch(value):
        raise InputError(f"{name} holds a character that an HTTP header cannot carry")
    return value


def _header(name: str, value: str) -> str:
    if value.startswith("env:"):
        variable = value.removeprefix("env:")
        value = _variable(variable)
        if not value:
            raise InputError(f"the header {name} needs the variable {variable}, which is not set")
    if not (_HEADER_NAME.fullmatch(name.strip()) and _SENDABLE.fullmatch(value)):
        raise InputError("an extra header holds a character that HTTP cannot carry")
    return value.strip()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
