"""An answer, written as Responses events. The last one holds the plain response."""

import json
import secrets
from copy import deepcopy
from typing import Any

from wireproof.conversation import Finish
from wireproof.reference.endpoint import StreamWriter
from wireproof.reference.generation import Call, Generation, seal
from wireproof.reference.turn import ErrorReply, Turn
from wireproof.wire.exchange import Json

INCOMPLETE_REASONS: dict[Finish, str] = {"cap": "max_output_tokens", "filtered": "content_filter"}
# The settings that a response echoes, each with its default.
_SETTINGS: Json = {
    "instructions": None,
    "max_output_tokens": None,
    "metadata": {},
    "parallel_tool_calls": True,
    "previous_response_id": None,
    "prompt_cache_key": None,
    "reasoning": {"effort": None, "summary": None},
    "store": True,
    "temperature": 1.0,
    "text": {"format": {"type": "text"}},
    "tool_choice": "auto",
    "tools": [],
    "top_p": 1.0,
    "truncation": "disabled",
}


class EventWriter(StreamWriter):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._items: list[Json] = []
        self._open_type = ""  # of the last item, until it is done
        self._sequence_number = -1

    def start(self) -> list[Json]:
        return [self._event(kind, response=self._response("in_progress")) for kind in ("created", "in_progress")]

    def reasoning(self, text: str) -> list[Json]:
        events = [] if self._open_type == "reasoning" else self._open_reasoning()
        self._items[-1]["summary"][0]["text"] += text
        return [*events, self._item_event("reasoning_summary_text.delta", summary_index=0, delta=text)]

    def text(self, text: str) -> list[Json]:
        events = [] if self._open_type == "message" else self._open_message()
        self._items[-1]["content"][0]["text"] += text
        return [*events, self._item_event("output_text.delta", content_index=0, delta=text, logprobs=[])]

    def calls(self, calls: list[Call]) -> list[Json]:
        events = []
        for call in calls:
            events += self._open(
                "function_call", "fc", call_id=call.id, name=call.name, arguments="", status="in_progress"
            )
            events += [self._item_event("function_call_arguments.delta", delta=text) for text in call.fragments]
            self._items[-1]["arguments"] = call.arguments
            events += self.end_block("incomplete" if call.is_cut else "completed")
        return events

    def end_block(self, status: str = "completed") -> list[Json]:
        if not self._open_type:
            return []
        item = self._items[-1]
        if self._open_type == "reasoning":
            events = self._close_reasoning(item)
        elif self._open_type == "message":
            events = self._close_message(item)
        else:
            events = [self._item_event("function_call_arguments.done", name=item["name"], arguments=item["arguments"])]
        if "status" in item:
            item["status"] = status
        self._open_type = ""
        return [*events, self._event("output_item.done", output_index=len(self._items) - 1, item=item)]

    def finish(self) -> list[Json]:
        reason = INCOMPLETE_REASONS.get(self.turn.answer.finish)
        status = "incomplete" if reason else "completed"
        events = self.end_block(status)
        if self.turn.answer.hidden_tokens and not self._items:
            events += self._open("reasoning", "rs", summary=[]) + self.end_block()
        response = self._response(status) | {"usage": _usage(self.turn.answer)} | self.turn.receipt
        if reason:
            response["incomplete_details"] = {"reason": reason}
        self.turn.endpoint.keep(self.turn, response)
        return [*events, self._event(status, response=response)]

    def fail(self, error: ErrorReply) -> list[Json]:
        details = {"code": "server_error", "message": error.message}
        announced = self._event("error", param=None, **details, **error.envelope()) | {"type": "error"}
        return [announced, self._event("failed", response=self._response("failed") | {"error": details})]

    def _open(self, kind: str, id_prefix: str, **fields: Any) -> list[Json]:
        events = self.end_block()
        self._items.append({"id": f"{id_prefix}_{secrets.token_hex(12)}", "type": kind} | fields)
        self._open_type = kind
        return [*events, self._event("output_item.added", output_index=len(self._items) - 1, item=self._items[-1])]

    def _open_reasoning(self) -> list[Json]:
        events = self._open("reasoning", "rs", summary=[])
        part = {"type": "summary_text", "text": ""}
        self._items[-1]["summary"].append(part)
        return [*events, self._item_event("reasoning_summary_part.added", summary_index=0, part=part)]

    def _close_reasoning(self, item: Json) -> list[Json]:
        if "reasoning.encrypted_content" in (self.turn.fields.get("include") or ()):
            item["encrypted_content"] = seal("".join(part["text"] for part in item["summary"]))
        if not item["summary"]:
            return []
        [part] = item["summary"]
        return [
            self._item_event("reasoning_summary_text.done", summary_index=0, text=part["text"]),
            self._item_event("reasoning_summary_part.done", summary_index=0, part=part),
        ]

    def _open_message(self) -> list[Json]:
        events = self._open("message", "msg", role="assistant", status="in_progress", content=[])
        part = {"type": "output_text", "text": "", "annotations": [], "logprobs": []}
        self._items[-1]["content"].append(part)
        return [*events, self._item_event("content_part.added", content_index=0, part=part)]

    def _close_message(self, item: Json) -> list[Json]:
        [part] = item["content"]
        return [
            self._item_event("output_text.done", content_index=0, text=part["text"], logprobs=[]),
            self._item_event("content_part.done", content_index=0, part=part),
        ]

    def _item_event(self, kind: str, **fields: Any) -> Json:
        return self._event(kind, item_id=self._items[-1]["id"], output_index=len(self._items) - 1, **fields)

    def _event(self, kind: str, **fields: Any) -> Json:
        """The fields are copied, since the items in them go on growing."""
        self._sequence_number += 1
        return {"type": f"response.{kind}", "sequence_number": self._sequence_number} | deepcopy(fields)

    def _conversation(self) -> Json:
        """The one that the request names, or else a new one."""
        given = self.turn.fields.get("conversation") or f"conv_{self.turn.answer.id}"
        return {"id": given} if isinstance(given, str) else given

    def _response(self, status: str) -> Json:
        answer, fields = self.turn.answer, self.turn.fields
        settings = {name: default if fields.get(name) is None else fields[name] for name, default in _SETTINGS.items()}
        settings["metadata"] = {key: _as_text(value) for key, value in settings["metadata"].items()}
        if self.turn.endpoint.dialect.keeps_conversations:
            settings["conversation"] = self._conversation()
        return {
            "id": f"resp_{answer.id}",
            "object": "response",
            "created_at": answer.created,
            "status": status,
            "error": None,
            "incomplete_details": None,
            "model": self.turn.prompt.model,
            "output": self._items,
            "usage": None,
        } | settings


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _usage(answer: Generation) -> Json:
    return {
        "input_tokens": answer.input_tokens,
        "input_tokens_details": {"cached_tokens": answer.cached_tokens},
        "output_tokens": answer.output_tokens,
        "output_tokens_details": {"reasoning_tokens": answer.reasoning_tokens},
        "total_tokens": answer.total_tokens,
    }
