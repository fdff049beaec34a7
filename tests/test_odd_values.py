"""No value in any place of a request or a response makes a rule, a case or a report crash, or acts as markup."""

import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

import bending
from conftest import demo, everything_written, run_against
from test_reports import HOSTILE
from wireproof.config import Settings
from wireproof.contract import load_contracts
from wireproof.engine.judge import Judge
from wireproof.engine.verdict import conclude, describe_run
from wireproof.protocols import PROTOCOLS
from wireproof.recordings import sources
from wireproof.reference.gateway import Reference
from wireproof.report import folder, terminal
from wireproof.serving import Outgoing, play

ROUNDS = 800
LONGEST_REQUEST = 3000  # bytes
SHARE_BENT = 0.3  # of a live gateway's responses
OWN_STYLES = r"\x1b\[\d+m"
RUNS = {
    "square1": {"profile": "square1"},
    "subq": {"profile": "subq", "protocols": ("chat", "responses")},
    "openai": {"profile": "openai", "protocols": ("chat",)},
    "anthropic": {"profile": "anthropic"},
    "relay": {"profile": "anthropic", "relay": True, "cases": ("relay.answers", "relay.re*")},
}


def is_worth_bending(exchange):
    is_valid = exchange.intent.kind != "invalid" or exchange.intent.case == "auth.keys"
    return is_valid and len(exchange.request.body or b"") < LONGEST_REQUEST


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
async def test_odd_values_in_evidence_crash_nothing(run):
    await demo(**run)
    source, contracts = random.Random(0), load_contracts(run["profile"])
    judge = Judge(contracts)
    sound = sorted(sources.exchanges(["out"]), key=lambda each: (each.intent.case, each.request.body or b""))
    for exchange in source.choices(list(filter(is_worth_bending, sound)), k=ROUNDS):
        judge.add(replace(bending.bend(exchange, source), intent=source.choice([None, exchange.intent])))
    assert judge.crashes == {}
    assert folder.rendered(conclude(judge, describe_run("replay", contracts, Settings())))


def bending_gateway(bend_body, seed=0):
    """The reference gateway, but some of its responses pass through `bend_body`."""
    gateway, source = Reference(load_contracts("openai")), random.Random(seed)

    async def handler(request):
        outgoing = await gateway(request)
        body = b"".join([part async for part in outgoing.body])
        bent = bend_body(body, source) if source.random() < SHARE_BENT else body
        return Outgoing(outgoing.status, outgoing.headers, play([bent]))

    return handler


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_odd_values_from_a_live_gateway_crash_no_case(protocol):
    report = await run_against(bending_gateway(bending.bend_body), "openai", protocols=(protocol,))
    assert report.gate.exit_code == 1
    assert [problem for problem in report.incomplete if "a bug in" in problem] == []


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_live_gateways_text_stays_inert_wherever_it_is(protocol, monkeypatch):
    hostile = HOSTILE + "\x1b[2J"  # no style of ours clears the screen
    monkeypatch.setattr(bending, "ODD", [hostile, hostile, {hostile: hostile}] * 9)
    gateway = bending_gateway(bending.bend_body)
    report = await run_against(gateway, "openai", protocols=(protocol,), alluredir="out/allure")
    page, markdown = (Path("out", name).read_text(encoding="utf-8") for name in ("report.html", "report.md"))
    shown = re.sub(OWN_STYLES, "", terminal.render(report))
    assert "&lt;script&gt;alert" in page
    assert page.count("<script") == 1
    assert "<script" not in markdown
    assert "](http://a." not in re.sub(r"(`+) ?.*?\1(?!`)", "", markdown)
    assert not re.search(r"[\x00\x1b\u202e]|^\s*::|##\[", shown + markdown, re.MULTILINE)
    assert not re.search(r"[\x00\x1b]", everything_written())
    assert ElementTree.parse("out/junit.xml").findall(".//failure")
