"""Going up: the upstream gets a valid request that means what the client's did."""

from collections.abc import Iterator
from typing import Any

from wireproof.conversation import NO_CAP, Prompt, Reasoning, Tool, ToolChoice, ToolResult
from wireproof.redaction.credentials import key_of
from wireproof.redaction.masking import MASK
from wireproof.rules.registry import Findings, rule
from wireproof.rules.relay.scope import scripted
from wireproof.rules.relay.sides import (
    Check,
    Checks,
    Relayed,
    across,
    comparison,
    field_for,
    history_of,
    parts_of,
)
from wireproof.rules.relay.turns import NOTHING, compare_turns
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, as_text, preview

UPSTREAM_REFUSAL = "upstream refusal: "  # begins the message of a refusal that no script asked for
# Fields without a neutral form. Those that change the answer must arrive, or be refused, on any protocol.
SAMPLING_FIELDS = ("seed", "presence_penalty", "frequency_penalty", "logit_bias", "top_k")
SAME_PROTOCOL_FIELDS = ("verbosity", "truncation", "max_tool_calls", "name", "detail")
_NO_ARGUMENTS: Json = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
_AUTO = ToolChoice("auto")


@comparison("relay.request-valid")
def request_valid(seen: Relayed) -> Checks:
    """The upstream checks each request against its protocol's contract, so its refusal is the evidence."""
    message = as_text(seen.upstream.error.get("message"))
    if not message.startswith(UPSTREAM_REFUSAL):
        yield Check("a valid request")
        return
    reason = message.removeprefix(UPSTREAM_REFUSAL)
    place = f"request {reason.split()[0]}" if reason.startswith("/") else "request"
    yield Check("a valid request", across("request", place, f"a valid {seen.upstream.protocol.title} request", reason))


def _is_compared(seen: Relayed) -> bool:
    return not seen.is_meant_to_fail


@comparison("relay.request-intact", after=["relay.request-valid"])
def request_intact(seen: Relayed) -> Checks:
    if _is_compared(seen):
        yield from compare_turns(seen)
        yield from _tools(seen)
        yield from _stops(seen)
        yield from _cap(seen)
        for name in ("temperature", "top_p"):
            if getattr(seen.reply.options, name) is not None:
                yield _option(seen, "sampling values", name)


def _option(seen: Relayed, subject: str, name: str, *, is_kept: bool = False) -> Check:
    """Compare one neutral option, unless the caller already knows that it is kept in another form."""
    sent, got = getattr(seen.reply.options, name), getattr(seen.upstream.options, name)
    if is_kept or sent == got:
        return Check(subject)
    places = (field_for(side.protocol, **{name: sent}) for side in (seen.reply, seen.upstream))
    actual = NOTHING if got in (None, ()) else preview(got)
    return Check(subject, across(next(places), next(places), f"{name} {preview(sent)}", actual))


def _tools(seen: Relayed) -> Checks:
    sent, got = seen.reply.options, seen.upstream.options
    for position, tool in enumerate(sent.tools):
        difference = next(_tool_differences(tool, got.tool(tool.name)), None)
        yield Check("tool schemas", difference and across(f"request /tools/{position}", "request /tools", *difference))
    if sent.tools and (sent.tool_choice or _AUTO, got.tool_choice or _AUTO) != (_AUTO, _AUTO):
        yield _option(seen, "tool choice", "tool_choice")


def _tool_differences(sent: Tool, got: Tool | None) -> Iterator[tuple[str, str]]:
    if got is None:
        yield f"the tool {sent.name}", NOTHING
        return
    if sent.description and sent.description != got.description:
        yield f"the description {preview(sent.description)}", preview(got.description)
    if not (_takes_no_arguments(sent) and _takes_no_arguments(got)):
        yield from _schema_differences(sent.schema, got.schema, f"{sent.name}'s schema ")


def _takes_no_arguments(tool: Tool) -> bool:
    return all(_NO_ARGUMENTS.get(key) == value for key, value in as_dict(tool.schema).items())


def _schema_differences(sent: Any, got: Any, place: str) -> Iterator[tuple[str, str]]:
    if type(sent) is not dict or type(got) is not dict:
        if sent != got:
            yield f"{place.strip()}: {preview(sent)}", preview(got)
        return
    for key in sent | got:
        if key not in got:
            yield f"{place}/{key}: {preview(sent[key])}", NOTHING
        elif key not in sent:
            yield f"no {place}/{key}", preview(got[key])
        else:
            yield from _schema_differences(sent[key], got[key], f"{place}/{key}")


