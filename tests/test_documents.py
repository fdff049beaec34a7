"""Documents are read as OpenAPI means them."""

import json
from pathlib import Path

import msgspec
import pytest

import samples
from wireproof import Exchange, Request, Response, judge
from wireproof.contract import Contracts, load_contract, load_contracts
from wireproof.contract.events import event_schema
from wireproof.contract.profile import Definition
from wireproof.contract.references import json_schema
from wireproof.contract.schema import Schema, Violation

JSON = "application/json"
REFUSAL = {"error": {"message": "m", "type": "t"}}
NEEDS_REGION = {"required": ["region"]}
NO_REGION = [("body.schema", "/region")]


def write(name, data):
    path = Path(name).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data))
    return path


def response(schema, media=JSON, **fields):
    return {"description": "d", "content": {media: {"schema": schema}}} | fields


def document(responses, schemas=None, version="3.1.0", path="/v1/chat/completions"):
    paths = {path: {"post": {"responses": responses}}}
    info = {"title": "t", "version": "1"}
    return {"openapi": version, "info": info, "paths": paths, "components": {"schemas": schemas or {}}}


def failures(spec, body=None, **how):
    judgement = judge(samples.exchange(body or samples.completion(), **how), spec=write("openapi.json", spec))
    assert judgement.problem == ""
    return [(found.rule, found.at) for found in judgement.failures]


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def test_files_with_the_same_name_and_folder_name_stay_apart():
    write("a/chat/schema.json", {"required": ["from_a"]})
    write("b/chat/schema.json", {"required": ["from_b"]})
    both = {"allOf": [{"$ref": "a/chat/schema.json"}, {"$ref": "b/chat/schema.json"}]}
    assert failures(document({"200": response(both)})) == [("body.schema", "/from_a"), ("body.schema", "/from_b")]


def test_a_reference_is_relative_to_its_own_file_and_may_lead_home():
    write("parts dir/one.json", {"Start": {"$ref": "#/Next"}, "Next": {"$ref": "two.json"}})
    write("parts dir/two.json", {"$ref": "../openapi.json#/components/schemas/Home"})
    spec = document({"200": response({"$ref": "parts%20dir/one.json#/Start"})}, {"Home": NEEDS_REGION})
    assert failures(spec) == NO_REGION


def test_a_file_may_refer_to_itself():
    write("node.json", {"required": ["id"], "properties": {"child": {"$ref": "#"}}})
    spec = document({"200": response({"$ref": "node.json"})})
    assert failures(spec, samples.completion(child={"id": 1, "child": {}})) == [("body.schema", "/child/child/id")]


def test_only_what_is_referred_to_is_stored():
    write("shared.json", {"Used": NEEDS_REGION, "Private": {"description": "unreleased"}})
    spec = write("openapi.json", document({"200": response({"$ref": "shared.json#/Used"})}))
    stored = load_contracts("openai", spec).stored
    assert b"unreleased" not in stored
    assert str(spec.parent).encode() not in stored
    reopened = Contracts(msgspec.json.decode(stored, type=Definition))
    assert not reopened.own.generation.response(200).json.accepts({})


def test_a_bundle_with_whole_files_still_opens():
    bundle = document({"200": response({"$ref": "#/x-files/api.shared.yaml/Used"})})
    bundle["x-files"] = {"api.shared.yaml": {"Used": NEEDS_REGION}}
    stored = json.dumps({"name": "openai", "profile": {}, "ledger": [], "document": bundle, "vendor_document": None})
    schema = Contracts(msgspec.json.decode(stored, type=Definition)).own.generation.response(200).json
    assert [found.pointer for found in schema.violations({})] == ["/region"]


@pytest.mark.parametrize(
    ("reference", "target"),
    [
        ("#thing", {"$anchor": "thing"} | NEEDS_REGION),
        ("https://example.invalid/thing", {"$id": "https://example.invalid/thing"} | NEEDS_REGION),
        ("#/components/schemas/T", {"$id": "urn:thing", "$ref": "#/$defs/inner", "$defs": {"inner": NEEDS_REGION}}),
    ],
)
def test_anchors_and_ids_are_resolved(reference, target):
    assert failures(document({"200": response({"$ref": reference})}, {"T": target})) == NO_REGION


def test_a_reference_in_an_example_is_data():
    schema = {"example": {"$ref": "https://example.invalid/x"}, "default": {"$ref": "gone.json"}}
    assert failures(document({"200": response(schema)})) == []


def test_unevaluated_properties_may_be_a_reference():
    schema = {"properties": {"id": {}}, "unevaluatedProperties": ref("NotFlag")}
    spec = document({"200": response(schema)}, {"NotFlag": {"not": {"type": "boolean"}}})
    assert failures(spec) == []
    assert failures(spec, samples.completion(flag=True)) == [("body.schema", "body")]


@pytest.mark.parametrize(
    "schema",
    [
        {"required": ["secret"], "properties": {"secret": {"writeOnly": True}}},
        {"required": ["secret"], "properties": {"secret": ref("Secret")}},
        {"allOf": [{"properties": {"secret": ref("Secret")}}, {"required": ["secret"]}]},
    ],
)
def test_a_write_only_property_is_not_required(schema):
    assert failures(document({"200": response(schema)}, {"Secret": {"writeOnly": True}}, "3.0.3")) == []


@pytest.mark.parametrize(("version", "expected"), [("3.0.3", []), ("3.1.0", NO_REGION)])
def test_keywords_beside_a_reference_count_only_in_3_1(version, expected):
    assert failures(document({"200": response(ref("Any") | NEEDS_REGION)}, {"Any": {}}, version)) == expected


