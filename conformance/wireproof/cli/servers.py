"""Commands that listen until they are interrupted."""

from contextlib import suppress
from typing import Any

import click

from wireproof.cli import options
from wireproof.errors import InputError


@click.command()
@options.profile()
@options.listening
@click.option(
    "--fault", "faults", multiple=True, metavar="NAME", help="A fault or a legal oddity; see `wireproof faults`."
)
@click.option(
    "--from", "recordings", multiple=True, type=click.Path(exists=True), help="Play these recordings back instead."
)
@click.option("--loose", is_flag=True, help="With --from, answer an unrecorded request with another recording.")
@click.option(
    "--protocol", "protocols", multiple=True, metavar="NAME", help="Serve only these protocols.  [default: all]"
)
@click.option(
    "--upstream", default="", metavar="URL", help="Relay to this scripted upstream; see `wireproof upstream`."
)
@click.option("--keyless", is_flag=True, help="Ask for no key.")
@click.option("--rpm", type=click.IntRange(1), default=100_000, help="Requests allowed in a minute.")
@click.option("--first-token", type=click.FloatRange(0), default=0, metavar="SECONDS", help="Delay before an answer.")
@click.option("--per-token", type=click.FloatRange(0), default=0.003, metavar="SECONDS", help="Delay for each token.")
def serve(
    profile: str | None,
    faults: tuple[str, ...],
    recordings: tuple[str, ...],
    loose: bool,
    keyless: bool,
    host: str,
    port: int,
    **tuning: Any,
) -> None:
    """Serve the reference gateway, to test a client against. It takes its own key, and WIREPROOF_API_KEY."""
    import asyncio
    import os

    from wireproof import serving
    from wireproof.config import DEMO_PROFILE
    from wireproof.contract import load_contracts
    from wireproof.engine import embedded
    from wireproof.engine.playback import Playback
    from wireproof.reference import admission

    if recordings and (faults or tuning["upstream"]):
        raise InputError("--from plays recordings as they are, so it takes no --fault or --upstream")
    if loose and not recordings:
        raise InputError("--loose needs --from")
    profile = profile or DEMO_PROFILE
    own = os.environ.get("WIREPROOF_API_KEY", "").strip()
    keys = () if keyless else (admission.KEY, admission.LEGACY_KEY, *filter(None, [own]))

    async def answer() -> None:
        listener = serving.listen(host, port)
        if recordings:
            server, details = serving.serve(Playback(recordings, loose=loose), listener), "Playing recordings back"
        else:
            server = embedded.reference(load_contracts(profile), faults, listener=listener, keys=keys, **tuning)
            details = f"Serving {profile}, model {admission.CHAT_MODEL}, key {admission.KEY if keys else 'not needed'},"
        async with server as url:
            click.echo(f"{details} at {url}/v1")
            await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        asyncio.run(answer())


@click.command()
@options.listening
def upstream(host: str, port: int) -> None:
    """Serve the scripted upstream by itself, to run a relay finding's curl line again. It prints what it receives."""
    import asyncio

    from wireproof import serving
    from wireproof.reference.upstream import Upstream
    from wireproof.report.text import line
    from wireproof.wire.exchange import Request

    provider = Upstream()

    async def show_and_answer(request: Request) -> serving.Outgoing:
        body = (request.body or b"").decode(errors="replace")
        click.echo(line(f"{request.method} {request.url.partition('?')[0]} {body}"))
        return await provider(request)

    async def answer() -> None:
        async with serving.serve(show_and_answer, serving.listen(host, port)) as url:
            click.echo(f"Serving the scripted upstream at {url}/v1")
            await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        asyncio.run(answer())


COMMANDS = [serve, upstream]
