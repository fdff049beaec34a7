"""The reference gateway's Chat Completions, with embeddings."""

from typing import ClassVar

from wireproof.conversation import Prompt
from wireproof.reference import admission, model
from wireproof.reference.chat import embeddings, reader, writer
from wireproof.reference.endpoint import Endpoint
from wireproof.reference.turn import DONE, ErrorReply, Operation, Turn, frame
from wireproof.wire.exchange import Json


class ChatEndpoint(Endpoint):
    name = "chat"
    path = "/chat/completions"
    history_field = "messages"
    smallest_request: ClassVar[Json] = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
    stream_writer = writer.ChunkWriter
    end_of_stream = DONE

    def operation(self, method: str, path: str) -> Operation:
        if (method, path) == ("POST", "/embeddings"):
            return "embeddings"
        return super().operation(method, path)

    def read_prompt(self, fields: Json) -> Prompt:
        return reader.read_prompt(fields)

    def check(self, turn: Turn) -> ErrorReply | None:
        if turn.prompt.cap is not None and turn.prompt.cap < 1:
            return self.malformed("/max_tokens needs 1 or more.")
        return None

    def write_body(self, turn: Turn) -> Json:
        return writer.write_body(turn)

    def look_up(self, turn: Turn) -> Json:
        return embeddings.embed(turn.fields)

    def write_models(self, names: list[str]) -> Json:
        listing = super().write_models(names)
        if self.dialect.metered:
            for entry in listing["data"]:
                is_able = entry["id"] not in (admission.TOOLLESS_MODEL, admission.EMBEDDING_MODEL)
                entry.update(dict.fromkeys(("supports_tools", "supports_images", "supports_reasoning"), is_able))
                entry.update(max_output_tokens=model.MAX_OUTPUT, max_input_tokens=admission.WINDOW)
        return listing

    def frame(self, event: Json) -> bytes:
        return frame(event)