@pytest.mark.parametrize("media", ["*/*", "application/*", "Application/JSON; charset=utf-8"])
def test_a_media_range_gives_the_schema(media):
    assert failures(document({"200": response(NEEDS_REGION, media)})) == NO_REGION


@pytest.mark.parametrize(
    ("sent", "expected"), [(JSON, []), ("application/problem+json", [("errors.envelope", "/title")])]
)
def test_the_media_type_that_was_sent_chooses_the_schema(sent, expected):
    content = {"application/problem+json": {"schema": {"required": ["title"]}}, JSON: {"schema": {}}}
    spec = document({"200": response({}), "4XX": {"description": "d", "content": content}})
    assert failures(spec, REFUSAL, status=400, headers={"content-type": sent}) == expected


@pytest.mark.parametrize(
    ("header", "fitting", "unfitting"),
    [
        ({"schema": {"anyOf": [{"type": "string", "maxLength": 1}, {"type": "null"}]}}, "5", "55"),
        ({"schema": {"oneOf": [{"type": "integer"}, {"enum": ["never"]}]}}, "5", "soon"),
        ({"schema": {"allOf": [ref("Count")]}}, "60", "60.0"),
        ({"schema": {"enum": [1, 2]}}, "2", "3"),
        ({"schema": {"type": "boolean"}}, "true", "1"),
        ({"schema": {"type": "array", "items": ref("Count")}}, "60, 3600", "60,soon"),
        ({"schema": {"type": "object", "properties": {"a": ref("Count")}}, "explode": True}, "a=1,b=x", "a=x"),
        ({"content": {JSON: {"schema": {"type": "object"}}}}, '{"a": 1}', "[]"),
    ],
)
def test_a_header_is_read_as_the_types_that_its_schema_allows(header, fitting, unfitting):
    spec = document({"200": response({}, headers={"x-n": header})}, {"Count": {"type": "integer"}})
    assert failures(spec, headers={"x-n": fitting}) == []
    assert [rule for rule, _ in failures(spec, headers={"x-n": unfitting})] == ["response.headers"]


def test_another_operation_is_found_under_the_servers_base_path():
    node = {"required": ["name"], "properties": {"name": {"type": "string", "nullable": True}, "child": ref("Node")}}
    spec = document({"200": response({})}, {"Node": node}) | {"servers": [{"url": "https://{host}/api"}]}
    spec["paths"]["/trees/{id}"] = {"post": {"responses": {"200": response(ref("Node"))}}}
    url = "https://gateway.example/api/trees/7"
    assert failures(spec, {"name": None, "child": {"name": "a"}}, url=url) == []
    assert failures(spec, {"name": "a", "child": {}}, url=url) == [("body.schema", "/child/name")]


def model_list(base_path, body):
    request = Request("GET", f"https://gateway.example{base_path}/models")
    return Exchange(request, Response(200, {"content-type": JSON}, json.dumps(body).encode()))


@pytest.mark.parametrize("base_path", ["/v1", "/v1beta/openai", "/api/paas/v4"])
def test_the_model_list_is_judged_under_any_base_path(base_path):
    assert "body.schema" in [found.rule for found in judge(model_list(base_path, {"wrong": 1})).failures]


def test_a_documents_model_list_is_the_one_beside_its_completions():
    spec = document({"200": response({})}, path="/compat/chat/completions")
    spec["paths"]["/v1/models"] = {"get": {"responses": {"200": response({"required": ["native"]})}}}
    spec["paths"]["/compat/models"] = {"get": {"responses": {"200": response(NEEDS_REGION)}}}
    judgement = judge(model_list("/compat", {"data": []}), spec=write("openapi.json", spec))
    assert [(found.rule, found.at) for found in judgement.failures] == NO_REGION


def test_a_path_without_a_query_wins_over_one_with_it():
    spec = document({"200": response(NEEDS_REGION)}, path="/v1/messages?beta=true")
    assert not load_contract("anthropic", write("beta.json", spec)).generation.response(200).json.accepts({})
    spec["paths"]["/v1/messages"] = {"post": {"responses": {"200": response({})}}}
    assert load_contract("anthropic", write("both.json", spec)).generation.response(200).json.accepts({})


def typed(name, *required):
    return {"type": "object", "required": ["type", *required], "properties": {"type": {"const": name}}}


def events():
    schemas = {"Start": typed("start", "id"), "Later": {"oneOf": [typed("delta", "text"), typed("stop")]}}
    union = {"required": ["number"], "oneOf": [ref("Start"), ref("Later")]}
    return event_schema(json_schema(document({}, schemas), union))


@pytest.mark.parametrize(
    ("event", "pointers"),
    [
        ({"type": "start", "id": 1, "number": 1}, []),
        ({"type": "delta", "number": 1}, ["/text"]),
        ({"type": "stop"}, ["/number"]),
        ({"type": "unheard-of"}, []),
        ({"type": ["start"]}, ["/type"]),
        ({}, ["/type"]),
        ([], [""]),
    ],
)
def test_an_event_is_checked_against_the_branch_that_its_type_names(event, pointers):
    assert [found.pointer for found in events().violations(event)] == pointers
    assert events().accepts(event) == (pointers == [])


def test_a_union_is_explained_by_the_branch_that_was_meant():
    schema = Schema({"anyOf": [{"type": "null"}, typed("text"), {"oneOf": [typed("call", "id", "name", "input")]}]})
    assert [found.pointer for found in schema.violations({"type": "call"})] == ["/id", "/name", "/input"]
    assert schema.violations({"type": "other"}) == [Violation("/type", 'one of ["text","call"]', '"other"')]
    assert schema.violations(7) == [Violation("", "null or object", "7")]
