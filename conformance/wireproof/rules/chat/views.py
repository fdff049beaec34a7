"""Views that only Chat exchanges offer."""

from collections.abc import Sequence

from wireproof.conversation import Options
from wireproof.protocols.base import MODELS
from wireproof.protocols.chat import EMBEDDINGS
from wireproof.protocols.chat.response import ChatAnswer, ChatChoice
from wireproof.rules.registry import view
from wireproof.rules.views import Answered, Evidence, SchemaCheck
from wireproof.wire.exchange import Json
from wireproof.wire.frames import Stream
from wireproof.wire.values import as_dict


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


class Listing(Evidence):
    """The entries of a model list or of an embeddings response that fits its schema."""

    operation: str
    entries: list[Json]


@view(protocol="chat")
def listing(seen: SchemaCheck) -> Listing | None:
    if seen.operation.name not in (MODELS, EMBEDDINGS) or seen.violations:
        return None
    entries = as_dict(seen.reply.json).get("data")
    if type(entries) is not list:
        return None
    return Listing(seen.reply, seen.contract, seen.operation.name, [as_dict(entry) for entry in entries])
