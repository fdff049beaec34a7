"""Every rule has a fault that trips it and no other, and no legal oddity trips any."""

import pytest

from conftest import demo, failing
from wireproof.contract import load_contract
from wireproof.contract.profile import BUILT_IN
from wireproof.reference import admission
from wireproof.reference.faults import FAULTS
from wireproof.rules.registry import RULES

PROVOCATIONS = {
    "": {},
    "model": {"models": (admission.CHAT_MODEL,)},
    "slow tokens": {"gateway": {"per_token": 0.005}},
    "long-input": {"probes": ("long-input",)},
    "byok-model": {"byok_model": admission.BYOK_MODEL},
    "file-id": {"file_id": "file-1"},
    "legacy-key": {},
    "upstream": {"relay": True},
}
QUICK_RELAY_CASES = ("relay.[!s]*",)  # all but the 13 s stalls
BROKEN = [fault for fault in FAULTS.values() if fault.trips]
ENDS_THE_RUN = ("always-", *(f"passing-{code}" for code in load_contract("square1").profile.exhausted))
LEGAL = [fault for fault in FAULTS.values() if not fault.trips and not fault.name.startswith(ENDS_THE_RUN)]


def name(fault):
    return fault.name


def test_every_rule_has_a_fault():
    listed = {rule for profile in BUILT_IN for rule in load_contract(profile).rules}
    assert listed == {fault.trips for fault in BROKEN}
    assert {name for _, name in RULES} <= listed


@pytest.mark.parametrize("profile", BUILT_IN)
async def test_a_clean_gateway_gives_no_warning(profile):
    report = await demo(profile=profile, gateway={"per_token": 0.003})
    assert (report.verdict, failing(report), report.scope) == ("conformant", set(), "full run")
    assert not report.with_status("inconclusive")


@pytest.mark.parametrize("fault", BROKEN, ids=name)
async def test_one_fault_trips_one_rule(fault, monkeypatch):
    if fault.needs == "legacy-key":
        monkeypatch.setenv("WIREPROOF_LEGACY_KEY", admission.LEGACY_KEY)
    cases = QUICK_RELAY_CASES if fault.trips.startswith("relay.") else ()
    report = await demo(fault.name, profile=fault.profile, cases=cases, **PROVOCATIONS[fault.needs])
    assert failing(report) == {fault.trips}
    [rule] = report.with_status("fail", "warn")
    assert rule.findings
    assert (report.verdict == "nonconformant") == (rule.level == "must")
    assert not [problem for problem in report.incomplete if "bug" in problem]


@pytest.mark.parametrize("oddity", LEGAL, ids=name)
async def test_a_legal_oddity_raises_no_alarm(oddity):
    report = await demo(oddity.name, profile=oddity.profile)
    assert (report.verdict, failing(report), report.incomplete) == ("conformant", set(), [])


@pytest.mark.parametrize("profile", BUILT_IN)
async def test_a_correct_relay_passes(profile):
    report = await demo(profile=profile, relay=True, cases=() if profile == "square1" else QUICK_RELAY_CASES)
    assert (report.verdict, failing(report)) == ("conformant", set())
    assert {rule.outcome for rule in report.rules if rule.id.startswith("relay.")} == {"pass"}
