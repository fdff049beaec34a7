"""What drawn requests need to know of Chat Completions."""

from wireproof.generate.histories import TOOL_ROUND, call_turns
from wireproof.generate.samples import PLAIN
from wireproof.generate.traits import ASSISTANT, USER, ProtocolForms, Trait, Writer
from wireproof.wire.exchange import Json


def _own_traits(writer: Writer, tool: Trait) -> list[Trait]:
    """The forms that the codec does not write, and what SDKs leave in a turn that they send back."""
    [user, assistant] = writer.items(USER, ASSISTANT)

    def text_turn(name: str, **fields: object) -> Trait:
        return Trait(name, "history", round=[user, assistant | fields])

    def call_round(name: str) -> tuple[Json, Json, Json]:
        turn, result = writer.items(*call_turns(name))
        return turn, turn["tool_calls"][0], result

    def call_turn(name: str, turn: Json, result: Json) -> Trait:
        return Trait(name, "history", round=[user, turn, result, assistant], requires=(tool,), variant_of=TOOL_ROUND)

    traits = [
        Trait("user-one-part", ending=[user | {"content": [{"type": "text", "text": PLAIN}]}]),
        Trait("named-speakers", "history", round=[user | {"name": "ada"}, assistant | {"name": "helper"}]),
        text_turn("null-tool-calls", tool_calls=None),
        text_turn("null-refusal", refusal=None),
        text_turn("null-function-call", function_call=None, audio=None),
        text_turn("empty-annotations", annotations=[]),
    ]
    turn, call, result = call_round("call-with-index")
    traits.append(call_turn("call-with-index", turn | {"tool_calls": [call | {"index": 0}]}, result))
    turn, _, result = call_round("call-with-empty-content")
    traits.append(call_turn("call-with-empty-content", turn | {"content": ""}, result))
    turn, call, result = call_round("call-without-content")
    traits.append(call_turn("call-without-content", {"role": "assistant", "tool_calls": [call]}, result))
    turn, call, result = call_round("named-result")
    traits.append(call_turn("named-result", turn, result | {"name": call["function"]["name"]}))
    return traits


FORMS = ProtocolForms(
    own_traits=_own_traits,
    groups={"result-parts": "listed", "top_p=0": "inferred-bound"},
    left_out=("error-result", "result-image"),
    most_valid=22,
    most_invalid=170,
    most_let_through=19,
    stated_bounds=("temperature=2",),
    text_sites=("/messages/assistant/reasoning",),
    reserves={"temperature=0": ("/top_p",)},  # greedy sampling may need top_p at its default
)
