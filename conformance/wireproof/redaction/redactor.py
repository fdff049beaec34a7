"""The secrets that are known, and masking them in one exchange or one text."""

import re
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from wireproof.redaction import short_keys
from wireproof.redaction.credentials import (
    PLAIN_HEADER,
    SECRET_NAME,
    accepted_key,
    credentials_in,
    is_placeholder,
    key_of,
    mask_url,
    searchable,
)
from wireproof.redaction.masking import MASK, Edit, Label, apply, edit_response, merged
from wireproof.redaction.search import SecretIndex, edits_for, spellings, unescaped
from wireproof.redaction.streams import edits_across_frames
from wireproof.reply import Reply
from wireproof.wire.exchange import Exchange, Headers, Leak, Request, Secret

_MODEL_FIELD = re.compile(rb'"model"\s*:\s*"([^"]*)"')
_ESCAPED_ASCII = re.compile(rb"\\(?:u00[2-7]|/)")
_STANDARD_HEADER = re.compile(r"content-|access-control-|(date|server|connection|vary|cache-control|\w+-encoding)$")


class Secrets:
    """Secrets with their labels. Those that can be searched for are kept apart from short ones."""

    def __init__(self, labels: Mapping[str, Label]) -> None:
        self.labels: dict[str, Label] = {}
        self.index = SecretIndex()
        self.short: list[str] = []
        for secret, label in labels.items():
            self.add(secret, label)

    def add(self, secret: str, label: Label) -> None:
        if secret in self.labels:
            self.labels[secret] = self.labels[secret] or label
        elif not is_placeholder(secret) or (secret and label):
            self.labels[secret] = label
            if searchable(secret):
                self.index.add(secret)
            else:
                self.short.append(secret)


class Redactor:
    """Masks the secrets that it is given or learns, and any that an exchange itself carries."""

    def __init__(self, secrets: Mapping[str, Label] | None = None, headers: Iterable[str] = ()) -> None:
        self._known = Secrets(secrets or {})
        self._secret_headers = {name.lower() for name in headers}

    @property
    def secret_count(self) -> int:
        return len(self._known.labels)

    def learn(self, secrets: Iterable[str], label: Label = None) -> None:
        """Hide these in all that is redacted from now on. With a label, a response that holds one has a leak."""
        for secret in secrets:
            self._known.add(secret, label)

    def text(self, text: str) -> str:
        """Mask a message, which may end in part of a secret."""
        masked = _Scrubber([self._known]).text(text).encode(errors="replace")
        if "…" in text:
            masked = apply(masked, list(self._known.index.cut_short_in(masked)))
        return masked.decode(errors="replace")

    def scrub(self, exchange: Exchange) -> Exchange:
        """Mask an exchange, and record in it each secret that its response held."""
        secrets = [self._known, _carried_by(exchange)]
        scrubber = _Scrubber(secrets, exchange.request)
        # Any header of someone else's request may be a credential. Of our own, we know which are.
        sent_headers = (exchange.request and not exchange.intent and exchange.request.headers) or ()
        hidden = self._secret_headers | {name for name in sent_headers if not PLAIN_HEADER.match(name)}
        upstream = tuple(self._scrub_upstream(side, scrubber) for side in exchange.upstream)
        return replace(scrubber.exchange(exchange, hidden), upstream=upstream)

    def _scrub_upstream(self, side: Exchange, scrubber: "_Scrubber") -> Exchange:
        """The upstream's side has a leak if the request that it received held the caller's key."""
        received = side.request or Request("", "")
        data = f"{received.url} {received.headers} ".encode(errors="replace") + (received.body or b"")
        leaks = (Leak("key", "request"),) if "key" in scrubber.labels_in(data) else ()
        return replace(scrubber.exchange(side, self._secret_headers), leaks=side.leaks + leaks)


def _carried_by(exchange: Exchange) -> Secrets:
    labels: dict[str, Label] = {}
    for side in (exchange, *exchange.upstream):
        labels |= dict.fromkeys(credentials_in(side))
    labels |= {key_of(side.request): "upstream key" for side in exchange.upstream}
    if not exchange.intent:
        labels[accepted_key(exchange)] = "key"
    return Secrets({secret: label for secret, label in labels.items() if not is_placeholder(secret)})


