"""openapi-core's opinion of a document. Its strict check refuses many real vendors' documents, so it only warns."""

from typing import Any

from wireproof.contract import Contracts
from wireproof.wire.exchange import Json


def spec_warnings(contracts: Contracts) -> list[str]:
    """Lines to print about the document that was given with --spec, if one was."""
    for contract in contracts.by_protocol.values():
        if document := contract.definition.vendor_document:
            return [f"warning: openapi-core objects to {text}" for text in warnings(document)]
    return []


def warnings(document: Json) -> list[str]:
    from openapi_core import OpenAPI  # it takes a second to import

    try:
        OpenAPI.from_dict(_without_outside_references(document))
    except Exception as error:  # it raises the errors of several libraries
        place = "/".join(map(str, getattr(error, "absolute_path", ())))
        message = str(getattr(error, "message", error)).partition("\n")[0]
        return [f"{place or 'the document'}: {message:.200}"]
    return []


def _without_outside_references(node: Any) -> Any:
    """Examples and extensions keep their references to files and the network, which openapi-core would fetch."""
    if isinstance(node, list):
        return [_without_outside_references(item) for item in node]
    if not isinstance(node, dict):
        return node
    if isinstance(node.get("$ref"), str) and not node["$ref"].startswith("#"):
        return {}
    return {key: _without_outside_references(value) for key, value in node.items()}
