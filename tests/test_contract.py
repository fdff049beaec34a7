"""The loaded document drives the verdict, whether it is ours or a vendor's."""

import json
import re
from pathlib import Path

import pytest
import yaml
from openapi_core import OpenAPI
from openapi_core.testing import MockRequest, MockResponse

import samples
from conftest import FIXTURES, ROOT, SHARED, demo, evidence, failing, needs_shared, wireproof
from wireproof import Exchange, Response, judge
from wireproof.contract import load_contract
from wireproof.contract.lint import warnings
from wireproof.contract.profile import BUILT_IN, load_definition
from wireproof.errors import InputError
from wireproof.generate.invalid import MISSING, changed
from wireproof.recordings import sources
from wireproof.rules import Rulebook

VENDOR_SPECS = [SHARED / "contracts/square1.openapi.yaml", *sorted(SHARED.glob("specs/*/openapi.*"))]
SCHEMA_RULES = {"response.status", "response.headers", "response.media-type", "errors.envelope", "errors.code-status"}


def failures(exchange, profile="openai", **how):
    return [(found.rule, found.at) for found in judge(exchange, profile, **how).failures]


def edited(tmp_path, change, profile="openai"):
    document = yaml.safe_load((ROOT / "spec" / profile / "openapi.yaml").read_text())
    change(document)
    (path := tmp_path / "edited.json").write_text(json.dumps(document))
    return path


def chat_responses(document):
    return document["paths"]["/v1/chat/completions"]["post"]["responses"]


@pytest.mark.parametrize("profile", BUILT_IN)
def test_our_documents_are_valid_openapi(profile):
    assert warnings(load_definition(profile).document) == []


@pytest.mark.parametrize("profile", BUILT_IN)
def test_the_ledger_and_the_rules_are_in_step(profile):
    contract = load_contract(profile)
    Rulebook(contract)
    for row in contract.definition.ledger:
        assert set(row.rules) <= contract.rules.keys()
        assert not row.is_rule or (row.why and row.fix), row.id


def test_editing_a_body_schema_changes_the_verdict(tmp_path):
    spec = edited(tmp_path, lambda doc: doc["components"]["schemas"]["ChatCompletion"]["required"].append("region"))
    assert failures(samples.exchange(samples.completion())) == []
    assert failures(samples.exchange(samples.completion()), spec=spec) == [("body.schema", "/region")]


def test_editing_the_chunk_schema_changes_the_verdict(tmp_path):
    spec = edited(
        tmp_path, lambda doc: doc["components"]["schemas"]["ChatCompletionChunk"]["required"].append("region")
    )
    assert failures(samples.exchange(samples.stream("a")), spec=spec) == [("chunks.schema", "frame 1 /region")]


def test_editing_headers_and_media_types_changes_the_verdict(tmp_path):
    def change(document):
        chat_responses(document)["200"]["headers"] = {"X-Region": {"required": True, "schema": {"enum": ["kr"]}}}
        del chat_responses(document)["200"]["content"]["text/event-stream"]

    spec = edited(tmp_path, change)
    assert failures(samples.exchange(samples.completion()), spec=spec) == [("response.headers", "header x-region")]
    streamed = samples.exchange(samples.stream("a"), headers={"x-region": "kr"})
    assert failures(streamed, spec=spec) == [("response.media-type", "header content-type")]


def test_editing_statuses_changes_the_verdict(tmp_path):
    spec = edited(tmp_path, lambda doc: chat_responses(doc).pop("503"), "square1")
    busy = samples.exchange({"error": {"message": "m", "type": "t"}}, status=503, headers={"x-sq1-request-id": "1"})
    assert failures(busy, "square1") == []
    assert failures(busy, "square1", spec=spec) == [("response.status", "status")]


