"""Readiness: which real clients a gateway breaks, from the stored measurements. No client is run here."""

import json
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from click.testing import CliRunner

from conftest import demo, evidence, failing
from wireproof.cli import main
from wireproof.clients.catalog import catalog, client_named, clients_on
from wireproof.clients.forecast import Forecaster, Seen
from wireproof.clients.measurements import Sign, heading_for, trials_for
from wireproof.clients.oddities import Oddity
from wireproof.config import Settings
from wireproof.contract import load_contracts
from wireproof.contract.profile import BUILT_IN
from wireproof.engine import live
from wireproof.engine.output import Output
from wireproof.engine.verdict import contracts_under_test
from wireproof.engine.verify import verify
from wireproof.protocols import PROTOCOLS
from wireproof.waivers import Waiver

BASICS = ("chat.*", "tools.round-trip")


async def run(*faults, protocol="chat", **settings):
    cases = (*BASICS, "features.stream-usage") if protocol == "chat" else BASICS
    settings = {"cases": cases, "protocols": (protocol,)} | settings
    return await demo(*faults, profile=PROTOCOLS[protocol].conventions, **settings)


def row(report, client, protocol="chat"):
    [found] = [each for each in report.clients if (each.id, each.protocol) == (client, protocol)]
    return found


def outcomes(report, protocol="chat"):
    return {each.id: each.outcome for each in report.clients if each.protocol == protocol}


def command(*arguments):
    return CliRunner().invoke(main, arguments)


def rules_of(protocol):
    return {rule for profile in BUILT_IN for rule in load_contracts(profile)[protocol].rules}


def as_recording(name="log.jsonl"):
    """The last run's exchanges, as a user's own traffic."""
    valid = [each for each in evidence() if each["intent"]["kind"] != "invalid"]
    Path(name).write_text("".join(json.dumps(each | {"intent": None}) + "\n" for each in valid))
    return name


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_measurements_are_of_the_known_clients(protocol):
    measured = {client.id for client in clients_on(protocol) if client.basis == "measured"}
    assert heading_for(protocol).versions.keys() == measured
    assert heading_for(protocol).sends.keys() == measured


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_measurements_name_only_rules_and_oddities_that_exist(protocol):
    signs = {sign for trial in trials_for(protocol) for sign in trial.signs}
    assert {sign.rule for sign in signs if sign.rule} - rules_of(protocol) == set()
    assert {sign.place for sign in signs if not sign.rule} - set(Oddity) == set()


def test_every_oddity_harmed_some_client():
    harmful = [trial for protocol in PROTOCOLS for trial in trials_for(protocol) if trial.harmed]
    assert set(Oddity) - {sign.place for trial in harmful for sign in trial.signs} == set()


def test_the_catalog_names_only_rules_that_exist():
    known, lists = {rule for protocol in PROTOCOLS for rule in rules_of(protocol)}, catalog()
    expectations = [*lists.risks, *(each for client in lists.clients for each in client.expected)]
    globs = [
        *lists.refusal_rules,
        *lists.unrelated_rules,
        *lists.chance_rules,
        *(glob for each in expectations for glob in each.rules),
    ]
    assert [glob for glob in globs if not any(fnmatchcase(rule, glob) for rule in known)] == []


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_every_client_works_on_a_clean_gateway_and_its_requests_are_taken(protocol):
    ids = tuple(client.id for client in clients_on(protocol))
    report = await run(protocol=protocol, clients=ids)
    assert outcomes(report, protocol) == dict.fromkeys(ids, "works")
    assert {each.outcome for each in report.clients if each.protocol != protocol} == {"untested"}
    assert report.gate.exit_code == 0
    imitations = [each for each in evidence() if each["intent"]["case"].startswith("like.")]
    assert {each["intent"]["case"] for each in imitations} == {f"like.{name}" for name in ids}
    assert {each["response"]["status"] for each in imitations} == {200}


async def test_one_rule_has_harmful_and_harmless_findings():
    harmless, harmful = await run("no-created"), await run("null-choices")
    assert failing(harmless) == failing(harmful) == {"body.schema"}
    assert row(harmless, "openai-python").outcome == "works"
    assert row(harmful, "openai-python").outcome == "breaks"
    assert row(harmful, "openai-python").rules == ["body.schema"]


async def test_a_finding_says_whom_it_breaks_and_how():
    report = await run("lingers", cases=("chat.unicode",))
    [rule] = report.with_status("fail", "warn")
    harms = {harm.client: harm.how for harm in rule.findings[0].harms}
    assert harms["vercel-ai"] == "hangs"
    assert "langchain" not in harms


def test_a_fault_of_plain_answers_spares_a_client_that_only_streams():
    seen = Seen(Sign("body.schema", "/choices", "null"), "plain")
    assert Forecaster("chat", {seen.sign}).forecast(client_named("opencode"), seen) is None


def test_a_finding_that_was_never_measured_is_judged_by_its_rule():
    seen = Seen(Sign("body.schema", "/a_new_field", "null"), "plain")
    assert Forecaster("chat", {seen.sign}).forecast(client_named("pydantic-ai"), seen).outcome == "at_risk"


