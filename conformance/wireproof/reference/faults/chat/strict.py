"""Faults that refuse a valid request."""

from wireproof.reference import admission
from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import (
    only,
    refuse,
    sent,
)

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
fault(
    "refuses-temperature-two",
    "accepts.valid-requests",
    "admit",
    only(sent('"temperature":2'), refuse()),
    "openai",
    cases="generated.valid",
)
fault(
    "refuses-system-parts",
    "accepts.valid-requests",
    "admit",
    only(sent('"system","content":['), refuse()),
    cases="generated.valid",
)
fault(
    "refuses-second-turn",
    "accepts.tools",
    "admit",
    only(sent('OK"},{"role":"assistant","content":null'), refuse()),
    cases="tools.round-trip",
)
fault("refuses-data-uri", "accepts.images", "admit", only(sent("Name the colour"), refuse()), cases="images.inline")
fault("refuses-input-list", "accepts.embeddings", "admit", only(sent('"input":['), refuse()), cases="embeddings.inputs")
fault(
    "refuses-huge-cap",
    "accepts.huge-cap",
    "admit",
    only(sent('"max_tokens":1000000000'), refuse()),
    cases="limits.huge-cap",
)
fault("refuses-128-tools", "accepts.tool-limits", "admit", only(sent('"t127"'), refuse()), cases="tools.limits")
fault(
    "refuses-listed-effort",
    "accepts.listed-efforts",
    "admit",
    only(sent('"reasoning_effort":"high"'), refuse()),
    cases="reasoning.efforts",
)
fault(
    "refuses-byok-label",
    "accepts.byok",
    "admit",
    only(sent("@reference:"), refuse()),
    needs="byok-model",
    cases="byok.named",
)
fault(
    "refuses-stop", "accepts.stop", "admit", only(sent('"stop":'), refuse()), "subq", cases="limits.stop-across-tokens"
)
fault("refuses-text-file", "accepts.files", "admit", only(sent("text/plain"), refuse()), "subq", cases="files.inline")
fault(
    "refuses-file-id",
    "accepts.file-id",
    "admit",
    only(sent("file_id"), refuse()),
    "subq",
    needs="file-id",
    cases="files.uploaded",
)
fault(
    "refuses-null-metadata",
    "accepts.metadata",
    "admit",
    only(sent('"metadata":null'), refuse()),
    "subq",
    cases="metadata.empty",
)
fault(
    "refuses-store", "accepts.store-false", "admit", only(sent('"store":false'), refuse()), "subq", cases="storage.off"
)
fault(
    "refuses-echoed-reasoning",
    "accepts.echoed-reasoning",
    "admit",
    only(sent("reasoning_content"), refuse()),
    "subq",
    cases="reasoning.echoed",
)
