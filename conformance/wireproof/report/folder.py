"""The output folder: evidence, the contract that judged it, the reports, and their hashes."""

import filecmp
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
from wireproof.report import badge, curl, junit, markdown
from wireproof.report.result import Report

CONTRACT = "contract.json"
SUMS = "SHA256SUMS"
FAILURES = "failures.jsonl"  # requests to send again
FAILING = "failing-exchanges.jsonl"  # every failing exchange, where the report's own lists are cut
_SIGNATURE = f"{SUMS}.sig"
_EARLIER = "earlier"
_LOCK = ".wireproof.lock"
_REPORTS = ("report.json", "report.html", "report.md", "junit.xml", "badge.svg")
_MOST_FOLDERS = 100  # beside the default one
_OPENING = 1 << 16  # bytes of a file that are enough to recognise it
# Something that each file holds near its start when we wrote it.
_MARKS = dict.fromkeys(_REPORTS, b"wireproof") | {
    "report.json": b'"contract_sha256"',
    CONTRACT: b'"profile":{',
    SUMS: b"  report.json\n",
    EVIDENCE: b'{"format":1',
    FAILURES: b'{"format":1',
    FAILING: b'{"source":',
    _SIGNATURE: b"",
}


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def claimed(wanted: Path, *, or_beside: bool) -> Iterator[Path]:
    """Keep other runs out of a folder. If one is in it, take the next free one beside it, or refuse."""
    for number in range(1, _MOST_FOLDERS if or_beside else 2):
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


def prepare(folder: Path, contract: bytes, inputs: Iterable[str] = (), *, keeps_evidence: bool) -> None:
    """Make the folder ready. An earlier run moves to earlier/, and a file of the user's in the way is an error."""
    earlier = _files_of_earlier_run(folder)
    to_write = [*_REPORTS, CONTRACT, SUMS, FAILING, *([EVIDENCE, FAILURES] if keeps_evidence else [])]
    for path in (folder / name for name in to_write):
        if path.exists() and path not in earlier:
            raise InputError(f"{path} is not from an earlier run, and would be overwritten; give another --out")
    if earlier:
        _archive(folder, earlier, {Path(name).resolve() for name in inputs})
    (folder / CONTRACT).write_bytes(contract)


def _files_of_earlier_run(folder: Path) -> list[Path]:
    if not _has_our_mark(folder / CONTRACT):  # every run writes this first
        return []
    files = [folder / name for name in _MARKS if _has_our_mark(folder / name)]
    files += [path for path in (folder / curl.REQUESTS).glob("*.json") if _is_our_request(path)]
    if folder / EVIDENCE in files and folder / SUMS in files and _is_users_recording(folder):
        files.remove(folder / EVIDENCE)
    return files


def _is_our_request(path: Path) -> bool:
    return path.is_file() and curl.file_for(path.read_bytes()).endswith(f"/{path.name}")


def _has_our_mark(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        opening = file.read(_OPENING)
    if path.name == EVIDENCE and not opening:  # of a run that sent nothing
        return True
    return _MARKS[path.name] in opening


def _is_users_recording(folder: Path) -> bool:
    """Whether exchanges.jsonl only lies beside a replay's reports, and is no earlier run's evidence."""
    if EVIDENCE in read_sums(folder):
        return False
    archived = folder.glob(f"{_EARLIER}/*/{EVIDENCE}")
    return not any(filecmp.cmp(copy, folder / EVIDENCE, shallow=False) for copy in archived)


def _archive(folder: Path, files: list[Path], being_read: set[Path]) -> None:
    (folder / _EARLIER).mkdir(exist_ok=True)
    stamp = datetime.fromtimestamp(files[0].stat().st_mtime, UTC).strftime("%Y%m%dT%H%M%SZ-")
    archive = Path(tempfile.mkdtemp(prefix=stamp, dir=folder / _EARLIER))
    archive.chmod(folder.stat().st_mode)
    for path in files:
        moved = archive / path.relative_to(folder)
        moved.parent.mkdir(exist_ok=True)
        if path.resolve() in being_read:
            shutil.copy2(path, moved)
        else:
            shutil.move(path, moved)


def rendered(report: Report) -> dict[str, bytes]:
    from wireproof.report import html  # Jinja is slow to import, and most users of this module write no page

    texts = {"report.html": html, "report.md": markdown, "junit.xml": junit, "badge.svg": badge}
    files = {name: writer.render(report).encode() for name, writer in texts.items()}
    files |= _long_requests(report)
    return {"report.json": msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n"} | files


def _long_requests(report: Report) -> dict[str, bytes]:
    """The files that the report's curl lines read."""
    return {curl.file_for(shown.long_request): shown.long_request for shown in report.exhibits if shown.long_request}


def write(report: Report, folder: Path, failing: Iterable[bytes] = ()) -> None:
    for name, data in rendered(report).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    if report.failing_list:
        with (folder / FAILING).open("wb") as file:
            file.writelines(failing)
    (folder / SUMS).write_bytes("".join(f"{sha256(folder / name)}  {name}\n" for name in summed(report)).encode())


def summed(report: Report) -> list[str]:
    """The files that SHA256SUMS covers."""
    names = [*_REPORTS, CONTRACT]
    if report.run.mode != "replay":
        names.append(EVIDENCE)
    if report.failing_list:
        names.append(FAILING)
    return [*names, *_long_requests(report)]


def read_sums(folder: Path) -> dict[str, str]:
    """The digests in SHA256SUMS, by file."""
    lines = (folder / SUMS).read_text(encoding="utf-8", errors="replace").splitlines()
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}
