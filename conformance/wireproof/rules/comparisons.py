"""Rules that need more than one exchange."""

from itertools import takewhile

from wireproof.contract.schema import preview
from wireproof.rules.history import TEXT_KEPT, Sequel, Totals, Trace
from wireproof.rules.registry import Finding, Findings, Undecided, rule


def _modes(sequel: Sequel) -> tuple[Trace, Trace]:
    """The plain twin, then the streamed one."""
    twin = sequel.twin or sequel.now
    return (twin, sequel.now) if sequel.now.streamed else (sequel.now, twin)


def _shared(one: list[str], other: list[str]) -> int:
    """How many words two texts share at their start."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


@rule("identity.unique", when=lambda sequel: sequel.now.completion_id)
def ids_unique(sequel: Sequel) -> Findings:
    if sequel.same_id is not None:
        yield Finding("/id", "a new id", f"{preview(sequel.now.completion_id)}, as in {sequel.same_id}")


@rule("request-id.unique", when=lambda sequel: sequel.now.request_id or sequel.now.log_id)
def request_ids_unique(sequel: Sequel) -> Findings:
    if sequel.same_request_id:
        yield Finding("headers", "a new id", f"{preview(sequel.now.request_id)}, as in {sequel.same_request_id}")
    if sequel.same_log_id:
        yield Finding("header x-request-id", "a new id", f"{preview(sequel.now.log_id)}, as in {sequel.same_log_id}")


@rule("twins.prompt-tokens", when=lambda sequel: sequel.twin and sequel.twin.prompt_tokens and sequel.now.prompt_tokens)
def twins_count_alike(sequel: Sequel) -> Findings:
    plain, streamed = _modes(sequel)
    if plain.prompt_tokens != streamed.prompt_tokens:
        expected = f"{plain.prompt_tokens} prompt tokens, as in {plain.source}"
        yield Finding("body", expected, f"{streamed.prompt_tokens} in {streamed.source}")


@rule("twins.no-garbling", when=lambda sequel: sequel.twin)
def no_garbling(sequel: Sequel) -> Findings:
    plain, streamed = _modes(sequel)
    if streamed.garbled and not plain.garbled:
        yield Finding("body", f"no U+FFFD, as in {plain.source}", f"{preview(streamed.text)} in {streamed.source}")


@rule(
    "twins.no-text-lost",
    when=lambda sequel: sequel.twin and sequel.twin.text + sequel.now.text,
    after=("twins.no-garbling",),
)
def no_text_lost(sequel: Sequel) -> Findings:
    """A model may answer twice differently, but not with the same tokens and whole words missing."""
    plain, streamed = _modes(sequel)
    whole, part = (trace.text.strip().rstrip("\ufffd").split() for trace in (plain, streamed))
    if whole == part:
        return
    uncounted = not streamed.completion_tokens and (plain.finish == "length" or not part)
    alike = plain.finish and plain.finish == streamed.finish and len(plain.text) < TEXT_KEPT
    as_long = plain.completion_tokens > 3 and (uncounted or streamed.completion_tokens == plain.completion_tokens)
    has_a_hole = len(part) < len(whole) and len(part) <= _shared(whole, part) + _shared(whole[::-1], part[::-1])
    sooner, later = sorted((plain.text, streamed.text), key=len)
    stops_at_marker = "[DONE]" in later and sooner.strip() == later.partition("[DONE]")[0].strip() != ""
    if (alike and as_long and has_a_hole) or (stops_at_marker and alike):
        expected = f"{preview(plain.text)}, as in {plain.source}"
        yield Finding("body", expected, f"{preview(streamed.text)} in {streamed.source}")
    else:
        yield Undecided("the model answered differently in the two modes")


@rule("quota.use-never-falls", when=lambda sequel: sequel.now.pools and len(sequel.metered) > 1)
def use_never_falls(sequel: Sequel) -> Findings:
    now = sequel.now
    for earlier in [trace for trace in sequel.metered if trace.ended < now.started]:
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
