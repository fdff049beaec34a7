"""Legal things in an answer that a real client was seen not to bear. This runs on every exchange, so it is brief."""

from wireproof.reply import Reply
from wireproof.wire.sse import BOM

BYTE_ORDER_MARK = "a body starts with a byte order mark"
ODDITIES = (BYTE_ORDER_MARK,)


def oddities(reply: Reply) -> tuple[str, ...]:
    return (BYTE_ORDER_MARK,) if reply.body.startswith(BOM) else ()
