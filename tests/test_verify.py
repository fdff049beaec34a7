"""`verify`: an untouched folder holds, and an edited one does not, even with fresh hashes."""

import gzip
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from msgspec.structs import replace

import samples
from conftest import ROOT, demo, wireproof
from replaying import replayed
from wireproof.config import Settings
from wireproof.engine import seal
from wireproof.engine.judge import Judge
from wireproof.engine.output import Output, contracts_for
from wireproof.engine.replay import judge_evidence, replay
from wireproof.engine.verdict import conclude
from wireproof.engine.verify import verify
from wireproof.errors import InputError
from wireproof.report import folder
from wireproof.report.result import FIRST_LAYOUT

OUT, EVIDENCE = Path("out"), Path("out/exchanges.jsonl")
FEW = ("chat.modes",)
SOUND = samples.line(samples.completion())


def forge(report):
    """Write every report again, and hashes that fit."""
    report.run.evidence = {folder.EVIDENCE: folder.sha256(EVIDENCE)}
    folder.write(report, OUT)
    return verify(OUT).mismatches


def forge_from_evidence(run):
    """Write the reports that the evidence gives under these facts."""
    judge = Judge(contracts_for(Settings(profile=run.profile)))
    judge_evidence(judge, EVIDENCE)
    return forge(conclude(judge, run))


def keep_lines(is_kept):
    EVIDENCE.write_bytes(b"".join(filter(is_kept, EVIDENCE.read_bytes().splitlines(keepends=True))))


def write_profile(facts="extends: square1\n", ledger=""):
    Path("acme").mkdir(exist_ok=True)
    Path("acme/profile.yaml").write_text(facts)
    if ledger:
        Path("acme/ledger.yaml").write_text(ledger)


@pytest.mark.parametrize(
    ("faults", "scope"), [((), "full run"), (("no-done",), "full run"), (("passing-session_exhausted",), "stopped run")]
)
async def test_an_untouched_folder_verifies_whatever_its_verdict(faults, scope):
    report = await demo(*faults)
    shutil.move("out", "moved")
    done = wireproof("verify", "moved", "--certificate")
    assert f"Verified: {report.verdict}, square1, {scope}" in done.text
    assert done.returncode == bool(faults)


@pytest.mark.parametrize(
    "name", ["report.json", "report.html", "badge.svg", "exchanges.jsonl", "contract.json", "SHA256SUMS"]
)
async def test_a_touched_or_missing_file_is_a_mismatch(name):
    await demo(cases=FEW)
    path = OUT / name
    path.write_bytes(path.read_bytes()[:-40])
    assert verify(OUT).mismatches
    path.unlink()
    assert verify(OUT).mismatches


async def test_an_edited_report_is_a_mismatch():
    report = await demo("no-done", cases=FEW)

    def with_facts(**facts):
        return forge(replace(report, run=replace(report.run, **facts)))[0]

    assert forge(replace(report, verdict="conformant")) == ["the evidence gives nonconformant, not conformant"]
    assert forge(replace(report, rules=report.with_status("pass")))[0].startswith("report.json is not")
    assert forge(replace(report, gate=replace(report.gate, exit_code=0)))[0].startswith("report.json is not")
    assert forge(replace(report, gate=replace(report.gate, waived={"stream.done": "x"})))[0].startswith("report.json")
    assert with_facts(rules_left_out=["stream.done"], narrowed=[]).startswith("rules were left out")
    assert with_facts(target="https://gateway.example/v1") == "the evidence is not of https://gateway.example/v1"
    assert with_facts(date="2099-01-01T00:00:00Z") == "the evidence is not of 2099-01-01T00:00:00Z"
    assert with_facts(suite="9.9") == "the evidence is not of wireproof 9.9"
    assert "sealed with" in with_facts(layout=FIRST_LAYOUT)


async def test_a_narrowed_run_cannot_pass_for_a_full_one():
    report = await demo(features={"tools": False})
    assert verify(OUT).objections == ["without tools"]
    assert "sealed with" in forge_from_evidence(replace(report.run, narrowed=[]))[0]


async def test_features_follow_from_the_evidence():
    run = (await demo(cases=("images.inline",))).run
    run.features_by_protocol["chat"]["reference-chat"].remove("images")
    seal.seal(EVIDENCE, run)
    assert forge_from_evidence(run) == ["the evidence shows the feature images, which the report leaves out"]


