"""A conformance suite for LLM gateways."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wireproof.api import Exchange, Finding, Gateway, Judgement, Reply, Request, Response, judge

__version__ = "0.2.0"
__all__ = ["Exchange", "Finding", "Gateway", "Judgement", "Reply", "Request", "Response", "judge"]


def __getattr__(name: str) -> Any:
    """Load the API on first use: every pytest run imports this package, for its plugin."""
    if name not in __all__:
        raise AttributeError(f"module 'wireproof' has no attribute {name!r}")
    return getattr(import_module("wireproof.api"), name)
