"""One small, sound exchange in each protocol."""

import json

import samples
from wireproof.conversation import Message, Prompt
from wireproof.protocols import PROTOCOLS

_TEXT_ITEM = {"type": "output_text", "text": "Hi", "annotations": []}
PLAIN = {
    "chat": samples.completion(),
    "responses": {
        "id": "resp_1",
        "object": "response",
        "created_at": 1_800_000_000,
        "model": "m",
        "status": "completed",
        "error": None,
        "incomplete_details": None,
        "output": [
            {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed", "content": [_TEXT_ITEM]}
        ],
        "usage": {"input_tokens": 3, "output_tokens": 2, "total_tokens": 5},
    },
    "messages": {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [{"type": "text", "text": "Hi"}],
        "stop_reason": "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 3, "output_tokens": 2},
    },
}


def url(protocol):
    return f"https://gateway.example/v1{PROTOCOLS[protocol].path}"


def request(protocol, text="Hi", **options):
    return PROTOCOLS[protocol].write_request(Prompt(model="m", messages=[Message.of("user", text)], cap=16, **options))


def line(protocol, body=None, ask=None, **how):
    return samples.line(body or PLAIN[protocol], ask=ask or request(protocol), url=url(protocol), **how)


def text_deltas(protocol, *texts):
    """The part of a stream that carries these pieces of text."""
    if protocol == "chat":
        return samples.stream(*texts)
    if protocol == "responses":
        place = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
        item = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
        events = [
            {"type": "response.output_item.added", "output_index": 0, "item": item},
            {"type": "response.content_part.added", **place, "part": _TEXT_ITEM | {"text": ""}},
            *({"type": "response.output_text.delta", **place, "delta": text} for text in texts),
        ]
    else:
        events = [
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            *({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": t}} for t in texts),
        ]
    return "".join(f"data: {json.dumps(event)}\r\nevent: {event['type']}\r\n\r\n" for event in events)
