"""What drawn requests need to know of Chat Completions."""

from wireproof.generate.histories import QUESTION, TOOL_NAME, TOOL_ROUND, call_trait, call_turns
from wireproof.generate.samples import PLAIN
from wireproof.generate.traits import ASSISTANT, USER, ProtocolForms, Trait, Writer
from wireproof.scenarios.chat.oddities import oddities
from wireproof.wire.exchange import Json


def _own_traits(writer: Writer, tool: Trait) -> list[Trait]:
    """The forms that the codec does not write, and what SDKs leave in a turn that they send back."""
    return [*_text_forms(writer), *_call_forms(writer, tool), *_unusual_requests(writer), *_extensions(writer)]


def _text_forms(writer: Writer) -> list[Trait]:
    user, assistant = writer.items(USER, ASSISTANT)
    leftovers: dict[str, Json] = {
        "null-tool-calls": {"tool_calls": None},
        "null-refusal": {"refusal": None},
        "null-function-call": {"function_call": None, "audio": None},
        "empty-annotations": {"annotations": []},
    }
    return [
        Trait("user-one-part", ending=[user | {"content": [{"type": "text", "text": PLAIN}]}]),
        Trait("text-end-marker", round=[user | {"content": "data: [DONE]"}, assistant]),
        Trait("named-speakers", "history", round=[user | {"name": "ada"}, assistant | {"name": "helper"}]),
        Trait("refusal-sent-back", "history", round=[user, assistant | {"content": "", "refusal": "No."}]),
        Trait("stop=punctuation", "history", values={"/stop": ["\n\n", "(*[", "끝"]}),
        *(Trait(name, "history", round=[user, assistant | fields]) for name, fields in leftovers.items()),
    ]


def _unusual_requests(writer: Writer) -> list[Trait]:
    """Requests with no user's turn to answer, and each way to say that there are no tools."""
    user, assistant = writer.items(USER, ASSISTANT)
    endings = {
        "assistant-last": [user, assistant],
        "assistant-only": [assistant],
        "system-only": [user | {"role": "system"}],
    }
    no_tools = (f"/{writer.protocol.cap_field}",)  # the declared tool sets the cap, so this keeps it out
    null_tools = Trait("null-tools", "history", values={"/tools": None, "/tool_choice": None}, reserves=no_tools)
    past_call = writer.items(QUESTION, *call_turns("call-without-tools"), ASSISTANT)
    return [
        *(Trait(name, "refusable", ending=ending, is_alone=True) for name, ending in endings.items()),
        Trait("empty-tools", "refusable", values={"/tools": [], "/tool_choice": None}, is_alone=True),
        null_tools,
        Trait("call-without-tools", "history", round=past_call, requires=(null_tools,), variant_of=TOOL_ROUND),
    ]


def _extensions(writer: Writer) -> list[Trait]:
    """What clients leave in a history for the sake of other services."""
    user, assistant = writer.items(USER, ASSISTANT)
    marked = {"type": "text", "text": PLAIN, "cache_control": {"type": "ephemeral"}}
    return [
        Trait("cache-mark", "refusable", round=[user | {"content": [marked]}, assistant]),
        Trait("past-reasoning", "refusable", round=[user, assistant | {"reasoning_content": "One word will do."}]),
    ]


def _call_forms(writer: Writer, tool: Trait) -> list[Trait]:
    def form(name: str, turn_fields: Json, call_fields: Json, result_fields: Json) -> Trait:
        turn, result = writer.items(*call_turns(name))
        turn = {"role": "assistant", "tool_calls": [turn["tool_calls"][0] | call_fields]} | turn_fields
        return call_trait(name, "history", tool, writer, [turn, result | result_fields])

    return [
        form("call-without-content", {}, {}, {}),
        form("call-with-empty-content", {"content": ""}, {}, {}),
        form("call-with-index", {"content": None}, {"index": 0}, {}),
        form("named-result", {"content": None}, {}, {"name": TOOL_NAME}),
    ]


FORMS = ProtocolForms(
    own_traits=_own_traits,
    groups={"result-parts": "listed", "top_p=0": "inferred-bound"},
    left_out=("error-result", "result-image"),
    own_oddities=oddities,
    second_modes=5,
    most_invalid=170,
    most_oddities_let_through=2,
    not_drawn=("/parallel_tool_calls",),
    stated_bounds=("temperature=2",),
    text_sites=("/messages/assistant/reasoning",),
    reserves={"temperature=0": ("/top_p",)},  # greedy sampling may need top_p at its default
)