class _Scrubber:
    """Masks one exchange. It collects the labels of the secrets that it meets in each part."""

    def __init__(self, secrets: list[Secrets], request: Request | None = None) -> None:
        self._secrets = secrets
        self._request_body = (request and request.body) or b""
        model = _MODEL_FIELD.search(self._request_body)
        self._model = model[1].decode(errors="replace") if model else ""
        self._met: list[Secret] = []

    def _label(self, secret: str) -> Label:
        return next(filter(None, (known.labels.get(secret) for known in self._secrets)), None)

    def _find(self, data: bytes) -> list[Edit]:
        """Edits for the secrets that can be searched for. A header's value that only names the model is no secret."""
        plain = unescaped(data)
        present = {secret for known in self._secrets for secret in known.index.present_in(plain)}
        secrets = sorted(secret for secret in present if secret not in self._model or self._label(secret))
        self._met += filter(None, map(self._label, secrets))
        return edits_for(secrets, data)

    def _find_short(self, data: bytes, *, is_answer: bool) -> list[Edit]:
        """Edits for short secrets. An answer is judged word for word, so only a certain echo is masked in it."""
        edits = []
        for secret in dict.fromkeys(secret for known in self._secrets for secret in known.short):
            label = self._label(secret)
            is_in_request = secret.encode(errors="replace") in self._request_body
            may_be_echo = not is_in_request and not (is_answer and len(secret) < short_keys.SHORTEST_IN_AN_ANSWER)
            for sighting in short_keys.sightings(secret, data):
                if sighting.is_certain or (may_be_echo and not is_answer):
                    edits.append((sighting.start, sighting.end, MASK.encode()))
                if sighting.is_certain and label:
                    self._met.append(label)
                elif may_be_echo and label == "key":
                    self._met.append("possible key")
        return edits

    def _masked(self, data: bytes, *, is_answer: bool = True) -> bytes:
        return apply(data, merged(self._find(data) + self._find_short(data, is_answer=is_answer)))

    def _take_leaks(self, at: str) -> list[Leak]:
        met, self._met = self._met, []
        return [Leak(label, at) for label in met]

    def labels_in(self, data: bytes) -> list[Secret]:
        self._met = []
        self._masked(data)
        return self._met

    def text(self, text: str) -> str:
        return self._masked(text.encode(errors="replace")).decode(errors="replace")

    def exchange(self, exchange: Exchange, hidden_headers: set[str]) -> Exchange:
        request = exchange.request and self._request(exchange.request, hidden_headers)
        exchange = replace(exchange, request=request, detail=self.text(exchange.detail))
        if not (response := exchange.response):
            return exchange
        self._met = []
        headers, leaks = self._response_headers(response.headers)
        exchange = replace(exchange, response=replace(response, headers=headers))
        exchange = self._response_body(exchange, response.body, is_answer=(response.status or 0) < 400)
        leaks += self._take_leaks("body")
        return replace(exchange, leaks=tuple(dict.fromkeys([*exchange.leaks, *leaks])))

    def _request(self, request: Request, hidden_headers: set[str]) -> Request:
        headers = request.headers and {
            self.text(name): _hidden(value) if name in hidden_headers or SECRET_NAME.search(name) else self.text(value)
            for name, value in request.headers.items()
        }
        body = request.body and self._masked(request.body)
        if body:
            for secret in self._secrets[-1].short:
                body = _mask_in_credential_fields(secret, body)
        return Request(request.method, self.text(mask_url(request.url)), headers, body)

    def _response_headers(self, headers: Headers | None) -> tuple[Headers | None, list[Leak]]:
        masked, leaks = {}, []
        for name, value in (headers or {}).items():
            shown_name, data = self.text(name), value.encode(errors="replace")
            edits = self._find(data)
            is_figure = data.isdigit() and not SECRET_NAME.search(name)
            if not (is_figure or _STANDARD_HEADER.match(name)):
                edits = merged(edits + self._find_short(data, is_answer=False))
            shown = mask_url(apply(data, edits).decode(errors="replace"))
            masked[shown_name] = _hidden(value) if SECRET_NAME.search(name) else shown
            leaks += self._take_leaks(f"header {shown_name}")
        return masked or headers, leaks

    def _response_body(self, exchange: Exchange, body: bytes, *, is_answer: bool) -> Exchange:
        """Joined fields come first, so that a secret is masked whole even if one frame holds most of it."""

        def find_in_joined(text: bytes) -> list[Edit]:
            return merged(self._find(text) + self._find_short(text, is_answer=True))

        edits = edits_across_frames(body, find_in_joined)
        exchange, body = edit_response(exchange, edits), apply(body, edits)
        return edit_response(exchange, merged(self._find(body) + self._find_short(body, is_answer=is_answer)))


def _hidden(header_value: str) -> str:
    return f"Bearer {MASK}" if header_value.startswith("Bearer ") else MASK


def _mask_in_credential_fields(secret: str, body: bytes) -> bytes:
    """A short secret is masked in the field that carries it, and not in the prompt."""
    field = rb'((?:key|secret|password|token)\\*"\s*:\s*\\*")' + re.escape(secret.encode(errors="replace"))
    return re.sub(field + rb'(?=\\*")', rb"\1" + MASK.encode(), body, flags=re.IGNORECASE)


def leaks_of_own_key(reply: Reply) -> tuple[Leak, ...]:
    """Where an imported response echoes the key of its own request. Only a suspect exchange pays for a full search."""
    key = accepted_key(reply.exchange)
    if is_placeholder(key) or not _may_hold(reply, key):
        return ()
    return Redactor().scrub(reply.exchange).leaks


def _may_hold(reply: Reply, key: str) -> bool:
    body = reply.body
    if not searchable(key):
        return bool(short_keys.sightings(key, body + " ".join(["", *reply.headers.values()]).encode(errors="replace")))
    if key.encode(errors="replace") in body or key in "".join(reply.headers.values()):
        return True
    is_escaped = (b"\\" in body and _ESCAPED_ASCII.search(body)) or (reply.refused and b"%" in body)
    if is_escaped and spellings(key).search(body):
        return True
    if reply.stream is None:
        return False
    for choice in reply.choices:
        if key in choice.text + choice.reasoning + choice.refusal + "".join(call.arguments for call in choice.calls):
            return True
    return False
