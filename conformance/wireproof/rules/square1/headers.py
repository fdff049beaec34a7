"""Rate-limit headers, and the quota headers that Square1 adds to them."""

from wireproof.contract.document import Documented
from wireproof.contract.headers import NUMBERS
from wireproof.rules.registry import Finding, Findings, rule, view
from wireproof.rules.square1.receipt import PERCENT_HEADERS
from wireproof.rules.views import Evidence, Head

_LIMIT, _REMAINING = "x-ratelimit-limit-requests", "x-ratelimit-remaining-requests"
_RESETS = ("x-ratelimit-reset-requests", "x-session-reset", "x-weekly-reset")
_OWN_HEADERS = ("x-ratelimit-", "x-session-", "x-weekly-", "x-request-id")
YEAR = 366 * 86400  # seconds
SUM_TOLERANCE = 0.101  # percentage points, for two figures that are rounded to one decimal


class Metered(Evidence):
    """The headers of a successful answer."""

    documented: Documented | None


@view()
def metered(seen: Head) -> Metered | None:
    if not (seen.reply.ok and seen.reply.headers and seen.operation is seen.contract.generation):
        return None
    return Metered(seen.reply, seen.contract, seen.documented)


def is_unbalanced(used: float | None, remaining: float | None) -> bool:
    if used is None or remaining is None:
        return False
    is_overspent = used > 100 and remaining == 0
    return not is_overspent and (used < 0 or remaining < 0 or abs(used + remaining - 100) > SUM_TOLERANCE)


@rule("quota.headers-present", when=lambda seen: seen.contract.profile.meters(seen.reply.model))
def headers_present(seen: Metered) -> Findings:
    if not seen.documented:
        return
    sent = seen.reply.headers
    for name in seen.documented.header_names:
        if name not in sent and name.startswith(_OWN_HEADERS):
            yield Finding(f"header {name}", "this header", "it is missing")


@rule(
    "quota.headers-sane",
    when=lambda seen: _REMAINING in seen.reply.headers or "x-session-reset" in seen.reply.headers,
    after=("response.headers", "quota.headers-present"),
)
def headers_sane(seen: Metered) -> Findings:
    sent = seen.reply.headers
    limit, remaining = NUMBERS[sent.get(_LIMIT)], NUMBERS[sent.get(_REMAINING)]
    if remaining is not None and _LIMIT not in sent:
        yield Finding(f"header {_LIMIT}", "the limit beside the remainder", "it is missing")
    elif limit is not None and remaining is not None and not 0 <= remaining <= limit:
        yield Finding(f"header {_REMAINING}", f"0 to the limit, {limit}", str(remaining))
    for name in _RESETS:
        if not 0 <= (NUMBERS[sent.get(name)] or 0) <= YEAR:
            yield Finding(f"header {name}", "seconds from now", sent[name])
    for used, left in PERCENT_HEADERS.values():
        if is_unbalanced(NUMBERS[sent.get(used)], NUMBERS[sent.get(left)]):
            yield Finding(f"header {left}", f"100 less the {sent[used]} used", sent[left])
