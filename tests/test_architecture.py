"""The layers that serve every protocol name none of them, and no vendor."""

import re
from pathlib import Path

import pytest

import wireproof

PACKAGE = Path(wireproof.__file__).parent
NEUTRAL_LAYERS = ("wire", "contract", "generate", "live", "recordings", "redaction", "engine", "report", "cli", "suite")
PARTICULAR = re.compile(
    r"openai|anthropic|square1|subq|wellspring|chatcmpl|chat[/._ ]completion|\[DONE\]"
    r"|\bmax_tokens\b|max_completion_tokens|finish_reason\b|stop_reason|tool_calls|reasoning_effort|message_stop"
    r"""|["']/?chat["']|["']/(responses|messages)["']"""
    r"|(protocols|rules|scenarios|reference)\.(chat|responses|messages)\b",
    re.IGNORECASE,
)


@pytest.mark.parametrize("layer", NEUTRAL_LAYERS)
def test_a_neutral_layer_names_no_protocol_or_vendor(layer):
    files = sorted((PACKAGE / layer).rglob("*.py"))
    found = [
        f"{path.relative_to(PACKAGE)}:{number}: {line.strip()}"
        for path in files
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if PARTICULAR.search(line)
    ]
    assert files
    assert found == []
