"""Faults that break one rule at one place, and that a waiver must still tell apart."""

from datetime import date

import pytest

from conftest import demo
from wireproof.engine import gate
from wireproof.reference.faults import FAULTS


async def run_with(name, waivers=()):
    fault = FAULTS[name]
    settings = {"protocols": (fault.protocol,), "cases": fault.cases, "fail_on_warnings": True}
    return await demo(name, profile=fault.profile, waivers=waivers, **settings)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("messages-no-event-lines", "messages-wrong-event-line"),
        ("messages-drops-system", "messages-drops-tool-results"),
        ("cache-ignores-history", "drops-nested-properties"),
    ],
)
async def test_a_waiver_for_one_lets_the_other_fail(first, second):
    waivers = tuple(gate.needed_waivers(await run_with(first), [], "known", date(2999, 1, 1)))
    assert (await run_with(first, waivers)).gate.exit_code == 0
    assert (await run_with(second, waivers)).gate.failing
