"""What drawn requests need to know of Responses."""

from wireproof.conversation import Message, Tool
from wireproof.generate.histories import call_id, call_trait, call_turns
from wireproof.generate.samples import PLAIN
from wireproof.generate.traits import ASSISTANT, USER, ProtocolForms, Trait, Writer
from wireproof.wire.exchange import Json


def _own_traits(writer: Writer, tool: Trait) -> list[Trait]:
    return [*_message_forms(writer), *_other_items(writer, tool)]


def _message_forms(writer: Writer) -> list[Trait]:
    """The forms that the codec does not write, and what SDKs leave in a message that they send back."""
    user, assistant = writer.items(USER, ASSISTANT)
    output = {"type": "output_text", "text": "OK", "annotations": [], "logprobs": []}
    sent_back = assistant | {"id": "msg_" + call_id("message"), "status": "completed", "content": [output]}
    refused = sent_back | {"id": "msg_" + call_id("refusal"), "content": [{"type": "refusal", "refusal": "No."}]}
    return [
        Trait("user-one-part", ending=[user | {"content": [{"type": "input_text", "text": PLAIN}]}]),
        Trait("user-without-type", round=[{"role": "user", "content": PLAIN}, assistant]),
        Trait("assistant-without-type", round=[user, {"role": "assistant", "content": "OK"}]),
        Trait("message-sent-back", "history", round=[user, sent_back]),
        Trait("refusal-sent-back", "history", round=[user, refused], variant_of="message-sent-back"),
    ]


def _other_items(writer: Writer, tool: Trait) -> list[Trait]:
    call, result = writer.items(*call_turns("call-sent-back"))
    call |= {"id": "fc_" + call_id("call"), "status": "completed"}
    custom_call = {"type": "custom_tool_call", "call_id": call_id("custom"), "name": "apply_patch", "input": "+ a"}
    custom_result = {"type": "custom_tool_call_output", "call_id": call_id("custom"), "output": "Done."}
    first_call, second_call, first_result, second_result = writer.items(*call_turns("note-among-results", count=2))
    [note] = writer.items(Message.of("developer", "Be brief."))
    noted = [first_call, second_call, first_result, note, second_result]
    late_call, late_result = writer.items(*call_turns("text-after-call"))
    [null_tool] = writer.tools(Tool("get_date"))
    null_tool |= {"description": None, "parameters": None, "strict": None}
    return [
        call_trait("note-among-results", "history", tool, writer, noted),
        call_trait("text-after-call", "history", tool, writer, [late_call, *writer.items(ASSISTANT), late_result]),
        Trait(
            "null-tool-fields", "tool-schema", tools=[null_tool], requires=(tool,), variant_of="tool-without-parameters"
        ),
        call_trait("call-sent-back", "history", tool, writer, [call, result]),
        call_trait("custom-tool-call", "history", tool, writer, [custom_call, custom_result]),
    ]


def _oddities(writer: Writer, tool: Trait) -> list[Trait]:
    user, assistant = writer.items(USER, ASSISTANT)
    reference = {"type": "item_reference", "id": "msg_" + call_id("never stored")}
    reasoning: Json = {"type": "reasoning", "id": "rs_" + call_id("reasoning"), "summary": []}
    reasoning |= {"content": None, "encrypted_content": None, "status": None}  # as an SDK dumps it
    search = {"type": "web_search_call", "id": "ws_" + call_id("search"), "status": "completed"}
    return [
        Trait("unknown-item-reference", round=[user, reference]),
        Trait("empty-input", values={"/input": []}),
        Trait("reasoning-with-nulls", round=[user, reasoning, assistant]),
        Trait("past-hosted-call", round=[user, search, assistant]),
    ]


FORMS = ProtocolForms(
    own_traits=_own_traits,
    groups={"developer-first": "listed", "tool-without-parameters": "tool-schema", "top_p=0": "inferred-bound"},
    left_out=("error-result", "user=null", "truncation=null"),
    own_oddities=_oddities,
    second_modes=0,  # a stream ends with the whole response, so each is compared with itself
    most_invalid=116,
    most_oddities_let_through=1,
    not_drawn=("/parallel_tool_calls",),
    # Greedy sampling may need top_p at its default. It also stays away from tools, which set the cap: a small model
    # would write the same broken call at every attempt.
    reserves={"temperature=0": ("/top_p", "/max_output_tokens")},
)
