"""What real clients did under each fault, as `tox -e clients` stores it in spec/clients/."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from wireproof.contract.folders import DATA

FOLDER = DATA / "spec" / "clients"


class Effect(Struct, frozen=True, array_like=True):
    """`corrupts` is wrong text or calls. `misreports` is a wrong count, reason or class of error beside right ones."""

    kind: Literal["fine", "misreports", "corrupts", "hangs", "raises"]
    how: str = ""  # a phrase that follows the client's name
    is_conditional: bool = False  # it needs an option that most applications do without, or a strict gateway

    @property
    def is_harm(self) -> bool:
        return self.kind != "fine"

    @property
    def is_failure(self) -> bool:
        return self.kind not in ("fine", "misreports")

    @property
    def is_grave(self) -> bool:
        return self.is_failure and not self.is_conditional


FINE = Effect("fine")


class Sign(NamedTuple):
    """What wireproof sees of a fault: a finding, a rule alone, or with no rule an observation as its `place`."""

    rule: str
    place: str = ""
    kind: str = ""


class Trial(Struct, frozen=True, omit_defaults=True):
    """One fault in one mode. A client that is in neither list was not exercised, or was skipped."""

    fault: str
    mode: Literal["plain", "streamed"]
    signs: tuple[Sign, ...] = ()
    fine: tuple[str, ...] = ()
    harmed: dict[str, Effect] = {}

    def effect_on(self, client: str) -> Effect | None:
        return FINE if client in self.fine else self.harmed.get(client)


class Heading(Struct):
    """Each field is by client."""

    versions: dict[str, str] = {}
    skipped: dict[str, str] = {}  # the faults that it was not served
    sends: dict[str, list[str]] = {}  # the traits of its requests for text and for a tool loop


def path_for(protocol: str) -> Path:
    """The file's first line is its heading, and each other line is a trial."""
    return FOLDER / f"{protocol}.jsonl"


@cache
def heading_for(protocol: str) -> Heading:
    with path_for(protocol).open("rb") as file:
        return msgspec.json.decode(file.readline(), type=Heading)


@cache
def trials_for(protocol: str) -> list[Trial]:
    return msgspec.json.Decoder(Trial).decode_lines(path_for(protocol).read_bytes().partition(b"\n")[2])
