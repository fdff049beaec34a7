"""Where vendors differ, as the `reference` field of a profile states it."""

import msgspec
from msgspec import Struct

from wireproof.contract import Contract
from wireproof.errors import InputError


class Dialect(Struct, frozen=True, forbid_unknown_fields=True):
    efforts: tuple[str, ...] = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
    default_effort: str = "none"
    unknown_model_status: int = 404
    malformed_code: str = "invalid_request"
    broken_messages_code: str = "invalid_request"
    long_input_code: str = "context_length_exceeded"
    most_tools: int | None = None
    metered: bool = False  # quota headers, request ids, receipts, and usage unasked
    clamps_cap: bool = True  # a cap past the context window is lowered, and not refused
    hides_reasoning: bool = False
    echoes_metadata: bool = False
    keeps_conversations: bool = False  # every response has a conversation, and an unknown previous one gets 404


def dialect_of(contract: Contract) -> Dialect:
    try:
        return msgspec.convert(contract.profile.reference, Dialect)
    except msgspec.ValidationError as error:
        raise InputError(f"{contract.name}: `reference` in profile.yaml: {error}") from None
