"""Reading a refusal for what it says about the model. Each function is pure."""

import re
from collections.abc import Iterable

from wireproof.reply import Reply
from wireproof.wire.values import as_text

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")  # the least first
LONGEST_MESSAGE = 1000  # characters that are searched

_UNSUPPORTED = re.compile(
    r"unsupported|not (currently |yet |be )?support|n['\u2019]t support|no longer support|deprecated"
    r"|unrecognized request argument|unknown parameter|only (the default|.{0,30}\b(allowed|supported|accepted))"
    r"|may only be set to|cannot both be specified|temperature\W+must be 1(\.0)?(?![\d.]| or)",
    re.IGNORECASE,
)
_LISTS_VALUES = re.compile(r"(supported|valid|allowed|accepted) (values|efforts)|one of|should be", re.IGNORECASE)
_CAP_RAN_OUT = re.compile(r"could not finish the (message|tool call)", re.IGNORECASE)
_LEAST_VALUE = re.compile(r"(?:>=|at least|greater than or equal to|minimum(?: value)?(?: is| of|:)) ?(\d{1,3})\b")
_CALL_ID_FORM = re.compile(
    r"(call[ _]id|tool_calls\S*\.id).*(length|too long|characters|a-z|alphanumeric|letters)", re.IGNORECASE
)
_UNSIGNED_CALL = re.compile(r"thought[ _]?signature|missing .?reasoning_content", re.IGNORECASE)
_NO_SUCH_DEPLOYMENT = "DeploymentNotFound"


def message_of(reply: Reply) -> str:
    """The words of a clean refusal: a whole 400 whose error has a message. "" for any other reply."""
    if reply.status != 400 or not reply.whole:
        return ""
    if isinstance(reply.json, list) and reply.json:  # one service wraps its envelope in an array
        error = reply.protocol.read_error(reply.json[0])
    else:
        error = reply.error or (reply.json if isinstance(reply.json, dict) else {})
    return as_text(error.get("message"))[:LONGEST_MESSAGE]


def named_parameter(reply: Reply, candidates: Iterable[str]) -> str:
    """Which of these fields of the request a refusal is about: its `param`, or else the first that it mentions."""
    sent = [name for name in candidates if name in reply.options.native]
    if param := as_text(reply.error.get("param")):
        top_level = re.split(r"[.\[]", param)[0]
        return top_level if top_level in sent else ""
    message = message_of(reply)
    mentions = {name: re.search(rf"(?<![\w.]){name}\b", message, re.IGNORECASE) for name in sent}
    positions = {name: found.start() for name, found in mentions.items() if found}
    return min(positions, key=positions.__getitem__, default="")


def says_unsupported(reply: Reply) -> bool:
    return _UNSUPPORTED.search(f"{reply.code} {message_of(reply)}") is not None


def listed_efforts(reply: Reply) -> list[str]:
    """The efforts that a refusal offers in place of the one that was sent, the least first."""
    words = re.findall(r"[a-z_]+", message_of(reply).lower())
    return [effort for effort in EFFORTS if effort in words and effort != reply.options.effort]


def refuses_effort(reply: Reply, effort_fields: tuple[str, ...]) -> bool:
    message = message_of(reply)
    if not any(name in reply.options.native for name in effort_fields):
        return False
    is_named = named_parameter(reply, effort_fields) or re.search(r"\beffort\b", message, re.IGNORECASE)
    offers_others = _LISTS_VALUES.search(message) and listed_efforts(reply)
    return bool(is_named and (says_unsupported(reply) or offers_others))


def refuses_tools_with_effort(reply: Reply) -> bool:
    message = message_of(reply).lower()
    names_both = "tools" in message and "effort" in message
    return bool(reply.options.tools) and reply.options.effort != "none" and names_both and says_unsupported(reply)


def refuses_top_p_here(reply: Reply) -> bool:
    """Whether `top_p` is refused at 0, or beside a temperature of 0. No contract promises either."""
    options = reply.options
    is_corner = options.top_p == 0 or (options.temperature == 0 and options.top_p not in (None, 1))
    return is_corner and named_parameter(reply, ["top_p"]) == "top_p"


def cap_ran_out(reply: Reply) -> bool:
    return _CAP_RAN_OUT.search(message_of(reply)) is not None


def least_cap(reply: Reply, cap_fields: Iterable[str]) -> int:
    """The smallest cap that a refusal asks for, if that is above the cap that was sent. Otherwise 0."""
    found = _LEAST_VALUE.search(message_of(reply)) if named_parameter(reply, cap_fields) else None
    least = int(found[1]) if found else 0
    return least if 0 < (reply.options.cap or 0) < least else 0


def refuses_call_id(reply: Reply) -> bool:
    return _CALL_ID_FORM.search(message_of(reply)) is not None


def wants_signed_calls(reply: Reply) -> bool:
    return _UNSIGNED_CALL.search(message_of(reply)) is not None


def is_not_deployed(reply: Reply) -> bool:
    """Whether a listed model is only in the service's catalogue, and not set up for this account."""
    return reply.status == 404 and reply.code == _NO_SUCH_DEPLOYMENT
