"""The odd requests that only Chat can have. generate/oddities.py says what they are."""

from wireproof.generate.traits import ASSISTANT, USER, Trait, Writer
from wireproof.wire.exchange import Json


def oddities(writer: Writer, tool: Trait) -> list[Trait]:
    return [*_options(), *_turns(writer, tool), *_tools(tool)]


def _options() -> list[Trait]:
    schema_format = {"type": "json_schema"}
    broken_schema = {"name": "answer", "schema": {"type": "text"}}
    return [
        Trait("format-without-schema", values={"/response_format": schema_format}),
        Trait("format-with-broken-schema", values={"/response_format": schema_format | {"json_schema": broken_schema}}),
        Trait("huge-seed", values={"/seed": 2**63}),
        Trait("stream-options-without-stream", values={"/stream_options": {"include_usage": True}, "/stream": False}),
        Trait("both-caps", values={"/max_completion_tokens": 1}),
    ]


def _turns(writer: Writer, tool: Trait) -> list[Trait]:
    user, assistant = writer.items(USER, ASSISTANT)
    old_call = assistant | {"content": None, "function_call": {"name": "get_time", "arguments": "{}"}}
    old_result = {"role": "function", "name": "get_time", "content": "noon"}
    return [
        Trait("assistant-with-nothing", round=[user, assistant | {"content": None}]),
        Trait("no-calls", round=[user, assistant | {"tool_calls": []}]),
        Trait("refusal-part", round=[user, assistant | {"content": [{"type": "refusal", "refusal": "No."}]}]),
        Trait("function-role", round=[user, old_call, old_result, assistant], requires=(tool,)),
    ]


def _tools(tool: Trait) -> list[Trait]:
    unset: Json = {"name": "get_date", "description": None, "parameters": None, "strict": None}
    return [
        Trait("null-tool-fields", tools=[{"type": "function", "function": unset}], requires=(tool,)),
        Trait("custom-tool", tools=[{"type": "custom", "custom": {"name": "apply_patch"}}], requires=(tool,)),
    ]
