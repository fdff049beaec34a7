"""SubQ's conversations, echoes and stream ending, on Responses."""

from wireproof.protocols.responses.events import DONE
from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.rules.responses.echoes import unechoed
from wireproof.rules.responses.views import ResponseEvents, ResponseObject
from wireproof.rules.subq.chat import echo_gaps
from wireproof.wire.values import as_dict, as_text, preview

_ECHOED = ("instructions", "tools", "text", "reasoning")
_NOT_INHERITED = ("instructions", "tools")


@rule("conversation.present", when=lambda seen: seen.sent.get("store") is not False and not seen.reply.failure)
def conversation_present(seen: ResponseObject) -> Findings:
    """The page does not say whether a turn that is not stored belongs to a conversation."""
    conversation = seen.fields.get("conversation")
    if not as_text(as_dict(conversation).get("id")):
        yield Finding(seen.answer.at("/conversation"), "an object with an `id`", preview(conversation))


@rule("echo.promised", when=lambda seen: seen.sent and not seen.reply.failure)
def promised_settings_echoed(seen: ResponseObject) -> Findings:
    yield from unechoed(seen, _ECHOED)
    for name in _NOT_INHERITED:
        if seen.fields.get(name) and not seen.sent.get(name):
            yield Finding(seen.answer.at(f"/{name}"), "none, as in the request", preview(seen.fields[name]))


@rule("metadata.echoed", when=lambda seen: seen.sent and not seen.reply.failure, after=[Group.SCHEMA])
def metadata_echoed(seen: ResponseObject) -> Findings:
    sent = as_dict(seen.sent.get("metadata"))
    if seen.answer.reader and (created := seen.answer.reader.created):
        echoed = as_dict(created.value.get("response")).get("metadata")
        yield from echo_gaps(sent, echoed, f"{created.at} /response/metadata")
    yield from echo_gaps(sent, seen.fields.get("metadata"), seen.answer.at("/metadata"))


@rule("stream.no-marker", when=lambda seen: seen.stream.end)
def no_marker(seen: ResponseEvents) -> Findings:
    for frame in seen.stream.after_end:
        if frame.event.data == DONE:
            yield Finding(frame.at, "the end of the body", "[DONE]")
