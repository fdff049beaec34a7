"""What the scripted upstream does for each marker: awkward but legal answers, delays, and failures."""

import re
import secrets

from wireproof.reference.chat import ChatEndpoint
from wireproof.reference.generation import Call, Generation
from wireproof.reference.turn import DONE, Refusal, Turn, encode, frame
from wireproof.serving import AbortError, Part
from wireproof.wire.exchange import Json, Request

STALL, SLOW = 13.0, 3.0  # seconds
MARKER = re.compile(rb"wireproof-script:([a-z0-9-]+):[0-9a-f]{12}")
MID_STREAM = ("cut", "cut-cleanly", "error-event")
FAILURES = (
    *MID_STREAM,
    "garbage-html",
    "garbage-json",
    "garbage-empty",
    *(f"status-{n}" for n in (400, 500, 502, 503, 429, 401)),
)
_HTML = b"<html><body><h1>Bad Gateway</h1></body></html>"


def marker(script: str) -> str:
    return f"wireproof-script:{script}:{secrets.token_hex(6)}"


def _answer(script: str) -> Generation:
    words = [f" word{number}" for number in range(30 if script == "disconnect" else 6)]
    calls = [Call("get_weather", f'{{"city": "{city}"}}', f"up_{len(city)}") for city in ("Lisbon", "서울 🌊")]
    answers = {
        "awkward": Generation(
            ["안녕", " 🌊", " a\u2028b\u2029c\u0085d", "\r\n\r\ndata: ", "[DONE]", " ", "\n", ' "q" \\n', " end"]
        ),
        "length": Generation(words[:3], "cap"),
        "calls": Generation([], "tool_call", calls=calls),
        "reasoning": Generation(words, reasoning=["Let", " me", " think."]),
    }
    answer = answers.get(script, Generation(words))
    answer.input_tokens = 137  # no estimate of the real prompt gives this
    return answer


def _error(status: int, credential: str) -> Json:
    """As careless providers do, it quotes the credential that it was sent."""
    return Refusal(status, "scripted_failure", f"The request with the key {credential} failed.").envelope()


def perform(script: str, fields: Json, credential: str) -> tuple[int, str, list[Part]]:
    """The status, media type and body for one script."""
    streams, model = fields.get("stream") is True, str(fields.get("model"))
    media = "text/event-stream" if streams else "application/json"
    if script.startswith("status-"):
        status = int(script[-3:])
        error = encode(_error(status, credential))
        return (status, "text/html", [_HTML]) if status == 502 else (status, "application/json", [error])
    if script.startswith("garbage-"):
        broken = b'{"id": "chatcmpl-1", "choices": [{"ind'
        bodies = {"html": _HTML, "json": b"data: " + broken + b"\n\n" if streams else broken, "empty": b""}
        return (200, "text/html" if script.endswith("html") else media, [bodies[script.removeprefix("garbage-")]])
    turn = Turn(Request("POST", ""), ChatEndpoint(None), "generate", {}, answer=_answer(script))
    turn.prompt.model, turn.prompt.stream_usage = model, True
    documents = turn.endpoint.stream_writer(turn).whole() if streams else [turn.endpoint.write_body(turn)]
    for choice in [choice for document in documents for choice in document["choices"]]:
        message = choice.get("delta") or choice.get("message") or {}
        if "reasoning" in message:  # gateways know it by either name
            message["reasoning_content"] = message["reasoning"]
    if streams:
        _share_chunks(script, documents)
        return 200, media, _stream(script, [*map(frame, documents), DONE], frame(_error(500, credential)))
    body = encode(documents[0])
    return 200, media, [body[:40], AbortError] if script in MID_STREAM else _split(body)


def _share_chunks(script: str, chunks: list[Json]) -> None:
    """Put the last text in the finishing chunk, or open two calls in one delta."""
    if script == "length":
        chunks[-2]["choices"][0]["delta"] = chunks[-3]["choices"][0]["delta"]
        del chunks[-3]
    elif script == "calls":
        chunks[1]["choices"][0]["delta"]["tool_calls"] += chunks.pop(2)["choices"][0]["delta"]["tool_calls"]


def _stream(script: str, frames: list[bytes], error: bytes) -> list[Part]:
    def paced(seconds: float, some: list[bytes]) -> list[Part]:
        return [part for data in some for part in (data, seconds)]

    if script in ("awkward", "calls"):
        forms = [b": comment\r\n" + data[:-2].replace(b"data: ", b"data:", 1) + b"\r\n\r\n" for data in frames[:-1]]
        return [
            part for number, data in enumerate(frames[:-1]) for part in _split(forms[number] if number % 2 else data)
        ] + [DONE]
    scripts: dict[str, list[Part]] = {
        "paced": paced(0.15, frames),
        "disconnect": paced(SLOW / len(frames), frames),
        "stall-first": [frames[0], STALL, *frames[1:]],
        "stall-middle": [*frames[:3], STALL, *frames[3:]],
        "cut": [*paced(0.05, frames[:3]), AbortError],
        "cut-cleanly": paced(0.05, frames[:3]),
        "error-event": [*paced(0.05, frames[:3]), error, DONE],
    }
    return scripts.get(script, [*frames])


def _split(data: bytes) -> list[Part]:
    """Separate writes that end inside a character, and between CR and LF."""
    cuts = [found.end() for found in re.finditer(rb"[\xc2-\xf4]|\r(?=\n)", data)][:8]
    pieces = [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]
    return [part for piece in pieces for part in (piece, 0.004)]
