"""The reports, the certificate, and comparing runs."""

import json
import re
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import refresh
import samples
from conftest import KEY, ROOT, demo, everything_written, evidence, in_thread, read_report, wireproof
from wireproof.config import Settings
from wireproof.contract import load_contracts
from wireproof.engine import embedded, live
from wireproof.engine.output import Output
from wireproof.engine.verify import verify
from wireproof.report import folder, html, text
from wireproof.report.result import read_report as load_report

HOSTILE = "<script>alert(1)</script>\x1b[31m\x00\u202e`` [x](http://a.example) | $(touch pwned) ' \""
HOSTILE += "\n::error::x ##[error] ]]>"


@pytest.mark.parametrize(("name", "content"), refresh.derived().items(), ids=lambda value: value[:30])
def test_derived_files_are_current(name, content):
    assert (ROOT / name).read_text(encoding="utf-8") == content, "run tests/refresh.py"


async def test_reports_and_evidence_fit_their_published_schemas():
    await demo("wrong-total", relay=True, cases=("relay.answers", "errors.bodies"))
    for name, documents in [("report", [read_report()]), ("exchange", evidence())]:
        validator = jsonschema.Draft202012Validator(json.loads((ROOT / f"reports/{name}.schema.json").read_text()))
        assert [error.message for document in documents for error in validator.iter_errors(document)] == []


def test_the_stored_sample_opens_and_replays():
    sample = ROOT / "reports/sample"
    assert load_report(sample).verdict == "nonconformant"
    assert wireproof("replay", sample, "--profile", "square1", "--out", "out").returncode == 1
    assert read_report()["exchanges"] == read_report(sample)["exchanges"]


def test_a_gateways_text_stays_inert_everywhere():
    ask = {"model": HOSTILE, "messages": [{"role": "user", "content": HOSTILE}]}
    lines = [
        samples.line(HOSTILE, 500, ask=ask),
        samples.line(samples.completion(object=HOSTILE), headers={"x-a": HOSTILE}),
    ]
    Path("<b>.jsonl").write_text(samples.jsonl(*lines, samples.line(f"data: {HOSTILE}\n\n"), {HOSTILE: 1}))
    done = wireproof("replay", "<b>.jsonl", "--profile", "openai", "--out", "out", "--alluredir", "out/allure")
    assert done.returncode == 1
    page, markdown = (Path("out", name).read_text() for name in ("report.html", "report.md"))
    assert (page.count("<script"), "<script" in markdown, "<b>.json" in page + markdown) == (1, False, False)
    assert "](http" not in re.sub(r"(`+) ?.*?\1(?!`)", "", markdown)
    assert not re.search(r"[\x00\x1b\u202e]|^\s*::|##\[", done.text + markdown, re.MULTILINE)
    assert not re.search(r"[\x00\x1b]", everything_written())
    assert len(ElementTree.parse("out/junit.xml").findall(".//failure")) == 3
    ElementTree.parse("out/badge.svg")


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@given(st.text(st.sampled_from([*HOSTILE.replace("\0", ""), "\\", "!", "é"]), max_size=12))
def test_a_shell_word_gives_back_its_bytes(word):
    assert subprocess.check_output(["bash", "-c", f"printf %s {text.shell(word.encode())}"]) == word.encode()


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
async def test_the_curl_line_reproduces_the_failure():
    async with embedded.reference(load_contracts("square1"), ["numeric-code"]) as url:
        output = Output("run", Settings(profile="square1", base_url=url, out="out", cases=("errors.unknown-model",)))
        await live.run(output, KEY)
        [curl, *_] = [exhibit.curl for exhibit in output.close().exhibits if exhibit.curl]
        shown = await in_thread(subprocess.check_output, ["bash", "-c", f"WIREPROOF_API_KEY={KEY}; {curl}"], text=True)
    assert KEY not in curl
    assert '"message": "There is no such model.", "type": "invalid_request_error", "code": 400' in shown


@pytest.mark.parametrize(
    ("fault", "marked"),
    [
        ("wrong-total", '"total_tokens"'),
        ("id-changes", '"id"'),
        ("go-duration", "6m0s"),
        ("no-done", "the body ends here"),
        ("no-created", "{"),
    ],
)
async def test_the_faulty_place_is_marked(fault, marked):
    report = await demo(fault, level="quick")
    found = report.with_status("fail")[0].findings[0]
    [line] = [line for line, is_marked in html.response_lines(report.exhibits[found.exhibit], found.at) if is_marked]
    assert marked in line


@pytest.mark.parametrize("faults", [(), ("no-done",), ("passing-session_exhausted",)])
async def test_an_untouched_folder_verifies_whatever_its_verdict(faults):
    report = await demo(*faults)
    shutil.move("out", "moved")
    done = wireproof("verify", "moved")
    assert (done.returncode, f"Verified: {report.verdict}, square1, full run" in done.text) == (0, True)
    assert wireproof("verify", "moved", "--certificate").returncode == bool(faults)


