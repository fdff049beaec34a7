"""Chat requests, bodies and streams as plain values.

Reading is tolerant: a value of the wrong type becomes None or empty. The schema reports it, once, and
the rules about meaning go on with the rest.
"""

from typing import Any

import msgspec
from msgspec import Struct

from wireproof import sse
from wireproof.exchange import Json

DONE = b"[DONE]"
OUTPUT = ("content", "tool_calls", "reasoning")  # the fields of a delta that carry what the model wrote
NO_CAP = 1_000_000  # a max_tokens from here up limits nothing
MOST_ITEMS = 256  # choices or tool calls read from one list; twice what any contract allows
_decode = msgspec.json.Decoder().decode


def parse_json(data: bytes | str) -> tuple[Any, str]:
    """Strict JSON as (value, ""), or (None, what is wrong)."""
    try:
        return _decode(data), ""
    except (msgspec.DecodeError, UnicodeError) as error:
        return None, str(error)
    except RecursionError:
        return None, "nested too deeply to read"


def as_dict(value: Any) -> Json:
    return value if type(value) is dict else {}


def as_list(value: Any) -> list[Any]:
    return value if type(value) is list else []


def as_text(value: Any) -> str:
    return value if type(value) is str else ""


def as_int(value: Any) -> int | None:
    """JSON Schema counts 2.0 as an integer."""
    return value if type(value) is int else int(value) if type(value) is float and value.is_integer() else None


def as_number(value: Any) -> float | None:
    return value if type(value) in (int, float) and abs(value) < 1e30 else None


def content_text(message: Json) -> str:
    """A message's text, whether it is a string or parts."""
    content = message.get("content")
    parts = [content] if type(content) is str else [as_dict(part).get("text") for part in as_list(content)]
    return "".join(part for part in parts if type(part) is str)


class Ask(Struct, gc=False):
    """What a request asked for. With no usable request, `fields` is empty and the rest unknown."""

    fields: Json
    stream: bool | None = None
    cap: int | None = None
    n: int | None = None
    stops: tuple[str, ...] = ()
    tools: Json = {}  # name -> the schema of its arguments

    @property
    def prompt(self) -> str:
        return " ".join(content_text(as_dict(message)) for message in as_list(self.fields.get("messages")))


def read_ask(fields: Any) -> Ask:
    if type(fields) is not dict or not fields:
        return Ask({})
    stream = fields.get("stream") or False
    ask = Ask(fields, stream if type(stream) is bool else None, as_int(fields.get("max_tokens")))
    ask.n = max(as_int(fields.get("n")) or 1, 1)
    if stop := fields.get("stop"):
        ask.stops = tuple(item for item in as_list(stop) or [stop] if as_text(item))
    if tools := fields.get("tools"):
        functions = [as_dict(as_dict(tool).get("function")) for tool in as_list(tools)]
        ask.tools = {as_text(function.get("name")): function.get("parameters") for function in functions}
    return ask


class ToolCall(Struct, gc=False):
    """One call. The lists hold its non-empty pieces, of which a plain body has one each."""

    at: str
    index: int | None
    parts: list[Json] = []
    ids: list[str] = []
    names: list[str] = []
    fragments: list[str] = []

    @property
    def id(self) -> str:
        return self.ids[0] if self.ids else ""

    @property
    def name(self) -> str:
        return self.names[0] if len(set(self.names)) == 1 else "".join(self.names)

    @property
    def arguments(self) -> str:
        return "".join(self.fragments)

    def add(self, part: Json) -> None:
        function = as_dict(part.get("function"))
        self.parts.append(part)
        for pieces, piece in [
            (self.ids, part.get("id")),
            (self.names, function.get("name")),
            (self.fragments, function.get("arguments")),
        ]:
            if text := as_text(piece):
                pieces.append(text)


class Piece(Struct, gc=False):
    """One entry of `choices`: a whole message (frame 0) or one delta."""

    frame: int
    position: int
    raw: Json
    message: Json
    text: str
    finish: Any

    def at(self, pointer: str = "") -> str:
        return place(self.frame, f"/choices/{self.position}{pointer}")

    def within(self, pointer: str = "") -> str:
        return self.at(("/delta" if self.frame else "/message") + pointer)


class Choice(Struct, gc=False):
    """One answer, assembled from its pieces."""

    index: int | None
    pieces: list[Piece]
    text: str = ""
    reasoning: str = ""
    calls: list[ToolCall] = []
    finish: Piece | None = None  # the first piece with a finish reason

    @property
    def reason(self) -> Any:
        return self.finish.finish if self.finish else None


class Completion(Struct, gc=False):
    """A chat answer in either mode. `head` is the body, or the first chunk with an id."""

    head: Json
    head_frame: int
    choices: list[Choice]
    usage: Json | None = None
    usage_frame: int = 0
    receipt: Any = None
    receipt_frame: int = 0

    @property
    def reasoning_tokens(self) -> int:
        details = self.usage and self.usage.get("completion_tokens_details")
        return (as_int(details.get("reasoning_tokens")) or 0) if type(details) is dict else 0

    @property
    def reasons(self) -> bool:
        """Whether it shows any reasoning, as text or as a count."""
        return bool(self.choices and self.choices[0].reasoning) or self.reasoning_tokens > 0


