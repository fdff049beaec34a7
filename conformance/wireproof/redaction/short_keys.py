"""Keys that are too short or too common to search for. Only the text around one tells an echo from chance."""

import re
from functools import lru_cache

from msgspec import Struct

from wireproof.redaction.credentials import is_well_known

SHORTEST_IN_AN_ANSWER = 3  # characters; a model writes a shorter word too often for it to mean anything
CONTEXT = 40  # bytes before a word that are read with it

_NO_WORD = re.compile(r"(?=.*[A-Za-z])(?=.*\d).{5}")  # letters with digits do not stand alone by chance
_INTRODUCES_A_KEY = re.compile(
    rb"(?:Bearer(?: |%20)|(?:api[-_ ]?key|authorization)(?: provided| is| was)?\\*['\"]?\s?[:=]\s?\\*['\"]?)\Z",
    re.IGNORECASE,
)
_OPENS_A_PROTOCOL_WORD = re.compile(
    rb'(?:"(?:type|object|role|code|param|status|model|owned_by|effort|tool_choice|\w+_reason)"\s*:\s*"|event: ?)\Z'
)
_OPENS_A_NUMBER = re.compile(rb'"\s*:\s*(?:\[[\d\s,.eE+-]*)?\Z')
_ENDS_A_FIELD_NAME = re.compile(rb'"\s*:')


class Sighting(Struct, frozen=True):
    """A place where a short key stands as a whole word."""

    start: int
    end: int
    is_certain: bool  # it is no word, or it follows one such as "Bearer"


@lru_cache(maxsize=256)
def _whole_word(key: str) -> re.Pattern[bytes]:
    word = re.escape(key.encode(errors="replace"))
    return re.compile(rb"(?:(?<![\w.-])|(?<=\\n)|(?<=%20))" + word + rb"(?![\w-]|\.\w)")


def sightings(key: str, data: bytes) -> list[Sighting]:
    """Each place where the key stands, other than as a part of a protocol's own structure."""
    found: list[Sighting] = []
    if key.encode(errors="replace") not in data:
        return found
    for word in _whole_word(key).finditer(data):
        before = data[max(word.start() - CONTEXT, 0) : word.start()]
        is_structure = (
            _OPENS_A_PROTOCOL_WORD.search(before)
            or _OPENS_A_NUMBER.search(before)
            or _ENDS_A_FIELD_NAME.match(data, word.end())
        )
        is_certain = bool(_NO_WORD.fullmatch(key) or _INTRODUCES_A_KEY.search(before))
        if not is_structure and (is_certain or not is_well_known(key)):
            found.append(Sighting(word.start(), word.end(), is_certain))
    return found
