"""Square1's final frames: usage, and then the `wellspring` receipt."""

from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import lru_cache

from wireproof.contract.headers import NUMBERS
from wireproof.protocols.chat.response import OUTPUT_FIELDS, ChatChoice
from wireproof.rules.chat.views import Chunks, Completion
from wireproof.rules.registry import Finding, Findings, Group, rule, view
from wireproof.rules.square1.comparisons import ROUNDING
from wireproof.rules.square1.headers import YEAR, is_unbalanced
from wireproof.rules.square1.receipt import PERCENT_HEADERS, Wellspring, find_receipt, has_receipt, read_receipt
from wireproof.rules.views import Evidence, SchemaCheck
from wireproof.wire.frames import place
from wireproof.wire.values import as_number, preview

CLOCK_SKEW = 15  # seconds
LONGEST_ANSWER = 600  # seconds, for a recording without times
FLOAT_ERROR = 1e-7
_UNREADABLE = (Group.FRAMING, "finish.is-last")


class Receipt(Evidence):
    """A `wellspring` block that fits its schema."""

    block: Wellspring
    frame: int

    def at(self, pointer: str) -> str:
        return place(self.frame, f"/wellspring/{pointer}")


@view(protocol="chat")
def receipt_view(seen: SchemaCheck) -> Receipt | None:
    if not seen.reply.answer or "wellspring.schema" in seen.violations:
        return None
    found, frame = find_receipt(seen.reply)
    block = read_receipt(found) if found else None
    return Receipt(seen.reply, seen.contract, block, frame) if block else None


def _concerns_receipt(seen: SchemaCheck) -> object:
    return "wellspring.schema" in seen.violations or (seen.reply.answer and find_receipt(seen.reply)[0])


@rule("wellspring.schema", when=_concerns_receipt)
def receipt_schema(seen: SchemaCheck) -> Findings:
    yield from seen.claimed_by("wellspring.schema")


@rule("stream.final-usage", when=lambda seen: seen.choices, after=[*_UNREADABLE, "usage.schema"])
def final_usage(seen: Chunks) -> Findings:
    usage, last = seen.answer.usage, max(map(_last_output, seen.choices))
    if usage is None:
        yield Finding("end of stream", "a chunk with usage, unasked", "none")
    elif usage.frame < last:
        yield Finding(usage.at(), "usage after all content", f"content in frame {last}")


def _last_output(choice: ChatChoice) -> int:
    """The frame of a choice's last text, reasoning or tool-call delta."""
    with_text = (delta.frame for delta in reversed(choice.deltas) if delta.text)
    with_output = (piece.frame for piece in reversed(choice.pieces) if any(map(piece.message.get, OUTPUT_FIELDS)))
    return max(next(with_text, 0), next(with_output, 0))


@rule("wellspring.beside-usage", when=lambda seen: has_receipt(seen.reply))
def beside_usage(seen: Completion) -> Findings:
    usage = seen.answer.usage
    if usage and "wellspring" in usage.native:
        yield Finding(usage.at("/wellspring"), "a sibling of usage", "it is inside usage")
    for choice in seen.choices:
        for piece in choice.pieces:
            if "wellspring" in piece.raw or "wellspring" in piece.message:
                yield Finding(piece.at(), "a sibling of usage", "it is inside a choice")
                return


@rule("wellspring.is-last", when=lambda seen: seen.frame, after=[*_UNREADABLE, "stream.final-usage"])
def receipt_is_last(seen: Receipt) -> Findings:
    assert seen.reply.stream
    last = seen.reply.stream.events[-1]
    if last.number != seen.frame:
        yield Finding(last.at, f"[DONE] after the receipt in frame {seen.frame}", preview(last.event.data))


@rule("wellspring.figures")
def figures_add_up(seen: Receipt) -> Findings:
    for name, pool in seen.block.pools:
        if is_unbalanced(pool.used_pct, pool.remaining_pct):
            yield Finding(
                seen.at(f"{name}/remaining_pct"), f"100 less the {pool.used_pct} used", str(pool.remaining_pct)
            )
        share = pool.request_pct
        if share and (share < 0 or FLOAT_ERROR < share * 100 % 1 < 1 - FLOAT_ERROR):
            yield Finding(seen.at(f"{name}/request_pct"), "a percentage with 2 decimals", str(share))
    rpm = seen.block.rpm
    if not 0 <= rpm.remaining <= rpm.limit:
        yield Finding(seen.at("rpm/remaining"), f"0 to the limit, {rpm.limit}", str(rpm.remaining))


@lru_cache(maxsize=64)
def _http_date(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text).timestamp()
    return None


@rule("wellspring.resets-agree", after=["identity.created"])
def resets_agree(seen: Receipt) -> Findings:
    """The receipt was written at some time between the response's own clock readings and its end."""
    reply = seen.reply
    created = as_number(reply.answer.native.get("created")) if reply.answer else None
    longest = (reply.exchange.timing.ended if reply.exchange.timing else LONGEST_ANSWER) + CLOCK_SKEW
    for name, pool in seen.block.pools:
        seconds = pool.resets_in_seconds
        if not 0 <= seconds <= YEAR:
            yield Finding(seen.at(f"{name}/resets_in_seconds"), "seconds from now", str(seconds))
        elif pool.resets_at and created:
            resets_at = pool.resets_at.timestamp()
            written_at = resets_at - seconds
            if -CLOCK_SKEW <= written_at - created <= longest:
                continue
            date = _http_date(reply.headers.get("date", ""))
            if not (date and abs(written_at - date) <= longest):
                actual = f"{pool.resets_at}, which is {resets_at - (date or created):.0f} s away"
                yield Finding(seen.at(f"{name}/resets_at"), f"a time {seconds} s away", actual)


@rule(
    "quota.headers-match-receipt",
    when=lambda seen: not seen.frame and "x-session-used-pct" in seen.reply.headers,
    after=["response.headers"],
)
def headers_match_receipt(seen: Receipt) -> Findings:
    sent = seen.reply.headers
    for name, pool in seen.block.pools:
        used, remaining = PERCENT_HEADERS[name]
        for header, exact in (used, pool.used_pct), (remaining, pool.remaining_pct):
            said = NUMBERS[sent.get(header)]
            if said is not None and said != exact and abs(said - exact) > _rounding(sent[header], str(exact)):
                yield Finding(f"header {header}", f"{exact}, as in the receipt", sent[header])


def _rounding(*numbers: str) -> float:
    """How far apart two numbers may be, if the coarser one is the other rounded up or down."""
    decimals = min(len(number.strip().partition(".")[2]) for number in numbers)
    return max(ROUNDING, 0.999 * 10.0**-decimals)
