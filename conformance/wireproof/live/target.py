"""Where requests go, and the secrets that go with them."""

import base64
import ipaddress
import os
import re
import ssl

import httpx

from wireproof import __version__
from wireproof.config import Settings
from wireproof.errors import InputError
from wireproof.protocols.base import WireProtocol
from wireproof.redaction import Redactor
from wireproof.redaction.credentials import mask_url, searchable, url_secrets
from wireproof.redaction.masking import Label
from wireproof.wire.exchange import Headers

LEGACY_KEY_ENV = "WIREPROOF_LEGACY_KEY"
_SENDABLE = re.compile(r"[ -~]*")


class Target:
    """A base URL with its credentials. They are read once, here, and its repr shows none of them."""

    def __init__(self, settings: Settings, key: str | None = None) -> None:
        url = _parse(settings.base_url)
        self._settings = settings
        self.key = "" if settings.keyless else _variable(settings.key_env) if key is None else key
        self.legacy_key = _variable(LEGACY_KEY_ENV)
        self.headers = {name.strip().lower(): _header(name, value) for name, value in settings.headers.items()}
        secrets: dict[str, Label] = dict.fromkeys(url_secrets(settings.base_url))
        secrets |= {value: None for name, value in url.params.multi_items() if "version" not in name}
        for name, value in self.headers.items():
            if name not in ("accept", "content-type") and not any(value in model for model in settings.models):
                secrets |= dict.fromkeys([value, value.rpartition(" ")[2]])
        self.basic_auth: Headers = {}  # for a request that has no key
        if url.userinfo:
            basic = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
            self.basic_auth, secrets[basic] = {"authorization": f"Basic {basic}"}, None
        # A key that is set is hidden even where it is not sent, and a short one at least after its scheme.
        keys = [self.legacy_key, self.key, os.environ.get(settings.key_env, "").strip()]
        after_scheme: dict[str, Label] = {f"Bearer {key}": None for key in keys if key and not searchable(key)}
        self.redactor = Redactor(secrets | after_scheme | dict.fromkeys(keys, "key"), self.headers)
        self._url = url.copy_with(userinfo=b"", fragment=None)
        self._loopback = _is_loopback(url.host)
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        # Some APIs put their version elsewhere, as /v1beta/openai and /api/v4 do.
        self._prefix = path if re.search(r"/v\d+[a-z\d]*(/|$)", path) or path != url.path.rstrip("/") else f"{path}/v1"
        self.name = self.redactor.text(mask_url(str(self._url.copy_with(path=self._prefix, query=None))))
        if self.key or self.legacy_key or self.headers or secrets:
            self.require_safe_transport()

    def __repr__(self) -> str:
        return f"<Target {self.name}>"

    def require_safe_transport(self) -> None:
        if self._url.scheme == "http" and not (self._loopback or self._settings.allow_insecure_http):
            raise InputError(f"{self.name} is plain HTTP, which exposes the key; use https, or --allow-insecure-http")

    def url(self, path: str) -> str:
        path, _, query = path.partition("?")
        return str(self._url.copy_with(path=self._prefix + path).copy_merge_params(query))

    def relayed_url(self, target: str) -> str:
        """The URL for a proxied request, whose client may or may not say /v1."""
        path, _, query = target.partition("?")
        is_api = path.startswith(("/v1/", "/chat/completions", "/models", "/embeddings"))
        path = self._prefix + path.removeprefix("/v1") if is_api else self._prefix.removesuffix("/v1") + path
        queries = "&".join(filter(None, [self._url.query.decode(), query]))
        return str(self._url.copy_with(path=None, query=None)).rstrip("/") + path + (f"?{queries}" if queries else "")

    def request_headers(self, protocol: WireProtocol) -> Headers:
        own = {"user-agent": f"wireproof/{__version__}", "accept": "*/*", "accept-encoding": "gzip"}
        return (
            own
            | protocol.request_headers
            | (protocol.auth_headers(self.key) if self.key else self.basic_auth)
            | self.headers
        )

    def client(self) -> httpx.AsyncClient:
        """No redirects, no timeouts of its own, and no HTTP proxy for loopback."""
        bundle = self._settings.ca_bundle
        try:
            verify = ssl.create_default_context(cafile=bundle) if bundle else self._url.scheme == "https"
        except OSError as error:
            raise InputError(f"{bundle}: not a usable CA bundle: {error.strerror}") from None
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=2)
        return httpx.AsyncClient(verify=verify, timeout=None, limits=limits, trust_env=not self._loopback)


def _parse(base_url: str) -> httpx.URL:
    if not base_url.strip():
        raise InputError("no gateway to test: give --base-url")
    try:
        url = httpx.URL(base_url.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 1) < 65536:
            return url
    except httpx.InvalidURL:
        pass
    raise InputError("the base URL must look like https://gateway.example/v1")  # it may hold a secret


def _variable(name: str) -> str:
    value = os.environ.get(name, "").strip().removeprefix("Bearer ")
    if not _SENDABLE.fullmatch(value):
        raise InputError(f"{name} holds a character that an HTTP header cannot carry")
    return value


def _header(name: str, value: str) -> str:
    if value.startswith("env:") and not (value := _variable(variable := value.removeprefix("env:"))):
        raise InputError(f"the header {name} needs the variable {variable}, which is not set")
    if not (re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name.strip(), re.ASCII) and _SENDABLE.fullmatch(value)):
        raise InputError("an extra header holds a character that HTTP cannot carry")
    return value.strip()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
