"""What the cases with drawn requests share: a model's catalog, and sending and saving one request."""

from functools import lru_cache
from importlib import import_module

from wireproof.contract import Contract
from wireproof.generate.valid import Catalog
from wireproof.live.gateway import Gateway
from wireproof.live.session import Judged
from wireproof.reply import Reply
from wireproof.wire.exchange import Json

MOST_SAVED = 3  # failing requests in one run, each for another rule
_RULES_ON_THE_REQUEST = ("accepts.", "refuses.", "errors.no-repeated-failure", "errors.no-5xx-on-bad-input")


def catalog_of(gateway: Gateway) -> Catalog:
    features = gateway.facts.features
    return load_catalog(gateway.contract, has_tools="tools" in features, has_images="images" in features)


@lru_cache(maxsize=16)
def load_catalog(contract: Contract, *, has_tools: bool, has_images: bool) -> Catalog:
    """A contract's traits. Models with the same features share them, and all that is drawn from them."""
    forms = import_module(f"wireproof.scenarios.{contract.protocol.name}.drawn").FORMS
    return Catalog(contract, forms, has_tools=has_tools, has_images=has_images)


def for_model(gateway: Gateway, request: Json, broken_field: object = None) -> Json:
    """A drawn request with this model's name and what was learned of it, where the document allows that."""
    catalog = catalog_of(gateway)
    plain = catalog.writer.request([])
    learned = {
        name: value
        for name, value in gateway.write().items()
        if name not in plain and catalog.schema.schema.accepts(plain | {name: value})
    }
    model = {} if broken_field == "model" else {"model": gateway.model}
    return learned | request | model


def save(gateway: Gateway, judged: Judged) -> Reply:
    """Keep the first request that breaks each rule, to be sent again later."""
    reply, outcomes = judged
    rules = {rule for rule in outcomes.failed if rule.startswith(_RULES_ON_THE_REQUEST)}
    saved = gateway.session.shrunk
    if rules and rules.isdisjoint(saved) and len(saved) < MOST_SAVED:
        saved[min(rules)] = reply.exchange
    return reply
