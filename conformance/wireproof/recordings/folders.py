"""Finding the files that a replay reads."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from wireproof.recordings.recognition import has_recording_suffix

# Version control, environments and caches. They are read only when they are named.
TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".venv", ".tox", "node_modules", "__pycache__"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"}
)
# What wireproof writes beside the evidence in an output folder.
_CONTRACT = "contract.json"
_OUTPUT = frozenset(
    {
        _CONTRACT,
        "SHA256SUMS",
        "SHA256SUMS.sig",
        ".lock",
        ".wireproof.lock",
        "failing-exchanges.jsonl",
        "earlier",
        "failures.jsonl",
    }
    | {"report.json", "report.html", "report.md", "junit.xml", "badge.svg", "long-requests"}
)


def find_files(paths: Iterable[str]) -> list[tuple[str, bool]]:
    """Each file once, with whether the user named it."""
    found: dict[str, tuple[str, bool]] = {}
    walked: set[str] = set()
    for name in paths:
        if name != "-" and Path(name).is_dir():
            for real_path, file in _walk(Path(name), walked):
                found.setdefault(real_path, (file, False))
        else:
            found[os.path.realpath(name)] = (name, True)
    return list(found.values())


def _walk(root: Path, walked: set[str]) -> Iterator[tuple[str, str]]:
    """The real path and the name of each file under a folder, in order. A link that leads back up is not followed."""
    pending = [(root, os.path.realpath(root), True)]
    while pending:
        path, real_path, is_folder = pending.pop()
        if not is_folder:
            yield real_path, str(path)
        elif real_path not in walked:
            walked.add(real_path)
            try:
                pending += reversed(list(_children(path, real_path)))
            except OSError:  # reading it fails in the same way, and that is reported
                yield real_path, str(path)


def _children(folder: Path, real_folder: str) -> Iterator[tuple[Path, str, bool]]:
    """Each entry's path and real path, and whether it is a folder."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    left_out = TOOL_FOLDERS | _OUTPUT if _is_output_folder({entry.name for entry in entries}) else TOOL_FOLDERS
    for entry in entries:
        if entry.name in left_out or entry.name.startswith("._"):  # macOS keeps a file's attributes under ._NAME
            continue
        path = folder / entry.name
        real_path = (
            os.path.realpath(path) if entry.is_symlink() else f"{real_folder.rstrip(os.sep)}{os.sep}{entry.name}"
        )
        if path.is_dir():
            if not (entry.is_symlink() and Path(real_folder).is_relative_to(real_path)):
                yield path, real_path, True
        elif path.is_file() or (not path.exists() and has_recording_suffix(entry.name)):  # or a broken link
            yield path, real_path, False


def _is_output_folder(names: set[str]) -> bool:
    return _CONTRACT in names and not names.isdisjoint({"exchanges.jsonl", "SHA256SUMS"})
