"""Finding secrets in bytes, however they are escaped, as edits that mask them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b

from wireproof.redaction.credentials import SHORTEST_SEARCHABLE
from wireproof.redaction.masking import MASK, Edit, merged

FEW_SECRETS = 100  # up to here, one search for each secret is quicker than one pass with an index
SPELLED_OUT = 128  # characters of a secret that are matched one by one; the rest is matched by its length
SHORTEST_RANDOM_RUN = 20  # letters and digits in a row, which no model's name has
GOOGLE_KEY_LENGTH = 39

# Each branch starts with a fixed character, which lets the search skip all others quickly.
_ESCAPE = re.compile(rb"\\\\{0,3}(?:u00([2-7][0-9a-fA-F])|(?=[/\"]))|%([2-7][0-9a-fA-F])")
_CUT_SHORT = re.compile(rb'(?<![^\s"])[^\s"]{6,400}?(?=\xe2\x80\xa6)')  # a word that a preview ended with an ellipsis
# Keys that we were never told of, in the forms that well-known vendors issue.
_KEY_FORM = re.compile(rb"(?:sk-|sq-arca-|gsk_|xai-|hf_|AIza)[\w-]{22,}")
_CONTINUES_A_TOKEN = re.compile(rb"(?<!\\)(?<!%[0-9a-fA-F])[\w-]")
_WORD = re.compile(rb"[A-Za-z][a-z]{2,}\d?")


class SecretIndex:
    """A set of secrets that can be searched for together, in a time that does not grow with their number."""

    def __init__(self) -> None:
        self._by_prefix: dict[bytes, dict[bytes, str]] = defaultdict(dict)
        self._lengths: dict[bytes, set[int]] = defaultdict(set)
        self._all: dict[bytes, str] = {}

    def add(self, secret: str) -> None:
        encoded = unescaped(secret.encode(errors="replace"))
        self._all[encoded] = secret
        self._by_prefix[encoded[:SHORTEST_SEARCHABLE]][encoded] = secret
        self._lengths[encoded[:SHORTEST_SEARCHABLE]].add(len(encoded))

    def present_in(self, data: bytes) -> set[str]:
        """The secrets in data that has been `unescaped`."""
        if len(self._all) <= FEW_SECRETS:
            return {secret for encoded, secret in self._all.items() if encoded in data}
        found = set()
        for start in range(len(data)):
            for length in self._lengths.get(data[start : start + SHORTEST_SEARCHABLE], ()):
                if secret := self._all.get(data[start : start + length]):
                    found.add(secret)
        return found

    def cut_short_in(self, data: bytes) -> Iterator[Edit]:
        """Edits for the beginnings of secrets that stand before an ellipsis."""
        for word in _CUT_SHORT.finditer(data):
            for start in range(word.start(), word.end()):
                rest = data[start : word.end()]
                if any(secret.startswith(rest) for secret in self._by_prefix.get(rest[:SHORTEST_SEARCHABLE], ())):
                    yield start, word.end(), MASK.encode()
                    break


def unescaped(data: bytes) -> bytes:
    """Undo the JSON and percent escapes of printable ASCII."""
    if b"\\" not in data and b"%" not in data:
        return data
    return _ESCAPE.sub(lambda escape: bytes.fromhex((escape[1] or escape[2] or b"").decode()), data)


@lru_cache(maxsize=256)
def spellings(secret: str) -> re.Pattern[bytes]:
    """Matches a secret with any of its characters JSON-escaped or percent-encoded."""
    pattern = "".join(_spellings_of_character(character) for character in secret[:SPELLED_OUT])
    if len(secret) > SPELLED_OUT:
        pattern += rf'(?:\\+/|\\+u00..|%..|[^\s"\\]){{0,{len(secret) - SPELLED_OUT}}}'
    return re.compile(pattern.encode(errors="replace"))


def _spellings_of_character(character: str) -> str:
    forms = [rf"\\{{1,4}}(?i:u{ord(character):04x})", rf"(?i:%{ord(character):02x})", re.escape(character)]
    if not character.isalnum():
        forms.append(rf"\\{{1,4}}{re.escape(character)}")
    return f"(?:{'|'.join(forms)})"


def edits_for(secrets: Iterable[str], data: bytes) -> list[Edit]:
    """Edits that mask these secrets, and any other text in the form of a vendor's key."""
    known = [(*found.span(), MASK.encode()) for secret in secrets for found in spellings(secret).finditer(data)]
    unknown = [(*found.span(), _stand_in(found[0])) for found in _KEY_FORM.finditer(data) if _is_key(found)]
    return merged(known + unknown)


def _stand_in(key: bytes) -> bytes:
    """The text may be an id after all. Equal texts stay equal and others stay different, so verdicts do not change."""
    return b"[redacted %s]" % blake2b(key, digest_size=4).hexdigest().encode()


def _is_key(found: re.Match[bytes]) -> bool:
    """Whether text in the form of a key is neither part of a longer token, such as a signature, nor a name."""
    data, start = found.string, found.start()
    if start and _CONTINUES_A_TOKEN.match(data, start - 1):
        return False
    if found[0].startswith(b"AIza"):  # the one form that plain base64 can spell
        return len(found[0]) == GOOGLE_KEY_LENGTH and not data.startswith((b"+", b"/", b"="), found.end())
    parts = re.split(rb"[-_]", found[0])[1:]
    if any(len(part) >= SHORTEST_RANDOM_RUN for part in parts):
        return True
    return sum(_WORD.fullmatch(part) is not None for part in parts) < 2