class Frame(Struct, gc=False):
    """One data event, numbered from 1. `malformed` says why it has no JSON `value`."""

    number: int
    event: sse.Event
    value: Any
    malformed: str

    @property
    def at(self) -> str:
        return place(self.number)


class ChatStream(Struct, gc=False):
    """A stream, sorted around its first end marker."""

    asides: list[sse.Aside]
    frames: list[Frame] = []  # every data event
    chunks: list[Frame] = []  # those before the marker that hold JSON and no error
    fillers: list[Frame] = []  # chunks with a blank id and object, as Azure frames its filter results
    malformed: list[Frame] = []
    error: Frame | None = None
    done: Frame | None = None

    @property
    def after_done(self) -> list[Frame]:
        return self.frames[self.done.number :] if self.done else []


def place(frame: int, pointer: str = "") -> str:
    """Where a finding is: a JSON pointer, after the frame's number in a stream."""
    return f"frame {frame} {pointer}".rstrip() if frame else pointer or "body"


def read_stream(body: bytes) -> ChatStream:
    parsed = sse.parse(body)
    stream = ChatStream(parsed.asides)
    for number, event in enumerate(parsed.events, 1):
        value, malformed = parse_json(event.data)
        frame = Frame(number, event, value, malformed)
        stream.frames.append(frame)
        if stream.done:
            continue
        fields = value if type(value) is dict else {}
        if event.name == "error" or fields.get("error"):
            stream.error = stream.error or frame
        elif fields.get("id") == "" == fields.get("object"):
            stream.fillers.append(frame)
        elif not malformed:
            stream.chunks.append(frame)
        elif event.data == DONE:
            stream.done = frame
        elif event.closed:  # an unclosed scrap is a symptom of a cut, not a frame
            stream.malformed.append(frame)
    return stream


def assemble_body(body: Json) -> Completion:
    choices = [
        _assemble(as_int(raw.get("index")), [_piece(0, position, raw, "message")])
        for position, raw in enumerate(as_list(body.get("choices"))[:MOST_ITEMS])
        if type(raw) is dict
    ]
    usage = body.get("usage")
    return Completion(body, 0, choices, usage if type(usage) is dict else None, 0, body.get("wellspring"))


def assemble_stream(stream: ChatStream) -> Completion:
    completion = Completion({}, 0, [])
    pieces: dict[int, list[Piece]] = {}
    for frame in stream.chunks:
        chunk = frame.value
        if type(chunk) is not dict:
            continue
        if not completion.head_frame and "id" in chunk:
            completion.head, completion.head_frame = chunk, frame.number
        if type(chunk.get("usage")) is dict:
            completion.usage, completion.usage_frame = chunk["usage"], frame.number
        if "wellspring" in chunk and chunk["wellspring"] is not None:
            completion.receipt, completion.receipt_frame = chunk["wellspring"], frame.number
        for position, raw in enumerate(as_list(chunk.get("choices"))[:MOST_ITEMS]):
            if type(raw) is dict:
                piece = _piece(frame.number, position, raw, "delta")
                pieces.setdefault(as_int(raw.get("index")) or 0, []).append(piece)
    completion.choices = [_assemble(index, pieces[index]) for index in sorted(pieces)]
    return completion


def _piece(frame: int, position: int, raw: Json, key: str) -> Piece:
    message = raw[key] if type(raw.get(key)) is dict else {}  # spelled out, as this runs for every frame
    text = message.get("content")
    return Piece(frame, position, raw, message, text if type(text) is str else "", raw.get("finish_reason"))


def _assemble(index: int | None, pieces: list[Piece]) -> Choice:
    choice = Choice(index, pieces)
    texts, thoughts = [], []
    for piece in pieces:
        message = piece.message
        texts.append(piece.text)
        if thought := message.get("reasoning") or message.get("reasoning_content"):
            thoughts.append(as_text(thought))
        if parts := message.get("tool_calls"):
            for position, part in enumerate(as_list(parts)[:MOST_ITEMS]):
                _call_for(choice.calls, piece, position, as_dict(part)).add(as_dict(part))
        if piece.finish and not choice.finish:
            choice.finish = piece
    choice.text, choice.reasoning = "".join(texts), "".join(thoughts)
    return choice


def _call_for(calls: list[ToolCall], piece: Piece, position: int, part: Json) -> ToolCall:
    """The call that a part belongs to. A delta with no index goes on with the last, unless its id is new."""
    index = as_int(part.get("index")) if piece.frame else position
    for call in reversed(calls[-MOST_ITEMS:]):
        if call.index == index and (index is not None or part.get("id") in (None, "", call.id)):
            return call
    calls.append(ToolCall(piece.within(f"/tool_calls/{position}"), index))
    return calls[-1]
