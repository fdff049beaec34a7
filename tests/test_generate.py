import asyncio
import hashlib
import json
from itertools import islice
from pathlib import Path

import pytest

from conftest import demo, evidence, failing, failing_in, in_thread, read_report, run_against, wireproof
from wireproof.contract import load_contract, load_contracts
from wireproof.contract.profile import BUILT_IN
from wireproof.engine import embedded
from wireproof.generate import invalid, valid
from wireproof.generate.shape import Shape
from wireproof.reference.gateway import Reference
from wireproof.serving import serve


def draw(profile, seed=0, count=valid.POOL, **how):
    shape = Shape(load_contract(profile))
    recipe = valid.Recipe(shape, frozenset({"tools", "images"}), **how)
    return shape, [{"model": "m"} | each for each in islice(valid.draw_many(valid.requests(recipe), seed), count)]


@pytest.mark.parametrize("profile", BUILT_IN)
def test_jsonschema_confirms_each_request_is_what_it_claims(profile):
    shape, pool = draw(profile, seed=3, count=30, wild=True)
    assert not any(shape.errors(request) for request in pool)
    assert all(request["max_tokens"] <= 24 for request in pool)
    broken = invalid.break_each(shape, pool)
    assert {each.fault for each in broken} >= {"missing", "type", "enum", "bound"}
    assert all(shape.errors(each.request) for each in broken)


def test_the_default_draw_is_the_same_everywhere():
    """If this fails after an upgrade of Hypothesis, certificates can no longer be repeated: pin it."""
    digest = hashlib.sha256(json.dumps(draw("square1")[1]).encode()).hexdigest()
    assert digest[:16] == "cc37b3818cae528f"
    assert draw("square1", seed=1)[1] != draw("square1")[1]


async def test_a_default_run_covers_every_field_and_kind_of_fault_within_budget():
    report = await demo()
    shape, lines = Shape(load_contract("square1")), evidence()
    sent = [
        json.loads(line["request"]["body"])
        for line in lines
        if line["intent"]["kind"] == "valid" and "body" in line["request"]
    ]
    names = {spot.site.rpartition("/")[2] for request in sent for spot in shape.walk(request)}
    assert shape.own_names <= names
    faults = [line["intent"]["cause"].split() for line in lines if line["intent"]["case"] == "generated.invalid"]
    assert {kind for kind, _ in faults} == {"missing", "type", "enum", "pattern", "bound"}
    assert shape.own_names <= {site.rpartition("/")[2] for _, site in faults}
    assert report.spend.requests <= 250
    assert report.spend.completions <= 80
    assert report.spend.output_tokens <= 1500


def test_bounds_come_from_the_loaded_document(tmp_path):
    shape = Shape(load_contract("square1", Path(with_request_field(tmp_path, "temperature", maximum=0.75))))
    pool = [
        {"model": "m"} | each
        for each in islice(valid.draw_many(valid.requests(valid.Recipe(shape, frozenset())), 0), 30)
    ]
    assert max(request.get("temperature", 0) for request in pool) == 0.75
    assert 1.75 in [each.request.get("temperature") for each in invalid.break_each(shape, pool)]


async def test_a_field_that_the_document_requires_is_sent(tmp_path):
    document = load_contract("square1").definition.document
    request = document["components"]["schemas"]["ChatCompletionRequest"]
    request["required"].append("tenant")
    request["properties"]["tenant"] = {"enum": ["a"]}
    (spec := tmp_path / "spec.json").write_text(json.dumps(document))
    assert (await demo(spec=str(spec))).verdict == "conformant"


def with_request_field(folder, name, **keywords):
    document = load_contract("square1").definition.document
    document["components"]["schemas"]["ChatCompletionRequest"]["properties"][name] |= keywords
    (spec := folder / "spec.json").write_text(json.dumps(document))
    return str(spec)


@pytest.mark.parametrize(
    ("name", "keywords"), [("reasoning_effort", {"enum": ["low", "high"]}), ("max_tokens", {"minimum": 16})]
)
async def test_a_document_that_our_defaults_do_not_fit_still_gets_its_drawn_requests(tmp_path, name, keywords):
    spec, cases = with_request_field(tmp_path, name, **keywords), ("generated.*",)
    report = await demo("500-on-deep-type", spec=spec, cases=cases)
    assert failing(report) >= {"errors.no-5xx-on-bad-input"}


def test_a_loose_document_draws_no_nonsense(tmp_path):
    document = load_contract("square1").definition.document
    document["components"]["schemas"]["ToolChoice"] = {"type": ["string", "object"]}
    (spec := tmp_path / "spec.json").write_text(json.dumps(document))
    recipe = valid.Recipe(Shape(load_contract("square1", spec)), frozenset({"tools"}))
    pool = list(islice(valid.draw_many(valid.requests(recipe), 0), 30))
    assert {type(request.get("tool_choice")) for request in pool if "tools" in request} == {dict, type(None)}


async def test_a_document_that_no_drawn_request_fits_is_never_green(tmp_path):
    spec = with_request_field(tmp_path, "messages", minItems=99)
    report = await run_against(Reference(load_contracts("square1")), spec=spec)
    assert "no drawn request fits the document" in report.incomplete[0]


async def test_the_end_of_a_time_budget_is_not_blamed_on_the_gateway():
    gateway, calls = Reference(load_contracts("square1")), []

    async def hangs_after_the_preflight(request):
        calls.append(request)
        await asyncio.sleep(60 * (len(calls) > 5))
        return await gateway(request)

    async with serve(hangs_after_the_preflight) as url:
        done = await in_thread(wireproof, "fuzz", "--base-url", url, "--profile", "square1", "--max-seconds", 5)
    assert (done.returncode, "no answer" in done.text) == (0, False)


async def test_a_failure_is_shrunk_saved_and_can_be_sent_again():
    await demo("refuses-temperature-two", cases=("generated.valid",))
    assert sum(bool(line["intent"].get("dispensable")) for line in evidence()) <= 1 + 8
    saved = json.loads(json.loads(Path("out/failures.jsonl").read_text())["request"]["body"])
    assert saved.keys() - {"stream"} == {"model", "messages", "max_tokens", "reasoning_effort", "temperature"}
    assert len(saved["messages"]) == 1
    for faults, code in [(["refuses-temperature-two"], 1), ([], 0)]:
        async with embedded.reference(load_contracts("square1"), faults) as url:
            done = await in_thread(
                wireproof, "resend", "out/failures.jsonl", "--base-url", url, "--profile", "square1", "--out", "again"
            )
        assert done.returncode == code


async def test_fuzz_ends_at_its_budget_with_a_verdict():
    for faults, found in [([], set()), (["500-on-nul"], {"errors.no-repeated-failure"})]:
        async with embedded.reference(load_contracts("square1"), faults) as url:
            command = f"fuzz --base-url {url} --profile square1 --out out --max-requests 120 --seed 1"
            done = await in_thread(wireproof, *command.split())
        assert (done.returncode, failing_in(), read_report()["spend"]["requests"]) == (len(found), found, 120)
