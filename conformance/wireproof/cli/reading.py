"""Commands that read a run's results."""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from wireproof.cli import options
from wireproof.errors import InputError

WAIVER_DAYS = 30
page_option = click.option(
    "--html", "page", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Also write it as a page."
)


@click.command()
@click.argument("folder", type=options.FOLDER)
@click.option("--certificate", is_flag=True, help="Also exit 1 unless it is a full, conformant live run.")
@click.option(
    "--profile", default="", metavar="NAME|DIR", help="Your own copy of the profile that must have judged it."
)
def verify(folder: Path, certificate: bool, profile: str) -> None:
    """Check an output folder's hashes, and judge its evidence again, offline."""
    from wireproof.engine.verify import verify
    from wireproof.report.text import line

    result = verify(folder, profile)
    for mismatch in result.mismatches:
        click.echo(line(f"MISMATCH  {mismatch}"))
    if result.mismatches or not (report := result.report):
        sys.exit(1)
    run = report.run
    lines = [
        f"Verified: {report.verdict}, {run.profile}, {report.scope}",
        f"{report.title}, {run.date}, wireproof {run.suite}; {report.tally}",
        f"Protocols: {', '.join(f'{each.protocol} ({each.verdict})' for each in report.protocols)}",
    ]
    if run.vendor_spec:
        lines.append(f"Judged against {run.vendor_spec}, not the profile's own document.")
    lines += [f"Plugin: {name}, SHA-256 {digest}" for name, digest in run.plugins.items()]
    lines += [f"Custom profile: {text}." for text in run.weakened]
    lines += [f"Not checked: {text}." for text in result.unchecked]
    if result.objections:
        lines.append(f"This is not a full certificate: {'; '.join(result.objections)}.")
    click.echo("\n".join(map(line, lines)))
    sys.exit(certificate and bool(result.objections))


@click.command()
@click.argument("old", type=options.FOLDER)
@click.argument("new", type=options.FOLDER)
@page_option
def diff(old: Path, new: Path, page: Path | None) -> None:
    """List new and gone findings and lost coverage between two runs. Exits 1 on a regression."""
    from wireproof.report import compare
    from wireproof.report.stored import read_report

    changes = compare.diff(read_report(old), read_report(new))
    click.echo(compare.as_text(changes))
    if page:
        from wireproof.report import html

        html.write(page, html.render_diff(changes))
    sys.exit(changes.is_worse)


@click.command()
@click.argument("folders", nargs=-1, required=True, type=options.FOLDER)
@page_option
def matrix(folders: tuple[Path, ...], page: Path | None) -> None:
    """Show several runs as one Markdown table of rules by target and model."""
    from wireproof.report.matrix import as_markdown, matrix
    from wireproof.report.stored import read_report

    table = matrix([read_report(folder) for folder in folders])
    click.echo(as_markdown(table))
    if page:
        from wireproof.report import html

        html.write(page, html.render_matrix(table))


@click.command()
@click.argument("folder", type=options.FOLDER)
@click.option("--reason", required=True, help="Why these failures are accepted for now.")
@click.option("--expires", type=click.DateTime(["%Y-%m-%d"]), help=f"The last day.  [default: in {WAIVER_DAYS} days]")
@click.option(
    "--file", type=options.FOLDER, default="wireproof-waivers.toml", show_default=True, help="Where to add them."
)
def waive(folder: Path, reason: str, expires: datetime | None, file: Path) -> None:
    """Write waivers for the findings that fail a run's gate."""
    from wireproof.engine.gate import write_waivers
    from wireproof.report.stored import read_report

    if not reason.strip():
        raise InputError("a waiver needs a reason")
    last_day = (expires or datetime.now(UTC) + timedelta(days=WAIVER_DAYS)).date()
    added = write_waivers(read_report(folder), file, reason, last_day)
    noun = "waiver" if len(added) == 1 else "waivers"
    click.echo(f"Added {len(added)} {noun} to {file}, valid until {last_day}.")


COMMANDS = [verify, diff, matrix, waive]
