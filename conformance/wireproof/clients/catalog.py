"""The clients that wireproof knows, from spec/clients/clients.yaml."""

from functools import cache
from typing import Literal

import msgspec
from msgspec import Struct

from wireproof import documents
from wireproof.clients.measurements import FOLDER
from wireproof.errors import unknown

Outcome = Literal["breaks", "at_risk"]


class Expectation(Struct, frozen=True, forbid_unknown_fields=True):
    """What findings do to a client, where the measured faults do not tell. The lists hold globs."""

    rules: tuple[str, ...]
    how: str
    outcome: Outcome = "at_risk"
    places: tuple[str, ...] = ("*",)
    kinds: tuple[str, ...] = ("*",)
    requests: tuple[str, ...] = ("*",)  # over "case: cause"


class Client(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    title: str
    protocols: tuple[str, ...]  # its usual one first
    only_streams: bool = False  # true of the coding agents
    strict_tools: bool = False
    basis: Literal["measured", "documented"] = "measured"
    sends: tuple[str, ...] = ()  # of a documented client: the request fields that it cannot do without
    cap_field: str = ""  # where it puts a cap on Chat, if an application cannot choose
    expected: tuple[Expectation, ...] = ()
    resembles: str = ""  # a measured client whose harms are risks for this one


class Catalog(Struct, frozen=True, forbid_unknown_fields=True):
    """The file explains each list."""

    clients: tuple[Client, ...]
    ordinary_requests: tuple[str, ...]
    unusual_requests: tuple[str, ...]
    comparing_rules: tuple[str, ...]
    refusal_rules: tuple[str, ...]
    unrelated_rules: tuple[str, ...]
    chance_rules: tuple[str, ...]
    unread_places: tuple[str, ...]
    risks: tuple[Expectation, ...]


@cache
def catalog() -> Catalog:
    return msgspec.convert(documents.load_trusted(FOLDER / "clients.yaml"), Catalog)


def clients_on(protocol: str) -> list[Client]:
    return [client for client in catalog().clients if protocol in client.protocols]


def client_named(name: str) -> Client:
    by_id = {client.id: client for client in catalog().clients}
    if name not in by_id:
        raise unknown("client", name, by_id)
    return by_id[name]
