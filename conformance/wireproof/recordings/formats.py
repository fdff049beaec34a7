"""Other tools' recordings. Each reader turns one entry into an Exchange, and raises if it cannot."""

import base64
import json
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from msgspec.structs import replace

from wireproof.wire.compression import unpack, unpacked_request
from wireproof.wire.exchange import Ending, Exchange, Headers, Json, Request, Response, fold_headers

Reader = Callable[[Any], Exchange]
LONGEST_DETAIL = 200  # characters of a recorder's own error


def _bytes(body: Any) -> bytes | None:
    """A body as bytes. Some recorders keep a JSON body already parsed."""
    if body is None or isinstance(body, bytes):
        return body
    text = body if isinstance(body, str) else json.dumps(body, default=str)
    return text.encode(errors="surrogatepass")


def _headers(headers: Any) -> Headers | None:
    """Headers from a mapping or from pairs."""
    pairs = headers.items() if isinstance(headers, dict) else headers or ()
    return fold_headers((name, _header_value(value)) for name, value in pairs) or None


def _header_value(value: Any) -> Any:
    if isinstance(value, list):
        return [_header_value(item) for item in value]
    return value.decode("latin-1") if isinstance(value, bytes) else value


def exchange_of(request: Request | None, status: Any, headers: Headers | None, body: bytes | None) -> Exchange:
    """An entry with no status or no body, such as an aborted request, has no response to judge."""
    request = request and unpacked_request(request)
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
    return exchange_of(request, status, _headers(got.get("headers")), _cassette_body(got))


def read_har(entry: Json) -> Exchange:
    sent, got = entry["request"], entry["response"]
    sent_body = _bytes((sent.get("postData") or {}).get("text"))
    request = Request(str(sent["method"]), str(sent["url"]), _har_headers(sent), sent_body)
    exchange = exchange_of(request, got["status"], _har_headers(got), _har_body(got.get("content") or {}))
    failure = got.get("_error") or got.get("_failureText")  # Chromium's and Playwright's names
    if failure and exchange.response:
        ending: Ending = "abandoned" if "ABORTED" in failure else "cut"
        return replace(exchange, ending=ending, detail=str(failure)[:LONGEST_DETAIL])
    return exchange


def _har_headers(message: Json) -> Headers | None:
    return _headers([(header["name"], header["value"]) for header in message.get("headers") or ()])


def _har_body(content: Json) -> bytes | None:
    text = content.get("text")
    if not text:  # browsers leave it out or empty when they did not keep the body
        return None
    if content.get("encoding") != "base64" and not content.get("_isBinary"):
        return _bytes(text)
    chunks = json.loads(text) if text.startswith("[") else [text]  # Polly keeps a list
    decode = bytes.fromhex if content.get("_isBinary") else base64.b64decode
    return b"".join(map(decode, chunks))


def read_nock(entry: Json) -> Exchange:
    raw = entry.get("rawHeaders") or entry.get("headers")
    headers = _headers(zip(raw[::2], raw[1::2], strict=False) if isinstance(raw, list) else raw)
    url = f"{entry['scope']}{entry['path']}"
    request = Request(str(entry["method"]), url, _headers(entry.get("reqheaders")), _bytes(entry.get("body") or None))
    body = entry["response"]
    if entry.get("responseIsBinary") or (isinstance(body, list) and "content-encoding" in (headers or {})):
        body = bytes.fromhex("".join(body))
    return exchange_of(request, entry["status"], headers, _bytes(body))


def read_body(body: bytes) -> Exchange:
    """A raw event stream or a bare JSON body: no request, status or headers."""
    return Exchange(None, Response(None, None, body))


def entries_of(document: Any) -> tuple[Reader, list[Any]] | None:
    """The reader and the entries of a parsed JSON or YAML file, if it is a recording."""
    match document:
        case {"log": {"entries": list(entries)}}:
            return read_har, entries
        case {"interactions": list(entries)} | {"http_interactions": list(entries)}:
            return read_cassette, entries
        case {"requests": list(requests), "responses": list(responses)}:
            return read_cassette, [{"request": sent, "response": got} for sent, got in zip_longest(requests, responses)]
        case [{"scope": _, "path": _}, *_] | []:
            return read_nock, document
    return None
