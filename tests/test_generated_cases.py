"""The drawn cases against the reference gateway: their cost, their causes, and `fuzz`."""

import asyncio
import json
from pathlib import Path

import pytest

from conftest import demo, evidence, failing, failing_in, in_thread, read_report, wireproof
from wireproof.contract import load_contract, load_contracts
from wireproof.engine import embedded
from wireproof.generate.schema import RequestSchema
from wireproof.reference.gateway import Reference
from wireproof.serving import serve


def drawn():
    return [line for line in evidence() if line["intent"].get("case", "").startswith("generated.")]


def blamed(report):
    """The causes of all findings."""
    return {sighting.request.cause for rule in report.rules for sighting in rule.sightings}


@pytest.mark.parametrize(
    ("profile", "protocol", "most_requests", "most_completions"),
    [
        ("square1", "chat", 220, 27),
        ("openai", "chat", 220, 27),
        ("openai", "responses", 150, 14),
        ("anthropic", "messages", 150, 14),
    ],
)
async def test_every_field_is_broken_within_budget(profile, protocol, most_requests, most_completions):
    report = await demo(profile=profile, protocols=(protocol,), cases=("generated.*",))
    assert failing(report) == set()
    assert len(drawn()) <= most_requests
    assert sum(line["response"]["status"] == 200 for line in drawn()) <= most_completions
    fields = RequestSchema(load_contract(profile, protocol=protocol)).fields
    assert {f"type /{name}" for name in fields} <= {line["intent"]["cause"] for line in drawn()}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("refuses-result-parts", "generated listed result-parts"),
        ("refuses-user-after-result", "generated history user-after-result"),
        ("refuses-developer-turns", "generated history developer-first"),
        ("refuses-schema-references", "generated tool-schema defs"),
        ("500-on-nul", "generated listed text-control-characters"),
    ],
)
async def test_one_refusal_has_one_cause_under_any_seed(fault, cause):
    for seed in (0, 1):
        assert blamed(await demo(fault, profile="openai", cases=("generated.valid",), seed=seed)) == {cause}


async def test_one_refused_trait_does_not_hide_another():
    faults = ("refuses-later-system", "refuses-user-after-result")
    report = await demo(*faults, profile="openai", cases=("generated.valid",))
    assert blamed(report) == {"generated history system-after-assistant", "generated history user-after-result"}


async def test_a_failure_is_saved_small_and_can_be_sent_again():
    await demo("refuses-temperature-two", profile="openai", cases=("generated.valid",))
    saved = json.loads(json.loads(Path("out/failures.jsonl").read_text())["request"]["body"])
    assert saved.keys() - {"stream", "reasoning_effort"} == {"model", "messages", "max_tokens", "temperature"}
    assert len(saved["messages"]) == 1
    for faults, code in [(["refuses-temperature-two"], 1), ([], 0)]:
        async with embedded.reference(load_contracts("openai"), faults) as url:
            command = f"resend out/failures.jsonl --base-url {url} --profile openai --out again"
            done = await in_thread(wireproof, *command.split())
        assert done.returncode == code


@pytest.mark.parametrize(
    ("name", "keywords"), [("reasoning_effort", {"enum": ["low", "high"]}), ("max_tokens", {"minimum": 16})]
)
async def test_a_document_that_our_defaults_do_not_fit_still_gets_its_drawn_requests(name, keywords):
    document = json.loads(json.dumps(load_contract("square1").definition.document))
    document["components"]["schemas"]["ChatCompletionRequest"]["properties"][name] |= keywords
    Path("spec.json").write_text(json.dumps(document))
    report = await demo("500-on-deep-type", spec="spec.json", cases=("generated.*",))
    assert "errors.no-5xx-on-bad-input" in failing(report)


@pytest.mark.parametrize(("faults", "found"), [([], set()), (["500-on-nul"], {"errors.no-repeated-failure"})])
async def test_fuzz_ends_at_its_budget_with_a_verdict(faults, found):
    async with embedded.reference(load_contracts("square1"), faults) as url:
        command = f"fuzz --base-url {url} --profile square1 --out out --max-requests 120 --seed 1"
        done = await in_thread(wireproof, *command.split())
    assert done.returncode == len(found)
    assert failing_in() == found
    assert read_report()["spend"]["requests"] == 120


async def test_the_end_of_a_time_budget_is_not_blamed_on_the_gateway():
    gateway, requests = Reference(load_contracts("square1")), []

    async def hangs_after_the_preflight(request):
        requests.append(request)
        if len(requests) > 8:
            await asyncio.sleep(60)
        return await gateway(request)

    async with serve(hangs_after_the_preflight) as url:
        done = await in_thread(wireproof, "fuzz", "--base-url", url, "--profile", "square1", "--max-seconds", 5)
    assert done.returncode == 0
    assert "no answer" not in done.text
