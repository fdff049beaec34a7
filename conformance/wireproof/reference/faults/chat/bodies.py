"""Faults in a completion's body, the model list and embeddings."""

import time

from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import GONE, header, nth, only, plain, put, rewrite, sent
from wireproof.reference.turn import Turn

MESSAGE = "choices/*/message"


def _mix(turn: Turn) -> None:
    if turn.streams and "Repeat" in str(turn.fields["messages"]) and len(turn.answer.text) == 3:
        turn.answer.text[-1] = turn.state.setdefault("first word", turn.answer.text[-1])


def _reverse_vectors(turn: Turn) -> None:
    vectors = [entry["embedding"] for entry in turn.body["data"]]
    for entry in turn.body["data"]:
        entry["embedding"] = vectors.pop()


fault("html-type", "response.media-type", "head", plain(header("content-type", "text/plain")), cases="chat.modes")
fault(
    "false-gzip",
    "response.decodable",
    "error",
    lambda turn: turn.headers.update({"content-encoding": "gzip"}),
    cases="auth.catalog",
)
fault(
    "endless-body",
    "response.bounded",
    "wire",
    only(nth(5), lambda turn: turn.wire.insert(0, b" " * (5 << 20))),
    cases="generated.valid",
)
fault("nan", "body.json", "wire", plain(rewrite(b'"object"', b'"score": NaN, "object"')), cases="chat.modes")
fault(
    "blank-body", "body.json", "wire", only(nth(1), lambda turn: setattr(turn, "wire", [b"\n\n"])), cases="chat.modes"
)
fault(
    "error-in-200",
    "body.no-error",
    "plain",
    put("error", {"message": "Busy.", "type": "server_error"}),
    cases="chat.modes",
)
fault("no-created", "body.schema", "plain", put("created", GONE), cases="chat.modes")
fault("wrong-object", "body.schema", "plain", put("object", "text_completion"), cases="chat.modes")
fault("null-choices", "body.schema", "plain", put("choices", None), cases="chat.modes")
fault("null-reasoning", "body.schema", "plain", put(f"{MESSAGE}/reasoning", None), cases="chat.modes")
fault("no-choices", "choices.present", "plain", put("choices", []), cases="chat.modes")
fault("choice-from-one", "choices.indexed", "plain", put("choices/*/index", 1), cases="chat.modes")
fault("native-finish", "finish.known", "plain", put("choices/*/finish_reason", "end_turn"), cases="chat.modes")
fault("blank-model", "identity.filled", "chunks", put("model", ""), cases="chat.modes")
fault("blank-id", "identity.filled", "chunks", put("id", ""), cases="chat.modes")
fault(
    "created-in-ms",
    "identity.created",
    "answer",
    lambda turn: setattr(turn.answer, "created", int(time.time() * 1000)),
    cases="chat.modes",
)
fault("same-id", "identity.unique", "answer", lambda turn: setattr(turn.answer, "id", "1"), cases="chat.modes")
fault(
    "half-a-control-token",
    "content.no-markup",
    "plain",
    only(sent('"stop"'), only(lambda turn: bool(turn.answer.output_tokens), put(f"{MESSAGE}/content", "<|im_"))),
    cases="limits.stop",
)
fault(
    "think-tags",
    "content.no-markup",
    "plain",
    only(nth(1), put(f"{MESSAGE}/content", "<think>hm</think>OK")),
    cases="chat.modes",
)
fault("mixed-streams", "concurrency.no-mixing", "answer", _mix, cases="concurrency.streams")
fault("bare-models", "body.schema", "models", put("data/*/object", GONE), cases="chat.modes")
fault("unlisted-model", "models.lists-tested", "models", put("data/0/id", "another"), needs="model", cases="chat.modes")
fault(
    "one-vector",
    "embeddings.one-per-input",
    "embeddings",
    put("data", lambda data: data[:1]),
    cases="embeddings.inputs",
)
fault("reversed-vectors", "embeddings.one-per-input", "embeddings", _reverse_vectors, cases="embeddings.inputs")