def forge(report):
    """Write every report again, and hashes that fit."""
    report.run.evidence = {folder.EVIDENCE: folder.sha256(Path("out", folder.EVIDENCE))}
    folder.write(report, Path("out"))
    return verify(Path("out")).mismatches


@pytest.mark.parametrize(
    "name", ["report.json", "report.html", "badge.svg", "exchanges.jsonl", "contract.json", "SHA256SUMS"]
)
async def test_a_touched_or_missing_file_is_a_mismatch(name):
    await demo(level="quick")
    path = Path("out", name)
    path.write_bytes(path.read_bytes()[:-40])
    assert verify(Path("out")).mismatches
    path.unlink()
    assert wireproof("verify", "out").returncode == 1


async def test_fitting_hashes_do_not_save_a_forgery():
    report = await demo("no-done")
    assert forge(replace(report, verdict="conformant")) == ["the evidence gives nonconformant, not conformant"]
    assert forge(replace(report, rules=report.with_status("pass")))
    report.run.rules_left_out = ["stream.done"]
    assert forge(report) == ["rules were left out, but the report claims a full run"]

    for claim in [{"target": "https://gateway.example/v1"}, {"date": "2099-01-01T00:00:00Z"}]:
        report = await demo(level="quick")
        assert "the evidence is not of" in forge(replace(report, run=replace(report.run, **claim)))[0]
    Path("out/SHA256SUMS").write_text("")
    assert verify(Path("out")).mismatches == ["SHA256SUMS does not list the folder's files"]

    report = await demo(level="quick")
    assert "not a full certificate: the quick level" in wireproof("verify", "out").text
    report.run.narrowed = []
    assert "required rules were not tested" in forge(report)[1]

    report = await demo()
    Path("out/exchanges.jsonl").write_text(
        samples.jsonl(*[line for line in evidence() if line["intent"]["case"][:5] != "auth."])
    )
    assert "auth.key-required" in forge(report)[1]


async def test_an_edited_gate_or_release_is_a_mismatch():
    report = await demo("no-done", level="quick")
    assert forge(replace(report, gate=replace(report.gate, exit_code=0)))[0].startswith("report.json is not")
    assert forge(replace(report, run=replace(report.run, suite="9.9"))) == ["the evidence is not of wireproof 9.9"]


async def test_a_run_on_another_document_is_no_certificate():
    report = await demo(spec=str(ROOT / "spec/square1/openapi.yaml"))
    assert (report.verdict, "another document" in Path("out/badge.svg").read_text()) == ("conformant", True)
    assert [wireproof("verify", "out", *flag).returncode for flag in ([], ["--certificate"])] == [0, 1]


def test_diff_sees_a_failure_spread_to_another_model():
    for out, models in {"old": "a", "new": "ab"}.items():
        lines = [samples.line(samples.completion(choices=[]), ask=samples.ASK | {"model": model}) for model in models]
        Path("log.jsonl").write_text(samples.jsonl(*lines))
        wireproof("replay", "log.jsonl", "--profile", "openai", "--out", out)
    done = wireproof("diff", "old", "new")
    assert (done.returncode, "(b)" in done.text, wireproof("diff", "new", "old").returncode) == (1, True, 0)


def test_a_replay_folder_verifies_against_its_recordings():
    Path("log.jsonl").write_text(samples.jsonl(samples.line(samples.completion())) + "oops\n")
    wireproof("replay", "log.jsonl", "--profile", "openai", "--out", "out")
    assert "not a full certificate: recorded traffic" in wireproof("verify", "out").text
    with chdir("out"):
        assert verify(Path()).mismatches == []
    Path("log.jsonl").write_text("")
    assert wireproof("verify", "out").returncode == 1


async def test_diff_and_matrix():
    await demo("no-done", out="old")
    await demo("wrong-total", "created-changes", out="new", features={"images": False})
    done = wireproof("diff", "old", "new")
    expected = "Regressions: usage.total-is-sum New warnings: chunks.steady Fixes: stream.done"
    expected += " Lost coverage: accepts.images"
    assert (done.returncode, " ".join(done.text.split())) == (1, expected)
    assert (wireproof("diff", "old", "old").returncode, wireproof("diff", "old", "nowhere").returncode) == (0, 2)
    assert re.search(r"\| stream.done +\| FAIL +\| pass ", wireproof("matrix", "old", "new").text)


def test_the_ledger_commands():
    assert "wellspring.is-last" in wireproof("rules", "--profile", "square1").text
    assert "How to fix it: Write the marker" in wireproof("explain", "stream.done").text
    done = wireproof("explain", "stream.dnoe")
    assert (done.returncode, "did you mean 'stream.done'" in done.text) == (2, True)


def test_output_without_a_terminal_is_plain_and_completion_works():
    done = wireproof("demo", "--fault", "no-done")
    assert (done.returncode, re.search(r"[\x1b\r]", done.text)) == (1, None)
    env = {"_WIREPROOF_COMPLETE": "bash_complete", "COMP_WORDS": "wireproof run --profile sq", "COMP_CWORD": "3"}
    assert wireproof(env=env).text.strip() == "plain,square1"
