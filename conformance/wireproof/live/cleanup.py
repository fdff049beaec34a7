"""What a run leaves at the gateway, and must delete when it ends."""

from collections.abc import Callable

from wireproof.reply import Reply

FindLeftover = Callable[[Reply], str]
FINDERS: dict[str, FindLeftover] = {}  # by protocol


def leftover(protocol: str) -> Callable[[FindLeftover], FindLeftover]:
    """Register the function that gives, for a reply on this protocol, the path to DELETE at the end, or ""."""

    def register(find: FindLeftover) -> FindLeftover:
        FINDERS[protocol] = find
        return find

    return register


def leftover_path(reply: Reply) -> str:
    find = FINDERS.get(reply.protocol.name)
    return find(reply) if find and reply.answer else ""
