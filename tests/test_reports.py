"""The reports and the folder that holds them."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

import refresh
import samples
from conftest import KEY, ROOT, demo, everything_written, evidence, in_thread, read_report, wireproof
from pages import text_of
from replaying import replayed
from wireproof.config import Settings
from wireproof.contract import load_contracts
from wireproof.engine import embedded, live, tally
from wireproof.engine.output import Output
from wireproof.engine.replay import replay
from wireproof.engine.verify import verify
from wireproof.errors import InputError
from wireproof.report import folder, terminal, text
from wireproof.report.notes import verdicts_of_parts
from wireproof.report.result import Translation
from wireproof.report.stored import read_report as load_report
from wireproof.serving import Outgoing, play, serve

HOSTILE = "<script>alert(1)</script>\x1b[31m\x00\u202e`` [x](http://a.example) | $(touch pwned) ' \""
HOSTILE += "\n::error::x ##[error] ]]>"
LONG_REQUEST = {
    "model": "m",
    "messages": [{"role": "user", "content": "a private prompt"}],
    "tools": [{"type": "function", "function": {"name": f"tool_{number}"}} for number in range(300)],
}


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
    assert page.count("<script") == 1
    assert "<script" not in markdown
    assert "<b>.json" not in page + markdown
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


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
async def test_a_long_request_is_sent_again_from_the_folder():
    received = []

    async def refuse(request):
        received.append(request.body)
        return Outgoing(400, {}, play([]))

    async with serve(refuse) as url:
        report = replayed(samples.line("no", 500, ask=LONG_REQUEST, url=f"{url}/v1/chat/completions"))
        await in_thread(subprocess.run, ["bash", "-c", report.exhibits[0].curl], cwd="out", capture_output=True)
    assert json.loads(received[0])["tools"] == LONG_REQUEST["tools"]
    assert "a private prompt" not in everything_written()


def test_a_long_requests_file_is_verified_and_archived():
    replayed(samples.line("no", 500, ask=LONG_REQUEST))
    [file] = Path("out/long-requests").iterdir()
    assert verify(Path("out")).mismatches == []
    body = file.read_bytes()
    file.write_bytes(b"{}")
    assert "does not match its hash" in verify(Path("out")).mismatches[0]
    file.write_bytes(body)
    replayed(samples.line(samples.completion()))
    assert not file.exists()
    assert [moved.name for moved in Path("out/earlier").glob("*/long-requests/*")] == [file.name]


def wrong_total(number, text="Hi"):
    body = samples.completion(id=f"chatcmpl-{number}", usage=samples.USAGE | {"total_tokens": 100 + number})
    return samples.line(body, ask=samples.ASK | {"messages": [{"role": "user", "content": text}]})


def test_like_findings_are_one_with_a_count_and_the_simplest_example():
    report = replayed(wrong_total(1, "a long prompt"), wrong_total(2), wrong_total(3, "a longer prompt"))
    [rule] = report.with_status("fail")
    [example] = rule.findings
    assert example.count == 3
    assert example.source == "log.jsonl:2"
    assert example.actual == "102"


def test_every_failing_entry_is_listed_by_rule_and_by_file():
    Path("logs").mkdir()
    for number in range(30):
        Path(f"logs/{number:02}.jsonl").write_text(samples.jsonl(wrong_total(number)))
    report = replay(["logs"], Output("replay", Settings(profile="openai", out="out")))
    [rule] = report.with_status("fail")
    assert len(rule.sources) == 30
    assert report.failing_files[str(Path("logs/29.jsonl"))] == {"usage.total-is-sum": 1}
    assert not Path("out", folder.FAILING).exists()


def test_a_huge_list_goes_to_a_file_beside_the_report(monkeypatch):
    monkeypatch.setattr(tally, "MOST_SOURCES", 5)
    report = replayed(*map(wrong_total, range(20)))
    listed = [json.loads(line) for line in Path("out", report.failing_list).read_text().splitlines()]
    assert len(report.with_status("fail")[0].sources) == 5
    assert listed == [{"source": f"log.jsonl:{number}", "rules": ["usage.total-is-sum"]} for number in range(1, 21)]
    assert verify(Path("out")).mismatches == []


def test_what_was_passed_over_is_in_every_report():
    report = replayed(samples.line(samples.completion()), samples.line("{}", url="https://gateway.example/v1/files"))
    assert "log.jsonl: POST /v1/files (1)" in terminal.render(report)
    for name in ("report.html", "report.md", "report.json", "junit.xml"):
        assert "POST /v1/files" in Path("out", name).read_text(encoding="utf-8")


async def test_a_stopped_run_is_not_called_full():
    report = await demo(max_requests=10)
    assert report.scope == "stopped run"
    assert "full run" not in everything_written()


async def test_each_protocol_has_its_own_verdict_and_test_names():
    report = await demo("no-done", profile="openai", protocols=("chat", "responses"), cases=("chat.modes",))
    names = [case.get("name") for case in ElementTree.parse("out/junit.xml").iter("testcase")]
    assert verdicts_of_parts(report) == [("chat", "nonconformant"), ("responses", "conformant")]
    assert {"stream.done", "body.json", "responses:body.json"} <= set(names)
    assert len(names) == len(set(names))


def test_what_survives_translation_is_in_every_report():
    report = replayed(samples.line(samples.completion()))
    report.translations = [
        Translation("messages", "chat", ["m"], {"text": "kept", "images": "lost"}),
        Translation("responses", "chat", ["m"], {"text": "kept"}),
    ]
    files = folder.rendered(report)
    assert "From messages to chat: lost images" in terminal.render(report)
    assert b"| images | lost |  |" in files["report.md"]
    assert "imagesLostNot tested" in text_of(files["report.html"].decode())


def test_only_the_protocols_that_were_seen_are_listed():
    report = replayed(samples.line(samples.completion()))
    assert {rule.protocol for rule in report.rules} == {"chat"}


@pytest.mark.parametrize("name", ["report.md", "contract.json", "junit.xml", "SHA256SUMS"])
def test_a_file_of_the_users_is_neither_moved_nor_overwritten(name):
    Path(name).write_text("Notes on wireproof")
    with pytest.raises(InputError, match=f"{name} is not from an earlier run"):
        replayed(samples.line(samples.completion()), out=".")
    assert Path(name).read_text() == "Notes on wireproof"
    assert {path.name for path in Path().iterdir()} == {name, "log.jsonl"}


def test_a_users_recording_stays_beside_the_reports_of_each_replay():
    recording = samples.jsonl(samples.line(samples.completion())).replace('{"request"', '{"format":1,"request"')
    Path("exchanges.jsonl").write_text(recording)
    for _ in range(2):
        replayed(samples.line(samples.completion()), out=".")
    [earlier] = Path("earlier").iterdir()
    assert Path("exchanges.jsonl").read_text() == recording
    assert (earlier / "report.md").exists()


def test_the_ledger_commands():
    assert "wellspring.is-last" in wireproof("rules", "--profile", "square1").text
    assert "Write the marker" in wireproof("explain", "stream.done").text
    done = wireproof("explain", "stream.dnoe")
    assert done.returncode == 2
    assert "did you mean 'stream.done'" in done.text


def test_output_without_a_terminal_is_plain_and_completion_works():
    done = wireproof("demo", "--fault", "no-done")
    assert done.returncode == 1
    assert not re.search(r"[\x1b\r]", done.text)
    env = {"_WIREPROOF_COMPLETE": "bash_complete", "COMP_WORDS": "wireproof run --profile sq", "COMP_CWORD": "3"}
    assert wireproof(env=env).text.strip() == "plain,square1"
