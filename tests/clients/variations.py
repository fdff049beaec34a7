"""Faults made from a clean answer: each field missing, null, empty or mistyped, and each event lost or repeated.

They show which fields and events each client reads, which the named faults cover only in part.
"""

from collections import defaultdict
from copy import deepcopy
from dataclasses import replace

from wireproof.reference.faults import FAULTS, Fault
from wireproof.reference.faults.moves import GONE, drop_events, only, put
from wireproof.reply import Reply

EVERY_EVENT = ""
DEPEND_ON_CONTENT = {"item", "output", "content", "content_block", "part"}  # their fields differ between tasks
FRAMINGS = ("byte-order-mark", "cr", "crlf", "no-space", "pings", "gzip", "charset", "lingers", "stream-untyped")
FRAMINGS += ("ignores-stream", "plain-as-stream", "html-type")


def _fields(node, path=()):
    """Each field's path, with `*` for every item of a list, and its value."""
    if isinstance(node, list):
        for item in node:
            yield from _fields(item, (*path, "*"))
    elif isinstance(node, dict):
        for name, value in node.items():
            yield (*path, name), value
            if name != "tools":  # an echo of the request
                yield from _fields(value, (*path, name))


def _wrong_values(value):
    """By name. A function changes only a field that is there."""
    if value is None:
        return {"missing": GONE}
    wrong = {"missing": GONE, "null": lambda _: None}
    if isinstance(value, str):
        return wrong | {"a number": lambda _: 7, "empty": lambda _: ""}
    return wrong | {"a string": lambda old: str(old) if isinstance(old, int) else "none"}


def _documents(served):
    """Each parsed body or event, with its type if it has one to tell it by."""
    reply = Reply(served.exchange)
    if not reply.stream:
        return [(EVERY_EVENT, reply.json)]
    return [(frame.value.get("type", EVERY_EVENT), frame.value) for frame in reply.stream.events]


def _repeat_events(kind):
    def change(turn):
        turn.chunks = [deepcopy(each) for each in turn.chunks for _ in range(2 if each["type"] == kind else 1)]

    return change


def _changes(documents):
    """Each change with its name, and whether another task could give it another effect."""
    kinds_by_path = defaultdict(dict)
    for kind, document in documents:
        for path, value in _fields(document):
            if kinds_by_path[path].get(kind) is None:
                kinds_by_path[path][kind] = value
    for path, values in kinds_by_path.items():
        if len(values) > 1:
            values[EVERY_EVENT] = next((value for value in values.values() if value is not None), None)
        pointer = "/".join(path)
        for kind, value in values.items():
            for name, wrong in _wrong_values(value).items():
                label = f"{kind} /{pointer} {name}".strip()
                yield label, put(pointer, wrong, on=kind), not DEPEND_ON_CONTENT.isdisjoint(path[:-1])
    for kind in dict.fromkeys(kind for kind, _ in documents if kind):
        yield f"{kind} lost", drop_events(kind), True
        yield f"{kind} repeated", _repeat_events(kind), True


def variations(protocol, profile, clean):
    """`clean` has the first answer to each basic task, by the task's name and mode. Yields a fault and those two."""
    seen = set()
    for (task, mode), served in clean.items():
        for label, change, depends_on_task in _changes(_documents(served)):
            if (mode, label) in seen and not depends_on_task:
                continue
            seen.add((mode, label))
            stage = "plain" if mode == "plain" else "chunks"
            before_results = only(lambda turn: turn.prompt.messages[-1].role != "tool", change)
            yield Fault(f"{task}: {label}", "", stage, before_results, {}, protocol, profile, "", ()), task, mode


def framings(protocol, profile):
    """Chat's oddities of transport, on another protocol. On Chat, a byte order mark before a chunk that has text."""
    if protocol == "chat":
        also = {"chunks": FAULTS["shared-chunks"].apply}
        return [replace(FAULTS["byte-order-mark"], name="byte-order-mark with shared-chunks", also=also)]
    return [replace(FAULTS[name], name=f"as in chat: {name}", protocol=protocol, profile=profile) for name in FRAMINGS]
