"""Fuzzes the readers, parsers, rules and writers, outside CI: `pip install atheris`, then

python tests/fuzz.py CORPUS_FOLDER -max_total_time=300

A folder that does not exist yet is seeded with the evidence of a relay's run on every protocol.
Most changes keep an exchange's JSON readable. The others are libFuzzer's own, to the bytes of the file.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["wireproof"]):
    from bending import bend
    from wireproof.config import Settings
    from wireproof.contract import load_contracts
    from wireproof.engine.examine import Examiner
    from wireproof.engine.judge import Judge
    from wireproof.engine.replay import judge_batches
    from wireproof.engine.verdict import conclude, describe_run
    from wireproof.errors import InputError
    from wireproof.recordings import evidence, sources
    from wireproof.redaction import Redactor
    from wireproof.report import folder, html, terminal  # noqa: F401  (html is imported here to be instrumented)

EXAMINERS = [Examiner(load_contracts(name)) for name in ("openai", "square1", "subq")]
LONGEST_SEED = 12_000  # bytes
SHARE_OF_BYTE_CHANGES = 0.15
MOST_CHANGES = 3  # to one input
REPORT_EVERY = 16  # inputs; the writers take far longer than the rules


def seed(corpus, scratch):
    """Keep one exchange for each protocol, cause and mode."""
    command = [sys.executable, "-m", "wireproof", "demo", "--profile", "openai", "--protocol", "all", "--relay"]
    subprocess.run([*command, "--out", scratch / "run"], check=True, capture_output=True)
    lines = {}
    for exchange in sources.exchanges([str(scratch / "run")]):
        intent, line = exchange.intent, evidence.write_line(exchange)
        cause = intent.case if intent.case.startswith("generated") else intent.cause
        if len(line) <= LONGEST_SEED:
            lines[intent.protocol, cause, b"event-stream" in line] = line
    corpus.mkdir(parents=True)
    for number, line in enumerate(lines.values()):
        (corpus / f"seed-{number}").write_bytes(line)


def mutate(data, most_bytes, number):
    source = random.Random(number)
    if source.random() < SHARE_OF_BYTE_CHANGES:
        return atheris.Mutate(data, most_bytes)
    try:
        exchange = evidence.read_line(data, "")
    except (ValueError, InputError):
        return atheris.Mutate(data, most_bytes)
    for _ in range(source.randint(1, MOST_CHANGES)):
        exchange = bend(exchange, source)
    return evidence.write_line(exchange)[:most_bytes]


def judge_bytes(data, file):
    file.write_bytes(data)
    examiner = EXAMINERS[len(data) % len(EXAMINERS)]
    examiner.redactor = Redactor()
    judge = Judge(examiner.contracts, examiner=examiner)
    list(judge_batches(judge, sources.batches(str(file), True, {}), jobs=1))
    assert not judge.crashes, judge.crashes
    if len(data) % REPORT_EVERY == 0:
        report = conclude(judge, describe_run("replay", examiner.contracts, Settings()))
        folder.rendered(report)
        terminal.render(report).encode()


def main():
    with tempfile.TemporaryDirectory() as scratch:
        if not Path(sys.argv[1]).exists():
            seed(Path(sys.argv[1]), Path(scratch))
        arguments = [*sys.argv, f"-max_len={2 * LONGEST_SEED}"]
        atheris.Setup(arguments, lambda data: judge_bytes(data, Path(scratch, "recording")), custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
