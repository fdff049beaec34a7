"""The settings that a response repeats from its request."""

from math import isclose
from typing import Any

from wireproof.conversation import NO_CAP
from wireproof.rules.registry import Finding, Findings, rule
from wireproof.rules.responses.views import ResponseObject
from wireproof.wire.values import as_dict, as_list, as_number, preview

_SETTINGS = (
    "instructions",
    "max_output_tokens",
    "metadata",
    "parallel_tool_calls",
    "temperature",
    "text",
    "tool_choice",
    "tools",
    "top_p",
)
_STATE_FIELDS = {"previous_response_id": str, "store": bool}
_ROUNDING = 1e-5  # a server may keep a sampling value as a 32-bit float


def _essence(name: str, value: Any) -> Any:
    """The part of a setting that its echo must keep. Servers fill in defaults for the rest."""
    match name:
        case "tools":
            return [tool.get("name") for tool in map(as_dict, as_list(value)) if tool.get("type") == "function"]
        case "tool_choice" if type(value) is dict:
            return value.get("name")
        case "text":
            return as_dict(as_dict(value).get("format")).get("type")
        case "reasoning":
            return as_dict(value).get("effort")
        case "metadata":
            return sorted(as_dict(value))
    return value


def _is_echo(name: str, sent: Any, echoed: Any) -> bool:
    wanted = _essence(name, sent)
    if wanted in (None, "", []) or wanted == _essence(name, echoed):
        return True
    number, echoed_number = as_number(sent), as_number(echoed)
    if number is None or echoed_number is None:
        return False
    is_clamped_cap = number >= NO_CAP > echoed_number
    return is_clamped_cap or isclose(number, echoed_number, abs_tol=_ROUNDING)


def _missing_echo(seen: ResponseObject, name: str) -> Finding:
    actual = preview(seen.fields[name]) if name in seen.fields else "it is missing"
    return Finding(seen.answer.at(f"/{name}"), f"{preview(seen.sent[name])}, as in the request", actual)


@rule("echo.settings", when=lambda seen: seen.sent and not seen.reply.failure, after=["limits.cap"])
def settings_echoed(seen: ResponseObject) -> Findings:
    return unechoed(seen, _SETTINGS)


def unechoed(seen: ResponseObject, settings: tuple[str, ...]) -> Findings:
    for name in settings:
        sent, echoed = seen.sent.get(name), seen.fields.get(name)
        if sent is not None and sent != echoed and not _is_echo(name, sent, echoed):
            yield _missing_echo(seen, name)


def _concerns_state(seen: ResponseObject) -> bool:
    """A server without state may answer `store: true` with false, which is the truth."""
    return bool(seen.sent.get("store") is False or seen.sent.get("previous_response_id")) and not seen.reply.failure


@rule("echo.state", when=_concerns_state, after=["echo.settings", "state.previous-used"])
def state_echoed(seen: ResponseObject) -> Findings:
    for name, kind in _STATE_FIELDS.items():
        sent = seen.sent.get(name)
        if type(sent) is kind and sent != seen.fields.get(name):
            yield _missing_echo(seen, name)
