"""Commands that judge an application's own traffic."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from wireproof.cli import options
from wireproof.cli.display import Progress, finish, say

if TYPE_CHECKING:
    from wireproof.engine.output import Output
    from wireproof.rules import Outcomes
    from wireproof.wire.exchange import Exchange

LABELS = {"must": "FAIL", "should": "WARN"}


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True))
@options.judged
@click.option(
    "--jobs", type=click.IntRange(1, 61), default=1, show_default=True, help="Processes to spread the work over."
)
def replay(paths: tuple[str, ...], jobs: int, **given: Any) -> None:
    """Judge recordings offline: files, folders, or - for standard input."""
    from wireproof.engine import replay
    from wireproof.engine.output import Output

    output, progress = Output("replay", options.settings_from(given)), Progress()
    _warn_of_spec(output)
    finish(replay.replay(paths, output, jobs, lambda count: progress.show(f"{count} exchanges")), output.folder)


@click.command()
@options.connected
@options.listening
@options.judged
def proxy(host: str, port: int, **given: Any) -> None:
    """Record and judge an application's traffic on its way to a gateway. Ctrl-C writes the report."""
    import asyncio

    from wireproof.engine.output import Output
    from wireproof.engine.proxy import run_proxy

    output = Output("proxy", options.settings_from(given), lambda *judged: _announce(output, *judged))
    _warn_of_spec(output)
    with suppress(KeyboardInterrupt):
        asyncio.run(run_proxy(output, host, port, lambda url: say(f"Relaying {url}/v1 to {output.run.target}")))
    finish(output.close(), output.folder)


def _warn_of_spec(output: "Output") -> None:
    from wireproof.contract.lint import spec_warnings

    for warning in spec_warnings(output.contracts):
        say(warning)


def _announce(output: "Output", exchange: "Exchange", outcomes: "Outcomes") -> None:
    """Print what is wrong with one relayed exchange."""
    from wireproof import protocols
    from wireproof.report.result import qualified

    if not exchange.response:
        say(f"{exchange.source} got no answer: {exchange.detail}")
    elif exchange.ending == "cut":
        say(f"{exchange.source} was cut short: {exchange.detail}")
    protocol = protocols.identify(exchange)
    contract = output.contracts[protocol.name] if protocol else output.contracts.own
    for name, (found, *_) in outcomes.failed.items():
        if name in output.run.rules_left_out:
            continue
        label = "CLIENT"
        if row := contract.rules.get(name):
            label = f"{LABELS[row.level]} {qualified(contract.protocol.name, name)}"
        say(f"{label} at {found.at} in {exchange.source}: expected {found.expected}, got {found.actual}")


COMMANDS = [replay, proxy]
