"""What the stand-in model produced, token by token, before any protocol writes it down."""

import base64
import hashlib
import secrets
import time
from dataclasses import dataclass, field

from wireproof.conversation import Finish

CALL_OVERHEAD = 3  # tokens that a call takes before its arguments
FRAGMENT_LENGTH = 6  # characters of arguments in one token
_DIGEST_LENGTH = 12


@dataclass
class Call:
    name: str
    arguments: str
    id: str = field(default_factory=lambda: f"call_{secrets.token_hex(16)}")
    is_cut: bool = False  # the cap ended it, so its arguments are not whole

    @property
    def fragments(self) -> list[str]:
        """The arguments, one token at a time."""
        starts = range(0, len(self.arguments), FRAGMENT_LENGTH)
        return [self.arguments[start : start + FRAGMENT_LENGTH] for start in starts]

    @property
    def tokens(self) -> int:
        return CALL_OVERHEAD + len(self.fragments)


@dataclass
class Generation:
    """Each string in `text` and `reasoning` is one token."""

    text: list[str] = field(default_factory=list)
    finish: Finish = "finished"
    reasoning: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    matched_stop: str | None = None
    input_tokens: int = 20  # the whole prompt, cached tokens included
    cached_tokens: int = 0
    hidden_tokens: int = 0  # reasoning that is counted but not shown
    counted_output: int | None = None  # an upstream's count, which stands in for our own
    counted_reasoning: int | None = None
    choices: int = 1
    id: str = field(default_factory=lambda: secrets.token_hex(12))  # each protocol adds its prefix
    created: int = field(default_factory=lambda: int(time.time()))

    @property
    def reasoning_tokens(self) -> int:
        if self.counted_reasoning is not None:
            return self.counted_reasoning
        return (len(self.reasoning) + self.hidden_tokens) * self.choices

    @property
    def output_tokens(self) -> int:
        if self.counted_output is not None:
            return self.counted_output
        visible = len(self.text) + sum(call.tokens for call in self.calls)
        return visible * self.choices + self.reasoning_tokens

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens


def seal(reasoning: str) -> str:
    """The signature, or encrypted form, that a client must send back with this reasoning."""
    text = reasoning.encode(errors="replace")
    return base64.b64encode(hashlib.sha256(text).digest()[:_DIGEST_LENGTH] + text).decode()


def unseal(signature: str) -> str | None:
    """The reasoning in a signature, or None if `seal` did not make it."""
    try:
        reasoning = base64.b64decode(signature)[_DIGEST_LENGTH:].decode()
    except ValueError:
        return None
    return reasoning if seal(reasoning) == signature else None
