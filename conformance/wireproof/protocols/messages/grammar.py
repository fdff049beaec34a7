"""The order of a stream's events, as tables: one for the message, and one for each of its blocks.

Every event has a transition from every state. One that the protocol forbids names its defect, and still
leads to the state that a forgiving client would reach, so that the rest of the stream is judged too.
"""

from enum import Enum, auto

from msgspec import Struct

MESSAGE_START, MESSAGE_DELTA, MESSAGE_STOP = "message_start", "message_delta", "message_stop"
BLOCK_START, BLOCK_DELTA, BLOCK_STOP = "content_block_start", "content_block_delta", "content_block_stop"


class Defect(Enum):
    START_NOT_FIRST = auto()
    START_REPEATED = auto()
    NO_MESSAGE_DELTA = auto()
    MESSAGE_DELTA_REPEATED = auto()
    BLOCK_AFTER_MESSAGE_DELTA = auto()
    INDEX_OUT_OF_ORDER = auto()
    INDEX_REUSED = auto()
    BLOCK_NOT_STARTED = auto()
    BLOCK_ALREADY_STOPPED = auto()
    BLOCK_LEFT_OPEN = auto()
    BLOCKS_OVERLAP = auto()
    DELTA_OF_ANOTHER_TYPE = auto()


class Breach(Struct, frozen=True, gc=False):
    """A defect at one frame. `due` is what the grammar wanted there, where that varies."""

    defect: Defect
    frame: int
    due: str = ""


class MessageState(Enum):
    UNSTARTED = auto()
    STARTED = auto()  # blocks may come
    WHOLE = auto()  # `message_start` held the whole message, with its stop reason
    FINISHED = auto()  # `message_delta` has come
    STOPPED = auto()


class BlockState(Enum):
    UNSTARTED = auto()
    OPEN = auto()
    STOPPED = auto()


MESSAGE_TRANSITIONS: dict[MessageState, dict[str, tuple[MessageState, Defect | None]]] = {
    MessageState.UNSTARTED: {
        MESSAGE_START: (MessageState.STARTED, None),
        BLOCK_START: (MessageState.STARTED, Defect.START_NOT_FIRST),
        BLOCK_DELTA: (MessageState.STARTED, Defect.START_NOT_FIRST),
        BLOCK_STOP: (MessageState.STARTED, Defect.START_NOT_FIRST),
        MESSAGE_DELTA: (MessageState.FINISHED, Defect.START_NOT_FIRST),
        MESSAGE_STOP: (MessageState.STOPPED, Defect.START_NOT_FIRST),
    },
    MessageState.STARTED: {
        MESSAGE_START: (MessageState.STARTED, Defect.START_REPEATED),
        BLOCK_START: (MessageState.STARTED, None),
        BLOCK_DELTA: (MessageState.STARTED, None),
        BLOCK_STOP: (MessageState.STARTED, None),
        MESSAGE_DELTA: (MessageState.FINISHED, None),
        MESSAGE_STOP: (MessageState.STOPPED, Defect.NO_MESSAGE_DELTA),
    },
    MessageState.WHOLE: {
        MESSAGE_START: (MessageState.WHOLE, Defect.START_REPEATED),
        BLOCK_START: (MessageState.STARTED, None),
        BLOCK_DELTA: (MessageState.STARTED, None),
        BLOCK_STOP: (MessageState.STARTED, None),
        MESSAGE_DELTA: (MessageState.FINISHED, None),
        MESSAGE_STOP: (MessageState.STOPPED, None),
    },
    MessageState.FINISHED: {
        MESSAGE_START: (MessageState.FINISHED, Defect.START_REPEATED),
        BLOCK_START: (MessageState.FINISHED, Defect.BLOCK_AFTER_MESSAGE_DELTA),
        BLOCK_DELTA: (MessageState.FINISHED, Defect.BLOCK_AFTER_MESSAGE_DELTA),
        BLOCK_STOP: (MessageState.FINISHED, Defect.BLOCK_AFTER_MESSAGE_DELTA),
        MESSAGE_DELTA: (MessageState.FINISHED, Defect.MESSAGE_DELTA_REPEATED),
        MESSAGE_STOP: (MessageState.STOPPED, None),
    },
    MessageState.STOPPED: {},  # reading ends here, and what follows is a matter of framing
}

BLOCK_TRANSITIONS: dict[BlockState, dict[str, tuple[BlockState, Defect | None]]] = {
    BlockState.UNSTARTED: {
        BLOCK_START: (BlockState.OPEN, None),
        BLOCK_DELTA: (BlockState.OPEN, Defect.BLOCK_NOT_STARTED),
        BLOCK_STOP: (BlockState.UNSTARTED, Defect.BLOCK_NOT_STARTED),
    },
    BlockState.OPEN: {
        BLOCK_START: (BlockState.OPEN, Defect.INDEX_REUSED),
        BLOCK_DELTA: (BlockState.OPEN, None),
        BLOCK_STOP: (BlockState.STOPPED, None),
    },
    BlockState.STOPPED: {
        BLOCK_START: (BlockState.OPEN, Defect.INDEX_REUSED),
        BLOCK_DELTA: (BlockState.STOPPED, Defect.BLOCK_ALREADY_STOPPED),
        BLOCK_STOP: (BlockState.STOPPED, Defect.BLOCK_ALREADY_STOPPED),
    },
}


class DeltaType(Struct, frozen=True):
    field: str  # the one that holds what it adds
    blocks: tuple[str, ...]  # the types of block that it fits


DELTA_TYPES = {
    "text_delta": DeltaType("text", ("text",)),
    "citations_delta": DeltaType("citation", ("text",)),
    "thinking_delta": DeltaType("thinking", ("thinking",)),
    "signature_delta": DeltaType("signature", ("thinking",)),
    "input_json_delta": DeltaType("partial_json", ("tool_use", "server_tool_use", "mcp_tool_use")),
}
# A block or a delta of any other type may be new, so nothing is known of what fits it.
KNOWN_BLOCKS = frozenset({"redacted_thinking", *(block for kind in DELTA_TYPES.values() for block in kind.blocks)})
