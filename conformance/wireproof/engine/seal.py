"""Seals on a live run's evidence, which show if exchanges were removed or the run's facts were edited.

Each line gets its number, the total, and a digest of itself and the facts. A seal is no signature: it holds no secret.
"""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from wireproof.report.result import Run

DIGEST_LENGTH = 16  # hexadecimal digits
_SEAL = re.compile(rb',"seal":"\d+/(\d+):[0-9a-f]+"\}\n\Z')
_LONGEST_SEAL = 64  # bytes


def seal(evidence: Path, run: Run) -> None:
    draft = evidence.with_name(f".{evidence.name}.new")
    try:
        with draft.open("wb") as file:
            file.writelines(_sealed_lines(evidence, run))
        draft.chmod(evidence.stat().st_mode)
        draft.replace(evidence)
    finally:
        draft.unlink(missing_ok=True)


def is_sealed(evidence: Path) -> bool:
    return any(map(_find_seal, _lines(evidence)))


def broken_seal(evidence: Path, run: Run) -> str:
    """What the seals show to have changed, or ""."""
    seals = [_find_seal(line) for line in _lines(evidence)]
    totals = {int(found[1]) for found in seals if found}
    if seals and not totals:
        return "the evidence has lost its seals"
    if totals - {len(seals)}:
        return f"the run recorded {max(totals)} exchanges, but the evidence holds {len(seals)}"
    pairs = zip(_lines(evidence), _sealed_lines(evidence, run), strict=True)
    changed = [number for number, (line, due) in enumerate(pairs, 1) if line != due]
    if changed and len(changed) == len(seals):
        return "the scope, features or other facts in the report are not those that the evidence was sealed with"
    return f"exchange {changed[0]} is not the one that the run recorded" if changed else ""


def _lines(evidence: Path) -> Iterator[bytes]:
    with evidence.open("rb") as file:
        yield from file


def _find_seal(line: bytes) -> re.Match[bytes] | None:
    return _SEAL.search(line, max(len(line) - _LONGEST_SEAL, 0))


def _sealed_lines(evidence: Path, run: Run) -> Iterator[bytes]:
    total = sum(1 for _ in _lines(evidence))
    # Empty fields are left out, so that a release which adds a field computes the same digest.
    stated = {name: value for name, value in msgspec.to_builtins(run).items() if value and name != "evidence"}
    facts = msgspec.json.encode(stated, order="sorted")
    for number, line in enumerate(_lines(evidence), 1):
        found = _find_seal(line)
        fields = line[: found.start()] if found else line.removesuffix(b"}\n")
        position = f"{number}/{total}"
        digest = hashlib.sha256(facts + position.encode() + fields).hexdigest()[:DIGEST_LENGTH]
        yield fields + f',"seal":"{position}:{digest}"}}\n'.encode()
