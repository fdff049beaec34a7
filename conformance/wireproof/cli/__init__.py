"""The command. Each subcommand imports its engine when it runs, so that --help is instant."""

import atexit
import gc
import os
import sys
from typing import Any, NoReturn

import click

from wireproof import __version__
from wireproof.cli import contracts, judging, reading, recordings, servers
from wireproof.cli.display import say
from wireproof.cli.streams import tolerant
from wireproof.errors import IncompleteError, InputError, describe_bug, interrupt_on_signals

WRONG_USAGE = 2
INCOMPLETE = 3
OBJECTS_BETWEEN_COLLECTIONS = 50_000  # imports make many objects, and next to no garbage


class _Main(click.Group):
    """Turns every failure into one line and an exit code other than 1, which is kept for a failed gate."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # the process is ending, so a last search for garbage would only delay that
        sys.stdout = tolerant(sys.stdout)
        sys.stderr = tolerant(sys.stderr)
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        ctx.color = False if os.environ.get("NO_COLOR") else None
        interrupt_on_signals()
        try:
            return super().invoke(ctx)
        except (click.UsageError, click.exceptions.Exit):
            raise
        except (KeyboardInterrupt, click.Abort):
            _fail("interrupted", INCOMPLETE)
        except (InputError, click.ClickException) as error:
            _fail(f"Error: {error}", WRONG_USAGE)
        except OSError as error:
            _fail(f"Error: {error.filename or 'cannot write the output'}: {error.strerror}", WRONG_USAGE)
        except IncompleteError as error:
            _fail(f"Error: {error}", INCOMPLETE)
        except Exception as error:
            _fail(f"Error: {describe_bug(f'`{ctx.invoked_subcommand}`', error)}", INCOMPLETE)


def _fail(message: str, exit_code: int) -> NoReturn:
    say(message)
    sys.exit(exit_code)


@click.group(
    cls=_Main,
    commands=[*judging.COMMANDS, *recordings.COMMANDS, *servers.COMMANDS, *reading.COMMANDS, *contracts.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="wireproof")
def main() -> None:
    """Tell whether an LLM gateway keeps its contract, and prove it.

    Exit codes: 0 conformant, 1 a must rule is broken, 2 wrong usage or unreadable input, 3 incomplete.
    """
