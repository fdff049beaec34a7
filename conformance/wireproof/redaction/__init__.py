"""Taking secrets out of evidence, while keeping the fact that one leaked."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from wireproof.redaction import masking
from wireproof.redaction.credentials import (
    PLAIN_HEADER,
    SECRET_NAME,
    accepted_key,
    credentials_in,
    key_of,
    mask_url,
    searchable,
)
from wireproof.redaction.masking import MASK, Label, mask_text
from wireproof.wire.exchange import Exchange, Headers, Leak, Request, Response

MOST_REMEMBERED = 32


class Redactor:
    """Masks the secrets that it is given, and any that an exchange's own headers and URL hold."""

    def __init__(self, secrets: Mapping[str, Label] | None = None, headers: Iterable[str] = ()) -> None:
        self._secrets = {secret: label for secret, label in (secrets or {}).items() if searchable(secret)}
        self._headers = {name.lower() for name in headers}

    def remember(self, key: str) -> None:
        """Look for this key in later exchanges too."""
        if searchable(key) and len(self._secrets) < MOST_REMEMBERED:
            self._secrets[key] = "key"

    def text(self, text: str) -> str:
        return mask_text(text, self._secrets)

    def scrub(self, exchange: Exchange) -> Exchange:
        secrets = self._secrets_in(exchange)
        sides = []
        for side in exchange.upstream:
            received = side.request or Request("", "")
            found = masking.find(f"{received.url} {received.headers}".encode() + (received.body or b""), secrets)[1]
            leaks = (Leak("key", "request"),) if "key" in found else ()
            sides.append(replace(self._scrub(side, secrets, is_upstream=True), leaks=side.leaks + leaks))
        return replace(self._scrub(exchange, secrets), upstream=tuple(sides))

    def _secrets_in(self, exchange: Exchange) -> dict[str, Label]:
        secrets: dict[str, Label] = {}
        for side in (exchange, *exchange.upstream):
            secrets |= dict.fromkeys(credentials_in(side))
        secrets |= {key_of(side.request): "upstream key" for side in exchange.upstream}
        if not exchange.intent:
            secrets[accepted_key(exchange)] = "key"
        return {secret: label for secret, label in secrets.items() if searchable(secret)} | self._secrets

    def _scrub(self, exchange: Exchange, secrets: dict[str, Label], *, is_upstream: bool = False) -> Exchange:
        request, response, timing = exchange.request, exchange.response, exchange.timing
        leaks = list(exchange.leaks)
        if request:
            # Any header of someone else's request may be a credential. Of our own, we know which are.
            foreign = not (exchange.intent or is_upstream)
            hidden = {name for name in request.headers or () if foreign and not PLAIN_HEADER.match(name)}
            headers = _mask_headers(request.headers, secrets, hidden | self._headers)
            body = request.body and masking.apply(request.body, masking.find(request.body, secrets)[0])
            request = Request(request.method, mask_text(mask_url(request.url), secrets), headers, body)
        if response:
            for name, value in (response.headers or {}).items():
                found = masking.find(f"{name} {value}".encode(errors="replace"), secrets)[1]
                leaks += [Leak(label, f"header {mask_text(name, secrets)}") for label in found]
            body = response.body
            for search in (masking.find, masking.find_across_frames):
                edits, found = search(body, secrets)
                body = masking.apply(body, edits)
                leaks += [Leak(label, "body") for label in found]
                if timing and edits:
                    timing = replace(timing, arrivals=[(masking.moved(at, edits), t) for at, t in timing.arrivals])
            response = Response(response.status, _mask_headers(response.headers, secrets, set()), body)
        return replace(
            exchange,
            request=request,
            response=response,
            timing=timing,
            detail=mask_text(exchange.detail, secrets),
            leaks=tuple(dict.fromkeys(leaks)),
        )


def _mask_headers(headers: Headers | None, secrets: dict[str, Label], hidden: set[str]) -> Headers | None:
    def masked(name: str, value: str) -> str:
        if name in hidden or SECRET_NAME.search(name):
            return f"Bearer {MASK}" if value.startswith("Bearer ") else MASK
        return mask_text(mask_url(value), secrets)

    return headers and {mask_text(name, secrets): masked(name, value) for name, value in headers.items()}
