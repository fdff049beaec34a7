"""HTTP as `curl -i` and HTTPie print it."""

import json
import re
from collections.abc import Iterator

from msgspec import Struct

from wireproof.errors import InputError
from wireproof.recordings.formats import exchange_of
from wireproof.wire.exchange import Exchange, Headers, Request, fold_headers
from wireproof.wire.values import parse_json

_HEAD = re.compile(
    rb"(?:\A\s*|(?<=[\r\n}>]))"
    rb"(?:HTTP/[\d.]+ (?P<status>\d{3})[^\r\n\"]*|(?P<method>[A-Z]{3,7}) (?P<target>\S+) HTTP/[\d.]+)(?:\r\n?+|\n)"
    rb"(?P<headers>(?:[^\s:]+:[^\r\n]*(?:\r\n?+|\n))*)[ \t]*(?:\r\n?|\n|\Z)"
)
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]+\r\n[{\[de:]")
_INDENTED_DATA = re.compile(rb"^data: (\{\r?\n(?: {4}.*\n)++\})\r?$", re.MULTILINE)
_HTTPIE_INDENT = 4


class Printed(Struct):
    """One response, with its request if that was printed too."""

    request: Request | None
    status: int
    headers: Headers | None
    body: bytes


def printed_responses(data: bytes) -> Iterator[Printed]:
    """Each final response, past any `100 Continue`, proxy greeting or redirect."""
    heads = list(_HEAD.finditer(data))
    if heads and not any(head["status"] for head in heads):
        raise InputError("it holds requests, and no response")
    if not heads:
        raise InputError("the HTTP headers do not end in a blank line")
    request = None
    for head, following in zip(heads, [*heads[1:], None], strict=True):
        headers = _headers(head["headers"])
        body = data[head.end() : following.start() if following else None]
        if head["method"]:
            request = _request(head["method"].decode(), head["target"].decode("latin-1"), headers, body)
            continue
        status = int(head["status"])
        is_last = following is None or following["method"]
        if is_last or (body.strip() and status // 100 != 3):
            yield Printed(request, status, headers, body)
            request = None


def _headers(block: bytes) -> Headers | None:
    fields = [line.partition(":") for line in re.split(r"[\r\n]+", block.decode("latin-1")) if line]
    return fold_headers((name, value.strip()) for name, _, value in fields) or None


def _request(method: str, target: str, headers: Headers | None, body: bytes) -> Request:
    host = (headers or {}).get("host")
    url = f"http://{host}{target}" if host and target.startswith("/") else target  # the scheme is not printed
    return Request(method, url, headers, body.strip() or None)


def read_printed(printed: Printed) -> Exchange:
    is_chunked = "chunked" in (printed.headers or {}).get("transfer-encoding", "")
    if is_chunked and _CHUNK_SIZE.match(printed.body):
        raise InputError("the body still has its chunk sizes; save it without `--raw`")
    refuse_reformatted(printed.body)
    body = re.sub(rb"(?<=[}\n])%d\s*\Z" % printed.status, b"", printed.body)  # from curl -w '%{http_code}'
    return exchange_of(printed.request, printed.status, printed.headers, body)


def refuse_reformatted(body: bytes) -> None:
    """HTTPie sorts and indents each event, which breaks the stream. A gateway that only indents is still judged."""
    if not (first := _INDENTED_DATA.search(body)):
        return
    value, malformed = parse_json(first[1])
    as_httpie_prints = json.dumps(value, indent=_HTTPIE_INDENT, sort_keys=True, ensure_ascii=False)
    if not malformed and first[1].replace(b"\r", b"") == as_httpie_prints.encode():
        raise InputError("its events were reformatted, as HTTPie does; save it with `--pretty=none`, or use `curl -si`")
