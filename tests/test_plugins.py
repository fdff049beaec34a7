"""Rules, views and scenarios from a profile's own Python files."""

import hashlib
import json
import pickle
import re
from pathlib import Path

import msgspec
import pytest

import samples
from conftest import ROOT, demo, evidence, failing, failing_in, python, wireproof
from wireproof import judge
from wireproof.config import Settings
from wireproof.contract import Contracts, load_contract, load_contracts
from wireproof.contract.profile import Definition
from wireproof.errors import InputError
from wireproof.rules import Rulebook
from wireproof.rules.rulebook import author_of
from wireproof.scenarios import plan

IMPORTS = "from __future__ import annotations\nfrom wireproof.plugin import *\n"
STREAM = samples.stream("a")


def rule_source(body='yield Finding("body", "one thing", "another")', arguments='"acme.own"', view="Answered"):
    return f"@rule({arguments})\ndef own(seen: {view}) -> Findings:\n    {body}\n"


def scenario_source(arguments):
    return rule_source() + f"@scenario({arguments})\nasync def case(gateway): ...\n"


def profile(source, name="acme"):
    folder = Path(name).resolve()
    folder.mkdir(exist_ok=True)
    row = {"id": "acme.own", "says": "It holds.", "level": "must", "basis": "stated", "place": "Limits"}
    (folder / "ledger.yaml").write_text(json.dumps({"source": "Acme guide", "requirements": [row]}))
    (folder / "profile.yaml").write_text("plugins: [checks.py]")
    (folder / "checks.py").write_text(IMPORTS + source)
    return str(folder)


def judged(folder):
    return judge(samples.exchange(samples.completion(cost=1.5)), folder)


def load_all(folder):
    contract = load_contract(folder)
    return Rulebook(contract), plan([contract], Settings())


@pytest.fixture
def manuals_example():
    page = (ROOT / "docs/profiles.md").read_text()
    Path("acme").mkdir()
    for text, name in re.findall(r"```\w+\n(# acme/(\S+)\n.*?)```", page, re.DOTALL):
        Path("acme", name).write_text(text)
    return "./acme"


async def test_the_manuals_example_in_a_live_run(manuals_example):
    report = await demo(profile=manuals_example)
    assert report.run.profile == "acme (custom)"
    assert failing(report) == {"acme.cost", "acme.last-frame-seal", "acme.zone-header", "refuses.hot-sampling"}
    assert "acme.short-answer" in {line["intent"]["case"] for line in evidence()}
    assert report.run.plugins == {"checks.py": hashlib.sha256(Path("acme/checks.py").read_bytes()).hexdigest()}
    assert wireproof("verify", "out", "--profile", manuals_example).returncode == 0


def test_a_plugin_works_in_replay_workers(manuals_example):
    Path("log.jsonl").write_text(samples.jsonl(samples.line(STREAM)))
    wireproof("replay", "log.jsonl", "--profile", manuals_example, "--jobs", 2, "--out", "out")
    assert failing_in() == {"acme.last-frame-seal", "acme.zone-header"}


def test_a_plugin_works_in_pytest(manuals_example):
    Path("log.jsonl").write_text(samples.jsonl(samples.line(STREAM)))
    options = ["--wireproof-replay", "log.jsonl", "--wireproof-profile", manuals_example]
    done = python("-m", "pytest", "--pyargs", "wireproof.suite", *options)
    assert done.returncode == 1
    assert "acme.last-frame-seal" in done.text


def test_a_plugin_can_declare_a_view():
    page = (ROOT / "docs/plugins.md").read_text()
    [view] = re.findall(r"```python\n(class Priced.*?)```", page, re.DOTALL)
    acme = profile(view + rule_source('yield Finding("/cost", "0", str(seen.cost))', view="Priced"))
    assert [found.actual for found in judged(acme).failures] == ["1.5"]


def test_two_profiles_may_use_the_same_id():
    strict, lenient = profile(rule_source(), "strict"), profile(rule_source("yield from ()"), "lenient")
    assert [found.rule for found in judged(strict).failures] == ["acme.own"]
    assert "acme.own" in judged(lenient).passed
    assert judged("openai").ok


def test_a_profile_can_be_loaded_again_after_its_plugin_changes():
    for name in ("acme.first", "acme.first", "acme.second"):
        _, cases = load_all(profile(scenario_source(f'"{name}"')))
        assert [case.id for case in cases if case.id.startswith("acme.")] == [name]


def test_a_stored_contract_runs_no_code():
    contracts = load_contracts(profile(rule_source() + "open('ran', 'w').close()"))
    stored = Contracts(msgspec.json.decode(contracts.stored, type=Definition))
    with pytest.raises(InputError, match=r"needs the plugin checks\.py"):
        Rulebook(stored.own)
    assert not Path("ran").exists()


def test_a_worker_gets_the_code_that_was_hashed():
    sent = pickle.dumps(load_contracts(profile(rule_source())))
    Path("acme/checks.py").unlink()
    assert "acme.own" in [rule.id for rule in Rulebook(pickle.loads(sent).own).rules]


@pytest.mark.parametrize("body", ["yield 1 / 0", "yield 'wrong'", "return None"])
def test_a_rule_with_a_bug_is_never_green(body):
    acme = profile(rule_source(body))
    assert "acme.own" in judged(acme).problem
    assert author_of("acme.own", load_contract(acme)) == "the plugin checks.py"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def broken(:", "checks.py: line 3: invalid syntax"),
        ("import missing_library", "checks.py: line 3: ModuleNotFoundError"),
        ("raise SystemExit(0)", "checks.py: line 3: SystemExit"),
        (rule_source(view="Answerd"), "an annotation cannot be resolved"),
        (rule_source(view="int"), "annotate its one parameter with a view"),
        (rule_source() * 2, "the rule acme.own is declared twice"),
        (rule_source(arguments='"body.schema"'), "the rule body.schema is declared twice"),
        (rule_source(arguments='"acme.onw"'), "the rule acme.onw needs a row"),
        (rule_source(arguments='"acme.own", after=["body.shema"]'), "comes after an unknown rule 'body.shema'"),
        (rule_source(arguments='"acme.own", protocol="chats"'), "unknown protocol 'chats'"),
        (scenario_source('"acme.case", needs="tool"'), "unknown feature 'tool'"),
        (scenario_source('"acme.case", serves="acme.onw"'), "serves an unknown rule 'acme.onw'"),
        (scenario_source('"acme.case", phase="last"'), "unknown phase 'last'"),
        (scenario_source('"chat.modes"'), "the case chat.modes is declared twice"),
    ],
)
def test_a_mistake_is_an_error_at_load(source, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_all(profile(source))


def test_a_finding_may_hold_values_that_are_not_text():
    acme = profile(rule_source('yield Finding("status", 201, seen.reply.status)'))
    assert [(found.expected, found.actual) for found in judged(acme).failures] == [("201", "200")]


def test_a_rule_cannot_end_the_run_with_its_own_exit_code():
    Path("log.jsonl").write_text(samples.jsonl(samples.line(STREAM)))
    done = wireproof("replay", "log.jsonl", "--profile", profile(rule_source("raise SystemExit(0)")))
    assert done.returncode == 3
    assert "a bug in the plugin checks.py" in done.text
