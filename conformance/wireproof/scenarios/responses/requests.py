"""The request fields of Responses, and what agents such as Codex send."""

from wireproof.conversation import Message, OutputFormat, Tool, ToolChoice
from wireproof.live.gateway import ONE_WORD, Gateway, together
from wireproof.rules.responses.objects import ENCRYPTED_REASONING
from wireproof.scenarios.common.prompts import (
    BRIEF,
    Part,
    lengthen_parts,
    rich_turns,
    send_shortest,
    write_simple,
    write_with_tools,
)
from wireproof.scenarios.common.tools import CLOCK, ROOM, WEATHER, coached
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json

DATE = Tool("get_date", {"type": "object", "properties": {}})
YES_OR_NO = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}
_PATCH_TOOL = {"type": "custom", "name": "apply_patch", "description": "Edit files with a patch."}
_SHELL_TOOL = {
    "type": "function",
    "name": "shell",
    "description": "Run a command.",
    "strict": False,
    "parameters": {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
}


def message(role: str, text: str) -> Json:
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


@scenario(
    "responses.instructions", serves=["prompt.all-used", "accepts.valid-requests"], protocol="responses", quick=True
)
async def instructions(gateway: Gateway) -> None:
    """The least request that the contract allows. And one whose instructions and turns are then made longer."""
    least_cap = gateway.protocol.least_cap
    least = gateway.write() | {"input": ONE_WORD, gateway.protocol.cap_field: least_cap, "stream": False}
    await together([gateway.send(least, f"string input with a cap of {least_cap}"), _lengthen(gateway)])


async def _lengthen(gateway: Gateway) -> None:
    if shortest := await send_shortest(gateway, _write_with_instructions, write_simple):
        await lengthen_parts(gateway, shortest)


def _write_with_instructions(gateway: Gateway, part: Part) -> Json:
    fields = {"instructions": part("`instructions`", BRIEF), "stream": True}
    developer = Message.of("developer", part("developer message", BRIEF))
    return write_with_tools(gateway, [developer, *rich_turns(gateway, part)]) | fields


@scenario("responses.text-format", serves="features.response-format", protocol="responses")
async def text_format(gateway: Gateway) -> None:
    """A JSON schema and JSON mode, on a prompt that would not give JSON by itself."""
    question = "Is JSON a data format? Be brief."
    requests = [
        gateway.write(question, cap=24, output_format=OutputFormat(YES_OR_NO, "ok")),
        gateway.write(question, cap=24, output_format=OutputFormat(), stream=True),
    ]
    await together(gateway.send(request, "settings text.format") for request in requests)


@scenario("responses.allowed-tools", serves="tools.choice", protocol="responses")
async def allowed_tools(gateway: Gateway) -> None:
    """The tool that the model would pick is declared, but is not among those allowed. A gateway may refuse that."""
    messages, tools = coached("What is the weather in Oslo?"), [WEATHER, CLOCK, DATE]
    request = gateway.write(
        messages, cap=ROOM, tools=tools, tool_choice=ToolChoice("required", (CLOCK.name, DATE.name))
    )
    await gateway.send(request, "allowed_tools", kind="optional")


@scenario("responses.codex", serves="accepts.custom-tools", protocol="responses")
async def codex(gateway: Gateway) -> None:
    """A request as Codex sends it, less its hosted tool. If that is refused, the custom tool is tried alone."""
    namespace = {"type": "namespace", "name": "workspace", "description": "Local tools.", "tools": [_SHELL_TOOL]}
    whole = gateway.ask(
        [message("developer", "Do not use tools."), message("user", "<cwd>/src</cwd>"), message("user", ONE_WORD)],
        instructions="You are a coding agent.",
        tools=[_PATCH_TOOL, namespace],
        tool_choice="auto",
        parallel_tool_calls=False,
        store=False,
        stream=True,
        include=[ENCRYPTED_REASONING],
        prompt_cache_key="wireproof",
        client_metadata={"originator": "wireproof"},
    )
    reply = await gateway.send(whole, "custom-tools as Codex sends them", context=Context(trial=True))
    if not reply.ok:
        await gateway.send(gateway.ask(tools=[_PATCH_TOOL], stream=True), "custom-tools")
