"""A vendor's profile: its own clauses, clauses that depend on the model, and mistakes in it."""

import json
import re
from pathlib import Path

import pytest

import samples
from conftest import demo
from wireproof import Exchange, Response, judge
from wireproof.config import Settings
from wireproof.contract import load_contract, load_contracts
from wireproof.errors import InputError
from wireproof.rules import Rulebook
from wireproof.scenarios import plan

REGION_HEADER = {"x-acme-region": {"required": True, "schema": {"type": "string"}}}


def row(name, **fields):
    return {"id": name, "says": "It holds.", "level": "must", "basis": "stated", "place": "Limits"} | fields


def profile(name="acme", facts=None, rows=(), overlay=None):
    """Write a profile's folder, or one of its subfolders."""
    folder = Path(name).resolve()
    folder.mkdir(parents=True)
    (folder / "profile.yaml").write_text(json.dumps(facts or {}))
    (folder / "ledger.yaml").write_text(json.dumps({"source": "Acme guide", "requirements": list(rows)}))
    if overlay:
        (folder / "overlay.yaml").write_text(json.dumps(overlay))
    return str(folder)


def with_headers(headers, path="/v1/chat/completions"):
    return {"paths": {path: {"post": {"responses": {"200": {"headers": headers}}}}}}


def with_schema(name, schema):
    return {"components": {"schemas": {name: schema}}}


def failures(exchange, folder, **how):
    return sorted((found.rule, found.at) for found in judge(exchange, folder, **how).failures)


def region_profile(**fields):
    return profile(rows=[row("acme.region", rules=["response.headers"], **fields)], overlay=with_headers(REGION_HEADER))


def test_a_header_clause_is_reported_under_its_own_id():
    acme = region_profile()
    assert failures(samples.exchange(samples.completion()), acme) == [("acme.region", "header x-acme-region")]
    assert "acme.region" in judge(samples.exchange(samples.completion(), headers={"x-acme-region": "eu"}), acme).passed


def test_a_clause_has_its_own_level():
    judgement = judge(samples.exchange(samples.completion()), region_profile(level="should"))
    assert judgement.failures == ()
    assert [found.rule for found in judgement.warnings] == ["acme.region"]


def test_a_clause_is_not_passed_by_an_exchange_that_its_overlay_says_nothing_of():
    overlay = with_schema("ChatCompletoin", {"required": ["cost"]})
    acme = profile(rows=[row("acme.cost", rules=["body.schema"])], overlay=overlay)
    assert "acme.cost" not in judge(samples.exchange(samples.completion()), acme).passed


def test_what_the_inherited_document_refuses_stays_under_the_general_rule():
    overlay = with_schema("ChatCompletion", {"properties": {"id": {"pattern": "^acme-"}}})
    acme = profile(rows=[row("acme.id", rules=["body.schema"])], overlay=overlay)
    assert failures(samples.exchange(samples.completion()), acme) == [("acme.id", "/id")]
    assert failures(samples.exchange(samples.completion(id=7)), acme) == [("body.schema", "/id")]


def test_a_frame_clause_takes_a_place_that_another_rule_claims():
    overlay = with_schema("ChatCompletionChunk", {"allOf": [{"properties": {"usage": {"required": ["cost"]}}}]})
    acme = profile(rows=[row("acme.cost", rules=["chunks.schema"])], overlay=overlay)
    last = samples.chunk({}, "stop") | {"usage": samples.USAGE}
    stream = samples.sse(samples.chunk({"role": "assistant", "content": "a"}), last)
    assert failures(samples.exchange(stream), acme) == [("acme.cost", "frame 2 /usage/cost")]


def test_rows_that_name_one_rule_are_told_apart():
    rows = [
        row("acme.by-claim", rules=["response.headers"], claims=["header X-A"]),
        row("acme.by-name", rules=["response.headers"], says="Every 200 has `x-b`."),
        row("acme.vague", rules=["response.headers"]),
    ]
    acme = profile(rows=rows, overlay=with_headers({name: {"required": True} for name in ("x-a", "x-b", "x-c")}))
    assert failures(samples.exchange(samples.completion()), acme) == [
        ("acme.by-claim", "header x-a"),
        ("acme.by-name", "header x-b"),
        ("response.headers", "header x-c"),
    ]


def test_each_overlay_in_a_lineage_keeps_its_own_findings():
    region_profile()
    rows, overlay = [row("eu.zone", rules=["response.headers"])], with_headers({"x-zone": {"required": True}})
    child = profile("eu", {"extends": "../acme"}, rows, overlay)
    expected = [("acme.region", "header x-acme-region"), ("eu.zone", "header x-zone")]
    assert failures(samples.exchange(samples.completion()), child) == expected


def test_a_clause_still_holds_beside_a_vendors_document():
    spec = Path("vendor.json").resolve()
    spec.write_text(json.dumps(load_contract("openai").definition.document))
    found = failures(samples.exchange(samples.completion()), region_profile(), spec=spec)
    assert found == [("acme.region", "header x-acme-region")]


async def test_a_clause_cites_its_own_source_and_can_be_selected():
    report = await demo(profile=region_profile(), cases=("chat.modes",), select=("acme.*",))
    [result] = [rule for rule in report.rules if rule.outcome == "fail"]
    assert result.id == "acme.region"
    assert result.cites == "Acme guide: Limits"


