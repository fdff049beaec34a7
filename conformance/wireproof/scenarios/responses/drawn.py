"""What drawn requests need to know of Responses."""

from wireproof.generate.histories import call_id, call_trait, call_turns
from wireproof.generate.samples import PLAIN
from wireproof.generate.traits import ASSISTANT, USER, ProtocolForms, Trait, Writer


def _own_traits(writer: Writer, tool: Trait) -> list[Trait]:
    return [*_message_forms(writer), *_other_items(writer, tool)]


def _message_forms(writer: Writer) -> list[Trait]:
    """The forms that the codec does not write, and what SDKs leave in a message that they send back."""
    user, assistant = writer.items(USER, ASSISTANT)
    output = {"type": "output_text", "text": "OK", "annotations": [], "logprobs": []}
    sent_back = assistant | {"id": "msg_" + call_id("message"), "status": "completed", "content": [output]}
    refused = sent_back | {"id": "msg_" + call_id("refusal"), "content": [{"type": "refusal", "refusal": "No."}]}
    return [
        Trait("input-string", values={"/input": PLAIN}, is_alone=True),
        Trait("user-one-part", ending=[user | {"content": [{"type": "input_text", "text": PLAIN}]}]),
        Trait("user-without-type", round=[{"role": "user", "content": PLAIN}, assistant]),
        Trait("assistant-without-type", round=[user, {"role": "assistant", "content": "OK"}]),
        Trait("message-sent-back", "history", round=[user, sent_back]),
        Trait("refusal-sent-back", "history", round=[user, refused], variant_of="message-sent-back"),
    ]


def _other_items(writer: Writer, tool: Trait) -> list[Trait]:
    [user] = writer.items(USER)
    call, result = writer.items(*call_turns("call-sent-back"))
    call |= {"id": "fc_" + call_id("call"), "status": "completed"}
    custom_call = {"type": "custom_tool_call", "call_id": call_id("custom"), "name": "apply_patch", "input": "+ a"}
    custom_result = {"type": "custom_tool_call_output", "call_id": call_id("custom"), "output": "Done."}
    reference = {"type": "item_reference", "id": "msg_" + call_id("never stored")}
    return [
        call_trait("call-sent-back", "history", tool, writer, [call, result]),
        call_trait("custom-tool-call", "history", tool, writer, [custom_call, custom_result]),
        Trait("unknown-item-reference", "refusable", round=[user, reference], is_alone=True),
    ]


FORMS = ProtocolForms(
    own_traits=_own_traits,
    groups={"developer-first": "listed", "tool-without-parameters": "tool-schema", "top_p=0": "inferred-bound"},
    left_out=("error-result",),
    most_valid=14,
    most_invalid=116,
    most_let_through=10,
    # Greedy sampling may need top_p at its default. It also stays away from tools, which set the cap: a small model
    # would write the same broken call at every attempt.
    reserves={"temperature=0": ("/top_p", "/max_output_tokens")},
)
