"""Taking secrets out of evidence, while keeping the fact that one leaked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from wireproof import chat
from wireproof.exchange import Exchange, Headers, Leak, Request, Response
from wireproof.reply import Reply

MASK = "[redacted]"
Label = Literal["key", "upstream key"] | None  # what to report if it leaks; None is only hidden
Edit = tuple[int, int, bytes]

KEY_HEADERS = ("authorization", "api-key", "x-api-key")
_SECRET_NAME = re.compile(
    r"(^|[-_])(authorization|auth|cookie|(api)?key|token|secret|password|sig|signature|credentials?)$", re.IGNORECASE
)
_ESCAPED_ASCII = re.compile(rb"\\(?:u00[2-7]|/)")
_USERINFO = re.compile(r"(?<=://)[^/?#]*(?=@)")
_PARAMETER = re.compile(r"(?<=[?&])([^=&#]+)=([^&#]*)")
# Keys that we were never told of, in the forms that well-known vendors issue.
_KEY_FORM = re.compile(rb"\b(?:sk-|sq-arca-|gsk_|xai-|hf_|AIza)(?=[\w-]*\d)[\w-]{24,}")


def searchable(secret: str) -> bool:
    """A short word such as "test" turns up in bodies by chance, so it is masked only where it was sent."""
    return len(secret) >= 8 or (len(secret) >= 6 and not secret.isalpha() and not secret.isdigit())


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
    found = [value for name, value in _PARAMETER.findall(url) if _SECRET_NAME.search(name)]
    if userinfo := _USERINFO.search(url):
        found.append(userinfo[0].rpartition(":")[2])
    return [unquote(value) for value in found]


def mask_url(url: str) -> str:
    url = _USERINFO.sub("redacted", url)
    return _PARAMETER.sub(lambda found: f"{found[1]}=redacted" if _SECRET_NAME.search(found[1]) else found[0], url)


def reveals(reply: Reply, secret: str) -> bool:
    """A quick look for one secret, so that only a suspect exchange pays for redaction."""
    body, encoded = reply.body, secret.encode(errors="replace")
    if encoded in body or secret in "".join(reply.headers.values()):
        return True
    if b"\\" in body and _ESCAPED_ASCII.search(body) and _spellings(secret).search(body):
        return True
    return reply.stream is not None and any(
        secret in choice.text + choice.reasoning + "".join(call.arguments for call in choice.calls)
        for choice in reply.choices
    )


class Redactor:
    """Masks the secrets that it is given, and any that an exchange's own headers and URL hold."""

    def __init__(self, secrets: Mapping[str, Label] | None = None, headers: Iterable[str] = ()) -> None:
        self._secrets = {secret: label for secret, label in (secrets or {}).items() if searchable(secret)}
        self._headers = {name.lower() for name in headers}

    def text(self, text: str) -> str:
        return _mask_text(text, self._secrets)

    def scrub(self, exchange: Exchange) -> Exchange:
        secrets = self._secrets_in(exchange)
        sides = []
        for side in exchange.upstream:
            received = side.request or Request("", "")
            found = _edits(f"{received.url} {received.headers}".encode() + (received.body or b""), secrets)[1]
            leaks = (Leak("key", "request"),) if "key" in found else ()
            sides.append(replace(self._scrub(side, secrets), leaks=side.leaks + leaks))
        return replace(self._scrub(exchange, secrets), upstream=tuple(sides))

    def _secrets_in(self, exchange: Exchange) -> dict[str, Label]:
        secrets: dict[str, Label] = {}
        for side in (exchange, *exchange.upstream):
            secrets |= dict.fromkeys(url_secrets(side.request.url) if side.request else ())
            for message in (side.request, side.response):
                secrets |= dict.fromkeys(_header_secrets((message and message.headers) or {}))
        secrets |= {key_of(side.request): "upstream key" for side in exchange.upstream}
        if not exchange.intent:
            secrets[accepted_key(exchange)] = "key"
        return {secret: label for secret, label in secrets.items() if searchable(secret)} | self._secrets

    def _scrub(self, exchange: Exchange, secrets: dict[str, Label]) -> Exchange:
        request, response, timing = exchange.request, exchange.response, exchange.timing
        leaks = list(exchange.leaks)
        if request:
            headers = self._mask_headers(request.headers, secrets, sent=True)
            body = request.body and _apply(request.body, _edits(request.body, secrets)[0])
            request = Request(request.method, _mask_text(mask_url(request.url), secrets), headers, body)
        if response:
            for name, value in (response.headers or {}).items():
                found = _edits(f"{name} {value}".encode(errors="replace"), secrets)[1]
                leaks += [Leak(label, f"header {_mask_text(name, secrets)}") for label in found]
            body = response.body
            for find in (_edits, _edits_across_frames):
                edits, found = find(body, secrets)
                body = _apply(body, edits)
                leaks += [Leak(label, "body") for label in found]
                if timing and edits:
                    timing = replace(timing, arrivals=[(_moved(at, edits), t) for at, t in timing.arrivals])
            response = Response(response.status, self._mask_headers(response.headers, secrets, sent=False), body)
        return replace(
            exchange,
            request=request,
            response=response,
            timing=timing,
            detail=_mask_text(exchange.detail, secrets),
            leaks=tuple(dict.fromkeys(leaks)),
        )

    def _mask_headers(self, headers: Headers | None, secrets: dict[str, Label], *, sent: bool) -> Headers | None:
        def masked(name: str, value: str) -> str:
            if _SECRET_NAME.search(name) or (sent and name in self._headers):
                return f"Bearer {MASK}" if value.startswith("Bearer ") else MASK
            return _mask_text(value, secrets)

        return headers and {_mask_text(name, secrets): masked(name, value) for name, value in headers.items()}


