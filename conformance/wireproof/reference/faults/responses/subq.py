"""Faults in SubQ's clauses for Responses."""

from wireproof.reference.faults.moves import GONE, accept, only, put, refuse, refused, sent, streamed
from wireproof.reference.faults.responses import TEXT, fault
from wireproof.reference.faults.responses.moves import CREATED, in_responses
from wireproof.reference.turn import DONE, Turn

CONVERSATIONS, PARTS = "responses.conversations", "responses.parts"


def _is_continuation(turn: Turn) -> bool:
    return not turn.refusal and bool(turn.fields.get("previous_response_id"))


fault(
    "responses-no-conversation",
    "conversation.present",
    "head",
    in_responses("conversation", GONE),
    "subq",
    cases=CONVERSATIONS,
)
fault(
    "responses-inherits-instructions",
    "echo.promised",
    "head",
    only(_is_continuation, in_responses("instructions", "Be brief.")),
    "subq",
    cases=CONVERSATIONS,
)
fault(
    "responses-no-metadata-at-start",
    "metadata.echoed",
    "chunks",
    put("response/metadata", GONE, on=CREATED),
    "subq",
    cases=TEXT,
)
fault(
    "responses-sends-marker",
    "stream.no-marker",
    "wire",
    streamed(lambda turn: turn.wire.append(DONE)),
    "subq",
    cases=TEXT,
)
fault(
    "responses-refuses-continuation",
    "accepts.continuation",
    "admit",
    only(_is_continuation, refuse()),
    "subq",
    cases=CONVERSATIONS,
)
fault(
    "responses-refuses-bare-parts",
    "accepts.bare-parts",
    "admit",
    only(sent('"input":[{"type":"input_text"'), refuse()),
    "subq",
    cases=PARTS,
)
fault(
    "responses-refuses-full-metadata",
    "accepts.metadata",
    "admit",
    only(sent('"ratio"'), refuse()),
    "subq",
    cases="metadata.accepted",
)

# Each accepts what the named refusal would have turned away.
for _name, _rule, _refusal, _cases in [
    ("responses-any-conversation", "refuses.unknown-conversation", "conversation_not_found", CONVERSATIONS),
    ("responses-any-tool-output", "refuses.stray-tool-output", "a call before the result", CONVERSATIONS),
    ("responses-inline-files", "refuses.file-without-id", "file_id", PARTS),
    ("responses-any-file", "refuses.unknown-file", "file_not_found", PARTS),
    ("responses-17-pairs", "refuses.metadata-limits", "maxProperties", "metadata.refused"),
    ("responses-nested-metadata", "refuses.metadata-values", "/metadata/k needs boolean", "metadata.refused"),
]:
    fault(_name, _rule, "admit", only(refused(_refusal), accept), "subq", cases=_cases)
