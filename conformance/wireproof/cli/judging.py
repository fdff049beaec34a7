"""Commands that end in a verdict."""

from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import click

from wireproof.cli import options
from wireproof.cli.display import Progress, finish, say

if TYPE_CHECKING:
    from wireproof.config import Settings
    from wireproof.engine.live import Live


def _announce(live: "Live") -> None:
    from wireproof.redaction.credentials import searchable

    live.session.announce = say
    if (key := live.session.target.key) and not searchable(key):
        say("The key is too short or too common to tell from other text, so an echo of it may go unnoticed")
    for model, features in [(gateway.model, sorted(gateway.facts.features)) for gateway in live.gateways]:
        say(f"Testing {model} at {live.session.target.name}" + (f" ({', '.join(features)})" if features else ""))


def _go_live(settings: "Settings", work: Any = None, narrowed: str = "") -> NoReturn:
    from wireproof.engine import live
    from wireproof.engine.output import Output

    output = Output("run", settings, Progress().watch)
    output.run.narrowed += [narrowed] if narrowed else []
    finish(live.to_the_end(output, live.run(output, work=work, ready=_announce)), output.folder)


@click.command()
@options.sending
@options.judged
@click.option("--level", type=click.Choice(["quick", "full"]), help="quick is a smoke test of at most 15 completions.")
@click.option("--quick", is_flag=True, help="The same as --level quick.")
@click.option("--case", "cases", multiple=True, metavar="ID", help="Run only these cases; * matches anything.")
@click.option("--probe", "probes", multiple=True, metavar="NAME", help="Costly probes: long-input, rate-limit.")
@click.option("--embedding-model", metavar="ID", help="[default: the first one listed]")
@click.option("--byok-model", metavar="ID", help="An @provider/model to call on your own provider key.")
@click.option("--file-id", metavar="ID", help="An uploaded file to refer to.")
@click.option("--upstream-port", type=int, metavar="PORT", help="Also serve a scripted upstream here.")
@click.option("--upstream-host", metavar="ADDRESS", help="Where it listens.  [default: 127.0.0.1]")
@click.option("--dry-run", is_flag=True, help="Print the plan and its worst-case tokens, and send nothing.")
def run(dry_run: bool, quick: bool, **given: Any) -> None:
    """Verify a live gateway. The key comes from WIREPROOF_API_KEY."""
    settings = options.settings_from(given | ({"level": "quick"} if quick else {}))
    if not dry_run:
        _go_live(settings)
    from wireproof.engine.embedded import rehearse

    requests, tokens = rehearse(settings)
    click.echo(f"{'case':<32}{'requests':>10}{'worst-case tokens':>19}")
    for case in sorted(requests):
        click.echo(f"{case:<32}{requests[case]:>10}{tokens[case]:>19}")
    click.echo(f"{'total for each model':<32}{requests.total():>10}{tokens.total():>19}")
    click.echo("The worst case is that every request, even an invalid one, is answered up to its cap.")
    click.echo("Retries, --probe and --upstream-port add to it. Nothing was sent to the gateway.")


@click.command()
@options.sending
@options.judged
def fuzz(**given: Any) -> None:
    """Explore with more drawn requests, within a budget (200 requests unless you give one)."""
    import secrets

    from msgspec.structs import replace

    from wireproof.engine import explore

    settings = options.settings_from(
        given | {"seed": secrets.randbelow(10**6) if given["seed"] is None else given["seed"]}
    )
    if not (settings.max_requests or settings.max_seconds or settings.max_output_tokens):
        settings = replace(settings, max_requests=200)
    say(f"Seed {settings.seed}")
    _go_live(settings, explore.fuzz, "drawn requests only")


@click.command()
@click.argument("file", type=click.Path(exists=True))
@options.sending
@options.judged
def resend(file: str, **given: Any) -> None:
    """Send saved requests again, such as a run's failures.jsonl."""
    from wireproof.engine import explore

    saved = explore.saved_requests(file)
    models = given["models"] or tuple(exchange.intent.model for exchange in saved[:1] if exchange.intent)
    _go_live(
        options.settings_from(given | {"models": models}), partial(explore.resend, saved=saved), "saved requests only"
    )


@click.command()
@options.profile("square1")
@options.out
@options.alluredir
@click.option(
    "--fault", "faults", multiple=True, metavar="NAME", help="Give the gateway a fault; see `wireproof faults`."
)
@click.option("--protocol", "protocols", multiple=True, metavar="NAME", help="chat, responses, messages or all.")
@click.option("--relay", is_flag=True, help="Play both ends, with the gateway relaying to the scripted upstream.")
def demo(faults: tuple[str, ...], relay: bool, **given: Any) -> None:
    """Run the whole suite against the embedded gateway, with no key or network."""
    from wireproof.config import Settings
    from wireproof.engine import embedded, live
    from wireproof.engine.output import Output
    from wireproof.reference.faults import named

    settings = Settings(**{name: value for name, value in given.items() if value})
    relay = relay or any(fault.needs == "upstream" for fault in named(faults))
    output = Output("run", settings, Progress().watch)
    say(f"Testing the embedded gateway{' as a relay' if relay else ''}{' with ' + ', '.join(faults) if faults else ''}")
    finish(live.to_the_end(output, embedded.demo(output, faults, relay=relay, per_token=0.003)), output.folder)


COMMANDS = [demo, run, fuzz, resend]
