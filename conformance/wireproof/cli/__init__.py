"""The command. Each subcommand imports its engine when it runs, so that --help is instant."""

import os
import sys
from typing import Any

import click

from wireproof import __version__
from wireproof.cli import contracts, judging, reading, recordings, servers
from wireproof.errors import InputError, interrupt_on_signals


class _Main(click.Group):
    """Turns every expected failure into one line and exit code 2."""

    def invoke(self, ctx: click.Context) -> Any:
        from wireproof.report.text import line

        ctx.color = False if os.environ.get("NO_COLOR") else None
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        interrupt_on_signals()
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(3)
        except (InputError, OSError) as error:
            message = (
                f"{error.filename or 'cannot write the output'}: {error.strerror}"
                if isinstance(error, OSError)
                else str(error)
            )
            click.echo(f"Error: {line(message)}", err=True)
            ctx.exit(2)


@click.group(
    cls=_Main,
    commands=[*judging.COMMANDS, *recordings.COMMANDS, *servers.COMMANDS, *reading.COMMANDS, *contracts.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="wireproof")
def main() -> None:
    """Tell whether an OpenAI-compatible chat gateway keeps its contract, and prove it.

    Exit codes: 0 conformant, 1 a must rule is broken, 2 wrong usage or unreadable input, 3 incomplete.
    """