def paths_in(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from paths_in(child, (*path, key))


def bent_responses():
    """Real responses with each field removed, nulled and retyped, and with other headers and statuses."""
    recorded = [
        each.response
        for each in sources.exchanges([str(FIXTURES / "square1/passing")])
        if each.response.body[:1] == b"{"
    ]
    for sound in {response.status: response for response in reversed(recorded)}.values():
        body = json.loads(sound.body)
        yield sound
        for path in paths_in(body):
            for value in (MISSING, None, "text", 1.5):
                yield Response(sound.status, sound.headers, json.dumps(changed(body, path, value)).encode())
        for name in [name for name in sound.headers if name.startswith(("x-", "content-type"))]:
            yield Response(sound.status, sound.headers | {name: "6m0s" if name[0] == "x" else "text/csv"}, sound.body)
        yield Response(418, sound.headers, sound.body)


def test_we_agree_with_openapi_core_wherever_it_can_judge():
    oracle = OpenAPI.from_dict(load_definition("square1").document)
    request = MockRequest("http://localhost", "post", "/v1/chat/completions")
    verdicts = []
    for response in bent_responses():
        mock = MockResponse(response.body, response.status, response.headers, response.headers["content-type"])
        theirs = any(True for _ in oracle.iter_response_errors(request, mock))
        ours = {rule for rule, _ in failures(Exchange(None, response), "square1")}
        assert theirs == any(rule in SCHEMA_RULES or rule.endswith(".schema") for rule in ours), response
        verdicts.append(theirs)
    assert 20 < sum(verdicts) < len(verdicts) - 20


@needs_shared
@pytest.mark.parametrize("spec", VENDOR_SPECS, ids=lambda path: path.parent.name)
async def test_a_vendors_document_drives_a_whole_run(spec):
    load_contract("openai", spec).compile(everything=True)
    is_square1 = spec.parent.name == "contracts"
    report = await demo(profile="square1" if is_square1 else "openai", spec=str(spec))
    assert report.incomplete == []
    assert sum(line["intent"]["case"].startswith("generated.") for line in evidence()) > 50
    assert not is_square1 or failing(report) == set()


def test_other_operations_nullable_and_recursion(tmp_path):
    node = {"type": "object", "required": ["name"], "properties": {"name": {"type": "string", "nullable": True}}}
    node["properties"]["child"] = {"$ref": "#/components/schemas/Node"}

    def change(document):
        document["components"]["schemas"]["Node"] = node
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Node"}}}
        document["paths"]["/trees/{id}"] = {"post": {"responses": {"200": {"content": content}}}}

    spec, url = edited(tmp_path, change), "https://gateway.example/v1/trees/7"
    assert judge(samples.exchange({"name": None, "child": {"name": "a"}}, url=url), spec=spec).ok
    assert failures(samples.exchange({"name": "a", "child": {}}, url=url), spec=spec) == [
        ("body.schema", "/child/name")
    ]


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (
            {"$ref": "https://example.invalid/x.json"},
            "responses/200/content/application~1json/schema: https://example.invalid/x.json refers to the network",
        ),
        ({"$ref": "#/components/schemas/Gone"}, "responses/200: #/components/schemas/Gone refers to nothing"),
        ({"type": "strung"}, "responses/200: "),
        ({"properties": 7}, "responses/200: "),
    ],
)
def test_a_broken_document_gets_a_message_with_the_place(tmp_path, schema, message):
    spec = edited(tmp_path, lambda doc: chat_responses(doc)["200"]["content"]["application/json"].update(schema=schema))
    with pytest.raises(InputError, match=re.escape(message)):
        load_contract("openai", spec)


def test_a_slip_in_a_component_names_the_component(tmp_path):
    spec = edited(tmp_path, lambda doc: doc["components"]["schemas"]["ChatCompletion"].update(required="id"))
    with pytest.raises(InputError, match=r"\(in ChatCompletion/required\)"):
        load_contract("openai", spec)


def test_write_only_fields_and_array_headers(tmp_path):
    def change(document):
        schema = document["components"]["schemas"]["ChatCompletion"]
        schema["required"].append("password")
        schema["properties"]["password"] = {"type": "string", "writeOnly": True}
        listed = {"schema": {"type": "array", "items": {"type": "integer"}}}
        chat_responses(document)["200"]["headers"] = {"x-windows": listed}

    spec = edited(tmp_path, change)
    for value, found in [("60", []), ("60, 3600", []), ("60,soon", [("response.headers", "header x-windows/1")])]:
        assert failures(samples.exchange(samples.completion(), headers={"x-windows": value}), spec=spec) == found


def test_a_yaml_slip_names_its_line():
    Path("spec.yaml").write_text("openapi: 3.1.0\npaths:\n  a: [\n")
    done = wireproof("replay", FIXTURES, "--profile", "openai", "--spec", "spec.yaml")
    assert (done.returncode, "spec.yaml: line 4" in done.text) == (2, True)


async def test_the_worked_example_of_a_vendor_profile():
    page = (ROOT / "docs/profiles.md").read_text()
    Path("acme").mkdir()
    for text, name in re.findall(r"```yaml\n(# acme/(\S+)\n.*?)```", page, re.DOTALL):
        Path("acme", name).write_text(text)
    report = await demo(profile="acme")
    assert (report.run.profile, failing(report)) == ("acme (custom)", {"body.schema", "refuses.hot-sampling"})
    assert wireproof("verify", "out").returncode == 0
