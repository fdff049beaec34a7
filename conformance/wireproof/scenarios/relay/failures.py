"""The upstream fails, or the client hangs up."""

from wireproof.live.gateway import Gateway, together
from wireproof.live.session import SendOptions
from wireproof.reference.upstream import scripts
from wireproof.rules.common.answers import ABANDONED
from wireproof.scenarios.registry import scenario
from wireproof.scenarios.relay.sending import WEATHER, has_tools, play, play_both, send, write

JUDGES = ["relay.failure-*", "relay.bad-request-kept", "relay.retry-after", "relay.credential-hidden"]


@scenario("relay.disconnect", serves="relay.disconnect-passed-on", phase="late")
async def disconnect(gateway: Gateway) -> None:
    """The client hangs up in the middle of a slow stream, and asks again."""
    options = SendOptions(retry=False, abandon=True, stall=scripts.SLOW)

    async def hang_up() -> None:
        await send(gateway, write(gateway, "disconnect", stream=True), "disconnect", options=options)

    await gateway.ask_after(hang_up, ABANDONED)


@scenario("relay.failures", serves=JUDGES, phase="late")
async def failures(gateway: Gateway) -> None:
    """Each way in which an upstream fails, and then an ordinary request."""
    tools = [WEATHER] if has_tools(gateway) else []
    mid_stream = [play(gateway, script, stream=True, tools=tools) for script in scripts.MID_STREAM]
    await together([*mid_stream, play(gateway, "cut")])
    await together(play_both(gateway, script) for script in scripts.FAILURES if script not in scripts.MID_STREAM)
    await gateway.for_case("control").control()
