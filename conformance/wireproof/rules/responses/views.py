"""What the rules of Responses look at. A failed response offers these views too, since it has a grammar to keep."""

from wireproof.protocols.responses.events import COMPLETED, type_of
from wireproof.protocols.responses.reader import StreamReader
from wireproof.protocols.responses.response import ResponsesAnswer
from wireproof.rules.registry import view
from wireproof.rules.views import Evidence, Traffic
from wireproof.wire.exchange import Json
from wireproof.wire.frames import Frame, Stream


class ResponseObject(Evidence):
    """A response in its last form: a plain body, or the one in a stream's terminal event."""

    answer: ResponsesAnswer
    fields: Json
    sent: Json  # the request, or nothing if it is not known or was broken on purpose


class ResponseEvents(Evidence):
    """A stream that ran to the end of its body, with what the state machine made of it."""

    stream: Stream
    answer: ResponsesAnswer
    reader: StreamReader
    is_completed: bool
    irregular: list[Frame]  # the events whose `event:` line is not their type, or whose number is not their position


def _whole_answer(seen: Traffic) -> ResponsesAnswer | None:
    reply = seen.reply
    if seen.operation is not seen.contract.generation or not reply.whole:
        return None
    return reply.answer if isinstance(reply.answer, ResponsesAnswer) else None


@view(protocol="responses")
def response_object(seen: Traffic) -> ResponseObject | None:
    answer = _whole_answer(seen)
    if not (answer and answer.native) or (answer.reader and not answer.reader.terminal):
        return None
    return ResponseObject(seen.reply, seen.contract, answer, answer.native, seen.reply.options.native)


@view(protocol="responses")
def response_events(seen: Traffic) -> ResponseEvents | None:
    stream = seen.reply.stream
    if not (stream and stream.events and (answer := _whole_answer(seen)) and answer.reader):
        return None
    is_completed = bool(stream.end and not stream.error and type_of(stream.end) == COMPLETED)
    irregular = [
        frame
        for position, frame in enumerate(stream.events)
        if type(event := frame.value) is dict
        and (event.get("type") != frame.event.name or event.get("sequence_number") != position)
    ]
    return ResponseEvents(seen.reply, seen.contract, stream, answer, answer.reader, is_completed, irregular)
