"""Coding agents: long instructions, many tools, and fields of their own. A refusal ends the case, to save tokens."""

from wireproof.clients.observations import IMITATION
from wireproof.conversation import Message, ToolChoice
from wireproof.live.gateway import Gateway
from wireproof.rules.responses.objects import ENCRYPTED_REASONING
from wireproof.scenarios.clients.imitation import CAP, instructions, send, send_large_cap, tools, turns
from wireproof.scenarios.common.tools import WEATHER
from wireproof.scenarios.messages.clients import BETA_QUERY, BETAS
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Json

AGENTS_CAP = 32_000
SESSION = "00000000-0000-4000-8000-000000000001"
CACHED = {"cache_control": {"type": "ephemeral"}}


@scenario(IMITATION + "opencode", protocol="chat")
async def opencode(gateway: Gateway) -> None:
    """31 KB, with ten functions."""
    options: Json = {"tools": [WEATHER, *tools(9, 1.9)], "tool_choice": ToolChoice("auto"), "stream_usage": True}
    for name, messages in turns(Message.of("system", instructions(9))).items():
        if not await send(gateway, "opencode", name, gateway.write(messages, cap=CAP, stream=True, **options)):
            return
    await send_large_cap(gateway, "opencode", AGENTS_CAP)


def _codex_item(item: Json, number: int) -> Json:
    """Codex gives every item a type and an id, and writes text as parts."""
    if "role" not in item:
        return item | {"id": f"{'fco' if 'output' in item else 'fc'}_{SESSION[:-1]}{number}"}
    content = item["content"]
    parts = [{"type": "input_text", "text": content}] if isinstance(content, str) else content
    return item | {"type": "message", "id": f"msg_{SESSION[:-1]}{number}", "content": parts}


def _codex_tools(gateway: Gateway) -> list[Json]:
    functions = [each | {"strict": False} for each in gateway.write(tools=[WEATHER, *tools(11, 1.2)])["tools"]]
    namespaces = [
        {"type": "namespace", "name": f"group_{start}", "description": "Related.", "tools": functions[start:][:3]}
        for start in (3, 6, 9)
    ]
    return [*functions[:3], *namespaces, {"type": "web_search", "external_web_access": False}]


@scenario(IMITATION + "codex", protocol="responses")
async def codex(gateway: Gateway) -> None:
    """41 KB, with three functions, three namespaces and a web search."""
    fields: Json = {
        "tools": _codex_tools(gateway),
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "store": False,
        "include": [ENCRYPTED_REASONING],
        "prompt_cache_key": SESSION,
        "client_metadata": {"session_id": SESSION, "turn_id": SESSION},
    }
    opening = [Message.of("developer", instructions(17)), Message.of("developer", instructions(4))]
    for name, messages in turns(*opening, Message.of("user", "<folder>/src</folder>")).items():
        request = gateway.write(messages, cap=CAP, stream=True) | fields
        request["input"] = [_codex_item(item, number) for number, item in enumerate(request["input"])]
        request["reasoning"] = request.get("reasoning", {}) | {"summary": "auto"}
        if not await send(gateway, "codex", name, request):
            return


@scenario(IMITATION + "claude-code", protocol="messages")
async def claude_code(gateway: Gateway) -> None:
    """As its documentation describes it. Its size is not documented, so this is about that of Codex."""
    fields: Json = {
        "system": [{"type": "text", "text": instructions(kilobytes)} | CACHED for kilobytes in (0.1, 14)],
        "thinking": {"type": "adaptive"},
        "context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]},
        "metadata": {"user_id": f"user_wireproof_account__session_{SESSION}"},
    }
    how: Json = {"path": gateway.protocol.path + BETA_QUERY, "headers": {"anthropic-beta": BETAS}}
    for name, messages in turns().items():
        request = gateway.write(messages, cap=CAP, stream=True, tools=[WEATHER, *tools(15, 1.3)]) | fields
        request["messages"].insert(1, {"role": "system", "content": "The project has no open tasks."})
        if not await send(gateway, "claude-code", name, request, **how):
            return
    await send_large_cap(gateway, "claude-code", AGENTS_CAP, **how)
