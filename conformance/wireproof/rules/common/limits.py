"""The cap on output, and stop sequences."""

from wireproof.rules.registry import Finding, Findings, Group, Undecided, rule
from wireproof.rules.views import Answered, ProbeAnswer
from wireproof.wire.values import preview

LONG_ANSWER = "long-answer"  # the cause of a request that is meant to run into its cap
STOP_WHILE_REASONING = "stop while reasoning"
SHORTEST_TELLING_TAIL = 4  # characters after a stop; fewer could come again by chance


def _is_capped(seen: Answered) -> bool:
    options = seen.options
    if options.cap_alias and not _alias_binds(seen):
        return False
    return (options.cap or 0) > 0 and not (options.has_hosted_tools or seen.answer.used_hosted_tools)


def _alias_binds(seen: Answered) -> bool:
    """A cap under another name binds where the contract knows that name. The probe of the name has its own rule."""
    is_probe = seen.reply.intent is not None and seen.reply.intent.cause == seen.options.cap_alias
    return "features.max-completion-tokens" in seen.contract.rules and not is_probe


def _most_words(tokens: int) -> int:
    """More words than any tokenizer fits in so many tokens."""
    return 2 * tokens + 4


def _over_cap(seen: Answered) -> Findings:
    cap, usage = (seen.options.cap or 0) * (seen.options.choices or 1), seen.answer.usage
    if usage and usage.output:
        if usage.output > cap:
            yield Finding(usage.at(usage.pointers.output), f"at most {cap}", str(usage.output))
    elif seen.reply.stream and (words := len(seen.reply.text.split())) > _most_words(cap):
        yield Finding("body", f"at most {cap} tokens", f"{words} words")


@rule("limits.cap", when=lambda seen: _is_capped(seen) and not seen.answer.shows_reasoning)
def within_cap(seen: Answered) -> Findings:
    return _over_cap(seen)


@rule("limits.cap-with-reasoning", when=lambda seen: _is_capped(seen) and seen.answer.shows_reasoning)
def within_cap_with_reasoning(seen: Answered) -> Findings:
    return _over_cap(seen)


@rule(
    "limits.length-at-cap",
    when=lambda seen: seen.intent.cause == LONG_ANSWER,
    after=["limits.cap", "limits.cap-with-reasoning", Group.FINISH],
)
def reports_the_cap(seen: ProbeAnswer) -> Findings:
    choice, cap = seen.choices[0], seen.options.cap or 0
    used = seen.reply.output_tokens or len(choice.text.split())
    if choice.finish == "cap":
        return
    if used < cap or not choice.finish:
        yield Undecided("the model stopped before the cap")
    elif not seen.context.second:
        yield Undecided("the answer ended at the cap, which may be chance", wants_second_sample=True)
    else:
        expected = f'"{seen.reply.protocol.finish_names["cap"]}" at the cap of {cap}'
        yield Finding(choice.finish_at, expected, preview(choice.native_finish))


@rule("limits.stop", when=lambda seen: seen.options.stops and seen.choices, after=[Group.TEXT])
def stop_is_left_out(seen: Answered) -> Findings:
    for choice in seen.choices:
        if stop := next((stop for stop in seen.options.stops if stop in choice.text), None):
            yield Finding(choice.text_at(stop), f"content without {preview(stop)}", preview(choice.text))
    if not any(choice.text or choice.finish == "finished" for choice in seen.choices):
        yield Undecided("the model wrote no content")


@rule(
    "limits.stop-cuts-cleanly",
    when=lambda seen: seen.options.stops and seen.context.unstopped is not None,
    after=["limits.stop", "chunks.not-cumulative"],
)
def stop_cuts_cleanly(seen: ProbeAnswer) -> Findings:
    """Compares with the same prompt's answer without a stop, where the model repeats itself."""
    stop, said = seen.options.stops[0], seen.reply.text
    before, was_met, after = (seen.context.unstopped or "").partition(stop)
    if said.rstrip() == before.rstrip():
        return
    if expected := _how_the_cut_is_wrong(said, stop, before, after if was_met else None):
        yield Finding("body", f"{expected}, so an end with {preview(before[-24:])}", preview(said[-60:]))
    else:
        yield Undecided("the model answered differently the second time")


def _how_the_cut_is_wrong(said: str, stop: str, before: str, after: str | None) -> str:
    """What was expected, given the unstopped text before and after the stop. `after` is None if it never came."""
    if after is None:
        is_held_back = before.startswith(said) and stop.startswith(before.removeprefix(said).strip())
        return "the text that was held back" if is_held_back else ""
    if not said.startswith(before):
        return ""
    extra = said.removeprefix(before)
    if stop.startswith(extra):
        return "content without the start of the stop"
    goes_on = len(after) >= SHORTEST_TELLING_TAIL and extra.startswith(after)
    return "no content after the stop" if goes_on else ""


@rule(
    "limits.stop-spares-reasoning",
    when=lambda seen: seen.intent.cause == STOP_WHILE_REASONING and seen.options.stops and seen.answer.shows_reasoning,
    after=[Group.FINISH],
)
def stop_spares_reasoning(seen: ProbeAnswer) -> Findings:
    """The probe's stop is a letter that any reasoning soon holds, and that its answer, a number, does not."""
    choice, stop = seen.choices[0], seen.options.stops[0]
    if choice.finish == "finished" and not choice.text.strip() and stop not in choice.reasoning:
        actual = f"no text, after reasoning that ends with {preview(choice.reasoning[-40:])}"
        yield Finding(choice.finish_at, f"an answer, since the stop {preview(stop)} applies to the text alone", actual)
