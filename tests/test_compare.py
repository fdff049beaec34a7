"""`diff` and `matrix`."""

import re

import samples
from conftest import KEY, demo, wireproof
from replaying import replayed
from wireproof.config import Settings
from wireproof.engine import live
from wireproof.engine.output import Output
from wireproof.report.compare import as_text, diff
from wireproof.report.matrix import as_markdown, matrix


def names(changes):
    return [change.name for change in changes]


async def test_diff_lists_each_kind_of_change():
    old = await demo("no-done", out="old", cases=("chat.modes", "images.inline"))
    new = await demo("wrong-total", "created-changes", out="new", cases=("chat.modes",))
    changes = diff(old, new)
    assert names(changes.regressions) == ["usage.total-is-sum"]
    assert names(changes.new_warnings) == ["chunks.steady"]
    assert names(changes.fixes) == ["stream.done"]
    assert "accepts.images" in names(changes.lost_coverage)
    assert wireproof("diff", "old", "new").returncode == 1
    assert wireproof("diff", "old", "old").returncode == 0
    assert wireproof("diff", "old", "nowhere").returncode == 2
    assert re.search(r"\| stream.done +\| FAIL +\| pass ", wireproof("matrix", "old", "new").text)


async def test_diff_shows_new_and_gone_findings_of_one_rule_with_their_evidence():
    changes = diff(await demo("wrong-401-code", cases=("auth.keys",)), await demo("no-auth", cases=("auth.keys",)))
    [appeared], [went] = changes.regressions, changes.gone_findings
    assert [example.at for example in appeared.examples] == ["status"]
    assert [example.at for example in went.examples] == ["/error/code"]
    assert "actual    200" in as_text(changes)


def test_diff_sees_a_failure_spread_to_another_model():
    lines = [samples.line(samples.completion(choices=[]), ask=samples.ASK | {"model": model}) for model in "ab"]
    one, both = replayed(lines[0]), replayed(*lines)
    assert names(diff(one, both).regressions) == ["choices.present (b)"]
    assert not diff(both, one).is_worse


async def test_an_unreachable_target_is_one_line(spare_port):
    output = Output("run", Settings(profile="square1", base_url=f"http://127.0.0.1:{spare_port()}", out="down"))
    await live.run(output, KEY)
    changes = diff(await demo(cases=("chat.modes",)), output.close())
    [line] = as_text(changes).splitlines()
    assert "the new run could not test its target" in line
    assert changes.is_worse


async def test_protocols_are_compared_apart():
    settings = {"profile": "openai", "protocols": ("chat", "responses"), "cases": ("chat.modes",)}
    old, new = await demo(**settings), await demo("no-done", **settings)
    table = as_markdown(matrix([old, new]))
    assert names(diff(old, new).regressions) == ["stream.done"]
    assert re.search(r"\| responses +\| conformant +\| conformant ", table)
    assert re.search(r"\| responses:body.json +\| pass +\| pass ", table)
