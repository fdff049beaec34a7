"""Writes the files that are made from the code: `python tests/refresh.py [--fixtures]`."""

import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import yaml

from wireproof.config import Settings
from wireproof.contract import load_contracts
from wireproof.engine import embedded
from wireproof.engine.output import Output
from wireproof.recordings.evidence import Line
from wireproof.reference import admission
from wireproof.reference.faults import FAULTS
from wireproof.report import ledger
from wireproof.report.result import Report

ROOT = Path(__file__).parents[1]
# File: the fault or oddity, and the case whose exchanges it keeps. A .http file is one stream, taken by curl.
RECORDINGS = {
    "square1/passing/tools.jsonl": (None, "tools.round-trip"),
    "square1/passing/refusals.jsonl": (None, "auth.keys"),
    "square1/passing/pings.jsonl": ("pings", "chat.modes"),
    "square1/passing/bare-receipt.http": ("bare-receipt", None),
    "square1/passing/crlf.http": ("crlf", None),
    "square1/failing/no-done.http": ("no-done", None),
    "square1/failing/ping-as-data.http": ("ping-as-data", None),
    "square1/failing/receipt-first.http": ("receipt-first", None),
    "square1/failing/wrong-total.jsonl": ("wrong-total", "chat.modes"),
    "square1/failing/arguments-resent.jsonl": ("arguments-resent", "tools.round-trip"),
    "square1/failing/model-404.jsonl": ("model-404", "errors.unknown-model"),
    "subq/passing/metadata.jsonl": (None, "metadata.empty"),
    "subq/failing/shows-reasoning.jsonl": ("shows-reasoning", "chat.modes"),
    "openai/passing/several-choices.jsonl": (None, "features.n"),
    "openai/failing/id-changes.jsonl": ("id-changes", "chat.modes"),
}


def derived():
    """Each file that must match the code, with its text."""

    def schema(kind):
        return json.dumps(
            {"$schema": "https://json-schema.org/draft/2020-12/schema"} | msgspec.json.schema(kind), indent=1
        )

    return {
        "reports/report.schema.json": schema(Report) + "\n",
        "reports/exchange.schema.json": schema(Line) + "\n",
        "docs/rules.md": ledger.reference(ledger.load(None)) + "\n",
    }


async def record(folder, profile, faults, **settings):
    output = Output("run", Settings(profile=profile, out=str(folder), **settings))
    await embedded.demo(output, faults, per_token=0.003)
    output.close()
    return output.evidence.read_bytes().splitlines(keepends=True)


async def capture(profile, faults):
    ask = {"model": admission.CHAT_MODEL, "messages": [{"role": "user", "content": "Hi"}], "stream": True}
    async with embedded.reference(load_contracts(profile), faults, keys=()) as url:
        command = ["curl", "-siN", f"{url}/v1/chat/completions", "--json", json.dumps(ask)]
        return await asyncio.to_thread(subprocess.check_output, command)


def write_fixtures():
    expected = {}
    for name, (fault, case) in RECORDINGS.items():
        path, profile, faults = ROOT / "fixtures" / name, name.split("/")[0], [fault] if fault else []
        path.parent.mkdir(parents=True, exist_ok=True)
        if case:
            with tempfile.TemporaryDirectory() as folder:
                lines = asyncio.run(record(folder, profile, faults, cases=(case,)))
            path.write_bytes(b"".join(line for line in lines if json.loads(line)["intent"]["case"] == case))
        else:
            path.write_bytes(asyncio.run(capture(profile, faults)))
        expected[name] = [FAULTS[fault].trips] if fault and FAULTS[fault].trips else []
    header = "# The rules that each recording breaks, under the profile that its folder names.\n"
    (ROOT / "fixtures/expected.yaml").write_text(header + yaml.safe_dump(expected, default_flow_style=None))
    shutil.rmtree(ROOT / "reports/sample", ignore_errors=True)
    asyncio.run(record(ROOT / "reports/sample", "square1", ["pings", "wrong-total", "created-changes"], level="quick"))


if __name__ == "__main__":
    for name, text in derived().items():
        (ROOT / name).write_text(text, encoding="utf-8")
    if "--fixtures" in sys.argv:
        write_fixtures()
