"""No value in any place of a request or a response makes a rule, or a report, crash."""

import json
import random

import pytest
from msgspec.structs import replace

from conftest import demo
from test_contract import paths_in
from wireproof.config import Settings
from wireproof.contract import load_contracts
from wireproof.contract.profile import BUILT_IN
from wireproof.engine.judge import Judge
from wireproof.engine.verdict import conclude, describe_run
from wireproof.generate.invalid import MISSING, changed
from wireproof.recordings import sources
from wireproof.report import folder

ODD = [MISSING, None, True, -1, 1.5, 1e308, 10**400, [], [[]], [{}], {}, {"": []}, "", "0001-01-01T00:00:00+23:00"]
ROUNDS = 4000


def bend(body, source):
    """The body, or one of its frames, with one value changed."""
    parts = body.split(b"\n\n")
    index = source.randrange(len(parts))
    prefix = b"data: " if parts[index].startswith(b"data: ") else b""
    try:
        value = json.loads(parts[index].removeprefix(prefix))
        parts[index] = (
            prefix + json.dumps(changed(value, source.choice(list(paths_in(value))), source.choice(ODD))).encode()
        )
    except (ValueError, IndexError):
        parts[index] = prefix + json.dumps(source.choice(ODD[1:])).encode()
    return b"\n\n".join(parts)


@pytest.mark.parametrize("profile", BUILT_IN)
async def test_odd_values_crash_nothing(profile):
    await demo(profile=profile)
    source, judge = random.Random(0), Judge(contract := load_contracts(profile))
    sound = sorted(sources.exchanges(["out"]), key=lambda each: (each.intent.case, each.request.body or b""))
    sound = [each for each in sound if each.intent.kind != "invalid" or each.intent.case == "auth.keys"]
    for exchange in source.choices([each for each in sound if len(each.request.body or b"") < 3000], k=ROUNDS):
        side = source.choice(["request", "response", "response"])
        message = getattr(exchange, side)
        bent = {side: replace(message, body=bend(message.body or b"", source))}
        judge.add(replace(exchange, **bent, intent=source.choice([None, exchange.intent])))
    assert judge.crashes == {}
    assert folder.rendered(conclude(judge, describe_run("replay", contract, Settings())))
