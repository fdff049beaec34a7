"""Fuzzes the readers, parsers, rules and writers, outside CI: `pip install atheris`, then

python tests/fuzz.py CORPUS_FOLDER -max_total_time=300

Seed the folder with single lines from fixtures/.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["wireproof"]):
    from wireproof.config import Settings
    from wireproof.contract import load_contracts
    from wireproof.engine.judge import Judge
    from wireproof.engine.replay import judge_batches
    from wireproof.engine.verdict import conclude, describe_run
    from wireproof.recordings import sources
    from wireproof.report import html, junit, markdown, terminal

CONTRACTS = [load_contracts(name) for name in ("openai", "square1", "subq")]
FILE = Path(tempfile.mkdtemp()) / "recording"


def judge_bytes(data):
    FILE.write_bytes(data)
    judge = Judge(contract := CONTRACTS[len(data) % 3])
    list(judge_batches(judge, sources.batches(str(FILE), True, {}), jobs=1))
    assert not judge.crashes, judge.crashes
    report = conclude(judge, describe_run("replay", contract, Settings()))
    for writer in (junit, markdown, terminal):
        writer.render(report).encode()
    for found in [found for rule in report.rules for found in rule.findings if found.exhibit is not None]:
        html.response_lines(report.exhibits[found.exhibit], found.at)


atheris.Setup(sys.argv, judge_bytes)
atheris.Fuzz()