def test_a_subfolder_holds_the_clauses_of_another_protocol():
    acme = profile()
    overlay = with_headers(REGION_HEADER, "/v1/messages")
    profile("acme/messages", rows=[row("acme.region", rules=["response.headers"])], overlay=overlay)
    message = samples.exchange({"type": "message"}, url="https://gateway.example/v1/messages")
    assert ("acme.region", "header x-acme-region") in failures(message, acme)
    assert failures(samples.exchange(samples.completion()), acme) == []


def test_dropping_a_rule_keeps_the_cases_that_others_need():
    cases = plan([load_contract(profile(facts={"drops": ["tools.choice", "features.n"]}))], Settings())
    assert "tools.round-trip" in [case.id for case in cases]
    assert "features.n" not in [case.id for case in cases]


def test_a_profile_can_skip_cases():
    cases = plan([load_contract(profile(facts={"skip_cases": ["tools.*"]}))], Settings())
    assert [case.id for case in cases if case.id.startswith("tools.")] == []


@pytest.mark.parametrize(("model", "is_judged"), [("acme-pro-2", True), ("acme-pro-lite", False), ("other", False)])
def test_a_row_can_depend_on_the_model(model, is_judged):
    acme = region_profile(models=["acme-pro*"], except_models=["*-lite"])
    exchange = samples.exchange(samples.completion(), ask=samples.ASK | {"model": model})
    assert judge(exchange, acme).ok != is_judged


@pytest.mark.parametrize(("model", "is_hidden"), [("subq-preview", True), ("subq-savant-1.4", False)])
def test_only_subqs_first_model_hides_its_reasoning(model, is_hidden):
    body = samples.completion(model=model)
    body["choices"][0]["message"]["reasoning"] = "Let me think."
    without_request = Exchange(None, Response(200, None, json.dumps(body).encode()))
    assert ("reasoning.hidden" in [found.rule for found in judge(without_request, "subq").failures]) == is_hidden


def test_facts_can_depend_on_the_model():
    contract = load_contract("subq")
    assert contract.for_model("subq-savant-1.4").profile.efforts == ("low", "high", "max")
    assert contract.for_model("subq-preview").profile == contract.profile


async def test_a_rule_for_other_models_leaves_a_run_complete():
    report = await demo(profile=region_profile(models=["acme-pro*"]))
    assert report.verdict == "conformant"


@pytest.mark.parametrize(
    ("facts", "rows", "message"),
    [
        ({}, [{"id": "tools.choice", "needs": "tool"}], "tools.choice: unknown feature 'tool'; did you mean 'tools'?"),
        ({"features": ["tool"]}, [], "unknown feature 'tool'"),
        ({"protocol": "response"}, [], "unknown protocol 'response'"),
        ({"drops": ["tools.choise"]}, [], "unknown requirement 'tools.choise'"),
        ({"drops": "tools.choice"}, [], "Expected `array`, got `str` - at `$.drops`"),
        ({"skip_cases": ["tool.*"]}, [], "unknown case 'tool.*'"),
        ({"plugins": ["gone.py"]}, [], "gone.py: the plugin cannot be read"),
        ({"tool_id": "("}, [], "`tool_id` is not a regular expression"),
        ({"models": {"m*": {"effort": []}}}, [], "models: m*: Object contains unknown field `effort`"),
        ({"answers": {"refuses.x": {"to": [], "status": []}}}, [], "needs a ledger row: unknown rule 'refuses.x'"),
        ({}, [row("acme.a", unseen="No."), row("acme.a", unseen="No.")], "the id acme.a is used twice"),
        ({}, [row("acme.a", rules=["body.shema"])], "unknown rule 'body.shema'"),
        ({}, [row("acme.a")], "acme.a has no check"),
        ({}, [{"id": "twins.no-text-lost", "models": ["m"]}], "cannot depend on the model"),
    ],
)
def test_a_mistake_is_an_error_at_load(facts, rows, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_all(profile(facts=facts, rows=rows))


def load_all(folder):
    contract = load_contract(folder)
    Rulebook(contract)
    plan([contract], Settings())


def test_a_mistyped_subfolder_is_an_error():
    acme = profile()
    profile("acme/response")
    with pytest.raises(InputError, match="unknown protocol 'response'"):
        load_contracts(acme)


def test_a_claim_may_be_a_bare_header_name():
    acme = region_profile(claims=["X-Acme-Region"])
    assert failures(samples.exchange(samples.completion()), acme) == [("acme.region", "header x-acme-region")]


async def test_a_row_of_which_the_overlay_says_nothing_is_only_covered_by_its_rules():
    overlay = with_schema("ChatCompletion", {"properties": {"region": {"type": "string"}}})
    acme = profile(rows=[row("acme.headers", rules=["response.headers"])], overlay=overlay)
    report = await demo(profile=acme, cases=("chat.modes",))
    assert "acme.headers" not in {rule.id for rule in report.rules}


@pytest.mark.parametrize("path", ["/chat/completions", "/v1/chat/completion"])
def test_a_clause_under_a_mistyped_path_is_an_error(path):
    acme = profile(rows=[row("acme.region", rules=["response.headers"])], overlay=with_headers(REGION_HEADER, path))
    with pytest.raises(InputError, match="did you mean /v1/chat/completions"):
        load_contract(acme)
