"""What holds across the chunks of one stream."""

from wireproof.chat import OUTPUT, place
from wireproof.contract.schema import preview
from wireproof.rules.registry import Finding, Findings, rule
from wireproof.rules.views import Shape, Stream, Streamed

_FRAMING = ("stream.frames-are-json", "stream.utf8", "stream.done", "stream.done-is-last", "chunks.schema")
_FINISHING = (*_FRAMING, "chunks.choice-index", "finish.known")


@rule("chunks.schema", when=lambda shape: shape.reply.stream, after=("response.media-type",))
def chunk_schema(shape: Shape) -> Findings:
    yield from shape.unclaimed()


def _changes(seen: Stream, name: str) -> Findings:
    first = seen.completion.head.get(name)
    for frame in seen.stream.chunks:
        chunk = frame.value
        value = chunk.get(name, first) if type(chunk) is dict else first
        if value != first and type(value) is type(first):
            yield Finding(place(frame.number, f"/{name}"), f"{preview(first)}, as before", preview(value))
            return


@rule("chunks.one-id", when=lambda seen: len(seen.stream.chunks) > 1)
def one_id(seen: Stream) -> Findings:
    yield from _changes(seen, "id")


@rule("chunks.steady", when=lambda seen: len(seen.stream.chunks) > 1, after=("chunks.one-id",))
def steady(seen: Stream) -> Findings:
    yield from _changes(seen, "created")
    yield from _changes(seen, "model")


@rule("chunks.no-filler", when=lambda seen: seen.stream.frames)
def no_filler(seen: Stream) -> Findings:
    for frame in seen.stream.fillers[:1]:
        yield Finding(place(frame.number, "/id"), "the completion's id and object", "empty strings")


@rule("chunks.choice-index", when=lambda seen: seen.completion.choices and seen.reply.ask.n)
def choice_index(seen: Stream) -> Findings:
    n = seen.reply.ask.n or 1
    for choice in [choice for choice in seen.completion.choices if not 0 <= (choice.index or 0) < n][:1]:
        yield Finding(choice.pieces[0].at("/index"), f"an index from 0 and below {n}", str(choice.index))


@rule("finish.reached", after=_FINISHING)
def every_choice_finishes(chat: Streamed) -> Findings:
    for choice in [choice for choice in chat.choices if not choice.finish][:1]:
        yield Finding("end of stream", f"a finish_reason for choice {choice.index}", "none in any chunk")


@rule("finish.is-last", after=("finish.known",))
def nothing_after_finish(chat: Streamed) -> Findings:
    for choice in chat.choices:
        ended = choice.finish.frame if choice.finish else float("inf")
        for piece in choice.pieces:
            if piece.frame > ended and any(map(piece.message.get, OUTPUT)):
                yield Finding(
                    piece.within(), f"no more output after the finish in frame {ended}", preview(piece.message)
                )
                break


@rule("finish.once", after=("finish.is-last", "finish.known"))
def one_finish(chat: Streamed) -> Findings:
    for choice in chat.choices:
        for piece in [piece for piece in choice.pieces if piece.finish][1:2]:
            yield Finding(piece.at("/finish_reason"), "one finish for each choice", f"{preview(piece.finish)} again")


@rule("finish.key-present", after=("finish.reached",))
def finish_key_present(chat: Streamed) -> Findings:
    for piece in [piece for choice in chat.choices for piece in choice.pieces if "finish_reason" not in piece.raw][:1]:
        yield Finding(piece.at("/finish_reason"), "null until the finish", "it is missing")


@rule("chunks.role", after=_FINISHING)
def role_first_and_once(chat: Streamed) -> Findings:
    for choice in chat.choices:
        opening = next((piece for piece in choice.pieces if piece.message), choice.pieces[0])
        if not opening.message.get("role"):
            yield Finding(opening.within("/role"), '"assistant" in the first delta', "it is missing")
        for piece in [piece for piece in choice.pieces if piece.message.get("role")][1:2]:
            yield Finding(piece.within("/role"), "the role in the first delta only", "it is sent again")


@rule("chunks.not-cumulative")
def not_cumulative(chat: Streamed) -> Findings:
    for choice in chat.choices:
        previous, length, count, growing = "", 0, 0, 0
        for piece in choice.pieces:
            if not (text := piece.text):
                continue
            size = len(text)
            growing = growing + 1 if size > len(previous) and text.startswith(previous) and previous.strip() else 0
            replays = 10 <= length <= size and count >= 2 and text.startswith(choice.text[:length])
            if (growing >= 2 or replays) and len(set(text)) > 3:
                yield Finding(piece.within("/content"), "only the new text", preview(text))
                break
            previous, length, count = text, length + size, count + 1
