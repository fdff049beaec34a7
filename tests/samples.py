"""Small, sound exchanges for tests to bend."""

import json

from wireproof import Exchange, Request, Response

URL = "https://gateway.example/v1/chat/completions"
ASK = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
HEAD = {"id": "chatcmpl-1", "created": 1_800_000_000, "model": "m"}
USAGE = {"prompt_tokens": 3, "completion_tokens": 2, "total_tokens": 5}


def completion(text="Hé 🌊", **fields):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return HEAD | {"object": "chat.completion", "choices": [choice], "usage": USAGE} | fields


def chunk(delta, finish=None):
    return HEAD | {
        "object": "chat.completion.chunk",
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
    }


def sse(*chunks):
    return "".join(f"data: {json.dumps(each, ensure_ascii=False)}\n\n" for each in chunks) + "data: [DONE]\n\n"


def stream(*texts):
    return sse(chunk({"role": "assistant"}), *(chunk({"content": text}) for text in texts), chunk({}, "stop"))


def text_of(body):
    return body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)


def media_of(body):
    return "text/event-stream" if isinstance(body, str) and body.startswith("data:") else "application/json"


def line(body, status=200, headers=None, ask=None, sent_headers=None, url=URL):
    """The smallest line that replay takes."""
    ask = ask or ASK | ({"stream": True} if media_of(body) == "text/event-stream" else {})
    return {
        "request": {"method": "POST", "url": url, "headers": sent_headers or {}, "body": json.dumps(ask)},
        "response": {
            "status": status,
            "headers": {"content-type": media_of(body)} | (headers or {}),
            "body": text_of(body),
        },
    }


def jsonl(*lines):
    return "".join(json.dumps(each) + "\n" for each in lines)


def exchange(body, **how):
    sent, got = line(body, **how).values()
    request = Request("POST", sent["url"], sent["headers"], sent["body"].encode())
    return Exchange(request, Response(got["status"], got["headers"], got["body"].encode()))
