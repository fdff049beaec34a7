"""What holds across the chunks of one stream."""

from wireproof.protocols.chat.response import OUTPUT_FIELDS, ChatChoice, Piece
from wireproof.rules.chat.views import Chunks
from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.rules.views import UNCLAIMED, SchemaCheck
from wireproof.wire.frames import place
from wireproof.wire.values import preview

_UNREADABLE = (Group.FRAMING, Group.SCHEMA, "chunks.choice-index", "finish.known")


def _has_choices(seen: Chunks) -> object:
    return seen.choices


@rule(
    "chunks.schema",
    when=lambda seen: seen.reply.stream,
    after=["response.media-type"],
    group=Group.SCHEMA,
    protocol="chat",
)
def chunk_schema(seen: SchemaCheck) -> Findings:
    yield from seen.claimed_by(UNCLAIMED)


def _first_change(seen: Chunks, name: str) -> Findings:
    first = seen.answer.native.get(name)
    for frame in seen.stream.events:
        chunk = frame.value
        value = chunk.get(name, first) if type(chunk) is dict else first
        if value != first and type(value) is type(first):
            yield Finding(place(frame.number, f"/{name}"), f"{preview(first)}, as before", preview(value))
            return


@rule("chunks.one-id", when=lambda seen: len(seen.stream.events) > 1)
def one_id(seen: Chunks) -> Findings:
    yield from _first_change(seen, "id")


@rule("chunks.steady", when=lambda seen: len(seen.stream.events) > 1, after=["chunks.one-id"])
def steady(seen: Chunks) -> Findings:
    yield from _first_change(seen, "created")
    yield from _first_change(seen, "model")


@rule("chunks.no-filler", when=lambda seen: seen.stream.frames)
def no_filler(seen: Chunks) -> Findings:
    if fillers := seen.stream.fillers:
        yield Finding(place(fillers[0].number, "/id"), "the completion's id and object", "empty strings")


@rule("chunks.choice-index", when=lambda seen: seen.choices and seen.options.choices, group=Group.CALLS)
def choice_index(seen: Chunks) -> Findings:
    wanted = seen.options.choices or 1
    for choice in seen.choices:
        if not 0 <= (choice.index or 0) < wanted:
            yield Finding(choice.pieces[0].at("/index"), f"an index from 0 and below {wanted}", str(choice.index))
            return


@rule("finish.reached", when=_has_choices, after=_UNREADABLE, group=Group.FINISH)
def every_choice_finishes(seen: Chunks) -> Findings:
    for choice in seen.choices:
        if not choice.finish:
            yield Finding("end of stream", f"a finish_reason for choice {choice.index}", "none in any chunk")
            return


def _pieces_after_finish(choice: ChatChoice) -> list[Piece]:
    last = choice.last_piece
    if not last or last is choice.pieces[-1]:
        return []
    return [piece for piece in choice.pieces if piece.frame > last.frame]


@rule("finish.is-last", when=_has_choices, after=["finish.known"], group=Group.FINISH)
def nothing_after_finish(seen: Chunks) -> Findings:
    for choice in seen.choices:
        late = [piece for piece in _pieces_after_finish(choice) if any(map(piece.message.get, OUTPUT_FIELDS))]
        if late and choice.last_piece:
            expected = f"no more output after the finish in frame {choice.last_piece.frame}"
            yield Finding(late[0].within(), expected, preview(late[0].message))


@rule("finish.once", when=_has_choices, after=["finish.is-last", "finish.known"])
def one_finish(seen: Chunks) -> Findings:
    for choice in seen.choices:
        finishes = [piece for piece in choice.pieces if piece.finish]
        if len(finishes) > 1:
            again = finishes[1]
            yield Finding(again.at("/finish_reason"), "one finish for each choice", f"{preview(again.finish)} again")


@rule("finish.key-present", when=_has_choices, after=["finish.reached"])
def finish_key_present(seen: Chunks) -> Findings:
    for choice in seen.choices:
        for piece in choice.pieces:
            if "finish_reason" not in piece.raw:
                yield Finding(piece.at("/finish_reason"), "null until the finish", "it is missing")
                return


@rule("chunks.role-present", when=_has_choices, after=_UNREADABLE)
def role_is_present(seen: Chunks) -> Findings:
    for choice in seen.choices:
        if not any(piece.message.get("role") for piece in choice.pieces):
            yield Finding(choice.pieces[0].within("/role"), '"assistant" in some delta', "no delta has a role")


@rule("chunks.role", when=_has_choices, after=[*_UNREADABLE, "chunks.role-present"])
def role_first_and_once(seen: Chunks) -> Findings:
    for choice in seen.choices:
        opening = next((piece for piece in choice.pieces if piece.message), choice.pieces[0])
        if not opening.message.get("role"):
            yield Finding(opening.within("/role"), '"assistant" in the first delta', "it is missing")
        with_role = [piece for piece in choice.pieces if piece.message.get("role")]
        if len(with_role) > 1:
            yield Finding(with_role[1].within("/role"), "the role in the first delta only", "it is sent again")


@rule("stream.done-once", when=lambda seen: seen.stream.end, after=["stream.done-is-last"])
def done_once(seen: Chunks) -> Findings:
    if later := seen.stream.after_end:
        yield Finding(later[0].at, "one [DONE]", "another")
