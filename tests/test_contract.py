"""The loaded document drives the verdict, whether it is ours or a vendor's."""

import json
import re
from pathlib import Path

import pytest
import yaml

import samples
from conftest import FIXTURES, ROOT, SHARED, demo, evidence, failing, needs_shared, wireproof
from wireproof import judge
from wireproof.contract import load_contract, load_contracts
from wireproof.contract.definition import matches_any
from wireproof.contract.lint import spec_warnings, warnings
from wireproof.contract.profile import BUILT_IN, load_definition
from wireproof.errors import InputError
from wireproof.protocols import PROTOCOLS
from wireproof.report import ledger
from wireproof.rules import Rulebook
from wireproof.scenarios.registry import SCENARIOS

SQUARE1_SPEC = SHARED / "contracts/square1.openapi.yaml"
CHAT_SPECS = [SQUARE1_SPEC, *sorted(SHARED.glob("specs/*/openapi.*"))]
SCOPES = ledger.load(None).scopes


def failures(exchange, profile="openai", **how):
    return [(found.rule, found.at) for found in judge(exchange, profile, **how).failures]


def own_document(profile="openai"):
    return yaml.safe_load((ROOT / "spec" / profile / "openapi.yaml").read_text())


def saved(document):
    path = Path("edited.json").resolve()
    path.write_text(json.dumps(document))
    return path


def chat_responses(document):
    return document["paths"]["/v1/chat/completions"]["post"]["responses"]


@pytest.mark.parametrize(("profile", "protocol"), SCOPES)
def test_our_documents_are_valid_openapi(profile, protocol):
    assert warnings(load_definition(profile, protocol).document) == []


@pytest.mark.parametrize(("profile", "protocol"), SCOPES)
def test_every_listed_rule_has_a_check_a_reason_and_a_fix(profile, protocol):
    contract = load_contract(profile, protocol=protocol)
    contract.compile(everything=True)
    assert {rule.id for rule in Rulebook(contract).rules} == contract.rules.keys()
    assert [row.id for row in contract.rules.values() if not (row.why and row.fix)] == []


def test_every_case_serves_rules_that_exist():
    known = ledger.load(None).rows
    globs = {glob for case in SCENARIOS.values() for glob in case.serves}
    assert [glob for glob in globs if not any(matches_any(name, [glob]) for name in known)] == []


@pytest.mark.parametrize("profile", BUILT_IN)
def test_a_built_in_profile_is_loaded_once_for_every_protocol(profile):
    assert load_contracts(profile) is load_contracts(profile)
    assert list(load_contracts(profile).by_protocol) == list(PROTOCOLS)


def test_editing_a_body_schema_changes_the_verdict():
    document = own_document()
    document["components"]["schemas"]["ChatCompletion"]["required"].append("region")
    exchange = samples.exchange(samples.completion())
    assert failures(exchange) == []
    assert failures(exchange, spec=saved(document)) == [("body.schema", "/region")]


def test_editing_the_chunk_schema_changes_the_verdict():
    document = own_document()
    document["components"]["schemas"]["ChatCompletionChunk"]["required"].append("region")
    exchange = samples.exchange(samples.stream("a"))
    assert failures(exchange, spec=saved(document)) == [("chunks.schema", "frame 1 /region")]


def test_editing_headers_changes_the_verdict():
    document = own_document()
    chat_responses(document)["200"]["headers"] = {"X-Region": {"required": True, "schema": {"enum": ["kr"]}}}
    exchange = samples.exchange(samples.completion())
    assert failures(exchange, spec=saved(document)) == [("response.headers", "header x-region")]


def test_editing_media_types_changes_the_verdict():
    document = own_document()
    del chat_responses(document)["200"]["content"]["text/event-stream"]
    exchange = samples.exchange(samples.stream("a"))
    assert failures(exchange, spec=saved(document)) == [("response.media-type", "header content-type")]


