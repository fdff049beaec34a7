"""Faults that only a drawn request shows: refusals of histories, tool schemas, sizes and bounds."""

import json
import re
from itertools import pairwise
from typing import Any

from wireproof.reference.faults.chat import fault, legal
from wireproof.reference.faults.moves import Condition, only, refuse, sent
from wireproof.reference.turn import Turn
from wireproof.wire.exchange import Json

CASES = "generated.valid"
SMALL_BUFFER = 32 << 10  # bytes
SMALL_WINDOW = 3000  # bytes of a request, its white space apart


def _messages(turn: Turn) -> list[Json]:
    return turn.fields["messages"] if turn.is_completion else []


def _follows(earlier: str, later: str) -> Condition:
    return lambda turn: (earlier, later) in pairwise(message["role"] for message in _messages(turn))


def _has_result_parts(turn: Turn) -> bool:
    return any(message["role"] == "tool" and isinstance(message["content"], list) for message in _messages(turn))


def _has_broken_arguments(turn: Turn) -> bool:
    calls = [call for message in _messages(turn) for call in message.get("tool_calls") or ()]
    try:
        for call in calls:
            json.loads(call["function"]["arguments"] or "{}")
    except ValueError:
        return True
    return False


def _has_unanchored_pattern(turn: Turn) -> bool:
    return turn.is_completion and re.search(r'"pattern": "[^^]', json.dumps(turn.fields.get("tools"))) is not None


def _body(turn: Turn) -> bytes:
    return turn.request.body or b""


def _has_lone_surrogate(turn: Turn) -> bool:
    return re.search("[\ud800-\udfff]", json.dumps(turn.fields, ensure_ascii=False)) is not None


def _refuses(name: str, rule: str, condition: Condition, *refusal: Any) -> None:
    fault(name, rule, "admit", only(condition, refuse(*refusal)), profile="openai", cases=CASES)


_refuses("refuses-result-parts", "accepts.valid-requests", _has_result_parts)
_refuses("refuses-cut-off-arguments", "accepts.histories", _has_broken_arguments)
_refuses("refuses-later-system", "accepts.histories", _follows("assistant", "system"))
_refuses("refuses-user-after-result", "accepts.histories", _follows("tool", "user"))
_refuses("refuses-developer-turns", "accepts.histories", sent('"role":"developer"'))
_refuses("refuses-null-tool-calls", "accepts.histories", sent('"tool_calls":null'))
_refuses("refuses-unanchored-pattern", "accepts.tool-schemas", _has_unanchored_pattern)
_refuses("refuses-schema-references", "accepts.tool-schemas", sent('"$ref"'))
_refuses("small-body-buffer", "accepts.large-body", lambda turn: len(_body(turn)) > SMALL_BUFFER, 413)
_refuses(
    "refuses-top-p-zero", "accepts.inferred-bounds", lambda turn: turn.is_completion and turn.fields.get("top_p") == 0
)
_refuses("500-on-lone-surrogate", "errors.no-5xx-on-bad-input", _has_lone_surrogate, 500, "upstream_error")

legal("refuses-lone-surrogate", "admit", only(_has_lone_surrogate, refuse()), profile="openai", cases=CASES)
legal(
    "small-window",
    "admit",
    only(
        lambda turn: turn.is_completion and len(b"".join(_body(turn).split())) > SMALL_WINDOW,
        refuse(400, "context_length_exceeded", "The request does not fit the context window."),
    ),
    profile="openai",
    cases=CASES,
)
fault(
    "refuses-null-temperature",
    "accepts.histories",
    "admit",
    only(sent('"temperature":null'), refuse()),
    "openai",
    cases=CASES,
)
fault(
    "500-without-user-turn",
    "errors.no-5xx-on-bad-input",
    "admit",
    only(sent('"messages":[{"role":"assistant","content":"OK"}]'), refuse(500, "upstream_error")),
    "openai",
    cases=CASES,
)
