"""A successful body: strict JSON that fits the document's schema, and a sound answer in it."""

import re

from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.rules.views import UNCLAIMED, Answered, JsonBody, ProbeAnswer, SchemaCheck
from wireproof.wire.values import preview

_MARKUP = re.compile(
    r"</?think>|</?tool_call>|<\|[a-z_]{3,20}(\|>|\|?\Z)|</s>\s*\Z|<(start|end)_of_turn>|<\uff5c[\w\u2581]{3,30}\uff5c>"
)
MARKERS = ("quokka7141", "zebu2718", "narwhal3141")  # each goes in one of several concurrent prompts
CONCURRENT = "concurrent"  # the cause of those requests


@rule("body.json", after=["response.media-type"])
def strict_json(seen: JsonBody) -> Findings:
    reply = seen.reply
    if reply.malformed and not reply.body.strip():
        yield Finding("body", "a JSON body", preview(reply.body, 80))
    elif reply.malformed or reply.stream:
        problem = reply.malformed or "an event stream"
        yield Finding("body", "strict JSON in UTF-8", f"{problem}: {preview(reply.body, 80)}")


@rule("body.no-error", when=lambda seen: type(seen.reply.json) is dict)
def no_error(seen: JsonBody) -> Findings:
    if error := seen.reply.json.get("error"):
        yield Finding("/error", "a status of 400 or more with an error", preview(error))


@rule("body.schema", when=lambda seen: not seen.reply.stream, group=Group.SCHEMA)
def body_schema(seen: SchemaCheck) -> Findings:
    yield from seen.claimed_by(UNCLAIMED)


@rule("identity.filled", when=lambda seen: seen.answer.native)
def identity_filled(seen: Answered) -> Findings:
    for name in ("id", "model"):
        if seen.answer.native.get(name) == "":
            yield Finding(seen.answer.at(f"/{name}"), "a value", "the empty string")


@rule("content.no-markup", when=lambda seen: seen.choices, group=Group.TEXT)
def no_markup(seen: Answered) -> Findings:
    for choice in seen.choices:
        found = _MARKUP.search(choice.text) if "<" in choice.text else None
        if found and found[0].strip() not in seen.reply.prompt.text:
            yield Finding(choice.text_at("<"), "no template markup", preview(choice.text[found.start() :], 80))


@rule("concurrency.no-mixing", when=lambda seen: seen.intent.cause == CONCURRENT)
def no_mixing(seen: ProbeAnswer) -> Findings:
    asked, choice = seen.reply.prompt.text, seen.choices[0]
    for marker in MARKERS:
        if marker in choice.text and marker not in asked:
            actual = f"{marker}, from another request's prompt"
            yield Finding(choice.text_at(marker), "only this request's own text", actual)
