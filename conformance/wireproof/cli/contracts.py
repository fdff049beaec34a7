"""Commands that describe the contracts."""

from pathlib import Path

import click

from wireproof.cli import options
from wireproof.errors import unknown


@click.command()
@options.profile()
@click.option("--markdown", is_flag=True, help="Print the full reference, as in docs/rules.md.")
def rules(profile: str | None, markdown: bool) -> None:
    """List the rules of one profile, or of all three."""
    from wireproof.report import ledger

    click.echo((ledger.reference if markdown else ledger.listing)(ledger.load(profile)))


@click.command()
@click.argument("rule")
@options.profile()
def explain(rule: str, profile: str | None) -> None:
    """Say what a rule means, why clients care, and how to fix it."""
    from wireproof.report import ledger

    rows = ledger.load(profile)
    if rule not in rows:
        raise unknown("rule", rule, rows)
    click.echo(ledger.explanation(rule, rows[rule]))


@click.command()
def faults() -> None:
    """List the reference gateway's faults and legal oddities."""
    from wireproof.reference.faults import FAULTS

    for fault in FAULTS.values():
        click.echo(f"{fault.name:<42}{fault.profile:<9}{fault.trips or 'legal'}")


@click.command("check-spec")
@click.argument("file", type=options.FOLDER, required=False)
@options.profile("openai")
def check_spec(file: Path | None, profile: str) -> None:
    """Compile an OpenAPI document, or a profile's own, and print what openapi-core warns of."""
    from wireproof.contract import load_contract
    from wireproof.contract.lint import warnings
    from wireproof.report.text import line

    contract = load_contract(profile, file)
    contract.compile(everything=True)
    for warning in warnings(contract.definition.vendor_document or contract.definition.document):
        click.echo(line(f"warning: {warning}"))
    chunk = "the document's" if contract.generation.event(contract.protocol.event_key) else "the profile's"
    click.echo(f"Usable: {len(contract.operations)} operations, with {chunk} chunk schema.")


COMMANDS = [rules, explain, faults, check_spec]
