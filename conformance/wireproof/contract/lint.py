"""openapi-core's opinion of a document. It is slow to import, so nothing else waits for it."""

from openapi_core import OpenAPI

from wireproof.wire.exchange import Json


def warnings(document: Json) -> list[str]:
    """Its strict check refuses many real vendors' documents, so its objection is only a warning."""
    try:
        OpenAPI.from_dict(document)
    except Exception as error:  # it raises the errors of several libraries
        place = "/".join(map(str, getattr(error, "absolute_path", ())))
        return [f"{place or 'the document'}: {getattr(error, 'message', error)!s:.200}"]
    return []
