"""Reasoning, images and the model list."""

from wireproof.conversation import Image, Message, Text
from wireproof.generate import samples
from wireproof.live.gateway import Gateway
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context

THINK = "What is 17 times 23?"


@scenario("reasoning.default", serves="limits.cap-with-reasoning", needs="reasoning")
async def default_effort(gateway: Gateway) -> None:
    """No effort given, so the model reasons as it likes, within a cap."""
    await gateway.both(gateway.bare(gateway.model, THINK, cap=16))


@scenario("images.inline", serves="accepts.images")
async def inline_image(gateway: Gateway) -> None:
    """An image as a `data:` URI."""
    message = Message("user", [Text("Name the colour in one word."), Image(samples.IMAGE_URL)])
    await gateway.both(gateway.write([message]), "image")


@scenario("models.list", serves="accepts.catalog", quick=True)
async def model_list(gateway: Gateway) -> None:
    """The model list."""
    await gateway.send(None, "catalog", path="/models", context=Context(models=(gateway.model,)))
