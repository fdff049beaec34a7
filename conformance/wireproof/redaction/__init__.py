"""Taking secrets out of evidence, while keeping the fact that one leaked."""

from wireproof.redaction.redactor import Redactor, leaks_of_own_key

__all__ = ["Redactor", "leaks_of_own_key"]
