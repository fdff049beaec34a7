"""Replay of other kinds of input: agents' long requests, failures, cassettes, and many files under pytest."""

from pathlib import Path

import logs
import yaml
from timing import PYTEST, measure, scratch_folder

from wireproof.protocols import PROTOCOLS
from wireproof.reference.faults import FAULTS

AGENT_REQUESTS, FAILURES, CASSETTE_ENTRIES, FILES = 1000, 20_000, 2000, 5000


def write_cassette(name, lines):
    """The lines of a log in the form that VCR.py writes."""
    interactions = []
    for line in lines:
        got = line["response"]
        response = {"status": {"code": got["status"]}, "headers": got["headers"], "body": {"string": got["body"]}}
        interactions.append(
            {"request": line["request"] | {"headers": {**line["request"]["headers"]}}, "response": response}
        )
    Path(name).write_text(yaml.dump({"interactions": interactions}, Dumper=yaml.CSafeDumper))
    return name


def cassettes():
    small = write_cassette("one.yaml", logs.lines("chat", logs.streamed_prompts(1)))
    print(f"one small cassette: {logs.replay(small, runs=9).cpu:.2f} s")
    large = write_cassette("large.yaml", logs.lines("chat", logs.plain_prompts(CASSETTE_ENTRIES)))
    print(f"a cassette of {CASSETTE_ENTRIES:,} bodies: {logs.replay(large).cpu:.2f} s")


def agent(protocol):
    log = logs.write("agent.jsonl", logs.lines(protocol, logs.agent_prompts(AGENT_REQUESTS)))
    megabytes = Path(log).stat().st_size / 1e6
    print(f"{AGENT_REQUESTS:,} agent requests of {protocol}: {megabytes / logs.replay(log).cpu:.0f} MB/s")


def failures():
    log = logs.write("failing.jsonl", logs.lines("chat", logs.plain_prompts(FAILURES), [FAULTS["wrong-total"]]))
    cost = logs.replay(log, exit_code=1)
    print(f"{FAILURES:,} failing bodies: {FAILURES / cost.cpu:,.0f}/s, {cost.memory:.0f} MB")


def many_files():
    Path("files").mkdir()
    for number, line in enumerate(logs.lines("chat", logs.plain_prompts(FILES))):
        logs.write(f"files/{number}.jsonl", [line])
    Path("test_empty.py").write_text(
        f"import pytest\n@pytest.mark.parametrize('number', range({FILES}))\ndef test_empty(number): pass\n"
    )
    command, empty = logs.replay("files").cpu, measure(*PYTEST, "test_empty.py", runs=2).cpu
    options = ["--wireproof-replay", "files", "--wireproof-profile", logs.PROFILE]
    suite = measure(*PYTEST, "--pyargs", "wireproof.suite", *options, runs=2).cpu
    print(f"{FILES:,} files: the command {command:.1f} s, as many empty tests {empty:.1f} s")
    print(f"the same under pytest: {suite:.1f} s, {suite / (command + empty):.2f} times their sum")


with scratch_folder():
    cassettes()
    for name in PROTOCOLS:
        agent(name)
    failures()
    many_files()
