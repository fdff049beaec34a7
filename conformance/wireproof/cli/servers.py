"""Commands that listen until they are interrupted."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from wireproof.cli import options
from wireproof.cli.display import finish, say
from wireproof.errors import InputError

if TYPE_CHECKING:
    from wireproof.exchange import Exchange
    from wireproof.rules import Outcomes


@click.command()
@options.connected
@options.listening
@options.judged
def proxy(host: str, port: int, **given: Any) -> None:
    """Record and judge an application's traffic on its way to a gateway. Ctrl-C writes the report."""
    import asyncio

    from wireproof.engine.output import Output
    from wireproof.engine.proxy import run_proxy

    def watch(exchange: "Exchange", outcomes: "Outcomes") -> None:
        if not exchange.response:
            say(f"{exchange.source} got no answer: {exchange.detail}")
        elif exchange.ending == "cut":
            say(f"{exchange.source} was cut short: {exchange.detail}")
        for name, (found, *_) in outcomes.failed.items():
            row = output.contract.rules.get(name)
            if name not in output.run.rules_left_out:
                label = f"{'FAIL' if row.level == 'must' else 'WARN'} {name}" if row else "CLIENT"
                say(f"{label} at {found.at} in {exchange.source}: expected {found.expected}, got {found.actual}")

    output = Output("proxy", options.settings_from(given), watch)
    with suppress(KeyboardInterrupt):
        asyncio.run(run_proxy(output, host, port, lambda url: say(f"Relaying {url}/v1 to {output.run.target}")))
    finish(output.close(), output.folder)


@click.command()
@options.profile("square1")
@options.listening
@click.option(
    "--fault", "faults", multiple=True, metavar="NAME", help="A fault or a legal oddity; see `wireproof faults`."
)
@click.option(
    "--from", "recordings", multiple=True, type=click.Path(exists=True), help="Play these recordings back instead."
)
@click.option("--upstream", default="", metavar="URL", help="Relay completions to this OpenAI-style upstream.")
@click.option("--keyless", is_flag=True, help="Ask for no key.")
@click.option("--rpm", type=click.IntRange(1), default=100_000, help="Requests allowed in a minute.")
@click.option("--first-token", type=click.FloatRange(0), default=0, metavar="SECONDS", help="Delay before an answer.")
@click.option("--per-token", type=click.FloatRange(0), default=0.003, metavar="SECONDS", help="Delay for each token.")
def serve(
    profile: str,
    faults: tuple[str, ...],
    recordings: tuple[str, ...],
    keyless: bool,
    host: str,
    port: int,
    **tuning: Any,
) -> None:
    """Serve the reference gateway, to test a client against. It takes its own key, and WIREPROOF_API_KEY."""
    import asyncio
    import os

    from wireproof import serving
    from wireproof.contract import load_contract
    from wireproof.engine import embedded
    from wireproof.engine.playback import Playback
    from wireproof.reference import admission

    if recordings and (faults or tuning["upstream"]):
        raise InputError("--from plays recordings as they are, so it takes no --fault or --upstream")
    own = os.environ.get("WIREPROOF_API_KEY", "").strip()
    keys = () if keyless else (admission.KEY, admission.LEGACY_KEY, *filter(None, [own]))

    async def answer() -> None:
        listener = serving.listen(host, port)
        if recordings:
            server, details = serving.serve(Playback(recordings), listener), "Playing recordings back"
        else:
            server = embedded.reference(load_contract(profile), faults, listener=listener, keys=keys, **tuning)
            details = f"Serving {profile}, model {admission.CHAT_MODEL}, key {admission.KEY if keys else 'not needed'},"
        async with server as url:
            click.echo(f"{details} at {url}/v1")
            await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        asyncio.run(answer())


COMMANDS = [proxy, serve]
