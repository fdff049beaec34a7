"""Faults in turning a bad request away: it is answered, or refused with the wrong status or code."""

from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import GONE, accept, only, put, refuse, refused
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import Turn


def _status(status: int) -> Change:
    return lambda turn: setattr(turn, "status", status)


def _as_catalog(turn: Turn) -> None:
    turn.refusal, turn.operation = None, "models"


def _accepts(name: str, rule: str, text: str, profile: str = "", *, needs: str = "", cases: str) -> None:
    """A fault that answers a request which would have been refused with this text."""
    fault(name, rule, "admit", only(refused(text), accept), profile, needs, cases)


fault(
    "anything-goes",
    "refuses.unknown-path",
    "admit",
    only(refused("unknown_path"), _as_catalog),
    cases="errors.unknown-path",
)
fault(
    "validation-422",
    "refuses.malformed",
    "error",
    only(refused("/temperature"), _status(422)),
    "openai",
    cases="generated.invalid",
)
fault(
    "model-403",
    "refuses.unknown-model",
    "admit",
    only(refused("model_not_found"), refuse(403, "not_allowed")),
    cases="errors.unknown-model",
)
fault(
    "wrong-json-code",
    "refuses.bad-json",
    "error",
    only(refused("invalid_json"), put("error/code", GONE)),
    cases="errors.bodies",
)
_accepts("any-role", "refuses.broken-messages", "/role", cases="generated.invalid")
_accepts("any-later-role", "refuses.broken-messages", "/1/role", cases="generated.invalid")
_accepts("any-later-tool-name", "refuses.tool-limits", "/tools/1/function/name", cases="generated.invalid")
_accepts("any-temperature", "refuses.malformed", "/temperature", cases="generated.invalid")
_accepts("any-model", "refuses.unknown-model", "model_not_found", "openai", cases="errors.unknown-model")
_accepts("default-model", "refuses.missing-model", "/model", cases="generated.invalid")
_accepts("chats-with-embedder", "refuses.embedding-model", "model_not_chat", cases="errors.embedding-model")
_accepts("drops-tools", "refuses.unsupported-tools", "tools_not_supported", cases="tools.unsupported")
_accepts("any-effort", "refuses.bad-effort", "effort", cases="reasoning.efforts")
_accepts("129-tools", "refuses.tool-limits", "128 at most", cases="generated.invalid")
_accepts("cuts-long-input", "refuses.long-input", "input_too_long", needs="long-input", cases="errors.long-input")
_accepts("zero-cap", "refuses.zero-cap", "/max_tokens needs minimum", "subq", cases="generated.invalid")
_accepts("cap-past-window", "refuses.huge-cap", "context_length", "subq", cases="limits.window")
_accepts("17-pairs", "refuses.metadata-limits", "maxProperties", "subq", cases="metadata.refused")
_accepts("nested-metadata", "refuses.metadata-values", "/metadata/k needs boolean", "subq", cases="metadata.refused")
fault(
    "dots-in-tool-names",
    "refuses.tool-limits",
    "admit",
    only(lambda turn: "dotted." in str(turn.fields), accept),
    cases="generated.invalid",
)
fault(
    "takes-medium",
    "refuses.bad-effort",
    "admit",
    only(lambda turn: "medium" in turn.fields.values(), accept),
    cases="reasoning.efforts",
)
fault(
    "any-provider",
    "refuses.bad-byok",
    "admit",
    only(lambda turn: str(turn.fields.get("model")).startswith("@w"), accept),
    cases="byok.malformed",
)
fault(
    "drops-images",
    "refuses.media-parts",
    "admit",
    only(lambda turn: "image_url" in str(turn.fields), accept),
    "subq",
    cases="files.media",
)
