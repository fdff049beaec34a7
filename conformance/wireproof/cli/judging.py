"""Commands that end in a verdict."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import click

from wireproof.cli import options
from wireproof.cli.display import Progress, finish, say
from wireproof.errors import InputError

if TYPE_CHECKING:
    from wireproof.config import Settings
    from wireproof.engine.embedded import Rehearsal
    from wireproof.engine.play import Live

FUZZ_REQUESTS = 200  # unless a budget is given
FUZZ_SEEDS = 10**6
DEMO_SECONDS_PER_TOKEN = 0.003


def _announce(live: "Live") -> None:
    from wireproof.redaction.credentials import searchable

    target = live.session.target
    live.session.announce = say
    if target.key and not searchable(target.key):
        say("The key is short or a common word, so an echo of it may be inconclusive")
    for gateway in live.gateways:
        protocol = f" on {gateway.protocol.name}" if live.session.settings.protocols else ""
        features = f" ({', '.join(sorted(gateway.facts.features))})" if gateway.facts.features else ""
        say(f"Testing {gateway.model}{protocol} at {target.name}{features}")


def _go_live(
    settings: "Settings", work: Callable[["Live"], Awaitable[None]] | None = None, narrowed: str = ""
) -> NoReturn:
    from wireproof.contract.lint import spec_warnings
    from wireproof.engine import live
    from wireproof.engine.output import Output

    output = Output("run", settings, Progress().watch)
    for warning in spec_warnings(output.contracts):
        say(warning)
    if narrowed:
        output.run.narrowed.append(narrowed)
    finish(live.to_the_end(output, live.run(output, work=work, ready=_announce)), output.folder)


@click.command()
@options.sending
@options.judged
@click.option(
    "--level",
    type=click.Choice(["quick", "full"]),
    help="quick is a smoke test of at most 15 completions a model and protocol.",
)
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
    if quick:
        given["level"] = "quick"
    settings = options.settings_from(given)
    if not dry_run:
        _go_live(settings)
    from wireproof.engine.embedded import rehearse

    _print_plan(rehearse(settings))


def _print_plan(rehearsal: "Rehearsal") -> None:
    def print_row(name: str, requests: object, tokens: object) -> None:
        click.echo(f"{name:<44}{requests:>10}{tokens:>19}")

    has_several_protocols = len({protocol for protocol, _ in rehearsal.requests}) > 1
    print_row("case", "requests", "worst-case tokens")
    for protocol, case in sorted(rehearsal.requests):
        name = f"{protocol}: {case}" if has_several_protocols else case
        print_row(name, rehearsal.requests[protocol, case], rehearsal.tokens[protocol, case])
    print_row("total for each model", rehearsal.requests.total(), rehearsal.tokens.total())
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

    settings = options.settings_from(given, defaults={"seed": secrets.randbelow(FUZZ_SEEDS)})
    if not (settings.max_requests or settings.max_seconds or settings.max_output_tokens):
        settings = replace(settings, max_requests=FUZZ_REQUESTS)
    say(f"Seed {settings.seed}")
    _go_live(settings, explore.fuzz, "drawn requests only")


@click.command()
@click.argument("file", type=click.Path(exists=True))
@options.sending
@options.judged
def resend(file: str, **given: Any) -> None:
    """Send saved requests again, such as a run's failures.jsonl. --protocol keeps only those of one protocol."""
    from msgspec.structs import replace

    from wireproof.config import ALL
    from wireproof.engine import explore

    saved = explore.saved_requests(file)
    settings = options.settings_from(given)
    if given["protocols"] and ALL not in given["protocols"]:
        saved = [each for each in saved if each.protocol in given["protocols"]]
    if not saved:
        raise InputError(f"{file}: it holds no request for {' or '.join(given['protocols'])}")
    saved_models = tuple(dict.fromkeys(each.intent.model for each in saved if each.intent.model))
    protocols = tuple(dict.fromkeys(each.protocol for each in saved))
    settings = replace(settings, models=given["models"] or saved_models or settings.models, protocols=protocols)
    _go_live(settings, partial(explore.resend, saved=saved), "saved requests only")


@click.command()
@options.profile()
@options.out
@options.alluredir
@click.option(
    "--fault", "faults", multiple=True, metavar="NAME", help="Give the gateway a fault; see `wireproof faults`."
)
@options.protocol
@options.client
@click.option("--relay", is_flag=True, help="Play both ends, with the gateway relaying to the scripted upstream.")
def demo(faults: tuple[str, ...], relay: bool, **given: Any) -> None:
    """Run the whole suite against the embedded gateway, with no key or network."""
    from wireproof.config import DEMO_PROFILE, Settings, check_names
    from wireproof.engine import embedded, live
    from wireproof.engine.output import Output
    from wireproof.reference.faults import named

    chosen = named(faults)
    given["protocols"] = given["protocols"] or tuple(dict.fromkeys(fault.protocol for fault in chosen))
    given["profile"] = given["profile"] or (chosen[0].profile if chosen else DEMO_PROFILE)
    settings = Settings(**{name: value for name, value in given.items() if value})
    check_names(settings)
    relay = relay or any(fault.needs == "upstream" for fault in chosen)
    output = Output("run", settings, Progress().watch)
    role = " as a relay" if relay else ""
    with_faults = f" with {', '.join(faults)}" if faults else ""
    say(f"Testing the embedded gateway{role}{with_faults}")
    work = embedded.demo(output, faults, relay=relay, per_token=DEMO_SECONDS_PER_TOKEN)
    finish(live.to_the_end(output, work), output.folder)


COMMANDS = [demo, run, fuzz, resend]