def _stops(seen: Relayed) -> Checks:
    """A gateway may apply a stop itself. One that it adds cuts answers short."""
    sent, got = seen.reply.options.stops, seen.upstream.options.stops
    if not (sent or got) or (seen.reply.refused and not got):
        return
    met = [stop for stop in sent if stop in seen.upstream.text]
    if not (met or seen.upstream.protocol.has_stops):  # nothing shows whether the gateway would have applied one
        return
    has_hung_up = bool(met) and not seen.upstream.whole
    applied = [stop for stop in sent if (stop in met or has_hung_up) and stop not in seen.reply.text]
    is_kept = set(got) <= set(sent) <= {*got, *applied}
    if sent:
        yield _option(seen, "stops", "stops", is_kept=is_kept)
    else:
        yield Check("stops", across("request", field_for(seen.upstream.protocol, stops=got), "no stop", preview(got)))


def _cap(seen: Relayed) -> Checks:
    """A cap may be raised to the upstream's minimum, or by a budget for reasoning that the client asked for."""
    sent, got = seen.reply.options, seen.upstream.options
    if sent.cap is None or sent.cap >= NO_CAP:
        return
    is_raised = (got.cap or 0) > sent.cap
    may_be_raised = got.cap == seen.upstream.protocol.least_cap or sent.effort not in (None, "none")
    yield _option(seen, "caps", "cap", is_kept=is_raised and may_be_raised)


@comparison("relay.details-forwarded", after=["relay.request-valid", "relay.request-intact"])
def details_forwarded(seen: Relayed) -> Checks:
    if not _is_compared(seen):
        return
    sent, got = seen.reply.prompt, seen.upstream.prompt
    if sent.parallel_calls is False and sent.tool_choice != ToolChoice("none"):
        yield _option(seen, "single-call limit", "parallel_calls")
    if sent.output_format:
        yield _option(seen, "output format", "output_format", is_kept=sent.output_format.schema in _output_schemas(got))
    if sent.effort not in (None, "none"):
        yield _effort(seen)
    for position, tool in enumerate(sent.tools):
        if tool.strict and (arrived := got.tool(tool.name)):
            loss = across(f"request /tools/{position}", "request /tools", "strict true", preview(arrived.strict))
            yield Check("strict tools", None if arrived.strict else loss)
    yield from _property_order(sent, got)
    if _has_failed_result(sent) and not seen.is_translated:  # only one protocol has a place for it
        loss = across(history_of(seen.reply), history_of(seen.upstream), "is_error true on the result", NOTHING)
        yield Check("failed results", None if _has_failed_result(got) else loss)


def _property_order(sent: Prompt, got: Prompt) -> Checks:
    """A model writes arguments in the order of their schema, so that order changes its answers."""
    for position, tool in enumerate(sent.tools):
        due, arrived = _property_names(tool), _property_names(got.tool(tool.name))
        if len(due) > 1 and sorted(due) == sorted(arrived):
            expected = f"{tool.name}'s properties in the order {preview(due)}"
            loss = across(f"request /tools/{position}", "request /tools", expected, preview(arrived))
            yield Check("order of properties", None if arrived == due else loss)


def _property_names(tool: Tool | None) -> list[str]:
    return list(as_dict(as_dict(tool and tool.schema).get("properties")))


def _output_schemas(prompt: Prompt) -> list[Any]:
    """The schemas that bind the answer. A forced tool is a common stand-in for an output format."""
    schemas = [prompt.output_format.schema] if prompt.output_format else []
    if prompt.tool_choice and prompt.tool_choice.mode == "required":
        schemas += [tool.schema for tool in prompt.tools]
    return schemas


def _has_failed_result(prompt: Prompt) -> bool:
    return any(isinstance(part, ToolResult) and part.is_error for part in parts_of(prompt))


def _thinking(prompt: Prompt) -> Json:
    """Messages turns reasoning on in a field apart from the effort."""
    thinking = as_dict(prompt.native.get("thinking"))
    return thinking if thinking.get("type") in ("enabled", "adaptive") else {}


def _effort(seen: Relayed) -> Check:
    sent, got = _thinking(seen.reply.prompt), _thinking(seen.upstream.prompt)
    if sent and not got and not seen.is_translated:
        return Check("effort", across("request /thinking", "request /thinking", preview(sent), NOTHING))
    is_a_budget = bool(got) and (seen.is_translated or "budget_tokens" in got)
    return _option(seen, "effort", "effort", is_kept=is_a_budget)


