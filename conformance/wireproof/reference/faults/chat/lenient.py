"""Faults in turning a bad request away: it is answered, or refused with the wrong status or code."""

from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import (
    GONE,
    accept,
    only,
    put,
    refuse,
    refused,
)
from wireproof.reference.faults.registry import Change
from wireproof.reference.turn import Turn


def _status(status: int) -> Change:
    return lambda turn: setattr(turn, "status", status)


def _as_catalog(turn: Turn) -> None:
    turn.refusal, turn.operation = None, "models"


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
fault("any-role", "refuses.broken-messages", "admit", only(refused("/role"), accept), cases="generated.invalid")
fault("any-later-role", "refuses.broken-messages", "admit", only(refused("/1/role"), accept), cases="generated.invalid")
fault(
    "any-later-tool-name",
    "refuses.tool-limits",
    "admit",
    only(refused("/tools/1/function/name"), accept),
    cases="generated.invalid",
)
fault("any-temperature", "refuses.malformed", "admit", only(refused("/temperature"), accept), cases="generated.invalid")
fault(
    "any-model",
    "refuses.unknown-model",
    "admit",
    only(refused("model_not_found"), accept),
    "openai",
    cases="errors.unknown-model",
)
fault("default-model", "refuses.missing-model", "admit", only(refused("/model"), accept), cases="generated.invalid")
fault(
    "chats-with-embedder",
    "refuses.embedding-model",
    "admit",
    only(refused("model_not_chat"), accept),
    cases="errors.embedding-model",
)
fault(
    "drops-tools",
    "refuses.unsupported-tools",
    "admit",
    only(refused("tools_not_supported"), accept),
    cases="tools.unsupported",
)
fault("any-effort", "refuses.bad-effort", "admit", only(refused("effort"), accept), cases="reasoning.efforts")
fault("129-tools", "refuses.tool-limits", "admit", only(refused("128 at most"), accept), cases="generated.invalid")
fault(
    "cuts-long-input",
    "refuses.long-input",
    "admit",
    only(refused("input_too_long"), accept),
    needs="long-input",
    cases="errors.long-input",
)
fault(
    "zero-cap",
    "refuses.zero-cap",
    "admit",
    only(refused("/max_tokens needs minimum"), accept),
    "subq",
    cases="generated.invalid",
)
fault(
    "cap-past-window",
    "refuses.huge-cap",
    "admit",
    only(refused("context_length"), accept),
    "subq",
    cases="limits.window",
)
fault(
    "17-pairs",
    "refuses.metadata-limits",
    "admit",
    only(refused("maxProperties"), accept),
    "subq",
    cases="metadata.refused",
)
fault(
    "nested-metadata",
    "refuses.metadata-values",
    "admit",
    only(refused("/metadata/k needs boolean"), accept),
    "subq",
    cases="metadata.refused",
)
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
