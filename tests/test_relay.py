"""Whole runs through a relay, and the scripted upstream by itself."""

from pathlib import Path

import httpx
import pytest

from conftest import KEY, demo, failing, listening
from wireproof.config import Settings
from wireproof.engine import live
from wireproof.engine.output import Output
from wireproof.engine.translations import SUBJECTS
from wireproof.protocols import PROTOCOLS
from wireproof.reference.relay import MODELS
from wireproof.reference.upstream import scripts
from wireproof.serving import Outgoing, listen, serve, url_of

WITHOUT_STALLS = ("relay.[!s]*", "relay.small-cap")


async def test_a_correct_relay_keeps_everything_on_all_nine_pairs():
    report = await demo(profile="openai", relay=True, protocols=("all",), models=MODELS, cases=("relay.*",))
    assert failing(report) == set()
    assert report.verdict == "conformant"
    assert {rule.id for rule in report.rules if rule.id.startswith("relay.") and rule.outcome != "pass"} == set()
    pairs = [(each.client, each.upstream) for each in report.translations]
    assert pairs == [(client, upstream) for client in PROTOCOLS for upstream in PROTOCOLS]
    assert {subject for each in report.translations for subject in each.subjects} == set(SUBJECTS)
    assert {fate for each in report.translations for fate in each.subjects.values()} == {"kept", "refused"}


@pytest.mark.parametrize("profile", ["square1", "subq"])
async def test_a_correct_relay_keeps_a_vendors_clauses(profile):
    report = await demo(profile=profile, relay=True, cases=WITHOUT_STALLS)
    assert failing(report) == set()
    assert report.verdict == "conformant"


async def test_the_table_names_what_was_lost_and_a_finding_shows_both_sides():
    report = await demo(
        "relay-drops-images", profile="openai", relay=True, protocols=("responses",), cases=("relay.requests",)
    )
    [translation] = report.translations
    assert translation.client == "responses"
    assert translation.upstream == "messages"
    assert {subject for subject, fate in translation.subjects.items() if fate == "lost"} == {"images"}
    [finding] = report.with_status("fail")[0].findings
    assert finding.at == "upstream request /messages"
    assert finding.other_at.endswith("/content/1/image_url")
    assert "What survives" in Path("out/report.md").read_text(encoding="utf-8")


async def test_a_relay_of_bytes_is_blamed_for_none_of_the_upstreams_legal_forms():
    with listen() as listener:
        async with httpx.AsyncClient(base_url=url_of(listener), trust_env=False) as client:

            async def pass_on(request):
                headers = {name: value for name, value in request.headers.items() if name != "host"}
                sent = client.build_request(request.method, request.url, headers=headers, content=request.body)
                response = await client.send(sent, stream=True)
                return Outgoing(response.status_code, dict(response.headers), response.aiter_raw())

            async with serve(pass_on) as url:
                cases = ("relay.[!sfd]*", "relay.small-cap", "embeddings.inputs")
                settings = Settings(profile="openai", base_url=url, out="out", protocols=("all",), cases=cases)
                output = Output("run", settings)
                await live.run(output, KEY, upstream_listener=listener)
    assert failing(output.close()) == {"relay.caller-key-withheld"}


def test_the_upstream_by_itself_follows_a_marker_and_shows_the_request():
    request = {"model": "any", "max_tokens": 9, "messages": [{"role": "user", "content": scripts.marker("status-429")}]}
    with listening("upstream") as upstream, httpx.Client(trust_env=False) as client:
        response = client.post(f"{upstream.url}/messages", json=request, headers={"anthropic-version": "2023-06-01"})
    assert response.status_code == 429
    assert response.headers["retry-after"] == "2"
    assert response.json()["error"]["type"] == "rate_limit_error"
    assert 'POST /v1/messages {"model":"any"' in upstream.text
