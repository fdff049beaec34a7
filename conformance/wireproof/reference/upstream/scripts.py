"""What the upstream's model says for each marker, on every protocol. `forms` and `delivery` add the rest."""

import json
import re
import secrets

from wireproof.conversation import Prompt
from wireproof.reference import model
from wireproof.reference.generation import Call, Generation

MARKER = re.compile(rb"wireproof-script:([a-z0-9-]+):[0-9a-f]{12}")
STALL, SLOW = 13.0, 3.0  # seconds
STALLS = ("stall-head", "stall-first", "stall-middle", "stall-in-line")
MID_STREAM = ("cut", "cut-cleanly", "cut-cleanly-in-call", "error-event", "error-event-first")
STATUSES = (400, 500, 502, 503, 529, 429, 401)
FAILURES = (
    *MID_STREAM,
    "failed",
    "garbage-html",
    "garbage-json",
    "garbage-empty",
    *(f"status-{status}" for status in STATUSES),
)
STOPS = ("END", "끝!")
CITED_URL = "https://example.com/cited"
THOUGHTS = ["Let", " me", " think", " it over."]
# No estimate of a real prompt gives these counts.
INPUT_TOKENS, CACHED_TOKENS, CACHE_WRITES = 137, 101, 11
_AWKWARD = ["안녕", " 🌊", " a\u2028b\u2029c\u0085d", "\r\n\r\ndata: ", "[DONE]", " ", "\n", ' "q" \\n', " end "]
_LONG_DELTA = "long " + "0123456789" * 60  # padding makes its line long, since a gateway may give each letter a frame


def marker(script: str) -> str:
    return f"wireproof-script:{script}:{secrets.token_hex(6)}"


def _words(count: int) -> list[str]:
    return [f" word{number}" for number in range(count)]


def _call(name: str = "get_weather", **arguments: object) -> Call:
    return Call(name, json.dumps(arguments, ensure_ascii=False), f"up_{secrets.token_hex(6)}")


def _calls() -> list[Call]:
    return [_call(city="Lisbon", days=2, hours=[0.5, None], exact=False), _call(city='서울 "🌊"\n')]


def answer_for(script: str, prompt: Prompt) -> Generation:
    answer = _written(script, prompt)
    answer.input_tokens = INPUT_TOKENS
    answer.counted_output = answer.output_tokens
    model.apply_stops(answer, prompt.stops)
    return answer


def _written(script: str, prompt: Prompt) -> Generation:
    match script:
        case "awkward":
            return Generation(list(_AWKWARD))
        case "long-line":
            return Generation([*_words(2), _LONG_DELTA, " end"])
        case "disconnect":
            return Generation(_words(30))
        case "stops":  # the last stop comes first, so a gateway that keeps only the first lets it through
            return Generation(["one ", "끝", "! two", " EN", "D three"])
        case "json":
            return Generation(['{"city":', ' "Lisbon"}'])
        case "length":
            return Generation(_words(3), "cap")
        case "fills-cap":
            return Generation(_words(min(prompt.cap or model.MAX_OUTPUT, model.MAX_OUTPUT)), "cap")
        case "filtered" | "refusal":
            return Generation(["I cannot", " help", " with that."], "filtered")
        case "cached":
            return Generation(_words(6), reasoning=list(THOUGHTS), cached_tokens=CACHED_TOKENS)
        case "reasoning" | "reasons-again":
            return Generation(_words(6), reasoning=list(THOUGHTS))
        case "reasoned-call":
            return Generation([], "tool_call", list(THOUGHTS), _calls())
        case "signed-call":  # its reasoning is signed, and has no text
            return Generation([], "tool_call", [""], [_call(city="Lisbon")])
        case "call" | "named-call":
            return Generation([], "tool_call", calls=[_call(city="Lisbon")])
        case "calls" | "late-name" | "cut-cleanly-in-call":
            return Generation([], "tool_call", calls=_calls())
        case "whole-calls":
            return Generation([], "tool_call", calls=[*_calls(), _call("get_time")])
        case "text-and-calls":
            return Generation(_words(3), "tool_call", calls=_calls())
        case "call-at-cap":
            return Generation([], "cap", calls=[Call("get_weather", '{"city": "Lis', _call().id, is_cut=True)])
    return Generation(_words(6))
