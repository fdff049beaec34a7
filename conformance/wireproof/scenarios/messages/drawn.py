"""What drawn requests need to know of Messages."""

from wireproof.conversation import Tool
from wireproof.generate.histories import call_trait, call_turns
from wireproof.generate.samples import PLAIN
from wireproof.generate.traits import ASSISTANT, USER, Group, ProtocolForms, Trait, Writer
from wireproof.wire.exchange import Json

CACHED = {"cache_control": {"type": "ephemeral"}}  # a request may have four of these
TEXT = {"type": "text", "text": PLAIN}
DOCUMENT = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "It is mild."}}


def _own_traits(writer: Writer, tool: Trait) -> list[Trait]:
    return [*_text_forms(writer), *_tool_forms(writer, tool)]


def _text_forms(writer: Writer) -> list[Trait]:
    """The forms that the codec does not write, and what SDKs leave in a turn that they send back."""
    user, assistant = writer.items(USER, ASSISTANT)
    sent_back = assistant | {"content": [{"type": "text", "text": "OK", "citations": None}]}
    system_blocks = {"role": "system", "content": [TEXT]}
    return [
        Trait("user-one-part", ending=[user | {"content": [TEXT]}]),
        Trait("cached-system", values={"/system": [TEXT | CACHED]}, variant_of="system-parts"),
        Trait("cached-user", ending=[user | {"content": [TEXT | CACHED]}], variant_of="user-one-part"),
        Trait("null-cache-mark", "history", round=[user | {"content": [TEXT | {"cache_control": None}]}, assistant]),
        Trait("no-stops", "history", values={"/stop_sequences": []}),
        Trait("no-system-blocks", "history", values={"/system": []}),
        Trait("text-document", "refusable", round=[user | {"content": [DOCUMENT, TEXT]}, assistant]),
        Trait("null-citations", "history", round=[user, sent_back]),
        Trait(
            "system-blocks-after-user",
            "history",
            round=[user, system_blocks, assistant],
            variant_of="system-after-user",
        ),
    ]


def _tool_forms(writer: Writer, tool: Trait) -> list[Trait]:
    def with_result(name: str, group: Group, fields: Json, *after: Json) -> Trait:
        """A call whose result has these fields beside its id, and these blocks after it."""
        call, turn = writer.items(*call_turns(name))
        result = {"type": "tool_result", "tool_use_id": turn["content"][0]["tool_use_id"]} | fields
        return call_trait(name, group, tool, writer, [call, turn | {"content": [result, *after]}])

    [cached_tool] = writer.tools(Tool("get_date"))
    [typed_tool] = writer.tools(Tool("get_zone"))
    return [
        with_result("cached-result", "listed", {"content": "12 degrees"} | CACHED),
        with_result("result-without-content", "history", {}),
        with_result("result-without-blocks", "history", {"content": []}),
        with_result("text-beside-result", "history", {"content": "12 degrees"}, TEXT),
        Trait("cached-tool", tools=[cached_tool | CACHED], requires=(tool,)),
        Trait("custom-type", "tool-schema", tools=[typed_tool | {"type": "custom"}], requires=(tool,)),
    ]


def _oddities(writer: Writer, tool: Trait) -> list[Trait]:
    user, assistant = writer.items(USER, ASSISTANT)
    unsigned = {"type": "thinking", "thinking": "One word will do.", "signature": ""}
    redacted = {"type": "redacted_thinking", "data": "bm9uZQ=="}
    return [
        Trait("foreign-thinking", round=[user, assistant | {"content": [unsigned, redacted, TEXT]}]),
        Trait("budget-past-cap", values={"/thinking": {"type": "enabled", "budget_tokens": 1024}}),
        Trait("assistant-last", ending=[user, assistant]),
    ]


FORMS = ProtocolForms(
    own_traits=_own_traits,
    groups={
        "user-after-user": "listed",
        "assistant-after-assistant": "listed",
        "messages.user.content.is_error=false": "history",
    },
    left_out=(
        "developer-*",
        "two-system-first",  # the codec joins them
        "system-after-assistant",  # a system turn belongs between the user's and the assistant's
        "*-after-system",
        "empty-system",
        "empty-user",
        "empty-assistant",
        "blank-assistant",
        "accept-events",  # it would take a request of its own
        "empty-arguments",  # a call's input is an object, not text
        "cut-off-arguments",
        "*.is_error=true",  # error-result has it
        "*.ttl=*",  # it changes the price
    ),
    own_oddities=_oddities,
    second_modes=1,
    most_invalid=116,
    most_oddities_let_through=1,
)
