"""Other tools' recordings. Each reader turns one entry into an Exchange, and raises if it cannot."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from wireproof.errors import InputError
from wireproof.wire.compression import unpack
from wireproof.wire.exchange import Exchange, Headers, Json, Request, Response, fold_headers

Reader = Callable[[Any], Exchange]
_HEAD = re.compile(
    rb"(?:\A\s*|(?<=[\r\n}>]))HTTP/[\d.]+ (\d{3})[^\r\n\"]*(?:\r\n?+|\n)"  # the status line
    rb"((?:[^\s:]+:[^\r\n]*(?:\r\n?+|\n))*)[ \t]*(?:\r\n?|\n|\Z)"  # the headers, and a blank line
)


def _bytes(body: Any) -> bytes | None:
    if body is None or isinstance(body, bytes):
        return body
    return (body if isinstance(body, str) else json.dumps(body, default=str)).encode(errors="surrogatepass")


def _headers(headers: Any) -> Headers | None:
    if isinstance(headers, dict):
        values = [value if isinstance(value, list) else [value] for value in headers.values()]
        text = [[item.decode("latin-1") if isinstance(item, bytes) else item for item in value] for value in values]
        headers = zip(headers, text, strict=True)
    return fold_headers(headers or ()) or None


def _exchange(request: Request | None, status: Any, headers: Headers | None, body: bytes | None) -> Exchange:
    """An entry with no status or no body, such as an aborted request, has no response to judge."""
    if body is None or not status or int(status) < 100:
        return Exchange(request, None)
    return Exchange(request, Response(int(status), headers, unpack(body, (headers or {}).get("content-encoding", ""))))


def _cassette_body(message: Json) -> bytes | None:
    body = message.get("body")
    if isinstance(body, dict) and "base64_string" in body:  # Ruby VCR
        return base64.b64decode(body["base64_string"])
    if isinstance(body, dict) and "string" in body:  # VCR.py and Ruby VCR
        return _bytes(body["string"] or "")
    for key in ("parsed_body", "content"):  # pydantic-ai, and VCR.py's older form for httpx
        if key in message:
            return _bytes(message[key])
    return _bytes(body)


def read_cassette(entry: Json) -> Exchange:
    """VCR.py, Ruby VCR and go-vcr differ only in a few names."""
    sent, got = entry["request"], entry["response"]
    url = sent.get("uri") or sent["url"]
    request = Request(str(sent["method"]).upper(), str(url), _headers(sent.get("headers")), _cassette_body(sent))
    status = got.get("code") or got.get("status_code") or got["status"]
    status = status["code"] if isinstance(status, dict) else status
    return _exchange(request, status, _headers(got.get("headers")), _cassette_body(got))


def read_har(entry: Json) -> Exchange:
    sent, got = entry["request"], entry["response"]
    sent_headers, headers = (
        _headers([(header["name"], header["value"]) for header in side.get("headers") or ()]) for side in (sent, got)
    )
    request = Request(
        str(sent["method"]), str(sent["url"]), sent_headers, _bytes((sent.get("postData") or {}).get("text"))
    )
    content = got.get("content") or {}
    text = content.get("text")
    if text and (content.get("encoding") == "base64" or content.get("_isBinary")):
        decode = bytes.fromhex if content.get("_isBinary") else base64.b64decode
        body: bytes | None = b"".join(map(decode, json.loads(text) if text[0] == "[" else [text]))  # Polly: chunks
    else:
        body = _bytes(text or None)  # browsers leave it out or empty when they did not keep the body
    exchange = _exchange(request, got["status"], headers, body)
    failure = got.get("_error") or got.get("_failureText")  # Chromium's and Playwright's names
    if failure and exchange.response:
        return replace(exchange, ending="abandoned" if "ABORTED" in failure else "cut", detail=str(failure)[:200])
    return exchange


def read_nock(entry: Json) -> Exchange:
    raw = entry.get("rawHeaders") or entry.get("headers")
    headers = _headers(zip(raw[::2], raw[1::2], strict=False) if isinstance(raw, list) else raw)
    url = f"{entry['scope']}{entry['path']}"
    request = Request(str(entry["method"]), url, _headers(entry.get("reqheaders")), _bytes(entry.get("body") or None))
    body = entry["response"]
    if entry.get("responseIsBinary") or (isinstance(body, list) and "content-encoding" in (headers or {})):
        body = bytes.fromhex("".join(body))
    return _exchange(request, entry["status"], headers, _bytes(body))


def read_body(body: bytes) -> Exchange:
    """A raw event stream or a bare JSON body: no request, status or headers."""
    return Exchange(None, Response(None, None, body))


def read_curl(entry: tuple[int, bytes, bytes]) -> Exchange:
    status, head, body = entry
    if re.match(rb"[0-9a-fA-F]+\r\n[{\[d:]", body) and b"chunked" in head:
        raise InputError("the body still has its chunk sizes; save it without `--raw`")
    body = re.sub(rb"(?<=[}\n])%d\s*\Z" % status, b"", body)  # from -w '%{http_code}'
    pairs = [line.partition(":")[::2] for line in re.split(r"[\r\n]+", head.decode("latin-1")) if line]
    return _exchange(None, status, _headers([(name, value.strip()) for name, value in pairs]), body)


def curl_entries(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each final response in `curl -i` output, past any `100 Continue`, proxy greeting or redirect."""
    heads = list(_HEAD.finditer(data))
    if not heads:
        raise InputError("the HTTP headers do not end in a blank line")
    for head, following in zip(heads, [*heads[1:], None], strict=True):
        status, body = int(head[1]), data[head.end() : following.start() if following else None]
        if not following or (body.strip() and status // 100 != 3):
            yield status, head[2], body


def entries_of(document: Any) -> tuple[Reader, list[Any]] | None:
    """The reader and the entries of a parsed JSON or YAML file, if it is a recording."""
    match document:
        case {"log": {"entries": list(entries)}}:
            return read_har, entries
        case {"interactions": list(entries)} | {"http_interactions": list(entries)}:
            return read_cassette, entries
        case {"requests": list(requests), "responses": list(responses)}:
            return read_cassette, [{"request": a, "response": b} for a, b in zip(requests, responses, strict=False)]
        case [{"scope": _}, *_] | []:
            return read_nock, document
    return None
