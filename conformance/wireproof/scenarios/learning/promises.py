"""Which request fields a vendor has promised to take, so that no refusal of them is excused."""

from functools import cache

from wireproof.contract import Contract, load_contract
from wireproof.generate.schema import RequestSchema


def is_promised(contract: Contract, field: str) -> bool:
    """Whether a vendor's own request schema lists the field. A protocol's conventions leave it to the model."""
    protocol = contract.protocol
    if contract.name == protocol.conventions or f"/{field}" in contract.profile.optional:
        return False
    fields = _fields(contract)
    return field in fields and fields != _conventional_fields(protocol.conventions, protocol.name)


@cache
def _fields(contract: Contract) -> frozenset[str]:
    return frozenset(RequestSchema(contract).fields)


@cache
def _conventional_fields(conventions: str, protocol: str) -> frozenset[str]:
    return _fields(load_contract(conventions, protocol=protocol))
