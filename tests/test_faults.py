"""Every rule has a fault that trips it and no other, and no legal oddity trips any.

Each fault meets only the cases that it names. `WHOLE_RUNS=1 pytest tests/test_faults.py` gives each a whole run.
"""

import os

import pytest

from conftest import demo, failing
from pages import assert_places_are_marked
from wireproof.contract import load_contract, load_contracts
from wireproof.contract.profile import BUILT_IN
from wireproof.protocols import PROTOCOLS
from wireproof.reference import admission
from wireproof.reference.faults import FAULTS

WHOLE_RUNS = bool(os.environ.get("WHOLE_RUNS"))
PROVOCATIONS = {
    "": {},
    "model": {"models": (admission.CHAT_MODEL,)},
    "slow tokens": {"gateway": {"per_token": 0.005}},
    "long-input": {"probes": ("long-input",)},
    "byok-model": {"byok_model": admission.BYOK_MODEL},
    "file-id": {"file_id": "file-1"},
    "legacy-key": {},
    "images": {"features": {"images": True}},
    "upstream": {"relay": True},
}
ENDS_THE_RUN = ("always-", *(f"passing-{code}" for code in load_contract("square1").profile.exhausted))
BROKEN = [fault for fault in FAULTS.values() if fault.trips]
LEGAL = [fault for fault in FAULTS.values() if not fault.trips and not fault.name.startswith(ENDS_THE_RUN)]
CLEAN = [
    *((profile, load_contract(profile).protocol.name) for profile in BUILT_IN),
    ("openai", "responses"),
    ("subq", "responses"),
]


def name(fault):
    return fault.name


async def run_with(fault, monkeypatch):
    if fault.needs == "legacy-key":
        monkeypatch.setenv("WIREPROOF_LEGACY_KEY", admission.LEGACY_KEY)
    return await demo(
        fault.name,
        profile=fault.profile,
        protocols=(fault.protocol,),
        cases=() if WHOLE_RUNS else fault.cases,
        **PROVOCATIONS[fault.needs],
    )


def test_every_rule_has_a_fault():
    listed = {rule for profile in BUILT_IN for name in PROTOCOLS for rule in load_contracts(profile)[name].rules}
    assert listed == {fault.trips for fault in BROKEN}


@pytest.mark.parametrize(("profile", "protocol"), CLEAN)
async def test_a_clean_gateway_gives_no_warning(profile, protocol):
    report = await demo(profile=profile, protocols=(protocol,), gateway={"per_token": 0.003})
    assert failing(report) == set()
    assert report.verdict == "conformant"
    assert report.scope == "full run"
    assert [rule.id for rule in report.with_status("inconclusive")] == []


@pytest.mark.parametrize("fault", BROKEN, ids=name)
async def test_one_fault_trips_one_rule(fault, monkeypatch):
    report = await run_with(fault, monkeypatch)
    assert failing(report) == {fault.trips}
    [rule] = report.with_status("fail", "warn")
    assert rule.findings
    assert (report.verdict == "nonconformant") == (rule.level == "must")
    assert [problem for problem in report.incomplete if "bug" in problem] == []
    assert_places_are_marked(report)


@pytest.mark.parametrize("oddity", LEGAL, ids=name)
async def test_a_legal_oddity_raises_no_alarm(oddity, monkeypatch):
    report = await run_with(oddity, monkeypatch)
    assert failing(report) == set()
    assert report.incomplete == []
    assert report.verdict == "conformant"
