"""What a ledger row or a scenario can name in `needs`."""

from wireproof.errors import InputError, unknown

# Each feature, with the words that tell a user how to provide it.
FEATURES = {
    "key": "an API key",
    "tools": "a model with tools",
    "images": "a model with images (--feature images)",
    "reasoning": "a model with reasoning (--feature reasoning)",
    "embeddings": "an embedding model (--embedding-model)",
    "toolless-model": "a listed model without tools",
    "legacy-key": "WIREPROOF_LEGACY_KEY",
    "byok-model": "--byok-model",
    "file-id": "--file-id",
    "long-input": "--probe long-input",
    "rate-limit": "--probe rate-limit",
    "upstream": "--upstream-port",
}


def check_feature(name: str, where: str) -> None:
    """Refuse a mistyped feature. No model would have it, so what needs it would never be tested."""
    if name and name not in FEATURES:
        raise InputError(f"{where}: {unknown('feature', name, FEATURES)}")