@pytest.mark.parametrize(
    ("oddity", "protocol", "client", "words"),
    [
        ("refuses-features", "chat", "opencode", "refuses stream_options"),
        ("takes-no-tools", "chat", "langchain", "refuses tools"),
        ("messages-unknown-types", "messages", "vercel-ai", "a type that the protocol lacks"),
        ("responses-refuses-namespaces", "responses", "codex", "as codex sends it"),
    ],
)
async def test_legal_behaviour_can_break_a_client_and_leave_the_verdict_alone(oddity, protocol, client, words):
    report = await run(oddity, protocol=protocol, clients=(client,))
    assert report.verdict == "conformant"
    assert row(report, client, protocol).outcome == "breaks"
    assert words in " ".join(row(report, client, protocol).reasons)
    assert report.gate.exit_code == 1


async def test_the_form_that_a_script_chose_for_its_answer_harms_no_client(spare_port):
    port = spare_port()  # the run talks to the upstream itself, as through a proxy that changes nothing
    settings = {"models": ("scripted",), "protocols": ("responses",), "cases": ("relay.answers",)}
    output = Output(
        "run",
        Settings(profile="openai", base_url=f"http://127.0.0.1:{port}", upstream_port=port, out="out", **settings),
    )
    await live.run(output, "")
    report = output.close()
    assert any(each["intent"]["kind"] == "scripted" for each in evidence())
    assert Oddity.SEVERAL_MESSAGES not in " ".join(row(report, "openai-agents", "responses").reasons)


async def test_a_byte_order_mark_is_a_risk_for_a_client_that_loses_the_first_event():
    report = await run("byte-order-mark")
    assert report.verdict == "conformant"
    assert row(report, "openai-python").outcome == "at_risk"
    assert row(report, "openai-node").outcome == "works"


async def test_a_refused_field_breaks_only_the_clients_that_send_it():
    report = await run("service-openai-reasoning")
    assert row(report, "opencode").outcome == "breaks"
    assert row(report, "vercel-ai").outcome == "at_risk"
    assert row(report, "langchain").outcome == "works"


async def test_a_client_is_untested_until_a_tool_call_was_streamed():
    report = await run(cases=("chat.modes",), clients=("langchain",), features={"tools": False})
    assert row(report, "langchain").reasons == ["the evidence lacks a streamed tool call"]
    assert report.gate.exit_code == 3


async def test_a_client_is_untested_if_a_rule_that_matters_to_it_was_left_out():
    report = await run("no-role", ignore=("chunks.role-present",))
    assert row(report, "openai-node").outcome == "untested"
    assert row(report, "vercel-ai").outcome == "works"


async def test_a_waiver_does_not_make_a_client_work():
    waivers = (Waiver(rule="chunks.role-present", reason="known", expires=date(2999, 1, 1)),)
    assert (await run("no-role", waivers=waivers, clients=("vercel-ai",))).gate.exit_code == 0
    report = await run("no-role", waivers=waivers, clients=("openai-node",))
    assert report.gate.exit_code == 1
    assert report.gate.client_problems[0].startswith("openai-node breaks on chat: chunks.role-present")
    assert verify(Path("out")).mismatches == []


@pytest.mark.parametrize(
    ("clients", "protocols", "tested"),
    [
        (("codex",), (), ["responses"]),
        (("codex", "claude-code"), (), ["responses", "messages"]),
        (("codex",), ("chat",), ["chat", "responses"]),
        (("openai-python",), (), ["chat"]),
        (("openai-python",), ("responses",), ["responses"]),
    ],
)
def test_a_client_picks_its_protocol(clients, protocols, tested):
    contracts = contracts_under_test(load_contracts("openai"), Settings(clients=clients, protocols=protocols))
    assert [each.protocol.name for each in contracts] == tested


async def test_an_agents_requests_have_its_size_and_are_sent_only_when_it_is_named():
    def largest():
        return max(len(each["request"].get("body") or "") for each in evidence())

    await run(protocol="responses")
    assert largest() < 5000
    await run(protocol="responses", clients=("codex",))
    assert 38_000 < largest() < 46_000


async def test_replay_gates_on_a_client():
    await run("byte-order-mark")
    replay = ("replay", as_recording(), "--profile", "openai", "--out", "replayed")
    assert command(*replay).exit_code == 0
    assert command(*replay, "--client", "vercel-ai").exit_code == 0
    assert command(*replay, "--client", "codex").exit_code == 3
    assert command(*replay, "--client", "openai-python").exit_code == 1
    assert verify(Path("replayed")).mismatches == []


def test_an_unknown_client_is_refused_with_the_nearest_name():
    result = command("demo", "--client", "codx")
    assert result.exit_code == 2
    assert "codex" in result.output


def test_the_list_gives_versions_and_protocols():
    lines = {line.split()[0]: line for line in command("clients").output.splitlines()}
    assert heading_for("responses").versions["codex"] in lines["codex"]
    assert "chat, responses" in lines["openai-python"]
    assert "from its documentation" in lines["claude-code"]


def test_explain_says_whom_a_breach_breaks():
    output = " ".join(command("explain", "tools.indexes").output.split())
    assert "openai-python breaks: it raises IndexError in a tool loop" in output
    assert "no harm was seen in vercel-ai" in output
