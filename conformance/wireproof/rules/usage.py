"""Token counts, the cap on output, and stop sequences."""

from wireproof.chat import as_dict, as_int, place
from wireproof.contract.schema import preview
from wireproof.rules.registry import Finding, Findings, Undecided, rule
from wireproof.rules.views import Chat, Probed, Shape, Usage

ENDED_AT_CAP = "the answer ended at the cap, which may be chance"
_COUNTS = ("usage.not-negative",)


@rule("usage.schema", when=lambda shape: shape.concerns("usage"))
def usage_schema(shape: Shape) -> Findings:
    yield from shape.violations.get("usage", ())


@rule("usage.reported", when=lambda chat: chat.choices and not chat.reply.stream, after=("usage.schema",))
def usage_reported(chat: Chat) -> Findings:
    if chat.completion.usage is None:
        yield Finding("/usage", "token counts", "none")


@rule("usage.not-negative")
def not_negative(usage: Usage) -> Findings:
    for name in ("prompt_tokens", "completion_tokens", "total_tokens"):
        if usage.counts[name] < 0:
            yield Finding(usage.at(name), "0 or more", str(usage.counts[name]))


@rule("usage.total-is-sum", after=_COUNTS)
def total_is_sum(usage: Usage) -> Findings:
    if usage.total != (due := usage.prompt + usage.completion):
        yield Finding(usage.at("total_tokens"), f"{usage.prompt} + {usage.completion} = {due}", str(usage.total))


@rule("usage.not-zero", after=("usage.total-is-sum",))
def not_zero(usage: Usage) -> Findings:
    reply = usage.reply
    if usage.prompt == 0 and not (reply.intent and reply.intent.kind == "invalid"):
        yield Finding(usage.at("prompt_tokens"), "the prompt counted", "0")
    elif usage.completion == 0 and (reply.text or reply.calls):
        yield Finding(usage.at("completion_tokens"), "the output counted", "0")


@rule(
    "usage.details-within-totals",
    when=lambda usage: usage.counts.get("prompt_tokens_details") or usage.counts.get("completion_tokens_details"),
    after=(*_COUNTS, "usage.total-is-sum", "usage.not-zero"),
)
def details_within_totals(usage: Usage) -> Findings:
    for side, total in [("prompt", usage.prompt), ("completion", usage.completion)]:
        for name, count in as_dict(usage.counts.get(f"{side}_tokens_details")).items():
            if name.endswith("_tokens") and not 0 <= (as_int(count) or 0) <= total:
                yield Finding(usage.at(f"{side}_tokens_details/{name}"), f"0 to {side}_tokens, {total}", str(count))


def _over_cap(chat: Chat) -> Findings:
    cap = (chat.ask.cap or 0) * (chat.ask.n or 1)
    if (used := chat.reply.tokens("completion_tokens") or 0) > cap:
        yield Finding(place(chat.completion.usage_frame, "/usage/completion_tokens"), f"at most {cap}", str(used))
    elif chat.reply.stream and not used and (words := len(chat.reply.text.split())) > 2 * cap + 4:
        yield Finding("body", f"at most {cap} tokens", f"{words} words")


@rule("limits.cap", when=lambda chat: (chat.ask.cap or 0) > 0 and not chat.completion.reasons)
def within_cap(chat: Chat) -> Findings:
    yield from _over_cap(chat)


@rule("limits.cap-with-reasoning", when=lambda chat: (chat.ask.cap or 0) > 0 and chat.completion.reasons)
def within_cap_with_reasoning(chat: Chat) -> Findings:
    yield from _over_cap(chat)


@rule(
    "limits.length-at-cap",
    when=lambda chat: chat.intent.cause == "long-answer",
    after=("limits.cap", "limits.cap-with-reasoning", "finish.known", "finish.reached", "finish.is-last"),
)
def length_at_cap(chat: Probed) -> Findings:
    choice, cap = chat.choices[0], chat.ask.cap or 0
    used = chat.reply.tokens("completion_tokens") or len(choice.text.split())
    if choice.reason == "length":
        return
    if used < cap or not choice.finish:
        yield Undecided("the model stopped before the cap")
    elif "second" not in chat.intent.known:
        yield Undecided(ENDED_AT_CAP)
    else:
        yield Finding(choice.finish.at("/finish_reason"), f'"length" at the cap of {cap}', preview(choice.reason))


@rule(
    "limits.stop",
    when=lambda chat: chat.ask.stops and chat.choices,
    after=("content.no-markup", "chunks.not-cumulative"),
)
def stop_is_left_out(chat: Chat) -> Findings:
    for choice in chat.choices:
        for stop in [stop for stop in chat.ask.stops if stop in choice.text][:1]:
            piece = next((piece for piece in choice.pieces if stop in piece.text), choice.pieces[0])
            yield Finding(piece.within("/content"), f"content without {preview(stop)}", preview(choice.text))
    if not any(choice.text or choice.reason == "stop" for choice in chat.choices):
        yield Undecided("the model wrote no content")


@rule(
    "limits.stop-cuts-cleanly",
    when=lambda chat: chat.ask.stops and "unstopped" in chat.intent.known,
    after=("limits.stop", "chunks.not-cumulative"),
)
def stop_cuts_cleanly(chat: Probed) -> Findings:
    """Compares with the same prompt's answer without a stop, where the model repeats itself."""
    unstopped = chat.intent.known["unstopped"]
    stop, said = chat.ask.stops[0], chat.reply.text
    before, found, after = unstopped.partition(stop)
    rest = said.removeprefix(before)
    if said.rstrip() == before.rstrip():
        return
    leaks_part = said.startswith(before) and stop.startswith(rest)
    goes_on = said.startswith(before) and len(after) >= 4 and rest.startswith(after)
    held_back = before.startswith(said) and stop.startswith(before.removeprefix(said).strip())
    if (leaks_part or goes_on) if found else held_back:
        yield Finding("body", f"content that ends with {preview(before[-24:])}", preview(said[-60:]))
    else:
        yield Undecided("the model answered differently the second time")
