"""Progress on standard error, and the result on standard output."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

if TYPE_CHECKING:
    from wireproof.report.result import Report
    from wireproof.rules import Outcomes
    from wireproof.wire.exchange import Exchange

TERMINAL_INTERVAL = 0.1  # seconds between updates
LOG_INTERVAL = 5
WIDTH = 70  # of the line that rewrites itself


class Progress:
    """One line that rewrites itself on a terminal, and a plain line now and then elsewhere."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._interval = TERMINAL_INTERVAL if self._is_terminal else LOG_INTERVAL
        self._started = self._shown = time.monotonic()
        self._exchanges = 0
        self._failing: set[str] = set()

    def show(self, text: str) -> None:
        now = time.monotonic()
        if now - self._shown < self._interval:
            return
        self._shown = now
        text = f"{now - self._started:.0f} s  {text}"
        if self._is_terminal:
            self._rewrite(text)
        else:
            say(text)

    def watch(self, exchange: "Exchange", outcomes: "Outcomes") -> None:
        self._exchanges += 1
        self._failing.update(outcomes.failed)
        case = exchange.intent.case if exchange.intent else ""
        self.show(f"exchanges: {self._exchanges}, broken rules: {len(self._failing)}  {case}")

    def clear(self) -> None:
        if self._is_terminal:
            self._rewrite("")

    def _rewrite(self, text: str) -> None:
        from wireproof.report.text import line

        click.echo(f"\r{line(text)[:WIDTH]:<{WIDTH}}\r", err=True, nl=False)


def say(text: str) -> None:
    """Print one line on standard error, with any control character in it made visible."""
    from wireproof.report.text import line

    click.echo(line(text), err=True)


def finish(report: "Report", folder: Path) -> NoReturn:
    """Print the report, and exit with its gate's code."""
    from wireproof.report import terminal

    Progress().clear()
    click.echo(terminal.render(report, str(folder / "report.html")))
    sys.exit(report.gate.exit_code)