def test_editing_statuses_changes_the_verdict():
    document = own_document("square1")
    del chat_responses(document)["503"]
    busy = samples.exchange({"error": {"message": "m", "type": "t"}}, status=503, headers={"x-sq1-request-id": "1"})
    assert failures(busy, "square1") == []
    assert failures(busy, "square1", spec=saved(document)) == [("response.status", "status")]


@needs_shared
@pytest.mark.parametrize("spec", CHAT_SPECS, ids=lambda path: path.parent.name)
async def test_a_vendors_document_drives_a_whole_run(spec):
    load_contract("openai", spec).compile(everything=True)
    report = await demo(profile="square1" if spec == SQUARE1_SPEC else "openai", spec=str(spec))
    assert report.incomplete == []
    assert sum(line["intent"]["case"].startswith("generated.") for line in evidence()) > 50
    if spec == SQUARE1_SPEC:
        assert failing(report) == set()


@needs_shared
@pytest.mark.parametrize(
    ("vendor", "protocol", "event"),
    [
        ("openai-responses", "responses", "response.output_text.delta"),
        ("open-responses", "responses", "response.output_text.delta"),
        ("anthropic", "messages", "content_block_delta"),
    ],
)
def test_a_vendors_document_gives_the_typed_events(vendor, protocol, event):
    [spec] = SHARED.glob(f"protocols/specs/{vendor}/openapi.*")
    contract = load_contract("openai", spec, protocol)
    contract.compile(everything=True)
    assert contract.has_documented_events
    assert "text/event-stream" in contract.generation.response(200).content
    assert "/delta" in [found.pointer for found in contract.event.violations({"type": event})]
    assert contract.event.accepts({"type": "from.the.future"})


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (
            {"$ref": "https://example.invalid/x.json"},
            "responses/200/content/application~1json/schema: https://example.invalid/x.json refers to the network",
        ),
        ({"$ref": "#/components/schemas/Gone"}, "responses/200: #/components/schemas/Gone refers to nothing"),
        ({"$ref": "#gone"}, "application~1json/schema: #gone refers to nothing"),
        ({"$ref": "gone.yaml"}, "application~1json/schema: gone.yaml cannot be read"),
        ({"type": "strung"}, "responses/200: "),
        ({"properties": 7}, "responses/200: "),
    ],
)
def test_a_broken_document_gets_a_message_with_the_place(schema, message):
    document = own_document()
    chat_responses(document)["200"]["content"]["application/json"]["schema"] = schema
    with pytest.raises(InputError, match=re.escape(message)):
        load_contract("openai", saved(document))


def test_a_slip_in_a_component_names_the_component():
    document = own_document()
    document["components"]["schemas"]["ChatCompletion"]["required"] = "id"
    with pytest.raises(InputError, match=r"\(in ChatCompletion/required\)"):
        load_contract("openai", saved(document))


def test_a_yaml_slip_names_its_line():
    Path("spec.yaml").write_text("openapi: 3.1.0\npaths:\n  a: [\n")
    done = wireproof("replay", FIXTURES, "--profile", "openai", "--spec", "spec.yaml")
    assert done.returncode == 2
    assert "spec.yaml: line 4" in done.text


def test_openapi_core_warns_of_a_vendors_document_only():
    document = own_document()
    del document["info"]["version"]
    [warning] = spec_warnings(load_contracts("openai", saved(document)))
    assert "version" in warning
    assert spec_warnings(load_contracts("openai")) == []


def test_the_listing_says_where_each_level_holds():
    lines = {line.split()[0]: line for line in ledger.listing(ledger.load(None)).splitlines()}
    assert " must: " in lines["body.schema"]
    assert " must (chat): " in lines["chunks.schema"]
    assert " must (square1 on chat): " in lines["request-id.present"]
    assert "chunks.schema" not in ledger.listing(ledger.load(None, ["messages"]))
