"""Reasoning, metadata and the optional features. A refused feature is legal; an ignored one is not."""

import re

from wireproof.chat import as_dict, as_int, parse_json
from wireproof.contract.schema import preview
from wireproof.rules.registry import Finding, Findings, Undecided, rule
from wireproof.rules.tools import schema_gap
from wireproof.rules.views import Chat, Probe, Stream

_THOUGHT = re.compile(r"(?!.*signature).*(reasoning|think|thought)|(reason|analysis|rationale|scratchpad|trace|cot)$")
_FRAMING = ("stream.done", "stream.done-is-last", "stream.frames-are-json", "choices.present", "chunks.schema")


@rule("reasoning.hidden", when=lambda chat: chat.choices)
def reasoning_hidden(chat: Chat) -> Findings:
    for choice in chat.choices:
        for piece in choice.pieces:
            for name, value in piece.message.items():
                if name != "content" and value and isinstance(value, str | list | dict) and _THOUGHT.match(name):
                    yield Finding(piece.within(f"/{name}"), "no reasoning text", preview(value))
                    return


@rule(
    "reasoning.none-spends-nothing",
    when=lambda chat: chat.choices and chat.ask.fields.get("reasoning_effort") == "none",
    after=("reasoning.hidden", "body.schema", "chunks.schema"),
)
def none_spends_nothing(chat: Chat) -> Findings:
    ask, choice = chat.ask, chat.choices[0]
    roomy = (ask.cap or 0) >= 8 and not (ask.tools or ask.stops)
    if chat.completion.reasons:
        spent = preview(choice.reasoning) if choice.reasoning else f"{chat.completion.reasoning_tokens} tokens of it"
        yield Finding("body", "no reasoning with effort none", spent)
    elif roomy and choice.finish and choice.reason == "length" and not choice.text:
        yield Finding(choice.finish.within(), "visible content with effort none", f"all {ask.cap} tokens went unseen")


def _spells(text: str, value: object) -> bool:
    """The page says that numbers and booleans become strings, but not how they are spelled."""
    read = text if type(value) is str else parse_json(text.lower())[0]
    return read == value and isinstance(read, bool) == isinstance(value, bool)


@rule("metadata.echoed", when=lambda chat: chat.ask.fields and not chat.reply.stream)
def metadata_echoed(chat: Chat) -> Findings:
    sent, echoed = as_dict(chat.ask.fields.get("metadata")), chat.completion.head.get("metadata")
    if not sent:
        got = chat.completion.head.get("metadata", "absent")
        due = chat.reply.intent.known.get("omitted", got) if chat.reply.intent else got
        if echoed not in (None, {}):
            yield Finding("/metadata", "no metadata", preview(echoed))
        elif got != due:
            yield Finding("/metadata", f"{preview(due)}, as when the request omits it", preview(got))
    elif type(echoed) is not dict or echoed.keys() != sent.keys():
        yield Finding("/metadata", preview(sent), preview(echoed))
    else:
        for name, value in sent.items():
            back = echoed[name]
            if type(back) is not str or not _spells(back, value):
                yield Finding(f"/metadata/{name}", f"{preview(value, 60)} as a string", preview(back, 60))


@rule("metadata.not-in-chunks", when=lambda seen: seen.reply.ask.fields.get("metadata"))
def metadata_not_in_chunks(seen: Stream) -> Findings:
    for frame in [frame for frame in seen.stream.chunks if as_dict(frame.value).get("metadata") is not None][:1]:
        yield Finding(f"{frame.at} /metadata", "no metadata in a chunk", preview(frame.value["metadata"]))


@rule("features.n", when=lambda chat: (chat.ask.n or 1) > 1, after=(*_FRAMING, "chunks.choice-index"))
def n_choices(chat: Chat) -> Findings:
    if len(chat.choices) != chat.ask.n:
        yield Finding("body", f"{chat.ask.n} choices, or a refusal", str(len(chat.choices)))


@rule("features.logprobs", when=lambda chat: chat.ask.fields.get("logprobs") is True and chat.reply.text)
def logprobs(chat: Chat) -> Findings:
    pieces = chat.choices[0].pieces
    if not any(piece.raw.get("logprobs") for piece in pieces):
        yield Finding(pieces[0].at("/logprobs"), "log probabilities, or a refusal", "none")


@rule(
    "features.response-format",
    when=lambda chat: as_dict(chat.ask.fields.get("response_format")).get("type") in ("json_object", "json_schema"),
    after=(*_FRAMING, "chunks.not-cumulative"),
)
def response_format(chat: Chat) -> Findings:
    schema = as_dict(chat.ask.fields["response_format"].get("json_schema")).get("schema")
    for choice in chat.choices:
        value, malformed = parse_json(choice.text)
        at, cut = choice.pieces[0].within("/content"), choice.reason != "stop"
        if choice.calls or not choice.text.strip() or (cut and choice.text.lstrip()[0] in "{["):
            yield Undecided("the model wrote no whole answer")
        elif malformed or (schema is None and type(value) is not dict):
            yield Finding(at, "JSON content, or a refusal", preview(choice.text))
        elif gap := schema_gap(schema, value):
            yield Finding(at, *gap)


@rule(
    "features.stream-usage",
    when=lambda chat: chat.reply.stream and as_dict(chat.ask.fields.get("stream_options")).get("include_usage"),
    after=(*_FRAMING, "usage.schema"),
)
def stream_usage(chat: Chat) -> Findings:
    if chat.completion.usage is None:
        yield Finding("end of stream", "a chunk with usage, or a refusal", "none")


@rule("features.max-completion-tokens", when=lambda chat: as_int(chat.ask.fields.get("max_completion_tokens")))
def max_completion_tokens(chat: Chat) -> Findings:
    cap = chat.ask.fields["max_completion_tokens"] * (chat.ask.n or 1)
    used = chat.reply.tokens("completion_tokens") or len(chat.reply.text.split()) // 2
    if used > cap and not chat.completion.reasons:
        yield Finding("body", f"at most {cap} tokens, or a refusal", f"{used} tokens")


@rule("features.developer-role", when=lambda probe: "prompt_without" in probe.intent.known)
def developer_role(probe: Probe) -> Findings:
    without, counted = probe.intent.known["prompt_without"], probe.reply.tokens("prompt_tokens")
    if not (counted and without):
        yield Undecided("the role was refused, or the prompt was not counted")
    elif counted == without:
        yield Finding(
            "/usage/prompt_tokens", "the developer message counted, or a refusal", f"{counted}, as without it"
        )
