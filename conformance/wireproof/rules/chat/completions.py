"""A chat completion's choices, finish reasons and timestamp."""

from wireproof.rules.chat.views import Completion
from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.wire.values import preview

UNIX_SECONDS = range(10**9, 10**10)  # from 2001 to 2286


@rule("choices.present", after=[Group.SCHEMA, Group.FRAMING], group=Group.FINISH)
def choices_present(seen: Completion) -> Findings:
    if not seen.choices:
        yield Finding("end of stream" if seen.reply.stream else "/choices", "at least one choice", "none")


@rule("choices.indexed", when=lambda seen: seen.choices and not seen.reply.stream, after=[Group.SCHEMA])
def choices_indexed(seen: Completion) -> Findings:
    for position, choice in enumerate(seen.choices):
        if choice.index != position and all(other.index != position for other in seen.choices):
            yield Finding(f"/choices/{position}/index", "indexes that run from 0", preview(choice.index))


@rule("finish.known", when=lambda seen: seen.choices, group=Group.FINISH)
def finish_known(seen: Completion) -> Findings:
    known = seen.contract.profile.finish_reasons
    for choice in seen.choices:
        for piece in choice.pieces:
            if type(piece.finish) is str and piece.finish not in known:
                yield Finding(piece.at("/finish_reason"), f"one of {', '.join(known)}", preview(piece.finish))
                return


@rule("identity.created", when=lambda seen: type(seen.answer.native.get("created")) is int)
def created_in_seconds(seen: Completion) -> Findings:
    created = seen.answer.native["created"]
    if created not in UNIX_SECONDS:
        yield Finding(seen.answer.at("/created"), "a time in Unix seconds", str(created))