async def test_removing_the_failing_exchanges_shows():
    report = await demo("streams-skip-auth", cases=("auth.keys",))
    total = len(EVIDENCE.read_bytes().splitlines())
    keep_lines(lambda line: b"[DONE]" not in line)
    [mismatch] = forge_from_evidence(report.run)
    assert mismatch.startswith(f"the run recorded {total} exchanges, but the evidence holds")


async def test_an_edited_exchange_shows():
    report = await demo(cases=FEW)
    EVIDENCE.write_bytes(EVIDENCE.read_bytes().replace(b'"cause":"chat"', b'"cause":"other"', 1))
    assert "is not the one that the run recorded" in forge_from_evidence(report.run)[0]


async def test_a_run_on_another_document_is_no_certificate():
    report = await demo(spec=str(ROOT / "spec/square1/openapi.yaml"))
    assert report.verdict == "conformant"
    assert "another document" in Path("out/badge.svg").read_text()
    assert verify(OUT).objections == ["run on another document"]


async def test_a_custom_profile_certifies_only_when_the_checker_supplies_it():
    write_profile("extends: square1\ndrops: [stream.done-is-last]\n")
    await demo(profile="./acme")
    shutil.copytree("acme", "mine")
    assert verify(OUT).mismatches == []
    assert verify(OUT).objections
    assert verify(OUT, "./mine").objections == []
    assert "is not the square1 profile" in verify(OUT, "square1").mismatches[0]


def test_every_report_names_dropped_and_lowered_rules():
    ledger = "source: Acme\nrequirements: [{id: usage.total-is-sum, level: should}]"
    write_profile("extends: openai\ndrops: [stream.done-is-last]\n", ledger)
    replayed(SOUND, profile="./acme")
    for name in ("report.json", "report.html", "report.md", "junit.xml"):
        text = (OUT / name).read_text(encoding="utf-8")
        assert "stream.done-is-last of openai is dropped" in text
        assert "usage.total-is-sum of openai is lowered from must to should" in text


def test_a_plugin_runs_only_from_the_checkers_own_profile():
    write_profile("extends: openai\nplugins: [rules.py]\n")
    Path("acme/rules.py").write_text('"""No rules yet."""\n')
    report = replayed(SOUND, profile="./acme")
    with pytest.raises(InputError, match="--profile"):
        verify(OUT)
    assert verify(OUT, "./acme").mismatches == []
    assert all(digest in Path("out/report.md").read_text(encoding="utf-8") for digest in report.run.plugins.values())
    Path("acme/rules.py").write_text('"""Changed."""\n')
    assert verify(OUT, "./acme").mismatches


def test_a_replay_folder_verifies_against_its_recordings():
    replayed(SOUND, "oops")
    assert verify(OUT).objections == ["recorded traffic"]
    with chdir("out"):
        assert verify(Path()).mismatches == []
    Path("log.jsonl").write_text("")
    assert verify(OUT).mismatches


def test_a_replay_of_a_cut_file_verifies():
    lines = [samples.line(samples.completion(id=f"chatcmpl-{number}")) for number in range(50)]
    Path("cut.jsonl.gz").write_bytes(gzip.compress(samples.jsonl(*lines).encode())[:-30])
    report = replay(["cut.jsonl.gz"], Output("replay", Settings(profile="openai", out="out")))
    assert report.unreadable
    assert verify(OUT).mismatches == []


def test_a_replay_of_standard_input_verifies_as_far_as_it_can():
    wireproof("replay", "-", "--profile", "openai", "--out", "out", stdin=samples.jsonl(SOUND).encode())
    assert verify(OUT).mismatches == []
    assert "standard input" in verify(OUT).unchecked[0]


def test_an_interrupted_replay_verifies_as_far_as_it_can():
    def interrupt(_):
        raise KeyboardInterrupt

    Path("log.jsonl").write_text(samples.jsonl(SOUND))
    replay(["log.jsonl"], Output("replay", Settings(profile="openai", out="out")), progress=interrupt)
    assert verify(OUT).mismatches == []
    assert "interrupted" in verify(OUT).unchecked[0]
