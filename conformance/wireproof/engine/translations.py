"""The table of what survives each translation, folded from single exchanges."""

from collections.abc import Iterable

from wireproof.protocols import PROTOCOLS
from wireproof.report.result import Translation
from wireproof.rules.relay.failures import FAILURE_SUBJECTS
from wireproof.rules.relay.survival import Fate, Survival

_WORST_LAST: tuple[Fate, ...] = ("kept", "refused", "lost")
_GOING_UP = (
    *(
        "a valid request",
        "system prompt",
        "messages",
        "images",
        "tool schemas",
        "order of properties",
        "strict tools",
        "tool choice",
    ),
    *("single-call limit", "past calls and results", "failed results", "images in results", "past reasoning"),
    *("stops", "caps", "small caps", "sampling values", "output format", "effort", "other fields"),
)
_COMING_DOWN = (
    *("text", "tool calls", "parallel calls", "reason for ending", "matched stop", "reasoning", "signatures"),
    *("refusals and filters", "citations", "token counts", "cached tokens", "reasoning tokens", "absent usage"),
)
SUBJECTS = (*_GOING_UP, *_COMING_DOWN, *FAILURE_SUBJECTS.values(), "Retry-After")


def translations(seen: Iterable[tuple[str, Survival]]) -> list[Translation]:
    """Fold what was seen of each model into one table for each pair. The worst outcome of a subject counts."""
    seen = list(seen)
    pairs = [_translation(client, upstream, seen) for client in PROTOCOLS for upstream in PROTOCOLS]
    return [pair for pair in pairs if pair.models]


def _translation(client: str, upstream: str, seen: list[tuple[str, Survival]]) -> Translation:
    own = [(model, one) for model, one in seen if one.client == client]
    models = {model for model, one in own if one.upstream == upstream}
    counted = [one for model, one in own if model in models and one.upstream in (upstream, "")]
    subjects = {}
    for subject in SUBJECTS:
        if outcomes := [one.outcome for one in counted if one.subject == subject]:
            subjects[subject] = max(outcomes, key=_WORST_LAST.index)
    return Translation(client, upstream, sorted(models), subjects)
