"""Commands that describe the contracts."""

from pathlib import Path

import click

from wireproof.cli import options
from wireproof.errors import unknown


def _protocols(names: tuple[str, ...]) -> tuple[str, ...]:
    """The protocols to show. None stands for all."""
    from wireproof.protocols import PROTOCOLS

    for name in names:
        if name not in (*PROTOCOLS, "all"):
            raise unknown("protocol", name, PROTOCOLS)
    return () if "all" in names else names


_protocol_option = click.option(
    "--protocol", "protocols", multiple=True, metavar="NAME", help="Show only this protocol. May be repeated."
)


@click.command()
@options.profile()
@_protocol_option
@click.option("--markdown", is_flag=True, help="Print the full reference, as in docs/rules.md.")
def rules(profile: str | None, protocols: tuple[str, ...], markdown: bool) -> None:
    """List the rules of one profile, or of all the built-in ones."""
    from wireproof.report import ledger

    ledgers = ledger.load(profile, _protocols(protocols))
    click.echo(ledger.reference(ledgers) if markdown else ledger.listing(ledgers))


@click.command()
@click.argument("rule")
@options.profile()
@_protocol_option
def explain(rule: str, profile: str | None, protocols: tuple[str, ...]) -> None:
    """Say what a rule means, whom a breach harms, and how to fix it."""
    from wireproof.report import ledger

    ledgers = ledger.load(profile, _protocols(protocols))
    if rule not in ledgers.rows:
        raise unknown("rule", rule, ledgers.rows)
    click.echo(ledger.explanation(rule, ledgers))


@click.command()
def clients() -> None:
    """List the clients that reports speak of, with the versions that were measured."""
    from wireproof.clients.catalog import catalog
    from wireproof.clients.measurements import heading_for

    for client in catalog().clients:
        version = heading_for(client.protocols[0]).versions.get(client.id, "from its documentation")
        click.echo(f"{client.id:<17} {version:<23} {', '.join(client.protocols):<26} {client.title}")


@click.command()
def faults() -> None:
    """List the reference gateway's faults and legal oddities."""
    from wireproof.reference.faults import FAULTS

    for fault in FAULTS.values():
        click.echo(f"{fault.name:<49} {fault.protocol:<10} {fault.profile:<10} {fault.trips or 'legal'}")


@click.command("check-spec")
@click.argument("file", type=options.FOLDER, required=False)
@options.profile()
def check_spec(file: Path | None, profile: str | None) -> None:
    """Compile an OpenAPI document, or else a profile, and print what openapi-core warns of."""
    from wireproof.config import Settings
    from wireproof.contract import load_contracts
    from wireproof.contract.lint import warnings
    from wireproof.protocols import DEFAULT
    from wireproof.report.text import line
    from wireproof.rules import Rulebook
    from wireproof.scenarios import plan

    contracts = load_contracts(profile or DEFAULT.conventions, file)
    checked = [each for each in contracts.by_protocol.values() if each.definition.vendor_document or not file]
    documents = [each.definition.vendor_document or each.definition.document for each in checked]
    for contract in checked:
        contract.compile(everything=True)
        Rulebook(contract)
    plan(checked, Settings())
    for document in documents[:1] if file else documents:
        for warning in warnings(document):
            click.echo(line(f"warning: {warning}"))
    for contract in checked:
        whose = "the document's" if contract.has_documented_events else "the profile's"
        count = len(contract.operations)
        click.echo(f"Usable for {contract.protocol.name}: {count} operations, with {whose} schema for stream frames.")


COMMANDS = [rules, explain, clients, faults, check_spec]
