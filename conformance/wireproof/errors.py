"""The ways in which work ends early. Front ends print the message, never a traceback."""

import signal
from collections.abc import Iterable
from difflib import get_close_matches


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
    if nearest := get_close_matches(name, names, n=1, cutoff=0.5):
        return InputError(f"unknown {what} {name!r}; did you mean {nearest[0]!r}?")
    choices = f"; choose from {', '.join(names)}" if 0 < len(names) <= 12 else ""
    return InputError(f"unknown {what} {name!r}{choices}")
