"""The gate: waivers, rule selection, and findings that another rule's failure masks."""

import dataclasses
import itertools
import random
from datetime import date
from pathlib import Path

import pytest

import samples
from conftest import FIXTURES, KEY, SHARED, demo, needs_shared, wireproof
from replaying import replayed
from wireproof.engine import gate
from wireproof.errors import InputError
from wireproof.reference.faults import FAULTS
from wireproof.report import compare, terminal
from wireproof.report.matching import covers, waivers_for
from wireproof.report.result import RequestKind, Sighting
from wireproof.waivers import Waiver, append_waivers, read_waivers

LATER, EARLIER = date(2999, 1, 1), date(2001, 1, 1)
CHEAP_CASES = ("chat.modes", "auth.*", "errors.unknown-model", "errors.bodies", "tools.named", "tools.none")
# Faults that those cases show, several to a rule.
FAULT_POOL = (
    *("no-auth", "streams-skip-auth", "wrong-401-code", "no-created", "wrong-object", "null-choices", "flat-error"),
    *("numeric-code", "null-code", "500-on-bad-json", "500-on-array", "ignores-none", "ignores-named", "no-done"),
    *("never-finishes", "no-tool-id", "no-tool-type", "wrong-total", "ping-as-data", "html-type"),
)


def waivers_of(report):
    return gate.needed_waivers(report, (), "known", LATER)


def gated(report, *waivers):
    return gate.apply_policy(report, waivers, (), fail_on_warnings=False)


async def test_waiving_one_fault_lets_no_other_through():
    names = random.Random(11).sample(FAULT_POOL, 10)
    reports = {name: await demo(name, cases=CHEAP_CASES, out=name) for name in names}
    for first, second in itertools.permutations(names, 2):
        assert gated(reports[second], *waivers_of(reports[first])).failing, (first, second)
        assert compare.diff(reports[first], reports[second]).is_worse, (first, second)
    assert all(FAULTS[name].trips in reports[name].gate.failing for name in names)


@pytest.mark.parametrize(("first", "second"), [("wrong-401-code", "no-auth"), ("streams-skip-auth", "no-auth")])
async def test_a_waiver_covers_no_other_finding_of_its_rule(first, second):
    waivers = tuple(waivers_of(await demo(first, cases=("auth.*",))))
    report = await demo(second, cases=("auth.*",), waivers=waivers)
    assert list(report.gate.failing) == ["auth.key-required"]
    assert "actual    200" in terminal.render(report)


async def test_a_waived_run_stays_green_with_another_seed():
    faults = ("numeric-code", "wrong-total", "no-done", "any-role")
    first = await demo(*faults, out="first")
    again = await demo(*faults, seed=5, waivers=tuple(waivers_of(first)))
    assert len(waivers_of(first)) <= 2 * len(faults)
    assert again.gate.exit_code == 0
    assert compare.as_text(compare.diff(first, again)) == "No change."


def test_an_intermittent_finding_is_waived_on_every_request_and_is_never_stale():
    report = replayed(samples.line(samples.completion(usage=samples.USAGE | {"total_tokens": 9})))
    [rule] = report.with_status("fail")
    requests = [RequestKind("m", case, "chat", "plain") for case in ("one", "two", "three")]
    seen = [Sighting(request=request, place="/usage", kind="a number") for request in requests]
    rule.judged = [(request, 4) for request in requests]
    [waiver] = waivers_for(rule, seen[:2], report.run, "known", LATER)
    assert covers(waiver, rule, seen[2])
    assert replayed(samples.line(samples.completion()), waivers=(waiver,)).gate.exit_code == 0


async def test_a_fault_that_strikes_at_random_stays_waived(monkeypatch):
    chance, fault = random.Random(3), FAULTS["numeric-code"]
    sometimes = dataclasses.replace(fault, apply=lambda turn: chance.random() < 0.4 and fault.apply(turn))
    monkeypatch.setitem(FAULTS, fault.name, sometimes)
    first, again = [await demo(fault.name, cases=("generated.invalid", "errors.*"), concurrency=1) for _ in range(2)]
    assert again.gate.exit_code == 1
    assert gated(again, *waivers_of(first)).exit_code == 0


@pytest.mark.parametrize(
    "excuse", [{"waivers": (Waiver("stream.done", "known", LATER),)}, {"ignore": ("stream.done",)}]
)
async def test_a_waived_or_ignored_rule_hides_no_other(excuse):
    alone = await demo("no-done", cases=("chat.modes",), **excuse)
    both = await demo("no-done", "never-finishes", cases=("chat.modes",), **excuse)
    assert alone.gate.exit_code == 0
    assert both.gate.exit_code == 1
    assert list(both.gate.failing) == ["finish.reached"]
    assert "finish.reached" in terminal.render(both)
    assert 'name="finish.reached">\n      <failure' in Path("out/junit.xml").read_text()


