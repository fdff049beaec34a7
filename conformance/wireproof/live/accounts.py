"""The earlier names of the usage stores."""

from wireproof.live.usage import local_store as own_books
from wireproof.live.usage import shared_store as shared_books

__all__ = ["own_books", "shared_books"]
