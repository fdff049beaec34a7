"""Rate-limit and quota headers, and Square1's final frames: usage, then the `wellspring` receipt."""

from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import lru_cache

from wireproof.chat import OUTPUT, Choice, as_number
from wireproof.contract.headers import NUMBERS
from wireproof.contract.schema import preview
from wireproof.receipt import PERCENT_HEADERS
from wireproof.rules.registry import Finding, Findings, rule
from wireproof.rules.views import Chat, Metered, Receipt, Shape, Streamed

_LIMIT, _REMAINING = "x-ratelimit-limit-requests", "x-ratelimit-remaining-requests"
_RESETS = ("x-ratelimit-reset-requests", "x-session-reset", "x-weekly-reset")
_YEAR = 366 * 86400
_FRAMING = ("stream.done", "stream.done-is-last", "stream.frames-are-json", "stream.utf8", "finish.is-last")


def _unbalanced(used: float | None, remaining: float | None) -> bool:
    if used is None or remaining is None or (used > 100 and remaining == 0):
        return False
    return used < 0 or remaining < 0 or not 99.899 <= used + remaining <= 100.101


@rule("quota.headers-present", when=lambda seen: seen.contract.profile.meters(seen.reply.model))
def headers_present(seen: Metered) -> Findings:
    sent = seen.reply.headers
    for name in seen.documented.header_names if seen.documented else ():
        if name not in sent and name != seen.contract.profile.request_id_header:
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
        if not 0 <= (NUMBERS[sent.get(name)] or 0) <= _YEAR:
            yield Finding(f"header {name}", "seconds from now", sent[name])
    for used, left in PERCENT_HEADERS.values():
        if _unbalanced(NUMBERS[sent.get(used)], NUMBERS[sent.get(left)]):
            yield Finding(f"header {left}", f"100 less the {sent[used]} used", sent[left])


@rule("wellspring.schema", when=lambda shape: shape.concerns("wellspring"))
def receipt_schema(shape: Shape) -> Findings:
    yield from shape.violations.get("wellspring", ())


@rule("stream.final-usage", after=(*_FRAMING, "usage.schema"))
def final_usage(chat: Streamed) -> Findings:
    last = max(map(_last_output, chat.choices))
    if chat.completion.usage is None:
        yield Finding("end of stream", "a chunk with usage, unasked", "none")
    elif chat.completion.usage_frame < last:
        yield Finding(
            f"frame {chat.completion.usage_frame} /usage", "usage after all content", f"content in frame {last}"
        )


def _last_output(choice: Choice) -> int:
    """The frame of a choice's last text, reasoning or tool-call delta."""
    return next((piece.frame for piece in reversed(choice.pieces) if any(map(piece.message.get, OUTPUT))), 0)


@rule("wellspring.beside-usage", when=lambda chat: chat.completion.receipt or b'"wellspring"' in chat.reply.body)
def beside_usage(chat: Chat) -> Findings:
    if "wellspring" in (chat.completion.usage or ()):
        yield Finding("/usage/wellspring", "a sibling of usage", "it is inside usage")
    for choice in chat.choices:
        for piece in choice.pieces:
            if "wellspring" in piece.raw or "wellspring" in piece.message:
                yield Finding(piece.at(), "a sibling of usage", "it is inside a choice")


@rule("wellspring.is-last", when=lambda receipt: receipt.frame, after=(*_FRAMING, "stream.final-usage"))
def receipt_is_last(receipt: Receipt) -> Findings:
    if receipt.reply.stream and (last := receipt.reply.stream.chunks[-1]).number != receipt.frame:
        yield Finding(last.at, f"[DONE] after the receipt in frame {receipt.frame}", preview(last.event.data))


@rule("wellspring.figures")
def figures_add_up(receipt: Receipt) -> Findings:
    for name, pool in receipt.block.pools:
        if _unbalanced(pool.used_pct, pool.remaining_pct):
            expected = f"100 less the {pool.used_pct} used"
            yield Finding(receipt.at(f"{name}/remaining_pct"), expected, str(pool.remaining_pct))
        if (share := pool.request_pct) and (share < 0 or 1e-7 < share * 100 % 1 < 1 - 1e-7):
            yield Finding(receipt.at(f"{name}/request_pct"), "a percentage with 2 decimals", str(share))
    if not 0 <= (rpm := receipt.block.rpm).remaining <= rpm.limit:
        yield Finding(receipt.at("rpm/remaining"), f"0 to the limit, {rpm.limit}", str(rpm.remaining))


@lru_cache(maxsize=64)
def _http_date(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text).timestamp()
    return None


@rule("wellspring.resets-agree", after=("identity.created",))
def resets_agree(receipt: Receipt) -> Findings:
    """The receipt was written at some time between the response's own clock readings and its end."""
    reply = receipt.reply
    created = as_number(reply.completion.head.get("created")) if reply.completion else None
    longest = reply.exchange.timing.ended if reply.exchange.timing else 600
    for name, pool in receipt.block.pools:
        seconds, at = pool.resets_in_seconds, pool.resets_at.timestamp() if pool.resets_at else None
        if not 0 <= seconds <= _YEAR:
            yield Finding(receipt.at(f"{name}/resets_in_seconds"), "seconds from now", str(seconds))
        elif at and created and not -15 <= at - seconds - created <= longest + 15:
            date = _http_date(reply.headers.get("date", ""))
            if not (date and abs(at - seconds - date) <= longest + 15):
                actual = f"{pool.resets_at}, which is {at - (date or created):.0f} s away"
                yield Finding(receipt.at(f"{name}/resets_at"), f"a time {seconds} s away", actual)


@rule(
    "quota.headers-match-receipt",
    when=lambda receipt: not receipt.frame and "x-session-used-pct" in receipt.reply.headers,
    after=("response.headers",),
)
def headers_match_receipt(receipt: Receipt) -> Findings:
    sent = receipt.reply.headers
    for name, pool in receipt.block.pools:
        used, remaining = PERCENT_HEADERS[name]
        for header, exact in (used, pool.used_pct), (remaining, pool.remaining_pct):
            if (said := NUMBERS[sent.get(header)]) != exact and said is not None:
                decimals = min(len(text.strip().partition(".")[2]) for text in (sent[header], str(exact)))
                if abs(said - exact) > max(0.0101, 0.999 * 10**-decimals):
                    yield Finding(f"header {header}", f"{exact}, as in the receipt", sent[header])
