"""Stop sequences, and how an answer reports the one that it met."""

from collections import Counter

from wireproof.live.gateway import MODES, Gateway, together
from wireproof.scenarios.common.text import LONG
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json

CAP = 16
COMMON_LETTER = "e"


@scenario("limits.named-stop", serves=["limits.stop", "limits.stop-named", "limits.stop-reported"], protocol="messages")
async def named_stop(gateway: Gateway) -> None:
    """The commonest letter of the model's own answer as a stop, in the middle of a list."""
    unstopped = (await gateway.send(gateway.write(LONG, cap=CAP))).text
    letters = Counter(filter(str.isalpha, unstopped))
    letter = max(letters, key=letters.__getitem__, default=COMMON_LETTER)
    request = gateway.write(LONG, cap=CAP, stops=("zq!", letter, "qz!"))
    await together(_meet_stop(gateway, request | mode, unstopped) for mode in MODES)


async def _meet_stop(gateway: Gateway, request: Json, unstopped: str) -> None:
    _, outcomes = await gateway.judged(request, "stop", context=Context(unstopped=unstopped))
    if outcomes.needs_second_sample("limits.stop-reported"):
        await gateway.send(request, "stop", context=Context(unstopped=unstopped, second=True))
