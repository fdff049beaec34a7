"""Commands that read results, or the contract itself."""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from wireproof.cli import options
from wireproof.errors import InputError, unknown


@click.command()
@click.argument("folder", type=options.FOLDER)
@click.option("--certificate", is_flag=True, help="Also exit 1 unless it is a full, conformant live run.")
def verify(folder: Path, certificate: bool) -> None:
    """Check an output folder's hashes, and judge its evidence again, offline."""
    from wireproof.engine.verify import verify
    from wireproof.report.text import line

    result = verify(folder)
    for mismatch in result.mismatches:
        click.echo(line(f"MISMATCH  {mismatch}"))
    if result.mismatches or not (report := result.report):
        sys.exit(1)
    run, is_full = report.run, report.scope == "full run"
    click.echo(line(f"Verified: {report.verdict}, {run.profile}, {report.scope}"))
    click.echo(line(f"{report.title}, {run.date}, wireproof {run.suite}; {report.tally}"))
    if run.vendor_spec:
        click.echo(line(f"Judged against {run.vendor_spec}, not the profile's own document."))
    if not is_full:
        click.echo(line(f"This is not a full certificate: {'; '.join(run.narrowed) or report.scope}."))
    sys.exit(certificate and not (is_full and report.verdict == "conformant"))


@click.command()
@click.argument("old", type=options.FOLDER)
@click.argument("new", type=options.FOLDER)
def diff(old: Path, new: Path) -> None:
    """List regressions, fixes and lost coverage between two runs. Exits 1 on a regression."""
    from wireproof.report import compare
    from wireproof.report.result import read_report
    from wireproof.report.text import line

    after = read_report(new)
    changes = compare.diff(read_report(old), after)
    sections = {title.replace("_", " ").capitalize(): names for title, names in vars(changes).items() if names}
    for title, names in sections.items():
        click.echo("\n  ".join([f"{title}:", *map(line, names)]))
    if not sections:
        click.echo("No change.")
    sys.exit(bool(changes.regressions or (changes.new_warnings and after.gate.fail_on_warnings)))


@click.command()
@click.argument("folders", nargs=-1, required=True, type=options.FOLDER)
def matrix(folders: tuple[Path, ...]) -> None:
    """Show several runs as one Markdown table of rules by target and model."""
    from wireproof.report import compare
    from wireproof.report.result import read_report

    click.echo(compare.matrix([read_report(folder) for folder in folders]))


@click.command()
@click.argument("folder", type=options.FOLDER)
@click.option("--reason", required=True, help="Why these failures are accepted for now.")
@click.option("--expires", type=click.DateTime(["%Y-%m-%d"]), help="The last day.  [default: in 30 days]")
@click.option(
    "--file", type=options.FOLDER, default="wireproof-waivers.toml", show_default=True, help="Where to add them."
)
def waive(folder: Path, reason: str, expires: datetime | None, file: Path) -> None:
    """Write waivers for the rules that fail a run's gate."""
    from wireproof.engine.gate import write_waivers
    from wireproof.report.result import read_report

    if not reason.strip():
        raise InputError("a waiver needs a reason")
    last_day = (expires or datetime.now(UTC) + timedelta(days=30)).date()
    added = write_waivers(read_report(folder), file, reason, last_day)
    click.echo(f"Added {len(added)} waivers to {file}, valid until {last_day}.")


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
    chunk = "the document's" if contract.chat.chunk else "the profile's"
    click.echo(f"Usable: {len(contract.operations)} operations, with {chunk} chunk schema.")


COMMANDS = [verify, diff, matrix, waive, rules, explain, faults, check_spec]
