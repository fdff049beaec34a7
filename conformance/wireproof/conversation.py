"""What a client asks and what a model answers, in terms that every protocol shares.

A codec in `protocols/` reads these values from the wire and writes them to it. Fields that end in `at`
name the value's place on the wire, for findings.
"""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from wireproof.wire.exchange import Json
from wireproof.wire.frames import place

NO_CAP = 1_000_000  # a cap from here up limits nothing
MOST_ITEMS = 256  # choices or tool calls read from one list; twice what any contract allows

Role = Literal["system", "developer", "user", "assistant", "tool"]
Finish = Literal[
    "finished",  # the model ended its turn, or met a stop sequence
    "cap",  # the output cap or the context window cut it off
    "tool_call",  # it waits for the results of its calls
    "filtered",  # a content filter or a refusal ended it
    "other",  # any other reason, such as a paused turn or a value that the protocol does not have
]


class Text(Struct, gc=False):
    text: str


class Image(Struct, gc=False):
    url: str  # a `data:` URI for an inline image


class Reasoning(Struct, gc=False):
    text: str
    signature: str = ""  # the opaque proof or encrypted form that must be sent back with it


class ToolCall(Struct, gc=False):
    """A call in an answer, or in an earlier turn of a prompt."""

    id: str
    name: str
    arguments: str  # JSON text, as the model wrote it
    fragments: Sequence[str] = ()  # the non-empty pieces in which a stream sent the arguments
    is_function: bool = True  # False for a call whose input is free text
    at: str = ""
    id_at: str = ""
    name_at: str = ""
    arguments_at: str = ""
    missing_at: Sequence[str] = ()  # other fields that its protocol requires and that no delta gave


class ToolResult(Struct, gc=False):
    call_id: str
    parts: Sequence[Text | Image]
    is_error: bool = False


Part = Text | Image | Reasoning | ToolCall | ToolResult


class Message(Struct, gc=False):
    """One turn. A message that holds tool results has the role `tool`, and holds nothing else."""

    role: Role
    parts: Sequence[Part]

    @classmethod
    def of(cls, role: Role, text: str) -> "Message":
        return cls(role, [Text(text)])

    @property
    def text(self) -> str:
        """Its visible text, with that of its tool results."""
        texts = []
        for part in self.parts:
            inner_parts = part.parts if isinstance(part, ToolResult) else [part]
            texts += [inner.text for inner in inner_parts if isinstance(inner, Text)]
        return "".join(texts)


class Tool(Struct, gc=False):
    name: str
    schema: Any = None  # of its arguments; None if it has none
    description: str = ""
    strict: bool | None = None


class ToolChoice(Struct, frozen=True, gc=False):
    mode: Literal["auto", "none", "required"]
    names: tuple[str, ...] = ()  # if given, the only tools that may be called


class OutputFormat(Struct, gc=False):
    """A request for JSON output."""

    schema: Any = None  # None for any JSON object
    name: str = "answer"


class Options(Struct, gc=False, kw_only=True):
    """All that a request asks for, apart from its messages. None means not given, or not known."""

    model: str = ""
    stream: bool | None = None
    cap: int | None = None  # output tokens for each choice
    cap_alias: str = ""  # the field that gave the cap, if it is not the protocol's usual one
    choices: int | None = None
    stops: tuple[str, ...] = ()
    tools: Sequence[Tool] = ()
    has_hosted_tools: bool = False  # tools that the server runs itself, which may spend past the cap
    tool_choice: ToolChoice | None = None
    parallel_calls: bool | None = None
    temperature: float | None = None
    top_p: float | None = None
    effort: str | None = None  # of reasoning; "none" turns it off
    output_format: OutputFormat | None = None
    stream_usage: bool = False  # ask for usage in a stream, where the protocol sends it only on request
    native: Json = {}  # when read: the whole request. When written: more fields to lay over the result.

    def tool(self, name: str) -> Tool | None:
        return next((tool for tool in self.tools if tool.name == name), None)


class Prompt(Options, gc=False, kw_only=True):
    """A whole request."""

    messages: Sequence[Message]

    @property
    def text(self) -> str:
        return " ".join(message.text for message in self.messages)


class UsagePointers(Struct, frozen=True):
    """Where one protocol keeps each count, as JSON pointers from its usage object."""

    input: str
    output: str
    total: str = ""
    cached: str = ""
    reasoning: str = ""


class Usage(Struct, gc=False):
    """Token counts. A count that is absent, or is no integer, is None."""

    input: int | None  # the whole prompt, cached tokens included
    output: int | None  # reasoning included
    total: int | None = None
    cached: int | None = None  # read from the cache
    reasoning: int | None = None
    native: Json = {}
    pointers: UsagePointers = UsagePointers("", "")
    frame: int = 0
    pointer: str = "/usage"

    def at(self, pointer: str = "") -> str:
        return place(self.frame, self.pointer + pointer)


class Delta(Struct, gc=False):
    """A piece of a choice's text, which may be empty, and the frame that brought it."""

    frame: int
    text: str


class Choice(Struct, gc=False, kw_only=True):
    """One candidate answer. Most protocols give exactly one."""

    index: int | None = 0
    text: str = ""
    reasoning: str = ""
    refusal: str = ""
    calls: Sequence[ToolCall] = ()
    finish: Finish | None = None  # None if it never finished
    native_finish: Any = None  # the reason in the protocol's own words
    matched_stop: str | None = None  # the stop sequence that it met, where the protocol names it
    deltas: Sequence[Delta] = ()  # a plain body has one, in frame 0
    text_pointer: str = ""  # within a delta's frame
    finish_at: str = "body"

    def text_at(self, wanted: str = "") -> str:
        """The place of the first delta that holds this text, or else of the first delta."""
        if not self.deltas:
            return self.finish_at
        holding = (delta for delta in self.deltas if delta.text and wanted in delta.text)
        return place(next(holding, self.deltas[0]).frame, self.text_pointer)


class Answer(Struct, gc=False, kw_only=True):
    """A model's answer, plain or streamed. Each codec's subclass keeps what its own rules need."""

    id: str = ""
    model: str = ""
    choices: Sequence[Choice] = ()
    usage: Usage | None = None
    failure: str = ""  # for a plain body that reports, under status 200, that the answer failed
    used_hosted_tools: bool = False  # the server ran tools of its own, which may spend past the cap
    native: Json = {}  # the body, or the object in a stream that holds the id and the model
    native_frame: int = 0
    native_pointer: str = ""

    def at(self, pointer: str = "") -> str:
        """The place of a field of `native`."""
        return place(self.native_frame, self.native_pointer + pointer)

    @property
    def shows_reasoning(self) -> bool:
        """Whether it shows any reasoning, as text or as a count."""
        if self.choices and self.choices[0].reasoning:
            return True
        return self.usage is not None and (self.usage.reasoning or 0) > 0


class FrameContent(Struct, gc=False, kw_only=True):
    """What one frame adds to an answer. Text that a later frame only repeats is not counted again."""

    text: str = ""
    reasoning: str = ""
    call: str = ""  # a tool's name, or a piece of its arguments
    finishes: bool = False
    has_usage: bool = False

    @property
    def output(self) -> str:
        return self.reasoning + self.text + self.call
