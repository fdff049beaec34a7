"""Drawing, packing and shrinking, without a gateway. jsonschema is the oracle: the generator does not use it."""

import hashlib
import json
from functools import cache
from itertools import islice

import pytest
from jsonschema import Draft202012Validator

from wireproof.contract import load_contract
from wireproof.conversation import ToolCall, ToolResult
from wireproof.errors import IncompleteError
from wireproof.generate import drawing
from wireproof.generate.invalid import break_each, combined
from wireproof.generate.oddities import odd_requests
from wireproof.generate.shrink import shrink
from wireproof.generate.traits import Trait, with_required
from wireproof.scenarios.common.drawn import load_catalog

CONTRACTS = [
    ("openai", "chat"),
    ("square1", "chat"),
    ("subq", "chat"),
    ("openai", "responses"),
    ("anthropic", "messages"),
]
each_contract = pytest.mark.parametrize(("profile", "protocol"), CONTRACTS)


@cache
def catalog_for(profile, protocol="", spec=None):
    return load_catalog(load_contract(profile, spec, protocol), has_tools=True, has_images=True)


def default_requests(catalog, seed=0):
    return [catalog.writer.request(traits) for traits in drawing.default_packs(catalog, seed)]


def wild_requests(catalog, count=40):
    return [
        catalog.writer.request(traits) for traits in islice(drawing.draw_many(drawing.wild_packs(catalog), 3), count)
    ]


def invalid_requests(catalog):
    return [broken for variations in break_each(catalog).values() for broken in variations]


def error_paths(catalog, request):
    """Where jsonschema finds a request to break the document, or one of the profile's limits."""
    validator = Draft202012Validator(catalog.schema.schema.source)
    paths = [tuple(error.absolute_path) for error in validator.iter_errors(request)]
    for site, keywords in catalog.schema.profile.limits.items():
        limit = Draft202012Validator(keywords)
        paths += [path for path, value in values_at(request, site.split("/")[1:]) if not limit.is_valid(value)]
    return paths


def values_at(value, steps, path=()):
    if not steps:
        yield path, value
    elif steps[0] == "*" and isinstance(value, list):
        for index, item in enumerate(value):
            yield from values_at(item, steps[1:], (*path, index))
    elif isinstance(value, dict) and steps[0] in value:
        yield from values_at(value[steps[0]], steps[1:], (*path, steps[0]))


def is_on_one_branch(one, other):
    return all(mine == theirs for mine, theirs in zip(one, other, strict=False))


@each_contract
def test_valid_requests_fit_the_document(profile, protocol):
    catalog = catalog_for(profile, protocol)
    for request in default_requests(catalog) + wild_requests(catalog):
        assert error_paths(catalog, request) == []
        assert request[catalog.writer.protocol.cap_field] <= 16


@each_contract
def test_each_call_has_an_id_of_its_own_and_one_result(profile, protocol):
    catalog = catalog_for(profile, protocol)
    for request in default_requests(catalog) + wild_requests(catalog):
        prompt = catalog.writer.protocol.read_request(request)
        parts = [part for message in prompt.messages for part in message.parts]
        calls = [part.id for part in parts if isinstance(part, ToolCall)]
        results = [part.call_id for part in parts if isinstance(part, ToolResult)]
        assert len(calls) == len(set(calls))
        assert sorted(calls) == sorted(results)
        assert len({tool.name for tool in prompt.tools}) == len(prompt.tools)
        assert prompt.messages[-1].role != "tool"


@each_contract
def test_an_invalid_request_is_wrong_only_where_its_fault_is(profile, protocol):
    catalog = catalog_for(profile, protocol)
    drawn = list(islice(drawing.draw_many(drawing.wild_faults(catalog), 3), 30))
    for broken in invalid_requests(catalog) + drawn:
        paths = error_paths(catalog, broken.request)
        assert paths, broken.cause
        assert all(is_on_one_branch(path, broken.fault.path) for path in paths), broken.cause


@pytest.mark.parametrize(
    ("profile", "protocol", "cause"),
    [
        ("square1", "chat", "bound /tools"),
        ("openai", "chat", "type /messages/assistant/tool_calls/*/function/arguments"),
        ("openai", "chat", "type /stream_options/include_usage"),
        ("openai", "chat", "null /messages/user/content"),
        ("openai", "responses", "missing /input/function_call_output/call_id"),
        ("openai", "responses", "enum /text/format/type"),
        ("anthropic", "messages", "pattern /messages/*/content/*/id"),
        ("anthropic", "messages", "type /thinking/budget_tokens"),
    ],
)
def test_faults_reach_inside_fields(profile, protocol, cause):
    assert cause in break_each(catalog_for(profile, protocol))


def test_a_combined_request_keeps_the_faults_of_each_field():
    catalog = catalog_for("openai")
    causes = ["type /temperature", "enum /messages/*/role", "null /messages/user/content"]
    faults = [break_each(catalog)[cause][0] for cause in causes]
    request = combined(faults, catalog.writer.request([]), "messages")
    assert set(error_paths(catalog, request)) == {("temperature",), ("messages", 0), ("messages", 1)}


