"""SubQ's hidden reasoning and echoed metadata, on Chat Completions."""

import re

from msgspec import UNSET

from wireproof.rules.chat.views import Chunks, Completion
from wireproof.rules.registry import Finding, Findings, rule
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, parse_json, preview

ABSENT = "absent"
_THOUGHT = re.compile(r"(?!.*signature).*(reasoning|think|thought)|(reason|analysis|rationale|scratchpad|trace|cot)$")


@rule("reasoning.hidden", when=lambda seen: seen.choices)
def reasoning_hidden(seen: Completion) -> Findings:
    for choice in seen.choices:
        for piece in choice.pieces:
            for name, value in piece.message.items():
                if name != "content" and value and isinstance(value, str | list | dict) and _THOUGHT.match(name):
                    yield Finding(piece.within(f"/{name}"), "no reasoning text", preview(value))
                    return


def _spells(text: str, value: object) -> bool:
    """The page says that numbers and booleans become strings, but not how they are spelled."""
    read = text if type(value) is str else parse_json(text.lower())[0]
    return read == value and isinstance(read, bool) == isinstance(value, bool)


def echo_gaps(sent: Json, echoed: object, at: str) -> Findings:
    """How an echo differs from the metadata that was sent, with each value as a string."""
    if type(echoed) is not dict or echoed.keys() != sent.keys():
        yield Finding(at, preview(sent), preview(echoed))
        return
    for name, value in sent.items():
        if type(echoed[name]) is not str or not _spells(echoed[name], value):
            yield Finding(f"{at}/{name}", f"{preview(value, 60)} as a string", preview(echoed[name], 60))


@rule("metadata.echoed", when=lambda seen: seen.options.native and not seen.reply.stream)
def metadata_echoed(seen: Completion) -> Findings:
    sent, echoed = as_dict(seen.options.native.get("metadata")), seen.answer.native.get("metadata", ABSENT)
    when_omitted = seen.reply.intent.context.omitted if seen.reply.intent else UNSET
    if sent:
        yield from echo_gaps(sent, seen.answer.native.get("metadata"), "/metadata")
    elif echoed not in (ABSENT, None, {}):
        yield Finding("/metadata", "no metadata", preview(echoed))
    elif when_omitted is not UNSET and echoed != when_omitted:
        yield Finding("/metadata", f"{preview(when_omitted)}, as when the request omits it", preview(echoed))


@rule("metadata.not-in-chunks", when=lambda seen: seen.options.native.get("metadata"))
def metadata_not_in_chunks(seen: Chunks) -> Findings:
    for frame in seen.stream.events:
        if (metadata := as_dict(frame.value).get("metadata")) is not None:
            yield Finding(f"{frame.at} /metadata", "no metadata in a chunk", preview(metadata))
            return
