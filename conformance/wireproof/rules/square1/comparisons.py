"""Square1's clauses that need more than one exchange."""

from wireproof.rules.history import Totals, WithHistory
from wireproof.rules.registry import Finding, Findings, rule
from wireproof.wire.values import preview

ROUNDING = 0.0101  # percentage points
RESET_MARGIN = 2  # seconds before a reset, from which use may already have fallen
SAME_WINDOW = 120  # seconds between two reset times that are taken for one
FEWEST_ANSWERS = 3  # in one mode, before a missing receipt is more than one omission


@rule("request-id.unique", when=lambda seen: seen.now.request_id or seen.now.log_id)
def request_ids_unique(seen: WithHistory) -> Findings:
    if earlier := seen.same_request_id:
        yield Finding("headers", "a new id", f"{preview(seen.now.request_id)}, as in {earlier}", "headers", earlier)
    if earlier := seen.same_log_id:
        at = "header x-request-id"
        yield Finding(at, "a new id", f"{preview(seen.now.log_id)}, as in {earlier}", at, earlier)


@rule("quota.use-never-falls", when=lambda seen: seen.now.pools and len(seen.metered) > 1)
def use_never_falls(seen: WithHistory) -> Findings:
    now = seen.now
    pools_now = {name: (used, reset) for name, used, reset in now.pools}
    for earlier in seen.metered:
        if earlier.ended >= now.started:  # the two overlapped, so either may have been charged first
            continue
        for name, used_before, reset_before in earlier.pools:
            used, reset = pools_now.get(name, (used_before, reset_before))
            is_same_window = now.ended < reset_before - RESET_MARGIN and abs(reset - reset_before) < SAME_WINDOW
            if is_same_window and used < used_before - ROUNDING:
                expected = f"{name} use of {used_before}% or more, as in {earlier.source}"
                yield Finding("body", expected, f"{used}%", "body", earlier.source)
                return


@rule("wellspring.present", when=lambda seen: seen.receipts.total() >= 2 * FEWEST_ANSWERS)
def receipts_present(seen: Totals) -> Findings:
    for streamed, mode, end in [(False, "plain responses", "end of body"), (True, "streams", "end of stream")]:
        present, missing = seen.receipts[streamed, True], seen.receipts[streamed, False]
        if missing >= FEWEST_ANSWERS and not present:
            expected, example = f"a receipt in some of the {mode}", seen.first_without_receipt[streamed]
            yield Finding("whole run", expected, f"none in {missing}", end, example)
