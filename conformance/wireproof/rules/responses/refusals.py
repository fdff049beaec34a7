"""Refusals that only Responses judges."""

import re

from wireproof.rules.registry import Finding, Findings, rule
from wireproof.rules.views import Probe, Refusal
from wireproof.wire.values import preview

TOOLS_OFFERED = "tools"  # the cause of the request that finds out whether a model takes tools
# As in tools[0].function, tools.0.function, ["tools", 0, "function"] and missing field `function`.
_MISSES_FUNCTION = re.compile(
    r"(tools\W{1,4}0\W{1,4}|missing field \W{1,2})function\b(?![./]\w|\W{1,2},\s*\W{1,2}(name|param))"
)


@rule("accepts.flat-tools", when=lambda seen: seen.intent.cause == TOOLS_OFFERED, protocol="responses")
def flat_tools_accepted(seen: Probe) -> Findings:
    """A model may have no tools. But a refusal that misses a tool's `function` wants the nested form of Chat."""
    reply = seen.reply
    if reply.refused and _MISSES_FUNCTION.search(reply.body.decode(errors="replace")):
        yield Finding("status", "200 for a tool whose `name` and `parameters` are at its top", reply.gist)


@rule("errors.media-type", when=lambda seen: "/" in seen.reply.media and not seen.reply.malformed, protocol="responses")
def error_is_labelled_json(seen: Refusal) -> Findings:
    if not seen.reply.media.endswith("json"):
        yield Finding("header content-type", "application/json", preview(seen.reply.headers["content-type"]))
