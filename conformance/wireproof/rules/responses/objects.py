"""The response object, plain or at the end of a stream: its shape, status, items and usage."""

from wireproof.protocols.responses.events import ARGUMENTS_KEY, MESSAGE, REASONING
from wireproof.protocols.responses.response import UNFINISHED, Item
from wireproof.rules.registry import Finding, Findings, Group, rule
from wireproof.rules.relay.scope import may_be_translated
from wireproof.rules.responses.views import ResponseObject
from wireproof.rules.views import Counts, SchemaCheck
from wireproof.wire.values import as_dict, as_list, as_number, as_text, preview

ENCRYPTED_REASONING = "reasoning.encrypted_content"
LATEST_SECOND = 10**11  # in the year 5138; a time in milliseconds is past it
_USAGE_DETAILS = ("input_tokens_details", "output_tokens_details")


@rule("response.schema", when=lambda seen: seen.reply.answer, group=Group.SCHEMA, protocol="responses")
def response_schema(seen: SchemaCheck) -> Findings:
    yield from seen.claimed_by("response.schema")


@rule("items.schema", when=lambda seen: seen.reply.answer, protocol="responses")
def items_schema(seen: SchemaCheck) -> Findings:
    yield from seen.claimed_by("items.schema")


@rule("status.schema", when=lambda seen: seen.reply.answer, group=Group.FINISH, protocol="responses")
def status_schema(seen: SchemaCheck) -> Findings:
    yield from seen.claimed_by("status.schema")


@rule("status.finished", when=lambda seen: not seen.reply.stream, group=Group.FINISH)
def finished(seen: ResponseObject) -> Findings:
    if seen.answer.status in UNFINISHED and not (seen.sent or seen.fields).get("background"):
        yield Finding("/status", "a finished response, since `background` is not set", preview(seen.answer.status))


@rule("status.details", after=["body.no-error", "response.schema", "lifecycle.end-matches-status"], group=Group.FINISH)
def status_has_its_details(seen: ResponseObject) -> Findings:
    answer, details, error = seen.answer, seen.fields.get("incomplete_details"), seen.fields.get("error")
    reason = as_text(as_dict(details).get("reason"))
    if answer.status == "completed":
        if reason:
            yield Finding(answer.at("/incomplete_details"), "null in a completed response", preview(details))
        if error:
            yield Finding(answer.at("/error"), "null in a completed response", preview(error))
    elif answer.status == "incomplete" and not reason:
        yield Finding(answer.at("/incomplete_details"), "an object with the `reason`", preview(details))
    elif answer.status == "failed" and not as_dict(error):
        yield Finding(answer.at("/error"), "an object that says why the response failed", preview(error))


@rule("identity.created")
def created_in_seconds(seen: ResponseObject) -> Findings:
    created = as_number(seen.fields.get("created_at")) or 0
    if created > LATEST_SECOND:
        yield Finding(seen.answer.at("/created_at"), "Unix seconds", str(created))


@rule(
    "items.ids-distinct",
    when=lambda seen: len(seen.answer.items) > 1,
    after=["items.schema", "items.added", "items.indexed", "tools.ids-distinct"],
)
def item_ids_distinct(seen: ResponseObject) -> Findings:
    taken = set()
    for item in seen.answer.items:
        item_id = as_text(item.fields.get("id"))
        if item_id and item_id in taken:
            yield Finding(item.at("/id"), "an id of its own", preview(item_id))
        taken.add(item_id)


def _was_cut_by_cap(seen: ResponseObject) -> bool:
    return bool(seen.answer.output and seen.answer.choices and seen.answer.choices[0].finish == "cap")


@rule("limits.cut-item", when=_was_cut_by_cap, after=[Group.FINISH])
def cut_item_is_incomplete(seen: ResponseObject) -> Findings:
    last = seen.answer.output[-1]
    if last.type in (MESSAGE, *ARGUMENTS_KEY) and last.fields.get("status") == "completed":
        yield Finding(last.at("/status"), '"incomplete", since the cap cut this item short', '"completed"')


def _hidden_reasoning(seen: ResponseObject) -> list[Item]:
    """The reasoning items that should be encrypted. One that shows its raw text needs no other form."""
    if ENCRYPTED_REASONING not in as_list(seen.sent.get("include")) or seen.reply.failure:
        return []
    if may_be_translated(seen.reply):  # the upstream may have no such form; a relay rule checks where it has
        return []
    whole = None if seen.answer.status == "completed" else -1  # the cap may have cut the last item short
    items = [*seen.answer.items[:whole], *seen.answer.output[:whole]]
    return [item for item in items if item.type == REASONING and not item.fields.get("content")]


@rule("reasoning.encrypted", when=_hidden_reasoning, after=["items.schema", "items.closed", "items.added"])
def encrypted_on_request(seen: ResponseObject) -> Findings:
    for item in _hidden_reasoning(seen):
        if not item.fields.get("encrypted_content"):
            yield Finding(item.at("/encrypted_content"), "the encrypted reasoning, as `include` asks", "none")
            return


@rule("usage.details", after=["usage.schema"], protocol="responses")
def usage_has_details(seen: Counts) -> Findings:
    for name in _USAGE_DETAILS:
        if seen.usage.native.get(name) is None:
            yield Finding(seen.usage.at(f"/{name}"), "an object, with a count of 0 if need be", "none")


@rule("usage.both-counted", after=["usage.total-is-sum", "usage.not-negative"], protocol="responses")
def both_counted(seen: Counts) -> Findings:
    reply, usage = seen.reply, seen.usage
    if seen.output and not seen.input and not (reply.intent and reply.intent.kind == "invalid"):
        yield Finding(usage.at(usage.pointers.input), "the input counted, as the output is", "0")
    elif seen.input and not seen.output and (reply.text or reply.calls):
        yield Finding(usage.at(usage.pointers.output), "the output counted, as the input is", "0")
