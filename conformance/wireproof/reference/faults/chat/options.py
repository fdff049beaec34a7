"""Faults in optional request fields, reasoning and metadata."""

from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import GONE, ignore, only, put, sent

fault(
    "ignores-effort-none",
    "reasoning.none-spends-nothing",
    "ask",
    lambda turn: setattr(turn, "thoughts", 500),
    "subq",
    cases="chat.modes",
)
fault(
    "shows-reasoning",
    "reasoning.hidden",
    "chunks",
    lambda turn: turn.chunks[0]["choices"][0]["delta"].update(reasoning_content="Hm."),
    "subq",
    cases="chat.modes",
)
fault("no-metadata-echo", "metadata.echoed", "plain", put("metadata", GONE), "subq", cases="metadata.accepted")
fault(
    "echoes-empty-metadata",
    "metadata.echoed",
    "plain",
    only(sent('"metadata":{}'), put("metadata", {})),
    "subq",
    cases="metadata.empty",
)
fault("metadata-not-coerced", "metadata.echoed", "plain", put("metadata/count", 7), "subq", cases="metadata.accepted")
fault(
    "metadata-in-chunks",
    "metadata.not-in-chunks",
    "chunks",
    lambda turn: put("metadata", turn.fields.get("metadata"))(turn),
    "subq",
    cases="metadata.accepted",
)
fault("ignores-n", "features.n", "ask", ignore("n"), "openai", cases="features.n")
fault("ignores-logprobs", "features.logprobs", "ask", ignore("logprobs"), "openai", cases="features.logprobs")
fault(
    "ignores-response-format",
    "features.response-format",
    "ask",
    ignore("response_format"),
    "openai",
    cases="features.response-format",
)
fault(
    "ignores-stream-options",
    "features.stream-usage",
    "ask",
    ignore("stream_options"),
    "openai",
    cases="features.stream-usage",
)
fault(
    "ignores-max-completion-tokens",
    "features.max-completion-tokens",
    "ask",
    ignore("max_completion_tokens"),
    "openai",
    cases="features.max-completion-tokens",
)
fault(
    "drops-developer",
    "features.developer-role",
    "ask",
    only(sent('"developer"'), lambda turn: turn.fields["messages"].pop(0)),
    "openai",
    cases="features.developer-role",
)