@each_contract
def test_an_odd_request_has_a_small_cap_and_only_listed_fields(profile, protocol):
    catalog = catalog_for(profile, protocol)
    for odd in odd_requests(catalog):
        assert odd.request[catalog.writer.protocol.cap_field] <= 16
        assert odd.request.keys() <= catalog.schema.fields.keys()


@each_contract
def test_every_trait_is_sent_under_a_name_of_its_own(profile, protocol):
    catalog = catalog_for(profile, protocol)
    packed = [trait.name for traits in drawing.default_packs(catalog, 0) for trait in traits]
    assert sorted(packed) == sorted({trait.name for trait in catalog.traits})
    assert not any("/" in name for name in packed)  # an `answers` glob would not match it


def test_what_a_chat_template_may_refuse_is_never_a_must():
    catalog = catalog_for("openai")
    for traits in drawing.default_packs(catalog, 0):
        if traits[0].group == "listed":
            roles = [message["role"] for message in catalog.writer.request(traits)["messages"]]
            spoken = ["user" if role == "tool" else role for role in roles[roles.count("system") :]]
            assert roles.count("system") <= 1
            assert spoken == ["user", "assistant"] * (len(spoken) // 2) + ["user"]


def test_a_model_without_tools_or_images_is_sent_none():
    catalog = load_catalog(load_contract("openai"), has_tools=False, has_images=False)
    broken = [each.request for each in invalid_requests(catalog) if each.fault.path[0] == "messages"]
    for request in default_requests(catalog) + wild_requests(catalog) + broken:
        assert "tools" not in request
        assert "image_url" not in json.dumps(request)


def test_the_default_draw_is_the_same_everywhere():
    """If this fails after an upgrade of Hypothesis, certificates can no longer be repeated: pin it."""
    drawn = next(drawing.draw_many(drawing.orders(100), 0))
    assert hashlib.sha256(json.dumps(drawn).encode()).hexdigest()[:16] == "4d201fe6ce3d1ee5"


def test_a_seed_changes_the_order_and_not_what_is_sent():
    catalog = catalog_for("openai")
    assert default_requests(catalog, 1) != default_requests(catalog, 0)
    first, second = (list(map(set, drawing.default_packs(catalog, seed))) for seed in (0, 1))
    assert first == second


def with_changed_schema(folder, change):
    document = json.loads(json.dumps(load_contract("square1").definition.document))
    change(document["components"]["schemas"]["ChatCompletionRequest"])
    spec = folder / "spec.json"
    spec.write_text(json.dumps(document))
    return catalog_for("square1", "chat", spec)


def test_bounds_come_from_the_loaded_document(tmp_path):
    catalog = with_changed_schema(tmp_path, lambda request: request["properties"]["temperature"].update(maximum=0.75))
    assert max(request.get("temperature", 0) for request in default_requests(catalog)) == 0.75
    assert 1.75 in [broken.request.get("temperature") for broken in invalid_requests(catalog)]


@pytest.mark.parametrize(("profile", "group"), [("openai", "listed"), ("square1", "inferred-bound")])
def test_a_bound_is_a_must_only_where_the_document_states_it(profile, group):
    groups = {trait.name: trait.group for trait in catalog_for(profile).traits}
    assert groups["temperature=2"] == group


def test_a_field_that_the_document_requires_is_sent(tmp_path):
    def require_tenant(request):
        request["required"].append("tenant")
        request["properties"]["tenant"] = {"enum": ["a"]}

    assert {request["tenant"] for request in default_requests(with_changed_schema(tmp_path, require_tenant))} == {"a"}


def test_a_field_of_a_turn_is_not_filled_with_made_up_text(tmp_path):
    def give_turns_an_id(request):
        request["properties"]["messages"]["items"] = {"type": "object", "properties": {"id": {"type": "string"}}}

    requests = default_requests(with_changed_schema(tmp_path, give_turns_an_id))
    assert [turn for request in requests for turn in request["messages"] if "id" in turn] == []


def test_a_document_that_no_request_fits_is_an_error(tmp_path):
    with pytest.raises(IncompleteError, match="no drawn request fits the document, which wants minItems 99"):
        with_changed_schema(tmp_path, lambda request: request["properties"]["messages"].update(minItems=99))


async def shrunk(traits, causes):
    """The names that are blamed, and the requests that it took, when a request fails if it has all of `causes`."""
    tried = []

    async def fails(some):
        tried.append(some)
        return causes <= {trait.name for trait in with_required(some)}

    return {trait.name for trait in await shrink(traits, fails)}, len(tried)


async def test_shrinking_finds_any_one_trait_in_a_few_requests():
    for traits in drawing.default_packs(catalog_for("openai"), 0):
        for trait in traits:
            blamed, requests = await shrunk(traits, {trait.name})
            assert blamed == {trait.name}
            assert requests <= 7


@pytest.mark.parametrize(("causes", "blamed"), [("bg", "bg"), ("adh", "adh"), ("abcd", "abcdefgh")])
async def test_shrinking_finds_a_few_traits_that_fail_only_together(causes, blamed):
    found, _ = await shrunk([Trait(name) for name in "abcdefgh"], set(causes))
    assert found == set(blamed)
