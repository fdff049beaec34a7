"""The page, report.md and the terminal lead with the same answers."""

from datetime import date
from pathlib import Path

import pytest
from click import unstyle

import samples
from conftest import demo
from pages import first_screen, part_of, read_page, text_of
from replaying import replayed
from wireproof.reference import admission
from wireproof.reply import Reply
from wireproof.report import folder, markdown, terminal
from wireproof.report.result import ClientResult, Harm
from wireproof.report.speed import duration, pace_of
from wireproof.report.summary import headline
from wireproof.waivers import Waiver
from wireproof.wire.exchange import Exchange, Response, Timing

LAST_LINES = 16  # of a terminal
WRONG_TOTAL = samples.line(samples.completion(usage=samples.USAGE | {"total_tokens": 9}))
SOUND = samples.line(samples.completion())
FORMATS = ("page", "markdown", "terminal")


def openings(report):
    """What a reader sees first in each format."""
    files = folder.rendered(report)
    return {
        "page": first_screen(files["report.html"].decode()),
        "markdown": files["report.md"].decode().partition("\n### Must rules")[0].replace("\\", ""),
        "terminal": "\n".join(unstyle(terminal.render(report)).splitlines()[-LAST_LINES:]),
    }


def formats_that_lead_with(report, words):
    return tuple(name for name, opening in openings(report).items() if words in opening)


async def test_every_failure_on_every_protocol_is_named_first():
    faults = ("no-done", "wrong-total", "responses-never-created", "messages-no-message-stop")
    report = await demo(*faults, profile="openai", protocols=("all",), level="quick")
    broken = report.with_status("fail")
    assert {rule.protocol for rule in broken} == {"chat", "responses", "messages"}
    assert formats_that_lead_with(report, f"Gate failed: {len(broken)} must rules are broken") == FORMATS
    for rule in broken:
        assert formats_that_lead_with(report, rule.name) == FORMATS


def test_a_warning_that_fails_the_gate_is_not_under_a_green_headline():
    report = replayed(SOUND, SOUND, fail_on_warnings=True)
    assert report.verdict == "conformant"
    assert formats_that_lead_with(report, "Gate failed: 1 should rule is broken while warnings count") == FORMATS
    assert 'class="hero fail"' in read_page()


def test_an_expired_waiver_is_named_as_the_cause():
    report = replayed(SOUND, waivers=(Waiver("stream.done", "known", date(2001, 1, 1)),))
    assert formats_that_lead_with(report, "Gate failed: 1 waiver is expired or stale") == FORMATS
    assert formats_that_lead_with(report, "the waiver for stream.done expired on 2001-01-01") == FORMATS


def test_a_waived_rule_does_not_read_as_failed():
    report = replayed(WRONG_TOTAL, waivers=(Waiver("usage.total-is-sum", "See GW-1", date(2999, 1, 1)),))
    card = text_of(part_of(read_page(), "usage.total-is-sum", "</header>"))
    assert formats_that_lead_with(report, "Gate passed: nonconformant, but every failure is waived") == FORMATS
    assert card.startswith("Waived usage.total-is-sum")
    assert "See GW-1" in card
    assert "FAIL" not in terminal.render(report)
    assert "❌" not in markdown.render(report)


async def test_only_a_certificate_is_green():
    assert headline(await demo()).tone == "pass"
    report = await demo(select=("body.json",), cases=("chat.modes",))
    assert formats_that_lead_with(report, "no must rule is broken in this partial run") == FORMATS
    assert formats_that_lead_with(report, "rules left out") == FORMATS
    assert 'class="hero neutral"' in read_page()
    assert "chip conformant" not in read_page()
    assert "✅" not in markdown.render(report)


async def test_a_stopped_run_says_why_and_what_it_did_not_reach():
    report = await demo(max_requests=10)
    assert formats_that_lead_with(report, "Gate failed: the run is incomplete") == FORMATS
    assert formats_that_lead_with(report, report.run.stopped[0]) == FORMATS
    assert "the run did not reach it" in first_screen(read_page())
    assert "the run did not reach it" in terminal.render(report)
    assert "| the run did not reach it |" in markdown.render(report)


