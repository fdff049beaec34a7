"""The former place of `fuzz`."""

from wireproof.scenarios.common.generated import fuzz

__all__ = ["fuzz"]
