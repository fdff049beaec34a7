"""What the pages hold, as read without scripts. test_faults.py checks the marks of every reference fault."""

import json
import re
from collections import Counter
from html import unescape
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import samples
from conftest import ROOT, demo, everything_written
from pages import excerpts, marked, part_of, read_page, text_of
from replaying import replayed
from wireproof.cli.reading import diff, matrix
from wireproof.config import Settings
from wireproof.engine import examples, failing, tally
from wireproof.engine.output import Output
from wireproof.engine.replay import replay
from wireproof.errors import InputError
from wireproof.reference.faults import FAULTS
from wireproof.report import html
from wireproof.report.listing import Listing

PREFIXES = {"chat": "", "responses": "responses-", "messages": "messages-"}
WRONG_TOTAL = samples.completion(usage=samples.USAGE | {"total_tokens": 9})
JSON = st.recursive(
    st.none() | st.integers(-9, 9) | st.text(max_size=30),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=12,
)


async def sides_of(name, **settings):
    """The excerpts of the first finding that a reference fault gives."""
    fault = FAULTS[name]
    report = await demo(name, profile=fault.profile, protocols=(fault.protocol,), cases=fault.cases, **settings)
    [rule] = report.with_status("fail", "warn")
    return excerpts(read_page(), f"{rule.name}/1")


def assert_links_lead_somewhere(page):
    anchors = Counter(map(unescape, re.findall(r' id="([^"]*)"', page)))
    assert [anchor for anchor, count in anchors.items() if count > 1] == []
    assert {unescape(link) for link in re.findall(r' href="#([^"]*)"', page)} - {*anchors, "top"} == set()


@given(JSON)
def test_a_small_body_is_listed_whole(value):
    assert json.loads(Listing(json.dumps(value).encode()).text) == value


def test_a_place_deep_in_a_large_body_is_marked():
    choices = [samples.completion("x" * 9000)["choices"][0] | {"index": number} for number in range(100)]
    choices[57] |= {"finish_reason": 7}
    replayed(samples.line(samples.completion(choices=choices), ask=samples.ASK | {"n": 100}))
    page = read_page()
    [side] = excerpts(page, "body.schema/1")
    assert marked(side) == '"finish_reason": 7'
    assert '"index": 57' in text_of(part_of(page, "body.schema/1/exchange", "</details>"))
    assert len(page) < 200_000


def test_a_large_body_that_is_not_json_is_shown_where_it_goes_wrong():
    replayed(samples.line(json.dumps(samples.completion("x" * 20_000, score=float("nan")))))
    assert '"score": NaN' in marked(excerpts(read_page(), "body.json/1")[0])


def test_a_clients_fault_is_marked_in_its_request():
    replayed(samples.line(samples.completion(), ask=samples.ASK | {"temperature": []}))
    assert marked(excerpts(read_page(), "client/1")[0]) == '"temperature": []'


@pytest.mark.parametrize("protocol", PREFIXES)
async def test_a_comparison_marks_the_value_on_both_sides(protocol):
    sides = await sides_of(f"{PREFIXES[protocol]}estimated-usage")
    marks = [marked(side) for side in sides]
    assert len(set(marks)) == 2
    assert all(re.match(r'"(prompt|input)_tokens": \d+', mark) for mark in marks)


async def test_a_relays_finding_shows_the_clients_side_and_the_upstreams():
    client, upstream = await sides_of("relay-drops-zero", relay=True)
    assert marked(client).startswith('"temperature": 0')
    assert marked(upstream).endswith("temperature is missing")


async def test_a_receipt_that_never_comes_leads_to_a_stream():
    [side] = await sides_of("no-stream-receipts")
    assert text_of(side).startswith("Stream exchanges.jsonl:")
    assert marked(side).startswith("The body ends here")


@pytest.mark.parametrize("protocol", PREFIXES)
async def test_a_stray_line_is_marked_among_numbered_and_timed_frames(protocol):
    [side] = await sides_of(f"{PREFIXES[protocol]}stray-line")
    assert re.search(r"line [\d.]+ m?s stray", text_of(side.partition('class="marked"')[2]))
    assert re.search(r"frame \d+ [\d.]+ m?s", text_of(side))
    assert_links_lead_somewhere(read_page())


@pytest.mark.parametrize("fault", ["no-done", "responses-silent-truncation", "messages-no-message-stop"])
async def test_a_stream_without_its_end_is_not_called_complete(fault):
    [side] = await sides_of(fault)
    assert marked(side).startswith("The body ends here: closed without")


def test_every_frame_and_ping_of_a_stream_can_be_opened():
    replayed(samples.line(samples.stream(*map(str, range(300))).replace("data: [DONE]", ": ping")))
    page = read_page()
    assert len(re.findall(r'id="stream.done/1/frame/\d+"', page)) == 302
    assert '{"content": "150"}' in text_of(part_of(page, "stream.done/1/frame/152", "</details>"))
    assert "ping : ping" in text_of(part_of(page, "stream.done/1/line/1", "</details>"))
    assert "structure" in text_of(part_of(page, "stream.done/1/frame/1", "</details>"))


def test_a_stream_too_long_to_show_keeps_its_marked_frame(monkeypatch):
    monkeypatch.setattr(examples, "ROOM_FOR_ALL_STREAMS", 5000)
    [rule] = replayed(samples.line(samples.stream(*["a"] * 200, 7, *["b"] * 200))).with_status("fail")
    page = read_page()
    assert marked(excerpts(page, f"{rule.name}/1")[0]) == '"content": 7'
    assert "more are only in log.jsonl:1" in page


