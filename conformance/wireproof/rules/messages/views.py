"""Views that only Messages exchanges offer."""

from wireproof.conversation import Choice, Options
from wireproof.protocols.messages.response import MessageAnswer
from wireproof.rules.registry import view
from wireproof.rules.views import Answered, Evidence
from wireproof.wire.frames import Stream


class WholeMessage(Evidence):
    """A whole message, streamed or not."""

    options: Options
    answer: MessageAnswer
    choice: Choice


@view(protocol="messages")
def whole_message(seen: Answered) -> WholeMessage | None:
    if not isinstance(seen.answer, MessageAnswer):
        return None
    return WholeMessage(seen.reply, seen.contract, seen.options, seen.answer, seen.choices[0])


class MessageEvents(WholeMessage):
    """A whole message that was streamed."""

    stream: Stream


@view()
def message_events(seen: WholeMessage) -> MessageEvents | None:
    stream = seen.reply.stream
    if not (stream and stream.events):
        return None
    return MessageEvents(seen.reply, seen.contract, seen.options, seen.answer, seen.choice, stream)