@comparison("relay.past-reasoning", after=["relay.request-valid"])
def past_reasoning(seen: Relayed) -> Checks:
    sent, got = seen.reply.prompt, seen.upstream.prompt
    issued = scripted(seen.reply).issued_signatures
    for thought in (part for part in parts_of(sent) if isinstance(part, Reasoning)):
        if difference := _replayed_wrongly(seen, thought, got, issued):
            yield Check("past reasoning", across(history_of(seen.reply), history_of(seen.upstream), *difference))
        elif _has_place_for_reasoning(seen):
            yield Check("past reasoning")


def _has_place_for_reasoning(seen: Relayed) -> bool:
    """A protocol that signs reasoning takes back only its own."""
    return not seen.is_translated or seen.upstream.protocol.name == "chat"


def _replayed_wrongly(seen: Relayed, sent: Reasoning, got: Prompt, issued: tuple[str, ...]) -> tuple[str, str] | None:
    arrived = [part for part in parts_of(got) if isinstance(part, Reasoning)]
    if sent.text and sent.text in got.text and sent.text not in seen.reply.prompt.text:
        return f"the reasoning {preview(sent.text)} kept apart from the text", "it is in a message's visible text"
    for thought in arrived:
        needs_signature = thought.signature or seen.upstream.protocol.name == "messages"
        if needs_signature and thought.signature not in issued:
            return "only signatures that the upstream gave", f"the signature {preview(thought.signature)}"
    if sent.signature in issued and not seen.is_translated:
        is_kept = any(thought.signature == sent.signature for thought in arrived)
        return None if is_kept else (f"the reasoning with the signature {preview(sent.signature)}", NOTHING)
    has_text = sent.text in "".join(thought.text for thought in arrived)
    return None if has_text or not _has_place_for_reasoning(seen) else (f"the reasoning {preview(sent.text)}", NOTHING)


@comparison("relay.options-forwarded", after=["relay.request-valid", "relay.request-intact"])
def options_forwarded(seen: Relayed) -> Checks:
    names = SAMPLING_FIELDS if seen.is_translated else (*SAMPLING_FIELDS, *SAME_PROTOCOL_FIELDS)
    arrived = [(name, value) for _, name, value in _own_fields(seen.upstream.options.native, "")]
    for pointer, name, value in _own_fields(seen.reply.options.native, ""):
        if name in names and _is_compared(seen):
            got = next((preview(other) for own, other in arrived if own == name), NOTHING)
            loss = across(f"request {pointer}", "request", f"{name} {preview(value)}, or a refusal", got)
            yield Check("other fields", None if (name, value) in arrived else loss)


def _own_fields(node: Any, pointer: str) -> Iterator[tuple[str, str, Any]]:
    """The pointer, name and value of each field of a request and of its messages, apart from tools and calls."""
    if type(node) is list:
        for position, item in enumerate(node):
            yield from _own_fields(item, f"{pointer}/{position}")
    elif type(node) is dict and node.get("type") not in ("function_call", "tool_use"):
        for name, value in node.items():
            yield f"{pointer}/{name}", name, value
            if name in ("messages", "input", "content", "image_url"):
                yield from _own_fields(value, f"{pointer}/{name}")


@rule("relay.cap-clamped", when=lambda seen: seen.intent.cause == "clamp")
def cap_clamped(seen: Relayed) -> Findings:
    ceiling = seen.intent.context.ceiling or (seen.reply.options.cap or 1) - 1
    forwarded = seen.upstream.options.cap or 0
    if forwarded > ceiling:
        places = [field_for(side.protocol, cap=forwarded) for side in (seen.reply, seen.upstream)]
        yield across(places[0], places[1], f"at most {ceiling}", str(forwarded))


@rule("relay.metadata-withheld", when=lambda seen: seen.reply.options.native.get("metadata"))
def metadata_withheld(seen: Relayed) -> Findings:
    forwarded = repr(seen.upstream.exchange.request)
    for value in seen.reply.options.native["metadata"].values():
        if value in forwarded:
            yield across("request /metadata", "request", "no trace of the metadata upstream", preview(value))


@rule("relay.caller-key-withheld", when=lambda seen: key_of(seen.reply.exchange.request))
def caller_key_withheld(seen: Relayed) -> Findings:
    if seen.upstream.exchange.leaks:
        yield across("request", "request", "the gateway's own credential", f"the caller's key, shown here as {MASK}")
