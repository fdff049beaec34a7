"""What survived one scripted exchange, by the relay rules' own checks."""

from typing import Literal

from msgspec import Struct

from wireproof.contract import Contract
from wireproof.reply import Reply
from wireproof.rules.relay.scope import scripted
from wireproof.rules.relay.sides import COMPARISONS, Relayed

Fate = Literal["kept", "refused", "lost"]


class Survival(Struct, frozen=True):
    """What became of one thing in one exchange. `upstream` is empty if the request never reached it."""

    client: str
    upstream: str
    subject: str
    outcome: Fate


def survivals(reply: Reply, contract: Contract) -> list[Survival]:
    client, sides = reply.protocol.name, reply.exchange.upstream
    if not reply.intent:
        return []
    if not sides:
        subject = scripted(reply).subject
        return [Survival(client, "", subject, "refused")] if subject and reply.refused and not reply.failure else []
    seen = Relayed(reply, contract, reply.intent, Reply(sides[-1]))
    checks = [check for name, compare in COMPARISONS.items() if name in contract.rules for check in compare(seen)]
    upstream = seen.upstream.protocol.name
    return [Survival(client, upstream, check.subject, "lost" if check.loss else "kept") for check in checks]
