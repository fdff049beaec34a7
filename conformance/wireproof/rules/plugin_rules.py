"""Taking a plugin's results in the form that the reports rely on."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from wireproof.rules.registry import Finding, Rule, Undecided


def guarded(declared: Rule) -> Rule:
    """A plugin's rule, made to give its results as text, and unable to end the process with its own exit code."""

    def check(seen: object) -> Iterator[Any]:
        try:
            yield from map(_as_text, declared.check(seen))
        except SystemExit as error:
            raise RuntimeError("a rule tried to end the process") from error

    return replace(declared, check=check)


def _as_text(result: object) -> object:
    if isinstance(result, Finding):
        return replace(result, at=str(result.at), expected=str(result.expected), actual=str(result.actual))
    if isinstance(result, Undecided):
        return replace(result, reason=str(result.reason))
    return result
