"""The place and kind of a finding: what stays the same when a run is repeated.

Frame numbers, list positions, ids, counts and a model's words all change between runs, so none of them is kept.
"""

import re
from functools import lru_cache

from wireproof.rules.registry import Finding

LONGEST = 120  # characters of a place or a kind
_FRAME_NUMBER = re.compile(r"\bframe \d+")
_VARYING_STEP = re.compile(r"/(?![A-Za-z_]+\d{0,2}(?:/|$))[^/]+")  # a list position, or a key that is no field name
_USERS_KEYS = re.compile(r"(/metadata)/.*")
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?%?")
_STATUS = re.compile(r"\d{3}\b")
# The values of these fields are constants of the gateway, so two different ones are two different faults.
_HOLDS_A_CONSTANT = re.compile(r"(/(code|type|object|role|status|\w*reason)|header content-type)$")
_CONSTANT = re.compile(r'"[A-Za-z_./ -]{1,40}"')
_START_OF_DETAIL = re.compile(r'["{(,:]|\[(?![A-Z]+\])|-?\b\d')
_KIND_BY_OPENING = {'"': "a string", "{": "an object", "[": "a list"}
_SAYS_LITTLE = ("", "an object", "a list")
_MISSING = ("it is missing", "none", "nothing")


@lru_cache(maxsize=4096)
def place_of(at: str) -> str:
    where, slash, steps = _FRAME_NUMBER.sub("frame", at).partition("/")
    pointer = _VARYING_STEP.sub("/*", _USERS_KEYS.sub(r"\1/*", slash + steps))
    return (where + pointer)[:LONGEST]


def kind_of(finding: Finding) -> str:
    """The kind of value that was found. Where the place or the value says little, what was due is added."""
    at, actual = finding.at, finding.actual
    if at.endswith("status") and (status := _STATUS.match(actual)):
        return status[0]
    if _HOLDS_A_CONSTANT.search(at) and _CONSTANT.fullmatch(actual):
        return actual.replace('"', "'")  # which a waiver's TOML need not escape
    value = _kind_of_value(actual)
    if value not in _SAYS_LITTLE and _is_exact(at):
        return value
    due = _START_OF_DETAIL.split(finding.expected, maxsplit=1)[0].strip()[:LONGEST]
    return ", ".join(filter(None, [value, due and f"expected {due}"])) or "another value"


def is_restated(finding: Finding, others: list[Finding]) -> bool:
    """Whether one of the others is about the same value, or about one that holds it or is part of it."""
    place = f"{finding.at}/"
    exact = [f"{other.at}/" for other in others if _is_exact(other.at)]
    return _is_exact(finding.at) and any(place.startswith(other) or other.startswith(place) for other in exact)


def _is_exact(at: str) -> bool:
    """Whether a place names one value, as opposed to a whole body, frame or stream."""
    return "/" in at or at.startswith("header ") or at == "status"


def _kind_of_value(actual: str) -> str:
    """The JSON type of a quoted value, or "" if the rule describes it in words."""
    if actual in _MISSING:
        return "missing"
    if actual in ("null", "true", "false"):
        return actual
    if actual == '""':
        return "an empty string"
    if _NUMBER.fullmatch(actual):
        return "a negative number" if actual.startswith("-") else "a number"
    return _KIND_BY_OPENING.get(actual[:1], "")
