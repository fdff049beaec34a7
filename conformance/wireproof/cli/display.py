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


class Progress:
    """One line that rewrites itself on a terminal, and a plain line now and then elsewhere."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._interval = 0.1 if self._terminal else 5
        self._started = self._shown = time.monotonic()
        self._exchanges = 0
        self._failing: set[str] = set()

    def show(self, text: str) -> None:
        if (now := time.monotonic()) - self._shown >= self._interval:
            self._shown, text = now, f"{now - self._started:.0f} s  {text}"
            click.echo(f"\r{text:<70.70}\r" if self._terminal else text, err=True, nl=not self._terminal)

    def watch(self, exchange: "Exchange", outcomes: "Outcomes") -> None:
        self._exchanges += 1
        self._failing.update(outcomes.failed)
        case = exchange.intent.case if exchange.intent else ""
        self.show(f"{self._exchanges} exchanges, {len(self._failing)} rules broken  {case}")

    def clear(self) -> None:
        if self._terminal:
            click.echo("\r" + " " * 70 + "\r", err=True, nl=False)


def say(text: str) -> None:
    from wireproof.report.text import line

    click.echo(line(text), err=True)


def finish(report: "Report", folder: Path) -> NoReturn:
    from wireproof.report import terminal

    Progress().clear()
    click.echo(terminal.render(report, str(folder / "report.html")))
    sys.exit(report.gate.exit_code)
