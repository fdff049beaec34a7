"""wireproof and openapi-core give the same verdict on documents and responses that Hypothesis draws.

The strategies leave out the readings that docs/openapi.md makes more lenient than openapi-core's.
"""

import json

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from openapi_core import Config, OpenAPI
from openapi_core.testing import MockRequest, MockResponse

from wireproof import Exchange, Request, Response
from wireproof.contract import Contracts, load_contracts
from wireproof.engine.examine import Examiner

DOCUMENT_RULES = {"response.status", "response.headers", "response.media-type", "body.schema"}
JSON, VENDOR_JSON = "application/json", "application/vnd.thing+json"
MEDIA_TYPES = [JSON, VENDOR_JSON, "application/*", "*/*"]
# openapi-core parses a body by the media type that is declared, so it has to be told that a range holds JSON.
ORACLE_CONFIG = Config(extra_media_type_deserializers=dict.fromkeys(MEDIA_TYPES, json.loads))
NAMES = st.sampled_from(["a", "b"])
SHARED_SCHEMA = {"$ref": "#/components/schemas/Shared"}
SCALAR_SCHEMAS = st.sampled_from(
    [
        {"type": "string"},
        {"type": "string", "minLength": 2},
        {"type": "string", "pattern": "^x"},
        {"type": "string", "enum": ["x", "5"]},
        {"type": "integer"},
        {"type": "integer", "minimum": 1, "maximum": 5},
        {"type": "number", "maximum": 2},
    ]
)
SPECIAL_SCHEMAS = {
    "3.0.3": [{"type": "string", "nullable": True}, {"type": "number", "minimum": 0, "exclusiveMinimum": True}],
    "3.1.0": [{"type": ["string", "null"]}, {"type": "number", "exclusiveMinimum": 0}, {"const": 5}],
}
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 5, 1.5, "x", "xy", "5"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner),
    max_leaves=3,
)


def compound_schemas(inner):
    fields = {"required": st.lists(NAMES, min_size=1, unique=True), "additionalProperties": st.booleans()}
    properties = st.dictionaries(NAMES, inner, min_size=1)
    objects = st.fixed_dictionaries({"type": st.just("object"), "properties": properties}, optional=fields)
    arrays = st.fixed_dictionaries({"type": st.just("array"), "items": inner})
    keywords = st.sampled_from(["anyOf", "oneOf", "allOf"])
    return objects | arrays | st.dictionaries(keywords, st.lists(inner, min_size=1, max_size=2), min_size=1, max_size=1)


def specific_first(content):
    """openapi-core takes the first range that matches, where OpenAPI says to take the most specific."""
    return {media: content[media] for media in MEDIA_TYPES if media in content}


@st.composite
def documents(draw):
    version = draw(st.sampled_from(list(SPECIAL_SCHEMAS)))
    leaves = SCALAR_SCHEMAS | st.sampled_from([{}, {"type": "boolean"}, *SPECIAL_SCHEMAS[version]])
    schemas = st.recursive(leaves | st.just(SHARED_SCHEMA), compound_schemas, max_leaves=4)
    media_types = st.sampled_from(MEDIA_TYPES)
    header = st.fixed_dictionaries({"schema": SCALAR_SCHEMAS, "required": st.booleans()})
    content = st.dictionaries(media_types, st.fixed_dictionaries({"schema": schemas}), min_size=1).map(specific_first)
    response = st.fixed_dictionaries(
        {"description": st.just("d"), "content": content}, optional={"headers": st.fixed_dictionaries({"x-n": header})}
    )
    responses = draw(st.dictionaries(st.sampled_from(["200", "201", "2XX", "default"]), response, min_size=1))
    return {
        "openapi": version,
        "info": {"title": "t", "version": "1"},
        "paths": {
            "/v1/chat/completions": {"post": {"responses": {"200": {"description": "d"}}}},
            "/v1/things": {"get": {"responses": responses}},
        },
        "components": {"schemas": {"Shared": draw(st.recursive(leaves, compound_schemas, max_leaves=2))}},
    }


@st.composite
def responses(draw):
    headers = {"content-type": draw(st.sampled_from([JSON, VENDOR_JSON]))}
    headers |= draw(st.dictionaries(st.just("x-n"), st.sampled_from(["5", "0", "1.5", "x", "xy"])))
    return Response(draw(st.sampled_from([200, 201, 202])), headers, json.dumps(draw(VALUES)).encode())


def our_objections(examiner, response):
    _, outcomes = examiner.examine(Exchange(Request("GET", "http://localhost/v1/things"), response))
    assert outcomes.crashed == {}
    return DOCUMENT_RULES & outcomes.failed.keys()


def their_objections(oracle, response):
    mock = MockResponse(response.body, response.status, response.headers, response.headers["content-type"])
    return list(oracle.iter_response_errors(MockRequest("http://localhost", "get", "/v1/things"), mock))


def test_we_agree_with_openapi_core():
    verdicts = []

    @settings(max_examples=100)
    @given(documents(), st.lists(responses(), min_size=8, max_size=8))
    def agree(document, drawn):
        definition = replace(load_contracts("openai").definition, vendor_document=document, others=())
        examiner, oracle = Examiner(Contracts(definition)), OpenAPI.from_dict(document, ORACLE_CONFIG)
        for response in drawn:
            is_refused = bool(their_objections(oracle, response))
            assert bool(our_objections(examiner, response)) == is_refused, response
            verdicts.append(is_refused)

    agree()
    assert verdicts.count(True) > 50
    assert verdicts.count(False) > 50