def _header_secrets(headers: Headers) -> Iterator[str]:
    for name, value in headers.items():
        if name.endswith("cookie"):
            pairs = re.findall(r"(?:^|,\s*)[^=;,\s]+=([^;,]*)" if name == "set-cookie" else r"=([^;]*)", value)
            yield from (pair.strip('"') for pair in pairs)
        elif _SECRET_NAME.search(name) and MASK not in value:
            yield value.rpartition(" ")[2]


@lru_cache(maxsize=256)
def _spellings(secret: str) -> re.Pattern[bytes]:
    """Matches a secret with any of its characters JSON-escaped or percent-encoded."""
    forms = [
        rf"(?:{re.escape(char)}|\\{{1,4}}(?:(?i:u{ord(char):04x}){'' if char.isalnum() else '|' + re.escape(char)})"
        rf"|(?i:%{ord(char):02x}))"
        for char in secret[:128]
    ]
    tail = rf"[^\s\"\\]{{0,{len(secret) - 128}}}" if len(secret) > 128 else ""
    return re.compile(("".join(forms) + tail).encode(errors="replace"))


def _edits(data: bytes, secrets: Mapping[str, Label]) -> tuple[list[Edit], list[Literal["key", "upstream key"]]]:
    """Edits that mask every secret in `data`, and the labels of those found."""
    spans = [found.span() for found in _KEY_FORM.finditer(data)]
    labels = []
    escaped = b"\\" in data or b"%" in data
    for secret, label in secrets.items():
        if escaped or secret.encode(errors="replace") in data:
            found = [match.span() for match in _spellings(secret).finditer(data)]
            spans += found
            if found and label:
                labels.append(label)
    edits: list[Edit] = []
    for start, end in sorted(spans):
        if edits and start < edits[-1][1]:
            start, earlier_end, _ = edits.pop()
            end = max(end, earlier_end)
        edits.append((start, end, MASK.encode()))
    return edits, labels


def _edits_across_frames(
    body: bytes, secrets: Mapping[str, Label]
) -> tuple[list[Edit], list[Literal["key", "upstream key"]]]:
    """Edits for secrets that show only when one field is joined across a stream's frames."""
    if b"data:" not in body:
        return [], []
    frames = chat.read_stream(body).frames
    values = [frame.event.data.decode(errors="replace") if frame.malformed else frame.value for frame in frames]
    fields: dict[str, list[tuple[int, Any, Any]]] = defaultdict(list)
    for number in range(len(values)):
        for path, holder, key in _strings(values, number):
            fields[path].append((number, holder, key))
    labels, changed = [], set()
    for slots in fields.values():
        edits, found = _edits("".join(holder[key] for _, holder, key in slots).encode(), secrets)
        labels += found
        start = 0
        for number, holder, key in slots if edits else ():
            piece = holder[key].encode()
            end = start + len(piece)
            own = [(max(a - start, 0), b - start, new * (a >= start)) for a, b, new in edits if a < end and b > start]
            if own:
                holder[key] = _apply(piece, own).decode(errors="replace")
                changed.add(number)
            start = end
    rewritten = []
    for number in sorted(changed):
        event, value = frames[number].event, values[number]
        data = value.encode().replace(b"\n", b"\ndata: ") if frames[number].malformed else msgspec.json.encode(value)
        rewritten.append((event.start, event.end, b"data: " + data + b"\n\n" * event.closed))
    return rewritten, labels


def _strings(values: list[Any], number: int) -> Iterator[tuple[str, Any, Any]]:
    """Each string within one frame's value, as (path, holder, key)."""
    stack: list[tuple[str, Any, Any]] = [("", values, number)]
    while stack:
        path, holder, key = stack.pop()
        value = holder[key]
        if type(value) is str:
            yield path, holder, key
        elif type(value) is dict:
            stack += [(f"{path}/{name}", value, name) for name in value]
        elif type(value) is list:
            stack += [(f"{path}/{index}", value, index) for index in range(len(value))]


def _apply(data: bytes, edits: list[Edit]) -> bytes:
    parts, at = [], 0
    for start, end, new in edits:
        parts += [data[at:start], new]
        at = end
    return b"".join([*parts, data[at:]])


def _moved(offset: int, edits: list[Edit]) -> int:
    return offset + sum(len(new) - (min(end, offset) - start) for start, end, new in edits if start < offset)


def _mask_text(text: str, secrets: Mapping[str, Label]) -> str:
    data = text.encode(errors="replace")
    return _apply(data, _edits(data, secrets)[0]).decode(errors="replace")
