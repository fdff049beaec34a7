"""Changes to an exchange that leave its JSON readable, so that they reach the rules."""

import json

from msgspec.structs import replace

from wireproof.generate.invalid import MISSING, changed

NUMBERS = [-1, 0, 1, 1.5, 1e308, 10**400]
TEXTS = ["", "..", "\ud800", "0001-01-01T00:00:00+23:00"]
ODD = [None, True, [], [[]], [{}], [None], {}, {"": []}, {"type": []}, *NUMBERS, *TEXTS]


def places(value, path=()):
    """The path to each value within this one, and that value."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key), child
            yield from places(child, (*path, key))


def bend_value(value, source):
    """The value with one part removed, made odd, or replaced by another of its parts."""
    found = list(places(value))
    if not found:
        return source.choice(ODD)
    (path, _), (_, other) = source.choices(found, k=2)
    return changed(value, path, source.choice([MISSING, MISSING, other, other, *ODD]))


def bend_frame(frame, source):
    head, separator, data = frame.rpartition(b"data: ") if frame.startswith((b"data", b"event")) else (b"", b"", frame)
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        value = None
    return head + separator + json.dumps(bend_value(value, source)).encode()


def bend_body(body, source):
    """A body with one value changed, or a stream with one frame changed, lost or repeated."""
    frames = body.split(b"\n\n")
    index = source.randrange(len(frames))
    change = source.choice(["value"] * 4 + ["lose", "repeat"]) if len(frames) > 1 else "value"
    if change == "value":
        frames[index] = bend_frame(frames[index], source)
    elif change == "lose":
        del frames[index]
    else:
        frames.insert(source.randrange(len(frames)), frames[index])
    return b"\n\n".join(frames)


def bend(exchange, source):
    """The exchange with one change to its request, its response, or its upstream's side."""
    if exchange.upstream and source.choice([True, False]):
        return replace(exchange, upstream=(*exchange.upstream[:-1], bend(exchange.upstream[-1], source)))
    side = source.choice(["request", "response", "response"])
    message = getattr(exchange, side)
    if message is None:
        return exchange
    return replace(exchange, **{side: replace(message, body=bend_body(message.body or b"", source))})
