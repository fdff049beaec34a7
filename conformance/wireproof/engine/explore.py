"""Live work other than the planned cases: fuzzing, and sending saved requests again."""

from wireproof.engine.live import Live
from wireproof.errors import InputError
from wireproof.live.budget import BudgetSpentError
from wireproof.live.gateway import together
from wireproof.recordings import sources
from wireproof.scenarios.chat import generated
from wireproof.wire.exchange import Exchange


async def fuzz(live: Live) -> None:
    """Draw and send until the budget is spent, which here is the planned end."""
    try:
        await together(generated.fuzz(gateway.for_case("fuzz")) for gateway in live.gateways)
    except BudgetSpentError:
        return


def saved_requests(path: str) -> list[Exchange]:
    """The requests of our own in a file, each once. Others are not sent: nothing bounds their cost."""
    found = {
        (exchange.intent.cause, exchange.request.body): exchange
        for exchange in sources.exchanges([path])
        if exchange.intent and exchange.request and exchange.intent.kind != "scripted" and exchange.request.body
    }
    if not found:
        raise InputError(f"{path}: it holds no request that wireproof sent")
    return list(found.values())


async def resend(live: Live, saved: list[Exchange]) -> None:
    sends = []
    for exchange in saved:
        if (intent := exchange.intent) and (request := exchange.request):
            path = "/embeddings" if "/embeddings" in request.url else "/chat/completions"
            how = {name: getattr(intent, name) for name in ("kind", "deniable", "other_model", "context")}
            how |= {"path": path, "authorization": intent.context.authorization}
            sends.append(live.gateways[0].for_case(intent.case).send(request.body, intent.cause, **how))
    await together(sends)
