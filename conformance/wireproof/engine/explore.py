"""Live work other than the planned cases: fuzzing, and sending saved requests again."""

from typing import NamedTuple
from urllib.parse import unquote

import msgspec

from wireproof.engine.play import Live
from wireproof.errors import IncompleteError, InputError
from wireproof.live.budget import BudgetSpentError
from wireproof.live.gateway import Body, Gateway, together
from wireproof.live.target import LEGACY_KEY_ENV
from wireproof.protocols import DEFAULT, PROTOCOLS
from wireproof.protocols.base import path_of
from wireproof.recordings import sources
from wireproof.redaction.credentials import KEY_HEADERS
from wireproof.scenarios.common import generated
from wireproof.wire.exchange import Headers, Intent, Request
from wireproof.wire.values import parse_json

LEGACY_KEY_CAUSE = "legacy-key"
_SET_BY_THE_TARGET = ("user-agent", "accept", "accept-encoding", "content-type")
_REDACTED = "[redacted"


class SavedRequest(NamedTuple):
    request: Request
    intent: Intent

    @property
    def protocol(self) -> str:
        return self.intent.protocol or DEFAULT.name


async def fuzz(live: Live) -> None:
    """Draw and send until the budget is spent, which here is the planned end."""
    try:
        await together(generated.fuzz(gateway.for_case("fuzz")) for gateway in live.gateways)
    except BudgetSpentError:
        return


def saved_requests(path: str) -> list[SavedRequest]:
    """The requests of our own in a file, each once. Others are not sent, since nothing bounds their cost."""
    found: dict[object, SavedRequest] = {}
    for exchange in sources.exchanges([path]):
        request, intent = exchange.request, exchange.intent
        if request and intent and _can_be_sent_again(request, intent):
            found[intent.protocol, intent.cause, request.method, request.url, request.body] = SavedRequest(
                request, intent
            )
    if not found:
        raise InputError(f"{path}: it holds no request that wireproof can send again")
    return list(found.values())


def _can_be_sent_again(request: Request, intent: Intent) -> bool:
    """A scripted request needs its upstream, and one about a stored object needs that object."""
    is_listing = request.method == "GET" and path_of(request.url).endswith("/models")
    return intent.kind != "scripted" and (request.method == "POST" or is_listing)


async def resend(live: Live, saved: list[SavedRequest]) -> None:
    """Send each request to the path, and with the credential, that it had."""
    await together(_resend(_gateway_for(live, each), each) for each in saved)


def _gateway_for(live: Live, saved: SavedRequest) -> Gateway:
    on_protocol = [gateway for gateway in live.gateways if gateway.protocol.name == saved.protocol]
    if not on_protocol:
        raise IncompleteError(f"a saved request is for {saved.protocol}, on which no model answered")
    same_model = [gateway for gateway in on_protocol if gateway.model == saved.intent.model]
    return (same_model or on_protocol)[0].for_case(saved.intent.case)


async def _resend(gateway: Gateway, saved: SavedRequest) -> None:
    request, intent = saved
    authorization, headers = _credentials(gateway, saved)
    await gateway.send(
        _body(gateway, saved),
        intent.cause,
        path=_api_path(gateway, request.url),
        method=request.method,
        authorization=authorization,
        headers=_own_headers(request) | headers,
        kind=intent.kind,
        deniable=intent.deniable,
        dispensable=intent.dispensable and not intent.context.trial,
        other_model=intent.other_model,
        context=msgspec.structs.replace(intent.context, trial=False),
    )


def _body(gateway: Gateway, saved: SavedRequest) -> Body:
    """The saved bytes. Ordinary JSON is given as a value, so that its cost is bounded and it can name another model."""
    data = saved.request.body
    fields, _ = parse_json(data or b"")
    if not isinstance(fields, dict) or msgspec.json.encode(fields) != data:
        return data
    return fields | {"model": gateway.model} if fields.get("model") == saved.intent.model else fields


def _api_path(gateway: Gateway, url: str) -> str:
    """The end of a saved URL that is the API's own, since the base URL may differ now. Else its last step."""
    path = path_of(url)
    known = [operation.split()[1] for operation in gateway.contract.protocol_operations]
    endings = [ending for ending in [*known, *(each.path for each in PROTOCOLS.values())] if path.endswith(ending)]
    ending = max(endings, key=len, default="/" + path.rpartition("/")[2])
    query = "&".join(pair for pair in url.partition("?")[2].split("&") if pair and _REDACTED not in unquote(pair))
    return f"{ending}?{query}" if query else ending


def _credentials(gateway: Gateway, saved: SavedRequest) -> tuple[str | None, Headers]:
    """`authorization` and headers for `send`. Saved secrets are masked, so each is taken from its source again."""
    target, intent = gateway.session.target, saved.intent
    if intent.context.authorization is not None:
        return intent.context.authorization, {}
    if intent.cause == LEGACY_KEY_CAUSE:
        if not target.legacy_key:
            raise IncompleteError(f"a saved request needs {LEGACY_KEY_ENV}, which is not set")
        return target.legacy_key, {}
    used = {name for name in KEY_HEADERS if name in (saved.request.headers or {})}
    if not intent.deniable or not used or not target.key:
        return None, {}
    # The request was about the header that carries the key.
    return "", {name: value for name, value in target.key_in_every_header().items() if name in used}


def _own_headers(request: Request) -> Headers:
    """Those that a case added."""
    return {
        name: value
        for name, value in (request.headers or {}).items()
        if name not in (*KEY_HEADERS, *_SET_BY_THE_TARGET) and _REDACTED not in value
    }
