"""An upstream's answer in each protocol, read event by event. A plain body is read as one event."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from wireproof.conversation import Finish
from wireproof.reference.generation import Call, Generation
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict


class UpstreamError(Exception):
    """The upstream reported a failure, or ended without finishing."""


@dataclass
class Piece:
    kind: Literal["text", "reasoning"]
    text: str


class AnswerReader(ABC):
    """Yields text and reasoning as they come, and gathers the rest in `answer`."""

    def __init__(self, answer: Generation) -> None:
        self.answer = answer
        self.calls: dict[int, Call] = {}
        self.cited_url = ""
        self.is_finished = False
        self.has_usage = False

    @abstractmethod
    def read_event(self, event: Json) -> Iterator[Piece]: ...

    @abstractmethod
    def read_body(self, body: Json) -> Iterator[Piece]: ...

    def _count(self, input_tokens: int, output: int, cached: int | None, reasoning: int | None) -> None:
        answer = self.answer
        answer.input_tokens, answer.counted_output = input_tokens, output
        answer.cached_tokens, answer.counted_reasoning = cached or 0, reasoning or 0
        self.has_usage = True

    def _finish(self, finish: Finish) -> None:
        if self.answer.finish != "filtered":  # a refusal has already decided it
            self.answer.finish = finish
        self.is_finished = True


class ChatReader(AnswerReader):
    def read_body(self, body: Json) -> Iterator[Piece]:
        return self.read_event(body)

    def read_event(self, event: Json) -> Iterator[Piece]:
        if "error" in event:
            raise UpstreamError(event["error"])
        for choice in event["choices"]:
            yield from self._message(choice.get("delta") or choice.get("message") or {})
            if reason := choice.get("finish_reason"):
                self._finish(_CHAT_FINISHES.get(reason, "finished"))
        if usage := event.get("usage"):
            cached = as_dict(usage.get("prompt_tokens_details")).get("cached_tokens")
            reasoning = as_dict(usage.get("completion_tokens_details")).get("reasoning_tokens")
            self._count(usage["prompt_tokens"], usage["completion_tokens"], cached, reasoning)

    def _message(self, message: Json) -> Iterator[Piece]:
        if reasoning := message.get("reasoning") or message.get("reasoning_content"):
            yield Piece("reasoning", reasoning)
        if text := message.get("content") or message.get("refusal"):
            yield Piece("text", text)
        if message.get("refusal"):
            self.answer.finish = "filtered"
        for annotation in message.get("annotations") or ():
            self.cited_url = annotation["url_citation"]["url"]
        for position, entry in enumerate(message.get("tool_calls") or ()):
            call = self.calls.setdefault(entry.get("index", position), Call("", ""))
            call.name += entry["function"].get("name") or ""
            call.arguments += entry["function"].get("arguments") or ""


class ResponsesReader(AnswerReader):
    def read_body(self, body: Json) -> Iterator[Piece]:
        for item in body["output"]:
            if item["type"] == "reasoning":
                yield Piece("reasoning", "".join(part["text"] for part in item["summary"]))
            elif item["type"] == "message":
                yield from (Piece("text", part.get("text") or part.get("refusal") or "") for part in item["content"])
        self._end(body)

    def read_event(self, event: Json) -> Iterator[Piece]:
        match event["type"]:
            case "response.output_text.delta" | "response.refusal.delta":
                yield Piece("text", event["delta"])
            case "response.reasoning_summary_text.delta":
                yield Piece("reasoning", event["delta"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self._end(event["response"])
            case "error":
                raise UpstreamError(event)

    def _end(self, response: Json) -> None:
        if response["status"] not in ("completed", "incomplete"):
            raise UpstreamError(response["error"])
        for position, item in enumerate(response["output"]):
            if item["type"] == "function_call":
                self.calls[position] = Call(item["name"], item["arguments"])
            for part in item.get("content") or ():
                self._note_part(part)
        reason = as_dict(response.get("incomplete_details")).get("reason")
        completed: Finish = "tool_call" if self.calls else "finished"
        self._finish(_INCOMPLETE_FINISHES.get(reason, "other") if reason else completed)
        if usage := response.get("usage"):
            cached = as_dict(usage.get("input_tokens_details")).get("cached_tokens")
            reasoning = as_dict(usage.get("output_tokens_details")).get("reasoning_tokens")
            self._count(usage["input_tokens"], usage["output_tokens"], cached, reasoning)

    def _note_part(self, part: Json) -> None:
        if part["type"] == "refusal":
            self.answer.finish = "filtered"
        for annotation in part.get("annotations") or ():
            self.cited_url = annotation["url"]


class MessagesReader(AnswerReader):
    def __init__(self, answer: Generation) -> None:
        super().__init__(answer)
        self._usage: Json = {}

    def read_body(self, body: Json) -> Iterator[Piece]:
        if body["type"] == "error":
            raise UpstreamError(body["error"])
        for index, block in enumerate(body["content"]):
            yield from self._block(index, block)
        self._end(body, body["usage"])

    def read_event(self, event: Json) -> Iterator[Piece]:
        match event["type"]:
            case "message_start":
                self._add_usage(event["message"]["usage"])
            case "content_block_start":
                yield from self._block(event["index"], event["content_block"])
            case "content_block_delta":
                yield from self._delta(event["index"], event["delta"])
            case "message_delta":
                self._end(event["delta"], event["usage"])
            case "error":
                raise UpstreamError(event["error"])

    def _block(self, index: int, block: Json) -> Iterator[Piece]:
        if block["type"] == "thinking":
            yield Piece("reasoning", block["thinking"])
        elif block["type"] == "tool_use":
            self.calls[index] = Call(block["name"], json.dumps(block["input"]) if block["input"] else "")
        elif block.get("text"):
            yield Piece("text", block["text"])
        for citation in block.get("citations") or ():
            self.cited_url = citation["url"]

    def _delta(self, index: int, delta: Json) -> Iterator[Piece]:
        match delta["type"]:
            case "text_delta":
                yield Piece("text", delta["text"])
            case "thinking_delta":
                yield Piece("reasoning", delta["thinking"])
            case "input_json_delta":
                self.calls[index].arguments += delta["partial_json"]
            case "citations_delta":
                self.cited_url = delta["citation"]["url"]

    def _end(self, ending: Json, usage: Json) -> None:
        for call in self.calls.values():
            call.arguments = call.arguments or "{}"
        self.answer.matched_stop = ending.get("stop_sequence")
        self._add_usage(usage)
        self._finish(_STOP_FINISHES.get(ending["stop_reason"], "finished"))

    def _add_usage(self, later: Json) -> None:
        usage = self._usage = self._usage | later
        cached = usage.get("cache_read_input_tokens") or 0
        whole_input = usage["input_tokens"] + cached + (usage.get("cache_creation_input_tokens") or 0)
        reasoning = as_dict(usage.get("output_tokens_details")).get("thinking_tokens")
        self._count(whole_input, usage["output_tokens"], cached, reasoning)


_CHAT_FINISHES: dict[str, Finish] = {"length": "cap", "tool_calls": "tool_call", "content_filter": "filtered"}
_INCOMPLETE_FINISHES: dict[str, Finish] = {"max_output_tokens": "cap", "content_filter": "filtered"}
_STOP_FINISHES: dict[str, Finish] = {"max_tokens": "cap", "tool_use": "tool_call", "refusal": "filtered"}
READERS: dict[str, type[AnswerReader]] = {"chat": ChatReader, "responses": ResponsesReader, "messages": MessagesReader}
