"""A successful body: strict JSON that fits the document's schema, and a sound completion in it."""

import re

from wireproof.chat import place
from wireproof.contract.schema import preview
from wireproof.rules.registry import Finding, Findings, rule
from wireproof.rules.views import Body, Chat, Probed, Shape

_MARKUP = re.compile(r"</?think>|</?tool_call>|<\|[a-z_]{3,20}(\|>|\|?\Z)")
MARKERS = ("quokka7141", "zebu2718", "narwhal3141")  # each goes in one of several concurrent prompts


@rule("body.json", after=("response.media-type",))
def strict_json(body: Body) -> Findings:
    reply = body.reply
    if reply.malformed or reply.stream:
        yield Finding(
            "body", "strict JSON in UTF-8", f"{reply.malformed or 'an event stream'}: {preview(reply.body, 80)}"
        )


@rule("body.no-error", when=lambda body: type(body.reply.json) is dict)
def no_error(body: Body) -> Findings:
    if error := body.reply.json.get("error"):
        yield Finding("/error", "a status of 400 or more with an error", preview(error))


@rule("body.schema", when=lambda shape: not shape.reply.stream)
def body_schema(shape: Shape) -> Findings:
    yield from shape.unclaimed()


@rule("choices.present", after=("body.schema", "chunks.schema", "stream.utf8", "stream.frames-are-json", "stream.done"))
def choices_present(chat: Chat) -> Findings:
    if not chat.choices:
        yield Finding("end of stream" if chat.reply.stream else "/choices", "at least one choice", "none")


@rule("choices.indexed", when=lambda chat: chat.choices and not chat.reply.stream, after=("body.schema",))
def choices_indexed(chat: Chat) -> Findings:
    for position, choice in enumerate(chat.choices):
        if choice.index != position and position not in [other.index for other in chat.choices]:
            yield Finding(f"/choices/{position}/index", "indexes that run from 0", preview(choice.index))


@rule("finish.known", when=lambda shape: shape.reply.choices)
def finish_known(shape: Shape) -> Findings:
    known = shape.contract.profile.finish_reasons
    for choice in shape.reply.choices:
        for piece in choice.pieces:
            if type(piece.finish) is str and piece.finish not in known:
                yield Finding(piece.at("/finish_reason"), f"one of {', '.join(known)}", preview(piece.finish))
                return


@rule("identity.filled", when=lambda chat: chat.completion.head)
def identity_filled(chat: Chat) -> Findings:
    for name in ("id", "model"):
        if chat.completion.head.get(name) == "":
            yield Finding(place(chat.completion.head_frame, f"/{name}"), "a value", "the empty string")


@rule("identity.created", when=lambda chat: type(chat.completion.head.get("created")) is int)
def created_in_seconds(chat: Chat) -> Findings:
    if not 10**9 <= (created := chat.completion.head["created"]) < 10**10:
        yield Finding(place(chat.completion.head_frame, "/created"), "a time in Unix seconds", str(created))


@rule("content.no-markup", when=lambda chat: chat.choices)
def no_markup(chat: Chat) -> Findings:
    for choice in chat.choices:
        if "<" in choice.text and (found := _MARKUP.search(choice.text)) and found[0] not in chat.ask.prompt:
            piece = next(piece for piece in choice.pieces if "<" in piece.text)
            yield Finding(piece.within("/content"), "no template markup", preview(choice.text[found.start() :], 80))


@rule("concurrency.no-mixing", when=lambda chat: chat.intent.cause == "concurrent")
def no_mixing(chat: Probed) -> Findings:
    prompt, said = chat.ask.prompt, chat.reply.text
    for marker in MARKERS:
        if marker in said and marker not in prompt:
            yield Finding("body", "only this request's own text", f"{marker}, from another request's prompt")
