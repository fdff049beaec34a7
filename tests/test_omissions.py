"""A replay says what it did not judge, is never green for lack of evidence, and verifies."""

import gzip
import json
from pathlib import Path

import pytest

import answers
import samples
from conftest import SHARED, needs_shared
from test_recordings import CURL, SOUND, judged, written
from wireproof.engine.verify import verify
from wireproof.protocols import PROTOCOLS

MODELS = {
    "request": {"method": "GET", "url": "https://gateway.example/v1/models"},
    "response": {"status": 200, "body": {"object": "list", "data": []}},
}


def passed_over(report):
    return {(entry.file, entry.what): entry.count for entry in report.passed_over_by_file}


@pytest.mark.parametrize("jobs", [1, 2])
def test_what_was_passed_over_is_listed_by_file_and_endpoint(jobs):
    hook = samples.line({"ok": True}, url="https://chat.example/hooks/Zx81kQ02mmTz7/post?token=1")
    written("folder/log.jsonl", SOUND + samples.jsonl(hook, hook))
    written("folder/notes.md", "# Notes\n\nresponse: a word\n")
    written("folder/empty.jsonl", "")
    report = judged("folder", jobs=jobs)
    assert report.gate.exit_code == 0
    assert passed_over(report) == {
        ("folder/log.jsonl", "POST /hooks/{id}/post"): 2,
        ("folder/notes.md", "holds no recorded traffic"): 0,
        ("folder/empty.jsonl", "holds no recorded traffic"): 0,
    }


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_protocol_of_which_nothing_could_be_judged_is_incomplete(protocol):
    others = [answers.line(name) for name in PROTOCOLS if name != protocol]
    unanswered = answers.line(protocol) | {"response": None}
    assert judged(written("log.jsonl", samples.jsonl(MODELS, *others, unanswered))).gate.exit_code == 3


def test_three_protocols_in_one_file_are_each_judged():
    report = judged(written("log.jsonl", samples.jsonl(*map(answers.line, PROTOCOLS))))
    assert report.verdict == "conformant"
    assert {rule.protocol for rule in report.rules if rule.passed} == set(PROTOCOLS)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_bare_body_is_judged_as_its_own_protocol(protocol):
    written("folder/body", json.dumps(answers.PLAIN[protocol]))
    assert {rule.protocol for rule in judged("folder").rules if rule.passed} == {protocol}


def test_an_output_folder_is_judged_whole_but_for_its_reports():
    for name in ("contract.json", "report.json", "earlier/1/exchanges.jsonl", "exchanges.jsonl"):
        written(f"folder/{name}", SOUND)
    written("folder/more.http", CURL)
    written("folder/.hidden/more.http", CURL)
    assert judged("folder").exchanges == 3


def test_an_untouched_replay_verifies_and_a_changed_recording_shows():
    written("folder/cut.jsonl.gz", gzip.compress(SOUND.encode() * 9)[:-12])
    written("folder/broken.jsonl", SOUND + "oops\n" * 60)
    written("folder/package.json", "{}")
    written("folder/notes.md", "# Notes")
    Path("folder/gone.har").symlink_to("nowhere")
    judged("folder")
    assert verify(Path("out")).mismatches == []
    written("folder/cut.jsonl.gz", gzip.compress(SOUND.encode()))
    assert verify(Path("out")).mismatches != []


@needs_shared
def test_outside_recordings_of_every_protocol_load():
    report = judged(SHARED / "protocols/recordings", SHARED / "protocols/captures")
    assert report.unreadable == []
    assert report.passed_over == 0
