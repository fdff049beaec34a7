"""Square1's clauses that need more than one exchange."""

from wireproof.rules.history import Totals, WithHistory
from wireproof.rules.registry import Finding, Findings, rule
from wireproof.wire.values import preview


@rule("request-id.unique", when=lambda seen: seen.now.request_id or seen.now.log_id)
def request_ids_unique(seen: WithHistory) -> Findings:
    if seen.same_request_id:
        yield Finding("headers", "a new id", f"{preview(seen.now.request_id)}, as in {seen.same_request_id}")
    if seen.same_log_id:
        yield Finding("header x-request-id", "a new id", f"{preview(seen.now.log_id)}, as in {seen.same_log_id}")


@rule("quota.use-never-falls", when=lambda seen: seen.now.pools and len(seen.metered) > 1)
def use_never_falls(seen: WithHistory) -> Findings:
    now = seen.now
    for earlier in [trace for trace in seen.metered if trace.ended < now.started]:
        for name, before, reset in earlier.pools:
            for other, used, later_reset in now.pools:
                same_window = name == other and now.ended < reset - 2 and abs(later_reset - reset) < 120
                if same_window and used < before - 0.0101:
                    yield Finding("body", f"{name} use of {before}% or more, as in {earlier.source}", f"{used}%")
                    return


@rule("wellspring.present", when=lambda totals: totals.receipts.total() >= 6)
def receipts_present(totals: Totals) -> Findings:
    for streamed, mode in [(False, "plain responses"), (True, "streams")]:
        if (missing := totals.receipts[streamed, False]) >= 3 and not totals.receipts[streamed, True]:
            yield Finding("whole run", f"a receipt in some of the {mode}", f"none in {missing}")
