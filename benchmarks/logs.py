"""Logs of sound exchanges that the reference gateway answers, and timing their replay."""

import json
import random
from pathlib import Path
from unittest.mock import patch

from timing import WIREPROOF, measure

from wireproof.contract import load_contracts
from wireproof.conversation import Message, Prompt, Text, Tool, ToolCall, ToolResult
from wireproof.protocols import PROTOCOLS
from wireproof.reference import model
from wireproof.reference.gateway import Reference
from wireproof.reference.meter import Meter
from wireproof.wire.exchange import Request

PROFILE = "square1"
KEY = "sq-arca-0123456789abcdef0123"
MODEL = "reference-chat"
UNLIMITED = 10**9  # requests a minute
ANSWERS_TO_A_QUOTA = 500  # the reference gateway's pools run dry soon after
STREAMED_TOKENS = 91
AGENT_TOOLS, AGENT_TURNS = 12, 20


def story(number, cap, *, stream=False):
    messages = [Message.of("system", "Be brief."), Message.of("user", f"Tell story {number}.")]
    return Prompt(model=MODEL, messages=messages, cap=cap, stream=stream)


def plain_prompts(count):
    source = random.Random(0)
    return (story(number, source.randint(10, 60)) for number in range(count))


def streamed_prompts(count):
    return (story(number, STREAMED_TOKENS, stream=True) for number in range(count))


def agent_prompts(count):
    """Requests of about 45 KB: a coding agent's tools, and the files that it has read so far."""
    schema = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
    tools = [Tool(f"tool_{number}", schema, "Reads a file. " * 20) for number in range(AGENT_TOOLS)]
    history = [Message.of("user", "Mend the parser.")]
    for turn in range(AGENT_TURNS):
        call = ToolCall(f"call_{turn}", "tool_0", json.dumps({"path": f"module_{turn}.py"}))
        source = 'def lookup(table, key):\n    return table.get(key, "no such token")\n' * 25
        history += [Message("assistant", [call]), Message("tool", [ToolResult(call.id, [Text(source)])])]
    for number in range(count):
        messages = [*history, Message.of("user", f"What is the weather in town {number}?")]
        yield Prompt(model=MODEL, messages=messages, tools=tools, cap=200)


def lines(protocol_name, prompts, faults=()):
    """One line of a log for each prompt, with ids and quota figures of its own."""
    protocol = PROTOCOLS[protocol_name]
    gateway = Reference(load_contracts(PROFILE), faults, keys=())
    headers = protocol.request_headers | protocol.auth_headers(KEY) | {"content-type": "application/json"}
    for number, prompt in enumerate(prompts):
        if number % ANSWERS_TO_A_QUOTA == 0:
            gateway.meter = Meter(UNLIMITED, 60)
        body = json.dumps(protocol.write_request(prompt))
        turn = gateway.admit(Request("POST", f"/v1{protocol.path}", headers, body.encode()))
        gateway.respond(turn)
        yield {
            "request": {
                "method": "POST",
                "url": f"https://gateway.example/v1{protocol.path}",
                "headers": headers,
                "body": body,
            },
            "response": {"status": turn.status, "headers": turn.headers, "body": b"".join(turn.wire).decode()},
        }


def long_stream(protocol_name, frames):
    with patch.multiple(model, MAX_OUTPUT=frames, STORY_TOKENS=frames):
        [line] = lines(protocol_name, [story(0, frames, stream=True)])
    return line


def write(name, entries):
    with Path(name).open("w") as file:
        file.writelines(json.dumps(entry) + "\n" for entry in entries)
    return name


def replay(*arguments, **options):
    return measure(*WIREPROOF, "replay", *arguments, "--profile", PROFILE, "--fail-on-warnings", **options)