async def test_waive_covers_the_masked_findings_that_it_saw_and_diff_shows_new_ones():
    alone = await demo("no-done", cases=("chat.modes",))
    both = await demo("no-done", "never-finishes", cases=("chat.modes",))
    assert gated(both, *waivers_of(both)).exit_code == 0
    assert gated(both, *waivers_of(alone)).exit_code == 1
    assert [change.name for change in compare.diff(alone, both).regressions] == ["finish.reached"]


async def test_a_rule_wide_waiver_covers_the_same_wrong_value_under_another_rule():
    report = await demo("model-404", cases=("errors.unknown-model",))
    decided = gated(report, Waiver("errors.code-status", "known", LATER))
    assert decided.exit_code == 0
    assert decided.hidden == {"refuses.unknown-model": "blocked by errors.code-status"}
    assert gated(report, *waivers_of(report)).exit_code == 0


async def test_musts_that_stay_untested_behind_a_waiver_are_named():
    report = await demo("no-done")
    assert gated(report).hidden == {}
    assert gated(report, *waivers_of(report)).hidden["stream.done-is-last"] == "not reached on reference-chat"


async def test_rule_selection_narrows_the_claim():
    report = await demo("no-done", ignore=("stream.*",), cases=("chat.modes",))
    assert report.verdict == "conformant"
    assert "rules left out" in report.run.narrowed[0]
    with pytest.raises(InputError, match=r"did you mean 'stream\.done'"):
        await demo(select=("stream.don",))


async def test_warnings_can_fail_the_gate_but_not_the_verdict():
    report = await demo("done-twice", cases=("chat.modes",), fail_on_warnings=True)
    assert report.verdict == "conformant"
    assert report.gate.exit_code == 1


async def test_waivers_written_by_hand():
    report, rule = await demo("model-404"), "errors.code-status"
    known = Waiver(rule, "known", LATER)
    by_case = [Waiver("errors.*", "known", LATER, case=case) for case in ("errors.*", "byok.*")]
    assert gated(report, known).exit_code == 0
    assert gated(report, *by_case).exit_code == 0
    assert gated(report, by_case[1]).exit_code == 1
    assert gated(report, Waiver(rule, "known", LATER, model="other")).exit_code == 1
    assert gated(report, Waiver(rule, "known", LATER, protocol="messages")).exit_code == 1
    assert gated(report, known, Waiver("stream.done", "old", LATER, protocol="messages")).exit_code == 0
    assert "expired on 2001-01-01" in gated(report, Waiver(rule, "known", EARLIER)).problems[0]
    assert "stream.done is stale" in gated(report, known, Waiver("stream.done", "old", LATER)).problems[0]


def test_one_command_writes_waivers_from_a_run():
    replay = ("replay", FIXTURES / "square1/failing", "--profile", "square1", "--out", "out")
    Path("wireproof-waivers.toml").write_text("# ours\n")
    assert wireproof(*replay).returncode == 1
    assert wireproof("waive", "out", "--reason", 'see "ticket" 7').returncode == 0
    assert "Added 0" in wireproof("waive", "out", "--reason", "again").text
    assert wireproof(*replay).returncode == 0
    assert wireproof("verify", "out").returncode == 0
    assert Path("wireproof-waivers.toml").read_text().startswith("# ours\n")


def test_a_waiver_holds_no_key():
    line = samples.line(samples.completion(choices=[]), ask=samples.ASK | {"model": KEY})
    line["request"]["headers"] = {"authorization": f"Bearer {KEY}"}
    [waiver] = waivers_of(replayed(line))
    assert KEY not in repr(waiver)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", ["# é\r\nwaivers = []  # none yet\r\n", "# é, with no line break"])
def test_a_waivers_file_keeps_its_encoding_and_comments(encoding, text):
    path, waiver = Path("waivers.toml"), Waiver("stream.done", "für später", LATER)
    path.write_bytes(text.encode(encoding))
    append_waivers(path, [waiver])
    assert read_waivers(path) == (waiver,)
    assert path.read_bytes().startswith("# é".encode(encoding))


def test_a_file_that_cannot_be_added_to_is_left_as_it_is():
    text = 'waivers = [{rule = "stream.done", reason = "known", expires = 2999-01-01}]\n'
    Path("waivers.toml").write_text(text)
    with pytest.raises(InputError, match="inline list"):
        append_waivers(Path("waivers.toml"), [Waiver("body.json", "known", LATER)])
    assert Path("waivers.toml").read_text() == text


@needs_shared
def test_a_file_from_a_windows_editor_still_loads():
    path = Path("waivers.toml")
    path.write_bytes((SHARED / "cases/files/waivers-utf16.toml").read_bytes())
    before = read_waivers(path)
    append_waivers(path, [added := Waiver("body.json", "known", LATER)])
    assert read_waivers(path) == (*before, added)
