"""Keeping a gateway's words inert wherever they are shown."""

import re
import shlex

_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def block(text: str) -> str:
    """Spell out control characters, which terminals obey and XML forbids. Tabs and line feeds stay."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def line(text: str) -> str:
    """As `block`, on one line. It also spells out the openers of commands that CI runners read from logs."""
    return (
        block(text)
        .replace("\n", "\\n")
        .replace("\t", "\\t")
        .replace("##[", "##\\u005b")
        .replace("##vso[", "##vso\\u005b")
    )


def code(text: str) -> str:
    """A Markdown code span that nothing in the text can close."""
    fence = "`" * (1 + max(map(len, re.findall(r"`+", text)), default=0))
    text = line(text).replace("<", "\\u003c")
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text or ' '}{fence}"


def prose(text: str) -> str:
    """Markdown text with no markup in it."""
    text = line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|~@#!$]|:(?=//))", r"\\\1", text)


def shell(data: bytes) -> str:
    """One shell word for these exact bytes, with nothing in it for a terminal to obey."""
    text = data.decode(errors="surrogateescape")
    if line(text) == text:
        return shlex.quote(text)
    safe = [chr(byte) if 32 <= byte < 127 and chr(byte) not in "\\'#" else f"\\x{byte:02x}" for byte in data]
    return f"$'{''.join(safe)}'"


def plural(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"
