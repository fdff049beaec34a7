"""The ways in which work ends early. Front ends print the message, never a traceback."""

import signal
import traceback
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from pathlib import Path

LEAST_LIKENESS = 0.5  # of a name that is suggested in place of a mistyped one, from 0 to 1
MOST_LISTED = 12  # names that are listed when none is near


class InputError(ValueError):
    """Wrong usage or unreadable input (exit 2)."""


class IncompleteError(Exception):
    """The run cannot go on, so no verdict can be green (exit 3)."""


def interrupt_on_signals() -> None:
    """Make Ctrl-C and SIGTERM raise KeyboardInterrupt, so that a partial report can be written."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell ignores it for background jobs
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """An error for a mistyped name, with the nearest real one."""
    names = sorted(known)
    if nearest := get_close_matches(name, names, n=1, cutoff=LEAST_LIKENESS):
        return InputError(f"unknown {what} {name!r}; did you mean {nearest[0]!r}?")
    if 0 < len(names) <= MOST_LISTED:
        return InputError(f"unknown {what} {name!r}; choose from {', '.join(names)}")
    return InputError(f"unknown {what} {name!r}")


def check_known(what: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown(what, name, known)


def describe_bug(what: str, error: Exception, culprit: str = "wireproof") -> str:
    """Name an error and its line. Its message is left out, since it may quote a secret."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(place.filename).name}:{place.lineno}"
    return f"a bug in {culprit}, not in the gateway: {what} raised {type(error).__name__} at {where}"
