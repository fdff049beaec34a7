"""Views that only Chat exchanges offer."""

from collections.abc import Sequence

from wireproof.conversation import Options
from wireproof.protocols.chat.response import ChatAnswer, ChatChoice
from wireproof.rules.registry import view
from wireproof.rules.views import Answered, Evidence
from wireproof.wire.frames import Stream


class Completion(Evidence):
    """A whole chat completion, streamed or not."""

    options: Options
    answer: ChatAnswer
    choices: Sequence[ChatChoice]


@view(protocol="chat")
def completion(seen: Answered) -> Completion | None:
    if not isinstance(seen.answer, ChatAnswer):
        return None
    return Completion(seen.reply, seen.contract, seen.options, seen.answer, seen.answer.choices)


class Chunks(Completion):
    """A whole chat completion that was streamed."""

    stream: Stream


@view()
def chunks(seen: Completion) -> Chunks | None:
    if not (stream := seen.reply.stream):
        return None
    return Chunks(seen.reply, seen.contract, seen.options, seen.answer, seen.choices, stream)