def test_a_prompt_that_a_stream_repeats_in_pieces_is_not_put_together():
    ask = samples.ASK | {"stream": True, "messages": [{"role": "user", "content": "my private words"}]}
    replayed(samples.line(samples.stream("my pri", "vate words").replace("data: [DONE]", ""), ask=ask))
    assert "my private words" not in everything_written()


@pytest.mark.parametrize("frame", ['{"type": "\\ud83c"}', '{"\\ud83c": [1]}', "[" * 3000, "null", "", '{"a/b~": 1}'])
def test_any_frame_can_be_shown(frame):
    report = replayed(samples.line(f"event: \0\ndata: {frame}\n\n", headers={"content-type": "text/event-stream"}))
    assert report.exhibits[0].rows[0].number == 1
    assert_links_lead_somewhere(read_page())


def test_a_clients_fault_quotes_no_prompt():
    report = replayed(samples.line(samples.completion(), ask={"model": "m", "messages": "my private words"}))
    assert report.client_examples[0].actual == '"[16 characters withheld]"'
    assert "my private words" not in everything_written()


def replay_of_files(count):
    Path("logs").mkdir()
    for number in range(count):
        Path(f"logs/call {number}.jsonl").write_text(samples.jsonl(samples.line(WRONG_TOTAL | {"id": f"c{number}"})))
    return replay(["logs"], Output("replay", Settings(profile="openai", out="out")))


def test_every_failing_file_is_on_the_page_by_file_and_by_rule():
    report = replay_of_files(120)
    page = read_page()
    by_rule, by_file = part_of(page, "usage.total-is-sum", "</header>"), text_of(part_of(page, "files", "</section>"))
    assert len(report.failing_files) == 120
    assert all(f"{file}:1" in by_rule for file in report.failing_files)
    assert all(f"{file} usage.total-is-sum (1)" in by_file for file in report.failing_files)
    assert_links_lead_somewhere(page)


def test_a_page_whose_lists_are_cut_says_where_the_rest_is(monkeypatch):
    monkeypatch.setattr(failing, "MOST_FILES", 2)
    replay_of_files(3)
    assert "Every failing exchange is in failing-exchanges.jsonl" in text_of(read_page())


def test_a_page_stays_under_5_mb_when_every_list_is_full():
    report = replayed(samples.line(samples.stream(*['"&'] * 100).replace("data: [DONE]", "")))
    [broken] = report.with_status("fail")
    files = [f"{'folder/' * 20}{number}.jsonl" for number in range(failing.MOST_FILES)]
    for rule in report.rules[:40]:
        rule.outcome, rule.findings = "fail", broken.findings[:1] * tally.MOST_EXAMPLES
        rule.sources = files[: tally.MOST_SOURCES]
    report.failing_files = {file: {rule.name: 9 for rule in report.rules[:10]} for file in files}
    assert len(html.render(report).encode()) < 5_000_000


def test_findings_stay_when_there_is_no_room_for_their_evidence(monkeypatch):
    monkeypatch.setattr(html, "ROOM", html.KEPT_FOR_EXCERPTS + 1000)
    replayed(samples.line(WRONG_TOTAL | {"id": "other"}), samples.line(samples.stream("a").replace("data: [DONE]", "")))
    page = read_page()
    assert page.count('class="whole"') == 1
    assert page.count("<mark>") == 3
    assert_links_lead_somewhere(page)


def run(command, *arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


def test_a_diff_has_a_page_with_the_evidence_of_each_change():
    replayed(samples.line(samples.completion(object="other")), out="old")
    replayed(samples.line(WRONG_TOTAL), out="new")
    done = run(diff, "old", "new", "--html", "pages/diff.html")
    page = Path("pages/diff.html").read_text(encoding="utf-8")
    assert done.exit_code == 1
    assert done.output == run(diff, "old", "new").output
    assert "<h1>Worse than before" in page
    assert marked(excerpts(page, "regressions/usage.total-is-sum/1")[0]) == '"total_tokens": 9'
    assert marked(excerpts(page, "fixes/body.schema/1")[0]) == '"object": "other",'
    assert_links_lead_somewhere(page)


def test_a_matrix_has_a_page_that_leads_with_what_is_broken():
    replayed(samples.line(samples.completion()), out="sound")
    replayed(samples.line(WRONG_TOTAL), out="wrong")
    done = run(matrix, "sound", "wrong", "--html", "matrix.html")
    page = Path("matrix.html").read_text(encoding="utf-8")
    broken = text_of(part_of(page, "broken", "</section>").replace("><", "> <"))
    assert done.output == run(matrix, "sound", "wrong").output
    assert "Passed Failed At /usage/total_tokens: expected 3 + 2 = 5; actual: 9" in broken
    assert_links_lead_somewhere(page)


def test_a_folder_of_the_first_release_can_be_compared_on_a_page():
    replayed(samples.line(samples.completion()))
    released = str(ROOT / "tests/released/run")
    run(diff, "out", released, "--html", "page.html")
    assert "Regressions" in Path("page.html").read_text(encoding="utf-8")
    run(matrix, "out", released, "--html", "page.html")
    assert "Broken somewhere" in Path("page.html").read_text(encoding="utf-8")


def test_a_comparison_overwrites_no_other_file():
    replayed(samples.line(samples.completion()))
    before = read_page()
    with pytest.raises(InputError, match="would be overwritten"):
        run(matrix, "out", "--html", "out/report.html")
    assert read_page() == before
