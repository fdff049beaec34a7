"""Which of a vendor's ledger rows are checked by its overlay."""

from difflib import get_close_matches
from pathlib import Path

from wireproof.contract.definition import matches_any
from wireproof.contract.nodes import descendants
from wireproof.errors import InputError
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict

TYPO_LIKENESS = 0.9  # of a path to an inherited one, from 0 to 1
_SCHEMA_KEYWORDS = ("schema", "schemas")
# The rules that check the document, each with the keywords by which an overlay can change what it checks.
_KEYWORDS = {
    "*.schema": _SCHEMA_KEYWORDS,
    "errors.envelope": _SCHEMA_KEYWORDS,
    "response.headers": ("headers",),
    "response.media-type": ("content",),
    "response.status": ("responses",),
}


def is_clause(rules: tuple[str, ...], overlay: Json) -> bool:
    """Whether a row names only rules that check the document, and the overlay has something for one of them."""
    if not all(matches_any(name, tuple(_KEYWORDS)) for name in rules):
        return False
    wanted = {
        word for glob, words in _KEYWORDS.items() for name in rules if matches_any(name, (glob,)) for word in words
    }
    return any(wanted.intersection(node) for _, node in descendants(overlay))


def check_paths(overlay: Json, inherited: Json, file: Path) -> None:
    """Refuse a path that is nearly an inherited one, since its clauses would never be tested."""
    known = list(as_dict(inherited.get("paths")))
    for path in as_dict(overlay.get("paths")):
        if path in known:
            continue
        with_base = [other for other in known if other.endswith(path)]
        if near := with_base or get_close_matches(path, known, n=1, cutoff=TYPO_LIKENESS):
            raise InputError(f"{file}: the inherited document has no path {path}; did you mean {near[0]}?")
