"""Whether a conversation arrived. A gateway may join, split and hoist messages, and give calls new ids."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from wireproof.conversation import Image, Message, Prompt, Text, ToolCall, ToolResult
from wireproof.rules.relay.sides import Check, Checks, Relayed, across, history_of
from wireproof.wire.values import parse_json, preview

INSTRUCTIONS = ("system", "developer")
NOTHING = "it is missing"


class Step(Struct, frozen=True):
    """One thing that the model reads: a text, an image, a call or a result."""

    kind: type
    role: str
    text: str  # or an image's URL, or a tool's name
    detail: Any = None  # a call's arguments, or the position among the calls of the one that a result answers

    def __str__(self) -> str:
        if self.kind is ToolCall:
            return f"the call {self.text} {preview(self.detail)}"
        if self.kind is ToolResult:
            answered = "no call" if self.detail is None else f"call {self.detail + 1}"
            return f"the result {preview(self.text)} for {answered}"
        return f"the {self.role}'s {'image' if self.kind is Image else 'text'} {preview(self.text)}"

    def carries(self, due: "Step", start: int) -> bool:
        """Whether this holds that step. Text may have been joined with more, of which `start` characters are used."""
        if (self.kind, self.role, self.detail) != (due.kind, due.role, due.detail):
            return False
        if due.kind is ToolResult:
            return "".join(due.text.split()) in "".join(self.text.split())
        return due.text in self.text[start:] if due.kind is Text else due.text == self.text


class Difference(Struct, frozen=True):
    """With only its subject, it says that there is none."""

    subject: str
    expected: str = ""
    actual: str = NOTHING
    sent_text: str = ""  # by which its place in the client's request is found


_SUBJECTS: dict[type, str] = {
    Text: "messages",
    Image: "images",
    ToolCall: "past calls and results",
    ToolResult: "past calls and results",
}


def compare_turns(seen: Relayed) -> Checks:
    sent, got = seen.reply.prompt, seen.upstream.prompt
    differences = [*_instructions(sent, got), *_in_order(_steps(sent), _steps(got)), *_result_images(sent, got)]
    for found in [*differences, *_repeats(sent, got)]:
        if found.expected:
            places = history_of(seen.reply, found.sent_text), history_of(seen.upstream)
            yield Check(found.subject, across(*places, found.expected, found.actual))
        else:
            yield Check(found.subject)


def _text_of(prompt: Prompt, roles: Sequence[str]) -> str:
    return "\n".join(message.text for message in prompt.messages if message.role in roles)


def _texts(message: Message) -> list[str]:
    return [part.text for part in message.parts if isinstance(part, Text)]


def _instructions(sent: Prompt, got: Prompt) -> Iterator[Difference]:
    """An instruction in the middle of a conversation may become a user's text, since not every model takes one."""
    instructions, is_leading, position = _text_of(got, INSTRUCTIONS), True, 0
    for message in sent.messages:
        if message.role not in INSTRUCTIONS:
            is_leading = False
            continue
        for text in _texts(message):
            found = instructions.find(text, position)
            if found >= 0 or (not is_leading and text in _text_of(got, ["user"])):
                position = max(found, position)
                yield Difference("system prompt")
            else:
                actual = f"the instructions {preview(instructions)}" if instructions else "no instructions"
                yield Difference("system prompt", f"the instruction {preview(text)}", actual, text)


def _steps(prompt: Prompt) -> list[Step]:
    steps, call_ids = [], list[str]()
    for message in prompt.messages:
        if message.role in INSTRUCTIONS:
            continue
        for part in message.parts:
            if isinstance(part, Text) and part.text:
                steps.append(Step(Text, message.role, part.text))
            elif isinstance(part, Image):
                steps.append(Step(Image, message.role, part.url))
            elif isinstance(part, ToolCall):
                call_ids.append(part.id)
                steps.append(Step(ToolCall, message.role, part.name, parse_json(part.arguments)[0]))
            elif isinstance(part, ToolResult):
                answered = call_ids.index(part.call_id) if part.call_id in call_ids else None
                steps.append(Step(ToolResult, "tool", Message("tool", [part]).text, answered))
    return steps


def _in_order(sent: list[Step], got: list[Step]) -> Iterator[Difference]:
    """Each step must be found at or after the place of the one before it."""
    position = used = 0
    for due in sent:
        places = range(position, len(got))
        found = next((at for at in places if got[at].carries(due, used if at == position else 0)), None)
        if due.kind is ToolResult and due.detail is None:
            found = None
        if found is None:
            yield Difference(_SUBJECTS[due.kind], str(due), _in_its_place(due, got, position, sent), due.text)
            continue
        if due.kind is Text:
            position, used = found, got[found].text.index(due.text, used if found == position else 0) + len(due.text)
        else:
            position, used = found + 1, 0
        yield Difference(_SUBJECTS[due.kind])


def _in_its_place(due: Step, got: list[Step], position: int, sent: list[Step]) -> str:
    if any(step.carries(due, 0) for step in got[:position]):
        return "it is out of order"
    changed = [step for step in got[position:] if step.kind is due.kind and step not in sent]
    return str(changed[0]) if changed else NOTHING


def _images_in_results(prompt: Prompt) -> list[Image]:
    results = [part for message in prompt.messages for part in message.parts if isinstance(part, ToolResult)]
    return [part for result in results for part in result.parts if isinstance(part, Image)]


def _result_images(sent: Prompt, got: Prompt) -> Iterator[Difference]:
    """Where a result cannot hold an image, the image may follow in a user's turn."""
    arrived = [*_images_in_results(got), *(part for message in got.messages for part in message.parts)]
    for image in _images_in_results(sent):
        if image in arrived:
            yield Difference("images in results")
        else:
            yield Difference("images in results", f"the result's image {preview(image.url)}", sent_text=image.url)


def _repeats(sent: Prompt, got: Prompt) -> Iterator[Difference]:
    sent_text, got_text = sent.text, got.text
    for text in dict.fromkeys(text for message in sent.messages for text in _texts(message) if text.strip()):
        if got_text.count(text) > sent_text.count(text):
            expected = f"the text {preview(text)} as often as it was sent"
            yield Difference("messages", expected, f"{got_text.count(text)} times", text)
