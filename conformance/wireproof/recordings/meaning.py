"""What a request asks for, in a form that is equal for requests that differ only in how they are written."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wireproof.conversation import Prompt
from wireproof.protocols import PROTOCOLS
from wireproof.protocols.base import WireProtocol, path_of
from wireproof.redaction.masking import MASK
from wireproof.wire.exchange import Json, Request
from wireproof.wire.values import parse_json

DIFFERENCES_SHOWN = 3
TEXT_SHOWN = 80  # characters of a value, around the place where it begins to differ

_UP_TO_VERSION = re.compile(r".*/v\d+[a-z\d]*(?=/)")
_PARAMETERS = ("after", "limit", "order", "stream")  # the others are credentials, versions or flags
# Fields that do not change what a model answers.
_BOOKKEEPING = frozenset({"user", "metadata", "safety_identifier", "prompt_cache_key", "store", "service_tier"})
# Ways of writing what a request means anyway.
_IMPLIED = [
    ("n", 1),
    *(("type", kind) for kind in ("text", "input_text", "output_text", "message")),
    *(("role", role) for role in ("user", "system")),
    ("detail", "auto"),
]

Field = tuple[str, str]  # a path, and the JSON of the value there


class Meaning(Struct, frozen=True):
    endpoint: str  # the method, and the path after the version
    fields: tuple[Field, ...]

    def differences_from(self, asked: "Meaning") -> str:
        """The first few fields in which this recorded request differs from another."""
        recorded, sent = dict(self.fields), dict(asked.fields)
        paths = _differing_paths(recorded, sent)
        shown = [_difference(path, recorded.get(path), sent.get(path)) for path in paths[:DIFFERENCES_SHOWN]]
        if len(paths) > DIFFERENCES_SHOWN:
            shown.append(f"and {len(paths) - DIFFERENCES_SHOWN} more")
        return "; ".join(shown)


def meaning_of(request: Request) -> Meaning:
    endpoint = _endpoint(request)
    query = parse_qsl(request.url.partition("?")[2])
    fields = sorted((f"?{name}", value) for name, value in query if name in _PARAMETERS)
    if request.body:
        fields += _body_fields(request.body, endpoint)
    return Meaning(endpoint, tuple(fields))


def nearest(asked: Meaning, candidates: list[Meaning]) -> Meaning:
    """The candidate that differs in the fewest fields, and then the one that shares the most words in those."""
    sent = dict(asked.fields)

    def distance(candidate: Meaning) -> tuple[bool, int, int]:
        recorded = dict(candidate.fields)
        paths = _differing_paths(recorded, sent)
        words = [set(recorded.get(path, "").split()) ^ set(sent.get(path, "").split()) for path in paths]
        return not recorded, len(paths), sum(map(len, words))

    return min(candidates, key=distance)


def _endpoint(request: Request) -> str:
    method, path = request.method.upper(), path_of(request.url)
    for protocol in PROTOCOLS.values():
        for operation in (protocol.operation, *protocol.other_operations):
            own_method, own_path = operation.split()
            if method == own_method and path.endswith(own_path):
                return operation
    return f"{method} {_UP_TO_VERSION.sub('', path)}"


def _body_fields(body: bytes, endpoint: str) -> list[Field]:
    sent, malformed = parse_json(body)
    protocol = next((each for each in PROTOCOLS.values() if each.operation == endpoint), None)
    try:
        if protocol and type(sent) is dict:
            return _prompt_fields(sent, protocol)
        if not malformed:
            return [(path, _json(value)) for path, value in _leaves(sent, "")]
    except RecursionError:
        pass  # it is compared byte for byte
    return [("body", body.decode(errors="backslashreplace"))]


def _prompt_fields(sent: Json, protocol: WireProtocol) -> list[Field]:
    """The neutral prompt, and then each value of the request that the prompt has no place for, such as a file."""
    prompt = _neutral_prompt(sent, protocol)
    leaves = list(_leaves(msgspec.to_builtins(prompt), ""))
    fields = [(path, _json(_parsed_arguments(path, value))) for path, value in leaves]
    texts = {value for _, value in leaves if type(value) is str}
    rewritten = {(_name(path), _json(value)) for path, value in _leaves(protocol.write_request(prompt), "")}
    for path, value in _leaves(_without_read_options(sent, protocol), ""):
        is_in_prompt = (_name(path), _json(value)) in rewritten or (type(value) is str and value in texts)
        is_idle = value is False or value == MASK or (_name(path), value) in _IMPLIED
        is_nested = path.count("/") > 1
        if not (is_idle or (is_in_prompt and is_nested) or _is_bookkeeping(path)):
            fields.append((f"request {path}", _json(value)))
    return fields


def _neutral_prompt(sent: Json, protocol: WireProtocol) -> Prompt:
    """The prompt without the fields that only say how it was written."""
    return replace(protocol.read_request(sent), native={}, cap_alias="")


def _without_read_options(sent: Json, protocol: WireProtocol) -> Json:
    """A request without the plain top-level fields that the prompt holds, under whichever name they were sent."""

    def read(body: Json) -> bytes:
        return msgspec.json.encode(_neutral_prompt(body, protocol))

    plain = [name for name, value in sent.items() if not isinstance(value, dict | list)]
    whole = read(sent)
    held = {
        name
        for name in plain
        if _json(sent[name]).encode() in whole
        and read({other: sent[other] for other in sent if other != name}) != whole
    }
    return {name: value for name, value in sent.items() if name not in held}


def _is_bookkeeping(path: str) -> bool:
    steps = path.split("/")
    return steps[1] in _BOOKKEEPING or "cache_control" in steps or steps[-1] == "status"


def _parsed_arguments(path: str, value: Any) -> Any:
    """A call's arguments are JSON text, whose spacing and order mean nothing."""
    if not path.endswith("/arguments") or type(value) is not str:
        return value
    parsed, malformed = parse_json(value)
    return value if malformed else parsed


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each plain value but null, with its JSON pointer. Fields come in order of name."""
    if isinstance(value, dict):
        for name in sorted(value):
            yield from _leaves(value[name], f"{path}/{name}")
            if value[name] == {} and path.endswith("/properties"):  # a property that takes any value
                yield f"{path}/{name}", "any"
    elif isinstance(value, list | tuple):
        for position, item in enumerate(value):
            yield from _leaves(item, f"{path}/{position}")
    elif value is not None:
        yield path, value


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _json(value: Any) -> str:
    if type(value) is float and value.is_integer():
        value = int(value)
    return msgspec.json.encode(value, order="sorted").decode()


def _differing_paths(recorded: dict[str, str], sent: dict[str, str]) -> list[str]:
    return [path for path in recorded | sent if recorded.get(path) != sent.get(path)]


def _difference(path: str, recorded: str | None, sent: str | None) -> str:
    pairs = zip(recorded or "", sent or "", strict=False)
    same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    start = max(same - TEXT_SHOWN // 2, 0)
    return f"{path}: recorded {_excerpt(recorded, start)}, sent {_excerpt(sent, start)}"


def _excerpt(text: str | None, start: int) -> str:
    if text is None:
        return "nothing"
    before = "…" if start else ""
    after = "…" if len(text) > start + TEXT_SHOWN else ""
    return before + text[start : start + TEXT_SHOWN] + after
