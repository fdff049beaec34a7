"""Our own format: JSON Lines, one exchange a line. Any log can export its smallest form."""

import errno
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec
from msgspec import UNSET, Struct, UnsetType

from wireproof.errors import InputError
from wireproof.wire.compression import unpack
from wireproof.wire.exchange import Ending, Exchange, Headers, Intent, Leak, Request, Response, Timing, fold_headers

FILE = "exchanges.jsonl"
Body = str | dict[str, Any] | list[Any] | None  # logs often hold a JSON body already parsed


class LineRequest(Struct, omit_defaults=True, gc=False):
    url: str
    method: str | None = None
    headers: dict[str, Any] | None = None
    body: Body = None
    body_base64: bytes | None = None


class LineResponse(Struct, omit_defaults=True, gc=False):
    status: int
    headers: dict[str, Any] | None = None
    body: Body | UnsetType = UNSET
    body_base64: bytes | None = None


class LogLine(Struct):
    """A line from a log whose other fields happen to have our names."""

    response: LineResponse | None
    request: LineRequest | None = None
    format: Any = None
    ending: Any = None


class Line(Struct, omit_defaults=True, gc=False, kw_only=True):
    """One exchange. `response` is null if none came."""

    format: Literal[1] | None = None
    request: LineRequest | None = None
    response: LineResponse | None
    ending: Ending = "complete"
    detail: str = ""
    intent: Intent | None = None
    timing: Timing | None = None
    leaks: tuple[Leak, ...] = ()
    upstream: "tuple[Line, ...]" = ()
    caller: str = ""  # the test that made the call
    seal: str = ""  # in a finished live run: it ties the line to those before it


_decode = msgspec.json.Decoder(Line, strict=False).decode


def read_line(data: bytes, source: str) -> Exchange:
    try:
        line = _decode(data)
    except msgspec.ValidationError:
        logged = msgspec.json.decode(data, type=LogLine, strict=False)
        if type(logged.format) is int:
            raise
        ending: Ending = logged.ending if logged.ending in get_args(Ending) else "complete"
        line = Line(request=logged.request, response=logged.response, ending=ending)
    return _exchange(line, source)


def _exchange(line: Line, source: str) -> Exchange:
    request = None
    if sent := line.request:
        request = Request(sent.method or "POST", sent.url, _headers(sent.headers), _bytes(sent.body, sent.body_base64))
    response = _response(line.response, is_ours=line.format is not None) if line.response else None
    upstream = tuple(_exchange(side, source) for side in line.upstream) if line.upstream else ()
    return Exchange(
        request, response, line.ending, line.detail, line.intent, line.timing, line.leaks, upstream, source, line.caller
    )


def _response(got: LineResponse, *, is_ours: bool) -> Response:
    headers = _headers(got.headers)
    if got.body_base64 is not None:
        encoding = (headers or {}).get("content-encoding", "")
        body = got.body_base64 if is_ours else unpack(got.body_base64, encoding)  # ours are stored decompressed
    elif got.body is UNSET:
        raise InputError("the response has no `body`")
    else:
        body = _bytes(got.body, None) or b""
    return Response(got.status, headers, body)


def _headers(headers: dict[str, Any] | None) -> Headers | None:
    if not headers:
        return None
    try:  # joining is the quickest way to see that every value is text, as in most logs
        names, _ = "".join(headers), "".join(headers.values())
    except TypeError:
        return fold_headers(headers.items())
    if names == names.lower():
        return headers
    return dict(zip(map(str.lower, headers), headers.values(), strict=True))


def _bytes(body: Body, binary: bytes | None) -> bytes | None:
    if isinstance(body, str):
        return body.encode()
    return binary if body is None else msgspec.json.encode(body)


def write_line(exchange: Exchange) -> bytes:
    return msgspec.json.encode(_line(exchange)) + b"\n"


def _line(exchange: Exchange) -> Line:
    sent, got = exchange.request, exchange.response
    return Line(
        format=1,
        request=LineRequest(sent.url, sent.method, sent.headers, **_body(sent.body)) if sent else None,
        response=LineResponse(got.status or 0, got.headers, **_body(got.body)) if got else None,
        ending=exchange.ending,
        detail=exchange.detail,
        intent=exchange.intent,
        timing=exchange.timing,
        leaks=exchange.leaks,
        upstream=tuple(_line(side) for side in exchange.upstream),
        caller=exchange.caller,
    )


def _body(body: bytes | None) -> dict[str, Any]:
    try:
        return {} if body is None else {"body": body.decode()}
    except UnicodeDecodeError:
        return {"body_base64": body}


def append(path: Path, exchange: Exchange) -> None:
    """One unbuffered write, so that a kill, or another process's write, never splits a line."""
    line = write_line(exchange)
    with path.open("ab", buffering=0) as file:
        if (written := file.write(line)) < len(line):
            file.truncate(file.seek(0, os.SEEK_END) - written)
            raise OSError(errno.ENOSPC, "No space left on device", str(path))


def rewrite(path: Path, change: Callable[[Exchange], Exchange]) -> bool:
    """Change each exchange of our own evidence, and say whether any differs. The file is replaced in one step."""
    changed, draft = False, path.with_name(f".{path.name}.new")
    try:
        with path.open("rb") as old, draft.open("wb") as new:
            for line in old:
                new_line = write_line(change(read_line(line, "")))
                changed = changed or new_line != line
                new.write(new_line)
        if changed:
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return changed
