"""What an exchange shows that matters to a client and breaks no rule. Observations never change a verdict."""

from wireproof.reply import Reply
from wireproof.wire.sse import BOM

PLAIN, STREAMED = "a plain answer", "a streamed answer"
PLAIN_CALL, STREAMED_CALL = "a plain tool call", "a streamed tool call"
BYTE_ORDER_MARK = "a stream starts with a byte order mark"


def observe(reply: Reply) -> tuple[str, ...]:
    if not (reply.choices and reply.whole) or reply.failure:
        return ()
    if not reply.stream:
        return (PLAIN, PLAIN_CALL) if reply.calls else (PLAIN,)
    seen: tuple[str, ...] = (STREAMED, STREAMED_CALL) if reply.calls else (STREAMED,)
    return (*seen, BYTE_ORDER_MARK) if reply.body.startswith(BOM) else seen


def oddities(reply: Reply) -> tuple[str, ...]:
    return (BYTE_ORDER_MARK,) if reply.body.startswith(BOM) else ()
