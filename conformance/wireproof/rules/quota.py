"""Rate-limit and quota headers, and Square1's final frames: usage, then the `wellspring` receipt."""

from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import lru_cache

from wireproof.chat import as_dict, as_int, as_text
from wireproof.contract.schema import preview
from wireproof.rules.registry import Finding, Findings, rule
from wireproof.rules.views import POOLS, Chat, Metered, Receipt, Shape, moment, number, numeric

_LIMIT, _REMAINING = "x-ratelimit-limit-requests", "x-ratelimit-remaining-requests"
_RESETS = ("x-ratelimit-reset-requests", "x-session-reset", "x-weekly-reset")
_PERCENTS = {pool: (f"x-{pool}-used-pct", f"x-{pool}-remaining-pct") for pool in POOLS}
_YEAR = 366 * 86400
_FRAMING = ("stream.done", "stream.done-is-last", "stream.frames-are-json", "stream.utf8", "finish.is-last")


def _metered(seen: Metered | Chat) -> bool:
    """A request on the user's own provider key needs no quota fields."""
    prefix = seen.contract.profile.unmetered_prefix
    return not (prefix and as_text(as_dict(seen.reply.sent).get("model")).startswith(prefix))


def _unbalanced(used: float | None, remaining: float | None) -> bool:
    if used is None or remaining is None or (used > 100 and remaining == 0):
        return False
    return min(used, remaining) < 0 or abs(used + remaining - 100) > 0.101


@rule("quota.headers-present", when=_metered)
def headers_present(seen: Metered) -> Findings:
    documented = seen.contract.chat.response(200)
    for name in documented.header_types if documented else ():
        if name not in seen.reply.headers and name != seen.contract.profile.request_id_header:
            yield Finding(f"header {name}", "this header", "it is missing")


@rule(
    "quota.headers-sane",
    when=lambda seen: _REMAINING in seen.reply.headers or "x-session-reset" in seen.reply.headers,
    after=("response.headers", "quota.headers-present"),
)
def headers_sane(seen: Metered) -> Findings:
    sent = seen.reply.headers
    limit, remaining = number(sent.get(_LIMIT)), number(sent.get(_REMAINING))
    if remaining is not None and _LIMIT not in sent:
        yield Finding(f"header {_LIMIT}", "the limit beside the remainder", "it is missing")
    elif limit is not None and remaining is not None and not 0 <= remaining <= limit:
        yield Finding(f"header {_REMAINING}", f"0 to the limit, {limit}", str(remaining))
    for name in _RESETS:
        if not 0 <= (number(sent.get(name)) or 0) <= _YEAR:
            yield Finding(f"header {name}", "seconds from now", sent[name])
    for used, left in _PERCENTS.values():
        if _unbalanced(number(sent.get(used)), number(sent.get(left))):
            yield Finding(f"header {left}", f"100 less the {sent[used]} used", sent[left])


@rule("wellspring.schema", when=lambda shape: shape.concerns("wellspring"))
def receipt_schema(shape: Shape) -> Findings:
    yield from shape.violations.get("wellspring", ())


@rule("stream.final-usage", when=lambda chat: chat.reply.stream and chat.choices, after=(*_FRAMING, "usage.schema"))
def final_usage(chat: Chat) -> Findings:
    last = max(
        (piece.frame for choice in chat.choices for piece in choice.pieces if _has_output(piece.message)), default=0
    )
    if chat.completion.usage is None:
        yield Finding("end of stream", "a chunk with usage, unasked", "none")
    elif chat.completion.usage_frame < last:
        yield Finding(
            f"frame {chat.completion.usage_frame} /usage", "usage after all content", f"content in frame {last}"
        )


def _has_output(delta: dict[str, object]) -> object:
    return delta.get("content") or delta.get("tool_calls") or delta.get("reasoning")


@rule("wellspring.beside-usage", when=lambda chat: b'"wellspring"' in chat.reply.body)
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
    for name, pool in receipt.pools:
        used, remaining = numeric(pool.get("used_pct")), numeric(pool.get("remaining_pct"))
        if _unbalanced(used, remaining):
            yield Finding(receipt.at(f"{name}/remaining_pct"), f"100 less the {used} used", str(remaining))
        if (share := numeric(pool.get("request_pct"))) and (share < 0 or abs(round(share, 2) - share) > 1e-9):
            yield Finding(receipt.at(f"{name}/request_pct"), "a percentage with 2 decimals", str(share))
    rpm = as_dict(receipt.block.get("rpm"))
    limit, remaining = as_int(rpm.get("limit")), as_int(rpm.get("remaining"))
    if limit is not None and remaining is not None and not 0 <= remaining <= limit:
        yield Finding(receipt.at("rpm/remaining"), f"0 to the limit, {limit}", str(remaining))


@lru_cache(maxsize=64)
def _http_date(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text).timestamp()
    return None


@rule("wellspring.resets-agree", after=("identity.created",))
def resets_agree(receipt: Receipt) -> Findings:
    """The receipt was written at some time between the response's own clock readings and its end."""
    reply = receipt.reply
    created = numeric(reply.completion.head.get("created")) if reply.completion else None
    longest = reply.exchange.timing.ended if reply.exchange.timing else 600
    for name, pool in receipt.pools:
        seconds, at = numeric(pool.get("resets_in_seconds")) or 0, moment(pool.get("resets_at"))
        if not 0 <= seconds <= _YEAR:
            yield Finding(receipt.at(f"{name}/resets_in_seconds"), "seconds from now", str(seconds))
        elif at and created and not -15 <= at - seconds - created <= longest + 15:
            date = _http_date(reply.headers.get("date", ""))
            if not (date and abs(at - seconds - date) <= longest + 15):
                actual = f"{pool['resets_at']}, which is {at - (date or created):.0f} s away"
                yield Finding(receipt.at(f"{name}/resets_at"), f"a time {seconds} s away", actual)


@rule(
    "quota.headers-match-receipt",
    when=lambda receipt: not receipt.frame and "x-session-used-pct" in receipt.reply.headers,
    after=("response.headers",),
)
def headers_match_receipt(receipt: Receipt) -> Findings:
    sent = receipt.reply.headers
    for name, pool in receipt.pools:
        for header, field in zip(_PERCENTS[name], ("used_pct", "remaining_pct"), strict=True):
            said, exact = number(sent.get(header)), numeric(pool.get(field))
            if said is None or exact is None or said == exact:
                continue
            decimals = min(len(text.strip().partition(".")[2]) for text in (sent[header], str(exact)))
            if abs(said - exact) > max(0.0101, 0.999 * 10**-decimals):
                yield Finding(f"header {header}", f"{exact}, as in the receipt", sent[header])
