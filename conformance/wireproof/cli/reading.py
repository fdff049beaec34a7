"""Commands that read a run's results."""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from wireproof.cli import options
from wireproof.errors import InputError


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


COMMANDS = [verify, diff, matrix, waive]
