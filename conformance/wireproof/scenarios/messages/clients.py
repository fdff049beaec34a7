"""What Claude Code and the SDKs send: either key header, a beta query, a cap of 1, and extras of their own."""

from msgspec import Struct

from wireproof.conversation import Tool
from wireproof.live.gateway import Gateway, together
from wireproof.protocols.messages import VERSION_HEADER
from wireproof.reply import Reply
from wireproof.scenarios.common.refusals import with_authorization
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Headers, Json

BETA_QUERY = "?beta=true"
SDK_VERSION = "2026-10-21"  # what anthropic-sdk-python 2.25 sends
BETAS = "claude-code-20250219,interleaved-thinking-2025-05-14,context-management-2025-06-27"
LONGEST_TOOL_NAME = "mcp__server__".ljust(128, "x")


class Habit(Struct):
    """One thing that a client does to a request."""

    cause: str
    kind: str = "valid"
    fields: Json = {}
    headers: Headers = {}
    key_headers: Headers = {}  # in place of the run's own
    query: str = ""


def _extra(name: str, *, fields: Json | None = None, headers: Headers | None = None) -> Habit:
    return Habit(f"extra {name}", "optional", fields or {}, headers or {})


async def _send(gateway: Gateway, habits: list[Habit], mode: Json, *, is_trial: bool = False) -> Reply:
    """The first habit names the request. A trial's success counts for that habit's rule, and its failure for none."""
    request = gateway.write() | mode
    headers: Headers = {}
    for habit in habits:
        request |= habit.fields
        headers |= habit.headers | habit.key_headers
    return await gateway.send(
        request,
        habits[0].cause,
        kind=habits[0].kind,
        path=gateway.protocol.path + "".join(habit.query for habit in habits),
        headers=headers,
        authorization="" if any(habit.key_headers for habit in habits) else None,
        deniable=True,
        dispensable=is_trial,
        context=Context(trial=is_trial),
    )


async def _try_habits(gateway: Gateway, habits: list[Habit], mode: Json) -> None:
    """Send one request with every habit. If it fails, send each by itself, so that a finding names its cause."""
    if len(habits) == 1 or not (await _send(gateway, habits, mode, is_trial=True)).ok:
        await together(_send(gateway, [habit], mode) for habit in habits)


def _key_habits(gateway: Gateway, *headers: str) -> list[Habit]:
    key = gateway.session.target.key
    if "key" not in gateway.facts.features or not key:
        return []
    values = {"x-api-key": key, "authorization": f"Bearer {key}"}
    return [Habit(f"key in {' and '.join(headers)}", key_headers={name: values[name] for name in headers})]


@scenario("clients.model-check", serves="accepts.valid-requests", quick=True, protocol="messages")
async def model_check(gateway: Gateway) -> None:
    """How Claude Code checks a model: a cap of 1 and `?beta=true`, here with the key as a bearer token."""
    habits = [Habit("cap of 1", fields={"max_tokens": 1}), Habit("beta query", query=BETA_QUERY)]
    await _try_habits(gateway, _key_habits(gateway, "authorization") + habits, {"stream": False})


@scenario("clients.extras", serves="accepts.client-extras", protocol="messages")
async def extras(gateway: Gateway) -> None:
    """A stream with all that Claude Code and the SDKs add, and the key in both headers."""
    clear_old_results = {"context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}}
    habits = [
        _extra("anthropic-beta", headers={"anthropic-beta": BETAS}),
        _extra("anthropic-version", headers={VERSION_HEADER: SDK_VERSION}),
        _extra("metadata.user_id", fields={"metadata": {"user_id": "user_wireproof_account__session_1"}}),
        _extra("context_management", fields=clear_old_results, headers={"anthropic-beta": BETAS}),
        Habit("beta query", query=BETA_QUERY),
        *_key_habits(gateway, "x-api-key", "authorization"),
    ]
    if "tools" in gateway.facts.features:
        tools = gateway.write(tools=[Tool(LONGEST_TOOL_NAME)])["tools"]
        habits.append(_extra("tool name of 128 characters", fields={"tools": tools}))
    await _try_habits(gateway, habits, {"stream": True})


@scenario("auth.headers", serves="auth.either-header", protocol="messages")
async def key_headers(gateway: Gateway) -> None:
    """A wrong bearer token. And the key in `x-api-key`, if the run had to do without that header."""
    wrong = {"authorization": "Bearer sk-ant-wireproof-not-a-key"}
    await gateway.both(gateway.write(cap=1), "key wrong, as a bearer token", headers=wrong, **with_authorization(""))
    if "x-api-key" not in gateway.session.target.request_headers(gateway.protocol):
        await together(_send(gateway, [habit], {}) for habit in _key_habits(gateway, "x-api-key"))


@scenario("models.discovery", serves="accepts.catalog", protocol="messages")
async def discovery(gateway: Gateway) -> None:
    """The model list as Claude Code asks for it."""
    if gateway.facts.catalog_served:
        await gateway.send(None, "catalog", path="/models?limit=1000")