async def test_a_rule_that_one_model_did_not_reach_does_not_read_as_passed():
    report = await demo(models=("all",), level="quick")
    first, second, *_ = report.models
    first.outcomes["body.json"], second.outcomes["body.json"] = "pass", "not_applicable"
    page = folder.rendered(report)["report.html"].decode()
    row = page[page.rindex("<tr", 0, page.index('id="body.json"')) :].partition("</tr>")[0]
    assert text_of(row).startswith("Partly tested body.json")
    assert "Passed Not tested" in text_of(row.replace("</td>", " "))
    assert f"on {second.model}: decided only on other models" in first_screen(page)
    assert admission.CHAT_MODEL in text_of(part_of(page, "models", "</table>"))


def test_failing_files_and_the_clients_faults_are_named_first():
    report = replayed(WRONG_TOTAL, samples.line(samples.completion(id="other"), ask={"model": "m"}))
    assert formats_that_lead_with(report, "Failing files") == FORMATS
    assert formats_that_lead_with(report, "client's fault") == FORMATS


def test_clients_and_the_harm_to_them_are_in_every_report():
    report = replayed(WRONG_TOTAL)
    report.clients = [
        ClientResult(id="an-sdk", protocol="chat", outcome="breaks", rules=["usage.total-is-sum"]),
        ClientResult(id="an-agent", protocol="chat", outcome="works", basis="documented"),
        ClientResult(id="elsewhere", protocol="messages", outcome="untested"),
    ]
    report.with_status("fail")[0].findings[0].harms = [Harm("an-sdk", "breaks", "raises ValueError")]
    files = folder.rendered(report)
    assert formats_that_lead_with(report, "an-sdk") == FORMATS
    assert formats_that_lead_with(report, "from its documentation") == FORMATS
    assert formats_that_lead_with(report, "elsewhere") == ()
    for name in ("report.html", "report.md", "junit.xml"):
        assert b"an-sdk: raises ValueError" in files[name]


async def test_like_findings_with_different_causes_name_each_cause():
    report = await demo("refuses-later-system", "refuses-user-after-result", profile="openai", cases=("generated.*",))
    [rule] = report.with_status("fail", "warn")
    [other] = {sighting.request.cause for sighting in rule.sightings} - {rule.findings[0].cause}
    assert other in terminal.render(report)
    assert other in text_of(read_page())
    assert other in markdown.render(report).replace("\\", "")


def test_the_markdown_fits_a_comment_and_keeps_its_answer():
    report = replayed(WRONG_TOTAL)
    report.rules += report.with_status("fail") * 500
    text = markdown.render(report)
    assert len(text) <= markdown.LIMIT
    assert text.startswith("## ❌ Gate failed")
    assert text.endswith(f"{markdown.CUT}\n")


def timed(times, upstream=()):
    """A stream of four tokens whose frames arrive at these times."""
    frames = [f"{frame}\n\n".encode() for frame in samples.stream("a", "b", "c", "d").split("\n\n")[:-1]]
    arrivals = [(len(b"".join(frames[:count])), time) for count, time in enumerate(times, 1)]
    response = Response(200, {"content-type": "text/event-stream"}, b"".join(frames))
    return Exchange(None, response, timing=Timing(1, 0, times[-1], arrivals), upstream=upstream)


def test_the_pace_of_a_stream_is_measured_from_its_output():
    upstream = timed([0, 0.125, 0.5, 0.5, 0.5, 0.5, 0.5])
    pace = pace_of(Reply(timed([0.1, 0.5, 1, 1.5, 2, 3, 4], upstream=(upstream,))))
    assert pace.first_token == 0.5
    assert pace.tokens_per_second == 2
    assert pace.added_delay == 0.375


def test_a_stream_that_came_in_one_piece_has_no_rate():
    pace = pace_of(Reply(timed([0.5] * 7)))
    assert pace.tokens_per_second is None
    assert pace.added_delay is None


@pytest.mark.parametrize("protocol", ["chat", "responses", "messages"])
async def test_a_relays_speed_is_in_every_report(protocol):
    report = await demo(profile="openai", protocols=(protocol,), relay=True, cases=("relay.answers",))
    [speed] = report.speeds
    assert speed.protocol == protocol
    assert speed.added_delay <= speed.slowest_first_token
    assert "the gateway adds" in terminal.render(report)
    assert "the gateway adds" in Path("out/report.md").read_text(encoding="utf-8")
    assert duration(speed.added_delay) in part_of(read_page(), "speed", "</section>")
