"""Faults that refuse a valid request."""

from wireproof.reference import admission
from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import only, refuse, sent


def _refuses(name: str, rule: str, text: str, profile: str = "", *, needs: str = "", cases: str) -> None:
    """A fault that refuses valid requests that hold this text."""
    fault(name, rule, "admit", only(sent(text), refuse()), profile, needs, cases)


fault(
    "no-catalog",
    "accepts.catalog",
    "admit",
    only(lambda turn: turn.path == "/models", refuse(404, "unknown_path")),
    needs="model",
    cases="models.list",
)
fault(
    "refuses-legacy-key",
    "accepts.legacy-key",
    "admit",
    only(lambda turn: admission.LEGACY_KEY in str(turn.request.headers), refuse(401, "invalid_api_key")),
    needs="legacy-key",
    cases="auth.legacy-key",
)
fault(
    "unlisted-fields-422",
    "accepts.unlisted-fields",
    "admit",
    only(sent('"seed"'), refuse(422)),
    cases="errors.unlisted-fields",
)
_refuses("refuses-temperature-two", "accepts.valid-requests", '"temperature":2', "openai", cases="generated.valid")
_refuses("refuses-system-parts", "accepts.valid-requests", '"system","content":[', cases="generated.valid")
_refuses(
    "refuses-second-turn", "accepts.tools", 'word: OK"},{"role":"assistant","content":null', cases="tools.round-trip"
)
_refuses("refuses-data-uri", "accepts.images", "Name the colour", cases="images.inline")
_refuses("refuses-input-list", "accepts.embeddings", '"input":[', cases="embeddings.inputs")
_refuses("refuses-huge-cap", "accepts.huge-cap", '"max_tokens":1000000000', cases="limits.huge-cap")
_refuses("refuses-128-tools", "accepts.tool-limits", '"t127"', cases="tools.limits")
_refuses("refuses-listed-effort", "accepts.listed-efforts", '"reasoning_effort":"high"', cases="reasoning.efforts")
_refuses("refuses-byok-label", "accepts.byok", "@reference:", needs="byok-model", cases="byok.named")
_refuses("refuses-stop", "accepts.stop", '"stop":', "subq", cases="limits.stop-across-tokens")
_refuses("refuses-text-file", "accepts.files", "text/plain", "subq", cases="files.inline")
_refuses("refuses-file-id", "accepts.file-id", "file_id", "subq", needs="file-id", cases="files.uploaded")
_refuses("refuses-null-metadata", "accepts.metadata", '"metadata":null', "subq", cases="metadata.empty")
_refuses("refuses-store", "accepts.store-false", '"store":false', "subq", cases="storage.off")
_refuses("refuses-echoed-reasoning", "accepts.echoed-reasoning", "reasoning_content", "subq", cases="reasoning.echoed")
