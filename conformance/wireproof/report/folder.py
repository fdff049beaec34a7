"""The output folder: evidence, the contract that judged it, the reports, and their hashes."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from wireproof.errors import InputError
from wireproof.recordings.evidence import FILE as EVIDENCE
from wireproof.report import badge, html, junit, markdown
from wireproof.report.result import Report

CONTRACT, SUMS, FAILURES = "contract.json", "SHA256SUMS", "failures.jsonl"
_LOCK = ".lock"
_REPORTS = ("report.json", "report.html", "report.md", "junit.xml", "badge.svg")
_OURS = (EVIDENCE, CONTRACT, SUMS, FAILURES, f"{SUMS}.sig", *_REPORTS)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def claimed(wanted: Path, *, or_beside: bool) -> Iterator[Path]:
    """Keep other runs out of a folder. If one is in it, take the next free one beside it, or refuse."""
    for number in range(1, 100 if or_beside else 2):
        folder = wanted.with_name(f"{wanted.name}-{number}") if number > 1 else wanted
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / _LOCK, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            continue
        try:
            yield folder
        finally:
            with suppress(OSError):
                (folder / _LOCK).unlink()
            lock.release()
        return
    raise InputError(f"{wanted}: another run is writing there; give this one a folder of its own")


def prepare(folder: Path, contract: bytes, inputs: Iterable[str] = ()) -> None:
    """Make the folder ready. An earlier run moves to earlier/, but a file about to be read stays too."""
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
