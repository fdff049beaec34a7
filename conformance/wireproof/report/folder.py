"""The output folder: evidence, the contract that judged it, the reports, and their hashes."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from wireproof.recordings.evidence import FILE as EVIDENCE
from wireproof.report import badge, html, junit, markdown
from wireproof.report.result import Report

CONTRACT, SUMS, FAILURES = "contract.json", "SHA256SUMS", "failures.jsonl"
_REPORTS = ("report.json", "report.html", "report.md", "junit.xml", "badge.svg")
_OURS = (EVIDENCE, CONTRACT, SUMS, FAILURES, f"{SUMS}.sig", *_REPORTS)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def prepare(folder: Path, contract: bytes, inputs: Iterable[str] = ()) -> None:
    """Make the folder ready. An earlier run moves to earlier/, but a file about to be read stays too."""
    folder.mkdir(parents=True, exist_ok=True)
    reading = {Path(name).resolve() for name in inputs}
    if old := [folder / name for name in _OURS if (folder / name).exists()]:
        (folder / "earlier").mkdir(exist_ok=True)
        stamp = datetime.fromtimestamp(old[0].stat().st_mtime, UTC).strftime("%Y%m%dT%H%M%SZ-")
        archive = Path(tempfile.mkdtemp(prefix=stamp, dir=folder / "earlier"))
        archive.chmod(folder.stat().st_mode)
        for path in old:
            (shutil.copy2 if path.resolve() in reading else shutil.move)(path, archive / path.name)
    (folder / CONTRACT).write_bytes(contract)


def rendered(report: Report) -> dict[str, bytes]:
    texts = {"report.html": html, "report.md": markdown, "junit.xml": junit, "badge.svg": badge}
    files = {name: writer.render(report).encode() for name, writer in texts.items()}
    return {"report.json": msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n"} | files


def write(report: Report, folder: Path) -> None:
    for name, data in rendered(report).items():
        (folder / name).write_bytes(data)
    (folder / SUMS).write_bytes("".join(f"{sha256(folder / name)}  {name}\n" for name in summed(report)).encode())


def summed(report: Report) -> list[str]:
    """The files that SHA256SUMS covers."""
    return [*_REPORTS, CONTRACT, *([EVIDENCE] if report.run.mode != "replay" else [])]
